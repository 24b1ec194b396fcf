"""Linear and logistic regression by Newton's method, with 95% intervals. The rows are taken a block at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, ndtri, stdtrit

from reticent.core.arrays import Floats, Mask

_BLOCK_CELLS, _MOST_STEPS, _ALIASED = 2**21, 50, 1e-11


@dataclass(frozen=True)
class Coefficients:
    """NaN for a term that the rows don't determine: it repeats other terms, or tells the outcome perfectly."""

    values: Floats
    lows: Floats
    highs: Floats
    rows: int


def fit(design: Any, outcome: Floats, weights: Floats | None, is_logistic: bool) -> Coefficients:
    """`design` is a sparse matrix by rows. With sampling weights, the intervals are the sandwich's (HC1)."""
    rows, width = design.shape
    values, margins = np.full((2, width), np.nan)
    own = np.ones(rows) if weights is None or not rows else weights / weights.mean()
    is_kept = _independent(_gram(design, own))
    design, freedom = design[:, is_kept], rows - int(is_kept.sum())
    if freedom > 0 and is_kept.any():
        found, is_settled, residuals, inverse = _newton(design, outcome, own, is_logistic)
        if weights is not None:
            covariance = inverse @ _gram(design, (own * residuals) ** 2) @ inverse * rows / freedom
        else:
            covariance = inverse if is_logistic else inverse * (residuals @ residuals) / freedom
        factor = ndtri(0.975) if is_logistic else stdtrit(freedom, 0.975)
        values[is_kept] = np.where(is_settled, found, np.nan)
        margins[is_kept] = factor * np.sqrt(np.diag(covariance).clip(0))
    return Coefficients(values, values - margins, values + margins, rows)


def _newton(design: Any, outcome: Floats, weights: Floats, is_logistic: bool) -> tuple[Floats, Mask, Floats, Floats]:
    """Gives the coefficients, which of them have settled, the residuals, and the inverse of the information.

    A linear fit takes three steps, since the later ones take out the first one's rounding.
    """
    found, inverse = np.zeros(design.shape[1]), np.zeros(0)
    for steps in range(_MOST_STEPS if is_logistic else 3):
        fitted = expit(design @ found) if is_logistic else design @ found
        if is_logistic or not steps:
            inverse = _inverse(_gram(design, weights * fitted * (1 - fitted) if is_logistic else weights))
        score = design.T @ (weights * (outcome - fitted))
        step = inverse @ score
        found += step
        if is_logistic and step @ score < 1e-9 and steps and np.abs(design @ step).max() > 0.5:
            break  # all that still moves is on its way to infinity
        if is_logistic and step @ score < 1e-16:
            break
    sizes = abs(design).max(axis=0).toarray().ravel()
    is_settled = np.abs(step) * sizes < (1e-3 if is_logistic else np.inf)
    return found, is_settled, outcome - fitted, inverse


def _blocks(design: Any) -> Iterator[slice]:
    size = max(_BLOCK_CELLS // max(design.shape[1], 1), 1)
    return (slice(start, start + size) for start in range(0, design.shape[0], size))


def _gram(design: Any, weights: Floats) -> Floats:
    total = np.zeros((design.shape[1],) * 2)
    for block in _blocks(design):
        scaled = design[block].toarray() * np.sqrt(weights[block, None])
        total += scaled.T @ scaled
    return total


def _unit_diagonal(gram: Floats) -> tuple[Floats, Floats]:
    sizes = np.sqrt(np.diag(gram))
    scales = np.outer(*[np.where(sizes > 0, sizes, 1.0)] * 2)
    return gram / scales, scales


def _inverse(gram: Floats) -> Floats:
    scaled, scales = _unit_diagonal(gram)
    return np.asarray(np.linalg.pinv(scaled, rtol=1e-15, hermitian=True) / scales)


def _independent(gram: Floats) -> Mask:
    """The columns that the earlier ones don't give, as R keeps them."""
    rest, is_kept = _unit_diagonal(gram)[0], np.zeros(len(gram), bool)
    for column in range(len(gram)):
        if rest[column, column] > _ALIASED:
            is_kept[column] = True
            rest -= np.outer(rest[column], rest[column]) / rest[column, column]
    return is_kept
