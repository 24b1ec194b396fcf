"""Give types to a table that came as text, for the formats and frames that have them."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from reticent.tables.table import Table
from reticent.tables.texts import as_typed


def typed_frame(table: Table) -> pl.DataFrame:
    """Numbers and dates as such wherever that loses no digit and no spelling, with nulls for their gaps."""
    return pl.DataFrame({name: _typed(table, name) for name in table.names})


def with_types_of(source: Table, table: Table, among: Sequence[str]) -> Table:
    """Where one of these columns has lost all its values, it still gets the type that they would have given it."""
    emptied = [name for name in among if table.cells(name).null_count() == len(table)]
    if not emptied or table.origin.is_typed:
        return table
    blanks = {name: _typed(source, name).clear(len(table)) for name in emptied}
    return replace(table, frame=pl.DataFrame({name: blanks.get(name, table.cells(name)) for name in table.names}))


def portable(table: Table, name: str) -> pl.Series:
    """A column in the types that every program has: a number that a float holds, a date, a local time, or text."""
    typed = _typed(table, name)
    if typed.dtype == pl.Date or (isinstance(typed.dtype, pl.Datetime) and typed.dtype.time_zone is None):
        return typed
    if typed.dtype.is_numeric():
        text = table.text(name).set(typed.is_null(), None)
        numbers = text.cast(pl.Float64, strict=False)
        digits = text.str.replace_all(r"^[-0.]*|\D", "").str.len_chars()
        if numbers.is_finite().all() and (typed.dtype.is_float() or (digits <= 15).all()):
            return numbers.cast(pl.Int64) if typed.dtype.is_integer() else numbers
    return table.text(name)


def _typed(table: Table, name: str) -> pl.Series:
    stored = table.cells(name)
    if stored.dtype == pl.Object:
        return table.text(name).replace("", None)
    if table.origin.is_typed or stored.dtype != pl.String:
        return stored
    column = table.column(name)
    # With a decimal comma, 1.234 is a thousand and more, which is not what a cast would make of it.
    is_plain = not column.doubt and column.notation.decimal == "."
    if column.is_ordered and is_plain and not table.declared_for(name).is_text:
        typed = as_typed(column.text.set(column.values.is_null(), None))
        if typed.dtype != pl.String:
            return typed
    return stored.replace("", None)
