"""Find the released rows that fit a person best. Rows with equal cells form a class, and the classes form a trie.

Two measures say how well a class fits:

- Its *distance* is Gower's. A cell that holds the person's value adds 0, and another category adds 1. Another number
  adds the share of people who lie between.
- Its *weight* is that of Fellegi and Sunter: the logarithm of how much likelier these cells are for this person's row
  than for another's. A rare value that fits weighs much, and a cell that does not fit costs a little.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.jit import borrowed, inlined, kernel
from reticent.people.measures.exposure import combine
from reticent.workflows.assessment.columns import CellKind, ComparedColumn

_MISS, _NEAR_MISS, _FALL = -2.0, -0.3, 8.0  # a cell's weight if it does not fit. A number's falls with the distance
_UNCHANGED_MISS = -5.0  # is added in a column that was passed on, where a person's own row is sure to fit
_NAMED = math.log(0.2)  # the chance that a row has a given end of its range, or member of its set
_TIE = 1e-9
_TIGHT, _ANYTHING = int(CellKind.TIGHT), int(CellKind.ANYTHING)
# A cell's line: its kind, its weight where it fits, and its first and last value with the shares of people below and up
# to those. For categories, the first and the last are places in `members`.
_KIND, _WEIGHT, _FIRST, _LAST, _LOW_RANK, _HIGH_RANK = range(6)
_FRESH_WORK = 5  # what it costs to work out a cell's losses, against looking them up
Places = NDArray[np.int32]


class Lookup(NamedTuple):
    """The cells of all columns are numbered in one row, and so are their values."""

    is_ordered: Mask  # of each column
    misses: Floats  # what a cell that does not fit adds to its weight there
    gaps: Ints  # the value that is a gap
    ranks: Floats  # of each value: the share of people below it, and half of those who have it
    surprises: Floats  # minus the logarithm of that share
    cells: Floats  # a line for each cell, so that one fetch from memory brings all that is known of it
    members: Ints  # the values of each cell of categories in turn


class Trie(NamedTuple):
    """The classes in the order of their cells."""

    cells: Places  # of each class and column
    shared: Places  # how many first cells a class has in common with the one before
    skips: Places  # for each class and column: the next class that differs there or earlier


class Spare(NamedTuple):
    """A search's working arrays. Each pair has the leading loss first."""

    sums: Floats  # over the columns before each one
    losses: Floats  # of each cell, followed by the person for whom they were last worked out


class Fits(NamedTuple):
    """For each person. Both measures come as losses, so that a search can drop whatever has lost too much already."""

    classes: Ints
    distances: Floats
    shortfalls: Floats  # of the weight, against that of the person's exact values


class Matcher:
    """What an outsider who knows these columns can look up. With `rng`, each released column is shuffled first."""

    def __init__(self, columns: Sequence[ComparedColumn], rng: np.random.Generator | None = None) -> None:
        self.columns = sorted(columns, key=lambda column: len(column.texts))  # so that the trie branches late
        self.lookup, self.first_cells, self.first_values = _lookup(self.columns)
        cells = [column.cells if rng is None else rng.permutation(column.cells) for column in self.columns]
        self.classes = combine(cells)  # of each released row
        self.sizes = np.bincount(self.classes)
        examples = np.zeros(len(self.sizes), np.int64)
        examples[self.classes] = np.arange(len(self.classes))
        self.trie = _trie(np.column_stack([some[examples] for some in cells]) + self.first_cells)

    def best(self, rows: Ints, by_weight: bool) -> tuple[Fits, int]:
        """For these rows of the original or the holdout. Also gives the work done, in cells looked at."""
        people = np.column_stack([column.codes[rows] for column in self.columns]) + self.first_values
        fits = Fits(np.zeros(len(rows), np.int64), np.zeros(len(rows)), np.zeros(len(rows)))
        spare = Spare(np.zeros((len(self.columns), 2)), np.full((len(self.lookup.cells), 3), -1.0))
        return fits, _search(self.lookup, self.trie, people, by_weight, spare, fits)

    def weights(self, rows: Ints, fits: Fits) -> Floats:
        pairs = zip(self.columns, self.first_values, strict=True)
        return np.asarray(sum(self.lookup.surprises[c.codes[rows] + first] for c, first in pairs) - fits.shortfalls)

    def fit_where_unchanged(self, rows: Ints, fits: Fits) -> Mask:
        """Whether each person's class has their own value in all the columns that were passed on."""
        is_fitting = np.ones(len(rows), bool)
        for place, column in enumerate(self.columns):
            if column.is_unchanged:
                cells = self.trie.cells[fits.classes, place] - self.first_cells[place]
                is_fitting &= column.spans[0][cells] == column.codes[rows]
        return is_fitting


def _lookup(columns: Sequence[ComparedColumn]) -> tuple[Lookup, Places, Places]:
    first_cells = np.cumsum([0, *(len(column.texts) for column in columns)])[:-1].astype(np.int32)
    first_values = np.cumsum([0, *(column.gap + 1 for column in columns)])[:-1].astype(np.int32)
    ranks, surprises, lines, members = [], [], [], np.zeros(0, np.int64)
    for column, first_value in zip(columns, first_values.tolist(), strict=True):
        shares = np.bincount(column.codes, minlength=column.gap + 1) / len(column.codes)  # which the outsider knows
        ranks.append(shares.cumsum() - shares / 2)
        surprises.append(_surprises(shares, column))
        lines.append(_lines(column, shares, first_value if column.is_ordered else len(members)))
        members = np.append(members, _members(column) + first_value)
    is_ordered, gaps = np.array([c.is_ordered for c in columns]), first_values + np.array([c.gap for c in columns])
    misses = np.array([_UNCHANGED_MISS if column.is_unchanged else 0.0 for column in columns])
    lookup = Lookup(
        is_ordered, misses, gaps, np.concatenate(ranks), np.concatenate(surprises), np.vstack(lines), members
    )
    return lookup, first_cells, first_values


def _surprises(shares: Floats, column: ComparedColumn) -> Floats:
    return -np.log(np.maximum(shares, 0.5 / len(column.codes)))


def _members(column: ComparedColumn) -> Ints:
    return np.array([code for some in column.meanings.members for code in some], np.int64)


def _lines(column: ComparedColumn, shares: Floats, offset: int) -> Floats:
    below, (first, last), kinds = np.append(0, shares.cumsum()), column.spans, column.meanings.kinds.copy()
    if column.has_suppressed_cells:
        kinds[kinds == CellKind.GAP] = CellKind.ANYTHING
    low_ranks, high_ranks = below[first], below[last + 1]
    covered = high_ranks - low_ranks
    if not column.is_ordered:
        counts = np.array(list(map(len, column.meanings.members)))
        covered = np.bincount(np.repeat(np.arange(len(counts)), counts), shares[_members(column)], len(counts))
        first, last = counts.cumsum() - counts, counts.cumsum() - 1
    return np.column_stack([kinds, _surprises(covered, column), first + offset, last + offset, low_ranks, high_ranks])


def _trie(cells: Places) -> Trie:
    count, width = cells.shape
    shared = np.append(0, (cells[1:] != cells[:-1]).argmax(axis=1)).astype(np.int32)
    skips = np.empty_like(cells)
    for column in range(width):
        is_start = shared <= column
        skips[:, column] = np.append(np.flatnonzero(is_start), count)[is_start.cumsum()]
    return Trie(cells, shared, skips)


@inlined
def _fit(lookup: Lookup, column: int, cell: int, value: int) -> tuple[float, float]:
    """The cell's distance and weight."""
    lines = lookup.cells
    if lines[cell, _KIND] >= _ANYTHING:
        return 0.0, 0.0
    first, last = int(lines[cell, _FIRST]), int(lines[cell, _LAST])
    if lookup.is_ordered[column]:
        if not first <= value <= last:
            if value == lookup.gaps[column] or (first == last and last == lookup.gaps[column]):
                return 1.0, _MISS
            rank = lookup.ranks[value]
            distance = max(lines[cell, _LOW_RANK] - rank, rank - lines[cell, _HIGH_RANK])
            return distance, max(_NEAR_MISS - _FALL * distance, 2 * _MISS)
        is_named = not first < value < last
    else:
        while first < last:
            middle = (first + last + 1) // 2
            if lookup.members[middle] <= value:
                first = middle
            else:
                last = middle - 1
        if lookup.members[first] != value:
            return 1.0, _MISS
        is_named = True
    if is_named and lines[cell, _KIND] == _TIGHT:
        return 0.0, max(lines[cell, _WEIGHT], lookup.surprises[value] + _NAMED)
    return 0.0, lines[cell, _WEIGHT]


@kernel
def _search(lookup: Lookup, trie: Trie, people: Places, by_weight: bool, spare: Spare, fits: Fits) -> int:
    """The class with the least of the leading loss, and among equals the least of the other.

    It first looks only for a close fit, which drops nearly every branch early, and raises its limit until it has one.
    """
    lookup, trie, people, spare, fits = borrowed((lookup, trie, people, spare, fits))
    cells, shared, skips = trie
    sums, losses = spare
    count, width = cells.shape
    leading, work = 1 if by_weight else 0, 0
    for person in range(len(people)):
        found, limit = -1, 0.0
        while found < 0:
            best, second, place = limit, np.inf, 0
            while place < count:
                column = shared[place]
                loss, other = sums[column, 0], sums[column, 1]
                while True:
                    cell = cells[place, column]
                    if losses[cell, 2] != person:
                        value = people[person, column]
                        distance, weight = _fit(lookup, column, cell, value)
                        if distance > 0:
                            weight += lookup.misses[column]
                        losses[cell, leading], losses[cell, 1 - leading] = distance, lookup.surprises[value] - weight
                        losses[cell, 2], work = person, work + _FRESH_WORK
                    loss, other, work = loss + losses[cell, 0], other + losses[cell, 1], work + 1
                    if loss > best + _TIE or (loss > best - _TIE and other > second - _TIE):
                        break
                    if column == width - 1:
                        found, best, second = place, loss, other
                        break
                    column += 1
                    sums[column, 0], sums[column, 1] = loss, other
                place = skips[place, column]
            limit = max(3 * limit, 5.0 if by_weight else 0.5)
        fits.classes[person] = found
        fits.distances[person], fits.shortfalls[person] = (second, best) if by_weight else (best, second)
    return work
