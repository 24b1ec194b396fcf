"""The owner's files: all that is needed, beside the original, to check a release again."""

import hashlib
from pathlib import Path
from typing import Any

import polars as pl

from reticent.core import Pending, commit, read_bytes
from reticent.core.arrays import Ints, Mask
from reticent.tables.spellings import text_digest
from reticent.tables.table import Table
from reticent.workflows.handover.files.sealed import hashes_in, seal

RECORD, PLAN, ROWS, CHANGES, REPORT = "record.json", "plan.toml", "rows.csv", "changes.csv", "report.html"
TOKEN_KEY = "tokens.key"


def table_digest(table: Table) -> str:
    """Of its names and its cells' text, whatever its format."""
    parts = [text_digest(pl.Series(table.names)), *(text_digest(table.text(name)) for name in table.names)]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


def rows_file(originals: Ints, is_held: Mask) -> bytes:
    return pl.DataFrame({"row": originals + 1, "held_out": is_held}).write_csv().encode()


def read_rows_file(private: Path) -> tuple[Ints, Mask]:
    rows = pl.read_csv(read_bytes(private / ROWS))
    return rows["row"].to_numpy() - 1, rows["held_out"].to_numpy()


def owners_file(path: Path, content: bytes) -> Pending:
    return Pending(path, content, private=True, replaces=True)


def write_record(record: dict[str, Any], private: Path) -> None:
    content = seal("record", record | {"files": hashes_in(private, [RECORD])})
    commit([owners_file(private / RECORD, content)], overwrite=True)
