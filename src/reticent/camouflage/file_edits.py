"""The lines in which a text file differs from its cells as we would write them: titles, empty rows, odd quotes."""

import hashlib
from typing import Any

Edits = list[tuple[int, int, str]]  # a line of ours, how many of ours go there, and the file's bytes as Latin-1

_LOOKAHEAD = 60


def edits_between(ours: bytes, theirs: bytes) -> Edits:
    """Few where the two are alike. They are right whatever the two hold."""
    if ours == theirs:
        return []
    old, new = ours.splitlines(keepends=True), theirs.splitlines(keepends=True)
    edits, at = [], 0
    for place, line in enumerate(old):
        while at < len(new) and new[at] != line and not new[at].strip(b' \t\r\n\0,;|"'):
            edits.append((place, 0, new[at]))
            at += 1
        ahead = new[at : at + (1 if place else _LOOKAHEAD)]
        extra = ahead.index(line) if line in ahead else 0
        if extra or line not in ahead:
            edits.append((place, 1, b"".join(ahead[: extra + 1])))
        at += extra + 1
    edits.append((len(old), 0, b"".join(new[at:])))
    return [(place, count, content.decode("latin-1")) for place, count, content in edits]


def as_it_was(file: dict[str, Any], ours: bytes) -> bytes:
    """The original file's bytes if the edits lead there, which its digest proves. Otherwise ours."""
    if not file["edits"]:
        return ours
    old, parts, at = ours.splitlines(keepends=True), [], 0
    for place, count, content in file["edits"]:
        parts += [*old[at:place], content.encode("latin-1")]
        at = place + count
    theirs = b"".join([*parts, *old[at:]])
    return theirs if is_original(file, theirs) else ours


def is_original(file: dict[str, Any], content: bytes) -> bool:
    return bool(hashlib.sha256(content).hexdigest() == file["digest"])
