"""Groups for a sample: within a limit on risk, and with households that stay alike in the columns that they share.

Households are first put into strata, which agree on those columns or else blur them together. People are then grouped
within their stratum. The usual search gives the start, and `grouping.merging` does the rest.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from reticent.core.arrays import Ints, Mask
from reticent.core.jit import announcing_compiles
from reticent.grouping.merging import RiskLimit, hazards_of, within_limit
from reticent.grouping.space import Units, summarise
from reticent.people.generalisation.search import attribute_in, find_groups
from reticent.people.measures.exposure import combine
from reticent.people.measures.sensitive import ValueDistribution
from reticent.people.task import Task, part_of_task

_LEAST_WEIGHT = 1e-3  # of the largest, so that no cell is blurred for nothing


def groups_for(task: Task, rng: np.random.Generator) -> Ints:
    """Each row's group, for any task."""
    survey, options = task.survey, task.options
    if survey is None or (task.k > 1 and not options.max_risk and not task.household_quasi):
        return find_groups(task, rng)
    design = survey.design
    if options.max_presence and task.form.alters and task.k == 1 and not (options.max_risk or task.models):
        return design.people  # each can then be moved without the others
    homes = np.arange(task.people) if design.households is None else design.households[design.first_rows]
    limit = RiskLimit(
        np.bincount(design.people, design.weights) / np.bincount(design.people), homes, options.max_risk or 1
    )
    shared, strata = task.household_quasi, np.zeros(task.people, np.int64)
    own, short = [name for name in task.roles.quasi if name not in shared], partial(_falls_short, task, design.people)
    with announcing_compiles():
        if shared:
            units = _units(task, shared)
            strata = within_limit(
                units, combine([units.kinds]), limit, rng, strata=strata, least=None, falls_short=short
            )[0]
        if not own:
            return strata[design.people]
        units, least = _units(task, own), None if task.models else task.k
        starts = (_start(task, units, own, strata, size, rng) for size in _sizes_to_try(task, limit))
        results = [
            within_limit(
                units, start, limit, rng, strata=strata, least=least, falls_short=short if task.models else None
            )
            for start in starts
        ]
    return min(results, key=lambda result: result[1])[0][design.people]


def _units(task: Task, names: Sequence[str]) -> Units:
    least = _LEAST_WEIGHT * max(task.weights.values())
    weighed = replace(task, weights={name: max(weight, least) for name, weight in task.weights.items()})
    return summarise([attribute_in(weighed, task.table.column(name)) for name in names], task.owners)


def _falls_short(task: Task, people: Ints, labels: Ints) -> Mask:
    is_short = np.bincount(labels) < task.k
    for column in map(task.table.column, task.roles.sensitive):
        is_short |= ValueDistribution(column, column.codes, labels[people], task.owners).failing(task.models)
    return is_short


def _sizes_to_try(task: Task, limit: RiskLimit) -> list[int]:
    """The size of group that the safest person needs, and that of the usual one, among people like themselves."""
    order = np.lexsort((limit.weights, -np.bincount(limit.households)[limit.households]))
    needs: list[int] = []
    for person in (int(limit.weights.argmax()), int(order[len(order) // 2])):
        sizes = np.arange(1, task.people + 1)
        members = np.count_nonzero(limit.households == limit.households[person]) if needs else 1
        needs.append(1 + int((members * hazards_of(sizes, sizes * limit.weights[person]) > limit.hazard).sum()))
    return sorted({max(need, task.k, 2 if task.models else 1) for need in needs})


def _start(task: Task, units: Units, own: list[str], strata: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Each person's group of at least `size`, or their whole stratum."""
    if size == 1:
        return combine([strata, units.kinds])
    design, labels = task.design, np.zeros(task.people, np.int64)
    if not any(task.weights[name] for name in own):
        task = replace(task, weights=dict.fromkeys(task.weights, 1.0))
    task = replace(task, k=size, roles=replace(task.roles, quasi=own))
    if design.has_one_row_each and strata.any():  # a stratum is then held against the whole table, as the checks do
        totals = {
            c.name: np.roll(np.bincount(c.codes + 1, minlength=len(c.known) + 1), -1)
            for c in map(task.table.column, task.roles.sensitive)
        }
        task = replace(task, totals=totals)
    by_stratum = np.argsort(strata[design.people], kind="stable")
    for rows in np.split(by_stratum, np.flatnonzero(np.diff(strata[design.people][by_stratum])) + 1):
        if len(np.unique(design.people[rows])) >= 2 * size:
            labels[design.people[rows]] = find_groups(part_of_task(task, rows) if strata.any() else task, rng)
    return combine([strata, labels])
