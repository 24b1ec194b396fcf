"""The owner's secret key, and the file that holds it."""

import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.hazmat.primitives import hashes, hmac

from reticent.core.errors import InputError
from reticent.core.files import Pending, read_bytes

_FORMAT = 1
_KIND = "reticent-key"
_BYTES = 32


@dataclass(frozen=True)
class Key:
    path: Path
    secret: bytes = field(repr=False)
    is_new: bool = False

    def digests(self, purpose: str, texts: Iterable[str]) -> list[bytes]:
        """HMAC-SHA256 of the purpose, a zero byte and each text. Digests for one purpose say nothing of another's."""
        start = hmac.HMAC(self.secret, hashes.SHA256())
        start.update(purpose.encode() + b"\0")
        digests = []
        for text in texts:
            digest = start.copy()
            digest.update(text.encode())
            digests.append(digest.finalize())
        return digests

    @property
    def checksum(self) -> str:
        return self.digests("checksum", [""])[0][:8].hex()

    def as_file(self) -> Pending:
        stored = {"format": _FORMAT, "kind": _KIND, "secret": self.secret.hex(), "checksum": self.checksum}
        content = json.dumps(stored, indent=2) + "\n"
        return Pending(self.path, content.encode(), private=True)


def open_key(path: Path) -> Key:
    """The key in `path`, or a fresh one if there is no such file. The caller saves that, once its run has succeeded."""
    if not path.exists():
        return Key(path, secrets.token_bytes(_BYTES), is_new=True)
    content = read_bytes(path, most=65536)
    try:
        stored = json.loads(content)
        version = stored["format"] if stored["kind"] == _KIND else None
        secret = bytes.fromhex(stored["secret"]) if version == _FORMAT else b""
    except (ValueError, KeyError, TypeError, RecursionError):
        version, secret = None, b""
    if isinstance(version, int) and version > _FORMAT:
        raise InputError("newer_format", path=path, kind="key", version=version)
    key = Key(path, secret)
    if len(secret) != _BYTES or stored.get("checksum", key.checksum) != key.checksum:  # the earliest keys have none
        raise InputError("damaged_key", path=path)
    return key
