"""Replace training rows by the typical row of a small group of like rows in the same class, or band of amounts."""

from typing import Any

import numpy as np

from reticent.core import progress
from reticent.core.arrays import Ints
from reticent.core.jit import announcing_compiles
from reticent.grouping.search import EFFORTS, refined
from reticent.grouping.space import Attribute, Ordered, Unordered, summarise
from reticent.learners.recipes import Recipe, taken_by_column
from reticent.membership.study import Study
from reticent.tables.column import Column


def microaggregated(study: Study, size: int, seed: int, jobs: int | None, recipe: Recipe, rows: Ints) -> Any:
    """Each of `rows` as its group's medians and modes. A group has at least `size` people, or a whole class."""
    progress.current().step(f"Grouping the rows for {recipe.name}")
    columns = [study.table.column(name) for name in recipe.columns]
    groups, rng = np.zeros(len(rows), np.int64), np.random.default_rng(seed)
    with announcing_compiles(), progress.quiet_if(True):
        for code in np.unique(study.target.codes[rows]):
            places = np.flatnonzero(study.target.codes[rows] == code)
            people = np.unique(study.owners[rows[places]], return_inverse=True)[1]
            labels = np.zeros(people.max() + 1, np.int64)
            if len(labels) >= 2 * size:
                units = summarise([_attribute(column, rows[places]) for column in columns], people)
                labels = refined(units, size, EFFORTS["fast"], rng, jobs)
            groups[places] = groups.max() + 1 + labels[people]
    groups = np.unique(groups, return_inverse=True)[1]
    return taken_by_column(recipe.rows, [rows[_typical(column, rows, groups)] for column in columns])


def _attribute(column: Column, rows: Ints) -> Attribute:
    """Numbers go by rank, so that one wild value does not squeeze the others together."""
    codes = column.codes[rows]
    if not column.is_ordered:
        return Unordered(codes)
    return Ordered(np.where(codes < 0, np.nan, np.searchsorted(np.sort(codes), codes) / len(codes)))


def _typical(column: Column, rows: Ints, groups: Ints) -> Ints:
    """For each row, the place of one in its group that holds the median or the commonest value."""
    codes, sizes = column.codes[rows], np.bincount(groups)
    starts = np.cumsum(sizes) - sizes
    if column.is_ordered:
        return np.asarray(np.lexsort((codes, groups))[starts + sizes // 2][groups])
    _, pairs, counts = np.unique(groups * (codes.max() + 2) + codes + 1, return_inverse=True, return_counts=True)
    return np.asarray(np.lexsort((codes, -counts[pairs], groups))[starts][groups])
