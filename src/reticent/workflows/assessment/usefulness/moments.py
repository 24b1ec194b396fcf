"""Means and correlations of the number columns, in both tables. Each takes the rows that have its values."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from reticent.core.arrays import Floats
from reticent.tables.options import Kind
from reticent.workflows.assessment.tabulation import Tabulated
from reticent.workflows.assessment.usefulness.weights import Weights

_MOST_CORRELATED, _CHUNK = 60, 50_000


@dataclass(frozen=True)
class Moments:
    """NaN where there are no values, or for a correlation no two different ones."""

    means: list[tuple[str, float, float]]  # the column, the original's and the release's
    deviations: list[tuple[str, float, float]]
    correlations: list[tuple[list[str], float, float]]  # the one that moved most first


def moments_of(columns: Sequence[Tabulated], weights: Weights) -> Moments:
    numeric = [column for column in columns if column.column.source.kind is Kind.NUMBER]
    means, deviations = [], []
    standardised: tuple[list[Floats], list[Floats]] = ([], [])
    with np.errstate(all="ignore"):
        for column in numeric:
            found = []
            for values, own, kept in zip(
                column.numbers(), (weights.original, weights.released), standardised, strict=True
            ):
                shares = np.where(np.isnan(values), 0, own) / own[~np.isnan(values)].sum()
                mean = float(np.nan_to_num(values) @ shares)
                deviation = float(np.sqrt(np.nan_to_num(values - mean) ** 2 @ shares))
                found.append((mean, deviation))
                if len(kept) < _MOST_CORRELATED:
                    is_constant = not np.ptp(values[shares > 0]) if (shares > 0).any() else True
                    kept.append((values - mean) / (np.nan if is_constant else deviation))
            means.append((column.name, found[0][0], found[1][0]))
            deviations.append((column.name, found[0][1], found[1][1]))
        before, after = map(_correlations, standardised, (weights.original, weights.released))
    pairs = [
        ([numeric[one].name, numeric[other].name], float(before[one, other]), float(after[one, other]))
        for one, other in combinations(range(len(before)), 2)
    ]
    return Moments(means, deviations, sorted(pairs, key=lambda pair: -np.nan_to_num(abs(pair[1] - pair[2]))))


def _correlations(columns: list[Floats], weights: Floats) -> Floats:
    """Pearson's, for each pair over the rows that have both."""
    totals, sums, squares, products = np.zeros((4, len(columns), len(columns)))
    for start in range(0, len(weights) if columns else 0, _CHUNK):
        values = np.column_stack([column[start : start + _CHUNK] for column in columns])
        own, is_known, values = weights[start : start + _CHUNK, None], ~np.isnan(values), np.nan_to_num(values)
        totals += (is_known * own).T @ is_known
        sums += (values * own).T @ is_known
        squares += (values**2 * own).T @ is_known
        products += (values * own).T @ values
    variances = squares - sums**2 / totals
    return np.asarray(((products - sums * sums.T / totals) / np.sqrt(variances * variances.T)).clip(-1, 1))
