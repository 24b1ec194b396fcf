"""The rows of an impact study: their features, outcome and people, and which of them are held out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reticent.core.errors import InputError, suggestion
from reticent.core.files import PathLike, as_path
from reticent.core.words import argument, counted, listed, percent, quoted
from reticent.learners.splits import Ints, folds
from reticent.learners.target import Target, need_labels, read_target
from reticent.people.measures.exposure import combine
from reticent.tables.account import how_it_was_read, reading_warnings
from reticent.tables.files import read_table
from reticent.tables.hierarchies import Hierarchy, hierarchy_files, read_hierarchy, unused_files_warnings
from reticent.tables.identifying import DIRECT, suspicion
from reticent.tables.options import Names, ReadOptions
from reticent.tables.persons import owners_of, repeating_people
from reticent.tables.roles import need_one_role_each
from reticent.tables.stacking import stacked
from reticent.tables.table import Table, Taken
from reticent.workflows.impact.features import Features, Matrix

_LEAST_PEOPLE = 50


@dataclass(frozen=True)
class Study:
    table: Table  # followed by the rows of --test, if there are any
    own_rows: int  # of the table itself
    names: list[str]  # of the features
    quasi: list[str]
    target: Target
    positive: int
    person: str | None
    owners: Ints
    training: Ints
    test: Ints
    hierarchies: dict[str, Hierarchy]
    warnings: list[str]
    reading: str

    @property
    def has_test_table(self) -> bool:
        return len(self.table) > self.own_rows

    def part(self, rows: Ints) -> Table:
        used = {*self.names, self.target.name, self.person}
        part = self.table.rebuilt({name: Taken(rows) for name in self.table.names if name in used})
        kinds = {name: self.table.column(name).kind for name in self.quasi}  # fewer rows might read as another type
        return replace(part, reading=replace(part.reading, kinds={**part.reading.kinds, **kinds}))

    @cached_property
    def features(self) -> Features:
        return Features(self.table, self.names, self.training, self.hierarchies)

    @cached_property
    def matrices(self) -> tuple[Matrix, Matrix]:
        """Of the untouched training and test rows."""
        training, test = (self.features.encode(self.part(rows)) for rows in (self.training, self.test))
        if not training.shape[1]:
            raise InputError(f"No column of {self.table.origin.name} has numbers or repeated values to learn from.")
        return training, test


def read_study(
    table: Any,
    test: Any,
    roles: dict[str, Names],
    positive: object,
    hierarchies: PathLike | None,
    most_rows: int,
    rng: np.random.Generator,
    reading: ReadOptions,
) -> Study:
    """`roles` has the columns of --target, --person, --id, --quasi, --drop and --keep."""
    source = read_table(table, reading)
    found = {option: source.find_all(option, names) for option, names in roles.items()}
    if len(found["--target"]) != 1 or len(found["--person"]) > 1 or len(found["--id"]) > 1:
        raise InputError("--target, --person and --id each take one column.")
    need_one_role_each(
        {option: names for option, names in found.items() if option not in ("--id", "--keep")}
        | {"--drop": [n for n in found["--drop"] if n not in found["--person"]]}
    )
    outcome, person = found["--target"][0], next(iter(found["--person"]), None)
    unused = {outcome, person, *found["--id"], *found["--drop"], *source.origin.index}
    meant = {*found["--quasi"], *found["--keep"]}
    naming = [
        n
        for n in source.names
        if n not in unused | meant and (sign := suspicion(source.column(n))) and sign.sign in DIRECT
    ]
    if not (names := [name for name in source.names if name not in (*unused, *naming)]):
        raise InputError(f"{source.origin.name} has no column left to predict {quoted(outcome)} from.")

    whole = source
    if test is not None:
        other = read_table(test, reading)
        need_labels(other, outcome)
        whole = stacked(source, other, [n for n in source.names if n in (outcome, person, *names, *found["--id"])])
    target = read_target(whole, outcome)
    if new := np.setdiff1d(target.codes[len(source) :], target.codes[: len(source)]).tolist():
        raise InputError(f"--test has the labels {listed([target.classes[c] for c in new])}, which the table lacks.")
    owners = owners_of(whole, person) if person else np.arange(len(whole))
    if (people := len(np.unique(owners[: len(source)]))) < _LEAST_PEOPLE:
        has = counted(people, "person", "people") if person else counted(people, "row")
        raise InputError(f"{source.origin.name} has only {has}. Comparing models takes at least {_LEAST_PEOPLE}.")
    warnings = reading_warnings(whole, [*names, outcome])
    if naming:
        warnings.append(f"Left out as likely identifiers: {listed(naming)}. --keep makes such a column a feature.")
    if not person and (repeating := list(repeating_people(source, source.names))):
        warnings.append(
            f"{quoted(repeating[0])} repeats, so one person may be among both the training and the test rows, which "
            f"flatters every score. If it tells whose row it is, pass --person {argument(repeating[0])}."
        )
    training, held = _split(target, owners, len(source), most_rows, rng)
    if len(training) + len(held) < len(whole):
        warnings.append(
            f"A sample of {len(training) + len(held):,} rows was used, in which groups of k are wider and each erased "
            "row counts for more than in the whole table. --max-rows raises that."
        )
    warnings += _on_overlap(whole, [*names, outcome], training, held)
    trees = _hierarchies(whole, names, hierarchies)
    if hierarchies is not None:
        ranged = [name for name in found["--quasi"] if whole.column(name).is_ordered]
        warnings += unused_files_warnings(as_path("--hierarchies", hierarchies), whole, ranged)
    place = _positive(target, positive)
    return Study(
        whole,
        len(source),
        names,
        found["--quasi"],
        target,
        place,
        person,
        owners,
        training,
        held,
        trees,
        warnings,
        how_it_was_read(source),
    )


def _split(target: Target, owners: Ints, own_rows: int, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    rows = np.flatnonzero((rng.random(owners.max() + 1) < most / len(owners))[owners])
    if own_rows == len(owners):
        is_held = folds(target.codes[rows], owners[rows], 5, rng) == 0
    elif shared := len(np.intersect1d(owners[:own_rows], owners[own_rows:])):
        raise InputError(
            f"{counted(shared, 'person has', 'people have')} rows in both the table and --test. Remove them from one."
        )
    else:
        is_held = rows >= own_rows
    if len(np.unique(target.codes[rows[~is_held]])) < 2 or not is_held.any():
        raise InputError(
            "Too few rows are left to train on two classes and to test. Give more rows, or raise --max-rows."
        )
    return rows[~is_held], rows[is_held]


def _on_overlap(table: Table, names: list[str], training: Ints, held: Ints) -> list[str]:
    """Where few rows differ at all, equal ones are no surprise."""
    rows = combine([table.column(name).codes for name in names])
    share = float(np.isin(rows[held], rows[training]).mean())
    warning = (
        f"{percent(share)} of the test rows equal a training row in every column. If they are copies, every score is "
        "too high: remove them first."
    )
    return [warning] * bool(share > 0.5 and rows.max() > len(rows) / 5)


def _hierarchies(table: Table, names: list[str], folder: PathLike | None) -> dict[str, Hierarchy]:
    wanted = [name for name in names if not table.column(name).is_ordered]
    files = {} if folder is None else hierarchy_files(as_path("--hierarchies", folder), wanted)
    return {name: read_hierarchy(path, table.column(name), table.reading.encoding) for name, path in files.items()}


def _positive(target: Target, label: object) -> int:
    if label is None:
        sizes = np.bincount(target.codes)
        return len(sizes) - 1 - int(sizes[::-1].argmin())
    if not (places := target.places([label])):
        raise InputError(
            f"--positive: {quoted(target.name)} has no {quoted(label)}. {suggestion(str(label), target.classes)}"
        )
    return places[0]
