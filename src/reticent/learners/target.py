"""The column that a classifier is to predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.core import InputError, Message, Option
from reticent.core.arrays import Ints
from reticent.tables.column import Column
from reticent.tables.options import Kind
from reticent.tables.table import Table

_MOST_NUMBERED_CLASSES = 50
_MOST_FRACTIONAL_CLASSES = 10


@dataclass(frozen=True)
class Target:
    name: str
    classes: list[str]
    codes: Ints  # each row's place in `classes`
    labels: NDArray[Any]  # the classes as a user's model would hold them: whole numbers, booleans or text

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


def read_target(table: Table, name: str, least: int = 2) -> Target:
    """Refuse what is no classification task, or has a class of fewer than `least` rows."""
    need_labels(table, name)
    column = table.column(name)
    need_classes(column)
    classes, sizes = column.spell(column.known).to_list(), np.bincount(column.codes)
    if rare := [label for label, size in zip(classes, sizes, strict=True) if size < least]:
        raise InputError("classes_of_one_row", column=name, count=len(rare), classes=rare)
    return Target(name, classes, column.codes, _labels(classes))


def need_classes(column: Column) -> None:
    count, rows = len(column.known), len(column.text)
    if count < 2:
        found = Message("target_has_one_class", label=column.spellings[0]) if count else Message("target_has_no_labels")
        raise InputError("nothing_to_predict", column=column.name, found=found)
    if not column.is_ordered or count == 2:
        return
    is_whole = column.kind is Kind.NUMBER and bool((column.known == column.known.round()).all())
    if count > min(_MOST_NUMBERED_CLASSES if is_whole else _MOST_FRACTIONAL_CLASSES, rows / 2):
        kind, as_category = column.kind.value, Option("type", {column.name: "category"})
        raise InputError("continuous_target", column=column.name, count=count, kind=kind, as_category=as_category)


def _labels(classes: list[str]) -> NDArray[Any]:
    if all(text.removeprefix("-").isdecimal() and len(text) < 19 and str(int(text)) == text for text in classes):
        return np.array([int(text) for text in classes])
    if sorted(text.lower() for text in classes) == ["false", "true"]:
        return np.array([text.lower() == "true" for text in classes])
    return np.array(classes, dtype=object)
