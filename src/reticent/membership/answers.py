"""Ask a model about rows, and keep what a membership test can use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.pipeline import Pipeline

from reticent.core.arrays import Floats, Ints
from reticent.learners.recipes import taken

_CHUNK = 50_000


@dataclass(frozen=True)
class Signal:
    """For each row, the model's belief in its true class and in all the others. Near 1, only the second is exact."""

    own: Floats
    rest: Floats
    by_tree: Floats | None = None  # of a forest: the mean over its trees of the cube root of their belief


def signal_of(beliefs: Floats, codes: Ints, by_tree: Floats | None = None) -> Signal:
    is_own = codes[:, None] == np.arange(beliefs.shape[1])
    return Signal(beliefs[is_own], np.where(is_own, 0, beliefs).sum(axis=1), by_tree)


def ask(model: Any, rows: Any, labels: NDArray[Any], codes: Ints) -> tuple[Floats, Signal]:
    """The model's belief in each class, in the order of `labels`, and the signal for the true classes in `codes`."""
    places = _places(model.classes_, labels)
    while isinstance(model, Pipeline):
        rows = model[:-1].transform(rows) if len(model) > 1 else rows
        model = model[-1]
    own = _beliefs(model, rows)
    if own.shape != (len(codes), len(model.classes_)) or not np.isfinite(own).all():
        raise ValueError("its answers are not one finite number for each row and class")
    beliefs = np.where(places >= 0, own[:, places], 0.0)
    by_tree = _by_tree(model, rows, places[codes]) if is_forest(model) else None
    return beliefs, signal_of(beliefs, codes, by_tree)


def predicted_codes(model: Any, rows: Any, labels: NDArray[Any]) -> Ints:
    return _places(labels, np.ravel(model.predict(rows)))


def is_forest(model: Any) -> bool:
    return isinstance(model, RandomForestClassifier | ExtraTreesClassifier)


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


def _by_tree(forest: Any, rows: Any, places: Ints) -> Floats:
    """A training row keeps its class from vanishing in its leaves. The root stresses that, where a mean blurs it."""
    total = np.zeros(len(places))
    roots = [np.cbrt(tree.tree_.value[:, 0]) for tree in forest.estimators_]
    rows = rows.tocsr() if hasattr(rows, "tocsr") else rows
    for chunk in np.array_split(np.arange(len(places)), -(-len(places) // _CHUNK)):
        for values, leaves in zip(roots, forest.apply(taken(rows, chunk)).T, strict=True):
            total[chunk] += values[leaves, places[chunk]]
    return np.where(places >= 0, total / len(roots), 0.0)
