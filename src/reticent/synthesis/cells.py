"""Give synthetic values the types of the real table's columns.

It takes from that table its columns' types and labels, and its file's layout. No cell's spelling or place comes along.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from reticent.synthesis.task import SynthesisTask
from reticent.tables.column import Column
from reticent.tables.declared import Declared
from reticent.tables.options import Kind
from reticent.tables.table import Table
from reticent.tables.texts import as_text


def synthetic_values(task: SynthesisTask, values: Mapping[str, pl.Series]) -> pl.DataFrame:
    """With the fake ids, and in the table's order. Ids that are numbers count down from -1, as no real ones do."""
    numbers = pl.int_range(1, len(next(iter(values.values()))) + 1, eager=True)
    ids = {
        name: -numbers if task.table.cells(name).dtype.is_signed_integer() else "fake-" + numbers.cast(pl.String)
        for name in task.faked
    }
    every = {**values, **ids}
    return pl.DataFrame({name: every[name] for name in task.table.names if name in every})


def as_table(real: Table, values: pl.DataFrame, faked: list[str]) -> Table:
    own = {name: values.get_column(name) for name in values.columns}
    cells = {name: some if name in faked else _stored(real, real.column(name), some) for name, some in own.items()}
    table = real.rebuilt(cells)
    declared = {
        name: Declared()
        if name in faked
        else real.declared_for(name)
        .without_gap_codes()
        .narrowed(
            set(table.text(name).unique()) if real.declared_for(name).labels or real.declared_for(name).order else set()
        )
        for name in cells
    }
    kinds = {name: kind for name, kind in real.reading.kinds.items() if name in cells and name not in faked}
    pandas = table.pandas
    if pandas is not None:
        series = {
            name: _like(real.pandas.series[name], pandas.series[name]) if name not in faked else pandas.series[name]
            for name in cells
        }
        pandas = replace(pandas, series=series)
    return replace(table, declared=declared, reading=replace(table.reading, kinds=kinds), pandas=pandas)


def _stored(real: Table, column: Column, values: pl.Series) -> pl.Series:
    stored = real.cells(column.name)
    dtype = stored.dtype
    if column.kind is Kind.NUMBER and dtype.is_numeric():
        if dtype.is_integer():
            ends = pl.select(dtype.min().alias("low"), dtype.max().alias("high")).cast(pl.Float64).row(0)  # type: ignore[attr-defined]
            values = values.round().clip(np.nextafter(ends[0], 0).round(), np.nextafter(ends[1], 0).round())
        if isinstance(dtype, pl.Decimal):
            most = 10.0 ** (dtype.precision - dtype.scale) * (1 - 1e-14) - 10.0**-dtype.scale
            values = values.clip(-most, most)
        return values.cast(dtype, strict=False)
    if column.kind is Kind.DATE and isinstance(dtype, pl.Date | pl.Datetime):
        return (values.dt.replace_time_zone("UTC") if getattr(dtype, "time_zone", None) else values).cast(dtype)
    text = values
    if column.kind is Kind.NUMBER:
        text = as_text(values).replace("", None).str.replace(".", column.notation.decimal, literal=True)
    elif column.kind is Kind.DATE:
        text = as_text(values).replace("", None)
    if not text.count() and not isinstance(dtype, pl.Enum | pl.Object):
        return pl.repeat(None, len(text), dtype=dtype, eager=True)
    if isinstance(dtype, pl.Enum):
        present = text.drop_nulls().unique().sort().to_list()
        return text.cast(
            pl.Enum(
                [
                    *(each for each in dtype.categories if each in present),
                    *(each for each in present if each not in dtype.categories),
                ]
            )
        )
    if dtype == pl.Boolean:
        return text == "true"
    if column.kind is not Kind.DATE and (dtype == pl.Categorical or dtype.is_numeric()):
        typed = text.cast(dtype, strict=False)
        return typed if typed.null_count() == text.null_count() else text
    if dtype == pl.Time:
        return text.str.to_time("%H:%M:%S%.f", strict=False)
    return text


def _like(real: Any, made: Any) -> Any:
    """A pandas series of the real one's type, or of its kin that can hold gaps."""
    import pandas

    if isinstance(real.dtype, pandas.CategoricalDtype):
        present = list(made.dropna().unique())
        order = [each for each in real.cat.categories if each in present] if real.cat.ordered else sorted(present)
        return made.astype(
            pandas.CategoricalDtype([*order, *(each for each in present if each not in order)], real.cat.ordered)
        )
    if made.hasnans and isinstance(real.dtype, np.dtype) and real.dtype.kind in "biu":
        return made.convert_dtypes()
    return made.astype(real.dtype)
