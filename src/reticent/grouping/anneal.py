"""Improve one block's groups by simulated annealing. Effort is counted in operations, never in seconds."""

from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import borrowed, expanded, kernel
from reticent.grouping.demands import Tallies
from reticent.grouping.moves import dissolve, eject, exchange, new_group
from reticent.grouping.space import Space, Units, cost
from reticent.grouping.state import WORK, State, fill_groups, new_state, random_below

_NEAR = 12  # the groups that each unit keeps in view
_COMPOUND_SHARE = 0.6  # of the work, for the moves of several steps


class Schedule(NamedTuple):
    """The temperature falls in a straight line while the work is done."""

    work: int  # in operations
    first_temperature: float
    last_temperature: float


def anneal(units: Units, chosen: Ints, labels: Ints, k: int, schedule: Schedule, seed: int) -> tuple[Ints, float]:
    """New labels for the `chosen` units, whose groups are numbered from 0, and their summed loss."""
    state, tallies = new_state(units, chosen, labels, k, _NEAR, seed)
    space = units.block(chosen, spare=len(chosen) + len(state.groups) + 2)
    _run(space, state, tallies, schedule, np.zeros(_NEAR))
    return state.units["group"].copy(), float(np.sum(state.groups["rows"] * state.groups["cost"]))


@expanded
def temperature_now(state: State, schedule: Schedule) -> float:
    first, last = schedule.first_temperature, schedule.last_temperature
    return first + (last - first) * state.counters[WORK] / schedule.work  # type: ignore[no-any-return]


@expanded
def _find_near(space: Space, state: State, groups: int, unit: int, rises: Floats) -> None:
    """Note the groups that the unit would widen least. It keeps a member of each, since groups come and go."""
    count, last = len(state.units), len(rises) - 1
    rises[:], state.near[unit] = np.inf, unit
    for group in range(groups):
        rise = cost(space, 2 * count + group, unit) - state.groups[group]["cost"]
        if rise < rises[last] and group != state.units[unit]["group"]:
            place = last
            while place and rises[place - 1] > rise:
                rises[place], state.near[unit, place] = rises[place - 1], state.near[unit, place - 1]
                place -= 1
            rises[place] = rise
            state.near[unit, place] = state.members[group, random_below(state, state.groups[group]["size"])]


@kernel
def _run(space: Space, state: State, tallies: Tallies | None, schedule: Schedule, rises: Floats) -> None:
    space, state, tallies, rises = borrowed((space, state, tallies, rises))
    count, k, budget, groups = len(state.units), state.k, schedule.work, fill_groups(space, state, tallies)
    for unit in range(count):
        _find_near(space, state, groups, unit, rises)

    regrouping = 3 * k**0.3  # a whole group's move shifts more loss than one unit's, so it runs hotter
    compound_work = 0
    while state.counters[WORK] < budget:
        temperature = temperature_now(state, schedule)
        for unit in range(count):
            loss = state.groups[state.units[unit]["group"]]["cost"]
            state.counters[WORK] += 1
            # Mostly the units that hold their group's range open.
            if loss > 0 and (state.units[unit]["cost_without"] < loss or random_below(state, 5) == 0):
                exchange(space, state, tallies, unit, temperature)
            if state.counters[WORK] >= budget:
                break
        while compound_work < _COMPOUND_SHARE * state.counters[WORK] and state.counters[WORK] < budget:
            before, unit, choice = state.counters[WORK], random_below(state, count), random_below(state, 10)
            group = state.units[unit]["group"]
            record = state.groups[group]
            state.counters[WORK] += 4
            if record["cost"] > 0:
                if choice == 0 and record["size"] > k and k * k < budget:
                    new_group(space, state, tallies, unit, temperature * regrouping)
                elif choice < 2:
                    dissolve(space, state, tallies, group, temperature * regrouping)
                else:
                    eject(space, state, tallies, unit, temperature)
            compound_work += state.counters[WORK] - before
