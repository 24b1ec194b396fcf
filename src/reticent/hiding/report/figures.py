"""What hiding achieved and what it cost, as figures."""

from collections import Counter
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np

from reticent.hiding.checks import HidingAssessment, RuleExposure, is_the_same, strength
from reticent.hiding.edits import Change, as_cells
from reticent.hiding.gains import gain_ratios, usability
from reticent.hiding.ldh import NodeGains
from reticent.hiding.report.rules import agreement
from reticent.hiding.sensitive import is_part_of
from reticent.hiding.task import HidingTask
from reticent.learners.dataset import Dataset
from reticent.learners.kernels.arrays import Ints
from reticent.learners.rule import Rule
from reticent.learners.trees.model import Model, first_best, rules_of


@dataclass
class HidingOutcome:
    task: HidingTask
    assessment: HidingAssessment
    gains: list[NodeGains]
    changes: list[Change] | None = None  # None if the rows are new
    origins: Ints | None = None  # the original's row for each of the release's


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
        return (
            "secret" if rule in self.sensitive else "lost" if rule in self.lost else "new" if rule in self.new else ""
        )


def figures_of(outcome: HidingOutcome, rules: RuleChanges) -> dict[str, Any]:
    task, seen = outcome.task, outcome.assessment
    data, goal = task.source.data, task.goal
    outside = ~np.any([secret.rows for secret in goal.secrets], axis=0)

    def scores(model: Model) -> dict[str, Any]:
        predicted = first_best(model.beliefs(data.values))
        accuracy, kappa = agreement(data.labels, predicted)
        return {
            "accuracy": accuracy,
            "kappa": kappa,
            "accuracy_outside": float((predicted == data.labels)[outside].mean()) if outside.any() else None,
        }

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
        "rules": [_exposure_figures(exposure, data, seen.release) for exposure in seen.exposures],
    }


def _copied_rows(original: Dataset, release: Dataset) -> int:
    real, made = (np.nan_to_num(as_cells(data), nan=np.inf).T for data in (original, release))
    known = {row.tobytes() for row in real}
    return sum(row.tobytes() in known for row in made)


def _exposure_figures(exposure: RuleExposure, original: Dataset, release: Dataset) -> dict[str, Any]:
    rule, label = exposure.secret.rule, exposure.secret.label
    shorter = [Rule(rule.conditions[:n] + rule.conditions[n + 1 :], rule.label) for n in range(len(rule.conditions))]

    def both(each: Rule) -> dict[str, Any]:
        now, before = (asdict(strength(each.conditions, label, data)) for data in (release, original))
        return {**now, "before": before}

    neighbours = [
        {"text": each.text, "without": str(gone), **both(each)}
        for each, gone in zip(shorter, rule.conditions, strict=True)
    ]
    return {
        "id": rule.id,
        "text": rule.text,
        "learned": exposure.is_learned,
        "predicted": exposure.predicted,
        **both(rule),
        "neighbours": neighbours,
    }
