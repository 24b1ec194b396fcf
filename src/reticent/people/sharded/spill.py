"""Rows on their way between workers, in a private folder that all of them see."""

import io
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from filelock import FileLock, Timeout

from reticent.core import InputError
from reticent.core.arrays import Ints

_PREFIX, _LOCK = ".reticent-spill-", "lock"


@contextmanager
def spill_folder(parent: Path) -> Iterator[Path]:
    """It is removed at the end. One that a killed run left is removed by the next, which finds its lock free."""
    folder = parent.absolute() / f"{_PREFIX}{secrets.token_hex(8)}"
    try:
        for old in parent.glob(f"{_PREFIX}*/{_LOCK}"):
            with suppress(Timeout, OSError), FileLock(old, timeout=0):
                shutil.rmtree(old.parent, ignore_errors=True)
        folder.mkdir(0o700)
        with FileLock(folder / _LOCK):
            yield folder
    except OSError as error:
        raise InputError("unusable_spill_folder", folder=parent, cause=error.strerror) from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def put(path: Path, content: bytes) -> None:
    """Whole or not at all, so that a piece of work can be run twice."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
        draft.replace(path)
    except OSError as error:
        raise InputError("worker_cannot_spill", folder=path.parent, cause=error.strerror) from None


@dataclass(frozen=True)
class SpillFile:
    """One file with a frame for each address."""

    path: Path
    ends: Ints
    rows: Ints


def send(path: Path, frame: pl.DataFrame, addresses: Ints, count: int) -> SpillFile:
    rows, order = np.bincount(addresses, minlength=count), np.argsort(addresses, kind="stable")
    file, ends = io.BytesIO(), []
    for start, length in zip(rows.cumsum() - rows, rows, strict=True):
        if length:
            part = io.BytesIO()
            frame[order[start : start + length]].write_parquet(part, compression="lz4", statistics=False)
            file.write(part.getvalue())
        ends.append(file.tell())
    put(path, file.getvalue())
    return SpillFile(path, np.array([0, *ends]), rows)


def receive(spills: Sequence[SpillFile], addresses: Sequence[int]) -> pl.DataFrame:
    frames = []
    for spill in spills:
        with spill.path.open("rb") as file:
            for address in (address for address in addresses if spill.rows[address]):
                file.seek(spill.ends[address])
                frames.append(pl.read_parquet(file.read(spill.ends[address + 1] - spill.ends[address])))
    return pl.concat(frames, rechunk=True)


def discard(spills: Sequence[SpillFile]) -> None:
    for spill in spills:
        spill.path.unlink(missing_ok=True)
