"""What is left of a secret although its checks pass, and what to do where they fail."""

from typing import Any

import numpy as np

from reticent.core.words import counted, joined, listed, percent, quoted
from reticent.hiding.report.figures import Outcome
from reticent.hiding.secret import MOST_PREDICTED, columns_of, meeting
from reticent.learners.dataset import Dataset
from reticent.learners.trees.choice import TITLES
from reticent.learners.trees.model import first_best

_NEARLY_EMPTY = 0.1
_HEAVY_FALL = 0.05


def leftovers(outcome: Outcome, skip: int = 0) -> list[str]:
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


def failure(outcome: Outcome, frozen: list[str]) -> tuple[str, list[str]]:
    edits = "" if outcome.changes is None else f", with {counted(len(outcome.changes), 'cell')} changed"
    advice = "Try --method search."
    if outcome.method in ("search", "rebuild"):
        advice = "Try --effort best, or ask for less with --against, --max-confidence or --max-lift."
        tested = {column for secret in outcome.goal.secrets for column in columns_of(secret.rule.conditions)}
        if in_the_way := [
            name
            for name in frozen
            if name in tested or name not in (f.name for f in outcome.inspection.release.features)
        ]:
            advice = f"Freezing {listed(in_the_way)} leaves the search little to edit. Free one of them."
    return "The rules could not be hidden within the limits.", [
        f"The nearest attempt{edits}, falls short.",
        *leftovers(outcome),
        advice,
    ]


def regathered(outcome: Outcome, original: Dataset) -> list[str]:
    """Rows that were moved out of a rule with their class, and now make the model say it somewhere new."""
    release, origins, found = outcome.inspection.release, outcome.origins, []
    now, before = (first_best(model.beliefs(release.values)) for model in (outcome.inspection.model, outcome.before))
    for secret in outcome.goal.secrets if origins is not None else ():
        were_right = (secret.rows & (original.labels == secret.label))[origins]
        are_moved = (
            were_right
            & (release.labels == secret.label)
            & ~meeting(secret.rule.conditions, release.features, release.values)
        )
        count = int((are_moved & (now == secret.label) & (before != secret.label)).sum())
        if count >= max(5, were_right.sum() / 4):
            found.append(
                f"{count:,} rows of rule {secret.rule.id} were moved with their class, and a new rule gathers them "
                "again. A recipient may read the secret from that, above all if another column tells their old values. "
                "Drop such columns, or let the class be edited."
            )
    return found


def caveats(outcome: Outcome, original: Dataset, figures: dict[str, Any]) -> list[str]:
    goal, warnings = outcome.goal, []
    for entry in figures["rules"]:
        name, was = f"rule {entry['id']}", entry["before"]
        if was["lift"] <= 1 and was["confidence"] <= goal.max_confidence:
            warnings.append(
                f"In the original, {name} does not hold: its confidence is {percent(was['confidence'])}. Check its "
                "class and conditions, or the rule that you meant is still there."
            )
        if entry["support"] <= _NEARLY_EMPTY * was["support"]:
            rows = f"Its rows fell from {was['support']:,} to {entry['support']:,}"
            warnings.append(f"Little is left where {name} was. {rows}, and a recipient may notice that hole.")
        strong = [n for n in entry["neighbours"] if n["confidence"] > goal.max_confidence and n["lift"] > goal.max_lift]
        if wider := max(strong, key=lambda neighbour: neighbour["confidence"], default=None):
            warnings.append(
                f"Without the condition {wider['without']}, {name} still has confidence {percent(wider['confidence'])} "
                f"and lift {wider['lift']:.2f}. If that wider rule is a secret too, name it in --rule."
            )
    if copies := figures["copied_rows"]:
        warnings.append(f"{copies:,} of the {figures['rows']:,} new rows are exact copies of real records.")
    shares = (
        np.bincount(data.labels, minlength=len(data.classes)) / len(data)
        for data in (original, outcome.inspection.release)
    )
    for label, before, after in zip(original.classes, *shares, strict=True):
        if after < before / 2 and before - after > 0.02:
            warnings.append(f"The class {quoted(label)} fell from {percent(before)} of the rows to {percent(after)}.")
    was, now = figures["before"]["accuracy_outside"], figures["accuracy_outside"]
    if figures["miss_cost"] > 0.75 or (was is not None and was - now > _HEAVY_FALL):
        warnings.append(
            f"The release has lost much of its use: {percent(figures['miss_cost'])} of the other rules are gone, and "
            f"accuracy went from {percent(figures['before']['accuracy'])} to {percent(figures['accuracy'])}."
        )
    return warnings
