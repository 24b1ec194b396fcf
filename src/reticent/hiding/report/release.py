"""What a release's report says of its hidden rules."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from reticent.core.findings import Grid, Section, Tile
from reticent.core.messages import Message
from reticent.core.words import counted, joined, percent
from reticent.hiding.checks import RuleExposure, strength
from reticent.hiding.task import HidingTask
from reticent.learners.trees.choice import TITLES
from reticent.plans.context import PlanContext
from reticent.plans.records import Draft, ReportPart

_MEASURES: dict[str, Any] = {"support": "{:,}".format, "confidence": percent, "lift": "{:.1f}".format}
_LIMIT = (
    "A rule is hidden only from the learners and the decodings that were checked. A wider rule may still point the "
    "same way, and whoever knows some original rows can find the changes."
)


def for_owner(
    context: PlanContext, task: HidingTask, draft: Draft, exposures: Sequence[RuleExposure], by_model: Sequence[float]
) -> ReportPart:
    rules = []
    for place, exposure in enumerate(exposures):
        rule, predicted = exposure.secret.rule, dict(exposure.predicted)
        if by_model:
            predicted["model"] = by_model[place]
        before = strength(rule.conditions, exposure.secret.label, task.source.data)
        entry = {"text": rule.text, "learned": exposure.is_learned, "predicted": predicted}
        rules.append(entry | vars(exposure.strength) | {"before": vars(before)})
    repairs = f", after {counted(context.repairs, 'repair')} of what the later steps undid" if context.repairs else ""
    damage = _on_damage(context, draft)
    return ReportPart(
        claims=[f"hides {counted(len(rules), 'rule')}"],
        is_good=not damage,
        details=[f"{counted(len(draft.changes), 'cell')} changed to hide the rules{repairs}."],
        tiles=[Tile("Cells changed", f"{len(draft.changes):,}")],
        figures={"rules": rules},
        warnings=damage,
        limits=[_LIMIT],
        sections=[_before_and_after(rules, draft)] if rules else [],
    )


def _on_damage(context: PlanContext, draft: Draft) -> list[Message]:
    """Repairs can relabel far more rows than a small rule has."""
    target, rows = context.target, len(draft.sources)
    before, after = Counter(context.table.text(target)), Counter(context.edited(draft.changes).text(target))
    label = max(before, key=lambda label: abs(after[label] - before[label]) / (before[label] + 20))
    if abs(after[label] - before[label]) <= 0.05 * (before[label] + 20):
        return []
    return [
        Message("class_share_moved", label=label, column=target, before=before[label] / rows, after=after[label] / rows)
    ]


def _before_and_after(rules: list[dict[str, Any]], draft: Draft) -> Section:
    learners = [TITLES.get(name, "the model") for name in rules[0]["predicted"]]
    header = ["Rule", "Rows", "Confidence", "Lift", *(f"Predicted by {name}" for name in learners)]
    rows = []
    for rule in rules:
        moves = [
            f"{show(rule['before'][key])} \N{RIGHTWARDS ARROW} {show(rule[key])}" for key, show in _MEASURES.items()
        ]
        rows.append([rule["text"], *moves, *map(percent, rule["predicted"].values())])
    columns = Counter(change[1] for change in draft.changes).most_common()
    changed = joined([f"{count:,} in {name}" for name, count in columns]) or "none"
    method = (
        "Each figure is the worst over the decodings. A learner's figure is the share of the rule's own rows for which "
        "it still names the rule's class."
    )
    grid = Grid(header, rows, range(1, len(header)))
    return Section("Rules, before and after", [method, grid, f"Cells changed: {changed}. changes.csv lists them."])
