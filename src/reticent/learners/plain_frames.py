"""A table's rows as the user's own model met them: their own frame, or what `pandas.read_csv` makes of their file."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

from reticent.tables.options import Kind
from reticent.tables.table import Table, Taken

_PANDAS_GAPS = ["", "NA", "N/A", "n/a", "#N/A", "#NA", "null", "NULL", "NaN", "nan", "-nan", "None", "<NA>"]


def plain_frame(table: Table, names: Sequence[str]) -> Any:
    if table.pandas is not None:
        return table.pandas.rebuilt(dict.fromkeys(names, Taken(np.arange(len(table))))).frame()
    if table.origin.source is None:
        return pl.DataFrame({name: table.cells(name) for name in names})
    columns = {name: _plain(table, name) for name in names}
    if not find_spec("pandas"):
        return pl.DataFrame(columns)
    pandas = import_module("pandas")
    series = {name: pandas.Series(cells.to_numpy(writable=True)) for name, cells in columns.items()}
    return pandas.DataFrame({name: cells.where(cells.notna()) for name, cells in series.items()})


def with_categories(frame: Any) -> Any:
    """Text columns as categories, which is how XGBoost and histogram boosting take them."""
    if isinstance(frame, pl.DataFrame):
        return frame.cast({pl.String: pl.Categorical})
    return frame.astype({name: "category" for name, dtype in frame.dtypes.items() if dtype.kind in "OT"})


def _plain(table: Table, name: str) -> pl.Series:
    table = table.without_gap_codes([name])
    column, cells = table.column(name), table.cells(name)
    if column.kind is Kind.NUMBER:
        values = column.settled().values
        is_whole = not values.has_nulls() and column.text.cast(pl.Int64, strict=False).count() == len(values)
        return column.text.cast(pl.Int64) if is_whole else values
    if table.origin.is_typed and cells.dtype != pl.String:
        return cells
    texts = column.text
    texts = texts.set(texts.is_in(_PANDAS_GAPS) if table.reading.missing is None else column.values.is_null(), None)
    if table.origin.is_typed or name in table.reading.kinds:
        return texts
    if not texts.has_nulls() and texts.str.to_lowercase().is_in(["true", "false"]).all():
        return texts.str.to_lowercase() == "true"
    numbers = texts.cast(pl.Int64, strict=False)  # pandas drops a postcode's leading zeros
    return numbers if numbers.count() == texts.count() else texts
