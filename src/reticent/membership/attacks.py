"""The membership tests. Each gives every row a score, and a higher score says that the model was trained on the row.

`inside[r, i]` says whether reference model r was trained on row i. No test knows which rows the audited model saw.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from reticent.core.arrays import Floats, Ints, Mask
from reticent.membership.answers import Signal

_TINY = 1e-9
_PRIOR_MODELS = 4  # the weight of the typical variance in each row's own


def all_scores(model: Signal, references: Sequence[Signal], inside: Mask, owners: Ints) -> dict[str, Floats]:
    """By every test that these references allow."""
    scores = {"loss": _log_odds(model, 1e-300)}
    if references:
        scores["rmia"] = rmia(model.own, np.array([each.own for each in references]), inside)
        floor = _floor(model)
        own, *others = (_log_odds(s, floor) if s.residual is None else s.residual for s in (model, *references))
        scores["lira"] = lira(own, np.array(others), inside)
        if model.by_tree is not None and all(each.by_tree is not None for each in references):
            scores["rmia-trees"] = rmia(model.by_tree, np.array([each.by_tree for each in references]), inside)
    if len(np.unique(owners)) < len(owners):
        scores["person"] = by_person(scores.get("rmia-trees", scores.get("rmia", scores["loss"])), owners)
    return scores


def rmia(model: Floats, references: Floats, inside: Mask) -> Floats:
    """The log of the model's probability over its mean under references trained with the row and without it."""
    with_row, without_row = _means(references, inside)
    return np.log((model + _TINY) / (np.maximum(with_row + without_row, 0) / 2 + _TINY))


def lira(model: Floats, references: Floats, inside: Mask) -> Floats:
    """The log likelihood ratio of two normal curves. They share a variance for each row, shrunk to the typical one."""
    with_row, without_row = _means(references, inside)
    squares = ((references - np.where(inside, with_row, without_row)) ** 2).sum(axis=0)
    freedom = max(len(references) - 2, 0)
    typical = np.median(squares[squares > 0]) / freedom if freedom and squares.any() else 1.0
    variance = (squares + _PRIOR_MODELS * typical) / (freedom + _PRIOR_MODELS)
    return np.asarray(((model - without_row) ** 2 - (model - with_row) ** 2) / (2 * variance))


def by_person(scores: Floats, owners: Ints) -> Floats:
    """Each row gets the evidence of all its person's rows. Ranks keep one wild score from deciding."""
    people = np.unique(owners, return_inverse=True)[1]
    centred = (rankdata(scores) - 0.5) / len(scores) - 0.5
    return np.asarray((np.bincount(people, centred) / np.sqrt(np.bincount(people)))[people])


def _means(references: Floats, inside: Mask) -> tuple[Floats, Floats]:
    """With each row and without it. Where no reference is on one side, that lies the usual gap from the other."""
    counts = inside.sum(axis=0), (~inside).sum(axis=0)
    with_row = (references * inside).sum(axis=0) / np.maximum(counts[0], 1)
    without_row = (references * ~inside).sum(axis=0) / np.maximum(counts[1], 1)
    gap = references[inside].mean() - references[~inside].mean()
    return np.where(counts[0], with_row, without_row + gap), np.where(counts[1], without_row, with_row - gap)


def _log_odds(signal: Signal, floor: float) -> Floats:
    return np.log(signal.own + floor) - np.log(signal.rest + floor)


def _floor(signal: Signal) -> float:
    """Where a model counts votes, a share of 0 is one step from the next, and not infinitely far."""
    return 0.01 if np.mean((signal.own == 0) | (signal.rest == 0)) > 0.01 else _TINY
