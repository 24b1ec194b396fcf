"""Lower the risk of groups in a weighted sample, by the cheapest steps, until every household is within a limit.

Risks are added up as *hazards*, -ln(1 - risk): a household's is the sum of its members'. Without households, each unit
is one. In a round, each group with a member over the limit proposes its best step, by the loss that it adds for the
excess that it removes. It merges with another group, or takes one unit from a group that can spare it. The cheapest
proposals are carried out, and the others are made again in the light of those.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reticent.core import progress
from reticent.core.arrays import Floats, Ints, Mask, sums
from reticent.core.jit import borrowed, helper, kernel
from reticent.grouping.blocks import cut
from reticent.grouping.space import Space, Units, cost, summaries

_BLOCK = 2048  # groups
_SHARE = 0.3  # of the proposals, those that are carried out in a round
_CAREFUL_ROUNDS = 60  # after these, groups only merge, and many at a time, so the search must end


class GroupStates(NamedTuple):
    """An entry for each group. `members` has the units by group, the one that a group would give up first."""

    members: Ints
    starts: Ints
    people: Ints
    totals: Floats  # of the weights
    rows: Floats
    hazards: Floats
    costs: Floats  # for one row
    needy: Floats  # its members whose household is over the limit
    excess: Floats  # by how much, on average
    slack: Floats  # by how much its hazard could rise
    is_short: Mask  # it must grow for another reason


class Proposals(NamedTuple):
    partners: Ints
    is_taking: Mask  # one unit, and not the whole partner
    prices: Floats


@dataclass(frozen=True)
class RiskLimit:
    """The arrays have an item for each unit."""

    weights: Floats
    households: Ints
    risk: float

    @property
    def hazard(self) -> float:
        """A hair under the limit, so that no rounding takes a household over it."""
        return -math.log1p(-self.risk * (1 - 1e-10)) if self.risk < 1 else math.inf


def hazards_of(people: Ints, totals: Floats) -> Floats:
    hazards = np.zeros(len(people))
    _fill_hazards(people, totals, hazards)
    return hazards


def within_limit(
    units: Units,
    labels: Ints,
    limit: RiskLimit,
    rng: np.random.Generator,
    *,
    strata: Ints,
    least: int | None,
    falls_short: Callable[[Ints], Mask] | None = None,
) -> tuple[Ints, float]:
    """Each unit's new group, and the loss. No group crosses the border of a stratum, and each stratum as one must pass.

    A group gives up units down to `least`, or with None never. `falls_short` marks the groups that must grow anyway.
    """
    ties = rng.random(len(labels))
    for done in range(len(labels) + _CAREFUL_ROUNDS):
        progress.current().step("Lowering the risk", min(done / _CAREFUL_ROUNDS, 1))
        space, standing, loads = _standing(units, labels, limit, ties, falls_short)
        firsts, count = standing.members[standing.starts], len(standing.starts)
        is_careful, is_wanting = done < _CAREFUL_ROUNDS, (standing.needy > 0) | standing.is_short
        found = Proposals(np.full(count, -1), np.zeros(count, bool), np.full(count, np.inf))
        for block in _blocks(units, firsts, strata[firsts], is_wanting, rng):
            _propose(space, standing, limit.weights, block, least if least and is_careful else len(labels), found)
        if not len(proposers := np.flatnonzero(found.partners >= 0)):
            break
        proposers = proposers[np.lexsort((ties[firsts[proposers]], found.prices[proposers]))]
        if is_careful:  # steps of one price need not wait for each other
            prices = found.prices[proposers]
            proposers = proposers[prices <= prices[int(_SHARE * len(prices))] * 1.0001]
        labels = _carried_out(
            labels, standing, found, proposers, _Loads(limit, loads), least=least or 0, is_careful=is_careful
        )
    return labels, float(standing.costs @ standing.rows)


def _standing(
    units: Units, labels: Ints, limit: RiskLimit, ties: Floats, falls_short: Callable[[Ints], Mask] | None
) -> tuple[Space, GroupStates, Floats]:
    """Also gives the groups' summaries, and each household's hazard."""
    people, totals = np.bincount(labels), sums(labels, limit.weights)
    hazards, homes = hazards_of(people, totals), limit.households
    loads = sums(homes, hazards[labels])
    room = limit.hazard - loads[homes]
    members, starts = np.lexsort((ties, -limit.weights, -room, labels)), np.cumsum(people) - people
    space, costs, needy = summaries(units, members, starts), np.zeros(len(people)), sums(labels, room < 0)
    _fill_costs(space, costs)
    excess = sums(labels, np.maximum(-room, 0)) / np.maximum(needy, 1)
    slack = np.minimum.reduceat((room / np.bincount(homes)[homes])[members], starts)
    is_short = falls_short(labels) if falls_short else np.zeros(len(people), bool)
    rows = sums(labels, units.rows)
    return (
        space,
        GroupStates(members, starts, people, totals, rows, hazards, costs, needy, excess, slack, is_short),
        loads,
    )


def _blocks(units: Units, firsts: Ints, strata: Ints, is_wanting: Mask, rng: np.random.Generator) -> list[Ints]:
    """Near groups of one stratum, among which a proposal is looked for."""
    groups = np.flatnonzero(np.isin(strata, strata[is_wanting]))
    groups = groups[np.argsort(strata[groups], kind="stable")]
    return [
        part[block]
        for part in np.split(groups, np.flatnonzero(np.diff(strata[groups])) + 1)
        for block in cut(units.points, firsts[part], units.point_weights, _BLOCK, 2, rng)
    ]


class _Loads:
    """The households' hazards, kept up to date within a round, so that none is helped twice."""

    def __init__(self, limit: RiskLimit, loads: Floats) -> None:
        self.limit, self.loads, self.most = limit, loads, limit.hazard

    def is_over(self, units: Ints) -> bool:
        return bool(self.loads[self.limit.households[units]].max() > self.most)

    def add(self, units: Ints, change: float) -> None:
        np.add.at(self.loads, self.limit.households[units], change)


def _carried_out(
    labels: Ints,
    standing: GroupStates,
    found: Proposals,
    proposers: Ints,
    loads: _Loads,
    *,
    least: int,
    is_careful: bool,
) -> Ints:
    """A group takes part in one step, except that it may give up several units."""
    labels, totals, weights = labels.copy(), standing.totals.copy(), loads.limit.weights
    given, has_changed = np.zeros(len(totals), np.int64), np.zeros(len(totals), bool)

    def members(group: int) -> Ints:
        return standing.members[standing.starts[group] + given[group] : standing.starts[group] + standing.people[group]]

    def hazard(people: int, total: float) -> float:
        return float(hazards_of(np.array([people]), np.array([total]))[0])

    for group in proposers.tolist():
        partner, own = int(found.partners[group]), members(group)
        if has_changed[group] or given[group] or not (standing.is_short[group] or loads.is_over(own)):
            continue
        theirs = members(partner)
        if has_changed[partner] and is_careful:
            continue
        if found.is_taking[group]:
            theirs, left = theirs[:1], len(theirs) - 1
            if (
                left < least
                or hazard(left, totals[partner] - weights[theirs[0]])
                > standing.hazards[partner] + standing.slack[partner]
            ):
                continue
            given[partner] += 1
            totals[partner] -= weights[theirs[0]]
            labels[theirs] = group
        else:
            labels[own], has_changed[partner] = labels[theirs[0]], True
        has_changed[group] = True
        joint = hazard(len(own) + len(theirs), totals[group] + weights[theirs].sum())
        loads.add(own, joint - standing.hazards[group])
        loads.add(theirs, joint - standing.hazards[partner])
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


@helper
def _hazard(people: int, total: float) -> float:
    share = people / total
    if share > 1 - 1e-7:
        risk = 1 / people
    elif people > 2:
        risk = share / (people - 1 + share)
    else:
        odds = share / (1 - share)
        risk = -odds * math.log(share) if people == 1 else odds + odds * odds * math.log(share)
    return -math.log1p(-min(risk, 1 - 1e-15))


@kernel
def _fill_hazards(people: Ints, totals: Floats, hazards: Floats) -> None:
    for group in range(len(people)):
        hazards[group] = _hazard(people[group], totals[group])


@kernel
def _fill_costs(space: Space, costs: Floats) -> None:
    for group in range(len(costs)):
        costs[group] = cost(space, group, group)


@helper
def _relief(standing: GroupStates, group: int, hazard: float) -> float:
    """In members who would be brought within the limit."""
    relief = 1.0 if standing.is_short[group] else 0.0
    if standing.needy[group]:
        relief += standing.needy[group] * min(
            1.0, max(standing.hazards[group] - hazard, 1e-300) / standing.excess[group]
        )
    return relief


@kernel
def _propose(space: Space, standing: GroupStates, weights: Floats, block: Ints, least: int, found: Proposals) -> None:
    space, standing = borrowed((space, standing))
    people, totals, rows, costs = standing.people, standing.totals, standing.rows, standing.costs
    for group in block:
        need = standing.needy[group] + standing.is_short[group]
        if not need:
            continue
        for other in block:
            if other == group:
                continue
            joint = cost(space, group, other)
            own_rise, other_rise = (joint - costs[group]) * rows[group] + 1e-9, (joint - costs[other]) * rows[other]
            if own_rise + other_rise < found.prices[group] * (need + standing.needy[other] + standing.is_short[other]):
                hazard = _hazard(people[group] + people[other], totals[group] + totals[other])
                price = (own_rise + other_rise) / (_relief(standing, group, hazard) + _relief(standing, other, hazard))
                if price < found.prices[group] or found.partners[group] < 0:
                    found.partners[group], found.is_taking[group], found.prices[group] = other, False, price
            rise = own_rise + other_rise / people[other]
            if people[other] > least and standing.slack[other] > 0 and rise < found.prices[group] * need:
                weight = weights[standing.members[standing.starts[other]]]
                if (
                    _hazard(people[other] - 1, totals[other] - weight)
                    <= standing.hazards[other] + standing.slack[other]
                ):
                    price = rise / _relief(standing, group, _hazard(people[group] + 1, totals[group] + weight))
                    if price < found.prices[group]:
                        found.partners[group], found.is_taking[group], found.prices[group] = other, True, price
