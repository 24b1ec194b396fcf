"""The owner's files: all that is needed, beside the original, to check a release again."""

from pathlib import Path
from typing import Any

import polars as pl

from reticent.core import Pending, commit, read_bytes
from reticent.core.arrays import Ints, Mask
from reticent.workflows.handover.files.sealed import hashes_in, seal

RECORD, PLAN, ROWS, CHANGES, REPORT = "record.json", "plan.toml", "rows.csv", "changes.csv", "report.html"
TOKEN_KEY, USED_ROWS = "tokens.key", "used-rows.csv"


def rows_file(originals: Ints, is_held: Mask) -> bytes:
    return pl.DataFrame({"row": originals + 1, "held_out": is_held}).write_csv().encode()


def read_rows_file(private: Path) -> tuple[Ints, Mask]:
    rows = pl.read_csv(read_bytes(private / ROWS))
    return rows["row"].to_numpy() - 1, rows["held_out"].to_numpy()


def event_rows_name(events: str) -> str:
    return f"rows-{events}.csv"


def event_rows_file(rows: Ints) -> bytes:
    return pl.DataFrame({"row": rows + 1}).write_csv().encode()


def read_event_rows(private: Path, events: str) -> Ints:
    return read_row_numbers(private / event_rows_name(events))


def read_row_numbers(path: Path) -> Ints:
    return (pl.read_csv(read_bytes(path))["row"] - 1).to_numpy()


def owners_file(path: Path, content: bytes) -> Pending:
    return Pending(path, content, private=True, replaces=True)


def write_record(record: dict[str, Any], private: Path) -> None:
    content = seal("record", record | {"files": hashes_in(private, [RECORD])})
    commit([owners_file(private / RECORD, content)], overwrite=True)
