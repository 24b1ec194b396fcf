"""Which original row each released row was made from, where that can be told. It only marks an outsider's guesses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from reticent.core import InputError
from reticent.core.arrays import Ints, Mask
from reticent.people.measures.exposure import combine, text_codes
from reticent.tables.column import Column
from reticent.tables.ids import column_ids
from reticent.workflows.assessment.columns import ComparedColumn

_LEAST_ROWS, _MOST_TRIED, _MOST_COLUMNS = 10, 20_000, 50


@dataclass(frozen=True)
class Alignment:
    how: Literal["record", "id", "order", "unchanged columns"]
    sources: Ints  # for each released row; -1 where it is not known
    is_known: Mask  # for each original row: whether we know its released row, or that it has none


def by_record(sources: Ints, rows: int) -> Alignment:
    return Alignment("record", sources, np.ones(rows, bool))


def by_id(original: Column, released: Column) -> Alignment:
    ours, theirs = column_ids(original), column_ids(released)
    if ours.has_nulls() or ours.is_duplicated().any():
        raise InputError("id_does_not_name_rows", column=original.name)
    keys = text_codes(ours.append(theirs.fill_null("")))
    row_of = np.full(keys.max() + 1, -1)
    row_of[keys[: len(original.text)]] = np.arange(len(original.text))
    sources = row_of[keys[len(original.text) :]]
    if (sources < 0).mean() > 0.5:
        raise InputError("ids_do_not_match", column=original.name)
    return Alignment("id", sources, np.ones(len(original.text), bool))


def found_in(columns: Sequence[ComparedColumn], quasi: Sequence[str]) -> Alignment | None:
    """By the unchanged columns, if they tell most rows apart. Or by the order, which ARX and sdcMicro keep."""
    rows, unchanged = columns[0].rows, [column for column in columns if column.is_unchanged]
    in_order = Alignment("order", np.arange(rows), np.ones(rows, bool))
    for some in (unchanged, [column for column in unchanged if column.name not in quasi]):
        if some and (found := _by_unchanged(some, are_all=len(some) == len(columns))):
            is_sorted = len(found.sources) == rows and (found.sources == in_order.sources).sum() == found.is_known.sum()
            return in_order if is_sorted else found
    return in_order if _keeps_order(columns) else None


def _by_unchanged(columns: Sequence[ComparedColumn], are_all: bool) -> Alignment | None:
    """`are_all` says that equal keys mean equal rows, of which any may stand for any other."""
    rows = columns[0].rows
    keys = combine(np.concatenate([column.original, column.shown]) for column in columns)
    if are_all:
        places = [
            pl.DataFrame({"key": part}).select(pl.col("key").cum_count().over("key")) for part in np.split(keys, [rows])
        ]
        keys = combine([keys, pl.concat(places).to_series().to_numpy().astype(np.int64)])
    before, after = (np.bincount(part, minlength=keys.max() + 1) for part in (keys[:rows], keys[rows:]))
    is_known = before[keys[:rows]] == 1
    if (after > before).any() or is_known.mean() < 0.5:
        return None
    row_of = np.full(len(before), -1)
    row_of[keys[:rows][is_known]] = np.flatnonzero(is_known)
    return Alignment("unchanged columns", row_of[keys[rows:]], is_known)


def _keeps_order(columns: Sequence[ComparedColumn]) -> bool:
    """Over half of the columns fit the rows in the same places far better than they fit other rows."""
    rows, rng = columns[0].rows, np.random.default_rng(0)
    if len(columns[0].cells) != rows or rows < _LEAST_ROWS:
        return False
    tried, others = (rng.permutation(rows)[:_MOST_TRIED] for _ in range(2))
    votes = []
    for column in columns[:_MOST_COLUMNS]:
        own, chance = (column.holds(column.cells[tried], column.original[some]).mean() for some in (tried, others))
        if chance < 0.95:
            votes.append(own - chance > 0.7 * (1 - chance))
    return sum(votes) > len(votes) / 2
