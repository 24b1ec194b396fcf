"""Hand a task to the kernels."""

import numpy as np

from reticent.core.arrays import Ints
from reticent.core.jit import address_of, announcing_compiles, warming_up
from reticent.grouping.demands import SIGNATURE, Demand, Demands, View
from reticent.grouping.network import network_of
from reticent.grouping.search import EFFORTS, refined, sangreea
from reticent.grouping.space import summarise
from reticent.people.generalisation.cells import attribute
from reticent.people.measures.sensitive import ValueDistribution, part_of_whole
from reticent.people.task import Task


def find_groups(task: Task, rng: np.random.Generator) -> Ints:
    """Each row's group."""
    columns, effort, jobs = map(task.table.column, task.roles.quasi), EFFORTS[task.options.effort], task.options.jobs
    with announcing_compiles():
        demands = _demands(task)
        with warming_up():
            attributes = [attribute(c, task.hierarchies.get(c.name), task.weights[c.name]) for c in columns]
            units = summarise(attributes, task.owners, demands)
        network = network_of(len(units), task.graph.ends, task.options.alpha) if task.graph else None
        if task.options.method == "sangreea":
            labels = sangreea(units, task.k, rng, jobs, network)
        elif network:
            from reticent.grouping.network_search import refined_network

            labels = refined_network(units, task.k, effort, network, rng, jobs)
        else:
            labels = refined(units, task.k, effort, rng, jobs)
    return labels if task.owners is None else labels[task.owners]


def _demands(task: Task) -> Demands | None:
    units = np.arange(len(task.table)) if task.owners is None else task.owners
    views: list[View] = []
    demands = []
    for column in map(task.table.column, task.roles.sensitive):
        places: dict[int, int] = {}  # several models share a tally
        values = ValueDistribution(column, column.codes, units, task.owners)
        if column.name in task.totals:
            values = part_of_whole(column, column.codes, units, task.totals[column.name])
        for model, tallies in values.demands(task.models):
            for tally in tallies:
                if (place := places.setdefault(id(tally), len(views))) == len(views):
                    views.append(View(tally.groups, tally.codes, tally.weights))
                demands.append(Demand(place, address_of(model.lack, SIGNATURE), model.parameters(tally)))
    return Demands(task.people, views, demands) if demands else None
