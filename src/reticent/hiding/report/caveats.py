"""What is left of a secret although its checks pass, and what to do where they fail."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from reticent.core import Message, Option, counted, listed, percent
from reticent.hiding.report.figures import HidingOutcome
from reticent.hiding.report.scores import shortfalls
from reticent.hiding.sensitive import MOST_PREDICTED, columns_of, meeting
from reticent.hiding.task import HidingTask
from reticent.learners.trees.choice import TITLES
from reticent.learners.trees.model import first_best

_NEARLY_EMPTY = 0.1
_HEAVY_FALL = 0.05


def leftovers(outcome: HidingOutcome) -> list[Message]:
    """A sentence for each meaning of hidden that a secret fails, promised or not."""
    goal, found = outcome.task.goal, []
    for exposure in outcome.assessment.exposures:
        rule, left = exposure.secret.rule.id, exposure.strength
        if exposure.is_learned:
            found.append(Message("rule_still_learned", learner=goal.learner.title, rule=rule))
        predicted = exposure.predicted.items()
        if shares := [f"{TITLES[name]} on {percent(share)}" for name, share in predicted if share > MOST_PREDICTED]:
            found.append(Message("rule_still_predicted", rule=rule, shares=shares))
        if left.confidence > goal.max_confidence or left.lift > goal.max_lift:
            found.append(Message("rule_still_strong", rule=rule, confidence=left.confidence, lift=left.lift))
    return found


def failure(outcome: HidingOutcome) -> list[str | Message]:
    """What the nearest attempt fails, and what to try."""
    task = outcome.task
    edits = "" if outcome.changes is None else f", with {counted(len(outcome.changes), 'cell')} changed"
    failed = [each for each in leftovers(outcome) if task.goal.level == "prediction" or each.id == "rule_still_learned"]
    if task.goal.level == "score" and outcome.assessment.scores:
        failed = list(shortfalls(outcome.assessment.scores, [secret.rule.id for secret in task.goal.secrets]))
    return [f"The nearest attempt{edits}, falls short.", *failed, _advice(task)]


def _advice(task: HidingTask) -> str:
    if task.options.keep_shares:
        return f"Try it without {Option('keep_shares')}."
    if task.goal.level == "score":
        return f"Try another seed, a wider rule, or {Option('level', 'prediction')}."
    if task.options.method not in ("search", "rebuild"):
        return f"Try {Option('method', 'search')}."
    tested = {column for secret in task.goal.secrets for column in columns_of(secret.rule.conditions)}
    if in_the_way := [name for name in task.frozen if name in tested or name == task.source.target]:
        return f"Freezing {listed(in_the_way)} leaves the search little to edit. Free one of them."
    limits = f"{Option('against')}, {Option('max_confidence')} or {Option('max_lift')}"
    return f"Try {Option('effort', 'best')}, or ask for less with {limits}."


def regathered(outcome: HidingOutcome) -> list[Message]:
    """Rows that were moved out of a rule with their class, and now make the model say it somewhere new."""
    task, release, origins, found = outcome.task, outcome.assessment.release, outcome.origins, []
    now, before = (first_best(model.beliefs(release.values)) for model in (outcome.assessment.model, task.model))
    for secret in task.goal.secrets if origins is not None else ():
        were_right = (secret.rows & (task.source.data.labels == secret.label))[origins]
        are_outside = ~meeting(secret.rule.conditions, release.features, release.values)
        are_moved = were_right & are_outside & (release.labels == secret.label)
        count = int((are_moved & (now == secret.label) & (before != secret.label)).sum())
        if count >= max(5, were_right.sum() / 4):
            found.append(Message("rule_rows_regathered", rows=count, rule=secret.rule.id))
    return found


def caveats(outcome: HidingOutcome, figures: dict[str, Any]) -> Iterator[Message]:
    goal, original, release = outcome.task.goal, outcome.task.source.data, outcome.assessment.release
    for entry in figures["rules"]:
        rule, was = entry["id"], entry["before"]
        if was["lift"] <= 1 and was["confidence"] <= goal.max_confidence:
            yield Message("rule_never_held", rule=rule, confidence=was["confidence"])
        if entry["support"] <= _NEARLY_EMPTY * was["support"]:
            yield Message("rule_leaves_hole", rule=rule, before=was["support"], after=entry["support"])
        strong = [n for n in entry["neighbours"] if n["confidence"] > goal.max_confidence and n["lift"] > goal.max_lift]
        if wider := max(strong, key=lambda neighbour: neighbour["confidence"], default=None):
            without, confidence, lift = wider["without"], wider["confidence"], wider["lift"]
            yield Message("wider_rule_holds", rule=rule, without=without, confidence=confidence, lift=lift)
    if copies := figures["copied_rows"]:
        yield Message("new_rows_copy_real_ones", copies=copies, rows=figures["rows"])
    shares = (np.bincount(data.labels, minlength=len(data.classes)) / len(data) for data in (original, release))
    for label, before, after in zip(original.classes, *shares, strict=True):
        if after < before / 2 and before - after > 0.02:
            yield Message("class_share_fell", label=label, before=float(before), after=float(after))
    lost, was, now = figures["miss_cost"], figures["before"]["accuracy_outside"], figures["accuracy_outside"]
    # The level "score" makes no effort to keep a tree, and one new root changes every rule.
    if (lost > 0.75 and goal.level != "score") or (was is not None and was - now > _HEAVY_FALL):
        yield Message("hiding_cost_much", lost=lost, before=figures["before"]["accuracy"], after=figures["accuracy"])
