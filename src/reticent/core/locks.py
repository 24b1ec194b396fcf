"""One run at a time for a file that is read, changed and written back."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from reticent.core import progress
from reticent.core.errors import InputError
from reticent.core.messages import Option


@contextmanager
def locked(option: Option, path: Path) -> Iterator[None]:
    """Keep other runs from this ledger. The system lifts the lock if the process dies."""
    real = Path(os.path.realpath(path))
    if not real.parent.is_dir():
        raise InputError("no_output_folder", option=option, path=path, folder=path.parent)
    lock = FileLock(real.with_name(f".{real.name}.lock"))
    try:
        try:
            lock.acquire(timeout=2)
        except Timeout:
            progress.current().notice(f"Waiting for another run that is using {path}.")
            lock.acquire()
    except OSError as error:
        raise InputError("ledger_not_lockable", path=path, cause=error.strerror) from None
    try:
        yield
    finally:
        lock.release()
