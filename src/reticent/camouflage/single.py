"""The paper's method: centroid linkage, noise that shrinks until the clusters stay, and one column that widens."""

from dataclasses import replace

import numpy as np

from reticent.camouflage.analyses import CENTROID, rate_of_change
from reticent.camouflage.perturbing import Perturbation, perturb
from reticent.camouflage.steps import fit_steps
from reticent.camouflage.task import DisguiseTask, ScaledColumn, matrix_of
from reticent.core import progress

_LARGEST = 1e308
_DRAWS = 5  # of the noise, at each width


def _change(task: DisguiseTask, columns: list[ScaledColumn]) -> float:
    return rate_of_change(task.truth(CENTROID), task.labels(CENTROID, matrix_of(columns)))


def first_phase(task: DisguiseTask, secret: bytes) -> Perturbation:
    """The last attempt is given even if it fails, for the check to measure."""
    for attempt in range(1, task.options.tt + 1):
        progress.current().step("Perturbing", attempt / task.options.tt)
        perturbed = perturb(task, secret, task.options.r**attempt)
        if _change(task, perturbed.columns) < task.options.tr1:
            break
    return perturbed


def second_phase(task: DisguiseTask, perturbed: Perturbation, rng: np.random.Generator) -> tuple[ScaledColumn, float]:
    """The noise column that changed the most clusters, and the width q of its range."""
    low = min(float(np.nanmin(column.values)) for column in perturbed.columns)
    width = task.options.q or max(float(np.nanmax(column.values)) for column in perturbed.columns) - low
    model = max(perturbed.columns, key=lambda column: column.scale.decimals)
    stored = "text" if model.type == "text" else "float64"
    tried: list[tuple[float, ScaledColumn, float]] = []
    for draw in range(task.options.tt * _DRAWS):
        progress.current().step("Adding the noise column", draw / task.options.tt / _DRAWS)
        width = min(width, _LARGEST, _LARGEST - low if low < _LARGEST else width)
        scale, steps = fit_steps(np.minimum(low + width * rng.random(len(task.table)), _LARGEST), model.scale.decimals)
        noise = ScaledColumn(replace(model.scale, decimals=scale.decimals), steps, stored)
        change = _change(task, [*perturbed.columns, noise])
        tried = [max([*tried, (change, noise, width)], key=lambda one: one[0])]
        if change > task.options.tr2:
            break
        if draw % _DRAWS == _DRAWS - 1:
            width *= 1 + perturbed.strength
    return tried[0][1:]
