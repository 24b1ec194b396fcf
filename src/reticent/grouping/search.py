"""Put a whole table's units into groups of at least k: greedily, and then in rounds of annealing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from reticent.core import progress
from reticent.core.jit import announcing_compiles
from reticent.core.parallel import in_threads
from reticent.grouping.anneal import anneal
from reticent.grouping.blocks import cut
from reticent.grouping.greedy import common_first, greedy
from reticent.grouping.guided import guided
from reticent.grouping.mixed_blocks import completed, mixed_cut
from reticent.grouping.network import Network, no_network
from reticent.grouping.space import Ints, Units
from reticent.grouping.split import split

_PAPER_BLOCK = 16_384
_GUIDED_BLOCK = 8_192
_ONLY_BLOCK = 1_600  # where no annealing follows, and time is what counts
_START_BLOCK = 4_096
_LEAST_K_TO_SPLIT, _MOST_AXES_TO_SPLIT = 8, 6
_LEAST_ROUNDS_WITH_DEMANDS = 5  # the greedy start is further off, and rare values have far to travel
_USUAL_UNITS = 30_000


@dataclass(frozen=True)
class Effort:
    """For a table of the usual size. A smaller one gets more rounds, and a larger one fewer."""

    rounds: int
    work: int  # operations for each unit in each round
    block_groups: int
    first_heat: float = 0.3
    last_heat: float = 0.06
    most_units: float = np.inf  # above which the greedy start must do


EFFORTS = {
    "fast": Effort(rounds=1, work=150, block_groups=256, first_heat=0.1, most_units=200_000),
    "normal": Effort(rounds=10, work=600, block_groups=700),
    "best": Effort(rounds=38, work=1200, block_groups=1000),
}


def sangreea(units: Units, k: int, rng: np.random.Generator, jobs: int | None, network: Network | None = None) -> Ints:
    """Each unit's group, by the paper's method."""
    with announcing_compiles():
        if units.demands or network:
            return _guided_start(units, k, _GUIDED_BLOCK, network, rng, jobs)
        everyone = np.arange(len(units))
        return _in_blocks(units, everyone, k, _PAPER_BLOCK, lambda chosen: greedy(units, chosen, k)[0], rng, jobs)


def refined(units: Units, k: int, effort: Effort, rng: np.random.Generator, jobs: int | None) -> Ints:
    """Each unit's group, by the best method that we have."""
    crowd = np.zeros(len(units), bool) if units.demands else _crowds(units, k)
    active = np.flatnonzero(~crowd)
    rounds = max(1, round(effort.rounds * min(4.0, (_USUAL_UNITS / len(active)) ** 0.5)))
    rounds *= len(units) <= effort.most_units
    rounds = max(rounds, _LEAST_ROUNDS_WITH_DEMANDS) if units.demands else rounds
    heats = np.append(np.geomspace(effort.first_heat, effort.last_heat, rounds), 0.0)
    with announcing_compiles():
        if units.demands:
            labels = _guided_start(units, k, _START_BLOCK, None, rng, jobs)
        else:
            labels = _in_blocks(
                units, active, k, _START_BLOCK if rounds else _ONLY_BLOCK, partial(_start, units, k), rng, jobs
            )
        best, least = labels, np.inf
        for done in range(rounds):
            progress.current().step("Improving the groups", done / rounds)
            labels, loss = _round(units, active, labels, k, effort, (heats[done], heats[done + 1]), rng, jobs)
            if loss < least:
                best, least = labels, loss
            if least == 0:
                break
    everyone = len(active) + units.kinds
    everyone[active] = best
    return _renumbered(everyone)


def _crowds(units: Units, k: int) -> np.ndarray:
    """The units that need no search: where many are equal, all but 2k of them form a group that loses nothing."""
    many = np.flatnonzero(np.bincount(units.kinds)[units.kinds] >= 3 * k)
    order = many[np.argsort(units.kinds[many], kind="stable")]
    crowd, kinds = np.zeros(len(units), bool), units.kinds[order]
    crowd[order[2 * k :]] = kinds[2 * k :] == kinds[: -2 * k]
    return crowd


def _start(units: Units, k: int, chosen: Ints) -> Ints:
    """The greedy grouping of one block, or a top-down one if that is better. It can be with few axes and a large k."""
    order = common_first(units, chosen)
    starts = [greedy(units, chosen[order], k)]
    if k >= _LEAST_K_TO_SPLIT and units.points.shape[1] <= _MOST_AXES_TO_SPLIT:
        starts += [split(units, chosen[order], k, dimensions) for dimensions in (2.5, 4, 8)]
    return min(starts, key=lambda start: start[1])[0][np.argsort(order)]


def _guided_start(
    units: Units, k: int, size: int, network: Network | None, rng: np.random.Generator, jobs: int | None
) -> Ints:
    """Greedy groups that keep to the demands and weigh the network, if there are any."""
    progress.current().step("Forming groups")
    everyone, demands, size = np.arange(len(units)), units.demands, max(size, 8 * k)
    network = network or no_network(len(units))
    if demands:
        blocks = mixed_cut(units, demands, everyone, size, k, rng)
    else:
        blocks = cut(units.points, everyone, units.point_weights, size, k, rng)
    blocks = [rng.permutation(block) for block in blocks]

    def group(task: tuple[Ints, np.random.Generator]) -> Ints:
        block, stream = task
        if len(block) > size:  # even its halves fail the demands
            return np.zeros(len(block), np.int64)
        labels = guided(units, block, k, demands, network)
        return completed(units, demands, block, labels, k, stream) if demands else labels

    return _merged(blocks, in_threads(group, zip(blocks, rng.spawn(len(blocks)), strict=True), jobs))


def _in_blocks(
    units: Units,
    active: Ints,
    k: int,
    size: int,
    group: Callable[[Ints], Ints],
    rng: np.random.Generator,
    jobs: int | None,
) -> Ints:
    """Apply `group` to blocks of the `active` units, each in random order."""
    progress.current().step("Forming groups")
    blocks = [rng.permutation(b) for b in cut(units.points, active, units.point_weights, max(size, 8 * k), k, rng)]
    return _merged(blocks, in_threads(lambda block: group(active[block]), blocks, jobs))


def _round(
    units: Units,
    active: Ints,
    labels: Ints,
    k: int,
    effort: Effort,
    heats: tuple[float, float],
    rng: np.random.Generator,
    jobs: int | None,
) -> tuple[Ints, float]:
    """Deal whole groups into fresh blocks, each by the place of a random member, and anneal each block."""
    by_group = np.argsort(labels, kind="stable")
    sizes = np.bincount(labels)
    starts = np.cumsum(sizes) - sizes
    places = units.points[active[by_group[starts + rng.integers(sizes)]]]
    most = min(effort.block_groups, max(len(sizes) * 2 // 3, 64))  # two blocks at least, for two cores
    blocks, tasks = [], []
    for groups in cut(places, np.arange(len(places)), units.point_weights, most, 2, rng):
        local = np.repeat(np.arange(len(groups)), sizes[groups])
        within = np.arange(len(local)) - (np.cumsum(sizes[groups]) - sizes[groups])[local]
        blocks.append(by_group[starts[groups][local] + within])
        tasks.append((active[blocks[-1]], local, int(rng.integers(2**62))))
    results = in_threads(lambda task: anneal(units, task[0], task[1], k, effort.work, heats, task[2]), tasks, jobs)
    return _merged(blocks, [local for local, _ in results]), sum(loss for _, loss in results)


def _merged(blocks: list[Ints], block_labels: list[Ints]) -> Ints:
    labels, offset = np.zeros(sum(map(len, blocks)), np.int64), 0
    for block, local in zip(blocks, block_labels, strict=True):
        labels[block] = offset + local
        offset += int(local.max()) + 1
    return _renumbered(labels)


def _renumbered(labels: Ints) -> Ints:
    """From 0, with no number left out."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
