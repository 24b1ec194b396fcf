"""A plan's [synthesize]: a synthetic table takes the place of the real one, and every later step sees that alone.

So whatever those steps do is post-processing. Hiding edits the synthetic rows, and a model learns from them.
"""

from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from typing import ClassVar, Self

import numpy as np
import polars as pl

from reticent.core import InputError, Option, read_bytes
from reticent.core.findings import Check
from reticent.plans.protection import Protection, Stage
from reticent.plans.records import Draft, Evidence, ManifestPart, ReportPart
from reticent.synthesis.options import SynthesizeSection
from reticent.synthesis.task import SynthesisTask, synthesis_task

_ROWS = "synthetic.parquet"
_HAS_NO_PEOPLE = "synthetic rows are nobody's"


class Synthesis(Protection[SynthesizeSection]):
    section, section_options, stage = "synthesize", SynthesizeSection, Stage.REPLACE
    tolerates = ("quasi", "sensitive")
    conflicts: ClassVar = dict.fromkeys(["anonymize", "series", "shift"], _HAS_NO_PEOPLE)
    figures_if_absent: ClassVar = {"synthesize": None}

    part: ReportPart
    stored: bytes

    @property
    def task(self) -> SynthesisTask:
        plan, table = self.plan, self.context.real.table
        named = [
            *table.find_all(Option("fake_ids"), self.options.fake_ids),
            *plan.having("drop", "pseudonymize"),
            plan.table.person,
        ]
        faked, kept = [name for name in table.names if name in named], plan.having("keep")
        return synthesis_task(table, self.options, plan.table.person, faked=faked, dropped=[], kept=kept)

    def validate(self) -> None:
        from reticent.synthesis.noise import opendp

        opendp()
        if self.plan.events or self.plan.has_role("shift") or self.plan.table.links:
            raise InputError("synthesis_in_plan", what="tables of events, links or shifted dates")
        if self.options.max_rows and not self.plan.table.person:
            raise InputError("synthesis_option_needs", option=Option("max_rows"), other=Option("person"))
        task = self.task
        if task.schema.rules and self.plan.sections.keys() & {"obfuscate", "disguise", "hide"}:
            raise InputError("later_step_breaks_rules")

    def guarded_columns(self) -> list[str]:
        return self.plan.having("other")

    def apply(self, draft: Draft) -> None:
        from reticent.synthesis.budget import charged
        from reticent.synthesis.cells import synthetic_values
        from reticent.synthesis.making import synthesized
        from reticent.synthesis.noise import Accountant
        from reticent.synthesis.report import describe_synthesis

        task, accountant = self.task, Accountant(self.options.epsilon, self.options.delta)
        balance = charged(self.options, self.context.original.origin.name, bool(task.person))
        made = synthesized(task, accountant, np.random.default_rng(self.plan.seed_for("synthesize")))
        self.part = describe_synthesis(replace(task, faked=self._shown_ids(task)), made, balance)
        self.context.record["synthesis"] = dict(zip(("epsilon", "delta"), accountant.spent(), strict=True))
        synthetic_values(task, made.values).write_parquet(stored := BytesIO())
        self.stored = stored.getvalue()
        self._take_place(self.stored)

    def _shown_ids(self, task: SynthesisTask) -> list[str]:
        return [name for name in task.faked if self.plan.columns[name] != "drop"]

    def _take_place(self, stored: bytes) -> None:
        from reticent.synthesis.cells import as_table

        task = self.task
        self.context.stand_in(as_table(task.table, pl.read_parquet(stored), task.faked))

    def conclude(self, draft: Draft) -> None:
        draft.private_files[_ROWS] = self.stored

    def resume(self) -> None:
        self._take_place(read_bytes(self.context.folder / "private" / _ROWS))

    def check(self, evidence: Evidence) -> list[Check]:
        from reticent.synthesis.checks import spending_checks, table_checks

        task, spent = self.task, evidence.record["synthesis"]
        cells = {
            name: text
            for name, text in evidence.cells.items()
            if name not in (*self.context.fates, *self.plan.having("pseudonymize"))
        }
        return [*spending_checks(task, spent["epsilon"], spent["delta"]), *table_checks(task, cells)]

    def manifest(self, names: Mapping[str, str]) -> ManifestPart:
        from reticent.synthesis.report import in_plain_words, unit_of

        task, epsilon, delta = self.task, self.options.epsilon, self.options.delta
        columns = dict.fromkeys(task.columns, ("other", "Synthetic: drawn from a noisy model of the real table."))
        columns |= dict.fromkeys(task.faked, ("other", "A fake id, which owes nothing to the real table."))
        promise = f"It is differentially private for each {unit_of(task)}: epsilon {epsilon:g}, delta {delta:g}."
        return ManifestPart(
            entries={"synthetic": {"epsilon": epsilon, "delta": delta, "unit": unit_of(task)}},
            columns={
                name: meaning for name, meaning in columns.items() if name in names and name not in self.context.fates
            },
            promises=[f"{promise} {in_plain_words(epsilon, unit_of(task))} No check of the files can confirm that."],
            legend=(
                "No row is a real one. It follows the real table's counts over single columns, and over some pairs. "
                "Rare values are missing, weak relations are too weak, and standard errors leave the noise out."
            ),
            alters=True,
        )

    def report(self, draft: Draft, checked: Self, failed: set[str]) -> ReportPart:
        return replace(self.part, figures={"synthesize": self.part.figures}, tiles=self.part.tiles[:1])
