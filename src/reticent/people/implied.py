"""Find the passed columns that give a quasi-identifier back, as a year of birth gives back an age.

In a small table any two columns may fit by chance, so each fit is weighed against the chance of it.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from reticent.core.words import quoted
from reticent.people.exposure import Ints
from reticent.people.task import Task
from reticent.tables.column import Column
from reticent.tables.ids import column_ids
from reticent.tables.persons import repeating_people

_MOST_ROWS = 20_000
_FALSE_ALARMS = 0.002  # the chance of one for a pair of columns, and less where there are many pairs
_CORRELATION = 0.99


def undoing_warnings(task: Task, blurred: Sequence[str]) -> Iterator[str]:
    """`blurred` has the quasi-identifiers that lost detail."""
    passed = task.roles.passed
    if not passed or not blurred:
        return
    rows = _a_row_for_each_person(task)
    least_surprise = -math.log(_FALSE_ALARMS / max(1, len(passed) * len(blurred) / 10))
    for other in map(task.table.column, passed):
        for column in map(task.table.column, blurred):
            if how := _relation(other, column, rows, least_surprise):
                yield (
                    f"{quoted(other.name)} is unprotected, and {how}, so it undoes that column's grouping. "
                    "Add it to --quasi or --drop."
                )


def _a_row_for_each_person(task: Task) -> Ints:
    """A person's rows agree with each other in any case, and would prove a relation between any two of their traits."""
    owners, step = task.owners, -(-len(task.table) // _MOST_ROWS)
    if owners is None:
        roles = task.roles
        for name in repeating_people(task.original, [*roles.tokenised, *roles.dropped, *roles.kept]):
            owners = column_ids(task.original.column(name)).fill_null("").rank("dense").to_numpy()
            break
    if owners is None:
        return np.arange(0, len(task.table), step)
    firsts = np.sort(np.unique(owners, return_index=True)[1])
    return firsts[:: -(-len(firsts) // _MOST_ROWS)]


def _relation(other: Column, column: Column, rows: Ints, least_surprise: float) -> str | None:
    rows = rows[(other.codes[rows] >= 0) & (column.codes[rows] >= 0)]
    theirs, ours, name = other.codes[rows], column.codes[rows], quoted(column.name)
    if len(rows) < 4 or theirs.min() == theirs.max() or ours.min() == ours.max():
        return None
    if _surprise(theirs, ours) > least_surprise:
        return f"each of its values goes with one value of {name}"
    if other.is_ordered and column.is_ordered and _are_in_step(other.known.gather(theirs), column.known.gather(ours)):
        return f"its values follow those of {name} almost exactly"
    if _surprise(ours, theirs) > least_surprise:
        return f"its values follow from those of {name}"
    return None


def _surprise(given: Ints, implied: Ints) -> float:
    """If each `given` code goes with one `implied` code: minus the logarithm of the chance of that. Otherwise 0."""
    table = np.zeros(given.max() + 1, np.int64)
    table[given] = implied
    if (table[given] != implied).any():
        return 0.0
    sizes = np.bincount(given)
    shares = np.bincount(implied)[table[sizes > 0]] / len(given)
    return float(-((sizes[sizes > 0] - 1) * np.log(shares)).sum())


def _are_in_step(first: pl.Series, second: pl.Series) -> bool:
    """Whether they lie on a line, in size and in rank. An age is a year off for those whose birthday is to come."""
    points = pl.DataFrame({"x": first.to_physical().cast(pl.Float64), "y": second.to_physical().cast(pl.Float64)})
    size = points.select(pl.corr("x", "y")).item()
    if not abs(size) >= _CORRELATION:
        return False
    values = min(points["x"].n_unique(), points["y"].n_unique())
    is_enough = values >= 7 or (values >= 4 and abs(size) > 1 - 1e-9)
    return is_enough and bool(abs(points.select(pl.corr("x", "y", method="spearman")).item()) >= 0.95)
