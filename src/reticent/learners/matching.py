"""Which rows meet a rule's conditions."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.core.errors import InputError, suggestion
from reticent.core.words import quoted
from reticent.learners.dataset import Feature, microseconds
from reticent.learners.frames import frame_columns, read_column
from reticent.learners.kernels.arrays import Floats
from reticent.learners.rule import Condition
from reticent.learners.target import loose


def covered(conditions: Sequence[Condition], rows: Any) -> NDArray[np.bool_]:
    columns = frame_columns(rows)
    meets = np.ones(len(rows), bool)
    for condition in conditions:
        if condition.column not in columns:
            raise InputError(
                f"The rows have no column {quoted(condition.column)}. {suggestion(condition.column, columns)}"
            )
        feature, values = read_column(condition.column, columns[condition.column])
        if feature.kind == "category" and condition.op in ("<=", ">") and isinstance(condition.value, str):
            with suppress(ValueError):  # ISO dates, as text
                moments = np.array([*map(microseconds, feature.values), np.nan])
                feature, values = Feature(feature.name, "date"), moments[np.nan_to_num(values, nan=-1).astype(np.int64)]
        meets &= holds(condition, feature, values)
    return meets


def holds(condition: Condition, feature: Feature, values: Floats) -> NDArray[np.bool_]:
    op, value, is_known = condition.op, condition.value, ~np.isnan(values)
    if value is None:
        return np.asarray(is_known == (op == "!="))
    if op in ("<=", ">"):
        if feature.kind != ("date" if isinstance(value, str) else "number") and is_known.any():
            raise InputError(f"The condition {quoted(condition)} does not suit its column, which is a {feature.kind}.")
        bound = microseconds(value) if isinstance(value, str) else np.float64(value)  # type: ignore[arg-type]
        return np.asarray(values <= bound if op == "<=" else values > bound)
    wanted = [_stand_in(str(text), feature) for text in (value if isinstance(value, tuple) else [value])]
    return np.asarray(is_known & (np.isin(values, wanted) != (op == "!=")))


def _stand_in(text: str, feature: Feature) -> float:
    """The number that the column holds for this value. NaN, which equals nothing, if there is none."""
    try:
        if feature.kind == "category":
            names = feature.values
            return (
                names.index(text) if text in names else [loose(name) for name in names].index(repr(float(loose(text))))
            )
        return microseconds(text) if feature.kind == "date" else float(loose(text))
    except ValueError:
        if feature.kind == "category":
            return np.nan
        raise InputError(
            f"{quoted(feature.name)} is a {feature.kind}, and {quoted(text)} is none. A gap is ?."
        ) from None
