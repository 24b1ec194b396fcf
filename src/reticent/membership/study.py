"""The rows of an audit: their features, classes and people, and which of them train the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from reticent.core.errors import InputError
from reticent.core.messages import Message, Option
from reticent.core.words import counted
from reticent.learners.splits import Ints, folds
from reticent.learners.target import Target, need_labels, read_target
from reticent.membership.options import TrainingOptions
from reticent.tables.files import read_table
from reticent.tables.identifying import DIRECT, suspicion
from reticent.tables.persons import owners_of, repeating_people
from reticent.tables.reading_summary import reading_summary, reading_warnings
from reticent.tables.roles import need_one_role_each
from reticent.tables.stacking import stacked
from reticent.tables.table import Table

Mask = NDArray[np.bool_]

_LEAST_PEOPLE = 20
_IMBALANCE = 4  # the largest class over the smallest, from which accuracy says little
_LEAST_MINORITY = 10


@dataclass(frozen=True)
class Split:
    """Some of a study's rows, and which of those the model is trained on."""

    rows: Ints
    members: Mask

    @property
    def training(self) -> Ints:
        return self.rows[self.members]


@dataclass(frozen=True)
class Study:
    table: Table  # the training table's rows, followed by the test table's if there is one
    source: Table  # the training table alone
    features: list[str]
    target: Target
    person: str | None
    owners: Ints  # each row's person, or its own number
    repeating: list[str]  # without `person`: the columns that seem to name people with several rows
    warnings: list[Message]
    reading: str

    @property
    def has_test_table(self) -> bool:
        return len(self.table) > len(self.source)

    def split(self, rng: np.random.Generator) -> Split:
        """The user's own, or four to one."""
        rows = np.arange(len(self.table))
        return Split(rows, rows < len(self.source)) if self.has_test_table else self.four_to_one(rows, rng)

    def four_to_one(self, rows: Ints, rng: np.random.Generator) -> Split:
        return Split(rows, folds(self.target.codes[rows], self.owners[rows], 5, rng) > 0)

    @cached_property
    def minority(self) -> int | None:
        """The class whose average precision is the score, or None where the classes are balanced."""
        sizes = np.bincount(self.target.codes)
        smallest = int(np.argmin(np.where(sizes >= _LEAST_MINORITY, sizes, len(self.table))))
        return smallest if _LEAST_MINORITY <= sizes[smallest] < sizes.max() / _IMBALANCE else None


def read_study(options: TrainingOptions) -> Study:
    source = read_table(options.table, options.reading)
    outcome = source.find(Option("target"), options.target)
    people = [] if options.person is None else [source.find(Option("person"), options.person)]
    dropped, kept = source.find_all(Option("drop"), options.drop), source.find_all(Option("keep"), options.keep)
    need_one_role_each({Option("target"): [outcome], Option("drop"): dropped, Option("keep"): kept})
    need_one_role_each({Option("target"): [outcome], Option("person"): people})
    unused = {outcome, *dropped, *people, *source.origin.index} - set(kept)
    features = [name for name in source.names if name not in unused]
    if not features:
        raise InputError("no_features", table=source.origin.name, target=outcome)

    whole, how = source, reading_summary(source)
    if options.test is not None:
        other = read_table(options.test, options.reading)
        needed = {outcome, *people, *features}
        whole = stacked(source, other, [name for name in source.names if name in needed or name in other.names])
        how += " " + reading_summary(other).replace("Read the table", "Read the test table")
        for part in (source, other):  # for errors that name the right file and line
            need_labels(part, outcome)
            if people:
                owners_of(part, people[0])
    classes = read_target(whole, outcome)
    owners = owners_of(whole, people[0]) if people else np.arange(len(whole))
    if owners.max() + 1 < _LEAST_PEOPLE:
        size = counted(owners.max() + 1, "person", "people") if people else counted(len(whole), "row")
        raise InputError("too_few_rows_to_train", table=source.origin.name, size=size, least=_LEAST_PEOPLE)
    if options.test is not None:
        _need_two_sides(classes, owners, len(source), source.origin.name)
    warnings = reading_warnings(whole, [*features, outcome]) + _on_identifiers(whole, features, kept)
    repeating = [] if people else repeating_people(whole, whole.names)
    return Study(
        table=whole,
        source=source,
        features=features,
        target=classes,
        person=people[0] if people else None,
        owners=owners,
        repeating=[name for name in repeating if name not in (*kept, outcome)],
        warnings=warnings,
        reading=how,
    )


def _need_two_sides(target: Target, owners: Ints, training_rows: int, name: str) -> None:
    if new := np.setdiff1d(target.codes[training_rows:], target.codes[:training_rows]).tolist():
        raise InputError("unknown_test_labels", labels=[target.classes[code] for code in new], table=name)
    if shared := len(np.intersect1d(owners[:training_rows], owners[training_rows:])):
        raise InputError("people_in_training_and_test", people=shared, table=name)


def _on_identifiers(table: Table, features: Sequence[str], kept: Sequence[str]) -> list[Message]:
    suspects = {name: suspicion(table.column(name)) for name in features if name not in kept}
    return [
        Message("identifying_feature", column=name, reason=found.reason, drop=Option("drop", name))
        for name, found in suspects.items()
        if found and found.sign in DIRECT
    ]
