"""The paper's method: centroid linkage, noise that shrinks until the clusters stay, and one column that widens."""

from dataclasses import replace

import numpy as np

from reticent.camouflage.analyses import CENTROID, rate_of_change
from reticent.camouflage.perturbing import Perturbed, perturb
from reticent.camouflage.steps import fit_steps
from reticent.camouflage.task import Numbers, Single, Task, cloud_from
from reticent.core import progress

_LARGEST = 1e308
_DRAWS = 5  # of the noise, at each width


def _change(task: Task, columns: list[Numbers]) -> float:
    return rate_of_change(task.truth(CENTROID), task.labels(CENTROID, cloud_from(columns)))


def first_phase(task: Task, secret: bytes, settings: Single) -> Perturbed:
    """The last attempt is given even if it fails, for the check to measure."""
    for attempt in range(1, settings.tt + 1):
        progress.current().step("Perturbing", attempt / settings.tt)
        perturbed = perturb(task, secret, settings.r**attempt)
        if _change(task, perturbed.columns) < settings.tr1:
            break
    return perturbed


def second_phase(task: Task, perturbed: Perturbed, settings: Single, rng: np.random.Generator) -> tuple[Numbers, float]:
    """The noise column that changed the most clusters, and the width q of its range."""
    low = min(float(np.nanmin(column.values)) for column in perturbed.columns)
    width = settings.q or max(float(np.nanmax(column.values)) for column in perturbed.columns) - low
    model = max(perturbed.columns, key=lambda column: column.scale.decimals)
    stored = "text" if model.type == "text" else "float64"
    tried: list[tuple[float, Numbers, float]] = []
    for draw in range(settings.tt * _DRAWS):
        progress.current().step("Adding the noise column", draw / settings.tt / _DRAWS)
        width = min(width, _LARGEST, _LARGEST - low if low < _LARGEST else width)
        scale, steps = fit_steps(np.minimum(low + width * rng.random(len(task.table)), _LARGEST), model.scale.decimals)
        noise = Numbers(replace(model.scale, decimals=scale.decimals), steps, stored)
        change = _change(task, [*perturbed.columns, noise])
        tried = [max([*tried, (change, noise, width)], key=lambda one: one[0])]
        if change > settings.tr2:
            break
        width *= 1 + perturbed.strength * (draw % _DRAWS == _DRAWS - 1)
    return tried[0][1:]
