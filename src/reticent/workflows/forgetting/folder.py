"""The folder of a trained model: what it holds, and how it is written and read."""

import io
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core import InputError, Pending, commit, read_bytes
from reticent.core.keys import Key
from reticent.workflows.forgetting.roster import Roster
from reticent.workflows.handover.files.folder import staged
from reticent.workflows.handover.files.sealed import digest, hashes_in, seal, unseal

MODEL, RECEIPT = "share/model.skops", "private/receipt.json"
_RECORD, _KIND = "private/training.json", "training"
_PEOPLE, _ALIASES, _STATE = "private/people.parquet", "private/aliases.parquet", "private/forest.npz"


@dataclass(frozen=True)
class Training:
    """How a model was trained. It is enough to train it again."""

    model: str
    target: str
    task: str
    ids: list[str]  # the column that tells whose row it is, and then others that may name the person in a ledger
    features: list[str]
    sample_weight: str | None
    seed: int
    reading: dict[str, Any]  # the options that the user gave on what cells mean
    columns: list[dict[str, Any]]  # how the features, the target and the weights were read


@dataclass(frozen=True)
class TrainedModel:
    training: Training
    roster: Roster
    content: bytes  # of the file to ship
    forest: dict[str, Any] | None = None  # what describes an erasable forest, beside its state

    @property
    def sha256(self) -> str:
        return digest(self.content)


@contextmanager
def new_folder(folder: Path, overwrite: bool, inputs: Sequence[Path]) -> Iterator[Path]:
    """Only an earlier model's folder with nothing added is ever replaced."""
    if inside := [path for path in inputs if path.resolve().is_relative_to(folder.resolve())]:
        raise InputError("model_folder_holds_input", folder=folder, path=inside[0])
    with staged(folder, overwrite, inputs, strangers_in=_strangers_in) as staging:
        (staging / "share").mkdir()
        (staging / "private").mkdir(0o700)
        yield staging


def _strangers_in(folder: Path) -> list[str]:
    ours = (MODEL, RECEIPT, _RECORD, _PEOPLE, _ALIASES, _STATE) if (folder / _RECORD).is_file() else ()
    return list(hashes_in(folder, ours))


def write_model(
    folder: Path, model: TrainedModel, key: Key, state: dict[str, NDArray[Any]] | None, receipt: bytes | None = None
) -> None:
    files = [Pending(folder / MODEL, model.content)]
    for name, frame in ((_PEOPLE, model.roster.people), (_ALIASES, model.roster.aliases)):
        frame.write_parquet(buffer := io.BytesIO())
        files.append(Pending(folder / name, buffer.getvalue(), private=True))
    if state is not None:
        np.savez(buffer := io.BytesIO(), allow_pickle=False, **state)
        files.append(Pending(folder / _STATE, buffer.getvalue(), private=True))
    if receipt is not None:
        files.append(Pending(folder / RECEIPT, receipt, private=True))
    commit(files, overwrite=False)
    record = {
        "key": key.checksum,
        "training": asdict(model.training),
        "forest": model.forest,
        "model_sha256": model.sha256,
        "files": hashes_in(folder / "private", []),
    }
    commit([Pending(folder / _RECORD, seal(_KIND, record | {"seal": _keyed(record, key)}), private=True)], False)


def _keyed(record: dict[str, Any], key: Key) -> str:
    """Whoever lacks the key can't take a person off the record."""
    sealed = [record[name] for name in ("training", "forest", "model_sha256", "files")]
    return key.digests("training record", [json.dumps(sealed, sort_keys=True)])[0].hex()


def read_model(folder: Path, key: Key) -> TrainedModel:
    if not (folder / _RECORD).is_file():
        raise InputError("no_training_record", folder=folder, record=_RECORD)
    record, differing = unseal(_KIND, folder / _RECORD)
    if record and record["key"] != key.checksum:
        raise InputError("model_of_other_key", key=key.path, folder=folder)
    differing = [f"private/{name}" for name in differing if not record or name in record["files"]]
    if record and record["seal"] != _keyed(record, key):
        differing.append(_RECORD)
    content = read_bytes(folder / MODEL) if (folder / MODEL).is_file() else b""
    if record and digest(content) != record["model_sha256"]:
        differing.append(MODEL)
    if differing:
        raise InputError("model_folder_was_edited", folder=folder, files=differing)
    roster = Roster(*(pl.read_parquet(read_bytes(folder / name)) for name in (_PEOPLE, _ALIASES)))
    return TrainedModel(Training(**record["training"]), roster, content, record["forest"])


def read_state(folder: Path) -> dict[str, NDArray[Any]]:
    with np.load(folder / _STATE, allow_pickle=False) as arrays:
        return dict(arrays)
