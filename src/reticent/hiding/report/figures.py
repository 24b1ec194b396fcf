"""What hiding achieved and what it cost, as figures."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from reticent.hiding.checks import Inspection, Standing, strength
from reticent.hiding.edits import Source
from reticent.hiding.gains import gain_ratios, usability
from reticent.hiding.ldh import NodeGains
from reticent.hiding.report.rules import agreement
from reticent.hiding.secret import Goal
from reticent.hiding.trials import as_cells
from reticent.learners.dataset import Dataset
from reticent.learners.kernels.arrays import Ints
from reticent.learners.rule import Rule
from reticent.learners.trees.model import Model, first_best


@dataclass(frozen=True)
class Outcome:
    method: str
    goal: Goal
    before: Model
    inspection: Inspection
    gains: list[NodeGains]
    changes: list[tuple[int, str, str, str]] | None  # None if the rows are new
    origins: Ints | None  # the original's row for each of the release's


def figures_of(
    source: Source, outcome: Outcome, others: set[Rule], lost: set[Rule], made: set[Rule], after: set[Rule]
) -> dict[str, Any]:
    data, goal, seen = source.data, outcome.goal, outcome.inspection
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
    real = {row.tobytes() for row in np.nan_to_num(as_cells(data), nan=np.inf).T}
    is_edited = outcome.changes is not None
    return {
        "rows": len(source.table) if is_edited else len(seen.release),
        "method": outcome.method,
        "level": goal.level,
        "learner": goal.learner.name,
        "against": [learner.name for learner in goal.against],
        "hiding_failure": float(np.mean([standing.is_learned for standing in seen.standings])),
        "miss_cost": len(lost) / max(len(others), 1),
        "artifactual_rules": len(made) / len(after),
        "lost_rules": sorted(rule.text for rule in lost),
        "new_rules": sorted(rule.text for rule in made),
        "usability": relative,
        "gain_difference": absolute,
        "cells_changed": len(outcome.changes or ()) if is_edited else None,
        "changes_by_column": dict(Counter(change[1] for change in outcome.changes or ()).most_common())
        if is_edited
        else None,
        "copied_rows": None
        if is_edited
        else sum(row.tobytes() in real for row in np.nan_to_num(as_cells(seen.release), nan=np.inf).T),
        **scores(seen.model),
        "before": scores(outcome.before),
        "gain_ratios": [
            {"rule": node.secret.rule.id, "column": feature.name, "before": float(was), "after": float(now)}
            for node in outcome.gains
            for feature, was, now in zip(data.features, node.before, node.after, strict=True)
        ],
    }


def standing_figures(standing: Standing, original: Dataset, release: Dataset) -> dict[str, Any]:
    rule, label = standing.secret.rule, standing.secret.label
    shorter = [Rule(rule.conditions[:n] + rule.conditions[n + 1 :], rule.label) for n in range(len(rule.conditions))]

    def both(each: Rule) -> dict[str, Any]:
        return {
            **asdict(strength(each.conditions, label, release)),
            "before": asdict(strength(each.conditions, label, original)),
        }

    neighbours = [
        {"text": each.text, "without": str(gone), **both(each)}
        for each, gone in zip(shorter, rule.conditions, strict=True)
    ]
    return {
        "id": rule.id,
        "text": rule.text,
        "learned": standing.is_learned,
        "predicted": standing.predicted,
        **both(rule),
        "neighbours": neighbours,
    }
