"""The rows of an impact study: which of them are held out, and the matrices that the models take."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.core import InputError, Message, Option
from reticent.core.arrays import Floats, Ints
from reticent.learners.given import OwnModel, task_of
from reticent.membership.study import Study, read_test_table, study_of, weight_column, weighted
from reticent.people.measures.exposure import combine
from reticent.tables.files import read_table
from reticent.tables.hierarchies import Hierarchy, hierarchy_files, read_hierarchy, unused_files_warnings
from reticent.tables.identifying import DIRECT, suspicion
from reticent.tables.persons import repeating_people
from reticent.tables.roles import need_one_role_each
from reticent.tables.table import Table, Taken
from reticent.workflows.impact.features import Features, Matrix
from reticent.workflows.impact.options import ImpactOptions

_LEAST_PEOPLE = 50


@dataclass(frozen=True, kw_only=True)
class ImpactStudy(Study):
    quasi: list[str]
    preferred: list[str]
    positive: int  # the class of interest, which a regression ignores
    weight_column: str | None
    training: Ints
    test: Ints
    hierarchies: dict[str, Hierarchy]

    @property
    def score_name(self) -> str:
        return "R²" if self.target.is_regression else "F1"

    @property
    def outcomes(self) -> NDArray[Any]:
        """Each row's amount, or the number of its class."""
        return self.target.codes if self.target.values is None else self.target.values

    @property
    def interest(self) -> Floats:
        """What the markers count for or against."""
        return np.asarray(self.outcomes if self.target.is_regression else self.outcomes == self.positive, np.float64)

    def part(self, rows: Ints) -> Table:
        used = {*self.features, self.target.name, self.person, self.weight_column}
        part = self.table.rebuilt({name: Taken(rows) for name in self.table.names if name in used})
        kinds = {name: self.table.column(name).kind for name in self.quasi}  # fewer rows might read as another type
        return replace(part, reading=replace(part.reading, kinds={**part.reading.kinds, **kinds}))

    @cached_property
    def encoder(self) -> Features:
        return Features(self.table, self.features, self.training, self.hierarchies)

    @cached_property
    def matrices(self) -> tuple[Matrix, Matrix]:
        """Of the untouched training and test rows."""
        training, test = (self.encoder.encode(self.part(rows)) for rows in (self.training, self.test))
        if not training.shape[1]:
            raise InputError("no_usable_features", table=self.table.origin.name)
        return training, test


def read_impact_study(
    options: ImpactOptions, models: Sequence[str | OwnModel], rng: np.random.Generator
) -> ImpactStudy:
    source = read_table(options.table, options.reading)
    roles = ("target", "person", "id", "quasi", "drop", "keep", "prefer", "sample_weight")
    found = {role: source.find_all(Option(role), getattr(options, role)) for role in roles}
    if len(found["target"]) != 1 or len(found["person"]) > 1 or len(found["id"]) > 1:
        raise InputError("several_columns_for_one_role")
    outcome, person = found["target"][0], next(iter(found["person"]), None)
    found["drop"] = [name for name in found["drop"] if name != person]
    need_one_role_each({Option(role): found[role] for role in ("target", "person", "quasi", "drop")})
    need_one_role_each({Option(role): found[role] for role in ("sample_weight", "quasi")})
    if others := [name for name in found["prefer"] if name not in found["quasi"]]:
        raise InputError("preferred_is_not_quasi", column=others[0])
    weight = weight_column(source, options, outcome)
    unused = {outcome, person, weight, *found["id"], *found["drop"], *source.origin.index}
    undeclared = [name for name in source.names if name not in (*unused, *found["quasi"], *found["keep"])]
    naming = [name for name in undeclared if (sign := suspicion(source.column(name))) and sign.sign in DIRECT]
    names = [name for name in source.names if name not in (*unused, *naming)]

    other, extra = read_test_table(options), [*found["id"], *filter(None, [weight])]
    task = task_of(models, options.task, source.column(outcome))
    study = study_of(source, other, outcome, person, names, extra=extra, task=task)
    study = weighted(study, source, other, weight)
    whole, warnings = study.table, study.warnings
    if (people := len(np.unique(study.owners[: len(source)]))) < _LEAST_PEOPLE:
        size = study.counted_people(people)
        raise InputError("too_few_rows_to_compare", table=source.origin.name, size=size, least=_LEAST_PEOPLE)
    if naming:
        warnings.append(Message("identifiers_left_out", columns=naming))
    if not person and (repeating := list(repeating_people(source, source.names))):
        warnings.append(Message("person_may_be_in_both", column=repeating[0], person=Option("person", repeating[0])))
    training, held = _sampled_split(study, options.max_rows, rng)
    if len(training) + len(held) < len(whole):
        warnings.append(Message("sample_used", rows=len(training) + len(held)))
    warnings += _on_overlap(whole, [*names, outcome], training, held)
    trees = {}
    if folder := options.hierarchies:
        files = hierarchy_files(folder, [name for name in names if not whole.column(name).is_ordered])
        trees = {name: read_hierarchy(path, whole.column(name), whole.reading.encoding) for name, path in files.items()}
        if options.released is not None:  # its numbers may have been coarsened to a level
            for name, path in hierarchy_files(folder, [name for name in names if name not in trees]).items():
                with suppress(InputError):
                    trees[name] = read_hierarchy(path, whole.column(name), whole.reading.encoding)
        warnings += unused_files_warnings(folder, whole, [n for n in found["quasi"] if whole.column(n).is_ordered])
    return ImpactStudy(
        **vars(study),
        quasi=found["quasi"],
        preferred=found["prefer"],
        positive=study.target.positive(options.positive),
        weight_column=weight,
        training=training,
        test=held,
        hierarchies=trees,
    )


def _sampled_split(study: Study, most: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    rows = np.flatnonzero((rng.random(study.owners.max() + 1) < most / len(study.table))[study.owners])
    split = study.split(rng, rows)
    if len(np.unique(study.target.codes[split.training])) < 2 or split.members.all():
        raise InputError("too_few_rows_to_split")
    return split.training, rows[~split.members]


def _on_overlap(table: Table, names: list[str], training: Ints, held: Ints) -> list[Message]:
    """Where few rows differ at all, equal ones are no surprise."""
    rows = combine([table.column(name).codes for name in names])
    share = float(np.isin(rows[held], rows[training]).mean())
    return [Message("test_rows_may_be_copies", share=share)] if share > 0.5 and rows.max() > len(rows) / 5 else []
