"""The rows of an audit: their features, classes and people, and which of them train the model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.core.errors import InputError
from reticent.core.words import argument, counted, listed, quoted
from reticent.learners.splits import Ints, folds
from reticent.learners.target import Target, need_labels, read_target
from reticent.tables.account import how_it_was_read, reading_warnings
from reticent.tables.files import read_table
from reticent.tables.identifying import DIRECT, suspicion
from reticent.tables.options import Names, ReadOptions
from reticent.tables.persons import owners_of, repeating_people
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
    warnings: list[str]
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


def read_study(
    table: Any, test: Any, target: str, person: str | None, drop: Names, keep: Names, reading: ReadOptions
) -> Study:
    source = read_table(table, reading)
    outcome = source.find("--target", str(target))
    people = [] if person is None else [source.find("--person", str(person))]
    dropped, kept = source.find_all("--drop", drop), source.find_all("--keep", keep)
    need_one_role_each({"--target": [outcome], "--drop": dropped, "--keep": kept})
    need_one_role_each({"--target": [outcome], "--person": people})
    unused = {outcome, *dropped, *people, *source.origin.index} - set(kept)
    features = [name for name in source.names if name not in unused]
    if not features:
        raise InputError(f"{source.origin.name} has no column left to predict {quoted(outcome)} from.")

    whole, how = source, how_it_was_read(source)
    if test is not None:
        other = read_table(test, reading)
        needed = {outcome, *people, *features}
        whole = stacked(source, other, [name for name in source.names if name in needed or name in other.names])
        how += " " + how_it_was_read(other).replace("Read the table", "Read the test table")
        for part in (source, other):  # for errors that name the right file and line
            need_labels(part, outcome)
            if people:
                owners_of(part, people[0])
    classes = read_target(whole, outcome)
    owners = owners_of(whole, people[0]) if people else np.arange(len(whole))
    if owners.max() + 1 < _LEAST_PEOPLE:
        count = counted(owners.max() + 1, "person", "people") if people else counted(len(whole), "row")
        raise InputError(
            f"{source.origin.name} has only {count}, which is too few. Training and testing a model takes at least "
            f"{_LEAST_PEOPLE}, and measuring its leak some 500."
        )
    if test is not None:
        _need_two_sides(classes, owners, len(source), source.origin.name)
    warnings = reading_warnings(whole, [*features, outcome]) + _on_identifiers(whole, features, kept)
    repeating = (
        [] if people else [name for name in repeating_people(whole, whole.names) if name not in (*kept, outcome)]
    )
    return Study(whole, source, features, classes, people[0] if people else None, owners, repeating, warnings, how)


def _need_two_sides(target: Target, owners: Ints, training_rows: int, name: str) -> None:
    if new := np.setdiff1d(target.codes[training_rows:], target.codes[:training_rows]).tolist():
        raise InputError(
            f"--test has the labels {listed([target.classes[code] for code in new], most=5)}, which {name} lacks. "
            "Spell the labels the same way in both tables, or remove those rows."
        )
    if shared := len(np.intersect1d(owners[:training_rows], owners[training_rows:])):
        raise InputError(
            f"{counted(shared, 'person has', 'people have')} rows in both {name} and --test. The test rows must be "
            "of people whom the model never saw: remove those people from the test table."
        )


def _on_identifiers(table: Table, features: Sequence[str], kept: Sequence[str]) -> list[str]:
    suspects = {name: suspicion(table.column(name)) for name in features if name not in kept}
    return [
        f"{quoted(name)} is used as a feature, but {found.reason}. A model can memorise rows by it. Leave it out with "
        f"--drop {argument(name)}, or name it in --keep."
        for name, found in suspects.items()
        if found and found.sign in DIRECT
    ]
