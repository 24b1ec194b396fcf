"""Give types to a table that came as text, for the formats and frames that have them."""

import polars as pl

from reticent.tables.table import Table
from reticent.tables.texts import as_text, as_typed


def typed_frame(table: Table) -> pl.DataFrame:
    """Numbers and dates as such wherever that loses no digit and no spelling, with nulls for their gaps."""
    return pl.DataFrame([_typed(table, name) for name in table.names])


def _typed(table: Table, name: str) -> pl.Series:
    stored = table.frame.get_column(name)
    if stored.dtype == pl.Object:
        return as_text(stored).replace("", None)
    if table.origin.is_typed or stored.dtype != pl.String:
        return stored
    column = table.column(name)
    if column.is_ordered:
        gaps = column.lexicon.filter(pl.col("value").is_null())["text"]
        text = stored.set(stored.is_in(gaps.implode()).fill_null(True), None)
        typed = as_typed(text)
        # 1.234 may be a thousand and more, which is not what a cast makes of it.
        if typed.dtype != pl.String and not column.doubt and "comma" not in column.style:
            return typed
    return stored.replace("", None)
