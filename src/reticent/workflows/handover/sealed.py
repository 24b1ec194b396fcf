"""The manifest and the owner's record: JSON with a format, the hashes of other files, and a hash of its own."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from reticent.core.errors import InputError
from reticent.core.files import read_bytes

FORMAT = 1


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _own_digest(content: dict[str, Any]) -> str:
    rest = {key: value for key, value in content.items() if key != "sha256"}
    return digest(json.dumps(rest, sort_keys=True).encode())


def hashes_in(folder: Path, but: Iterable[str]) -> dict[str, str]:
    """Of every file, apart from those that a file manager leaves."""
    skipped = {*but, ".DS_Store", "Thumbs.db", "desktop.ini"}
    files = sorted(path for path in folder.rglob("*") if path.is_file() and path.name not in skipped)
    return {path.relative_to(folder).as_posix(): digest(read_bytes(path)) for path in files}


def seal(kind: str, content: dict[str, Any]) -> bytes:
    stored = {"format": FORMAT, "kind": f"reticent-{kind}", **content}
    return (json.dumps(stored | {"sha256": _own_digest(stored)}, indent=2) + "\n").encode()


def unseal(kind: str, path: Path) -> tuple[dict[str, Any], list[str]]:
    """Its content, and the files in its folder that differ from what it says. Where it is itself one, no content."""
    data = read_bytes(path)
    try:
        stored = json.loads(data)
        if stored["kind"] == f"reticent-{kind}" and stored["format"] > FORMAT:
            raise InputError(f"{path} has format {stored['format']}, from a newer Reticent. Upgrade to check it.")
        if stored["kind"] != f"reticent-{kind}" or stored["sha256"] != _own_digest(stored):
            return {}, [path.name]
        told, found = dict(stored["files"]), hashes_in(path.parent, [path.name])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}, [path.name]
    return stored, sorted(name for name in told | found if told.get(name) != found.get(name))
