"""Find people's ids in the columns of other people's rows, such as a relative's or a matched case's."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from reticent.core.arrays import Mask
from reticent.tables.identifying import is_named_like_an_id
from reticent.tables.nested import leaves
from reticent.tables.table import Table, Taken


def mentions(table: Table, columns: Sequence[str], ids: pl.Series, rows: Mask | None = None) -> dict[str, list[str]]:
    """The `ids` in each column. A short number can stand anywhere by chance, so it counts only in a column of ids."""
    long, found = ids.filter(~ids.str.contains("^[0-9.]{0,6}$")), {}
    for name in columns:
        if len(wanted := ids if is_named_like_an_id(name) else long):
            texts = (table.text(name) if rows is None else table.text(name).filter(rows)).unique()
            if texts.str.contains(r"^[\[{(]").any():
                texts = pl.concat([texts, *_inside(table, name, rows)]).unique()
            texts = texts.str.strip_chars().str.to_lowercase()
            found[name] = texts.filter(texts.is_in(wanted.implode())).to_list()
    return {name: some for name, some in found.items() if some}


def _inside(table: Table, name: str, rows: Mask | None) -> list[pl.Series]:
    """The values in a column's lists, structs or JSON."""
    part = table.rebuilt({name: Taken(np.arange(len(table)) if rows is None else np.flatnonzero(rows))})
    series = None if part.pandas is None else part.pandas.series[name]
    return list(leaves(part.cells(name), part.text(name).unique(), series).values())
