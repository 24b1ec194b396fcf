"""The whole of SaNGreeA's greedy clustering: with the structural distance, and growing each group until it passes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Ints
from reticent.core.jit import borrowed, expanded, helper, kernel
from reticent.grouping.demands import NONE, Demands, Tallies, kind_of, lack, retally
from reticent.grouping.network import Network
from reticent.grouping.space import Space, Units, cost, join

_UNIT = np.dtype(  # `asked` and `rank` are a memo, by sensitive kind
    [(name, "i8") for name in ("label", "rows", "degree", "shared", "asked")] + [("floor", "f8"), ("rank", "f8")]
)
_GROUP = np.dtype([(name, "i8") for name in ("size", "rows", "degrees")])
_FREE, _LEFT = -1, -2
_FAILURES = 8  # of groups that can't be completed, after which the free units are only shared out
_PATIENCE = 200  # units added with no progress: a rare value may first need that many others around it
_MOST_VALUES = 512  # in one group's tally


class GreedyState(NamedTuple):
    units: NDArray[Any]
    groups: NDArray[Any]
    network: Network
    chosen: Ints
    places: Ints  # in `chosen`, of every unit of the table; -1 for the others
    free: Ints
    members: Ints  # of the group that is growing
    common: Ints  # for each group, the neighbours that it shares with the unit at hand


def constrained_greedy(units: Units, chosen: Ints, k: int, demands: Demands | None, network: Network) -> Ints:
    """Number the groups of the `chosen` units from 0. Those that no group can take within the demands get -1."""
    count, most = len(chosen), len(chosen) // k + 1
    records, places = np.zeros(count, _UNIT), np.zeros(0, np.int64)
    records["label"], records["rows"] = _FREE, units.rows[chosen]
    records["degree"] = network.starts[chosen + 1] - network.starts[chosen]
    if network.alpha < 1:
        places = np.full(len(units), -1, np.int64)
        places[chosen] = np.arange(count)
    groups, common = np.zeros(most, _GROUP), np.zeros(most, np.int64)
    state = GreedyState(records, groups, network, chosen, places, np.arange(count), np.arange(count), common)
    tallies = demands.tallies(chosen, most, max(_MOST_VALUES, 4 * k)) if demands else None
    _grow(units.block(chosen, spare=most + 1), state, tallies, int(k))
    return np.asarray(np.maximum(records["label"], -1))


@helper
def _count_paths(state: GreedyState, unit: int, change: int) -> None:
    """Count, for each unit within two steps, its paths to this one: by group if `change` is 0, or else by unit."""
    network, node = state.network, state.chosen[unit]
    if network.alpha == 1:
        return
    for edge in range(network.starts[node], network.starts[node + 1]):
        middle = network.neighbours[edge]
        for onward in range(network.starts[middle], network.starts[middle + 1]):
            end = network.neighbours[onward]
            other = state.places[middle if end == node else end]  # the edge between two nodes is no difference
            if other >= 0 and change:
                state.units[other]["shared"] += change
            elif other >= 0 and state.units[other]["label"] >= 0:
                state.common[state.units[other]["label"]] += 1


@helper
def _add_member(space: Space, state: GreedyState, tallies: Tallies | None, group: int, unit: int) -> None:
    record, box = state.groups[group], len(state.units) + group
    state.units[unit]["label"] = group
    record["size"] += 1
    record["rows"] += state.units[unit]["rows"]
    record["degrees"] += state.units[unit]["degree"]
    join(space, box, box, unit)
    retally(tallies, group, unit, NONE)


@expanded
def _next_member(
    space: Space, state: GreedyState, tallies: Tallies | None, group: int, left: int, step: int
) -> tuple[int, float]:
    """The cheapest unit that brings the group nearer its demands, with rank 0. Failing that, the least harmful."""
    box, record, network = len(state.units) + group, state.groups[group], state.network
    now, floor = lack(tallies, group, NONE, NONE), network.alpha * cost(space, box, box)
    scale = (1 - network.alpha) / max(len(network.starts) - 3, 1) / record["size"]
    pick, best_rank, best = NONE, np.inf, np.inf
    for place in range(left):
        unit = state.free[place]
        candidate = state.units[unit]
        if candidate["label"] >= 0:
            continue
        apart = scale * (record["size"] * candidate["degree"] + record["degrees"] - 2 * candidate["shared"])
        if best_rank == 0 and candidate["floor"] + apart >= best:
            continue
        memo = state.units[kind_of(tallies, unit)]
        if memo["asked"] == step and memo["rank"] > best_rank:
            continue
        candidate["floor"] = network.alpha * cost(space, box, unit)  # a group's cost only rises as it grows
        price = candidate["floor"] + apart
        if best_rank == 0 and price >= best:
            continue
        if memo["asked"] != step:
            after = lack(tallies, group, unit, NONE)
            memo["asked"], memo["rank"] = step, 0.0 if after < now * (1 - 1e-9) else after
        if memo["rank"] < best_rank or (memo["rank"] == best_rank and price < best and best_rank < np.inf):
            pick, best_rank, best = unit, memo["rank"], price
            if best_rank == 0 and price <= floor:
                break
    return pick, best_rank


@expanded
def _place_leftover(space: Space, state: GreedyState, tallies: Tallies | None, groups: int, unit: int) -> bool:
    """Add a unit to the group whose loss it raises least, among those that still pass."""
    record, network, target, best = state.units[unit], state.network, NONE, np.inf
    state.common[:groups] = 0
    _count_paths(state, unit, NONE + 1)
    scale = (1 - network.alpha) / max(len(network.starts) - 3, 1)
    for group in range(groups):
        box, held = len(state.units) + group, state.groups[group]
        rise = (held["rows"] + record["rows"]) * cost(space, box, unit) - held["rows"] * cost(space, box, box)
        apart = record["degree"] + (held["degrees"] - 2 * state.common[group]) / held["size"]
        price = network.alpha * rise + scale * apart
        if price < best and lack(tallies, group, unit, NONE) == 0:
            target, best = group, price
    if target >= 0:
        _add_member(space, state, tallies, target, unit)
    return target >= 0  # type: ignore[no-any-return]


@kernel
def _grow(space: Space, state: GreedyState, tallies: Tallies | None, k: int) -> None:
    space, state, tallies = borrowed((space, state, tallies))
    count = left = len(state.units)
    group, step, failures = NONE + 1, 0, 0
    while failures < _FAILURES:
        kept, pick = 0, NONE
        for place in range(left):
            unit = state.free[kept] = state.free[place]
            state.units[unit]["floor"] = 0.0
            state.units[unit]["shared"] = 0
            kept += state.units[unit]["label"] < 0
            if pick < 0 and state.units[unit]["label"] == _FREE:
                pick = unit
        left, record, stalls = kept, state.groups[group], 0
        if left < k or pick < 0:
            break
        while pick >= 0 and stalls <= _PATIENCE + k:
            state.members[record["size"]] = pick
            _add_member(space, state, tallies, group, pick)
            if record["size"] >= k and lack(tallies, group, NONE, NONE) == 0:
                break
            _count_paths(state, pick, -NONE)
            step += 1
            pick, rank = _next_member(space, state, tallies, group, left, step)
            stalls += rank > 0
        if record["size"] >= k and lack(tallies, group, NONE, NONE) == 0:
            group += 1
            continue
        for place in range(record["size"]):
            state.units[state.members[place]]["label"] = _FREE if place else _LEFT
            retally(tallies, group, NONE, state.members[place])
        record["size"] = record["rows"] = record["degrees"] = 0
        join(space, count + group, len(space.boxes) - 1, len(space.boxes) - 1)
        failures += 1

    is_moving = True
    while is_moving:  # one unit can make room for another
        is_moving = False
        for unit in range(count):
            if state.units[unit]["label"] < 0 and _place_leftover(space, state, tallies, group, unit):
                is_moving = True
