"""The only three ways in which anything is learned from the data. OpenDP draws the noise, and says what each costs.

Costs are in zero-concentrated differential privacy (Bun and Steinke, 2016), where they add up even if each question
is chosen from the answers before it.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from reticent.core import InputError
from reticent.core.arrays import Floats, Ints
from reticent.core.extras import need_extra

MOST_EPSILON = 200  # OpenDP's conversion overflows far above this. A run that is allowed more spends only so much
_FOR_THRESHOLDS = 0.2  # of delta. The rest goes to the conversion
_ROUNDING = 1 + 1e-9  # on each scale, so that no cost comes out above what was meant


@cache
def opendp() -> Any:
    library = need_extra("opendp.prelude", "synthetic", "Synthetic tables")
    library.enable_features("contrib")
    return library


def epsilon_of(rho: float, delta: float) -> float:
    """By way of a measurement that costs `rho`."""
    dp = opendp()
    stand_in = dp.m.make_gaussian(dp.atom_domain(T="i64"), dp.absolute_distance(T="f64"), (2 * rho) ** -0.5)
    return float(dp.c.make_zCDP_to_approxDP(stand_in).map(1.0).epsilon(delta))


@cache
def _rho_for(epsilon: float, delta: float) -> float:
    return float(
        opendp().binary_search(
            lambda rho: epsilon_of(rho * _ROUNDING, delta) <= epsilon, bounds=(1e-14, float(epsilon))
        )
    )


@dataclass(frozen=True)
class Charge:
    purpose: str
    rho: float
    delta: float = 0.0


@dataclass(frozen=True)
class NoisyCounts:
    counts: Floats
    sigma: float  # of each count's noise


class Accountant:
    """It answers until the budget is spent, and then refuses."""

    def __init__(self, epsilon: float, delta: float) -> None:
        self.threshold_delta, self._conversion_delta = (
            _FOR_THRESHOLDS * delta,
            (1 - _FOR_THRESHOLDS) * delta / _ROUNDING,
        )
        self.rho = _rho_for(min(epsilon, MOST_EPSILON), self._conversion_delta)
        self.charges: list[Charge] = []
        self.rows_each = 1  # the most rows by which two neighbouring tables differ

    @property
    def left(self) -> float:
        return float(Fraction(self.rho) - sum(Fraction(charge.rho) for charge in self.charges))

    def spent(self) -> tuple[float, float]:
        """As epsilon and delta."""
        rho, delta = (math.fsum(getattr(charge, name) for charge in self.charges) for name in ("rho", "delta"))
        return epsilon_of(rho, self._conversion_delta), self._conversion_delta + delta

    def sigma_for(self, rho: float) -> float:
        return _ROUNDING * self.rows_each / math.sqrt(2 * rho)

    def counts(self, purpose: str, counts: Ints, rho: float) -> NoisyCounts:
        """A histogram over cells that are public, or paid for. Each row must be in one cell at most."""
        dp, sigma = opendp(), self.sigma_for(rho)
        gaussian = dp.m.make_gaussian(dp.vector_domain(dp.atom_domain(T="i64")), dp.l2_distance(T="f64"), sigma)
        self._charge(Charge(purpose, gaussian.map(float(self.rows_each))))
        return NoisyCounts(np.array(gaussian(counts.ravel().tolist()), np.float64).reshape(counts.shape), sigma)

    def common(self, purpose: str, counts: Mapping[str, int], rho: float, delta: float) -> dict[str, int]:
        """The keys whose noisy count passes a threshold. That of a single person passes with the chance `delta`."""
        dp, sigma, distance = opendp(), self.sigma_for(rho), (self.rows_each,) * 3
        space = (
            dp.map_domain(dp.atom_domain(T=str), dp.atom_domain(T="i64")),
            dp.l02inf_distance(dp.absolute_distance(T="i64")),
        )

        def above(threshold: int) -> Any:
            return dp.m.make_gaussian_threshold(*space, sigma, threshold)

        least, most = self.rows_each + 1, self.rows_each + 2 + math.ceil(12 * sigma)
        if above(most).map(distance)[1] > delta:
            raise InputError("delta_too_small")
        while least < most:
            middle = (least + most) // 2
            least, most = (least, middle) if above(middle).map(distance)[1] <= delta else (middle + 1, most)
        self._charge(Charge(purpose, *above(most).map(distance)))
        return dict(sorted(above(most)(dict(counts)).items()))

    def best(self, purpose: str, scores: Ints, rho: float) -> int:
        """The exponential mechanism. A row may change each score by 1 at most."""
        dp = opendp()
        space = dp.vector_domain(dp.atom_domain(T="i64")), dp.linf_distance(T="i64")
        noisy_max = dp.m.make_noisy_max(*space, dp.zero_concentrated_divergence(), self.sigma_for(rho))
        self._charge(Charge(purpose, noisy_max.map(self.rows_each)))
        return int(noisy_max(scores.tolist()))

    def _charge(self, charge: Charge) -> None:
        if charge.rho > self.left or math.fsum([charge.delta, *(c.delta for c in self.charges)]) > self.threshold_delta:
            raise RuntimeError(f"The privacy budget does not cover {charge}.")
        self.charges.append(charge)
