"""See a table as its recipient will: written out, and read again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from reticent.core.errors import InputError, PromiseError
from reticent.tables.files import parse, render
from reticent.tables.frames import from_frame, to_frame
from reticent.tables.options import Reading
from reticent.tables.table import Table


class Cells(dict[str, pl.Series]):
    """The text of each column, and the table as its recipient's reader would type it."""

    def __init__(self, texts: Mapping[str, pl.Series], table: Table) -> None:
        super().__init__(texts)
        self.table = table
        self.groups: Any = None  # a feature's count of equal rows, kept for its next use


@dataclass(frozen=True)
class ReadBack:
    cells: Cells
    content: bytes = b""
    warnings: tuple[str, ...] = ()


def read_back(table: Table, path: Path | None, formula_guard: bool) -> ReadBack:
    """Through the format that `path` names, or without one through the frame that the caller will get.

    This happens in memory, so a table that fails its checks never stands beside the output.
    """
    if path is None:
        return ReadBack(_cells(table, from_frame(to_frame(table), Reading()), ()))
    written = render(table, path, formula_guard)
    try:
        seen = parse(written.content, path, written.reading)
    except InputError as error:
        raise PromiseError(f"Nothing was written, because the table would not read back: {error}") from None
    return ReadBack(_cells(table, seen, written.cells), written.content, tuple(written.warnings))


def _cells(meant: Table, seen: Table, announced: Sequence[pl.Series]) -> Cells:
    if seen.frame.shape != meant.frame.shape:
        raise PromiseError(
            f"Nothing was written: a table of {len(meant):,} rows and {meant.frame.width} columns read back with "
            f"{len(seen):,} and {seen.frame.width}. Choose another format."
        )
    columns = zip(meant.names, seen.names, announced or map(meant.text, meant.names), strict=True)
    return Cells({name: _respelt(meant, name, seen, seen_name, text) for name, seen_name, text in columns}, seen)


def _respelt(meant: Table, name: str, seen: Table, seen_name: str, announced: pl.Series) -> pl.Series:
    """The column as it was read, but in our spelling where the format merely spells a cell its own way.

    That covers an announced change such as the apostrophe before a formula, a null for a gap, and 1.5 for 1.50. It
    never covers one text that comes back as two, since that would split a group.
    """
    ours, theirs = meant.text(name), seen.text(seen_name)
    if ours.equals(theirs):
        return theirs
    frame = pl.DataFrame({"ours": ours, "theirs": theirs, "announced": announced})
    harmless = pl.col("theirs") == pl.col("announced")
    if seen.origin.dialect is None:
        first, second = meant.column(name), seen.column(seen_name)
        harmless |= first.values.is_null() & (theirs == "")
        if first.is_ordered and first.kind is second.kind:
            harmless |= (first.values == second.values).fill_null(False)
    one_spelling = pl.col("theirs").n_unique().over("ours") == 1
    return frame.select(pl.when(harmless & one_spelling).then("ours").otherwise("theirs")).to_series()
