"""Ask a model about rows, and keep what a membership test can use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import Pipeline

from reticent.core.arrays import Floats, Ints
from reticent.learners.erasable.estimators import ErasableForest
from reticent.learners.recipes import Recipe, taken
from reticent.learners.target import Target

_CHUNK = 50_000
_NEAR = 0.05  # of the target's standard deviation: a prediction so far off counts as half right


@dataclass(frozen=True)
class Signal:
    """For each row, the model's belief in its true class and in all the others. Near 1, only the second is exact.

    In a regression `own` is how near the prediction is, from 0 to 1.
    """

    own: Floats
    rest: Floats
    by_tree: Floats | None = None  # of a forest: a mean over its trees that stresses those which have seen the row
    residual: Floats | None = None  # of a regression, with its sign


def signal_of(beliefs: Floats, target: Target, chosen: Ints, by_tree: Floats | None = None) -> Signal:
    """`beliefs` has a column for each class, or one of predicted amounts, for these rows of the table."""
    if target.values is None:
        is_own = target.codes[chosen, None] == np.arange(beliefs.shape[1])
        return Signal(beliefs[is_own], np.where(is_own, 0, beliefs).sum(axis=1), by_tree)
    residual = (beliefs[:, 0] - target.values[chosen]) / (_NEAR * target.values.std())
    return Signal(_nearness(residual), abs(residual) * _nearness(residual), by_tree, residual)


def _nearness(residual: Floats) -> Floats:
    return np.asarray(1 / (1 + abs(residual)))


def ask(model: Any, rows: Any, recipe: Recipe, chosen: Ints) -> tuple[Floats, Signal]:
    """The model's beliefs about these rows of the table, with the classes in the target's order, and their signal."""
    while isinstance(model, Pipeline):
        rows = model[:-1].transform(rows) if len(model) > 1 else rows
        model = model[-1]
    if recipe.target.is_regression:
        beliefs = _checked(np.asarray(model.predict(rows), np.float64).reshape(-1, 1), len(chosen), 1)
    else:
        own, places = (
            _checked(_beliefs(model, rows), len(chosen), len(model.classes_)),
            _places(model.classes_, recipe.labels),
        )
        beliefs = np.where(places >= 0, own[:, places], 0.0)
    return beliefs, signal_of(beliefs, recipe.target, chosen, _by_tree(model, rows, recipe, chosen))


def _checked(answers: Floats, rows: int, columns: int) -> Floats:
    if answers.shape != (rows, columns) or not np.isfinite(answers).all():
        raise ValueError("its answers are not one finite number for each row and class")
    return answers


def predicted_codes(model: Any, rows: Any, labels: NDArray[Any]) -> Ints:
    return _places(labels, np.ravel(model.predict(rows)))


def is_forest(model: Any) -> bool:
    return isinstance(
        model, RandomForestClassifier | ExtraTreesClassifier | RandomForestRegressor | ExtraTreesRegressor
    )


def _places(among: NDArray[Any], wanted: NDArray[Any]) -> Ints:
    known = {label: place for place, label in enumerate(np.asarray(among).tolist())}
    return np.array([known.get(label, -1) for label in wanted.tolist()], np.int64)


def _beliefs(model: Any, rows: Any) -> Floats:
    """Probabilities, or failing those margins on a common scale, or failing those 1 for the predicted class."""
    count = len(model.classes_)
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(rows), np.float64)
    if hasattr(model, "decision_function"):
        margins = np.asarray(model.decision_function(rows), np.float64)
        margins = np.column_stack([-margins, margins]) if margins.ndim == 1 else margins
        if margins.shape[1] == count and getattr(model, "decision_function_shape", "ovr") == "ovr":
            return np.asarray(softmax(margins / (margins.std() or 1.0), axis=1))
    return np.asarray(np.ravel(model.predict(rows))[:, None] == np.asarray(model.classes_), np.float64)


def _by_tree(forest: Any, rows: Any, recipe: Recipe, chosen: Ints) -> Floats | None:
    """A training row keeps its class from vanishing in its leaves. The root stresses that, where a mean blurs it."""
    if not is_forest(forest) and not isinstance(forest, ErasableForest):
        return None
    truth, amounts = recipe.outcomes(chosen), recipe.target.values
    places = np.zeros(len(chosen), np.int64) if amounts is not None else _places(forest.classes_, truth)
    near = 0.0 if amounts is None else _NEAR * amounts.std()
    total, trees = np.zeros(len(chosen)), np.zeros(len(chosen))

    def count(some: Ints, answers: Floats) -> None:
        total[some] += np.cbrt(answers) if amounts is None else _nearness((answers - truth[some]) / near)
        trees[some] += 1

    if isinstance(forest, ErasableForest):  # its seed tells which trees a row would have joined
        for answers, members in forest.answers_by_tree(rows, truth):
            count(np.flatnonzero(members), answers[members, places[members]])
    else:
        rows = rows.tocsr() if hasattr(rows, "tocsr") else rows
        for chunk in np.array_split(np.arange(len(chosen)), -(-len(chosen) // _CHUNK)):
            for tree, leaves in zip(forest.estimators_, forest.apply(taken(rows, chunk)).T, strict=True):
                count(chunk, tree.tree_.value[leaves, 0, places[chunk]])
    return np.where(places >= 0, total / trees.clip(1), 0.0)
