"""The forest as scikit-learn's estimators.

Saved models name both classes by their module, and hold what `__getstate__` gives, so neither may change.
"""

import copy
import math
import secrets
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from reticent.core import InputError
from reticent.core.arrays import Floats, Mask
from reticent.core.jit import announcing_compiles
from reticent.core.parallel import cores
from reticent.learners.constraints import COUNT, JOBS, OPTIONAL_COUNT, SHARE, need_valid
from reticent.learners.erasable.encoding import as_matrix, text_hashes
from reticent.learners.erasable.state import (
    ForestSettings,
    ForestState,
    TrainingRows,
    contents_of,
    keys_of,
    members_of,
    state_from,
)
from reticent.learners.erasable.trees import BareTrees, trees_from
from reticent.learners.frames import validated_columns

_FORMAT = 1
_UNLIMITED = 2**31 - 1
_LARGEST_TARGET = 1e300
_CONSTRAINTS = {
    "n_estimators": COUNT,
    "max_depth": OPTIONAL_COUNT,
    "min_samples_leaf": COUNT,
    "max_features": OPTIONAL_COUNT,
    "max_samples": SHARE,
    "n_jobs": JOBS,
}


class ErasableForest(BaseEstimator):
    _state: ForestState | None
    _trees: BareTrees

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_depth: int | None = 20,
        min_samples_leaf: int = 3,
        max_features: int | None = None,
        max_samples: float = 0.25,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.max_samples = max_samples
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, ids: Any = None) -> Self:
        """`ids` tells whose each row is, for `forget`. Without it, the rows are numbered from 0.

        Numbers and dates are cut at thresholds, and all other columns are categories. Gaps may be anywhere in `X`.
        """
        need_valid(self, _CONSTRAINTS)
        values, self._kinds = as_matrix(validated_columns(self, X, reset=True))
        if y is None:
            raise InputError("y_is_none", estimator=type(self).__name__)
        y = column_or_1d(y, warn=True)
        ids = np.arange(len(y)) if ids is None else _as_ids(ids)
        check_consistent_length(values.T, y, ids)
        if pd.isna(y).any() or (y.dtype.kind == "f" and np.isinf(y).any()):
            raise InputError("y_has_gaps")
        if pd.isna(ids).any():
            raise InputError("ids_have_gaps")
        classes = self._learn_classes(y)
        self._settings = self._settings_for(len(values))
        state = ForestState(TrainingRows(values, self._is_category, self._targets(y), ids, classes), self._settings)
        state.grow(self._jobs)
        self._adopt(state)
        return self

    def forget(self, ids: Any) -> Self:
        """Become the forest that the same seed gives without the rows of these ids.

        Raises:
            InputError: An id is unknown or already forgotten, no row would be left, or this is a copy without rows.
        """
        check_is_fitted(self)
        if self._state is None:
            raise InputError("forest_has_no_rows")
        wanted, people = list(dict.fromkeys(_as_ids(ids).tolist())), self._state.people
        if unknown := [repr(one) for one in wanted if one not in people]:
            raise InputError("ids_not_in_forest", ids=unknown)
        if len(wanted) == len(people):
            raise InputError("forest_would_be_empty")
        state = self._state.without(wanted, self._jobs)
        if state is not self._state:
            self._adopt(state)
        return self

    def without_rows(self) -> Self:
        """A copy that predicts the same, and can't forget. Ship this one, if you ship a pickle."""
        check_is_fitted(self)
        bare = type(self).__new__(type(self))
        bare.__setstate__(copy.deepcopy(self.__getstate__()))
        return bare

    def _settings_for(self, width: int) -> ForestSettings:
        seed = self.random_state
        if seed is None:
            seed = secrets.randbits(63)
        elif not hasattr(seed, "__index__"):
            seed = check_random_state(seed).randint(2**31)
        usual = max(5, width // 3 if isinstance(self, RegressorMixin) else math.isqrt(width))
        return ForestSettings(
            trees=int(self.n_estimators),
            max_depth=min(int(self.max_depth or _UNLIMITED), _UNLIMITED),
            min_leaf=min(int(self.min_samples_leaf), _UNLIMITED),
            features=min(int(self.max_features or usual), width),
            share=float(self.max_samples),
            seed=int(seed),
        )

    @property
    def _jobs(self) -> int:
        jobs = self.n_jobs or 1
        return jobs if jobs > 0 else max(cores() + 1 + jobs, 1)

    @property
    def _is_category(self) -> Mask:
        return np.array([kind == "category" for kind in self._kinds])

    def _learn_classes(self, y: NDArray[Any]) -> Floats | None:
        return None

    def _targets(self, y: NDArray[Any]) -> Floats:
        raise NotImplementedError

    def _adopt(self, state: ForestState) -> None:
        self._state, self._trees, self._scale = state, state.trees, (state.origin, state.unit)

    def _values(self, X: Any) -> Floats:
        check_is_fitted(self)
        return as_matrix(validated_columns(self, X, reset=False), self._kinds)[0]

    def _mean_answer(self, X: Any) -> Floats:
        values = self._values(X)
        with announcing_compiles():
            return self._scale[0] + self._scale[1] * self._trees.mean_answer(values)

    def answers_by_tree(self, X: Any, y: Any) -> Iterator[tuple[Floats, Mask]]:
        """For an audit: each tree's answers, and which of these rows it would have been trained on."""
        values = self._values(X)
        contents = contents_of(values, self._targets(np.asarray(y)))
        keys = keys_of(contents, np.zeros_like(contents), self._settings)
        for tree, answer in self._trees.answers(values):
            yield self._scale[0] + self._scale[1] * answer, members_of(keys, tree, self._settings)

    def __getstate__(self) -> dict[str, Any]:
        """What a skops file holds. It leaves the rows out."""
        stored = {name: value for name, value in sorted(vars(self).items()) if name != "_state"}
        if "_trees" in stored:
            stored |= {"_trees": self._trees.as_arrays(), "_settings": dict(vars(self._settings)), "_format": _FORMAT}
        return stored

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A pickle or a copy keeps the rows, so that it can forget."""
        state = getattr(self, "_state", None)
        return type(self), (), self.__getstate__() | ({"_state": state.as_arrays()} if state else {})

    def __setstate__(self, stored: dict[str, Any]) -> None:
        self.__dict__.update(stored)
        if "_trees" not in stored:
            return
        if (version := self.__dict__.pop("_format")) != _FORMAT:
            raise InputError("newer_format", path="The model", kind="erasable forest", version=version)
        self._settings, self._state = ForestSettings(**stored["_settings"]), None
        self._trees = trees_from(stored["_trees"], self._is_category)
        if "_state" in stored:
            self._adopt(state_from(stored["_state"], self._settings))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_trees")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _as_ids(ids: Any) -> NDArray[Any]:
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        ids = [ids]
    return np.ravel(ids) if hasattr(ids, "__array__") else np.fromiter(ids, object)


class ErasableForestClassifier(ClassifierMixin, ErasableForest):
    """A random forest that forgets: after `forget`, it is identical to one fitted without those rows.

    It keeps its rows for that, and so does a pickle of it. A skops file holds none, and nor does `without_rows()`.

    Args:
        n_estimators: The number of trees.
        max_depth: None sets no limit.
        min_samples_leaf: The fewest rows in a leaf.
        max_features: The features that a node tries. The default is the root of their number, but at least five.
        max_samples: The share of the trees that each row is in. Less is quicker.
        random_state: The seed.
        n_jobs: The threads of a fit. They don't change the result.

    >>> forest = reticent.estimators.ErasableForestClassifier(random_state=0)
    >>> _ = forest.fit([[1], [2], [8]], ["low", "low", "high"], ids=["ann", "bo", "cy"])
    >>> forest.forget(["cy"]).classes_.tolist()
    ['low']
    """

    def predict_proba(self, X: Any) -> Floats:
        return self._mean_answer(X)

    def predict(self, X: Any) -> NDArray[Any]:
        best = self._mean_answer(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _learn_classes(self, y: NDArray[Any]) -> Floats:
        classes = np.unique(pd.unique(y) if y.dtype == object else y)
        check_classification_targets(y if y.dtype.kind == "f" else np.array(classes.tolist()))
        self.classes_ = _narrowed(classes)
        return self._targets(classes)

    def _targets(self, y: NDArray[Any]) -> Floats:
        codes, labels = pd.factorize(y)
        return np.asarray(text_hashes(f"{_label_text(label)} is a class" for label in labels.tolist())[codes])

    def _adopt(self, state: ForestState) -> None:
        super()._adopt(state)
        assert state.classes is not None
        self.classes_ = _narrowed(self.classes_[np.isin(self._targets(self.classes_), state.classes)])


def _narrowed(classes: NDArray[Any]) -> NDArray[Any]:
    """A type of text is as wide as the longest that it ever held."""
    return np.array(classes.tolist()) if classes.dtype.kind in "US" else classes


def _label_text(label: object) -> object:
    return int(label) if isinstance(label, float) else label


class ErasableForestRegressor(RegressorMixin, ErasableForest):
    """The same for a number. By default a node tries a third of the features, but at least five.

    >>> forest = reticent.estimators.ErasableForestRegressor(random_state=0).fit([[1], [2], [8]], [10, 10, 90])
    >>> forest.forget([2]).predict([[8]]).tolist()
    [10.0]
    """

    def predict(self, X: Any) -> Floats:
        return self._mean_answer(X)[:, 0]

    def _targets(self, y: NDArray[Any]) -> Floats:
        targets: Floats = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y") + 0.0
        if np.abs(targets).max() > _LARGEST_TARGET:
            raise InputError("y_has_gaps")
        return targets
