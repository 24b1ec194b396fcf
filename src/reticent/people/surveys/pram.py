"""Invariant post-randomisation (Gouweleeuw and others, 1998).

A value is kept with a given chance, and otherwise replaced by that of a row drawn at random. So each category's
expected count is its true count. Gaps stay gaps.
"""

import math

import numpy as np
import polars as pl

from reticent.core import InputError, Option
from reticent.core.arrays import Floats, Ints
from reticent.tables.column import Column
from reticent.tables.options import Settings, settings
from reticent.tables.stored import Origin
from reticent.tables.table import Table

MATRIX_FILE = "-pram.csv"
_MOST_CATEGORIES = 100


def chances_of_keeping(table: Table, given: Settings) -> dict[str, float]:
    chances = {}
    for wanted, text in settings(Option("pram"), given).items():
        name = table.find(Option("pram"), wanted)
        try:
            chances[name] = float(text)
        except ValueError:
            chances[name] = math.nan
        if not 0 < chances[name] < 1:
            raise InputError("invalid_pram", column=name, value=text)
    return chances


def need_categories(column: Column) -> None:
    if not 2 <= len(column.settled().known) <= _MOST_CATEGORIES:
        raise InputError("pram_needs_categories", column=column.name, values=len(column.known), most=_MOST_CATEGORIES)


def transition_matrix(column: Column, keep: float) -> Floats:
    """The chance that the value of its row is published as that of its column."""
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.known))
    return np.asarray(keep * np.eye(len(counts)) + (1 - keep) * counts / counts.sum())


def randomised_codes(column: Column, keep: float, units: Ints, rng: np.random.Generator) -> Ints:
    """The rows of one of the `units`, such as a household, share a draw."""
    count, codes = int(units.max()) + 1, column.codes
    drawn = rng.choice(codes[codes >= 0], count)[units]
    return np.where((rng.random(count) < keep)[units] | (codes < 0), codes, drawn)


def matrix_entry(column: Column, keep: float) -> dict[str, object]:
    return {
        "keep": keep,
        "values": column.spellings[:-1].to_list(),
        "matrix": transition_matrix(column, keep).round(6).tolist(),
    }


def matrices_table(columns: dict[str, tuple[Column, float]]) -> Table:
    lines = [
        (name, true, published, round(float(chance), 6))
        for name, (column, keep) in columns.items()
        for true, chances in zip(column.spellings[:-1], transition_matrix(column, keep), strict=True)
        for published, chance in zip(column.spellings[:-1], chances, strict=True)
    ]
    return Table(pl.DataFrame(lines, ["column", "true", "published", "probability"], orient="row"), Origin("pram"))
