"""Figures with their 95% intervals."""

import math
from typing import Any

import numpy as np

from reticent.core.arrays import Floats, Ints, Mask
from reticent.membership.rates import Estimate, effective_count

Z = 1.959964


def share_of(hits: float, count: int) -> Estimate:
    """Wilson's interval. `hits` may be a sum of chances."""
    share, spread = hits / count, Z**2 / count
    middle = (share + spread / 2) / (1 + spread)
    half = math.sqrt(share * (1 - share) * spread + spread**2 / 4) / (1 + spread)
    return Estimate(share, min(max(middle - half, 0.0), share), max(min(middle + half, 1.0), share))


def mean_chance(chances: Floats | Mask, owners: Ints) -> Estimate | None:
    """The rows of one person count as one piece of evidence. None without rows."""
    if not len(chances):
        return None
    count = effective_count(owners)
    return share_of(min(float(np.mean(chances)), 1.0) * count, count)


def difference(first: Estimate, second: Estimate) -> Estimate:
    """Newcombe's interval. For two shares of the same rows that rise and fall together, it errs wide."""
    value = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, value - below, value + above)


def as_figures(name: str, estimate: Estimate | None) -> dict[str, Any]:
    """Under the keys `name` and `name_interval`."""
    return {name: estimate and estimate.value, f"{name}_interval": estimate and [estimate.low, estimate.high]}
