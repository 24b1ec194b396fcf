"""Phase II by default: columns that carry a false clustering, dealt evenly within the true one.

There are two families of decoys. The larger holds the false clusters. The smaller holds groups that cross those, so
that asking for more clusters finds more false ones. It also borrows its noise from the real columns' scatter within
their clusters, so that a split of the columns by correlation leaves the real ones with this family.
"""

from dataclasses import replace

import numpy as np

from reticent.camouflage.analyses import ROUTINE, Analysis, FeatureMatrix, ari
from reticent.camouflage.steps import StepCounts
from reticent.camouflage.task import DisguiseTask, ScaledColumn, matrix_of
from reticent.core import progress
from reticent.core.arrays import Floats, Ints

_PER_COLUMN, _LEAST = 3, 6
_SMALLER_FAMILY = 0.4  # of the decoys
_SIGNAL = 0.9  # of a decoy's variance
_BORROWED = 0.7  # the weight of a real column's scatter in the smaller family's noise
_ATTEMPTS = 7


def recovered(task: DisguiseTask, analysis: Analysis, labels: Ints) -> float:
    """The ARI with the same analysis of the original. A dropped decoy leaves all its columns, so that counts too."""
    alike = [analysis, replace(analysis, view="released")] if analysis.view == "dropped" else [analysis]
    return max(ari(task.truth(other), labels) for other in alike)


def best_decoys(task: DisguiseTask, real: list[ScaledColumn], rng: np.random.Generator) -> list[ScaledColumn]:
    """Draw again, and then draw more, until the routine analyses stay well under the limit."""
    matrix = matrix_of(real)
    fixed = task.options.decoys or len(task.decoy_names)
    usual = max(_PER_COLUMN * len(matrix.varied), _LEAST)
    best: tuple[float, list[ScaledColumn]] = (np.inf, [])
    for attempt in range(_ATTEMPTS):
        progress.current().step("Making decoys")
        decoys = _draw(task, real, matrix, fixed or usual + usual * max(attempt - 2, 0) // 3, rng)
        whole = matrix_of(real + decoys)
        worst = max(recovered(task, analysis, task.labels(analysis, whole)) for analysis in ROUTINE)
        best = min(best, (worst, decoys), key=lambda pair: pair[0])
        if best[0] <= task.options.max_ari * (0.5 if attempt < 4 else 0.9):
            break
    return best[1]


def _draw(
    task: DisguiseTask, real: list[ScaledColumn], matrix: FeatureMatrix, count: int, rng: np.random.Generator
) -> list[ScaledColumn]:
    strata = [task.truth(analysis) for analysis in ROUTINE if analysis.view != "dropped"]
    crossing = max(task.options.clusters, 3)
    dealt = np.empty(len(matrix), np.int64)
    dealt[np.lexsort([rng.random(len(matrix)), *strata])] = np.arange(len(matrix))
    smaller = int(_SMALLER_FAMILY * count) if count >= 2.5 * len(matrix.varied) else 0
    decoys = []
    for place in _models(matrix, count - smaller, rng):
        decoys.append(_decoy(real[place], dealt % task.options.clusters, rng.normal(size=len(matrix)), rng))
    for place in _models(matrix, smaller, rng):
        column, clusters = matrix.points[:, place], strata[1]
        scatter = _standard(column - (np.bincount(clusters, column) / np.bincount(clusters))[clusters])
        noise = _BORROWED * rng.choice([-1, 1]) * scatter + (1 - _BORROWED) * rng.normal(size=len(matrix))
        decoys.append(_decoy(real[place], dealt // task.options.clusters % crossing, noise, rng))
    return decoys


def _models(matrix: FeatureMatrix, count: int, rng: np.random.Generator) -> list[int]:
    """The real columns that the decoys look like: each once, and then those that weigh most in a raw distance."""
    varied = matrix.varied if len(matrix.varied) else np.arange(len(matrix.spreads))
    places = sorted(rng.permutation(varied).tolist(), key=lambda place: -matrix.spreads[place])[:count]
    while len(places) < count:
        uses = np.bincount(places, minlength=len(matrix.spreads))
        places.append(int(varied[(matrix.spreads[varied] ** 2 / uses[varied]).argmax()]))
    return places


def _decoy(model: ScaledColumn, groups: Ints, noise: Floats, rng: np.random.Generator) -> ScaledColumn:
    """Values resampled from the model, handed out in the order of a noisy group centre.

    It has the model's very gaps: if only the real columns shared theirs, that would point them out.
    """
    centres = rng.permutation(groups.max() + 1).astype(float)
    score = np.sqrt(_SIGNAL) * _standard(centres[groups]) + np.sqrt(1 - _SIGNAL) * _standard(noise)
    counts = np.empty(len(groups), np.int64)
    counts[score.argsort()] = np.sort(rng.choice(model.steps.counts[~model.steps.gaps], len(groups)))
    return replace(model, steps=StepCounts(np.where(model.steps.gaps, 0, counts), model.steps.gaps))


def _standard(values: Floats) -> Floats:
    return (values - float(values.mean())) / (float(values.std()) or 1)
