"""Put a folder in place of another so that, whenever the process dies, the next run finds one of the two whole.

That takes two renames. Both folders wait in a hidden, locked work folder, which tells a later run what was under way.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from reticent.core import progress
from reticent.core.files import sync_folder

_PREFIX, _SUFFIX = ".reticent-", ".work"
_LOCK, _TARGET, _NEW, _OLD = "lock", "target", "new", "old"


@contextmanager
def draft_of(target: Path) -> Iterator[Path]:
    """A free path on the target's file system, where only its owner can look. It is gone after the block."""
    work = target.with_name(f"{_PREFIX}{secrets.token_hex(8)}{_SUFFIX}")
    work.mkdir(0o700)
    try:
        with FileLock(work / _LOCK):
            with (work / _TARGET).open("xb") as file:
                file.write(os.fsencode(target.name))
                file.flush()
                os.fsync(file.fileno())
            sync_folder(work)
            yield work / _NEW
    finally:
        _settle(work, target)


def swap_in(draft: Path, target: Path) -> None:
    """Give a folder from `draft_of` the target's name."""
    if target.exists():
        target.rename(draft.with_name(_OLD))
    draft.rename(target)
    sync_folder(target.parent)


def recover(parent: Path) -> None:
    """Clear up after the killed runs in a folder. Their locks are free, unlike those of runs that are still working."""
    for note in parent.glob(f"{_PREFIX}*{_SUFFIX}/{_TARGET}"):
        with suppress(Timeout, OSError, ValueError):
            with FileLock(note.with_name(_LOCK), timeout=0):
                target = parent / Path(os.fsdecode(note.read_bytes())).name
            if _settle(note.parent, target):
                progress.current().notice(f"A run was killed while it replaced {target}. The earlier one is back.")


def _settle(work: Path, target: Path) -> bool:
    """Remove a work folder, after putting the old target back if the new one never took its place. Tells if it did."""
    is_half_done = (work / _OLD).exists() and (work / _NEW).exists()
    if is_half_done:
        (work / _OLD).rename(target)  # if the name is in use again this fails, and nothing is removed
    for part in (work / _OLD, work / _NEW):  # the note goes last, so that a kill here is cleared up too
        shutil.rmtree(part, ignore_errors=True)
    shutil.rmtree(work, ignore_errors=True)
    return is_half_done
