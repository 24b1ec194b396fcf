"""Phase I at a given strength, and the search for the strongest that keeps k-means' clusters."""

from dataclasses import dataclass, replace

from reticent.camouflage.analyses import PARTNER, SAMPLES, ari, sample_of, settled_from
from reticent.camouflage.noise import Blocks, blocks_for, keyed_draws
from reticent.camouflage.task import Numbers, Task, cloud_from
from reticent.core import progress

_LADDER = [0.75**rung for rung in range(25)] + [3e-4, 1e-4, 1e-5, 1e-7, 1e-12]
# Of the way from the limit to 1, since the partner's k-means will start from other rows than ours.
_MARGINS = {"released": 0.7, "standardised": 0.4}
_STRICT_TRIES = 4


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
    """The first strength that keeps the clusters with a margin; failing that, the last one tried."""
    rehearsal, failures = _Rehearsal(task, secret), 0
    for strength in _LADDER:
        progress.current().step(f"Perturbing at a strength of {strength:.3f}")
        if strength < _LADDER[-3] * 1.01 or rehearsal.stays(strength, least):
            found = perturb(task, secret, strength)
            # Where k-means has near-equal answers, it seldom keeps a margin at any strength.
            if _keeps(task, found, least, failures < _STRICT_TRIES):
                break
            failures += 1
    return found


def _keeps(task: Task, perturbed: Perturbed, least: float, with_margin: bool) -> bool:
    cloud = cloud_from(perturbed.columns)
    return all(
        ari(task.truth(analysis), task.labels(analysis, cloud))
        >= least + (1 - least) * _MARGINS[analysis.view] * with_margin
        for analysis in PARTNER
    )


class _Rehearsal:
    """A quick screen: on a sample of the rows, whether k-means stays with the true clusters if it starts from them."""

    def __init__(self, task: Task, secret: bytes) -> None:
        self.task, self.rows = task, sample_of(len(task.table), SAMPLES["k-means"], task.seed)
        places = [task.table.names.index(name) for name in task.real]
        self.draws = [keyed_draws(secret, place, len(task.table))[self.rows] for place in places]

    def stays(self, strength: float, least: float) -> bool:
        pairs = zip(self.task.real.values(), self.draws, strict=True)
        cloud = cloud_from(
            [replace(r, steps=blocks_for(r.steps, strength).turned(r.steps[self.rows], draws)) for r, draws in pairs]
        )
        truths = {analysis.view: self.task.truth(analysis)[self.rows] for analysis in PARTNER}
        return all(
            ari(truth, settled_from(truth, cloud, view)) >= least + _MARGINS[view] * (1 - least)
            for view, truth in truths.items()
        )
