"""What a logistic regression on a balanced release would get wrong, for each passed column with two values.

Matching counts leaves the coefficients of small categories some standard errors off. So the original's regression on
the quasi-identifiers is fitted once. A release has the same coefficients if, in each bin of each column, that model's
residuals add up to what they do in the original. Those sums are the regression's *scores*.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import inlined

_MOST_FITTED, _PASSES, _RIDGE = 50_000, 6, 0.5
_WEIGHT = 250.0  # of a score that is one standard error off, against one miscounted row


class Scores(NamedTuple):
    """The first axis of each array but `cells` is the outcome."""

    cells: NDArray[np.int32]  # for each row and quasi-identifier, its place in the next three
    coefficients: Floats
    excess: Floats  # of the release's score over the original's
    weights: Floats
    positives: Floats  # in each group
    logits: Floats  # of each group's published values


def scores_of(bins: Sequence[Ints], outcomes: Sequence[Ints], labels: Ints, donors: Ints) -> Scores:
    """`donors` has the row whose quasi-identifiers each group shows at the start."""
    offsets = np.cumsum([0, *(column.max() + 1 for column in bins)])
    cells, size = np.column_stack(bins) + offsets[:-1], offsets[-1]
    coefficients, excess, weights = (np.zeros((len(outcomes), size)) for _ in range(3))
    positives, logits = (np.zeros((len(outcomes), len(donors))) for _ in range(2))
    for place, outcome in enumerate(outcomes):
        sample = slice(None, None, -(-len(outcome) // _MOST_FITTED))
        coefficients[place] = _fitted(cells[sample].T.copy(), outcome[sample], size)
        true = coefficients[place][cells].sum(axis=1)
        positives[place], logits[place] = np.bincount(labels, outcome), true[donors]
        chances, shown = _chance(true), positives[place] - np.bincount(labels) * _chance(logits[place])
        for column in cells.T:
            excess[place] += np.bincount(column[donors], shown, size) - np.bincount(column, outcome - chances, size)
            weights[place] += np.bincount(column, chances * (1 - chances), size)
    return Scores(cells.astype(np.int32), coefficients, excess, _WEIGHT / (weights + _RIDGE), positives, logits)


def _chance(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


def _fitted(columns: Ints, outcome: Ints, size: int) -> Floats:
    """By Newton's steps on one column at a time. A rough fit will do, since both tables are scored with it."""
    coefficients, logits = (
        np.zeros(size),
        np.full(len(outcome), math.log((outcome.sum() + 1) / ((1 - outcome).sum() + 1))),
    )
    intercept = logits[0]
    for column in (column for _ in range(_PASSES) for column in columns):
        chances, own = _chance(logits), slice(column.min(), column.max() + 1)
        slopes = np.bincount(column, outcome - chances, size) - _RIDGE * coefficients
        steps = np.clip(slopes / (np.bincount(column, chances * (1 - chances), size) + _RIDGE), -1.5, 1.5)
        coefficients[own] += steps[own]
        logits += steps[column]
    return np.asarray(coefficients + intercept / len(columns))


@inlined
def _add(scores: Scores, outcome: int, cell: int, residual: float, is_real: bool) -> float:
    before = scores.excess[outcome, cell]
    if is_real:
        scores.excess[outcome, cell] = before + residual
    return scores.weights[outcome, cell] * residual * (2 * before + residual)  # type: ignore[no-any-return]


@inlined
def shift_scores(scores: Scores, group: int, size: int, old: Ints, new: Ints, is_real: bool) -> float:
    """The rise in error if a group goes from the `old` cells to the `new`."""
    rise = 0.0
    for outcome in range(len(scores.logits)):
        logit = after = scores.logits[outcome, group]
        for column in range(len(old)):
            after += scores.coefficients[outcome, new[column]] - scores.coefficients[outcome, old[column]]
        was = scores.positives[outcome, group] - size / (1 + math.exp(min(-logit, 50.0)))
        now = scores.positives[outcome, group] - size / (1 + math.exp(min(-after, 50.0)))
        for column in range(len(old)):
            if old[column] == new[column]:
                rise += _add(scores, outcome, old[column], now - was, is_real)
            else:
                rise += _add(scores, outcome, old[column], -was, is_real)
                rise += _add(scores, outcome, new[column], now, is_real)
        if is_real:
            scores.logits[outcome, group] = after
    return rise
