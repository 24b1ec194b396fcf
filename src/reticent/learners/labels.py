"""Let a classifier that wants the classes 0, 1, 2, as XGBoost does, take any labels.

Saved models name `AnyLabels` by its module and hold its attributes, so neither may change.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.metaestimators import available_if

from reticent.learners.weights import fit_weighted


class AnyLabels(ClassifierMixin, BaseEstimator):
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator_ = fit_weighted(clone(self.estimator), X, codes, sample_weight)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        return np.asarray(self.classes_[self.estimator_.predict(X)])

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(X)
