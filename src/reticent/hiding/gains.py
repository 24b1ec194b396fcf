"""Gain ratios, as both papers report them."""

import numpy as np
from scipy.special import entr

from reticent.core.arrays import Floats
from reticent.learners.dataset import Dataset


def gain_ratios(data: Dataset) -> Floats:
    """Of each feature, on its known values: with a branch for each category, or at a number's best cut by gain."""
    ratios = np.zeros(len(data.features))
    for place, (feature, values) in enumerate(zip(data.features, data.values, strict=True)):
        known = ~np.isnan(values)
        levels, codes = np.unique(values[known], return_inverse=True)
        if len(levels) < 2:
            continue
        counts = np.zeros((len(levels), len(data.classes)))
        np.add.at(counts, (codes, data.labels[known]), 1)
        left = counts.cumsum(axis=0)[:-1]
        splits = counts[None] if feature.kind == "category" else np.stack([left, counts.sum(axis=0) - left], axis=1)
        after = _information(splits).sum(axis=1)
        gain = max(float(_information(counts.sum(axis=0)) - after.min()), 0.0)
        ratios[place] = round(gain / float(_information(splits[after.argmin()].sum(axis=1))), 12)
    return ratios


def usability(before: Floats, after: Floats) -> tuple[float | None, float]:
    """The RCRH paper's root mean square of relative changes, as a fraction, and the mean absolute change.

    The first explodes where a gain was near 0, and leaves out those that were 0.
    """
    relative = ((before - after) / np.where(before > 0, before, 1))[before > 0]
    return float(np.sqrt(np.mean(relative**2))) if len(relative) else None, float(np.mean(abs(before - after)))


def _information(counts: Floats) -> Floats:
    """The entropy along the last axis, times the total."""
    return np.asarray(entr(counts).sum(axis=-1) - entr(counts.sum(axis=-1)))
