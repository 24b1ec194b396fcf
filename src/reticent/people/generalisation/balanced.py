"""From a task and its groups to the counts that `grouping.balancing` matches, and back to rows."""

import numpy as np

from reticent.core import progress
from reticent.core.arrays import Floats, Ints
from reticent.core.jit import announcing_compiles
from reticent.grouping.balancing import MOST_PARTNERS, PASSED, Counted, balanced_donors
from reticent.people.generalisation.cells import rows_holding
from reticent.people.measures.exposure import combine
from reticent.people.task import Task
from reticent.tables.column import Column

_MOST_VALUES, _MOST_CATEGORIES, _FINE_BINS, _MOST_FINE_CATEGORIES = 20, 50, 200, 5000


def balanced_rows(task: Task, labels: Ints, rng: np.random.Generator) -> dict[str, Ints]:
    """For each quasi-identifier, the row whose cell each row shows."""
    progress.current().step("Balancing the counts")
    table, roles = task.table, task.roles
    alone = [[name] for name in roles.quasi if not any(name in family for family in task.families)]
    families = [list(map(table.column, names)) for names in (*task.families, *alone)]
    columns = [_counted(column, place) for place, family in enumerate(families) for column in family]
    passed = list(dict.fromkeys([*roles.sensitive, *roles.passed]))[:MOST_PARTNERS]
    columns += [_counted(table.column(name), PASSED) for name in passed]
    kinds = np.column_stack([combine(column.codes for column in family) for family in families])
    untrue = np.column_stack(
        [sum(task.weights[c.name] * _untrue(c, labels) for c in family) for family in families]
    ) / np.mean(list(task.weights.values()))
    with announcing_compiles():
        donors = balanced_donors(labels, columns, kinds, untrue, task.options.effort, rng)
    return {
        column.name: rows_holding(column, column.codes[donors[:, place]])[labels]
        for place, family in enumerate(families)
        for column in family
    }


def _counted(column: Column, family: int) -> Counted:
    bins = _ranked_bins(column, 10) if column.is_ordered else _category_bins(column, _MOST_CATEGORIES)
    if family == PASSED:
        return Counted(family, bins, bins)
    fine = _ranked_bins(column, _FINE_BINS) if column.is_ordered else _category_bins(column, _MOST_FINE_CATEGORIES)
    return Counted(family, bins, fine)


def _ranked_bins(column: Column, count: int) -> Ints:
    """By quantiles. A common value at a border has a bin of its own, since analysts put it on either side."""
    codes = column.codes
    rows = np.bincount(codes + 1, minlength=len(column.known) + 1)[1:]
    if np.count_nonzero(rows) <= max(count, _MOST_VALUES):
        return combine([codes])
    borders = rows.cumsum().searchsorted(rows.sum() * np.arange(1, count) / count)
    is_common = rows[borders] > rows.sum() / count / 10
    starts = np.unique([0, *borders[is_common], *(borders + 1)])
    return combine([starts.searchsorted(codes, side="right")])


def _category_bins(column: Column, most: int) -> Ints:
    """The rarest values share the last bin."""
    codes = combine([column.codes])
    ranks = np.argsort(-np.bincount(codes), kind="stable").argsort()
    return np.minimum(ranks, most)[codes]


def _untrue(column: Column, labels: Ints) -> Floats:
    """For each row, the cells of its group that would be wrong if they showed its value.

    A number counts by the square of how wrong it is, in standard deviations. That keeps outliers from being copied.
    """
    sizes, codes = np.bincount(labels)[labels], column.codes
    if not (column.is_ordered or column.is_banded) or len(column.known) < 2:
        pairs = combine([labels, codes])
        return (sizes - np.bincount(pairs)[pairs]).astype(np.float64)
    values = column.known.to_physical().to_numpy() / 2 if column.is_ordered else np.arange(len(column.known))
    is_known = codes >= 0
    places = ((values - values[0]) / (values[-1] - values[0]))[codes] * is_known
    places /= places[is_known].std() or 1.0 if is_known.any() else 1.0
    known, sums, squares = (np.bincount(labels, each)[labels] for each in (is_known, places, places**2))
    return np.where(is_known, known * places**2 - 2 * places * sums + squares + sizes - known, known)
