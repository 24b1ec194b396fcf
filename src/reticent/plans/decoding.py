"""A release as its recipient would make it ready to learn from: ranges to midpoints, sets and labels to members."""

import numpy as np
import polars as pl

from reticent.core import InputError
from reticent.core.arrays import Floats, Ints
from reticent.plans.context import PlanContext
from reticent.tables.column import Column
from reticent.tables.decoding import ends, members
from reticent.tables.spellings import plain


def middles(context: PlanContext, cells: pl.Series, column: Column) -> Floats:
    low, high = ends(cells, column, context.hierarchies().get(column.name))
    return low / 2 + high / 2


def drawn_codes(
    context: PlanContext, cells: pl.Series, column: Column, rng: np.random.Generator, least: int = 0
) -> Ints:
    """Codes of the column's known values. Where there is a choice, it is among those that `least` rows have."""
    distinct, sizes = cells.unique().sort(), np.bincount(column.codes + 1)[1:]
    choices = members(distinct.to_list(), column, context.hierarchies().get(column.name))
    if None in choices:
        raise InputError("undecodable_cell", cell=distinct[choices.index(None)], column=column.name)
    lists = [
        [c for c in some if sizes[c] >= least] or [-1] if len(some) > 1 else some
        for some in map(list, filter(None, choices))
    ]
    counts, which = np.array(list(map(len, lists))), cells.replace_strict(distinct, range(len(distinct))).to_numpy()
    return np.asarray(np.concatenate(lists)[(counts.cumsum() - counts)[which] + rng.integers(counts[which])])


def nearest_codes(context: PlanContext, cells: pl.Series, column: Column, rng: np.random.Generator) -> Ints:
    """As `drawn_codes`, but for numbers and dates those of the known values beside the middles."""
    if not column.is_ordered:
        return drawn_codes(context, cells, column, rng)
    values = middles(context, cells, column)
    nearest = column.known.to_physical().to_numpy().searchsorted(values).clip(max=len(column.known) - 1)
    return np.where(np.isnan(values), -1, nearest)


def respelt_alike(text: pl.Series, column: Column) -> pl.Series:
    """The cells of a quasi-identifier in the column's spelling, where a format had its own. Equal cells stay equal."""
    known = column.lexicon.sort("rows", "text")["text"]
    ours = dict(zip(plain(known), known, strict=True)) | {"": column.spellings[-1]}
    odd = text.filter(~text.is_in(known.implode())).unique()
    return text.replace(
        {cell: ours.get(bare, cell.removeprefix("'")) for cell, bare in zip(odd, plain(odd), strict=True)}
    )
