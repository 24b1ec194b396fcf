"""Phase I at a given strength, and the search for the strongest that keeps k-means' clusters."""

from dataclasses import dataclass, replace

from reticent.camouflage.analyses import PARTNER, SAMPLES, FeatureMatrix, ari, k_means_from, sample_of
from reticent.camouflage.noise import NoiseBlocks, blocks_for, keyed_draws
from reticent.camouflage.task import DisguiseTask, ScaledColumn, matrix_of
from reticent.core import progress
from reticent.core.arrays import Ints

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
    rows, failures = sample_of(len(task.table), SAMPLES["k-means"], task.seed), 0
    draws = [keyed_draws(secret, task.table.names.index(name), len(task.table))[rows] for name in task.real]
    for strength in _LADDER:
        progress.current().step(f"Perturbing at a strength of {strength:.3f}")
        if strength < _LADDER[-3] * 1.01 or _sample_keeps(task, strength, rows, draws):
            found = perturb(task, secret, strength)
            # Where k-means has near-equal answers, it seldom keeps a margin at any strength.
            if _keeps(task, matrix_of(found.columns), with_margin=failures < _STRICT_TRIES):
                break
            failures += 1
    return found


def _is_enough(task: DisguiseTask, score: float, view: str, with_margin: bool = True) -> bool:
    least = task.options.min_ari
    return score >= (least + (1 - least) * _MARGINS[view] if with_margin else least)


def _keeps(task: DisguiseTask, matrix: FeatureMatrix, with_margin: bool) -> bool:
    scores = ((ari(task.truth(analysis), task.labels(analysis, matrix)), analysis.view) for analysis in PARTNER)
    return all(_is_enough(task, score, view, with_margin) for score, view in scores)


def _sample_keeps(task: DisguiseTask, strength: float, rows: Ints, draws: list[Ints]) -> bool:
    """A quick screen: on a sample of the rows, whether k-means stays with the true clusters if it starts from them."""
    pairs = zip(task.real.values(), draws, strict=True)
    matrix = matrix_of([replace(r, steps=blocks_for(r.steps, strength).turned(r.steps[rows], own)) for r, own in pairs])
    truths = {analysis.view: task.truth(analysis)[rows] for analysis in PARTNER}
    return all(_is_enough(task, ari(truth, k_means_from(truth, matrix, view)), view) for view, truth in truths.items())
