"""Which files of a folder hold a table's rows. Reading one too many counts people twice, and gives a false k."""

import glob
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reticent.core import InputError, read_bytes

# These keep the files of deleted and earlier rows beside the present ones, and only their logs tell which is which.
_LOGS = {"_delta_log": "a Delta Lake table", "metadata/*.metadata.json": "an Iceberg table", ".hoodie": "a Hudi table"}
_UNFINISHED = re.compile(r"(?i)\.(?:_copying_|tmp|temp|pending|inprogress.*|part|crdownload|bak)$")


def need_plain_folder(path: Path) -> None:
    """Refuse a table format that keeps history, or a part of one. Anything but a folder passes."""
    if not os.path.isdir(path):  # noqa: PTH112 - Path's raises for a name too long
        return
    real = path.resolve()
    for folder in (real, real.parent, *_visible(real, folders=True)):
        for pattern, kind in _LOGS.items():
            if any(folder.glob(pattern)):
                raise InputError("table_format_keeps_history", folder=folder, kind=kind)


def data_files(folder: Path) -> list[Path]:
    """Each once, and as Spark and Hive see them: without any file or folder whose name starts with . or _.

    The files of a copy or a write that never finished are left out too.
    """
    once: dict[Path, Path] = {}
    for file in _visible(folder, folders=False):
        if not _UNFINISHED.search(file.name):
            once.setdefault(file.resolve(), file)
    dead = {path for parent in {file.parent for file in once.values()} for path in _uncommitted(parent)}
    return [file for file in once.values() if file not in dead]


def _uncommitted(folder: Path) -> Iterator[Path]:
    """Databricks leaves the files of failed and replaced writes in place, and marks each write's start and end."""
    for started in folder.glob("_started_*"):
        write = started.name.removeprefix("_started_")
        if not (folder / f"_committed_{write}").exists():
            yield from folder.glob(f"*-tid-{glob.escape(write)}-*")
    for committed in folder.glob("_committed_*"):
        with suppress(ValueError, TypeError, KeyError):  # a marker may be empty
            yield from (folder / name for name in json.loads(read_bytes(committed))["removed"])


def _visible(folder: Path, folders: bool) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_dir() == folders and not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    ]
