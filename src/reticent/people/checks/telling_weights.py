"""Whether the sampling weights give back a region or a stratum that the release blurs or leaves out."""

from collections.abc import Sequence

import numpy as np

from reticent.core.arrays import Ints
from reticent.people.measures.exposure import combine
from reticent.people.surveys.design import first_places
from reticent.people.task import Task

_MOST_ROWS = 50_000
_LEAST_GAIN = 0.5  # of the way from chance to certainty
_STANDARD_DEVIATIONS = 4


def columns_told_by_weights(task: Task, blurred: Sequence[str]) -> dict[str, float]:
    """For each such column, how often the row with the next weight has the same value.

    That finds a weight for each stratum, and also weights that vary within a range for each. Rows of one household
    share much in any case, so one of them stands for all.
    """
    roles, design = task.roles, task.design
    if roles.sampling_weight not in roles.passed or task.options.mean_weights or not np.ptp(design.weights):
        return {}
    rng = np.random.default_rng(0)  # the order of the file must not break ties, as it often follows the regions
    rows = rng.permutation(len(design.people))
    rows = rows[first_places((design.people if design.households is None else design.households)[rows])]
    rows = rng.permutation(rows)[:_MOST_ROWS]
    rows = rows[np.argsort(design.weights[rows], kind="stable")]
    coarsened = [name for name in roles.policies if name != roles.sampling_weight]
    hidden = dict.fromkeys([*blurred, *coarsened, *roles.dropped, *roles.randomised])
    shares = {name: _agreement(combine([task.original.column(name).codes[rows]])) for name in hidden}
    return {name: share for name, share in shares.items() if share}


def _agreement(codes: Ints) -> float:
    """Of neighbours, or 0 where that is too near to chance."""
    pairs, chance = len(codes) - 1, float(((np.bincount(codes) / len(codes)) ** 2).sum())
    share = float((codes[1:] == codes[:-1]).sum() / max(pairs, 1))
    is_clear = (share - chance) ** 2 * pairs > _STANDARD_DEVIATIONS**2 * chance * (1 - chance)
    return share if is_clear and share - chance >= _LEAST_GAIN * (1 - chance) else 0.0
