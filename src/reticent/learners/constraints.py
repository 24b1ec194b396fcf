"""What the parameters of our estimators may be."""

from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from reticent.core.options import invalid_option

Constraint = tuple[str, Callable[[Any], bool]]  # what a parameter must be, and the test of that


def _is_whole(value: Any) -> bool:
    return hasattr(value, "__index__") and not isinstance(value, bool)


FLAG: Constraint = "True or False", lambda value: isinstance(value, bool | np.bool_)
COUNT: Constraint = "a whole number of 1 or more", lambda value: _is_whole(value) and value >= 1
OPTIONAL_COUNT: Constraint = f"None, or {COUNT[0]}", lambda value: value is None or COUNT[1](value)
JOBS: Constraint = "None, or a whole number", lambda value: value is None or _is_whole(value)
SHARE: Constraint = "above 0 and at most 1", lambda value: isinstance(value, Real) and 0 < float(value) <= 1
CONFIDENCE: Constraint = "above 0 and at most 0.5", lambda value: isinstance(value, Real) and 0 < float(value) <= 0.5


def need_valid(estimator: Any, constraints: Mapping[str, Constraint]) -> None:
    """Of those parameters that it has."""
    for name, (expected, is_valid) in constraints.items():
        if hasattr(estimator, name) and not is_valid(getattr(estimator, name)):
            raise invalid_option(name, expected, getattr(estimator, name))
