"""Put what hiding achieved, and what it cost, into words and figures."""

from typing import Any

import numpy as np

from reticent.core.findings import Block, Findings, Grid, Section, Tile
from reticent.core.words import counted, joined, percent
from reticent.hiding.checks import is_the_same
from reticent.hiding.comparison import marked_outline
from reticent.hiding.edits import Source
from reticent.hiding.report.caveats import caveats, failure, leftovers, regathered
from reticent.hiding.report.figures import Outcome, figures_of, standing_figures
from reticent.hiding.secret import Goal, is_part_of
from reticent.learners.dataset import Dataset
from reticent.learners.rule import Rule
from reticent.learners.trees.choice import TITLES
from reticent.learners.trees.model import rules_of
from reticent.tables.account import how_it_was_read

_CHECKING = (
    "The learners were trained again on the finished table as it reads back, by code that is separate from the search."
)
_REMEDY = "A format can lose types and the order of values, and so change what is learned. Run hide with that output."
_LIMITS = [
    "A rule with one condition fewer may still point the same way. The table of neighbours shows how strongly.",
    "A column that repeats another, as a year of birth does an age, can show the edits and carry the rule.",
    "Someone who has the original, or knows some of its rows, can find the edits, and so the rule.",
    "Hiding rules does not protect the people in the table.",
]
_MOST_GAINS = 15


def describe(source: Source, outcome: Outcome, frozen: list[str], warnings: list[str]) -> Findings:
    data, goal, seen = source.data, outcome.goal, outcome.inspection
    old, new = outcome.before.branches(), seen.model.branches()
    before, after = set(rules_of(old)), set(rules_of(new))
    secret = {
        rule for rule in before | after if any(is_the_same(rule, s, data.features, data.values) for s in goal.secrets)
    }
    was_learned = bool(secret & before)
    secret |= {rule for rule in before if any(is_part_of(rule, s, data) for s in goal.secrets)}
    lost, made = before - secret - after, after - before
    figures = figures_of(source, outcome, before - secret, lost, made, after)
    figures["rules"] = [standing_figures(standing, data, seen.release) for standing in seen.standings]
    is_hidden, traces = all(check.passed for check in seen.checks), regathered(outcome, data)
    verdict, details = _verdict(outcome, figures, was_learned, bool(traces)) if is_hidden else failure(outcome, frozen)
    if is_hidden:
        unpromised = [f"Not promised at --level rule: {text}" for text in leftovers(outcome, skip=1)]
        warnings = [*unpromised, *traces, *caveats(outcome, data, figures), *warnings]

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
        tone="bad"
        if not is_hidden
        else "good"
        if all(check.passed for check in seen.hiding) and not traces
        else "neutral",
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


def _verdict(outcome: Outcome, figures: dict[str, Any], was_learned: bool, has_traces: bool) -> tuple[str, list[str]]:
    goal, title = outcome.goal, TITLES[outcome.goal.learner.name]
    rules = "The rule is" if len(goal.secrets) == 1 else f"The {len(goal.secrets)} rules are"
    if goal.level == "prediction":
        verdict = f"{rules} hidden from {joined([TITLES[each.name] for each in goal.against])}."
    elif was_learned:
        verdict = f"{rules} gone from what {title} learns."
    else:
        verdict = f"{title} did not learn that from the original either, so --level rule has hidden nothing."
    details = ["But a recipient may still find what it says. See the warnings."] * bool(
        has_traces or leftovers(outcome, skip=1)
    )
    if outcome.changes == []:
        return verdict, [*details, "No cell had to change."]
    what = counted(len(outcome.changes or ()), "altered value")
    if outcome.changes is None:
        what = f"{counted(figures['rows'], 'reconstructed row')} ({figures['copied_rows']:,} equal to real ones)"
    return verdict, [*details, f"The table now holds {what}, so it is no longer a true record: tell its recipient."]


def _change(entry: dict[str, Any]) -> list[str]:
    was = entry["before"]
    return [
        f"{was['support']:,} → {entry['support']:,}",
        f"{percent(was['confidence'])} → {percent(entry['confidence']) if entry['support'] else '-'}",
        f"{was['lift']:.2f} → " + (f"{entry['lift']:.2f}" if entry["support"] else "-"),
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
        return "-" if figures[key] is None else f"{percent(figures['before'][key])} → {percent(figures[key])}"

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
