"""Anneal a whole network's groups on the loss that is reported: alpha times NGIL plus the rest times NSIL.

With e edges among p pairs, a block loses 2e - 2e^2/p. The first part never changes, so a move is priced by what it
gains in e^2/p. That takes one pass over the edges of the two groups at hand.
"""

from typing import NamedTuple, cast

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import borrowed, expanded, helper, inlined, kernel
from reticent.grouping.anneal import Schedule, temperature_now
from reticent.grouping.demands import NONE, Tallies, may_swap
from reticent.grouping.moves import allowance
from reticent.grouping.network import Network
from reticent.grouping.space import Space, Units, cost
from reticent.grouping.state import WORK, State, end_move, fill_groups, move_unit, new_state, random_below

_ORDERS = 4  # of the rows, whose neighbours are the units near in their attributes
# The columns of `EdgeCounts.edges`: whose edges to each group they count. NumPy's integers, as with NONE.
_OLD, _NEW, _MOVER, _OTHER = (cast(int, column) for column in np.arange(4))
_COOLING = 0.05  # of the structure's temperature, against the attributes': a swap changes far less of it


class EdgeCounts(NamedTuple):
    network: Network
    labels: Ints  # as in the state, but close together in memory
    inverses: Floats  # one over each group's size
    edges: Ints


class GroupEdges(NamedTuple):
    size: int
    inside: int  # the edges between its own members
    outside: float  # the sum of e^2 / size over the groups that the move leaves alone


def anneal_network(
    units: Units, labels: Ints, k: int, network: Network, schedule: Schedule, rng: np.random.Generator
) -> tuple[Ints, float]:
    """New labels, and their summed generalisation loss. The work is counted in edges visited."""
    everyone = np.arange(len(units))
    state, tallies = new_state(units, everyone, labels, k, 2 * _ORDERS, int(rng.integers(2**62)))
    for turn in range(_ORDERS):
        order = np.lexsort([rng.random(len(units)), *rng.permutation(units.points.T)])
        state.near[order, 2 * turn], state.near[order, 2 * turn + 1] = np.roll(order, 1), np.roll(order, -1)
    sizes = np.bincount(labels)
    counts = EdgeCounts(network, labels.copy(), 1 / sizes, np.zeros((len(sizes), 4), np.int64))
    space = units.block(everyone, spare=len(units) + len(state.groups) + 2)
    _run(space, state, tallies, counts, schedule)
    return counts.labels, float(np.sum(state.groups["rows"] * state.groups["cost"]))


@helper
def _count(counts: EdgeCounts, unit: int, column: int, old: int, new: int) -> float:
    """Add a unit's edges to a column. Gives the rise in the sum of e^2 / size over the groups but `old` and `new`."""
    rise, network = 0.0, counts.network
    for edge in range(network.starts[unit], network.starts[unit + 1]):
        group = counts.labels[network.neighbours[edge]]
        if group != old and group != new:
            rise += (2 * counts.edges[group, column] + 1) * counts.inverses[group]
        counts.edges[group, column] += 1
    return rise


@helper
def _products(counts: EdgeCounts, unit: int, old: int, new: int) -> tuple[float, float, float]:
    """The products of a unit's edges with the first three columns, over the other groups and by their sizes."""
    with_old, with_new, with_mover, network = 0.0, 0.0, 0.0, counts.network
    for edge in range(network.starts[unit], network.starts[unit + 1]):
        group = counts.labels[network.neighbours[edge]]
        if group != old and group != new:
            with_old += counts.edges[group, _OLD] * counts.inverses[group]
            with_new += counts.edges[group, _NEW] * counts.inverses[group]
            with_mover += counts.edges[group, _MOVER] * counts.inverses[group]
    return with_old, with_new, with_mover


@helper
def _clear(counts: EdgeCounts, unit: int, column: int) -> None:
    for edge in range(counts.network.starts[unit], counts.network.starts[unit + 1]):
        counts.edges[counts.labels[counts.network.neighbours[edge]], column] = 0


@inlined
def _gain(first: GroupEdges, second: GroupEdges, among: int) -> float:
    """The sum of e^2/p over the blocks of two groups, which have `among` edges in and between them."""
    a, b, between = first.size, second.size, among - first.inside - second.inside
    inside = 2 * first.inside**2 / (a * (a - 1)) + 2 * second.inside**2 / (b * (b - 1))
    return first.outside / a + second.outside / b + inside + between**2 / (a * b)


@expanded
def _partner(state: State, network: Network, unit: int) -> int:
    """A unit that is near in its attributes, a neighbour's neighbour, or any."""
    choice, other = random_below(state, 8), unit
    if choice == 0:
        return random_below(state, len(state.units))
    if choice < 2 + 4 * network.alpha or network.starts[unit] == network.starts[unit + 1]:
        return state.near[unit, random_below(state, state.near.shape[1])]  # type: ignore[no-any-return]
    for _ in range(1 if choice == 7 else 2):
        degree = network.starts[other + 1] - network.starts[other]
        other = network.neighbours[network.starts[other] + random_below(state, degree)]
    return other


@expanded
def _move_or_swap(space: Space, state: State, tallies: Tallies | None, counts: EdgeCounts, temperature: float) -> None:
    """Move a random unit to a partner's group, or swap it with the member of that group for which that pays best."""
    unit, network = random_below(state, len(state.units)), counts.network
    count, source, target = len(state.units), counts.labels[unit], counts.labels[_partner(state, network, unit)]
    state.counters[WORK] += 10
    if source == target:
        return
    old, new, edges = state.groups[source], state.groups[target], counts.edges
    a, b, alpha, price = old["size"], new["size"], network.alpha, 8 * (1 - network.alpha) / (count - 1)
    first = second = 0.0
    for place in range(a):
        first += _count(counts, state.members[source, place], _OLD, source, target)
    for place in range(b):
        second += _count(counts, state.members[target, place], _NEW, source, target)
    own = _count(counts, unit, _MOVER, source, target)
    with_old, with_new, _ = _products(counts, unit, source, target)
    inside_old, inside_new = edges[source, _OLD] // 2, edges[target, _NEW] // 2
    among = inside_old + inside_new + edges[target, _OLD]
    gain = _gain(GroupEdges(a, inside_old, first), GroupEdges(b, inside_new, second), among)
    best = alpha * (a * old["cost"] + b * new["cost"]) - price * gain
    scale = alpha * (old["cost"] + new["cost"]) / 2 + _COOLING * price * gain / (a + b)
    best += allowance(state, temperature * scale)

    first, second = first - 2 * with_old + own, second + 2 * with_new + own  # from here on, with the unit moved
    inside_old, inside_new = inside_old - edges[source, _MOVER], inside_new + edges[target, _MOVER]
    goes, comes = False, NONE
    if a > state.k and b < state.members.shape[1] - 1:
        after = alpha * ((a - 1) * state.units[unit]["cost_without"] + (b + 1) * cost(space, 2 * count + target, unit))
        after -= price * _gain(GroupEdges(a - 1, inside_old, first), GroupEdges(b + 1, inside_new, second), among)
        if after < best and may_swap(tallies, source, unit, target, NONE):
            best, goes = after, True
    for place in range(b):
        other = state.members[target, place]
        theirs = _count(counts, other, _OTHER, source, target)
        with_old, with_new, with_mover = _products(counts, other, source, target)
        linked = 0
        for edge in range(network.starts[other], network.starts[other + 1]):
            linked += network.neighbours[edge] == unit
        theirs -= 2 * with_mover
        to_old, to_new = edges[source, _OTHER] - linked, edges[target, _OTHER] + linked
        _clear(counts, other, _OTHER)
        old_after = GroupEdges(a, inside_old + to_old, first + 2 * with_old + theirs)
        new_after = GroupEdges(b, inside_new - to_new, second - 2 * with_new + theirs)
        after = alpha * (a * cost(space, count + unit, other) + b * cost(space, count + other, unit))
        after -= price * _gain(old_after, new_after, among)
        if after < best and may_swap(tallies, source, unit, target, other):
            best, goes, comes = after, True, other

    _clear(counts, unit, _MOVER)
    for place in range(a + b):
        member = state.members[source, place] if place < a else state.members[target, place - a]
        _clear(counts, member, _OLD if place < a else _NEW)
        state.counters[WORK] += 4 + network.starts[member + 1] - network.starts[member]
    if goes:
        move_unit(space, state, tallies, unit, target)
        counts.labels[unit] = target
        if comes >= 0:
            move_unit(space, state, tallies, comes, source)
            counts.labels[comes] = source
        end_move(space, state, tallies, goes)
        counts.inverses[source], counts.inverses[target] = 1 / old["size"], 1 / new["size"]


@kernel
def _run(space: Space, state: State, tallies: Tallies | None, counts: EdgeCounts, schedule: Schedule) -> None:
    space, state, tallies, counts = borrowed((space, state, tallies, counts))
    fill_groups(space, state, tallies)
    while state.counters[WORK] < schedule.work:
        _move_or_swap(space, state, tallies, counts, temperature_now(state, schedule))
