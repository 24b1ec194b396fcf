"""Run a plan's steps on the table, in order, and repair what a later step has undone."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core import progress
from reticent.core.errors import need_choice
from reticent.core.findings import Findings
from reticent.core.keys import open_key
from reticent.core.randomness import secret_order
from reticent.grouping.search import EFFORTS
from reticent.hiding.checks import Standing, hiding_checks
from reticent.hiding.secret import MOST_PREDICTED, Secret
from reticent.hiding.setting import edited_in_place
from reticent.learners.splits import Ints, folds
from reticent.people.columns.disclosures import refuse_loopholes
from reticent.people.generalisation.publishing import published
from reticent.people.generalisation.search import find_groups
from reticent.people.measures.sensitive import Spread
from reticent.people.task import Task, guard_passed_columns
from reticent.tables.roles import guard
from reticent.tables.table import Table, Taken
from reticent.tables.tokens import tokens
from reticent.workflows.handover.ground import Change, Ground
from reticent.workflows.handover.models import lessons
from reticent.workflows.handover.recipient import Texts, decodings, rules_left
from reticent.workflows.handover.repairs import relabellings

_MOST_REPAIRS, _REPAIRS_FOR_A_MARGIN = 11, 3
_MARGIN = 0.7  # of each limit: the recipient will draw other members than we did


@dataclass(frozen=True)
class Draft:
    """The table after hiding and anonymizing, which is what any later step starts from."""

    table: Table
    sources: Ints  # the row of the ground's table in each place
    is_held: NDArray[np.bool_]  # the rows on which models are tested, and not trained
    changes: list[Change]
    grouping: Findings | None

    @property
    def cells(self) -> Texts:
        return {name: self.table.text(name) for name in self.table.names}


@dataclass
class Steps:
    ground: Ground
    jobs: int | None
    changes: list[Change] = field(default_factory=list)
    labels: Ints | None = None
    repairs: int = 0

    def need_workable(self) -> None:
        """Everything that can be refused without a search."""
        ground, plan = self.ground, self.ground.plan
        if "anonymize" in plan:
            need_choice("--method", plan["anonymize"].get("method", "refined"), ("refined", "sangreea"))
            need_choice("--effort", plan["anonymize"].get("effort", "normal"), EFFORTS)
            task = ground.task(ground.table)
            guard_passed_columns(ground.table, task.roles)
            refuse_loopholes(task)
        guard(ground.table, ground.encoded if "anonymize" in plan else plan.having("other"), {})
        if "hide" in plan:
            need_choice("--effort", plan["hide"].get("effort", "normal"), EFFORTS)
        if "harden" in plan:
            rows = np.arange(len(ground.table))
            cells = {name: ground.table.text(name) for name in ground.table.names}
            lessons(ground, cells, rows, self._held(rows) | (rows % max(len(rows) // 5000, 1) > 0)).trial_model()

    def hide(self) -> None:
        plan = self.ground.plan
        if "hide" in plan:
            rng = np.random.default_rng(plan.seed_for("hide"))
            self.changes = self.ground.changes_to(
                edited_in_place(self.ground.hiding, plan["hide"].get("effort", "normal"), rng)
            )

    def settled(self, suspects: list[Secret]) -> Draft:
        """A draft in which the rules stay hidden, or the last one tried. `suspects` are repaired at least once."""
        ground = self.ground
        while True:
            draft = self._draft()
            if "hide" not in ground.plan or self.repairs >= _MOST_REPAIRS:
                return draft
            progress.current().step("Learning from the release as its recipient would")
            decoded = decodings(ground, draft.cells, f"trial {self.repairs}")
            failing = suspects or self._failing(draft, rules_left(ground, decoded))
            if not failing:
                return draft
            if ground.target not in ground.hiding.frozen:
                more = relabellings(ground, failing, decoded, draft.sources, self.repairs)
                self.changes = ground.changes_to(ground.edited([*self.changes, *more]))
            elif self.labels is not None and self.repairs < 2:  # other groups are all that is left to try
                self.labels = None
            else:
                return draft
            self.repairs, suspects = self.repairs + 1, []

    def _failing(self, draft: Draft, standings: list[Standing]) -> list[Secret]:
        ground = self.ground
        is_blurred = "anonymize" in ground.plan or "harden" in ground.plan
        margin = _MARGIN if is_blurred and self.repairs < _REPAIRS_FOR_A_MARGIN else 1.0
        shares = [0.0] * len(standings)
        if "harden" in ground.plan:
            taught = lessons(ground, draft.cells, draft.sources, draft.is_held)
            shares = taught.predicted(taught.trial_model())
        pairs = zip(standings, shares, strict=True)
        return [one.secret for one, share in pairs if share > margin * MOST_PREDICTED or self.fails(one, margin)]

    def fails(self, standing: Standing, margin: float) -> bool:
        """A prediction swings with the draw, so it gets the whole margin, and the steadier figures half of it."""
        checks = hiding_checks(self.ground.hiding.goal, [standing])
        shares = {check.name: margin if check.name == "prediction" else (1 + margin) / 2 for check in checks}
        return any((check.measured or 0) > check.required * shares[check.name] + 1e-12 for check in checks)

    def _draft(self) -> Draft:
        ground, plan = self.ground, self.ground.plan
        edited, rng = ground.edited(self.changes), np.random.default_rng(plan.seed_for("order"))
        if "anonymize" not in plan:
            secret = "".join(edited.text(name).head(10_000).str.join("").item() for name in edited.names).encode()
            choices = [plan.columns, self.changes, plan["obfuscate"], plan["disguise"]]
            sources = secret_order(len(edited), rng, secret + repr(choices).encode())
            return Draft(self._without_identifiers(edited, sources), sources, self._held(sources), self.changes, None)
        task, asked = ground.task(edited), plan["anonymize"]
        method, effort = asked.get("method", "refined"), asked.get("effort", "normal")
        if self.labels is None or not _still_meets(task, self.labels):
            search = np.random.default_rng(plan.seed_for(f"groups {self.repairs}"))
            self.labels = find_groups(task, method, effort, search, self.jobs)
        made = published(task, self.labels, rng, Path(plan.table_name), True, f"{method}, {effort} effort")
        return Draft(made.release.table, made.sources, self._held(made.sources), self.changes, made.findings)

    def _without_identifiers(self, edited: Table, sources: Ints) -> Table:
        plan, parts = self.ground.plan, dict[str, Any]()
        for name, role in plan.columns.items():
            if role == "pseudonymize":
                parts[name] = tokens(edited.column(name), open_key(plan["tokens"]["key"])).gather(sources)
            elif role != "drop" and name not in self.ground.encoded:
                parts[name] = Taken(sources)
        return edited.rebuilt(parts)

    def _held(self, sources: Ints) -> NDArray[np.bool_]:
        ground, plan = self.ground, self.ground.plan
        if "target" not in plan["table"]:
            return np.zeros(len(sources), bool)
        owners = ground.owners()
        people = (pl.int_range(len(sources), eager=True) if owners is None else owners).to_numpy()
        rng = np.random.default_rng(plan.seed_for("split"))
        return np.asarray(folds(ground.table.column(ground.target).codes + 1, people, 5, rng)[sources] == 0)


def _still_meets(task: Task, labels: Ints) -> bool:
    """A new label leaves the groups as they are, unless the target is sensitive."""
    spreads = (Spread(c, c.codes, labels, task.owners) for c in map(task.table.column, task.roles.sensitive))
    return all(check.passed for spread in spreads for check in spread.checks(task.models))
