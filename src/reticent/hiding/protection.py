"""A plan's [hide]: cells are edited until the rules can't be learned, even after the later protections."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from reticent.core import InputError, Option, progress, read_bytes
from reticent.core.findings import Check, none_allowed
from reticent.hiding.checks import RuleExposure, hiding_checks, shares_check
from reticent.hiding.options import HideOptions, HideSection
from reticent.hiding.relabelling import relabellings
from reticent.hiding.released import decodings, exposures_after, predicted_by, scores_after
from reticent.hiding.report.release import for_owner
from reticent.hiding.report.scores import implied_rules
from reticent.hiding.scores.checks import ScoreStudy, score_checks
from reticent.hiding.sensitive import MOST_PREDICTED, SensitiveRule, ids_in
from reticent.hiding.task import HidingTask, define_task, edited_in_place, made_whole
from reticent.learners.rule import Rule
from reticent.plans.protection import Protection, Stage
from reticent.plans.records import Draft, Evidence, ManifestPart, ReportPart
from reticent.tables.changes import Change
from reticent.tables.table import Table

_MOST_REPAIRS, _REPAIRS_FOR_A_MARGIN, _REPAIRS_BY_REGROUPING = 11, 3, 2
_MARGIN = 0.7  # of each limit: the recipient will draw other members than we did
_LEARNING = "Learning from the release as its recipient would"
_IF_NOT_HIDDEN = "Another seed may pass. Or let the target be edited if it is frozen, lower k, or hide a wider rule."
_IF_PREDICTED = "Choose a model that can leave a small region out, such as xgboost, or share no model."


class RuleHiding(Protection[HideSection]):
    section, section_options, stage, needs_target = "hide", HideSection, Stage.EDIT, True
    aliases: ClassVar = {"rule": "rules"}
    figures_if_absent: ClassVar = {"rules": [], "class_shares": []}

    changes: list[Change] | None = None
    suspects: Sequence[SensitiveRule] = ()  # they failed on the final files, so they are repaired at least once
    exposures: Sequence[RuleExposure] = ()  # as the check found them
    by_model: Sequence[float] = ()  # likewise, the share of each rule that a shared model predicts
    scores: ScoreStudy | None = None  # likewise

    @classmethod
    def resolved(cls, keys: dict[str, Any], folder: Path) -> dict[str, Any]:
        """The stored plan holds the rules themselves, since their file may change."""
        rules = [str(rule) for rule in keys.get("rules", [])]
        if path := keys.pop("rules_file", None):
            lines = map(str.strip, read_bytes(path).decode("utf-8-sig", errors="replace").splitlines())
            rules += [line for line in lines if line and not line.startswith("#")]
        return keys | {"rules": rules}

    @cached_property
    def task(self) -> HidingTask:
        table, features, target = self.context.table, self.context.features, self.context.target
        unused = [name for name in table.names if name not in (*features, target)]
        given = {"table": None, "target": target, "rule": self.options.rules, "drop": unused, "keep": features}
        return define_task(table, HideOptions.checked({**self.plan[self.section], **given}))

    def validate(self) -> None:
        if not self.options.rules:
            raise InputError("plan_has_no_rule")
        for text in self.options.rules:
            if ids_in([text]):
                raise InputError("rule_id_in_plan", rule=text)
            for condition in Rule.parse(text).conditions:
                role = self.plan.columns[self.context.table.find(Option("rule"), condition.column)]
                if role in ("drop", "pseudonymize"):
                    raise InputError("rule_on_removed_column", column=condition.column, role=role)

    @cached_property
    def _edits(self) -> Iterator[Table]:
        return edited_in_place(self.task, self._generator("hide"))

    def apply(self, draft: Draft) -> None:
        if self.changes is None:
            self.changes = self.context.changes_to(next(self._edits))
        draft.changes += self.changes

    def repair(self, draft: Draft) -> bool:
        context = self.context
        if context.repairs >= _MOST_REPAIRS:
            return False
        if self.options.level == "score":
            return self._draw_again()
        progress.current().step(_LEARNING)
        decoded = decodings(context, self.task, draft.plain_texts(), f"trial {context.repairs}")
        failing, self.suspects = self.suspects, ()
        if not failing:
            margin = _MARGIN if context.is_blurred and context.repairs < _REPAIRS_FOR_A_MARGIN else 1.0
            by_model = predicted_by([train(draft) for train in context.trial_models], self.task)
            failing = self._failing(exposures_after(self.task, decoded), by_model, margin)
        if not failing:
            return False
        if context.target not in self.task.frozen:
            more = relabellings(context, self.task, failing, decoded, draft.sources)
            edited, rng = context.edited([*(self.changes or ()), *more]), self._generator(f"shares {context.repairs}")
            self.changes = context.changes_to(made_whole(self.task, edited, context.edited(self.changes or ()), rng))
            return True
        if draft.regroup and context.repairs < _REPAIRS_BY_REGROUPING:  # other groups are all that is left to try
            draft.regroup()
            return True
        return False

    def _generator(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng(self.plan.seed_for(purpose))

    def _draw_again(self) -> bool:
        """Only once the final files have failed, since the check is slow and the first draw mostly passes."""
        has_failed, self.suspects = bool(self.suspects), ()
        if not has_failed or (edited := next(islice(self._edits, 1, None), None)) is None:
            return False
        self.changes = self.context.changes_to(edited)
        return True

    def _failing(
        self, exposures: Sequence[RuleExposure], by_model: Sequence[float], margin: float
    ) -> list[SensitiveRule]:
        """A prediction swings with the draw, so it gets the whole margin, and the steadier figures half of it."""
        failing = []
        for place, exposure in enumerate(exposures):
            is_over = bool(by_model) and by_model[place] > margin * MOST_PREDICTED
            for check in hiding_checks(self.task.goal, [exposure]):
                share = margin if check.name == "prediction" else (1 + margin) / 2
                is_over |= (check.measured or 0) > check.required * share + 1e-12
            if is_over:
                failing.append(exposure.secret)
        return failing

    def check(self, evidence: Evidence) -> list[Check]:
        progress.current().step(_LEARNING)
        views = [evidence.cells, *({**evidence.cells, **view} for view in evidence.views)]
        decoded = [one for view in views for one in decodings(self.context, self.task, view, "check")]
        self.exposures = exposures = exposures_after(self.task, decoded)
        self.scores = scores_after(self.task, decoded[0], evidence.sources)
        checks = hiding_checks(self.task.goal, exposures)
        if self.options.level == "score":
            checks = score_checks(self.scores.rules)
            evidence.warnings += implied_rules(self.scores, [secret.rule.id for secret in self.task.goal.secrets])
        if self.options.keep_shares:
            checks.append(shares_check(self.task.source.data.labels, self.task.source.reread(evidence.edited).labels))
        checks = [replace(check, name=f"hide:{check.name}") for check in checks]
        if frozen := self.context.table.find_all(Option("freeze"), self.options.freeze):
            edits = sum(change[1] in frozen for change in evidence.changes)
            checks.append(none_allowed("hide:frozen", edits, "No cell of a frozen column has changed"))
        self.by_model = predicted_by(evidence.models, self.task)
        if self.by_model:
            most = max(self.by_model)
            promise = "The model predicts a hidden rule's class on at most half of the rows that the rule got right"
            checks.append(Check("model:prediction", MOST_PREDICTED, most, most <= MOST_PREDICTED, promise))
        return checks

    def retry(self, checked: Self, failed: set[str]) -> set[str]:
        if self.options.level != "score":
            self.suspects = self._failing(checked.exposures, checked.by_model, 1.0)
        elif any(name.startswith("hide:") or name == "model:prediction" for name in failed):
            self.suspects = self.task.goal.secrets
        return {name for name in failed if name.startswith("hide:")} | {"model:prediction"}

    def manifest(self, names: Mapping[str, str]) -> ManifestPart:
        return ManifestPart()  # that rules are hidden is itself a secret

    def report(self, draft: Draft, checked: Self, failed: set[str]) -> ReportPart:
        part = for_owner(
            self.context, self.task, self.changes or [], checked.exposures, checked.by_model, checked.scores
        )
        if any(name.startswith("hide:") for name in failed):
            part.remedies.append(_IF_NOT_HIDDEN)
        if "model:prediction" in failed:
            part.remedies.append(_IF_PREDICTED)
        return part
