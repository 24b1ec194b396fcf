"""Which files of a folder hold a table's rows. Reading one too many counts people twice, and gives a false k."""

import os
from pathlib import Path

from reticent.core.errors import InputError

# These keep the files of deleted and earlier rows beside the present ones, and only their logs tell which is which.
_LOGS = {"_delta_log": "a Delta Lake table", "metadata/*.metadata.json": "an Iceberg table", ".hoodie": "a Hudi table"}


def need_plain_folder(path: Path) -> None:
    """Refuse a table format that keeps history, or a part of one. Anything but a folder passes."""
    if not os.path.isdir(path):  # noqa: PTH112 - Path's raises for a name too long
        return
    real = path.resolve()
    for folder in (real, real.parent, *_visible(real, folders=True)):
        for pattern, kind in _LOGS.items():
            if any(folder.glob(pattern)):
                raise InputError(
                    f"{folder} is {kind}, whose files also hold deleted and earlier rows. Export its present rows as "
                    "plain Parquet or CSV."
                )


def data_files(folder: Path) -> list[Path]:
    """Each once, and as Spark and Hive see them: without any file or folder whose name starts with . or _."""
    once: dict[Path, Path] = {}
    for file in _visible(folder, folders=False):
        once.setdefault(file.resolve(), file)
    return list(once.values())


def _visible(folder: Path, folders: bool) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_dir() == folders and not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    ]
