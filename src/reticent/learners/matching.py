"""A rule's conditions, and which rows meet them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from reticent.core import InputError, suggestion
from reticent.core.arrays import Floats, Mask
from reticent.learners.dataset import Feature, microseconds
from reticent.learners.frames import frame_columns, read_column
from reticent.learners.rule_text import condition_text
from reticent.learners.target import loose

Operator = Literal["=", "!=", "<=", ">", "in"]
Value = str | int | float | tuple[str, ...] | None


@dataclass(frozen=True)
class Condition:
    """A test on one column. A row with a gap there meets none but `= None`, which tests for a gap.

    Attributes:
        column: The column's name.
        op: One of `=`, `!=`, `<=`, `>` and `in`.
        value: A category as text, or several for `in`; a number or an ISO date for `<=` and `>`; None for a gap.

    >>> print(reticent.estimators.Condition("home town", "in", ("Bonn", "Cork")))
    "home town" in {Bonn, Cork}
    """

    column: str
    op: Operator
    value: Value

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        return condition_text(self.column, self.op, self.value)

    @cached_property
    def _key(self) -> str:
        return json.dumps([self.column, self.op, canonical(self.value)])


def canonical(value: Value) -> Any:
    """The form of a value that goes into a rule's id."""
    if isinstance(value, tuple):
        return sorted(map(canonical, value))
    if isinstance(value, str) and value.lower() in ("true", "false"):  # each format spells these its own way
        return value.lower()
    return float(value) + 0.0 if isinstance(value, int | float) else value


def covered(conditions: Sequence[Condition], rows: Any) -> Mask:
    columns = frame_columns(rows)
    meets = np.ones(len(rows), bool)
    for condition in conditions:
        if condition.column not in columns:
            advice = suggestion(condition.column, columns)
            raise InputError("rule_column_not_in_rows", column=condition.column, advice=advice)
        feature, values = read_column(condition.column, columns[condition.column])
        if feature.kind == "category" and condition.op in ("<=", ">") and isinstance(condition.value, str):
            with suppress(ValueError):  # ISO dates, as text
                moments = np.array([*map(microseconds, feature.values), np.nan])
                feature, values = Feature(feature.name, "date"), moments[np.nan_to_num(values, nan=-1).astype(np.int64)]
        meets &= holds(condition, feature, values)
    return meets


def holds(condition: Condition, feature: Feature, values: Floats) -> Mask:
    op, value, is_known = condition.op, condition.value, ~np.isnan(values)
    if value is None:
        return np.asarray(is_known == (op == "!="))
    if op in ("<=", ">"):
        if feature.kind != ("date" if isinstance(value, str) else "number") and is_known.any():
            raise InputError("condition_of_wrong_kind", condition=str(condition), kind=feature.kind)
        bound = microseconds(value) if isinstance(value, str) else np.float64(value)  # type: ignore[arg-type]
        return np.asarray(values <= bound if op == "<=" else values > bound)
    wanted = [_stand_in(str(text), feature) for text in (value if isinstance(value, tuple) else [value])]
    return np.asarray(is_known & (np.isin(values, wanted) != (op == "!=")))


def _stand_in(text: str, feature: Feature) -> float:
    """The number that the column holds for this value. NaN, which equals nothing, if there is none."""
    try:
        if feature.kind == "category":
            if text in feature.values:
                return feature.values.index(text)
            return [loose(name) for name in feature.values].index(repr(float(loose(text))))
        return microseconds(text) if feature.kind == "date" else float(loose(text))
    except ValueError:
        if feature.kind == "category":
            return np.nan
        raise InputError("condition_value_of_wrong_kind", column=feature.name, kind=feature.kind, value=text) from None
