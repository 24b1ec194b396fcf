"""A block's groups while they are being improved, and the steps that change them.

With n units, the rows of the space are: each unit (0 to n), each unit's group without it (n to 2n), each group, one
to work in, and one that stays empty. So the price of any single move is one or two calls of `cost`.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Ints
from reticent.core.jit import expanded, helper, inlined
from reticent.grouping.demands import NONE, Tallies, retally
from reticent.grouping.space import Space, Units, cost, join

UNIT = np.dtype([("group", "i8"), ("rows", "i8"), ("kind", "i8"), ("cost_without", "f8")], align=True)
GROUP = np.dtype([("size", "i8"), ("rows", "i8"), ("cost", "f8"), ("stale", "i8")], align=True)
RANDOM, WORK, LOGGED = range(3)  # places in `State.counters`
LONGEST_CHAIN = 4


class State(NamedTuple):
    units: NDArray[Any]
    groups: NDArray[Any]  # `cost` is of one row; `stale` means that its members' `cost_without` must be redone
    members: Ints  # of each group; without demands up to 2k, since a group of that size can be split at no loss
    near: Ints  # for each unit, a member of each group that it would fit well
    log: Ints  # the unit and its old group, for each step of the move under way
    counters: Ints
    k: int


def new_state(units: Units, chosen: Ints, labels: Ints, k: int, near: int, seed: int) -> tuple[State, Tallies | None]:
    records = np.zeros(len(labels), UNIT)
    records["group"], records["rows"], records["kind"] = labels, units.rows[chosen], units.kinds[chosen]
    most, largest = len(labels) // k + 1, 2 * k
    if units.demands:  # a large group may then be unable to split
        sizes = np.bincount(labels)
        most, largest = min(most, 2 * len(sizes) + 8), 2 * int(sizes.max()) + 2 * k
    state = State(
        records,
        np.zeros(most, GROUP),
        np.zeros((most, largest + 1), np.int64),
        np.zeros((len(labels), near), np.int64),
        np.zeros((largest + LONGEST_CHAIN + 2, 2), np.int64),
        np.array([seed, 0, 0], np.int64),
        int(k),
    )
    return state, units.demands.tallies(chosen, most, largest + 1) if units.demands else None


@inlined
def random_below(state: State, count: int) -> int:
    """A random whole number under `count`. Each block has its own stream, so threads don't affect the result."""
    # This is meant to overflow. As plain Python, `*` and `+` would warn of that.
    state.counters[RANDOM] = np.add(np.multiply(state.counters[RANDOM], 6364136223846793005), 1442695040888963407)
    return ((state.counters[RANDOM] >> 33) & 0x7FFFFFFF) * count >> 31  # type: ignore[no-any-return]


@helper
def refresh(space: Space, state: State, group: int) -> None:
    """Work out a group's summary from its members, and that of the group without each of them."""
    count, record = len(state.units), state.groups[group]
    box, after, empty = 2 * count + group, len(space.boxes) - 2, len(space.boxes) - 1
    join(space, box, empty, empty)
    join(space, after, empty, empty)
    record["rows"] = record["stale"] = 0
    for place in range(record["size"]):
        unit = state.members[group, place]
        join(space, count + unit, box, box)
        join(space, box, box, unit)
        record["rows"] += state.units[unit]["rows"]
    for place in range(record["size"]):
        unit = state.members[group, record["size"] - 1 - place]
        join(space, count + unit, count + unit, after)
        join(space, after, after, unit)
        state.units[unit]["cost_without"] = cost(space, count + unit, count + unit) if record["size"] > 1 else 0.0
    record["cost"] = cost(space, box, box) if record["size"] else 0.0
    state.counters[WORK] += 3 * record["size"]


@expanded
def fill_groups(space: Space, state: State, tallies: Tallies | None) -> int:
    """List and sum up the members of each group, and count the groups."""
    groups = 0
    for unit in range(len(state.units)):
        group = state.units[unit]["group"]
        groups += state.groups[group]["size"] == 0
        state.members[group, state.groups[group]["size"]] = unit
        state.groups[group]["size"] += 1
        retally(tallies, group, unit, NONE)
    for group in range(groups):
        refresh(space, state, group)
    return groups


@helper
def _relist(state: State, tallies: Tallies | None, unit: int, target: int) -> None:
    source, place = state.units[unit]["group"], 0
    while state.members[source, place] != unit:
        place += 1
    state.groups[source]["size"] -= 1
    state.members[source, place] = state.members[source, state.groups[source]["size"]]
    state.members[target, state.groups[target]["size"]] = unit
    state.groups[target]["size"] += 1
    state.units[unit]["group"] = target
    retally(tallies, source, NONE, unit)
    retally(tallies, target, unit, NONE)


@helper
def move_unit(space: Space, state: State, tallies: Tallies | None, unit: int, target: int) -> float:
    """Move a unit to another group, log that, and give the rise in loss. Both groups are left stale."""
    count, source = len(state.units), state.units[unit]["group"]
    old, new = state.groups[source], state.groups[target]
    if old["stale"]:
        refresh(space, state, source)
    before = old["rows"] * old["cost"] + new["rows"] * new["cost"]
    state.log[state.counters[LOGGED], 0] = unit
    state.log[state.counters[LOGGED], 1] = source
    state.counters[LOGGED] += 1
    state.counters[WORK] += 4
    _relist(state, tallies, unit, target)
    old["cost"], new["cost"] = state.units[unit]["cost_without"], cost(space, 2 * count + target, unit)
    join(space, 2 * count + source, count + unit, count + unit)
    join(space, 2 * count + target, 2 * count + target, unit)
    old["rows"] -= state.units[unit]["rows"]
    new["rows"] += state.units[unit]["rows"]
    old["stale"] = new["stale"] = 1
    return old["rows"] * old["cost"] + new["rows"] * new["cost"] - before  # type: ignore[no-any-return]


@helper
def end_move(space: Space, state: State, tallies: Tallies | None, keep: bool) -> None:
    """End the move under way: keep its steps or take them back, and refresh the groups that it touched."""
    steps = state.counters[LOGGED]
    for back in range(steps):
        step = steps - 1 - back
        unit = state.log[step, 0]
        state.log[step, 0] = state.units[unit]["group"]
        if not keep:
            _relist(state, tallies, unit, state.log[step, 1])
        state.groups[state.log[step, 0]]["stale"] = state.groups[state.log[step, 1]]["stale"] = 1
    for entry in range(2 * steps):
        if state.groups[state.log[entry >> 1, entry & 1]]["stale"]:
            refresh(space, state, state.log[entry >> 1, entry & 1])
    state.counters[LOGGED] = 0
