"""Put a network's nodes into groups of at least k, by the best method that we have."""

from functools import partial

import numpy as np

from reticent.core import progress
from reticent.core.arrays import Ints
from reticent.core.jit import announcing_compiles
from reticent.core.parallel import in_threads
from reticent.grouping.anneal import Schedule
from reticent.grouping.network import Network, structural_loss
from reticent.grouping.network_anneal import anneal_network
from reticent.grouping.search import Effort, refined, sangreea
from reticent.grouping.space import Units

_WORK = 25_000  # edges to visit, for each operation that the effort gives a unit of a table
_USUAL_EDGES = 20_000
_STAGES, _FIRST_TEMPERATURE = 8, 0.3


def refined_network(
    units: Units, k: int, effort: Effort, network: Network, rng: np.random.Generator, jobs: int | None
) -> Ints:
    """Anneal from two starts, the paper's groups and those that are best for the attributes, and take the better."""
    with announcing_compiles():
        by_attributes = refined(units, k, effort, rng, jobs)
        if network.alpha == 1:
            return by_attributes
        starts = [by_attributes, sangreea(units, k, rng, jobs, network)]
        size = (len(network.neighbours) / 2 + len(units)) / _USUAL_EDGES
        work = int(_WORK * effort.rounds * effort.work * min(size**0.7, size**0.4) / _STAGES)
        streams = rng.spawn(len(starts))

        def stage(place: int, schedule: Schedule) -> tuple[float, Ints]:
            labels, loss = anneal_network(units, starts[place], k, network, schedule, streams[place])
            return network.alpha * loss / len(units) + (1 - network.alpha) * structural_loss(network, labels), labels

        # A large graph gets little work for each node, and would not recover from a high temperature.
        temperatures = np.linspace(_FIRST_TEMPERATURE / max(size, 1), 0, _STAGES)[[*range(_STAGES), -1]]
        results = [stage(place, Schedule(0, 0.0, 0.0)) for place in range(len(starts))]
        best = min(results, key=lambda result: result[0])
        for done in range(_STAGES):
            progress.current().step("Fitting the groups to the network", done / _STAGES)
            run = partial(stage, schedule=Schedule(work, temperatures[done], temperatures[done + 1]))
            results = in_threads(run, range(len(starts)), jobs)
            starts[:] = [labels for _, labels in results]
            best = min([best, *results], key=lambda result: result[0])
    return best[1]
