"""Columns that are functions of each other, such as minutes and their charge, or a code and its label.

An edit to one of them alone leaves a mismatch, from which a recipient can tell the edited rows and their old values.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from reticent.core.arrays import Floats, Ints, Mask
from reticent.hiding.edits import as_cells, differing
from reticent.learners.dataset import Dataset

_MOST_ROWS = 3000
_LEAST_EVIDENCE = 20  # the pairs of rows that would disagree if the columns were unrelated
_EXCEPTIONS = 0.01  # of those
_LEAST_CORRELATION = 0.9998  # of two columns' ranks. Rounding keeps it below 1
_LEAST_VALUES = 15  # for a correlation to count


def dependent_pairs(data: Dataset) -> list[tuple[int, int]]:
    """Places among the features and the class. In each pair the first column gives the second.

    A column that gives the class is no such pair, but a rule.
    """
    rows = np.random.default_rng(0).permutation(len(data))[:_MOST_ROWS]
    cells = np.unique(np.nan_to_num(as_cells(data.subset(rows)), nan=np.inf), axis=1)  # a copy of a row is no evidence
    cells = cells[:, np.random.default_rng(0).permutation(cells.shape[1])]
    codes = np.array([np.unique(values, return_inverse=True)[1] for values in cells], np.int16)
    shares = [np.bincount(each) / len(each) for each in codes]
    by_chance = np.array([1 - share @ share for share in shares])
    gives = np.zeros((len(codes), len(codes)), bool)
    for place, own in enumerate(codes):
        order = np.argsort(own, kind="stable")
        repeats = np.flatnonzero(own[order[1:]] == own[order[:-1]])
        disagreeing = (codes[:, order[repeats]] != codes[:, order[repeats + 1]]).sum(axis=1)
        expected = len(repeats) * by_chance
        gives[place] = (expected >= _LEAST_EVIDENCE) & (disagreeing <= _EXCEPTIONS * expected)
    ordered = [n for n, one in enumerate(data.features) if one.kind != "category" and codes[n].max() >= _LEAST_VALUES]
    gives[np.ix_(ordered, ordered)] |= _rise_together(cells[ordered])
    gives[:, -1] = False
    np.fill_diagonal(gives, False)
    return [(int(first), int(second)) for first, second in np.argwhere(gives)]


def _rise_together(cells: Floats) -> Mask:
    """Or fall together. A gap ranks in the middle, so that shared gaps alone tie no columns."""
    ranks = np.zeros(cells.shape)
    for values, own in zip(cells, ranks, strict=True):
        known = values[np.isfinite(values)]
        ordered = np.sort(known)
        own[np.isfinite(values)] = ordered.searchsorted(known) + ordered.searchsorted(known, "right") - len(known)
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True)
    return np.asarray(abs(ranks @ ranks.T) >= _LEAST_CORRELATION)


def families_of(pairs: Sequence[tuple[int, int]], width: int) -> list[list[int]]:
    """The sets of columns that the pairs connect."""
    links = np.zeros((width, width), bool)
    for pair in pairs:
        links[pair] = True
    count, numbers = connected_components(links, directed=False)
    families = (np.flatnonzero(numbers == number).tolist() for number in range(count))
    return [family for family in families if len(family) > 1]


@dataclass(frozen=True)
class _Family:
    columns: list[int]
    leaders: list[int]  # those that may be edited. Where several were, the first counts


class DependentColumns:
    """Keeps each family of dependent columns whole: an edited row takes all of it from a row with its new value."""

    def __init__(self, data: Dataset, families: Sequence[list[int]], is_free: Mask, tested: Sequence[int]) -> None:
        """`tested` has the columns that the rules test. A family with a frozen column can't be kept."""
        self._original, self._families, self.is_free = as_cells(data), list[_Family](), is_free.copy()
        self._orders: dict[int, Ints] = {}
        for columns in families:
            if is_free[columns].all():
                leaders = [column for column in (len(is_free) - 1, *tested) if column in columns]
                leaders = leaders or [max(columns, key=lambda column: len(np.unique(self._original[column])))]
                self._families.append(_Family(columns, leaders))
                self._orders |= {column: np.argsort(self._original[column], kind="stable") for column in leaders}
                self.is_free[columns] = np.isin(columns, leaders)

    def mended(self, cells: Floats, start: Floats) -> Floats:
        """`start` has the cells before any edit."""
        mended = cells.copy() if self._families else cells
        for family in self._families:
            mended[family.columns] = start[family.columns]
            for leader in reversed(family.leaders):
                rows = np.flatnonzero(differing(cells[leader], start[leader]))
                donors = self._donors(leader, cells[leader, rows], rows)
                for column in family.columns:
                    mended[column, rows] = self._original[column, donors]
        return mended

    def _donors(self, column: int, values: Floats, rows: Ints) -> Ints:
        """Rows take different donors, so that no value piles up, and each the same one every time."""
        order = self._orders[column]
        first, end = (self._original[column].searchsorted(values, side, order) for side in ("left", "right"))
        return np.asarray(order[first + rows % (end - first)])
