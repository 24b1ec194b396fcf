"""Check a release by retraining on it as it reads back. This shares the learners with the search, and nothing else."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.core import InputError, joined, percent
from reticent.core.arrays import Floats, Ints
from reticent.core.findings import Check, none_allowed
from reticent.hiding.scores.checks import ScoreStudy, score_checks, study_scores
from reticent.hiding.scores.models import TITLES
from reticent.hiding.sensitive import MOST_PREDICTED, SAME_OVERLAP, HidingGoal, SensitiveRule, columns_of, meeting
from reticent.hiding.task import HidingTask
from reticent.learners.dataset import Dataset, Feature, from_table, microseconds
from reticent.learners.matching import Condition
from reticent.learners.rule import Rule
from reticent.learners.target import loose
from reticent.learners.trees.model import Model, are_best, rules_of
from reticent.outcome.readback import Cells


@dataclass(frozen=True)
class Strength:
    support: int
    confidence: float
    lift: float


@dataclass(frozen=True)
class RuleExposure:
    """What is left of one secret."""

    secret: SensitiveRule
    is_learned: bool
    predicted: dict[str, float]  # by each learner, the share of the rule's right rows that still get its class
    strength: Strength


@dataclass(frozen=True)
class HidingAssessment:
    release: Dataset  # in the original's terms
    model: Model
    exposures: list[RuleExposure]
    hiding: list[Check]  # of all three meanings, promised or not
    checks: list[Check]
    scores: ScoreStudy | None  # of a release that is promised less, only if it passes

    @property
    def passes(self) -> bool:
        return all(check.passed for check in self.checks)


def strength(conditions: Sequence[Condition], label: int, data: Dataset) -> Strength:
    labels = data.labels[meeting(conditions, data.features, data.values)]
    confidence = float(np.mean(labels == label)) if len(labels) else 0.0
    return Strength(len(labels), confidence, confidence / float(np.mean(data.labels == label)) if confidence else 0.0)


def is_the_same(rule: Rule, secret: SensitiveRule, features: Sequence[Feature], originals: Floats) -> bool:
    own = secret.rule
    if loose(rule.label) != loose(own.label) or columns_of(rule.conditions) != columns_of(own.conditions):
        return False
    rows = meeting(rule.conditions, features, originals)
    return bool((rows & secret.rows).sum() >= SAME_OVERLAP * (rows | secret.rows).sum())


def assess(task: HidingTask, frozen: dict[str, pl.Series], origins: Ints | None, cells: Cells) -> HidingAssessment:
    """`frozen` has the text that each frozen column must have, and `origins` the original's row for each of these."""
    source, goal = task.source, task.goal
    release = source.in_own_terms(cells)
    exposures, model = exposures_in(_views(release, source.data, cells, source.target), [release], goal)
    hiding, scores = hiding_checks(goal, exposures), None
    checks = [check for check in hiding if goal.level == "prediction" or check.name == "rule"]
    if goal.level == "score" or all(check.passed for check in checks):
        scores = scores_of(task, release, origins)
        checks = score_checks(scores.rules) if goal.level == "score" else checks
    if frozen:
        changed = sum(int((cells[name] != text).sum()) for name, text in frozen.items())
        checks.append(none_allowed("frozen", changed, "No cell of a frozen column has changed."))
    if task.options.keep_shares:
        checks.append(shares_check(source.data.labels, release.labels))
    return HidingAssessment(release, model, exposures, hiding, checks, scores)


def promised_checks(task: HidingTask, frozen: dict[str, pl.Series], origins: Ints | None, cells: Cells) -> list[Check]:
    return assess(task, frozen, origins, cells).checks


def scores_of(task: HidingTask, release: Dataset, origins: Ints | None) -> ScoreStudy:
    """Below the level "score" it is only reported, and a forest will do."""
    is_promised = task.goal.level == "score"
    models = list(TITLES) if is_promised else ["random-forest"]
    return study_scores(
        task.source.data, release, origins, task.goal.secrets, task.encoding, models=models, with_original=is_promised
    )


def shares_check(before: Ints, after: Ints) -> Check:
    moved = (Counter(before.tolist()) - Counter(after.tolist())).total()
    return none_allowed("shares", moved, "Each class has as many rows as in the original.")


def exposures_in(
    views: Iterable[tuple[Dataset, Floats]], releases: Sequence[Dataset], goal: HidingGoal
) -> tuple[list[RuleExposure], Model]:
    """The worst of each secret, and the first view's model. A view is rows to learn from, and the originals alike."""
    learned, predicted, models = [False] * len(goal.secrets), [dict[str, float]() for _ in goal.secrets], []
    for view, originals in views:
        fitted = {learner: learner.fit(view) for learner in dict.fromkeys([goal.learner, *goal.against])}
        models.append(fitted[goal.learner])
        rules = rules_of(models[-1].branches())
        answers = {learner.name: are_best(fitted[learner].beliefs(originals)) for learner in goal.against}
        for place, secret in enumerate(goal.secrets):
            learned[place] |= any(is_the_same(rule, secret, view.features, originals) for rule in rules)
            is_its_class = np.array([loose(name) == loose(secret.rule.label) for name in view.classes])
            for name, best in answers.items():  # a tie counts against us: another tool may settle it the other way
                shares = [float(best[rows][:, is_its_class].any(axis=1).mean()) for rows in secret.right]
                predicted[place][name] = max([predicted[place].get(name, 0.0), *shares])
    exposures = []
    for secret, is_learned, by_learner in zip(goal.secrets, learned, predicted, strict=True):
        strengths = (strength(secret.rule.conditions, secret.label, release) for release in releases)
        exposures.append(RuleExposure(secret, is_learned, by_learner, max(strengths, key=lambda one: one.confidence)))
    return exposures, models[0]


def hiding_checks(goal: HidingGoal, exposures: list[RuleExposure]) -> list[Check]:
    rules = "the rule" if len(exposures) == 1 else "a hidden rule"
    others = joined([learner.title for learner in goal.against], "or")
    promises = {
        "rule": f"{goal.learner.title} does not learn {rules}, even with its thresholds nudged.",
        "prediction": (
            f"No retrained {others} predicts the class of {rules} on more than half of the rows that it got right."
        ),
        "confidence": f"In the release, the confidence of {rules} is at most {percent(goal.max_confidence)}.",
        "lift": f"In the release, the lift of {rules} is at most {goal.max_lift:g}.",
    }

    def at_most(name: str, limit: float, found: float) -> Check:
        return Check(name, limit, found, found <= limit + 1e-12, promises[name])

    return [
        at_most("rule", 0, sum(each.is_learned for each in exposures)),
        at_most("prediction", MOST_PREDICTED, max(share for each in exposures for share in each.predicted.values())),
        at_most("confidence", goal.max_confidence, max(each.strength.confidence for each in exposures)),
        at_most("lift", goal.max_lift, max(each.strength.lift for each in exposures)),
    ]


def _views(release: Dataset, original: Dataset, cells: Cells, target: str) -> Iterator[tuple[Dataset, Floats]]:
    """The release, with the original rows in the same terms. A format may lose types and orders."""
    yield release, original.values
    names = dict(zip(cells, cells.table.names, strict=True))
    try:
        seen = from_table(cells.table, [names[feature.name] for feature in original.features], names[target])
    except InputError:  # its recipient has to be told how to read it, and then reads what we do
        return
    features = tuple(replace(new, name=old.name) for old, new in zip(original.features, seen.features, strict=True))
    if (features, seen.classes) != (original.features, original.classes):
        recoded = np.array(list(map(_recoded, original.features, original.values, features)))
        yield Dataset(features, seen.values, seen.classes, seen.labels), recoded


def _recoded(old: Feature, values: Floats, new: Feature) -> Floats:
    if old.kind == new.kind != "category":
        return values
    levels, codes = np.unique(values, return_inverse=True)
    places = {loose(text): place for place, text in enumerate(new.values)}
    places |= {text: place for place, text in enumerate(new.values)}
    recoded = np.full(len(levels), np.nan)
    for place, level in enumerate(levels[~np.isnan(levels)]):  # a gap sorts last
        text = old.values[int(level)] if old.kind == "category" else str(old.bound(level))
        recoded[place] = _value(text, new, places)
    return recoded[codes]


def _value(text: str, feature: Feature, places: dict[str, int]) -> float:
    if feature.kind == "category":
        return places.get(text, places.get(loose(text), -1))
    try:
        return microseconds(text) if feature.kind == "date" else float(text)
    except ValueError:
        return np.nan
