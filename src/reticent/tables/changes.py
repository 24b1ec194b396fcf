"""A table without some rows, and the list of its changed cells."""

import csv
import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.tables.nested import inner_types
from reticent.tables.table import Table, Taken

Change = tuple[int, str, str, str]  # the original's row from 1, the column, and the text before and after


def changes_file(changes: Sequence[Change]) -> bytes:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([("row", "column", "before", "after"), *changes])
    return buffer.getvalue().encode()


def read_changes(content: bytes) -> list[Change]:
    _, *lines = csv.reader(io.StringIO(content.decode(), newline=""))
    return [(int(row), column, before, after) for row, column, before, after in lines]


def without(table: Table, gone: Mask, given: Any = None) -> Table:
    """The other rows. A list of a column's values, as ARFF and SPSS keep, loses those that only erased rows had."""
    rows, parts = np.flatnonzero(~gone), {}
    for name in table.names:
        has_enum = any(isinstance(dtype, pl.Enum) for dtype in inner_types(table.cells(name).dtype))
        is_listed = name in table.declared or table.pandas is not None or has_enum
        text = table.text(name)
        parts[name] = Taken(rows, whole=not is_listed or text.gather(rows).n_unique() == text.n_unique())
    kept = table.rebuilt(parts)
    if given is None:
        return kept
    pandas = kept.pandas  # it goes back to its owner, with its label rows and its index
    if pandas is not None:
        index = given.index[rows]
        pandas = replace(pandas, index=getattr(index, "remove_unused_levels", index.copy)(), levels=table.origin.index)
    return replace(kept, origin=replace(kept.origin, writes_label_rows=True), pandas=pandas)
