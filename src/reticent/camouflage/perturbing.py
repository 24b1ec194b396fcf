"""Phase I at a given strength, and the search for the strongest that keeps k-means' clusters."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from reticent.camouflage.analyses import PARTNER, SAMPLES, ari, sample_of
from reticent.camouflage.noise import Blocks, blocks_for, keyed_draws
from reticent.camouflage.task import Numbers, Task, cloud_from
from reticent.core import progress

_LADDER = [0.75**rung for rung in range(25)]  # from 1 down to 0.001
_FAINT = [3e-4, 1e-4, 3e-5, 1e-5]  # for a table in which any more sends k-means to another local optimum
# Of the way from the limit to 1, since the partner's k-means will start from other rows than ours.
_MARGINS = {"released": 0.7, "standardised": 0.4}
_RESTARTS, _LAST_TRIES = 3, 8


@dataclass(frozen=True)
class Perturbed:
    strength: float
    blocks: dict[str, Blocks]
    columns: list[Numbers]  # in the order of the task's


def perturb(task: Task, secret: bytes, strength: float) -> Perturbed:
    blocks, columns = {}, []
    for name, real in task.real.items():
        blocks[name] = blocks_for(real.steps, strength)
        draws = keyed_draws(secret, task.table.names.index(name), len(task.table))
        columns.append(replace(real, steps=blocks[name].turned(real.steps, draws)))
    return Perturbed(strength, blocks, columns)


def strongest(task: Task, secret: bytes, least: float) -> Perturbed:
    """The first strength that keeps the clusters with a margin; failing that, the one that keeps them best."""
    rehearsal, tried = _Rehearsal(task, secret), {}
    for strength in _LADDER:
        progress.current().step(f"Perturbing at a strength of {strength:.3f}")
        tried[strength] = rehearsal.surplus(strength, least)
        if tried[strength] >= 0 and _keeps(task, found := perturb(task, secret, strength), least):
            return found
    for strength in [*sorted(tried, key=lambda strength: -tried[strength])[:_LAST_TRIES], *_FAINT]:
        if _keeps(task, found := perturb(task, secret, strength), least):
            break
    return found


def _keeps(task: Task, perturbed: Perturbed, least: float) -> bool:
    cloud = cloud_from(perturbed.columns)
    return all(ari(task.truth(analysis), task.labels(analysis, cloud)) >= least for analysis in PARTNER)


class _Rehearsal:
    """A sample of the rows, with what k-means finds there from several starts."""

    def __init__(self, task: Task, secret: bytes) -> None:
        self.task, self.seeds = task, [task.seed + restart for restart in range(_RESTARTS)]
        self.rows = sample_of(len(task.table), SAMPLES["k-means"], task.seed)
        places = [task.table.names.index(name) for name in task.real]
        self.draws = [keyed_draws(secret, place, len(task.table))[self.rows] for place in places]
        cloud = task.cloud.rows(self.rows)
        self.truths = {a: [a.labels(cloud, task.clusters, seed) for seed in self.seeds] for a in PARTNER}

    def surplus(self, strength: float, least: float) -> float:
        """By how much the ARI passes its margin, forgiving half of what restarts on the original disagree by."""
        pairs = zip(self.task.real.values(), self.draws, strict=True)
        cloud = cloud_from(
            [replace(r, steps=blocks_for(r.steps, strength).turned(r.steps[self.rows], draws)) for r, draws in pairs]
        )
        worst = 1.0
        for analysis, truths in self.truths.items():
            wobble = 1 - np.mean([ari(*pair) for pair in combinations(truths, 2)])
            goal, scores = least + _MARGINS[analysis.view] * (1 - least), []
            for seed, truth in zip(self.seeds, truths, strict=True):
                scores.append(ari(truth, analysis.labels(cloud, self.task.clusters, seed)))
                if scores[0] + wobble < goal - 0.15:  # far off: no need for more
                    return scores[0] - goal
            worst = min(worst, float(np.mean(scores) + wobble / 2 - goal))
        return worst
