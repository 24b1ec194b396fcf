"""What a model is scored by: the usual metric for its target, or one that the user chose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.dummy import DummyClassifier, DummyRegressor

from reticent.core import InputError, Message, percent, quoted, suggestion
from reticent.core.arrays import Ints
from reticent.learners.recipes import Recipe, blaming, taken
from reticent.learners.target import Target

# It gets the model, the rows, their true outcomes, and the labels of the classes to take the mean over.
Measure = Callable[[Any, Any, Any, list[Any]], float]


@dataclass(frozen=True)
class Metric:
    key: str
    words: str  # as it stands inside a sentence
    is_share: bool = False
    sign: int = 1  # -1 if less is better
    measure: Measure | None = None  # None for the usual one, which comes from the answers that the tests take too
    classes: Sequence[int] = ()

    @property
    def title(self) -> str:
        return self.words[0].upper() + self.words[1:]

    def shown(self, score: float) -> str:
        if self.is_share:
            return percent(score)
        return f"{score:,.0f}" if abs(score) >= 1000 else f"{score:.3f}" if abs(score) >= 0.1 else f"{score:.2g}"

    def of(self, model: Any, recipe: Recipe, rows: Any, chosen: Ints) -> float:
        """The model's score on these rows of the table. `rows` has them all, in the form that it takes."""
        assert self.measure
        labels = recipe.labels[list(self.classes)].tolist()
        with blaming(Message("metric_failed", metric=self.words, model=recipe.name)):
            score = float(self.measure(model, taken(rows, chosen), recipe.outcomes(chosen), labels))
            if not np.isfinite(score):
                raise ValueError(f"the score is {score}")
        return score

    def baseline(self, recipe: Recipe, training: Ints, test: Ints) -> float:
        """The score of a model that ignores the features."""
        dummy = DummyRegressor() if recipe.target.is_regression else DummyClassifier()
        return self.of(dummy.fit(training[:, None], recipe.outcomes(training)), recipe, recipe.rows, test)


ACCURACY = Metric("accuracy", "accuracy", is_share=True)
AVERAGE_PRECISION = Metric("average_precision", "average precision", is_share=True)
R2 = Metric("r2", "R²")


def _by_ranking(measure: Any, model: Any, rows: Any, truth: Any, labels: list[Any]) -> float:
    scores = model.predict_proba(rows) if hasattr(model, "predict_proba") else model.decision_function(rows)
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    scored = [place for place, label in enumerate(model.classes_) if label in labels and (truth == label).any()]
    return float(np.mean([measure(truth == model.classes_[place], scores[:, place]) for place in scored]))


def _by_class(measure: Any, model: Any, rows: Any, truth: Any, labels: list[Any]) -> float:
    return float(measure(truth, model.predict(rows), labels=labels, average="macro", zero_division=0))


def _by_prediction(measure: Any, model: Any, rows: Any, truth: Any, labels: list[Any]) -> float:
    return float(measure(truth, model.predict(rows)))


def _log_loss(model: Any, rows: Any, truth: Any, labels: list[Any]) -> float:
    return float(metrics.log_loss(truth, model.predict_proba(rows), labels=model.classes_))


_OF_EACH_CLASS = {
    "roc-auc": Metric("roc_auc", "ROC AUC", measure=partial(_by_ranking, metrics.roc_auc_score)),
    "average-precision": Metric(
        "average_precision", "average precision", True, measure=partial(_by_ranking, metrics.average_precision_score)
    ),
    "f1": Metric("f1", "F1", True, measure=partial(_by_class, metrics.f1_score)),
    "recall": Metric("recall", "recall", True, measure=partial(_by_class, metrics.recall_score)),
}
_FOR_CLASSES = _OF_EACH_CLASS | {
    "accuracy": Metric("accuracy", "accuracy", True, measure=partial(_by_prediction, metrics.accuracy_score)),
    "log-loss": Metric("log_loss", "log loss", sign=-1, measure=_log_loss),
}
_FOR_AMOUNTS = {
    "rmse": Metric("rmse", "RMSE", sign=-1, measure=partial(_by_prediction, metrics.root_mean_squared_error)),
    "r2": Metric("r2", "R²", measure=partial(_by_prediction, metrics.r2_score)),
}


def chosen_metric(given: Any, positive: object, target: Target) -> Metric | None:
    """Of two classes one is scored, and of more their mean, unless `positive` names one."""
    name = given.strip().lower().replace("_", "-").replace(" ", "-") if isinstance(given, str) else ""
    suitable = _FOR_AMOUNTS if target.is_regression else _FOR_CLASSES
    if positive is not None and name not in _OF_EACH_CLASS:
        raise InputError("positive_needs_metric", metrics=list(_OF_EACH_CLASS))
    if given is None:
        return None
    if name in (_FOR_AMOUNTS | _FOR_CLASSES) and name not in suitable:
        raise InputError("metric_of_other_task", name=given, task=target.task, suitable=list(suitable))
    if name not in suitable:
        return _scorer(given, list(suitable))
    metric = suitable[name]
    if name not in _OF_EACH_CLASS:
        return metric
    if positive is None and len(target.classes) > 2:
        words, classes = f"mean {metric.words}", list(range(len(target.classes)))
    else:
        classes = [target.positive(positive)]
        words = f"{metric.words} for {quoted(target.classes[classes[0]])}"
    return Metric(metric.key, words, metric.is_share, measure=metric.measure, classes=classes)


def _scorer(given: Any, own_names: list[str]) -> Metric:
    """One of scikit-learn's, or a function like them. More is better."""
    if callable(given):
        scorer, key = given, getattr(given, "__name__", "score")
    elif (key := str(given).strip().replace("-", "_")) in metrics.get_scorer_names():
        scorer = metrics.get_scorer(key)
    else:
        advice = suggestion(str(given), [*own_names, *metrics.get_scorer_names()])
        raise InputError("unknown_metric", name=str(given), advice=advice)
    return Metric(key, key, measure=lambda model, rows, truth, labels: scorer(model, rows, truth))
