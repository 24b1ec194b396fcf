"""The files of the outer and the inner key: their content is sealed, and locked by a passphrase on request."""

import base64
import json
import os
import secrets
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from reticent.core import InputError, progress, read_bytes

Layer = Literal["outer", "inner"]
LAYERS: tuple[Layer, Layer] = ("outer", "inner")

_NEWEST_FORMAT = 2
_KINDS: dict[str, Layer] = {f"reticent-{layer}-key": layer for layer in LAYERS}
_COST = 2**17  # scrypt's N: 128 MB, and about a third of a second
_SHARED = "RETICENT_PASSPHRASE"


@dataclass(frozen=True)
class KeyFile:
    path: Path
    layer: Layer
    run: str  # the same in the two keys of one release
    content: dict[str, Any] = field(repr=False)
    format: int = 1  # only the method shuffle needs 2


def variable_for(layer: Layer) -> str:
    return f"RETICENT_{layer.upper()}_PASSPHRASE"


def _from_environment(layer: Layer) -> str:
    return os.environ.get(variable_for(layer)) or os.environ.get(_SHARED) or ""


def new_passphrase(layer: Layer, ask: bool) -> str:
    """Empty for a key that is not to be locked."""
    if not ask:
        if not _from_environment(layer) and (blank := [n for n in (variable_for(layer), _SHARED) if n in os.environ]):
            raise InputError("empty_passphrase_variable", variable=blank[0])
        return _from_environment(layer)
    first = progress.current().ask_secret(f"New passphrase for {layer}.key: ")
    if not first:
        raise InputError("no_passphrase_given", layer=layer, variable=variable_for(layer))
    if progress.current().ask_secret("Again: ") != first:
        raise InputError("passphrases_differ", layer=layer)
    return first


def sealed(key: KeyFile, passphrase: str) -> bytes:
    stored: dict[str, Any] = {"format": key.format, "kind": f"reticent-{key.layer}-key", "run": key.run}
    if passphrase:
        stored["scrypt"] = {"salt": secrets.token_hex(16), "n": _COST, "r": 8, "p": 1}
    else:
        stored["seal"] = AESGCM.generate_key(256).hex()
    nonce = secrets.token_bytes(12)
    packed = zlib.compress(json.dumps(key.content, default=str).encode(), 1)
    content = _cipher(stored, passphrase).encrypt(nonce, packed, _bound(stored))
    stored |= {"nonce": nonce.hex(), "content": base64.b64encode(content).decode()}
    return (json.dumps(stored, indent=2) + "\n").encode()


def open_key_file(path: Path) -> KeyFile:
    if path.is_dir():
        raise InputError("key_is_folder", path=path, outer=path / "outer.key", inner=path / "inner.key")
    return unsealed(read_bytes(path), path)


def unsealed(data: bytes, path: Path, passphrase: str | None = None) -> KeyFile:
    """Without a passphrase, a locked key takes one from the environment or asks for it."""
    try:
        stored = json.loads(data)
        layer = _KINDS[stored["kind"]]
        if stored["format"] > _NEWEST_FORMAT:
            raise InputError("newer_format", path=path, kind="key", version=stored["format"])
        if "scrypt" in stored and passphrase is None:
            passphrase = _from_environment(layer) or progress.current().ask_secret(f"Passphrase for {path}: ")
            if not passphrase:
                raise InputError("key_is_locked", path=path, variable=variable_for(layer))
        nonce, content = bytes.fromhex(stored["nonce"]), base64.b64decode(stored["content"], validate=True)
        packed = _cipher(stored, passphrase or "").decrypt(nonce, content, _bound(stored))
        return KeyFile(path, layer, stored["run"], json.loads(zlib.decompress(packed)), stored["format"])
    except InputError:
        raise
    except InvalidTag:
        raise InputError("wrong_passphrase" if "scrypt" in stored else "damaged_disguise_key", path=path) from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError, zlib.error):
        raise InputError("not_a_disguise_key", path=path) from None


def _cipher(stored: dict[str, Any], passphrase: str) -> AESGCM:
    if "scrypt" not in stored:
        return AESGCM(bytes.fromhex(stored["seal"]))
    salt, n, r, p = (stored["scrypt"][name] for name in ("salt", "n", "r", "p"))
    if not all(isinstance(number, int) for number in (n, r, p)) or n * r * p > 64 * _COST:
        raise ValueError("a damaged cost could take all the memory")
    return AESGCM(Scrypt(bytes.fromhex(salt), 32, n, r, p).derive(passphrase.encode(errors="surrogateescape")))


def _bound(stored: dict[str, Any]) -> bytes:
    return f"{stored['format']} {stored['kind']} {stored['run']}".encode()
