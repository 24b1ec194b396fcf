"""Choose whose values each group publishes, so that the release's one- and two-column counts match the original's.

Columns that belong together form a *family*, and come from one member: its donor. The search anneals the donors. It
keeps the release's excess over the original in each cell of each table of counts, so the price of a change takes a few
additions for each table.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import borrowed, helper, inlined, kernel

SWEEPS = {"fast": 12, "normal": 60, "best": 300}
_USUAL_WORK = 4_000_000  # cells touched in a sweep. A table that takes more gets fewer sweeps
_LEAST_SWEEPS = 4
MOST_PARTNERS = 24  # of a column: among the quasi-identifiers on each side of it, and among the passed columns
_FIRST_TEMPERATURE, _LAST_TEMPERATURE = 4.0, 0.3
_SQUARES, _ONE_WAY, _UNTRUE = 0.3, 2.0, 0.1
_FORBIDDEN = 1e9
PASSED = -1


class Counted(NamedTuple):
    """A column as the counts see it. Bins are numbered from 0."""

    family: int  # or PASSED, where each row keeps its own cell
    bins: Ints  # for the two-column counts
    fine_bins: Ints  # for its own


class Margins(NamedTuple):
    """Every table of counts, one after the other."""

    bins: NDArray[np.int32]  # a row for each of the table's, and a column for each way of binning
    links: NDArray[np.int64]  # for each family in turn, the tables that it takes part in: see `_shift`
    link_starts: Ints
    excess: Floats
    weights: Floats  # of the square of each cell's excess


class Membership(NamedTuple):
    rows: Ints  # group by group
    starts: Ints
    donors: Ints  # a row for each group, and a column for each family
    kinds: Ints  # likewise for each of the table's rows: equal where the family's values are
    untrue: Floats  # likewise: what it costs the group's other rows to show this row's values
    random: Ints


def balanced_donors(
    labels: Ints, columns: Sequence[Counted], kinds: Ints, untrue: Floats, effort: str, rng: np.random.Generator
) -> Ints:
    """For each group and family, the row whose values are published. `kinds` and `untrue` are as in `Membership`."""
    rows = np.lexsort((rng.random(len(labels)), untrue.sum(axis=1), labels))
    starts = np.append(0, np.bincount(labels).cumsum())
    # The start is each group's most central member, so it has no pair of values that the original lacks.
    donors = np.repeat(rows[starts[:-1], None], kinds.shape[1], axis=1)
    open_choices = np.argwhere(np.logical_or.reduceat((kinds != kinds[donors[labels, 0]])[rows], starts[:-1]))
    if not len(open_choices):
        return donors
    margins = _margins(columns, donors[labels, 0], kinds.shape[1])
    members = Membership(rows, starts, donors, kinds, _UNTRUE * untrue, rng.integers(2**62, size=1))
    work = np.diff(starts)[open_choices[:, 0]] @ np.diff(margins.link_starts)[open_choices[:, 1]]
    sweeps = max(_LEAST_SWEEPS, round(SWEEPS[effort] * min(4.0, math.sqrt(_USUAL_WORK / 4 / work))))
    temperatures = np.append(np.geomspace(_FIRST_TEMPERATURE, _LAST_TEMPERATURE, sweeps), np.zeros(1 + sweeps // 8))
    _anneal(margins, members, np.ascontiguousarray(rng.permutation(open_choices)), temperatures)
    return donors


def _margins(columns: Sequence[Counted], shown: Ints, families: int) -> Margins:
    """`shown` has the row whose quasi-identifiers each row shows at the start."""
    quasi = [place for place, column in enumerate(columns) if column.family != PASSED]
    passed = [place for place, column in enumerate(columns) if column.family == PASSED]
    ways = [column.bins for column in columns] + [columns[place].fine_bins for place in quasi] + [np.zeros_like(shown)]
    family_of = [column.family for column in columns] + [columns[place].family for place in quasi]
    pairs = [(len(columns) + at, len(ways) - 1) for at in range(len(quasi))]
    for at, place in enumerate(quasi):
        later = [other for other in quasi[at + 1 :] if family_of[other] != family_of[place]]
        pairs += [(place, other) for other in (*later[:MOST_PARTNERS], *passed)]

    links: list[list[tuple[int, ...]]] = [[] for _ in range(families)]
    excess, weights, offset = [], [], 0
    for first, second in pairs:
        is_one_way, width = second == len(ways) - 1, int(ways[second].max()) + 1
        family = family_of[first]
        other_family = family if is_one_way else family_of[second]
        size, others = (int(ways[first].max()) + 1) * width, ways[second]
        true = np.bincount(ways[first] * width + others, minlength=size)
        published = ways[first][shown] * width + (others if other_family == PASSED else others[shown])
        excess.append(np.bincount(published, minlength=size) - true)
        weight = (_ONE_WAY if is_one_way else _SQUARES) / np.sqrt(true + 1.0)  # an error counts more in a small cell
        links[family].append((offset, first, width, second, 1, other_family))
        if other_family not in (family, PASSED):
            weight[true == 0] = _FORBIDDEN
            links[other_family].append((offset, second, 1, first, width, family))
        weights.append(weight)
        offset += size
    return Margins(
        np.column_stack([way.astype(np.int32) for way in ways]),
        np.array([link for own in links for link in own], np.int64),
        np.cumsum([0, *map(len, links)]),
        np.concatenate(excess).astype(np.float64),
        np.concatenate(weights),
    )


@inlined
def _random_below(members: Membership, count: int) -> int:
    # This is meant to overflow. As plain Python, `*` and `+` would warn of that.
    members.random[0] = np.add(np.multiply(members.random[0], 6364136223846793005), 1442695040888963407)
    return ((members.random[0] >> 33) & 0x7FFFFFFF) * count >> 31  # type: ignore[no-any-return]


@inlined
def _add(margins: Margins, cell: int, rows: int) -> float:
    """Gives the rise in error: the size of the cell's excess, and its weighted square."""
    before = margins.excess[cell]
    after = margins.excess[cell] = before + rows
    return abs(after) - abs(before) + margins.weights[cell] * (after * after - before * before)  # type: ignore[no-any-return]


@helper
def _shift(margins: Margins, members: Membership, group: int, family: int, donor: int) -> float:
    """Make `donor` the group's for a family, and give the rise in error."""
    old, start, end = members.donors[group, family], members.starts[group], members.starts[group + 1]
    rise = members.untrue[donor, family] - members.untrue[old, family]
    for link in range(margins.link_starts[family], margins.link_starts[family + 1]):
        offset, own, own_stride = margins.links[link, 0], margins.links[link, 1], margins.links[link, 2]
        other, other_stride, other_family = margins.links[link, 3], margins.links[link, 4], margins.links[link, 5]
        source, target = offset + margins.bins[old, own] * own_stride, offset + margins.bins[donor, own] * own_stride
        if source == target:
            continue
        if other_family == PASSED:
            for place in range(start, end):
                across = margins.bins[members.rows[place], other] * other_stride
                rise += _add(margins, source + across, -1) + _add(margins, target + across, 1)
        else:
            across = margins.bins[members.donors[group, other_family], other] * other_stride
            rise += _add(margins, source + across, start - end) + _add(margins, target + across, end - start)
    members.donors[group, family] = donor
    return rise  # type: ignore[no-any-return]


@kernel
def _anneal(margins: Margins, members: Membership, choices: Ints, temperatures: Floats) -> None:
    """In a sweep for each temperature, try another donor for each of the `choices` of a group and a family."""
    margins, members = borrowed((margins, members))
    for temperature in temperatures:
        for choice in range(len(choices)):
            group, family = choices[choice, 0], choices[choice, 1]
            start, size = members.starts[group], members.starts[group + 1] - members.starts[group]
            old, place = members.donors[group, family], _random_below(members, size)
            while members.kinds[members.rows[start + place], family] == members.kinds[old, family]:
                place = place + 1 if place + 1 < size else 0
            allowance = -temperature * size * math.log((_random_below(members, 2**30) + 1) / 2**30)
            if _shift(margins, members, group, family, members.rows[start + place]) >= allowance:
                _shift(margins, members, group, family, old)
