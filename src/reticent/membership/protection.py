"""A plan's [obfuscate], which replaces columns by bits, and its [harden], which adds a model to the release.

The work is imported late: scikit-learn takes a second, which a recipient's `verify` should not pay.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import polars as pl

from reticent.core import InputError, as_path, counted, percent
from reticent.core.arrays import Ints, Mask
from reticent.core.findings import Check, Findings, Grid, Section, Tile, none_allowed
from reticent.core.words import code_span
from reticent.membership.options import HardenSection, ObfuscateSection
from reticent.outcome.result import findings_in
from reticent.plans.context import PlanContext
from reticent.plans.protection import Protection, Stage
from reticent.plans.records import Draft, Evidence, ManifestPart, ReportPart, Texts, texts_of
from reticent.tables.table import Taken

if TYPE_CHECKING:
    from reticent.membership.released_rows import ReleasedRows

_ENCODER, _MODEL = "encoder.json", "model.skops"
_TIGHTER = 0.8  # of the limit on the leak, after a final audit that fails
_TRIAL_ROWS = 5000


class Obfuscation(Protection[ObfuscateSection]):
    section, section_options, stage, needs_target = "obfuscate", ObfuscateSection, Stage.RECODE, True
    conflicts: ClassVar = {
        "disguise": "both replace the plain columns",
        "hide": "a rule can't be checked on bits, which may still carry it",
        "harden": "a model trained on bits can't take raw rows, and harden tries the encodings by itself",
    }

    def __init__(self, context: PlanContext) -> None:
        super().__init__(context)
        self.encoded = [name for name in self.plan.having("other") if name != context.target]
        self.bit_names: list[str] = []
        context.replaced += self.encoded
        context.fates |= dict.fromkeys(self.encoded, "Bits")

    def validate(self) -> None:
        if not self.encoded:
            raise InputError("plan_has_nothing_to_encode")

    def apply(self, draft: Draft) -> None:
        from reticent.membership.encoder_files import encoder_bytes
        from reticent.membership.obfuscate import bit_names, fitted_encoder

        table = self.context.edited(draft.changes)
        draft.encoder = fitted_encoder(table, self.encoded, self.options, self.plan.seed_for("obfuscate") % 2**31)
        self.bit_names = bit_names(draft.encoder, draft.table.names)
        parts: dict[str, Any] = dict.fromkeys(draft.table.names, Taken(np.arange(len(draft.table))))
        for name, bits in zip(self.bit_names, draft.encoder.transform(table)[draft.sources].T, strict=True):
            parts[name] = pl.Series(bits, dtype=pl.Int64)
        draft.table, draft.private_files[_ENCODER] = draft.table.rebuilt(parts), encoder_bytes(draft.encoder)

    def unpack(self, evidence: Evidence) -> list[Check]:
        from reticent.membership.encoder_files import load_encoder

        encoder = load_encoder(self.context.folder / "private" / _ENCODER)
        bits = np.column_stack([evidence.cells.pop(str(name)).to_numpy() for name in encoder.get_feature_names_out()])
        wrong = int((bits != encoder.transform(evidence.edited)[evidence.sources].astype(str)).sum())
        return [none_allowed("bits", wrong, "The saved encoder gives these very bits")]

    def check(self, evidence: Evidence) -> list[Check]:
        return []  # only `unpack` sees the bits

    def manifest(self, names: Mapping[str, str]) -> ManifestPart:
        return ManifestPart(columns=dict.fromkeys(self.bit_names, ("bit", "0 or 1, in place of other columns.")))

    def report(self, draft: Draft, checked: Self, failed: set[str]) -> ReportPart:
        return ReportPart(
            claims=[f"has {counted(len(self.encoded), 'column')} as bits"],
            limits=["Bits are coarser than values, but they are not anonymous, and k does not cover them."],
        )


class Hardening(Protection[HardenSection]):
    section, section_options, stage, needs_target = "harden", HardenSection, Stage.ATTACH, True
    figures_if_absent: ClassVar = {"harden": None}

    findings: Findings  # of the latest draft
    model: Any  # as it loads from its final file
    audit: Findings | None = None  # of that

    def __init__(self, context: PlanContext) -> None:
        super().__init__(context)
        self.path, self.tightening, context.is_blurred = context.folder / "share" / _MODEL, 1.0, True
        context.trial_models.append(lambda draft: self._rows_of(draft).trial_model())

    @classmethod
    def resolved(cls, keys: dict[str, Any], folder: Path) -> dict[str, Any]:
        if Path(keys["model"]).suffix:
            return keys | {"model": folder / as_path("[harden] model", keys["model"])}
        return keys

    def _rows(self, cells: Texts, sources: Ints, is_held: Mask) -> "ReleasedRows":
        from reticent.membership.released_rows import ReleasedRows

        return ReleasedRows(self.context, self.options, cells, sources, is_held)

    def validate(self) -> None:
        from reticent.learners.model_files import skops

        skops()
        if self.options.model == "knn":
            raise InputError("shared_model_stores_rows", model="knn")
        rows = np.arange(len(self.context.table))
        is_left_out = self.context.is_held | (rows % max(len(rows) // _TRIAL_ROWS, 1) > 0)
        self._rows(texts_of(self.context.table), rows, is_left_out).trial_model()

    def _rows_of(self, draft: Draft) -> "ReleasedRows":
        return self._rows(draft.plain_texts(), draft.sources, self.context.is_held[draft.sources])

    def apply(self, draft: Draft) -> None:
        hardened = self._rows_of(draft).hardened(self.tightening)
        hardened.save(self.path, overwrite=True)
        self.findings = findings_in(hardened)

    def unpack(self, evidence: Evidence) -> list[Check]:
        from reticent.learners.given import trusted_types
        from reticent.learners.model_files import load_model
        from reticent.membership.released_rows import predictor

        self.model = load_model(self.path, trusted=trusted_types(self.options.trust))
        evidence.models.append(predictor(self.context, self.model))
        return []

    def check(self, evidence: Evidence) -> list[Check]:
        from reticent.learners.inspection import stores_rows

        self.audit = self._rows(evidence.cells, evidence.sources, evidence.is_held).audited(self.model)
        leak, promise = self.audit.checks[0], f"The model's leak is at most {self.options.max_leak:.1%}"
        return [
            Check("model:leak", leak.required, leak.measured, self.audit.ok, promise),
            none_allowed("model:rows", int(stores_rows(self.model)), "The model stores none of its training rows"),
        ]

    def retry(self, checked: Self, failed: set[str]) -> set[str]:
        if "model:leak" in failed:
            self.tightening *= _TIGHTER
        return {"model:leak"}

    def manifest(self, names: Mapping[str, str]) -> ManifestPart:
        target, limit = self.context.target, self.options.max_leak
        promise = (
            f"`{_MODEL}` predicts {code_span(target)} from rows with plain values, and numbers stored as numbers, and "
            f"was trained on this table alone. A test at 1% false alarms finds at most {limit:.1%} of its training "
            "rows. Open it with `reticent.estimators.load_model`."
        )
        return ManifestPart(entries={"model": {"target": target, "max_leak": limit}}, promises=[promise])

    def report(self, draft: Draft, checked: Self, failed: set[str]) -> ReportPart:
        found = self.findings
        part = ReportPart(
            claims=[f"comes with a model whose leak is under {percent(self.options.max_leak)}"],
            is_good=found.tone == "good",
            figures={"harden": found.figures},
            warnings=found.warnings,
            limits=found.limits[:2],
        )
        if "model:leak" in failed:
            part.remedies.append("Raise max_leak, or choose a simpler model.")
        if checked.audit:
            final = checked.audit.figures["models"][0]
            part.sections.append(_before_and_after(found.figures, final))
            if final["leak"] is not None:
                part.tiles.append(Tile("The model's leak", percent(final["leak"])))
        return part


def _before_and_after(hardening: dict[str, Any], final: dict[str, Any]) -> Section:
    rows, is_regression = [], final["accuracy"] is None
    for name, entry in (("Unchanged", hardening["before"]), ("Hardened, from its final file", final)):
        leak = "not measured" if entry["leak"] is None else percent(entry["leak"])
        score = f"{entry['rmse']:,.4g}" if is_regression else percent(entry["accuracy"])
        rows.append([name, score, f"{entry['auc']:.2f}", leak])
    method = (
        f"The model is {hardening['chosen']['name']}. It learned from four fifths of the decoded rows, and is scored "
        "on the rest. Its leak is the share of its training rows that a test finds at 1% false alarms."
    )
    grid = Grid(["Model", "RMSE" if is_regression else "Accuracy", "The test's AUC", "Leak"], rows, (1, 2, 3))
    return Section("The model, before and after", [method, grid])
