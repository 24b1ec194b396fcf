"""Train the models on each scenario, and score them twice, with intervals from resampling the test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from reticent.core import Message
from reticent.core.arrays import Floats, Ints
from reticent.core.cluster import spread
from reticent.learners.recipes import blaming, one_thread, one_thread_each, without_warnings
from reticent.learners.weights import fit_weighted
from reticent.workflows.impact.features import Matrix
from reticent.workflows.impact.scenarios import Rows, Scenario
from reticent.workflows.impact.study import ImpactStudy

WAYS = ("altered", "untouched")
_RESAMPLES = 300


@dataclass(frozen=True)
class Scored:
    about: dict[str, Any]
    # For each way and model: precision, recall and F1, or in a regression MAE, RMSE and R². Each is taken on the test
    # rows, and then on each resample. NaN if undefined.
    scores: dict[str, dict[str, Floats]]

    def score(self, way: str = "untouched") -> Floats:
        """F1 or R², as the mean of the models."""
        return np.asarray(np.mean([scores[2] for scores in self.scores[way].values()], axis=0))


def interval(values: Floats) -> list[float] | None:
    """95%, from a figure followed by its resamples."""
    return None if np.isnan(values[0]) else np.nanquantile(values, [0.025, 0.975]).tolist()


def figure(values: Floats) -> float | None:
    return None if np.isnan(values[0]) else float(values[0])


def score_all(
    study: ImpactStudy, scenarios: Sequence[Scenario], models: Mapping[str, Any], seed: int, jobs: int | None
) -> list[Scored]:
    """Every scenario meets the same resamples of the untouched rows, so that their differences have intervals too."""
    untouched = Rows(study.matrices[1], study.outcomes[study.test])
    weights = _resamples(study.owners[study.test], seed)

    def work(place: int) -> Scored:
        scenario = scenarios[place]
        training, altered = scenario.make()
        tests = [untouched.matrix, *([altered.matrix] if isinstance(altered, Rows) else [])]
        scores: dict[str, dict[str, Floats]] = {way: {} for way in WAYS}
        for name, model in models.items():
            with one_thread(), blaming(Message("model_fails_on_table", name=name, table="the table")):
                answers = predictions(model, training, tests)
                if scenario.whole:
                    answers[0] = predictions(model, scenario.whole, tests[:1])[0]
            scores["untouched"][name] = _scores(study, untouched.outcomes, answers[0], weights)
            if isinstance(altered, Rows):
                own = _resamples(np.arange(len(altered.outcomes)), seed)
                scores["altered"][name] = _scores(study, altered.outcomes, answers[1], own)
            else:
                scores["altered"][name] = _scores(study, untouched.outcomes, answers[0], weights * altered)
        return Scored(scenario.about, scores)

    with without_warnings(), one_thread_each():
        return spread(work, range(len(scenarios)), jobs, "Training")


def predictions(model: Any, training: Rows, tests: Sequence[Matrix]) -> list[NDArray[Any]]:
    """With one outcome left, a model can only name that. With no rows, it names no class."""
    outcomes = np.unique(training.outcomes)
    if len(outcomes) < 2:
        return [np.full(len(test), outcomes[0] if len(outcomes) else -1) for test in tests]
    # A forest depends on the order of its rows. In this one, the same rows give the same model however they came.
    keys = np.einsum("ij,j->i", training.matrix, np.random.default_rng(0).random(training.matrix.shape[1]))
    order = np.lexsort([training.outcomes, keys.round(9)])
    rows = training.taken(order)
    fitted = fit_weighted(clone(model), rows.matrix, rows.outcomes, rows.weights)
    return [fitted.predict(test) for test in tests]


def _resamples(owners: Ints, seed: int) -> NDArray[np.float32]:
    """How often each row counts: once, and then as often as its person is drawn."""
    people = np.unique(owners, return_inverse=True)[1]
    draws = np.random.default_rng(seed).poisson(1, (_RESAMPLES, people.max() + 1)).astype(np.float32)
    return np.vstack([np.ones(len(owners), np.float32), draws[:, people]])


def _scores(study: ImpactStudy, truth: NDArray[Any], answers: NDArray[Any], weights: NDArray[np.float32]) -> Floats:
    if study.target.is_regression:
        return _regression_scores(truth, answers, weights)
    return _class_scores(study, truth, answers, weights)


def _regression_scores(truth: Floats, answers: Floats, weights: NDArray[np.float32]) -> Floats:
    errors, centred = answers - truth, truth - truth.mean()
    terms = np.column_stack([np.ones(len(truth)), abs(errors), errors**2, centred, centred**2])
    count, *sums = (weights @ terms).T
    with np.errstate(invalid="ignore", divide="ignore"):
        absolute, square, mean, second = (total / count for total in sums)
        variance = np.where(second - mean**2 > 1e-9 * second, second - mean**2, np.nan)
        return np.stack([absolute, np.sqrt(square), 1 - square / variance])


def _class_scores(study: ImpactStudy, truth: Ints, answers: Ints, weights: NDArray[np.float32]) -> Floats:
    """Of the positive class if there are two, or else the mean over the classes that the test rows have."""
    classes = np.array([study.positive]) if len(study.target.classes) == 2 else np.arange(len(study.target.classes))
    is_true, is_named = truth[:, None] == classes, answers[:, None] == classes
    right, true, named = (
        np.asarray(weights @ held.astype(np.float32), float) for held in (is_true & is_named, is_true, is_named)
    )
    each = np.stack([right / named.clip(1), right / true.clip(1), 2 * right / (true + named).clip(1)])
    with np.errstate(invalid="ignore"):
        return np.asarray((each * (true > 0)).sum(axis=2) / (true > 0).sum(axis=1))
