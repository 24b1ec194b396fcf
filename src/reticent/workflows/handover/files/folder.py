"""The folder of a release or a model appears whole or not at all, and never in place of one that holds keys."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from reticent.core import InputError, Option
from reticent.core.files import sync_folder
from reticent.core.folders import draft_of, recover, swap_in
from reticent.workflows.handover.files.manifest import MANIFEST
from reticent.workflows.handover.files.record import RECORD
from reticent.workflows.handover.files.sealed import unseal

Strangers = Callable[[Path], list[str]]  # gives the files in a folder that no earlier run put there


def _not_of_a_release(folder: Path) -> list[str]:
    strangers = []
    for kind, path in (("manifest", folder / "share" / MANIFEST), ("record", folder / "private" / RECORD)):
        if path.parent.exists():
            told, differing = unseal(kind, path) if path.is_file() else ({}, [""])
            strangers += [f"{path.parent.name}/{name}" for name in differing if name not in told.get("files", ())]
    return strangers


def _need_free(
    folder: Path, overwrite: bool, inputs: Sequence[Path], beside: Collection[str], strangers_in: Strangers
) -> None:
    """Only an empty folder, or an earlier one of its kind with nothing added, is replaced. `beside` may lie in that."""
    try:
        if shared := next((p for p in folder.resolve().parents if p.name == "share" and (p / MANIFEST).exists()), None):
            raise InputError("output_in_share_folder", folder=folder, share=shared)
        if not os.path.lexists(folder) or (folder.is_dir() and not any(folder.iterdir())):
            return
        if not folder.is_dir():
            raise InputError("output_is_no_folder", folder=folder)
        if keys := sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.key")):
            raise InputError("folder_holds_keys", folder=folder, keys=keys)
        if not overwrite:
            raise InputError("folder_exists", folder=folder)
        if used := [path for path in inputs if path.resolve().is_relative_to(folder.resolve())]:
            raise InputError("folder_holds_input", folder=folder, path=used[0])
        strangers = sorted({path.name for path in folder.iterdir()} - {"share", "private", ".DS_Store", *beside})
        strangers += [name for name in strangers_in(folder) if name not in strangers]
    except OSError as error:
        raise InputError("unusable_output", option=Option("output"), path=folder, cause=error.strerror) from None
    if strangers:
        raise InputError("folder_holds_other_files", folder=folder, names=strangers)


@contextmanager
def staged(
    folder: Path,
    overwrite: bool,
    inputs: Sequence[Path],
    beside: Collection[str] = (),
    strangers_in: Strangers = _not_of_a_release,
) -> Iterator[Path]:
    """A hidden folder beside the target, for its owner alone, that takes the target's name if all goes well."""
    real = Path(os.path.realpath(folder))
    recover(real.parent)
    _need_free(folder, overwrite, inputs, beside, strangers_in)
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        with draft_of(real) as staging:
            staging.mkdir()
            yield staging
            _need_free(folder, overwrite, inputs, beside, strangers_in)
            for part in (staging / "share", staging):
                sync_folder(part)
            swap_in(staging, real)
    except OSError as error:
        raise InputError("write_failed", path=folder, cause=error.strerror) from None
