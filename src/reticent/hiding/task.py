"""What is to be hidden, from which columns, and from which learners."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.core import Option, progress
from reticent.core.arrays import Floats, Mask
from reticent.hiding.edits import OriginalTable, as_cells
from reticent.hiding.learning import chosen_learner, identifiers_among, rule_columns
from reticent.hiding.options import HideOptions
from reticent.hiding.sanitization.evaluation import EditEvaluator
from reticent.hiding.sanitization.search import SanitizationSearch
from reticent.hiding.sensitive import HidingGoal, find_secrets, ids_in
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

    def sanitized(self, cells: Floats, rng: np.random.Generator) -> list[Floats]:
        """The best edits of these cells that the search finds, or else its nearest attempt."""
        start, is_rebuilt = np.ascontiguousarray(cells), self.options.makes_new_rows
        evaluator = EditEvaluator(self.source.data, self.model, self.goal, start, is_rebuilt)
        return SanitizationSearch(evaluator, self.is_free, self.options.effort, rng).run()


def define_task(table: Table, options: HideOptions) -> HidingTask:
    source, frozen = _source(table, options)
    learner, model = _learned(options, source.data)
    secrets = find_secrets(items(options.rule), table, source.data, learner, rules_of(model.branches()))
    against = [learner if name == learner.name else Learner(name) for name in options.learners_against]
    limits = {"max_confidence": float(options.max_confidence), "max_lift": float(options.max_lift)}
    goal = HidingGoal(secrets, learner, against, level=options.promised_level, **limits)
    return HidingTask(options, source, frozen, model, goal)


def edited_in_place(task: HidingTask, rng: np.random.Generator) -> Table:
    """The search's best table, unchecked and with its rows in their order, for a plan's later steps."""
    source = task.source
    return source.edited(task.sanitized(as_cells(source.data), rng)[0], np.arange(len(source.table)))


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
