"""What a plan makes of its table before any search: the rows that stay, the features, the secrets and the task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from reticent.core.errors import need_choice
from reticent.erasure.erase import without
from reticent.hiding.setting import Setting, setting_for
from reticent.learners.splits import Ints
from reticent.learners.trees.choice import Learner
from reticent.people.measures.sensitive import asked_models
from reticent.people.task import Task, assign_roles, define_task, values_of_k
from reticent.tables.hierarchies import Hierarchy
from reticent.tables.identifying import DIRECT, suspicion
from reticent.tables.persons import owners_of
from reticent.tables.table import Dialect, Table, Taken
from reticent.workflows.handover.plan import Plan

Change = tuple[int, str, str, str]  # the original's row from 1, the column, and the text before and after

DEMANDS = ("l", "entropy_l", "recursive_c", "recursive_l", "t", "beta")


@dataclass(frozen=True)
class Ground:
    plan: Plan
    original: Table
    rows: Ints  # those of the original that were not erased
    recorded_features: list[str] | None = None  # those of an earlier release, which today's guesses must not change

    @cached_property
    def table(self) -> Table:
        """It no longer knows its file, of which nothing may reach a recipient, and it is written with a header."""
        table = without(self.original, ~np.isin(np.arange(len(self.original)), self.rows))
        dialect = replace(table.origin.dialect or Dialect(), has_header=True, sep_line=False)
        dialect = replace(dialect, separator=",") if dialect.separator == "\t" else dialect
        origin = replace(table.origin, path=None, dialect=dialect, headings={})
        if (lines := self.original.origin.lines) is None:  # errors name the places that rows had before any erasure
            lines, origin = np.arange(1, len(self.original) + 1), replace(origin, line_word="row")
        return replace(table, origin=replace(origin, lines=np.asarray(lines)[self.rows]), pandas=None)

    @property
    def target(self) -> str:
        return str(self.plan["table"]["target"])

    @cached_property
    def features(self) -> list[str]:
        """What a recipient would learn from."""
        if self.recorded_features is not None:
            return self.recorded_features
        shown = self.plan.having("quasi", "sensitive", "other", "keep")
        naming = [
            n for n in self.plan.having("keep") if (sign := suspicion(self.table.column(n))) and sign.sign in DIRECT
        ]
        return [name for name in shown if name not in (*naming, self.target, self.plan["table"].get("person"))]

    @property
    def encoded(self) -> list[str]:
        return [name for name in self.plan.having("other") if name != self.target] if "obfuscate" in self.plan else []

    @cached_property
    def hiding(self) -> Setting:
        asked = dict(self.plan["hide"])
        learner = Learner(
            asked.get("learner", "c45"), asked.get("binary", False), asked.get("min_leaf"), asked.get("unpruned", False)
        )
        unused = [name for name in self.table.names if name not in (*self.features, self.target)]
        limits = asked.get("max_confidence", 0.5), asked.get("max_lift", 2.0)
        return setting_for(
            self.table,
            self.target,
            unused,
            self.features,
            asked.get("freeze"),
            asked["rules"],
            learner,
            asked.get("against"),
            "prediction",
            *limits,
        )

    def edited(self, changes: Sequence[Change]) -> Table:
        """Each new text is one that its column holds, so the column keeps its type."""
        donors = {name: np.arange(len(self.rows)) for name in self.table.names}
        for name in {change[1] for change in changes}:
            first = dict(zip(self.table.text(name).reverse(), range(len(self.rows) - 1, -1, -1), strict=True))
            for row, _, _, after in (change for change in changes if change[1] == name):
                donors[name][self.rows.searchsorted(row - 1)] = first[after]
        return self.table.rebuilt({name: Taken(rows) for name, rows in donors.items()}) if changes else self.table

    def changes_to(self, edited: Table) -> list[Change]:
        found = []
        for name in edited.names:
            before, after = self.table.text(name), edited.text(name)
            found += [(int(self.rows[at]) + 1, name, before[at], after[at]) for at in (before != after).arg_true()]
        return sorted(found)

    def task(self, edited: Table) -> Task:
        plan, asked = self.plan, self.plan["anonymize"]
        need_choice("--publish", asked.get("publish", "ranges"), ("ranges", "typical"))
        quasi, tokenised, dropped, kept, sensitive = map(
            plan.having, ("quasi", "pseudonymize", "drop", "keep", "sensitive")
        )
        models = asked_models({name: asked.get(name) for name in DEMANDS}, bool(sensitive))
        person, kept = plan["table"].get("person"), [*kept, *asked.get("keep", ())]
        roles = assign_roles(
            edited, quasi, person, tokenised, dropped + self.encoded, kept, asked.get("coarsen"), sensitive
        )
        k, is_typical, key = values_of_k(asked["k"])[0], asked.get("publish") == "typical", plan["tokens"].get("key")
        return define_task(
            edited, roles, k, asked.get("hierarchies"), asked.get("weight"), key, is_typical, models, None, None
        )

    @cached_property
    def hierarchies(self) -> dict[str, Hierarchy]:
        """Those from files. A prefix explains itself."""
        found = self.task(self.table).hierarchies if "anonymize" in self.plan else {}
        return {name: hierarchy for name, hierarchy in found.items() if hierarchy.path}

    def owners(self) -> pl.Series | None:
        person = self.plan["table"].get("person")
        return pl.Series(owners_of(self.table, person)) if person else None
