"""Phase I at a given strength, and the search for the strongest that keeps k-means' clusters."""

from dataclasses import dataclass, replace

from reticent.camouflage.analyses import PARTNER, SAMPLES, ari, k_means_from, sample_of
from reticent.camouflage.noise import NoiseBlocks, blocks_for, keyed_draws
from reticent.camouflage.task import DisguiseTask, ScaledColumn, matrix_of
from reticent.core import progress

_LADDER = [0.75**rung for rung in range(25)] + [3e-4, 1e-4, 1e-5, 1e-7, 1e-12]
# Of the way from the limit to 1, since the partner's k-means will start from other rows than ours.
_MARGINS = {"released": 0.7, "standardised": 0.4}
_STRICT_TRIES = 4


@dataclass(frozen=True)
class Perturbation:
    strength: float
    blocks: dict[str, NoiseBlocks]
    columns: list[ScaledColumn]  # in the order of the task's


def perturb(task: DisguiseTask, secret: bytes, strength: float) -> Perturbation:
    blocks, columns = {}, []
    for name, real in task.real.items():
        blocks[name] = blocks_for(real.steps, strength)
        draws = keyed_draws(secret, task.table.names.index(name), len(task.table))
        columns.append(replace(real, steps=blocks[name].turned(real.steps, draws)))
    return Perturbation(strength, blocks, columns)


def strongest(task: DisguiseTask, secret: bytes) -> Perturbation:
    """The first strength that keeps the clusters with a margin; failing that, the last one tried."""
    screen, least, failures = _SampleScreen(task, secret), task.options.min_ari, 0
    for strength in _LADDER:
        progress.current().step(f"Perturbing at a strength of {strength:.3f}")
        if strength < _LADDER[-3] * 1.01 or screen.stays(strength, least):
            found = perturb(task, secret, strength)
            # Where k-means has near-equal answers, it seldom keeps a margin at any strength.
            if _keeps(task, found, least, failures < _STRICT_TRIES):
                break
            failures += 1
    return found


def _keeps(task: DisguiseTask, perturbed: Perturbation, least: float, with_margin: bool) -> bool:
    matrix = matrix_of(perturbed.columns)
    return all(
        ari(task.truth(analysis), task.labels(analysis, matrix))
        >= least + (1 - least) * _MARGINS[analysis.view] * with_margin
        for analysis in PARTNER
    )


class _SampleScreen:
    """A quick screen: on a sample of the rows, whether k-means stays with the true clusters if it starts from them."""

    def __init__(self, task: DisguiseTask, secret: bytes) -> None:
        self.task, self.rows = task, sample_of(len(task.table), SAMPLES["k-means"], task.seed)
        places = [task.table.names.index(name) for name in task.real]
        self.draws = [keyed_draws(secret, place, len(task.table))[self.rows] for place in places]

    def stays(self, strength: float, least: float) -> bool:
        pairs = zip(self.task.real.values(), self.draws, strict=True)
        matrix = matrix_of(
            [replace(r, steps=blocks_for(r.steps, strength).turned(r.steps[self.rows], draws)) for r, draws in pairs]
        )
        truths = {analysis.view: self.task.truth(analysis)[self.rows] for analysis in PARTNER}
        return all(
            ari(truth, k_means_from(truth, matrix, view)) >= least + _MARGINS[view] * (1 - least)
            for view, truth in truths.items()
        )
