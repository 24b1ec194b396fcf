"""The rule learners as scikit-learn classifiers."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from reticent.core import InputError
from reticent.core.arrays import Floats
from reticent.learners.constraints import CONFIDENCE, COUNT, FLAG, need_valid
from reticent.learners.dataset import Dataset
from reticent.learners.frames import read_column, read_like, validated_columns
from reticent.learners.rule import Rule
from reticent.learners.trees.adtree import adtree
from reticent.learners.trees.bftree import bftree
from reticent.learners.trees.c45 import c45
from reticent.learners.trees.model import Model, first_best, rules_of
from reticent.learners.trees.part import part

_CONSTRAINTS = {"binary": FLAG, "unpruned": FLAG, "min_leaf": COUNT, "rounds": COUNT, "confidence": CONFIDENCE}


class _RuleClassifier(ClassifierMixin, BaseEstimator):
    def _learn(self, data: Dataset) -> Model:
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Numbers and dates are cut at thresholds, and all other columns are categories. Gaps may be anywhere."""
        need_valid(self, _CONSTRAINTS)
        columns = validated_columns(self, X, reset=True)
        if y is None:
            raise InputError("y_is_none", estimator=type(self).__name__)
        check_consistent_length(X if hasattr(X, "columns") else next(iter(columns.values())), y := _as_column(y))
        outcome, codes = read_column("y", y, as_category=True)
        if np.isnan(codes).any() or ("inf" in outcome.values and np.asarray(y).dtype.kind == "f"):
            raise InputError("y_has_gaps")
        labels = codes.astype(np.int64)
        present, firsts = np.unique(labels, return_index=True)
        examples = np.asarray(y.iloc[firsts] if hasattr(y, "iloc") else y[firsts])
        check_classification_targets(np.array(examples.tolist()))
        self.classes_, order = np.unique(examples, return_index=True)
        self._places = present[order]  # of each of `classes_` among the learner's classes
        if not _declares_order(y):  # so that a tie goes to the first of `classes_`, also where those are numbers
            outcome = replace(outcome, values=tuple(outcome.values[place] for place in self._places))
            labels, self._places = order.argsort()[labels], np.arange(len(order))
        self._features, values = zip(*(read_column(name, column) for name, column in columns.items()), strict=True)
        self._model = self._learn(Dataset(self._features, np.array(values), outcome.values, labels))
        return self

    def predict_proba(self, X: Any) -> Floats:
        beliefs = self._beliefs(X)[:, self._places]
        return np.asarray(beliefs / beliefs.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> NDArray[Any]:
        beliefs, order = self._beliefs(X), np.argsort(self._places)
        return np.asarray(self.classes_[order[first_best(beliefs[:, self._places[order]])]])

    @property
    def rules_(self) -> list[Rule]:
        check_is_fitted(self)
        return rules_of(self._model.branches())

    def _beliefs(self, X: Any) -> Floats:
        check_is_fitted(self)
        columns = validated_columns(self, X, reset=False).values()
        return self._model.beliefs(np.array(list(map(read_like, self._features, columns))))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _as_column(y: Any) -> Any:
    return y if hasattr(y, "to_frame") else column_or_1d(y, warn=True)


def _declares_order(y: Any) -> bool:
    return hasattr(y.dtype, "categories") and type(y.dtype).__name__ != "Categorical"  # Polars' own has no order


class C45Classifier(_RuleClassifier):
    """Quinlan's C4.5, which gives the tree of Weka's J48.

    Args:
        min_leaf: The least weight of at least two branches of a split (J48's -M).
        binary: Test a category for one value against the rest, rather than branch on each value (-B).
        unpruned: Keep the whole tree (-U).
        confidence: Lower prunes more (-C).

    `rules_` has a `Rule` for each leaf.

    >>> model = reticent.estimators.C45Classifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> [rule.text for rule in model.rules_]
    ['IF x0 <= 2 THEN low', 'IF x0 > 2 THEN high']
    """

    def __init__(
        self, *, min_leaf: int = 2, binary: bool = False, unpruned: bool = False, confidence: float = 0.25
    ) -> None:
        self.min_leaf = min_leaf
        self.binary = binary
        self.unpruned = unpruned
        self.confidence = confidence

    def _learn(self, data: Dataset) -> Model:
        return c45(data, self.min_leaf, self.binary, self.unpruned, self.confidence)


class PARTClassifier(_RuleClassifier):
    """Frank and Witten's PART: a list of rules from partial C4.5 trees, of which the first that fits decides.

    The parameters are as for `C45Classifier`, and `rules_` has the rules in order.

    >>> model = reticent.estimators.PARTClassifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> [rule.text for rule in model.rules_]
    ['IF x0 <= 2 THEN low', 'IF TRUE THEN high']
    """

    def __init__(self, *, min_leaf: int = 2, binary: bool = False, confidence: float = 0.25) -> None:
        self.min_leaf = min_leaf
        self.binary = binary
        self.confidence = confidence

    def _learn(self, data: Dataset) -> Model:
        return part(data, self.min_leaf, self.binary, self.confidence)


class BFTreeClassifier(_RuleClassifier):
    """Shi's best-first tree, whose size is chosen by five-fold cross-validation.

    Args:
        min_leaf: The least weight on each side of a split.
        unpruned: Keep the whole tree.
        random_state: Seeds the folds.

    `rules_` has a `Rule` for each leaf.

    >>> model = reticent.estimators.BFTreeClassifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> [rule.text for rule in model.rules_]
    ['IF x0 <= 5 THEN low', 'IF x0 > 5 THEN high']
    """

    def __init__(self, *, min_leaf: int = 2, unpruned: bool = False, random_state: Any = None) -> None:
        self.min_leaf = min_leaf
        self.unpruned = unpruned
        self.random_state = random_state

    def _learn(self, data: Dataset) -> Model:
        seed = self.random_state
        if not hasattr(seed, "__index__"):
            seed = check_random_state(seed).randint(2**31)
        return bftree(data, np.random.default_rng(seed), self.min_leaf, self.unpruned)


class ADTreeClassifier(_RuleClassifier):
    """Freund and Mason's alternating decision tree. With several classes, there is one for each against the rest.

    Args:
        rounds: The rounds of boosting. Each adds a test with two scores.

    `rules_` has a `Rule` for each score. The class with the highest sum of scores wins.

    >>> model = reticent.estimators.ADTreeClassifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[0], [7]]).tolist()
    ['low', 'high']
    """

    def __init__(self, *, rounds: int = 10) -> None:
        self.rounds = rounds

    def _learn(self, data: Dataset) -> Model:
        return adtree(data, self.rounds)
