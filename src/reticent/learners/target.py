"""The column that a model is to predict: classes, or in a regression amounts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.core import InputError, Message, Option, suggestion
from reticent.core.arrays import Floats, Ints
from reticent.tables.column import Column
from reticent.tables.options import Kind
from reticent.tables.table import Table

_MOST_NUMBERED_CLASSES = 50
_MOST_FRACTIONAL_CLASSES = 10
_STRATA, _LEAST_IN_STRATUM = 10, 10
_LARGEST_AMOUNT = 1e30  # trees and boosters count in single precision


@dataclass(frozen=True)
class Target:
    name: str
    classes: list[str]
    codes: Ints  # each row's place in `classes`. A regression has none, and these are bands of its values, to split by
    labels: NDArray[Any]  # the classes as a user's model would hold them: whole numbers, booleans or text
    values: Floats | None = None  # of a regression
    weights: Floats | None = None  # how much each row counts in training

    @property
    def is_regression(self) -> bool:
        return self.values is not None

    @property
    def task(self) -> str:
        return "regression" if self.is_regression else "classification"

    def positive(self, label: object) -> int:
        """The place of the class that the user named, or else of the rarest."""
        if label is None:
            sizes = np.bincount(self.codes)
            return len(sizes) - 1 - int(sizes[::-1].argmin())
        if self.is_regression:
            raise InputError("positive_in_regression", column=self.name)
        if not (places := self.places([label])):
            advice = suggestion(str(label), self.classes)
            raise InputError("unknown_positive", column=self.name, label=label, advice=advice)
        return places[0]

    def places(self, labels: Sequence[Any]) -> list[int] | None:
        """The place in `classes` of each of a model's labels, -1 for one that no row has. None if none is shared."""
        known = {loose(name): place for place, name in enumerate(self.classes)}
        exact = {name: place for place, name in enumerate(self.classes)}
        found = [exact.get(str(label), known.get(loose(label), -1)) for label in labels]
        return found if max(found) >= 0 else None


def loose(value: object) -> str:
    """Equal for the forms that one value takes in different readers: 1, 1.0 and '01', or True and 'true'."""
    text = str(value).strip().casefold()
    try:
        return repr(float(text) + 0.0)
    except ValueError:
        return {"true": "1.0", "false": "0.0"}.get(text, text)


def need_labels(table: Table, name: str) -> None:
    if gaps := np.flatnonzero(table.column(name).codes < 0).tolist():
        mark, where = table.text(name)[gaps[0]].strip(), table.origin.where(gaps[0])
        advice = Message("gap_mark_may_be_a_class", mark=mark) if mark else ""
        raise InputError("missing_labels", where=where, column=name, rows=len(gaps), advice=advice)


def need_target(table: Table, name: str) -> None:
    need_labels(table, name)
    _need_two_values(table.column(name))


def read_target(table: Table, name: str, least: int = 2, task: str | None = None) -> Target:
    """Refuse what can't be predicted, or has a class of fewer than `least` rows."""
    need_target(table, name)
    column = table.column(name)
    if is_regression(column, task):
        return _amounts(column)
    if task is None:
        need_classes(column)
    classes, sizes = column.spell(column.known).to_list(), np.bincount(column.codes)
    if rare := [label for label, size in zip(classes, sizes, strict=True) if size < least]:
        advice = Message("target_may_be_amounts") if column.kind is Kind.NUMBER else ""
        raise InputError("classes_of_one_row", column=name, count=len(rare), classes=rare, advice=advice)
    return Target(name, classes, column.codes, _labels(classes))


def is_regression(column: Column, task: str | None) -> bool:
    if task is not None:
        return task == "regression"
    return column.kind is Kind.NUMBER and _is_continuous(column)


def doubts_on_task(column: Column, task: str | None) -> list[Message]:
    """Where numbers were taken for classes, though there are many."""
    is_numbered = task is None and column.kind is Kind.NUMBER and not _is_continuous(column)
    if is_numbered and len(column.known) > _MOST_FRACTIONAL_CLASSES:
        return [Message("numbers_taken_as_classes", column=column.name, count=len(column.known))]
    return []


def need_classes(column: Column) -> None:
    _need_two_values(column)
    if _is_continuous(column):
        kind, as_category, count = column.kind.value, Option("type", {column.name: "category"}), len(column.known)
        raise InputError("continuous_target", column=column.name, count=count, kind=kind, as_category=as_category)


def _need_two_values(column: Column) -> None:
    if (count := len(column.known)) < 2:
        found = Message("target_has_one_class", label=column.spellings[0]) if count else Message("target_has_no_labels")
        raise InputError("nothing_to_predict", column=column.name, found=found)


def _is_continuous(column: Column) -> bool:
    count, rows = len(column.known), len(column.text)
    if not column.is_ordered or count <= 2:
        return False
    is_whole = column.kind is Kind.NUMBER and bool((column.known == column.known.round()).all())
    return count > min(_MOST_NUMBERED_CLASSES if is_whole else _MOST_FRACTIONAL_CLASSES, rows / 2)


def _amounts(column: Column) -> Target:
    if column.kind is not Kind.NUMBER:
        as_number = Option("type", {column.name: "number"})
        raise InputError("regression_needs_numbers", column=column.name, as_number=as_number)
    values = column.settled().values.to_numpy().astype(np.float64)
    if np.abs(values).max() > _LARGEST_AMOUNT:
        raise InputError("target_too_large", column=column.name, most=_LARGEST_AMOUNT)
    strata = min(_STRATA, max(len(values) // _LEAST_IN_STRATUM, 2))
    codes = np.argsort(np.argsort(values, kind="stable")) * strata // len(values)
    return Target(column.name, [], codes, np.empty(0), values)


def _labels(classes: list[str]) -> NDArray[Any]:
    if all(text.removeprefix("-").isdecimal() and len(text) < 19 and str(int(text)) == text for text in classes):
        return np.array([int(text) for text in classes])
    if sorted(text.lower() for text in classes) == ["false", "true"]:
        return np.array([text.lower() == "true" for text in classes])
    return np.array(classes, dtype=object)
