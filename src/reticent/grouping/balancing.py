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
from reticent.core.jit import borrowed, inlined, kernel
from reticent.grouping.scores import Scores, scores_of, shift_scores

SWEEPS = {"fast": 15, "normal": 40, "best": 300}
_USUAL_WORK = 800_000  # rows times tables, in a sweep. A table that takes more gets fewer sweeps
_LEAST_SWEEPS, _MOST_OUTCOMES = 4, 3
MOST_PARTNERS = 24  # of a column: among the quasi-identifiers on each side of it, and among the passed columns
_FIRST_TEMPERATURE, _LAST_TEMPERATURE = 6.0, 0.75  # for each row of the group
# Against one miscounted row: a cell that is not its row's own, and the weights of squared errors.
_UNTRUE, _ONE_WAY, _PASSED_WEIGHT, _EMPTYING, _FORBIDDEN = 0.1, 12.0, 5.0, 600.0, 1e9
PASSED = -1


class Counted(NamedTuple):
    """A column as the counts see it. Bins are numbered from 0."""

    family: int  # or PASSED, where each row keeps its own cell
    bins: Ints  # for the two-column counts
    fine_bins: Ints  # for its own


class Margins(NamedTuple):
    """Every table of counts, one after the other. Here the table's rows stand group by group."""

    bins: NDArray[np.int32]  # for each row, its bin in each way of binning
    repeats: NDArray[np.int32]  # for each row and column: the group's rows in its bin if it is their first, or else 0
    links: Ints  # for each family in turn, the tables that it takes part in: see `_shift`
    link_starts: Ints
    cells: NDArray[np.float32]  # for each cell of each table, its excess and the weight of that excess's square


class Membership(NamedTuple):
    starts: Ints  # of each group's rows
    donors: Ints  # a row for each group, and a column for each family
    kinds: Ints  # likewise for each row: equal where the family's values are
    untrue: Floats  # likewise: what it costs the group's other rows to show this row's values
    families: Ints  # of each quasi-identifier
    random: Ints


def balanced_donors(
    labels: Ints, columns: Sequence[Counted], kinds: Ints, untrue: Floats, effort: str, rng: np.random.Generator
) -> Ints:
    """For each group and family, the row whose values are published. `kinds` and `untrue` are as in `Membership`."""
    rows = np.lexsort((untrue.sum(axis=1) + 1e-6 * rng.random(len(labels)), labels))
    labels, kinds, starts = labels[rows], kinds[rows], np.append(0, np.bincount(labels).cumsum())
    # The start is each group's most central member, so it has no pair of values that the original lacks.
    donors = np.repeat(starts[:-1, None], kinds.shape[1], axis=1)
    choices = np.argwhere(np.logical_or.reduceat(kinds != kinds[starts[labels]], starts[:-1]))
    if len(choices):
        columns = [Counted(column.family, column.bins[rows], column.fine_bins[rows]) for column in columns]
        margins = _margins(columns, labels, starts[labels], kinds.shape[1])
        quasi = [column for column in columns if column.family != PASSED]
        outcomes = [column.bins for column in columns if column.family == PASSED and column.bins.max() == 1]
        scores = scores_of([column.bins for column in quasi], outcomes[:_MOST_OUTCOMES], labels, starts[:-1])
        families = np.array([column.family for column in quasi])
        members = Membership(starts, donors, kinds, _UNTRUE * untrue[rows], families, rng.integers(2**62, size=1))
        work = np.diff(starts)[choices[:, 0]] @ np.diff(margins.link_starts)[choices[:, 1]]
        sweeps = max(_LEAST_SWEEPS, round(SWEEPS[effort] * min(4.0, (_USUAL_WORK / work) ** 0.75)))
        temperatures = np.append(np.geomspace(_FIRST_TEMPERATURE, _LAST_TEMPERATURE, sweeps), np.zeros(1 + sweeps // 8))
        _anneal(margins, scores, members, np.ascontiguousarray(choices), temperatures, np.zeros((2, len(quasi)), int))
    return np.asarray(rows[donors])


def _margins(columns: Sequence[Counted], labels: Ints, shown: Ints, families: int) -> Margins:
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
        weight = (_ONE_WAY if is_one_way else 1.0) / np.sqrt(true + 1.0)  # an error counts more in a small cell
        if other_family == PASSED:  # those of few values are what is analysed. A regression fails on an emptied cell
            weight = _PASSED_WEIGHT / width * weight + (_EMPTYING / (true + 1.0) ** 2 if width == 2 else 0)
        links[family].append((offset, first, width, second, 1, other_family))
        if other_family not in (family, PASSED):
            weight[true == 0] = _FORBIDDEN
            links[other_family].append((offset, second, 1, first, width, family))
        weights.append(weight)
        offset += size
    repeats = np.zeros((len(labels), len(columns)), np.int32)
    for place in passed:
        _, firsts, counts = np.unique(labels * (ways[place].max() + 1) + ways[place], True, return_counts=True)
        repeats[firsts, place] = counts
    return Margins(
        np.column_stack([way.astype(np.int32) for way in ways]),
        repeats,
        np.array([link for own in links for link in own], np.int64),
        np.cumsum([0, *map(len, links)]),
        np.column_stack([np.concatenate(excess), np.concatenate(weights)]).astype(np.float32),
    )


@inlined
def _random_below(members: Membership, count: int) -> int:
    # This is meant to overflow. As plain Python, `*` and `+` would warn of that.
    members.random[0] = np.add(np.multiply(members.random[0], 6364136223846793005), 1442695040888963407)
    return ((members.random[0] >> 33) & 0x7FFFFFFF) * count >> 31  # type: ignore[no-any-return]


@inlined
def _add(margins: Margins, cell: int, rows: int, is_real: bool) -> float:
    """The rise in error: in the size of the cell's excess, and in its weighted square."""
    before = margins.cells[cell, 0]
    after = before + np.float32(rows)
    if is_real:
        margins.cells[cell, 0] = after
    return abs(after) - abs(before) + margins.cells[cell, 1] * (after + before) * (after - before)  # type: ignore[no-any-return]


@inlined
def _shift(margins: Margins, members: Membership, group: int, family: int, donor: int, is_real: bool) -> float:
    """The rise in error if `donor` becomes the group's for a family. No cell is touched twice, so it needs no trial."""
    old, start, end = members.donors[group, family], members.starts[group], members.starts[group + 1]
    rise = members.untrue[donor, family] - members.untrue[old, family]
    for link in range(margins.link_starts[family], margins.link_starts[family + 1]):
        offset, own, own_stride = margins.links[link, 0], margins.links[link, 1], margins.links[link, 2]
        other, other_stride, other_family = margins.links[link, 3], margins.links[link, 4], margins.links[link, 5]
        source, target = offset + margins.bins[old, own] * own_stride, offset + margins.bins[donor, own] * own_stride
        if source == target:
            continue
        if other_family == PASSED:
            for row in range(start, end):
                across, rows = margins.bins[row, other], margins.repeats[row, other]
                rise += _add(margins, source + across, -rows, is_real) + _add(margins, target + across, rows, is_real)
        else:
            across, rows = margins.bins[members.donors[group, other_family], other] * other_stride, end - start
            rise += _add(margins, source + across, -rows, is_real) + _add(margins, target + across, rows, is_real)
    if is_real:
        members.donors[group, family] = donor
    return rise  # type: ignore[no-any-return]


@kernel
def _anneal(
    margins: Margins, scores: Scores, members: Membership, choices: Ints, temperatures: Floats, spare: Ints
) -> None:
    """In a sweep for each temperature, try another donor for each of the `choices` of a group and a family."""
    margins, scores, members, spare = borrowed((margins, scores, members, spare))
    old, new = spare[0], spare[1]
    for temperature in temperatures:
        for choice in range(len(choices)):
            group, family = choices[choice, 0], choices[choice, 1]
            start, size = members.starts[group], members.starts[group + 1] - members.starts[group]
            donor, shown = start + _random_below(members, size), members.kinds[members.donors[group, family], family]
            while members.kinds[donor, family] == shown:
                donor = donor + 1 if donor + 1 < start + size else start
            allowance = -temperature * size * math.log((_random_below(members, 2**30) + 1) / 2**30)
            for column in range(len(old)):
                old[column] = scores.cells[members.donors[group, members.families[column]], column]
                new[column] = scores.cells[donor, column] if members.families[column] == family else old[column]
            for is_real in (False, True):  # the price first, and then the change itself
                rise = _shift(margins, members, group, family, donor, is_real)
                if rise + shift_scores(scores, group, size, old, new, is_real) >= allowance:
                    break
