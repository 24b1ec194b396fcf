"""Put what hiding achieved, and what it cost, into words and figures."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from reticent.core.findings import Block, Findings, Grid, Section, Tile
from reticent.core.words import counted, joined, percent
from reticent.hiding.comparison import marked_outline
from reticent.hiding.edits import Source
from reticent.hiding.gains import gain_ratios, usability
from reticent.hiding.ldh import NodeGains
from reticent.hiding.promises import Inspection, Standing, is_the_same, strength
from reticent.hiding.rules_findings import agreement
from reticent.hiding.secret import MOST_PREDICTED, Goal
from reticent.hiding.trials import as_cells
from reticent.learners.dataset import Dataset
from reticent.learners.rule import Rule
from reticent.learners.trees.choice import TITLES
from reticent.learners.trees.model import Model, first_best, rules_of
from reticent.tables.account import how_it_was_read

_CHECKING = (
    "The learners were trained again on the finished table as it reads back, by code that is separate from the search."
)
_REMEDY = "A format can lose types and the order of values, and so change what is learned. Run hide with that output."
_LIMITS = [
    "A rule with one condition fewer may still point the same way. The table of neighbours shows how strongly.",
    "Someone who has the original, or knows some of its rows, can find the edits, and so the rule.",
    "Hiding rules does not protect the people in the table.",
]
_MOST_GAINS = 15


@dataclass(frozen=True)
class Outcome:
    method: str
    goal: Goal
    before: Model
    inspection: Inspection
    gains: list[NodeGains]
    changes: list[tuple[int, str, str, str]] | None  # None if the rows are new


def describe(source: Source, outcome: Outcome, warnings: list[str]) -> Findings:
    data, goal, seen = source.data, outcome.goal, outcome.inspection
    old, new = outcome.before.branches(), seen.model.branches()
    before, after = set(rules_of(old)), set(rules_of(new))
    secret = {
        rule for rule in before | after if any(is_the_same(rule, s, data.features, data.values) for s in goal.secrets)
    }
    lost, made = before - secret - after, after - before
    figures = _figures(source, outcome, before - secret, lost, made, after)
    figures["rules"] = [_standing(standing, data, seen.release) for standing in seen.standings]
    is_hidden, learners = (
        all(check.passed for check in seen.checks),
        joined([TITLES[each.name] for each in goal.against]),
    )
    rules = "The rule is" if len(goal.secrets) == 1 else f"All {len(goal.secrets)} rules are"
    if not is_hidden:
        verdict, details = _failure(outcome)
    elif goal.level == "prediction":
        verdict, details = f"{rules} hidden from {learners}.", []
    else:
        verdict, details = f"{rules} gone from what {TITLES[goal.learner.name]} learns.", []
        if leftovers := _leftovers(outcome, skip=1):
            details = ["But that is all: a recipient can still find what it says. See the warnings."]
            warnings = [f"Not promised at --level rule: {text}" for text in leftovers] + warnings
    if is_hidden and outcome.changes == []:
        details.append("No cell had to change.")
    elif is_hidden:
        what = "only made-up rows" if outcome.changes is None else counted(len(outcome.changes), "altered value")
        details.append(f"The table now holds {what}, so it is no longer a true record: tell its recipient.")
    warnings = [*_holes_and_copies(outcome, figures), *warnings] if is_hidden else warnings

    def mark(rule: Rule) -> str:
        return "secret" if rule in secret else "lost" if rule in lost else "new" if rule in made else ""

    hidden = Section(
        "The hidden rules" if is_hidden else "The nearest attempt",
        [*(f"{s.rule.id}: {s.rule.text}" for s in goal.secrets), _secrets_grid(figures["rules"], goal)],
    )
    return Findings(
        "hide",
        "Hidden rules",
        source.table.origin.name,
        verdict,
        tone="bad" if not is_hidden else "good" if all(check.passed for check in seen.hiding) else "neutral",
        details=details,
        tiles=[
            Tile("Cells changed", "all" if outcome.changes is None else f"{len(outcome.changes):,}"),
            Tile("Other rules lost", f"{len(lost):,} of {len(before - secret):,}"),
            Tile("New rules", f"{len(made):,}"),
            Tile("Accuracy", percent(figures["accuracy"]), percent(figures["before"]["accuracy"])),
            Tile("Kappa", f"{figures['kappa']:.3f}", f"{figures['before']['kappa']:.3f}"),
        ],
        checks=seen.checks,
        checking=_CHECKING,
        remedy=_REMEDY,
        figures=figures,
        warnings=warnings,
        reading=how_it_was_read(source.table),
        limits=[
            "This holds only for the learners checked, with these settings. Another may still find the rule.",
            *_LIMITS,
        ],
        summary=[hidden, *_gain_sections(outcome, data)],
        sections=lambda: [
            hidden,
            Section(
                "Their neighbours",
                ["Each is a hidden rule without one of its conditions.", _neighbours_grid(figures["rules"])],
            ),
            Section("What it cost", _cost_blocks(figures)),
            *_gain_sections(outcome, data),
            Section("Before", [marked_outline(old, data.classes, goal.learner.name, mark)]),
            Section("After", [marked_outline(new, data.classes, goal.learner.name, mark)]),
        ],
    )


def _figures(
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


def _standing(standing: Standing, original: Dataset, release: Dataset) -> dict[str, Any]:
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


def _leftovers(outcome: Outcome, skip: int = 0) -> list[str]:
    """A sentence for each meaning of hidden that a secret fails."""
    goal, found = outcome.goal, list[str]()
    for standing in outcome.inspection.standings:
        name, left = f"rule {standing.secret.rule.id}", standing.strength
        shares = [
            f"{TITLES[n]} on {percent(share)}" for n, share in standing.predicted.items() if share > MOST_PREDICTED
        ]
        failures = [
            f"{TITLES[goal.learner.name]} still learns {name}." * standing.is_learned,
            f"The class of {name} is still predicted on the rows that it got right, by {joined(shares)}."
            * bool(shares),
            f"In the release, {name} has confidence {percent(left.confidence)} and lift {left.lift:.2f}."
            * (left.confidence > goal.max_confidence or left.lift > goal.max_lift),
        ]
        found += filter(None, failures[skip:] if skip or goal.level == "prediction" else failures[:1])
    return found


def _failure(outcome: Outcome) -> tuple[str, list[str]]:
    edits = "" if outcome.changes is None else f", with {counted(len(outcome.changes), 'cell')} changed"
    advice = "Try --method search."
    if outcome.method in ("search", "rebuild"):
        advice = "Freeze fewer columns, try --effort best, or ask for less with --against, --max-lift or --level rule."
    return "The rules could not be hidden within the limits.", [
        f"The nearest attempt{edits}, falls short.",
        *_leftovers(outcome),
        advice,
    ]


def _holes_and_copies(outcome: Outcome, figures: dict[str, Any]) -> list[str]:
    warnings = [
        f"No row of the release meets rule {standing.secret.rule.id}. A recipient may notice that hole."
        for standing in outcome.inspection.standings
        if not standing.strength.support
    ]
    if copies := figures["copied_rows"]:
        warnings.append(f"{copies:,} of the {figures['rows']:,} new rows are exact copies of real records.")
    return warnings


def _change(entry: dict[str, Any]) -> list[str]:
    was = entry["before"]
    return [
        f"{was['support']:,} to {entry['support']:,}",
        f"{percent(was['confidence'])} to {percent(entry['confidence']) if entry['support'] else '-'}",
        f"{was['lift']:.2f} to " + (f"{entry['lift']:.2f}" if entry["support"] else "-"),
    ]


def _secrets_grid(rules: list[dict[str, Any]], goal: Goal) -> Grid:
    header = ["Rule", "Rows", "Confidence", "Lift", *(f"Predicted by {TITLES[each.name]}" for each in goal.against)]
    rows = [[rule["id"], *_change(rule), *map(percent, rule["predicted"].values())] for rule in rules]
    return Grid(header, rows, range(1, len(header)))


def _neighbours_grid(rules: list[dict[str, Any]]) -> Grid:
    rows = [[rule["id"], each["without"], *_change(each)] for rule in rules for each in rule["neighbours"]]
    return Grid(["Rule", "Without", "Rows", "Confidence", "Lift"], rows, (2, 3, 4))


def _cost_blocks(figures: dict[str, Any]) -> list[Block]:
    def shares(key: str) -> str:
        return "-" if figures[key] is None else f"{percent(figures['before'][key])} to {percent(figures[key])}"

    rows = [
        ["Hiding failure", percent(figures["hiding_failure"]), "Hidden rules that are still learned"],
        ["Miss cost", percent(figures["miss_cost"]), "Other rules that are no longer learned"],
        [
            "Artifactual rules",
            percent(figures["artifactual_rules"]),
            "Rules of the release that the original did not have",
        ],
        [
            "Usability",
            "-" if figures["usability"] is None else percent(figures["usability"]),
            "Relative change in the columns' gain ratios. Lower is better, and it explodes where a gain was near 0",
        ],
        ["Gain difference", f"{figures['gain_difference']:.4f}", "Mean absolute change in those gain ratios"],
        ["Accuracy", shares("accuracy"), "Of the retrained learner, on the original rows"],
        ["Accuracy outside", shares("accuracy_outside"), "The same, without the hidden rules' rows"],
    ]
    blocks: list[Block] = [Grid(["Measure", "Value", "Meaning"], rows, (1,))]
    if columns := figures["changes_by_column"]:
        counts = joined([f"{count:,} in {name}" for name, count in columns.items()], most=40)
        blocks.append(f"Cells changed: {counts}. --changes lists them in a file for the owner.")
    return blocks


def _gain_sections(outcome: Outcome, data: Dataset) -> list[Section]:
    sections = []
    for node in outcome.gains:
        strongest = np.argsort(-np.maximum(node.before, node.after), kind="stable")
        shown = [
            c
            for rank, c in enumerate(strongest)
            if (rank < _MOST_GAINS and node.before[c] + node.after[c]) or data.features[c].name == node.tested
        ]
        rows = [
            [
                data.features[c].name + " (tested)" * (data.features[c].name == node.tested),
                f"{node.before[c]:.4f}",
                f"{node.after[c]:.4f}",
            ]
            for c in shown
        ]
        sections.append(
            Section(
                f"Gain ratios at the node above rule {node.secret.rule.id}",
                [Grid(["Column", "Before", "After"], rows, (1, 2))],
            )
        )
    return sections
