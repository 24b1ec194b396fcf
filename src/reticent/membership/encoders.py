"""The paper's two encodings of numbers as bits.

Saved models name these classes by their module and hold their attributes, so neither may change.
"""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from reticent.core.arrays import Floats


class _Encoder(TransformerMixin, BaseEstimator):
    def _matrix(self, X: Any, reset: bool) -> Floats:
        X = validate_data(self, X, reset=reset, dtype=np.float64, accept_sparse="csr", ensure_all_finite="allow-nan")
        return np.asarray(X.toarray() if issparse(X) else X)

    def _centred(self, X: Any) -> Floats:
        """A gap counts as the mean."""
        check_is_fitted(self)
        return np.asarray(np.nan_to_num(self._matrix(X, reset=False) - self.means_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _means(matrix: Floats) -> Floats:
    return np.asarray(np.nansum(matrix, axis=0) / np.maximum((~np.isnan(matrix)).sum(axis=0), 1))


class HammingEncoder(OneToOneFeatureMixin, _Encoder):
    """One bit for each feature: 0 below the feature's mean in the training rows, otherwise 1. A gap gives 1.

    Attributes:
        means_: The mean of each feature.

    >>> reticent.estimators.HammingEncoder().fit_transform([[1, 30], [3, 10]]).tolist()
    [[0, 1], [1, 0]]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        self.means_ = _means(self._matrix(X, reset=True))
        return self

    def transform(self, X: Any) -> NDArray[np.int8]:
        return (self._centred(X) >= 0).astype(np.int8)


class LSHEncoder(_Encoder):
    """Locality-sensitive hashing: standardise, then give one bit for the side of each random plane through the mean.

    Args:
        n_bits: The number of planes. The default is one for each feature.
        random_state: Seeds the planes.

    Attributes:
        means_: The mean of each feature. A gap counts as that.
        scales_: The standard deviation of each feature, or 1 if it has none.
        planes_: The normal of each plane, one a row.

    >>> reticent.estimators.LSHEncoder(n_bits=4).fit_transform([[1, 30], [3, 10]]).shape
    (2, 4)
    """

    def __init__(self, n_bits: int | None = None, random_state: Any = None) -> None:
        self.n_bits = n_bits
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.n_bits is not None and (not isinstance(self.n_bits, Integral) or self.n_bits < 1):
            raise ValueError(f"n_bits must be None or a whole number of 1 or more, not {self.n_bits!r}.")
        matrix = self._matrix(X, reset=True)
        self.means_ = _means(matrix)
        spread = np.sqrt(_means((matrix - self.means_) ** 2))
        self.scales_ = np.where(spread > 1e-12 * np.abs(self.means_), spread, 1.0)
        shape = (self.n_bits or matrix.shape[1], matrix.shape[1])
        self.planes_ = check_random_state(self.random_state).standard_normal(shape)
        return self

    def transform(self, X: Any) -> NDArray[np.int8]:
        return np.asarray((self._centred(X) / self.scales_) @ self.planes_.T >= 0, np.int8)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        check_is_fitted(self)
        OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # refuses names that don't fit
        return np.array([f"bit_{place + 1}" for place in range(len(self.planes_))], dtype=object)


def encoder_for(method: str | None, bits: int | None, seed: int) -> HammingEncoder | LSHEncoder:
    return HammingEncoder() if method == "hamming" else LSHEncoder(bits, seed)


def method_of(encoder: HammingEncoder | LSHEncoder) -> str:
    return "lsh" if isinstance(encoder, LSHEncoder) else "hamming"
