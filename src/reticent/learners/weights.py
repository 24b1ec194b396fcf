"""Sample weights: how much each row counts in training."""

from inspect import signature
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from reticent.core import InputError
from reticent.core.arrays import Floats
from reticent.tables.options import Kind
from reticent.tables.table import Table


def read_weights(table: Table, name: str) -> Floats:
    column = table.column(name)
    numbers = column.settled().values if column.kind is Kind.NUMBER else column.text
    weights = numbers.cast(float, strict=False).to_numpy()
    if (odd := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))).size:
        row = int(odd[0])
        raise InputError("not_a_weight", where=table.origin.where(row), value=column.text[row], column=name)
    if not weights.any():
        raise InputError("all_sample_weights_zero", column=name)
    return np.asarray(weights, np.float64)


def fit_weighted(model: Any, rows: Any, outcomes: Any, weights: Floats | None) -> Any:
    return model.fit(rows, outcomes, **({} if weights is None else {_keyword(model): weights}))


def _keyword(model: Any) -> str:
    """Under which the model's `fit` takes weights, and hands them to its last step."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return f"{name}__{_keyword(last)}"
    if hasattr(model, "refit"):  # a search passes its arguments on
        return _keyword(model.estimator)
    parameters = signature(model.fit).parameters
    if "sample_weight" in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return "sample_weight"
    raise InputError("model_takes_no_weights", name=type(model).__name__)
