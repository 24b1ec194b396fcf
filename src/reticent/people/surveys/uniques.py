"""The share of a population that is unique, estimated from the sizes of a sample's groups.

Dankar and others (2012) found Pitman's model the best for samples of up to a tenth, and Zayatz's for larger ones.
"""

import math
from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Floats, Ints

LARGEST_FOR_PITMAN = 0.1


@dataclass(frozen=True)
class UniquesEstimate:
    zayatz: float
    pitman: float | None  # None if the model can't be fitted
    fraction: float

    @property
    def estimator(self) -> str:
        return "pitman" if self.fraction <= LARGEST_FOR_PITMAN and self.pitman is not None else "zayatz"

    @property
    def share(self) -> float:
        return float(getattr(self, self.estimator))


def population_uniques(sizes: Ints, fraction: float) -> UniquesEstimate:
    groups = np.bincount(sizes)[1:]  # of 1, 2, 3 people and so on
    sample = int(sizes.sum())
    population = sample / fraction
    return UniquesEstimate(_zayatz(groups, sample, population), _pitman(groups, sample, population), fraction)


def _zayatz(groups: Ints, sample: int, population: float) -> float:
    """The sample's uniques, times the chance that such a one is unique in the population too."""
    if not groups[0]:
        return 0.0
    others = np.arange(1, min(len(groups), population - sample + 1), dtype=np.int64)
    all_unsampled = np.cumprod(np.append(1.0, (population - sample - others + 1) / (population - others)))
    shows_as_one = np.arange(1, len(all_unsampled) + 1) * all_unsampled  # in units of the chance for a unique person
    return float(groups[0] / (groups[: len(shows_as_one)] @ shows_as_one) * groups[0] / sample)


def _pitman(groups: Ints, sample: int, population: float) -> float | None:
    """By maximum likelihood. The model needs some unique rows, some others, and a discount above zero."""
    from scipy import optimize, special

    count = int(groups.sum())
    if not groups[0] or count == sample:
        return None
    sizes = np.flatnonzero(groups) + 1
    groups = groups[sizes - 1]

    def rising(start: float, steps: float | Floats | Ints) -> Floats:
        """The slope in `start` of the logarithm of start (start + 1) ... (start + steps - 1)."""
        return np.asarray(special.digamma(start + steps) - special.digamma(start))

    def slope_in_strength(strength: float, discount: float) -> float:
        return float(rising(strength / discount + 1, count - 1) / discount - rising(strength + 1, sample - 1))

    def best_strength(discount: float) -> float:
        return float(optimize.brentq(slope_in_strength, -discount * (1 - 1e-9), 1e3 * sample, args=(discount,)))

    def slope_in_discount(discount: float) -> float:
        ratio = best_strength(discount) / discount
        return float(
            (count - 1 - ratio * rising(ratio + 1, count - 1)) / discount - groups @ rising(1 - discount, sizes - 1)
        )

    try:
        discount = optimize.brentq(slope_in_discount, 1e-3, 1 - 1e-6)
        strength = best_strength(discount)
    except ValueError:  # the likelihood is highest at an end of the range
        return None
    share = math.exp(math.lgamma(strength + 1) - math.lgamma(strength + discount)) * population ** (discount - 1)
    return share if share <= 1 else None
