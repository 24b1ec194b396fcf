"""A release's folder appears whole or not at all, and never in place of one that holds keys."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from reticent.core.errors import InputError
from reticent.core.files import sync_folder
from reticent.core.folders import draft_of, recover, swap_in
from reticent.core.words import listed
from reticent.workflows.handover.manifest import MANIFEST
from reticent.workflows.handover.record import RECORD
from reticent.workflows.handover.sealed import unseal


def need_free(folder: Path, overwrite: bool, inputs: Sequence[Path], beside: Collection[str] = ()) -> None:
    """Only an empty folder, or an earlier release with nothing added, is ever replaced. `beside` may lie in that."""
    try:
        if shared := next((p for p in folder.resolve().parents if p.name == "share" and (p / MANIFEST).exists()), None):
            raise InputError(f"-o {folder} lies in {shared}, which is for a recipient. Name a folder outside it.")
        if not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir())):
            return
        if not folder.is_dir():
            raise InputError(f"-o {folder} is a file. Name a new folder.")
        if keys := sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.key")):
            raise InputError(
                f"{folder} holds {listed(keys)}, and a folder with keys is never replaced. Name a new one."
            )
        if not overwrite:
            raise InputError(f"{folder} already exists. Name a new folder, or pass --overwrite to replace it.")
        if used := [path for path in inputs if path.resolve().is_relative_to(folder.resolve())]:
            raise InputError(f"{folder} holds {used[0]}, an input of this run. Name another folder.")
        strangers = sorted({path.name for path in folder.iterdir()} - {"share", "private", ".DS_Store", *beside})
        for kind, path in (("manifest", folder / "share" / MANIFEST), ("record", folder / "private" / RECORD)):
            if path.parent.exists():
                told, differing = unseal(kind, path) if path.is_file() else ({}, [""])
                strangers += [f"{path.parent.name}/{name}" for name in differing if name not in told.get("files", ())]
    except OSError as error:
        raise InputError(f"Can't use -o {folder}: {error.strerror}.") from None
    if strangers:
        raise InputError(
            f"{folder} holds {listed(strangers, most=4)}, which no release put there. Name another folder."
        )


@contextmanager
def staged(folder: Path, overwrite: bool, inputs: Sequence[Path], beside: Collection[str] = ()) -> Iterator[Path]:
    """A hidden folder beside the target, for its owner alone, that takes the target's name if all goes well."""
    real = Path(os.path.realpath(folder))
    recover(real.parent)
    need_free(folder, overwrite, inputs, beside)
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(real) as staging:
            staging.mkdir()
            yield staging
            need_free(folder, overwrite, inputs, beside)
            for part in (staging / "share", staging):
                sync_folder(part)
            swap_in(staging, real)
    except OSError as error:
        raise InputError(f"Can't write {folder}: {error.strerror}.") from None
