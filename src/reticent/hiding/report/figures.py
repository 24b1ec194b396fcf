"""What hiding achieved and what it cost, as figures."""

from collections import Counter
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from reticent.core.arrays import Ints
from reticent.hiding.checks import HidingAssessment, RuleExposure, is_the_same, strength
from reticent.hiding.edits import as_cells
from reticent.hiding.gains import gain_ratios, usability
from reticent.hiding.ldh import NodeGains
from reticent.hiding.mismatches import Mismatch, mismatches
from reticent.hiding.report.rules import agreement
from reticent.hiding.report.scores import auc_figures, class_shares, score_figures
from reticent.hiding.sensitive import SensitiveRule, is_part_of
from reticent.hiding.task import HidingTask
from reticent.learners.dataset import Dataset
from reticent.learners.rule import Rule
from reticent.learners.trees.model import Model, first_best, rules_of
from reticent.tables.changes import Change


@dataclass
class HidingOutcome:
    task: HidingTask
    assessment: HidingAssessment
    gains: list[NodeGains]
    changes: list[Change] | None = None  # None if the rows are new
    origins: Ints | None = None  # the original's row for each of the release's

    @cached_property
    def mismatches(self) -> list[Mismatch]:
        source = self.task.source
        return mismatches(source.data, self.assessment.release, self.task.dependencies, source.names)


class RuleChanges:
    """How the rules that are learned from the release differ from the original's."""

    def __init__(self, task: HidingTask, model: Model) -> None:
        data, secrets = task.source.data, task.goal.secrets
        before, self.after = set(rules_of(task.model.branches())), set(rules_of(model.branches()))
        pairs = product(before | self.after, secrets)
        same = {rule for rule, secret in pairs if is_the_same(rule, secret, data.features, data.values)}
        self.was_learned = bool(same & before)
        self.sensitive = same | {rule for rule, secret in product(before, secrets) if is_part_of(rule, secret, data)}
        self.others = before - self.sensitive
        self.lost, self.new = self.others - self.after, self.after - before

    def mark(self, rule: Rule) -> str:
        marked = {"secret": self.sensitive, "lost": self.lost, "new": self.new}
        return next((mark for mark, rules in marked.items() if rule in rules), "")


def figures_of(outcome: HidingOutcome, rules: RuleChanges) -> dict[str, Any]:
    task, seen = outcome.task, outcome.assessment
    data, goal = task.source.data, task.goal
    outside = ~np.any([secret.rows for secret in goal.secrets], axis=0)

    def scores(model: Model) -> dict[str, Any]:
        predicted = first_best(model.beliefs(data.values))
        accuracy, kappa = agreement(data.labels, predicted)
        elsewhere = float((predicted == data.labels)[outside].mean()) if outside.any() else None
        return {"accuracy": accuracy, "kappa": kappa, "accuracy_outside": elsewhere}

    relative, absolute = usability(gain_ratios(data), gain_ratios(seen.release))
    is_edited = outcome.changes is not None
    by_column = Counter(column for _, column, _, _ in outcome.changes or ())
    return {
        "rows": len(task.source.table) if is_edited else len(seen.release),
        "method": task.options.method,
        "level": goal.level,
        "learner": goal.learner.name,
        "against": [learner.name for learner in goal.against],
        "hiding_failure": float(np.mean([exposure.is_learned for exposure in seen.exposures])),
        "miss_cost": len(rules.lost) / max(len(rules.others), 1),
        "artifactual_rules": len(rules.new) / len(rules.after),
        "lost_rules": sorted(rule.text for rule in rules.lost),
        "new_rules": sorted(rule.text for rule in rules.new),
        "usability": relative,
        "gain_difference": absolute,
        "cells_changed": by_column.total() if is_edited else None,
        "changes_by_column": dict(by_column.most_common()) if is_edited else None,
        "copied_rows": None if is_edited else _copied_rows(data, seen.release),
        **scores(seen.model),
        "before": scores(task.model),
        "gain_ratios": [
            {"rule": node.secret.rule.id, "column": feature.name, "before": float(was), "after": float(now)}
            for node in outcome.gains
            for feature, was, now in zip(data.features, node.before, node.after, strict=True)
        ],
        "class_shares": class_shares(data, seen.release),
        "mismatches": [asdict(each) for each in outcome.mismatches],
        "auc_outside": auc_figures(seen.scores) if seen.scores else [],
        "rules": [
            {
                "id": secret.rule.id,
                **exposure_figures(seen.exposures[place], data),
                "neighbours": _neighbours(secret, data, seen.release),
                **(score_figures(seen.scores.rules[place]) if seen.scores else {}),
            }
            for place, secret in enumerate(goal.secrets)
        ],
    }


def _copied_rows(original: Dataset, release: Dataset) -> int:
    real, made = (np.nan_to_num(as_cells(data), nan=np.inf).T for data in (original, release))
    known = {row.tobytes() for row in real}
    return sum(row.tobytes() in known for row in made)


def exposure_figures(exposure: RuleExposure, original: Dataset) -> dict[str, Any]:
    rule = exposure.secret.rule
    entry = {"text": rule.text, "learned": exposure.is_learned, "predicted": dict(exposure.predicted)}
    before = strength(rule.conditions, exposure.secret.label, original)
    return {**entry, **asdict(exposure.strength), "before": asdict(before)}


def _neighbours(secret: SensitiveRule, original: Dataset, release: Dataset) -> list[dict[str, Any]]:
    """The rule without each of its conditions in turn."""
    conditions, found = secret.rule.conditions, []
    for place, gone in enumerate(conditions):
        wider = Rule(conditions[:place] + conditions[place + 1 :], secret.rule.label)
        now, before = (asdict(strength(wider.conditions, secret.label, data)) for data in (release, original))
        found.append({"text": wider.text, "without": str(gone), **now, "before": before})
    return found
