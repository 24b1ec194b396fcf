"""The column that a classifier is to predict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.core.errors import InputError
from reticent.core.words import counted, listed, quoted
from reticent.tables.column import Column
from reticent.tables.options import Kind
from reticent.tables.table import Table

_MOST_NUMBERED_CLASSES = 50
_MOST_FRACTIONAL_CLASSES = 10


@dataclass(frozen=True)
class Target:
    name: str
    classes: list[str]
    codes: NDArray[np.int64]  # each row's place in `classes`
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
        mark = table.text(name)[gaps[0]].strip()
        advice = f" If {quoted(mark)} is a class, say what does mark a gap with --missing." * bool(mark)
        raise InputError(
            f"{table.origin.name}, {table.origin.place(gaps[0])}: --target column {quoted(name)} has a missing label "
            f"({counted(len(gaps), 'row')} in all). Fill in or remove those rows.{advice}"
        )


def read_target(table: Table, name: str, least: int = 2) -> Target:
    """Refuse what is no classification task, or has a class of fewer than `least` rows."""
    need_labels(table, name)
    column = table.column(name)
    need_classes(column)
    classes, sizes = column.spell(column.known).to_list(), np.bincount(column.codes)
    if rare := [label for label, size in zip(classes, sizes, strict=True) if size < least]:
        raise InputError(
            f"--target {quoted(name)} has {counted(len(rare), 'class', 'classes')} of only one row: "
            f"{listed(rare, most=5)}. A class needs rows both to learn from and to test on. Merge rare classes, "
            "or remove their rows."
        )
    return Target(name, classes, column.codes, _labels(classes))


def need_classes(column: Column) -> None:
    count, rows = len(column.known), len(column.text)
    if count < 2:
        has = f"a single class, {quoted(column.spellings[0])}" if count else "no labels"
        raise InputError(
            f"--target {quoted(column.name)} has {has}, so there is nothing to predict. Choose another column, or add "
            "rows of another class."
        )
    if not column.is_ordered or count == 2:
        return
    is_whole = column.kind is Kind.NUMBER and bool((column.known == column.known.round()).all())
    if count > min(_MOST_NUMBERED_CLASSES if is_whole else _MOST_FRACTIONAL_CLASSES, rows / 2):
        raise InputError(
            f"--target {quoted(column.name)} looks continuous: it has {count:,} different {column.kind}s, and only "
            f"classifiers are supported. Cut it into bands first. If each value is a class, pass --type "
            f"{quoted(column.name + '=category')}."
        )


def _labels(classes: list[str]) -> NDArray[Any]:
    if all(text.removeprefix("-").isdecimal() and len(text) < 19 and str(int(text)) == text for text in classes):
        return np.array([int(text) for text in classes])
    if sorted(text.lower() for text in classes) == ["false", "true"]:
        return np.array([text.lower() == "true" for text in classes])
    return np.array(classes, dtype=object)
