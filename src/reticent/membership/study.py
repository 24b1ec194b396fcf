"""The rows of an audit or an impact study: their features, target and people, and which of them train the model."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reticent.core import InputError, Message, Option, counted
from reticent.core.arrays import Ints, Mask
from reticent.learners.given import OwnModel, task_of
from reticent.learners.splits import folds
from reticent.learners.target import Target, doubts_on_task, need_labels, read_target
from reticent.learners.weights import read_weights
from reticent.membership.metrics import ACCURACY, AVERAGE_PRECISION, R2, Metric
from reticent.membership.options import TrainingOptions
from reticent.tables.files import read_table
from reticent.tables.identifying import DIRECT, suspicion
from reticent.tables.persons import owners_of, repeating_people
from reticent.tables.reading_summary import reading_summary, reading_warnings
from reticent.tables.roles import need_one_role_each
from reticent.tables.stacking import stacked
from reticent.tables.stored import Origin
from reticent.tables.table import Table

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

    @property
    def test(self) -> Ints:
        return self.rows[~self.members]


@dataclass(frozen=True)
class Study:
    table: Table  # the training table's rows, followed by the test table's if there is one
    origin: Origin  # of the training table
    own_rows: int  # likewise
    features: list[str]
    target: Target
    person: str | None
    owners: Ints  # each row's person, or its own number
    warnings: list[Message]
    reading: str
    repeating: Sequence[str] = ()  # without `person`: the columns that seem to name people with several rows
    chosen_metric: Metric | None = None

    @property
    def metric(self) -> Metric:
        usual = R2 if self.target.is_regression else ACCURACY if self.minority is None else AVERAGE_PRECISION
        return self.chosen_metric or usual

    @property
    def has_test_table(self) -> bool:
        return len(self.table) > self.own_rows

    def counted_people(self, count: int) -> str:
        return counted(count, "person", "people") if self.person else counted(count, "row")

    def split(self, rng: np.random.Generator, rows: Ints | None = None) -> Split:
        """Of these rows, or of all: the user's own, or four to one."""
        rows = np.arange(len(self.table)) if rows is None else rows
        return Split(rows, rows < self.own_rows) if self.has_test_table else self.four_to_one(rows, rng)

    def four_to_one(self, rows: Ints, rng: np.random.Generator) -> Split:
        return Split(rows, folds(self.target.codes[rows], self.owners[rows], 5, rng) > 0)

    @cached_property
    def minority(self) -> int | None:
        """The class whose average precision is the score, or None where the classes are balanced."""
        if self.target.is_regression:
            return None
        sizes = np.bincount(self.target.codes)
        smallest = int(np.argmin(np.where(sizes >= _LEAST_MINORITY, sizes, len(self.table))))
        return smallest if _LEAST_MINORITY <= sizes[smallest] < sizes.max() / _IMBALANCE else None


def read_study(options: TrainingOptions, models: Sequence[str | OwnModel] = ()) -> Study:
    source = read_table(options.table, options.reading)
    outcome = source.find(Option("target"), options.target)
    person = None if options.person is None else source.find(Option("person"), options.person)
    dropped, kept = source.find_all(Option("drop"), options.drop), source.find_all(Option("keep"), options.keep)
    need_one_role_each({Option("target"): [outcome], Option("drop"): dropped, Option("keep"): kept})
    need_one_role_each({Option("target"): [outcome], Option("person"): [person] if person else []})
    weight = weight_column(source, options, outcome)
    unused = {outcome, person, weight, *dropped, *source.origin.index} - set(kept)
    features, other = [name for name in source.names if name not in unused], read_test_table(options)
    extra, task = () if other is None else other.names, task_of(models, options.task, source.column(outcome))
    study = weighted(study_of(source, other, outcome, person, features, extra=extra, task=task), source, other, weight)
    if (people := study.owners.max() + 1) < _LEAST_PEOPLE:
        size = study.counted_people(people)
        raise InputError("too_few_rows_to_train", table=source.origin.name, size=size, least=_LEAST_PEOPLE)
    for name in features:
        if name not in kept and (found := suspicion(study.table.column(name))) and found.sign in DIRECT:
            drop = Option("drop", name)
            study.warnings.append(Message("identifying_feature", column=name, reason=found.reason, drop=drop))
    if other is not None:
        study = replace(study, reading=f"{study.reading} {reading_summary(other)}")
    repeating = [] if person else repeating_people(study.table, study.table.names)
    return replace(study, repeating=[name for name in repeating if name not in (*kept, outcome)])


def weight_column(source: Table, options: TrainingOptions, outcome: str) -> str | None:
    if options.sample_weight is None:
        return None
    name = source.find(Option("sample_weight"), options.sample_weight)
    need_one_role_each({Option("target"): [outcome], Option("sample_weight"): [name]})
    return name


def weighted(study: Study, source: Table, other: Table | None, name: str | None) -> Study:
    """References train on the test rows too, so those need weights as well."""
    if name is None:
        return study
    tables = [source] if other is None else [source, other]
    weights = [read_weights(table, table.find(Option("sample_weight"), name)) for table in tables]
    return replace(study, target=replace(study.target, weights=np.concatenate(weights)))


def read_test_table(options: TrainingOptions) -> Table | None:
    if options.test is None:
        return None
    table = read_table(options.test, options.reading)
    return table if table.origin.source else replace(table, origin=replace(table.origin, name="the test table"))


def study_of(
    source: Table,
    other: Table | None,
    outcome: str,
    person: str | None,
    features: list[str],
    *,
    extra: Collection[str],
    task: str | None,
) -> Study:
    """`other` has the user's test rows, and `extra` the further columns to take from both tables."""
    whole, own_rows, name = source, len(source), source.origin.name
    if not features:
        raise InputError("no_features", table=name, target=outcome)
    if other is not None:
        needed = {outcome, person, *features, *extra}
        whole = stacked(source, other, [column for column in source.names if column in needed])
        for part in (source, other):  # for errors that name the right file and line
            need_labels(part, outcome)
            if person:
                owners_of(part, person)
    target = read_target(whole, outcome, task=task)
    owners = owners_of(whole, person) if person else np.arange(len(whole))
    if other is not None:
        new = np.setdiff1d(target.codes[own_rows:], target.codes[:own_rows]).tolist()
        if new and not target.is_regression:
            raise InputError("unknown_test_labels", labels=[target.classes[code] for code in new], table=name)
        if shared := len(np.intersect1d(owners[:own_rows], owners[own_rows:])):
            raise InputError("people_in_training_and_test", people=shared, table=name)
    return Study(
        table=whole,
        origin=source.origin,
        own_rows=own_rows,
        features=features,
        target=target,
        person=person,
        owners=owners,
        warnings=[*reading_warnings(whole, [*features, outcome]), *doubts_on_task(whole.column(outcome), task)],
        reading=reading_summary(source),
    )
