"""What has been paid for of one column: its cells with their noisy counts, and the bins in which the model sees them.

A cell is a category, or a range of numbers. The last cell is the gap. A bin joins cells that are too small to relate to
other columns by themselves.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints, sums
from reticent.synthesis.fitting import Marginal
from reticent.synthesis.noise import Accountant

CLEAR = 4  # standard deviations, from which a count is taken for more than noise
_MOST_RANGES, _MOST_CATEGORIES = 32, 64  # bins
_LEAST_BIN = 4  # in standard deviations of a marginal's noise


@dataclass(frozen=True)
class Allowance:
    """What each question about a column may cost."""

    accountant: Accountant
    rho: float
    delta: float
    rows: float  # with noise

    def common(self, purpose: str, keys: pl.Series, least_share: float) -> tuple[dict[str, int], float]:
        """The keys that many rows have, with their noisy counts, and the size of the noise.

        The first rows of each key are left out and added again, which spares most rare keys a draw. That takes no more
        from any count than a row gave to it.
        """
        spared = int(least_share * self.rows)
        counts = keys.to_frame("key").group_by("key").len().filter(pl.col("len") > spared)
        found = self.accountant.common(
            purpose, {key: count - spared for key, count in counts.iter_rows()}, self.rho, self.delta
        )
        return {key: count + spared for key, count in found.items()}, self.accountant.sigma_for(self.rho)


@dataclass(frozen=True)
class Domain:
    masses: Floats  # of each cell. One with none is never drawn
    sigma: float
    is_ordered: bool
    values_in: Callable[
        [Ints, np.random.Generator], pl.Series
    ]  # one for each of these cells, as the column's values are
    is_guess: bool = False  # nothing of the column rose above the noise
    bins: Ints | None = None  # of each cell, or -1


def denoised(counts: Floats, sigma: float) -> Floats:
    """Most counts within the noise are nothing, and cutting off the negative ones alone would leave too much."""
    return np.where(counts > 2 * sigma, counts, 0.3 * counts.clip(min=0))


def gap_mass(count: float, sigma: float, is_allowed: bool | None) -> float:
    """A column without gaps must not get any from the noise."""
    return max(count, 0.0) if is_allowed or (is_allowed is None and count > CLEAR * sigma) else 0.0


def binned(domain: Domain, sigma: float) -> Domain:
    """`sigma` is that of the marginals to come."""
    masses, least = domain.masses[:-1], _LEAST_BIN * sigma
    if domain.is_ordered:
        while (bins := _runs(masses, least)).max(initial=0) >= _MOST_RANGES:
            least = 1.1 * least + masses.sum() / 1000
    else:
        ranks = np.argsort(-masses, kind="stable").argsort()
        bins = np.where(masses > 0, np.minimum(ranks, min(int((masses >= least).sum()), _MOST_CATEGORIES)), -1)
    return replace(domain, bins=np.append(bins, bins.max(initial=-1) + 1 if domain.masses[-1] else -1))


def _runs(masses: Floats, least: float) -> Ints:
    """Neighbouring cells, with `least` together or as near as can be. An empty cell goes with the one before."""
    bins, number, held = np.zeros(len(masses), np.int64), 0, 0.0
    for cell, mass in enumerate(masses.tolist()):
        if mass and (held >= least or (mass >= least and held >= least / 4)):
            number, held = number + 1, 0.0
        bins[cell], held = number, held + mass
    if held < least / 4:
        bins = bins.clip(max=max(number - 1, 0))
    return bins if masses.any() else bins - 1


def one_way(domain: Domain, column: int, rows: float) -> Marginal:
    assert domain.bins is not None
    used = domain.bins >= 0
    counts = sums(domain.bins[used], domain.masses[used])
    return Marginal((column,), counts * rows / counts.sum(), domain.sigma * float(np.sqrt(used.sum() / len(counts))))


def bins_of(domain: Domain, cells: Ints, rng: np.random.Generator) -> Ints:
    """A row in no bin gets one at random, by the paid counts. `cells` has -1 for a row in no cell."""
    assert domain.bins is not None
    bins = np.where(cells < 0, -1, domain.bins[cells])
    bins[bins < 0] = domain.bins[
        rng.choice(len(domain.masses), int((bins < 0).sum()), p=domain.masses / domain.masses.sum())
    ]
    return bins


def drawn_values(domain: Domain, bins: Ints, rng: np.random.Generator) -> pl.Series:
    assert domain.bins is not None
    cells = np.zeros(len(bins), np.int64)
    for number in range(domain.bins.max() + 1):
        rows, own = np.flatnonzero(bins == number), np.flatnonzero(domain.bins == number)
        ends = domain.masses[own].cumsum()
        cells[rng.permutation(rows)] = own[
            ends.searchsorted((np.arange(len(rows)) + rng.random()) / max(len(rows), 1) * ends[-1], "right").clip(
                max=len(own) - 1
            )
        ]
    return domain.values_in(cells, rng)
