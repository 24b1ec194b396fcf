"""The owner's files: all that is needed, beside the original, to check a release again."""

import csv
import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.camouflage.patches import text_digest
from reticent.core.files import read_bytes
from reticent.learners.splits import Ints
from reticent.tables.table import Table
from reticent.workflows.handover.ground import Change

RECORD, PLAN, ROWS, CHANGES, REPORT = "record.json", "plan.toml", "rows.csv", "changes.csv", "report.html"
TOKEN_KEY, ENCODER, DISGUISE_KEYS = "tokens.key", "encoder.json", "keys"


def table_digest(table: Table) -> str:
    """Of its names and its cells' text, whatever its format."""
    parts = [text_digest(pl.Series(table.names)), *(text_digest(table.text(name)) for name in table.names)]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def rows_file(originals: Ints, is_held: NDArray[np.bool_]) -> bytes:
    return pl.DataFrame({"row": originals + 1, "held_out": is_held}).write_csv().encode()


@dataclass(frozen=True)
class Trail:
    originals: Ints  # the original's row in each place of the release, before any disguise
    is_held: NDArray[np.bool_]
    changes: list[Change]


def read_trail(private: Path) -> Trail:
    rows = pl.read_csv(read_bytes(private / ROWS))
    lines = list(csv.reader(io.StringIO(read_bytes(private / CHANGES).decode(), newline="")))[1:]
    changes = [(int(row), column, before, after) for row, column, before, after in lines]
    return Trail(rows["row"].to_numpy() - 1, rows["held_out"].to_numpy(), changes)
