"""Give each group a part of the population of its own to hide in.

The units are the groups, followed by the population's kinds. Each kind has room for so many people of the sample.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reticent.core import progress
from reticent.core.arrays import Floats, Ints
from reticent.core.jit import borrowed, helper, kernel
from reticent.grouping.blocks import cut
from reticent.grouping.space import Space, Units, cost, join

_FIRST_BLOCK, _GROWTH = 8192, 8
_NOTHING = 1e-9


class Allotment(NamedTuple):
    amounts: Floats  # for each unit: what a group still needs, or the room that a kind still has
    pairs: Ints  # of a group and a kind that its cells must cover
    filled: Ints  # the number of those, as its one item


def covered_kinds(units: Units, groups: int, amounts: Floats, rng: np.random.Generator) -> Ints:
    """Pairs of a group and a kind to widen its cells to. A group first takes the room that its cells cover already."""
    space, found = _prepared(units, amounts, len(units))
    for needy, kinds in _blocks(units, groups, found, rng):
        for may_widen in (False, True):
            _allot(space, found, needy, kinds, may_widen)
    return found.pairs[: found.filled[0]]


def nearest_kinds(units: Units, groups: int, amounts: Floats, rng: np.random.Generator) -> Ints:
    """Pairs of a group and the nearest kind with room for all of it. A group that finds none is left out."""
    space, found = _prepared(units, amounts, groups)
    for needy, kinds in _blocks(units, groups, found, rng):
        _seat(space, found, needy[np.argsort(-amounts[needy], kind="stable")], kinds)
    return found.pairs[: found.filled[0]]


def _prepared(units: Units, amounts: Floats, pairs: int) -> tuple[Space, Allotment]:
    space = units.block(np.arange(len(units)), 0)
    return space, Allotment(amounts.copy(), np.zeros((pairs, 2), np.int64), np.zeros(1, np.int64))


def _blocks(units: Units, groups: int, found: Allotment, rng: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
    """Groups in need with the kinds near them. Those that stay in need get larger blocks, and in the end all kinds."""
    size = _FIRST_BLOCK
    while (found.amounts[:groups] > _NOTHING).any():
        progress.current().step("Hiding the sample in its population")
        active = np.flatnonzero(found.amounts > _NOTHING)
        for block in cut(units.points, active, units.point_weights, size, 2, rng):
            chosen = rng.permutation(active[block])
            yield chosen[chosen < groups], chosen[chosen >= groups]
        if size >= len(active):
            return
        size *= _GROWTH


@kernel
def _allot(space: Space, found: Allotment, needy: Ints, kinds: Ints, may_widen: bool) -> None:
    """Each step fills its group or uses its kind up, so there are fewer pairs than units."""
    space, found = borrowed((space, found))
    amounts = found.amounts
    for group in needy:
        while amounts[group] > _NOTHING:
            own, best, least = cost(space, group, group), -1, np.inf
            for kind in kinds:
                amount = min(amounts[kind], amounts[group])
                if amount > _NOTHING:
                    rise = cost(space, group, kind) - own
                    if rise <= 0:
                        _take(space, found, group, kind)
                    elif rise < least * amount:
                        best, least = kind, rise / amount
            if best < 0 or not may_widen or amounts[group] <= _NOTHING:
                break
            _take(space, found, group, best)


@helper
def _take(space: Space, found: Allotment, group: int, kind: int) -> None:
    amount = min(found.amounts[kind], found.amounts[group])
    found.amounts[kind] -= amount
    found.amounts[group] -= amount
    found.pairs[found.filled[0], 0], found.pairs[found.filled[0], 1] = group, kind
    found.filled[0] += 1
    join(space, group, group, kind)


@kernel
def _seat(space: Space, found: Allotment, needy: Ints, kinds: Ints) -> None:
    space, found = borrowed((space, found))
    for group in needy:
        best, least = -1, np.inf
        for kind in kinds:
            if found.amounts[kind] + _NOTHING >= found.amounts[group] and cost(space, group, kind) < least:
                best, least = kind, cost(space, group, kind)
        if best >= 0:
            _take(space, found, group, best)
