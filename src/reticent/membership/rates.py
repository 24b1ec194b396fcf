"""How well scores tell training rows from others, and how sure that is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import betainc, ndtri
from scipy.stats import binom
from sklearn.metrics import auc, roc_curve

from reticent.core.arrays import Floats, Ints, Mask

ALARMS, STRICT_ALARMS = 0.01, 0.001
TAIL = 0.025  # the chance that the truth lies above an interval, or below it
_LEAST_MEMBERS = 20


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Rates:
    auc: Estimate
    leak: Estimate | None  # the share of training rows found at ALARMS; None with too few rows
    strict_leak: Estimate | None  # at STRICT_ALARMS
    curve: tuple[Floats, Floats]  # false alarms, and the share found


def rates_of(scores: Floats, members: Mask, owners: Ints, tail: float = TAIL, rivals: int = 1) -> Rates:
    """`rivals` counts the tests of which the strongest will be taken: one of many is high by chance more often."""
    alarms, found, _ = roc_curve(members, scores, drop_intermediate=False)
    sizes, tails = (effective_count(owners[members]), effective_count(owners[~members])), (tail / rivals, tail)
    leak, strict_leak = (_found_at(level, alarms, found, sizes, tails) for level in (ALARMS, STRICT_ALARMS))
    shown = np.geomspace(min(0.5, max(1e-4, 1 / (~members).sum())), 1, 120)
    return Rates(_area(auc(alarms, found), sizes, tails), leak, strict_leak, (shown, np.interp(shown, alarms, found)))


def strongest(tests: Sequence[Rates]) -> Rates:
    """Each figure from the test that makes it highest."""

    def highest(estimates: list[Estimate | None]) -> Estimate | None:
        known = [(e.value, e.low, e.high) for e in estimates if e]
        return Estimate(*map(float, np.max(known, axis=0))) if known else None

    area = highest([test.auc for test in tests])
    assert area is not None
    curve = tests[0].curve[0], np.max([test.curve[1] for test in tests], axis=0)
    return Rates(area, highest([test.leak for test in tests]), highest([test.strict_leak for test in tests]), curve)


def effective_count(owners: Ints) -> int:
    """How many independent rows these are worth, if all the rows of a person stand or fall together (Kish)."""
    sizes = np.unique(owners, return_counts=True)[1]
    return int(sizes.sum() ** 2 // (sizes**2).sum())


def _area(value: float, sizes: tuple[int, int], tails: tuple[float, float]) -> Estimate:
    """Newcombe's score interval, with the variance of Hanley and McNeil."""

    def spread(truth: float) -> float:
        shape = (1 - truth) / (2 - truth) + truth / (1 + truth)
        return float(np.sqrt(truth * (1 - truth) * (1 + (sum(sizes) / 2 - 1) * shape) / (sizes[0] * sizes[1])))

    inner = min(max(float(value), 1e-9), 1 - 1e-9)
    low = brentq(lambda truth: truth - ndtri(tails[0]) * spread(truth) - inner, 0, inner)
    high = brentq(lambda truth: truth + ndtri(tails[1]) * spread(truth) - inner, inner, 1)
    return Estimate(float(value), min(low, float(value)), max(high, float(value)))


def _found_at(
    level: float, alarms: Floats, found: Floats, sizes: tuple[int, int], tails: tuple[float, float]
) -> Estimate | None:
    """Interpolating the curve counts a block of tied scores in proportion.

    The interval covers two doubts. The number of test rows beyond the true threshold is binomial, which leaves the
    threshold's place uncertain. And at each place, the share found has a Clopper-Pearson interval.
    """
    members, others = sizes
    if others * level < 1 or members < _LEAST_MEMBERS:
        return None
    value = float(np.interp(level, alarms, found))
    counts = np.arange(int(binom.ppf(1e-7, others, level)), int(binom.isf(1e-7, others, level)) + 1)
    chances = binom.pmf(counts, others, level)
    least = members * np.interp(counts / others - 1e-12, alarms, found, left=0)
    most = members * np.interp((counts + 1) / others - 1e-12, alarms, found)

    def quantile(hits: Floats, misses: Floats, share: float) -> float:
        shapes = np.maximum(hits, 1e-12), np.maximum(misses, 1e-12)
        return float(brentq(lambda rate: chances @ betainc(*shapes, rate) / chances.sum() - share, 0, 1, xtol=1e-9))

    low, high = quantile(least, members - least + 1, tails[0]), quantile(most + 1, members - most, 1 - tails[1])
    return Estimate(value, min(round(low, 8), value), max(round(high, 8), value))
