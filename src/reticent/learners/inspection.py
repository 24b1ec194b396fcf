"""Look inside a scikit-learn model, and change a copy of it."""

from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

# Where neighbours, support vectors, kernels and label spreading keep whole training rows.
_ROW_STORES = ("_fit_X", "support_vectors_", "X_train_", "X_fit_", "X_", "component_indices_")


def is_fitted(model: Any) -> bool:
    try:
        check_is_fitted(model)
    except NotFittedError:
        return False
    return True


def is_xgboost(model: Any) -> bool:
    return any(kind.__module__.startswith("xgboost.") for kind in type(model).__mro__)


def is_lightgbm(model: Any) -> bool:
    return any(kind.__module__.startswith("lightgbm.") for kind in type(model).__mro__)


def is_predictor(model: Any) -> bool:
    return isinstance(model, BaseEstimator) and (is_classifier(model) or is_regressor(model))


def parts(model: Any) -> dict[str, Any]:
    """The model and each estimator in its settings, by the prefix that `set_params` knows it by."""
    inner = {f"{name}__": value for name, value in model.get_params().items() if isinstance(value, BaseEstimator)}
    return {"": model} | inner


def last_step(model: Any) -> Any:
    return last_step(model.steps[-1][1]) if isinstance(model, Pipeline) else model


def with_last_step(model: Any, change: Callable[[Any], list[tuple[str, Any]]]) -> Any:
    """The model with its last step replaced by the steps that `change` makes of it. The last keeps the old name."""
    if not isinstance(model, Pipeline):
        steps = change(model)
        return steps[0][1] if len(steps) == 1 else Pipeline(steps)
    *before, (name, last) = model.steps
    *added, (_, last) = [("", with_last_step(last, change))] if isinstance(last, Pipeline) else change(last)
    return Pipeline([*before, *added, (name, last)])


def with_settings(model: Any, choose: Callable[[Any], dict[str, Any]]) -> Any:
    """An unfitted copy, in which each estimator gets the settings that `choose` gives for it."""
    copy = clone(model)
    for part in parts(copy).values():
        if chosen := choose(part):
            part.set_params(**chosen)
    return copy


def contents(root: Any) -> Iterator[Any]:
    """Every object that a fitted model holds, once each."""
    seen, waiting = {}, [root]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str | bytes | int | float | type | np.generic | None) or id(item) in seen:
            continue
        if isinstance(item, ModuleType):  # a spline holds its array library, which leads to all that is imported
            continue
        seen[id(item)] = item
        yield item
        if isinstance(item, dict):
            waiting += item.values()
        elif isinstance(item, list | tuple | set):
            waiting += item
        elif isinstance(item, np.ndarray):
            waiting += item.ravel().tolist() if item.dtype == object else []
        else:
            waiting += getattr(item, "__dict__", {}).values()


def stores_rows(model: Any) -> bool:
    """Whether the fitted model holds some of its training rows whole."""
    held = (vars(item).get(name) for item in contents(model) if isinstance(item, BaseEstimator) for name in _ROW_STORES)
    return any(getattr(rows, "shape", (0,))[0] > 0 for rows in held)
