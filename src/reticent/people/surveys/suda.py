"""Special uniques (Elliot, Manning and Ford): the least sets of columns on which a row is alone in the sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import factorial

import numpy as np

from reticent.core import InputError, progress
from reticent.core.arrays import Floats, Ints, Mask
from reticent.people.measures.exposure import combine
from reticent.people.surveys.design import first_places

_MOST_WORK, _LEAST_KINDS = 2**31, 2**13  # sets of columns, times different rows


@dataclass(frozen=True)
class SpecialUniques:
    """A set of columns is a number with a bit for each. The first three have an item for each row."""

    scores: Floats
    counts: Ints  # of its minimal sets
    smallest: Ints  # one of those with the fewest columns, or 0
    rows_by_set: dict[int, int]  # how many rows each set is minimal for
    columns: int

    def shares(self) -> list[float]:
        """For each column, the part of the total score that comes from sets with it."""
        scores = {each: rows * score_of(each, self.columns) for each, rows in self.rows_by_set.items()}
        total = sum(scores.values()) or 1
        return [sum(s for each, s in scores.items() if each >> place & 1) / total for place in range(self.columns)]


def score_of(chosen: int, columns: int) -> int:
    return factorial(columns - chosen.bit_count())


def special_uniques(columns: Sequence[Ints]) -> SpecialUniques:
    kind_of = combine(columns)
    firsts, is_single = first_places(kind_of), np.bincount(kind_of) == 1
    most = (_MOST_WORK // max(len(firsts), _LEAST_KINDS)).bit_length() - 1
    if len(columns) > most:
        raise InputError("too_many_columns_for_suda", columns=len(columns), most=most, kinds=len(firsts))
    singles, place_of = firsts[is_single], np.cumsum(is_single) - 1
    scores, counts, smallest = np.zeros(len(kind_of)), np.zeros_like(kind_of), np.zeros_like(kind_of)
    is_alone = np.zeros((2 ** len(columns), -(-len(singles) // 8)), np.uint8)  # a bit for each set and unique row
    rows_by_set = {}
    kinds = np.arange(len(firsts))
    search = _Search([codes[firsts] for codes in columns], is_single)
    for chosen, newly_alone in search.beneath(0, kinds, np.zeros_like(kinds)):
        progress.current().step("Looking for special uniques", chosen / len(is_alone))
        flags = np.zeros(len(singles), bool)
        flags[place_of[newly_alone]] = True
        subsets = [chosen ^ 1 << place for place in range(len(columns)) if chosen >> place & 1]
        on_fewer, packed = np.bitwise_or.reduce(is_alone[subsets]), np.packbits(flags)
        is_alone[chosen] = packed | on_fewer
        if len(rows := singles[np.unpackbits(packed & ~on_fewer, count=len(singles)).view(bool)]):
            rows_by_set[chosen] = len(rows)
            scores[rows] += score_of(chosen, len(columns))
            smallest[rows[(counts[rows] == 0) | (np.bitwise_count(smallest[rows]) > chosen.bit_count())]] = chosen
            counts[rows] += 1
    return SpecialUniques(scores, counts, smallest, rows_by_set, len(columns))


@dataclass(frozen=True)
class _Search:
    columns: list[Ints]  # with an item for each kind of row
    is_single: Mask

    def beneath(self, chosen: int, kinds: Ints, groups: Ints) -> Iterator[tuple[int, Ints]]:
        """Each set that adds earlier columns, with the kinds that its last addition leaves alone.

        The sets come in rising order, so each follows all its subsets. Only the groups that still hide a unique row
        are split further.
        """
        for place, codes in enumerate(self.columns):
            if chosen >> place & 1:
                return
            finer = combine([groups, codes[kinds]]) if len(kinds) else groups
            sizes, singles = np.bincount(finer)[finer], np.bincount(finer, self.is_single[kinds])[finer]
            yield chosen | 1 << place, kinds[(sizes == 1) & (singles > 0)]
            if place:
                is_open = (sizes > 1) & (singles > 0)
                yield from self.beneath(chosen | 1 << place, kinds[is_open], finer[is_open])
