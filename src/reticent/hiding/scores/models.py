"""A random forest, gradient boosting and a logistic model, as a recipient would train them."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.parallel import in_threads
from reticent.learners.dataset import Dataset

T = TypeVar("T")

TITLES = {"random-forest": "a random forest", "gradient-boosting": "gradient boosting", "logistic": "a logistic model"}
_MOST_CATEGORIES = 64
_MOST_OUTSIDE, _MOST_INSIDE = 12_000, 3000  # rows to train on


class FeatureEncoding:
    """One-hot categories, and standardised numbers with a flag for gaps."""

    def __init__(self, data: Dataset, columns: Sequence[int], tested: dict[int, Floats]) -> None:
        """`tested` has the values of the rules' own rows, which get a feature however rare they are."""
        self._categories: dict[int, Floats] = {}
        self._numbers: dict[int, tuple[float, float, bool]] = {}
        for column in columns:
            known = data.values[column][~np.isnan(data.values[column])]
            if data.features[column].kind == "category":
                own = _commonest(tested.get(column, known[:0]))
                self._categories[column] = np.union1d(_commonest(known), own[~np.isnan(own)])
            elif len(known):
                self._numbers[column] = known.mean(), known.std() or 1.0, len(known) < len(data)

    def __call__(self, values: Floats) -> Any:
        parts = [np.zeros((1, values.shape[1]))]
        parts += [values[column] == levels[:, None] for column, levels in self._categories.items()]
        for column, (mean, spread, has_gaps) in self._numbers.items():
            parts.append(np.nan_to_num((values[column, None] - mean) / spread))
            if has_gaps:
                parts.append(np.isnan(values[column, None]))
        return np.vstack(parts, dtype=np.float32).T


def _commonest(values: Floats) -> Floats:
    levels, counts = np.unique(values, return_counts=True)
    return np.asarray(levels[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]])


def weighted_sample(regions: Sequence[Mask], rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows, and how many each stands for. A small rule in a large table keeps all its rows."""
    chances = np.full(len(regions[0]), _MOST_OUTSIDE / len(regions[0]))
    for region in regions:
        chances[region] = np.maximum(chances[region], _MOST_INSIDE / max(region.sum(), 1))
    rows = np.flatnonzero(rng.random(len(chances)) < chances)
    return rows, 1 / chances[rows].clip(max=1)


def trained(name: str, rows: Any, labels: Ints, weights: Floats, classes: int, seed: int) -> Callable[[Any], Floats]:
    """A function from rows to their probability of each class. Without any rows, all classes are as likely."""
    from sklearn import ensemble, linear_model
    from threadpoolctl import threadpool_limits

    if len(np.unique(labels)) < 2:
        sure = np.eye(classes)[labels[0]] if len(labels) else np.full(classes, 1 / classes)
        return lambda asked: np.tile(sure, (len(asked), 1))
    models = {
        "random-forest": ensemble.RandomForestClassifier(60, random_state=seed),
        "gradient-boosting": ensemble.HistGradientBoostingClassifier(early_stopping=False, random_state=seed),
        "logistic": linear_model.LogisticRegression(max_iter=300),
    }
    with threadpool_limits(1, "openmp"):
        model = models[name].fit(rows, labels, sample_weight=weights / weights.mean() if np.ptp(weights) else None)

    def probabilities(asked: Any) -> Floats:
        answers = np.zeros((len(asked), classes))
        if len(asked):
            with threadpool_limits(1, "openmp"):
                answers[:, model.classes_] = model.predict_proba(asked)
        return answers

    return probabilities


def side_by_side(work: Callable[[T], Floats], pieces: Iterable[T], what: str) -> list[Floats]:
    """Each fit gets one thread. A model that has not converged is as a recipient's would be, and no cause to warn."""
    import sklearn.ensemble  # noqa: F401 (threads must not import it at once)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return in_threads(work, pieces, None, what)
