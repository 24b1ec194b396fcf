"""What is to be hidden, from which columns, and from which learners."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reticent.core import InputError, Option, progress
from reticent.core.arrays import Floats, Ints, Mask
from reticent.hiding.dependencies import DependentColumns, dependent_pairs, families_of
from reticent.hiding.edits import OriginalTable, as_cells, as_dataset
from reticent.hiding.learning import chosen_learner, identifiers_among, rule_columns
from reticent.hiding.options import HideOptions
from reticent.hiding.sanitization.evaluation import EditEvaluator
from reticent.hiding.sanitization.search import SanitizationSearch
from reticent.hiding.scores.models import FeatureEncoding
from reticent.hiding.scores.redrawing import redrawn_classes
from reticent.hiding.scores.shares import with_counts_of
from reticent.hiding.sensitive import HidingGoal, columns_of, find_secrets, ids_in
from reticent.learners.dataset import Dataset, from_table
from reticent.learners.trees.choice import Learner
from reticent.learners.trees.model import Model, rules_of
from reticent.tables.options import items
from reticent.tables.roles import guard, need_one_role_each
from reticent.tables.table import Table


@dataclass(frozen=True)
class HidingTask:
    options: HideOptions
    source: OriginalTable
    frozen: list[str]
    model: Model  # as learned from the original
    goal: HidingGoal

    @property
    def is_free(self) -> Mask:
        return ~np.isin(self.source.names, self.frozen)

    @cached_property
    def dependencies(self) -> list[tuple[int, int]]:
        return dependent_pairs(self.source.data)

    @cached_property
    def families(self) -> list[list[int]]:
        return families_of(self.dependencies, len(self.source.names))

    @cached_property
    def encoding(self) -> FeatureEncoding:
        """For an analyst's models. They leave out a column that only repeats the class."""
        data, width = self.source.data, len(self.source.data.features)
        columns = [column for column in range(width) if (width, column) not in self.dependencies]
        is_inside = np.any([secret.rows for secret in self.goal.secrets], axis=0)
        return FeatureEncoding(data, columns, {column: data.values[column, is_inside] for column in self._tested})

    @property
    def _tested(self) -> list[int]:
        names = set().union(*(columns_of(secret.rule.conditions) for secret in self.goal.secrets))
        return [place for place, name in enumerate(self.source.names) if name in names]

    @cached_property
    def _dependent(self) -> DependentColumns:
        return DependentColumns(self.source.data, self.families, self.is_free, self._tested)

    def sanitized(self, cells: Floats, rng: np.random.Generator) -> list[Floats]:
        """The best edits of these cells that the search finds, or else its nearest attempt."""
        start, is_rebuilt = np.ascontiguousarray(cells), self.options.makes_new_rows
        evaluator = EditEvaluator(self.source.data, self.model, self.goal, start, self._dependent, is_rebuilt)
        return SanitizationSearch(evaluator, self._dependent.is_free, self.options.effort, rng).run()

    def edits(self, order: Ints, rng: np.random.Generator) -> Iterator[Floats]:
        """The original's cells in that order, edited for the goal's level. The best come first."""
        data = self.source.data
        if self.goal.level == "score":
            draws = redrawn_classes(data, self.goal.secrets, self.encoding, rng)
            edits = (self.relabelled(as_cells(data), labels)[:, order] for labels in draws)
        else:
            edits = (cells for cells in self.sanitized(as_cells(data)[:, order], rng))
        return (self.with_shares_kept(cells, rng) for cells in edits)

    def with_shares_kept(self, cells: Floats, rng: np.random.Generator) -> Floats:
        """If the user has asked for that."""
        if not self.options.keep_shares:
            return cells
        data = self.source.data
        return self.relabelled(
            cells, with_counts_of(data, as_dataset(data, cells), self.goal.secrets, self.encoding, rng)
        )

    def relabelled(self, cells: Floats, labels: Ints) -> Floats:
        return self._dependent.mended(np.vstack([cells[:-1], labels]), cells)


def define_task(table: Table, options: HideOptions) -> HidingTask:
    source, frozen = _source(table, options)
    if source.target in frozen and (options.level == "score" or options.keep_shares):
        option = Option("keep_shares") if options.keep_shares else Option("level", "score")
        raise InputError("class_is_frozen", option=option, column=source.target)
    learner, model = _learned(options, source.data)
    secrets = find_secrets(items(options.rule), table, source.data, learner, rules_of(model.branches()))
    against = [learner if name == learner.name else Learner(name) for name in options.learners_against]
    limits = {"max_confidence": float(options.max_confidence), "max_lift": float(options.max_lift)}
    goal = HidingGoal(secrets, learner, against, level=options.promised_level, **limits)
    return HidingTask(options, source, frozen, model, goal)


def edited_in_place(task: HidingTask, rng: np.random.Generator) -> Iterator[Table]:
    """The best tables, unchecked and with their rows in order, for a plan's later steps."""
    source = task.source
    for cells in task.edits(np.arange(len(source.data)), rng):
        yield source.edited(cells, np.arange(len(source.table)))


def made_whole(task: HidingTask, relabelled: Table, earlier: Table, rng: np.random.Generator) -> Table:
    """After a plan's repair has changed some classes: mend their dependent columns, and any kept shares."""
    source = task.source
    cells = task.relabelled(as_cells(source.reread(earlier)), source.reread(relabelled).labels)
    return source.edited(task.with_shares_kept(cells, rng), np.arange(len(source.table)))


def _source(table: Table, options: HideOptions) -> tuple[OriginalTable, list[str]]:
    """Also gives the frozen columns. An identifier is one: editing it would put one person's name on another's row."""
    features, target, kept = rule_columns(table, options)
    frozen = table.find_all(Option("freeze"), options.freeze)
    dropped = [name for name in table.names if name not in (*features, target)]
    need_one_role_each({Option("drop"): dropped, Option("freeze"): frozen})
    guard(table, [name for name in features if name not in kept], {})
    frozen += identifiers_among(table, kept).keys()
    labelled = np.flatnonzero(table.column(target).codes >= 0)
    return OriginalTable(table, [*features, target], from_table(table, features, target), labelled), frozen


def _learned(options: HideOptions, data: Dataset) -> tuple[Learner, Model]:
    """The ids may come from a run of `rules` that had no seed."""
    learner, ids = chosen_learner(options), set(ids_in(items(options.rule)))
    progress.current().step(f"Learning with {learner.title}")
    model = learner.fit(data)
    if learner.seed and learner.name in ("bftree", "cart") and ids - {rule.id for rule in rules_of(model.branches())}:
        learner = replace(learner, seed=0)
        model = learner.fit(data)
    return learner, model
