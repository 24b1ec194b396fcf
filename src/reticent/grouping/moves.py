"""The moves of the annealing. Each keeps every group at k units or more, or is taken back.

- `exchange` moves one unit to a near group, or swaps it with a member of that group.
- `eject` moves a unit out of a group that can't spare it. The hole is filled from a third group, and that one's hole
  from a fourth, until a group can spare a unit. Far more such chains fit than swaps do, which must fit both ways.
- `dissolve` shares a group out among its neighbours, and `found` makes one from the units that others can spare.
  These two find the right number of groups.

A move is kept if it raises the loss by less than a random allowance, which is in proportion to the heat and to the
loss of the groups at hand. So one heat suits the dense and the sparse parts of a table alike.
"""

import math
from typing import Any

import numpy as np

from reticent.core.jit import helper, inlined, pasted
from reticent.grouping.space import Space, cost
from reticent.grouping.state import LONGEST_CHAIN, WORK, State, below, refresh, settle, shift

NONE: Any = np.int64(-1)  # a plain -1 would make Numba compile each function that it reaches once more
_SWAPS_TRIED = 6
_HOLE_PRICE = 0.5  # of a row's loss, as a guess at what filling the next hole will cost


@inlined
def allowance(state: State, scale: float) -> float:
    return -scale * math.log((below(state, 2**30) + 1) / 2**30)


@pasted
def exchange(space: Space, state: State, k: int, unit: int, heat: float) -> None:
    count, mover = len(state.units), state.units[unit]
    choice = below(state, below(state, state.near.shape[1]) + 1)  # the nearer, the likelier
    source, target = mover["group"], state.units[state.near[unit, choice]]["group"]
    state.counters[WORK] += 4
    if source == target:
        return
    old, new = state.groups[source], state.groups[target]
    best = old["rows"] * old["cost"] + new["rows"] * new["cost"]
    best += allowance(state, heat * (old["cost"] + new["cost"]) / 2)
    goes, comes = False, NONE
    if old["size"] > k and new["size"] < 2 * k:
        after = (old["rows"] - mover["rows"]) * mover["cost_without"]
        after += (new["rows"] + mover["rows"]) * cost(space, 2 * count + target, unit)
        if after < best:
            best, goes = after, True
    place = below(state, new["size"])
    for _ in range(_SWAPS_TRIED if new["size"] > _SWAPS_TRIED else new["size"]):
        place = place + 1 if place + 1 < new["size"] else 0
        other = state.members[target, place]
        more = state.units[other]["rows"] - mover["rows"]
        state.counters[WORK] += 2
        if more or state.units[other]["kind"] != mover["kind"]:
            after = (old["rows"] + more) * cost(space, count + unit, other)
            if after + (new["rows"] - more) * state.units[other]["cost_without"] < best:
                after += (new["rows"] - more) * cost(space, count + other, unit)
                if after < best:
                    best, goes, comes = after, True, other
    if not goes and new["size"] > k and old["size"] < 2 * k:  # spare units drift to where they will be of use
        other = state.members[target, place]
        after = (old["rows"] + state.units[other]["rows"]) * cost(space, 2 * count + source, other)
        if after + (new["rows"] - state.units[other]["rows"]) * state.units[other]["cost_without"] < best:
            comes = other
    if goes:
        shift(space, state, unit, target)
    if comes >= 0:
        shift(space, state, comes, source)
    if moved := goes or comes >= 0:
        settle(space, state, moved)


@helper
def _best_home(space: Space, state: State, k: int, unit: int) -> tuple[int, float]:
    """The near group whose loss the unit would raise least, and by how much; infinitely if there is none."""
    count, mover = len(state.units), state.units[unit]
    home, least = NONE, np.inf
    for place in range(state.near.shape[1]):
        group = state.units[state.near[unit, place]]["group"]
        record = state.groups[group]
        if group != mover["group"] and record["size"] < 2 * k:
            rise = (record["rows"] + mover["rows"]) * cost(space, 2 * count + group, unit)
            rise -= record["rows"] * record["cost"]
            if rise < least:
                home, least = group, rise
    state.counters[WORK] += 2 * state.near.shape[1]
    return home, least


@helper
def _fill(space: Space, state: State, k: int, group: int, unwanted: int, first: int) -> float:
    """Bring `group` up to k, and each group that this leaves short in turn. Gives the rise in loss, or infinity.

    Units come from the group `first` and from those near the members. `unwanted` is the kind that has just left.
    """
    count, width = len(state.units), state.near.shape[1]
    total, links = 0.0, 0
    while state.groups[group]["size"] < k:
        needy = state.groups[group]
        may_chain = links < LONGEST_CHAIN and needy["size"] == k - 1
        pick, least = NONE, np.inf
        for place in range(width + 1):
            source = first
            if place < width:
                source = state.units[state.near[state.members[group, below(state, needy["size"])], place]]["group"]
            donor = state.groups[source]
            if source == group or donor["size"] < k + 1 - may_chain:
                continue
            if donor["stale"]:
                refresh(space, state, source)
            for member in range(donor["size"]):
                unit = state.members[source, member]
                record = state.units[unit]
                price = (donor["rows"] - record["rows"]) * record["cost_without"] - donor["rows"] * donor["cost"]
                if donor["size"] == k:
                    price += record["cost_without"] + _HOLE_PRICE * needy["cost"]
                weight = needy["rows"] + record["rows"] + k - 1 - needy["size"]
                if price + weight * needy["cost"] < least and record["kind"] != unwanted:
                    price += weight * cost(space, 2 * count + group, unit)
                    if price < least:
                        pick, least = unit, price
            state.counters[WORK] += donor["size"]
        state.counters[WORK] += width
        if pick < 0:
            return np.inf
        source = state.units[pick]["group"]
        total += shift(space, state, pick, group)
        if state.groups[source]["size"] < k:
            group, unwanted, links = source, state.units[pick]["kind"], links + 1
    return total


@pasted
def eject(space: Space, state: State, k: int, unit: int, heat: float) -> None:
    mover = state.units[unit]
    source = mover["group"]
    old = state.groups[source]
    room = allowance(state, heat * old["cost"])
    target, rise = _best_home(space, state, k, unit)
    if rise + (old["rows"] - mover["rows"]) * mover["cost_without"] - old["rows"] * old["cost"] < room:
        room -= shift(space, state, unit, target)
        settle(space, state, _fill(space, state, k, source, mover["kind"], target) < room)


@pasted
def dissolve(space: Space, state: State, k: int, group: int, heat: float) -> None:
    record = state.groups[group]
    room = allowance(state, heat * record["cost"]) + record["rows"] * record["cost"]
    while record["size"] and room > 0:
        unit = state.members[group, record["size"] - 1]
        target, rise = _best_home(space, state, k, unit)
        room -= rise
        if room > 0:
            shift(space, state, unit, target)
    settle(space, state, record["size"] == 0)


@pasted
def found(space: Space, state: State, k: int, seed: int, heat: float) -> None:
    """`seed`'s group must be able to spare it."""
    source, group = state.units[seed]["group"], len(state.groups) - 1
    while state.groups[group]["size"]:  # there is one more place than there can be groups
        group -= 1
    room = allowance(state, heat * state.groups[source]["cost"]) - shift(space, state, seed, group)
    settle(space, state, _fill(space, state, k, group, NONE, source) < room)
