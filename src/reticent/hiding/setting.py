"""What is to be hidden, from which columns, and from which learners."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from reticent.core import progress
from reticent.core.errors import InputError, need_choice, need_share
from reticent.hiding.columns import rule_columns
from reticent.hiding.edits import Source
from reticent.hiding.search import Search
from reticent.hiding.secret import Goal, Mask, find_secrets, ids_in
from reticent.hiding.trials import Judge, as_cells
from reticent.learners.dataset import Dataset, from_table
from reticent.learners.trees.choice import TITLES, Learner
from reticent.learners.trees.model import Model, rules_of
from reticent.tables.identifying import DIRECT, suspicion
from reticent.tables.options import Names, items
from reticent.tables.roles import guard, need_one_role_each
from reticent.tables.table import Table


@dataclass(frozen=True)
class Setting:
    source: Source
    frozen: list[str]
    model: Model  # as learned from the original
    goal: Goal

    @property
    def is_free(self) -> Mask:
        return ~np.isin(self.source.names, self.frozen)


def setting_for(
    table: Table,
    target: str,
    drop: Names,
    keep: Names,
    freeze: Names,
    rules: Any,
    learner: Learner,
    against: Names,
    level: str,
    max_confidence: Any,
    max_lift: Any,
) -> Setting:
    need_share("--max-confidence", max_confidence)
    if not isinstance(max_lift, Real) or not 0 <= float(max_lift) < np.inf:
        raise InputError(f"--max-lift must be a number of 0 or more, not {max_lift!r}.")
    source, frozen = _source(table, target, drop, keep, freeze)
    progress.current().step(f"Learning with {TITLES[learner.name]}")
    learner, model = _learned(learner, source.data, ids_in(items(rules)))
    secrets = find_secrets(items(rules), source.table, source.data, learner, rules_of(model.branches()))
    goal = Goal(secrets, learner, _against(against, learner), level, float(max_confidence), float(max_lift))
    return Setting(source, frozen, model, goal)


def edited_in_place(setting: Setting, effort: str, rng: np.random.Generator) -> Table:
    """The search's best table, unchecked and with its rows in their order, for a plan's later steps."""
    source = setting.source
    judge = Judge(source.data, setting.model, setting.goal, np.ascontiguousarray(as_cells(source.data)))
    return source.edited(next(iter(Search(judge, setting.is_free, effort, rng).run())), np.arange(len(source.table)))


def _source(table: Table, target: str, drop: Names, keep: Names, freeze: Names) -> tuple[Source, list[str]]:
    """Also gives the frozen columns. An identifier is one: editing it would put one person's name on another's row."""
    features, outcome, kept = rule_columns(table, target, drop, keep)
    frozen = table.find_all("--freeze", freeze)
    need_one_role_each(
        {"--drop": [name for name in table.names if name not in (*features, outcome)], "--freeze": frozen}
    )
    guard(table, [name for name in features if name not in kept], {})
    frozen += [name for name in kept if (found := suspicion(table.column(name))) and found.sign in DIRECT]
    labelled = np.flatnonzero(table.column(outcome).codes >= 0)
    return Source(table, [*features, outcome], from_table(table, features, outcome), labelled), frozen


def _learned(learner: Learner, data: Dataset, ids: Sequence[str]) -> tuple[Learner, Model]:
    """The ids may come from a run of `rules` that had no --seed."""
    model = learner.fit(data)
    if (
        learner.seed
        and learner.name in ("bftree", "cart")
        and not set(ids) <= {rule.id for rule in rules_of(model.branches())}
    ):
        return _learned(replace(learner, seed=0), data, ())
    return learner, model


def _against(given: Names, own: Learner) -> list[Learner]:
    names = [name.strip() for text in items(given) for name in text.split(",")] or [own.name, "part", "cart"]
    for name in names:
        need_choice("--against", name, TITLES)
    return [own if name == own.name else Learner(name) for name in dict.fromkeys(names)]
