"""A plan's [disguise]: some columns get false clusters, among decoys or by a shuffle.

The work is imported late: SciPy and scikit-learn take a second, which a plan without a disguise should not pay.
"""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

from reticent.camouflage.options import DisguiseOptions, DisguiseSection
from reticent.core import InputError, quoted
from reticent.core.findings import Check, Findings, Section
from reticent.outcome.readback import Cells
from reticent.outcome.result import findings_in, release_in
from reticent.plans.context import PlanContext
from reticent.plans.protection import Protection, Stage
from reticent.plans.records import Draft, Evidence, ManifestPart, ReportPart, texts_of
from reticent.tables.table import Table

_ALTERED = ("altered", "Altered numbers. Ask the sender before you analyse them.")
_SHUFFLED = ("altered", "True values in other rows. Use this column by itself, and relate it to no other.")


class Disguise(Protection[DisguiseSection]):
    section, section_options, stage = "disguise", DisguiseSection, Stage.RECODE
    conflicts: ClassVar = {"harden": "the model would learn from the decoys, or else show which columns are real"}
    figures_if_absent: ClassVar = {"disguise": None}

    findings: Findings  # of the latest draft
    unchanged: set[str]  # the columns of that draft that are passed on

    def __init__(self, context: PlanContext) -> None:
        super().__init__(context)
        self.keys, self.seed = context.folder / "private" / "keys", self.plan.seed_for("disguise")
        fate = "Shuffled by itself" if self.options.method == "shuffle" else "Perturbed, among decoys"
        context.fates |= dict.fromkeys(self.options.columns, fate)

    def validate(self) -> None:
        for name in self.options.columns:
            if name == self.context.target:
                raise InputError("disguise_undoes_role", column=name, role="the target")
            if self.plan.columns[name] not in ("other", "keep"):
                raise InputError("disguise_undoes_role", column=name, role=quoted(self.plan.columns[name]))

    def _arguments(self, table: Table) -> dict[str, Any]:
        others = [name for name in table.names if name not in self.options.columns]
        return {**self.plan[self.section], "keys": self.keys, "keep": others, "seed": self.seed}

    def apply(self, draft: Draft) -> None:
        from reticent.camouflage.disguise import disguise

        shutil.rmtree(self.keys, ignore_errors=True)  # of an earlier attempt, which nobody has seen
        output = self.context.folder / "share" / self.plan.table_name
        self.unchanged = set(draft.table.names) - set(self.options.columns)
        result = disguise(draft.table, output=output, overwrite=True, **self._arguments(draft.table))
        draft.table, self.findings = release_in(result).table, findings_in(result)

    def unpack(self, evidence: Evidence) -> list[Check]:
        """The others check the table beneath. A partner with the outer key sees the perturbed columns."""
        from threadpoolctl import threadpool_limits

        from reticent.camouflage.checks import verify
        from reticent.camouflage.key_files import LAYERS, open_key_file
        from reticent.camouflage.task import define_task
        from reticent.camouflage.undoing import original_rows, original_table, original_text, recognise

        shared, columns = evidence.cells.table, self.options.columns
        outer, inner = (open_key_file(self.keys / f"{layer}.key") for layer in LAYERS)
        release = recognise(shared, outer)
        beneath = original_table(release, inner, original_text(release, inner))
        beneath = replace(beneath, reading=replace(self.context.table.reading, kinds={}))
        task = define_task(beneath, DisguiseOptions.checked({"table": None, **self._arguments(beneath)}))
        ours = {found.name: name for name, found in release.real.items() if name not in columns}
        with threadpool_limits(1):
            checks = verify(task, outer, inner, Cells({ours.get(n, n): shared.text(n) for n in shared.names}, shared))
        rows = original_rows(inner, len(shared))
        found = {name: release.real[name] for name in columns}
        evidence.views.append({name: one.gather(shared.text(one.name)).gather(rows) for name, one in found.items()})
        evidence.cells = Cells(texts_of(beneath), beneath)
        return [replace(check, name=f"disguise:{check.name}") for check in checks if check.name != "restores"]

    def check(self, evidence: Evidence) -> list[Check]:
        return []  # only `unpack` sees the disguised table

    def manifest(self, names: Mapping[str, str]) -> ManifestPart:
        meaning = _SHUFFLED if self.options.method == "shuffle" else _ALTERED
        return ManifestPart(columns={name: meaning for name in names if name not in self.unchanged}, alters=True)

    def report(self, draft: Draft, checked: Self, failed: set[str]) -> ReportPart:
        found = self.findings
        blocks = {section.id: section.blocks for section in found.sections()}
        return ReportPart(
            claims=["shows false clusters"],
            is_good=found.tone == "good",
            figures={"disguise": found.figures},
            warnings=found.warnings,
            limits=found.limits[:2],
            sections=[Section("Clusters, before and after", [found.verdict, *blocks["clusters"], *blocks["leaks"]])],
            unmeasured="disguise",
        )
