"""The types of the arrays that pass between packages."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def sums(labels: Ints, values: NDArray[np.generic]) -> Floats:
    """Of the values, for each label from 0."""
    return np.asarray(np.bincount(labels, np.asarray(values, np.float64)), np.float64)
