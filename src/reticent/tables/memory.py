"""Refuse a table that would not fit in memory, before reading it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from reticent.core import InputError, as_path
from reticent.tables.files import is_path
from reticent.tables.folders import need_plain_folder
from reticent.tables.formats import parquet

_BYTES_A_CELL, _BYTES_A_BYTE = 22, 0.8  # that one copy of a table takes in memory, at the least
_HEAD = 2**20


def available_memory() -> int | None:
    """The machine's, or the container's if that is less."""
    limits = []
    with suppress(ValueError, OSError, AttributeError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(ValueError, OSError):
            limits.append(int(Path(name).read_text()))
    return min(limits, default=None)


def need_memory(given: Any, copies: float) -> None:
    """`copies` is what the verb takes, in copies of the table. The estimate errs low."""
    if not is_path(given):
        return
    path = as_path("The table", given)
    need_plain_folder(path)
    if os.path.isdir(path):  # noqa: PTH112 - Path's raises for a name too long
        raise InputError("folder_needs_scheduler", path=path)
    needed = 0.0
    with suppress(OSError, InputError):  # the reader says what is wrong
        needed = copies * _one_copy(path)
    if needed > (most := available_memory() or needed):
        raise InputError("table_exceeds_memory", table=path.name, needed=needed / 1e9, available=most / 1e9)


def _one_copy(path: Path) -> float:
    size = path.stat().st_size
    if size < _HEAD:
        return 0
    if path.suffix.lower() in (".parquet", ".pq"):
        rows, schema = parquet.shape(path, path.name)
        return float(_BYTES_A_CELL * rows * len(schema))
    with path.open("rb") as file:
        head = file.read(_HEAD)
    cells = max(map(head.count, (b",", b";", b"\t", b"|"))) + head.count(b"\n")
    return max(_BYTES_A_CELL * cells * size / _HEAD, _BYTES_A_BYTE * size)
