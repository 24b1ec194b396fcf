"""How models that are trained on a release score the rules' rows, and whether the edit has left a scar.

Each row is scored by models that never saw it. This shares the models with the edit, but neither their fits nor seeds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import bdtr, ndtri

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.findings import Check
from reticent.hiding.scores.models import FeatureEncoding, side_by_side, trained, weighted_sample
from reticent.hiding.sensitive import SensitiveRule, meeting
from reticent.learners.dataset import Dataset

_FOLDS, _SEED = 4, 20_240_607
_PULL_LEFT = 0.25  # of the rise in score that the rule gave
_LEAST_ROOM, _RELATIVE_ROOM = 0.02, 0.15  # a forest is never quite sure of a region that it has not seen
_TOP, _TOP_SHARE = 0.2, 0.4
_CLEAR_STEP = 4  # in standard deviations. An analyst tries many borders, so it takes more than a scar
IMPLIED = 0.5  # from which a model that never saw a rule's rows still names its class
MOST_SURPRISE = 2.6  # in standard deviations, which luck passes once in 200 times


@dataclass(frozen=True)
class Standing:
    """Of a rule's rows, under one model."""

    score: float  # their mean probability of its class
    top_fifth: float  # the share of them among the fifth of all rows that score highest


@dataclass(frozen=True)
class ModelExposure:
    model: str
    rows: int  # that were scored
    released: Standing
    without: Standing  # trained on the release without the rules' rows
    before: Standing | None  # trained on the original

    @property
    def most_score(self) -> float:
        base, pull = self.without.score, (self.before or self.released).score - self.without.score
        return min(base + max(_PULL_LEFT * pull, self._noise(base), _LEAST_ROOM, _RELATIVE_ROOM * base), 1.0)

    @property
    def most_top_fifth(self) -> float:
        """Where a model knows nothing of the rule but ranks its rows high all the same, it may go on doing so."""
        if self.without.score > IMPLIED:  # among rows that all score high, the order is chance
            return 1.0
        return min(max(_TOP_SHARE + self._noise(_TOP_SHARE), self.without.top_fifth + self._noise(0.5)), 1.0)

    def _noise(self, share: float) -> float:
        return float(np.sqrt(share * (1 - share) / self.rows))


@dataclass(frozen=True)
class ScoreExposure:
    """Of one rule. The scars are in standard deviations, and 0 where the release is no odder than the original."""

    models: list[ModelExposure]
    density: float  # below 0 for a hole, and above for a spike
    purity: float  # how far its class falls short of the least that an analyst would expect there
    step: tuple[str, float, float] | None  # a condition across which the class jumps: its share inside, and beyond

    @property
    def is_implied(self) -> bool:
        """By the other rows, so that no edit of its own can hide it."""
        return any(each.released.score > IMPLIED for each in self.models)


@dataclass(frozen=True)
class ScoreStudy:
    """The exposure of each rule, and each model's AUC outside the rules, as trained on the original and the release."""

    rules: list[ScoreExposure]
    aucs: dict[str, tuple[float | None, float | None]]


def study_scores(
    original: Dataset,
    release: Dataset,
    origins: Ints | None,
    secrets: Sequence[SensitiveRule],
    encode: FeatureEncoding,
    *,
    models: Sequence[str],
    with_original: bool,
) -> ScoreStudy:
    """`origins` has the original's row for each of the release's. It is None if those are new."""
    rng = np.random.default_rng(_SEED)
    asked, weights = weighted_sample([secret.rows for secret in secrets], rng)
    is_inside = np.any([secret.rows for secret in secrets], axis=0)
    folds = np.empty(len(original), np.int64)
    folds[np.lexsort([rng.random(len(original)), original.labels, is_inside])] = np.arange(len(original)) % _FOLDS
    regions = [meeting(secret.rule.conditions, release.features, release.values) for secret in secrets]
    if origins is None:
        (rows, own_weights), own_folds = weighted_sample(regions, rng), np.full(len(release), -1)
        is_outside = ~np.any(regions, axis=0)
    else:
        rows = np.flatnonzero(np.isin(origins, asked))
        rows = rows[np.argsort(origins[rows])]  # so that the release's shuffle changes nothing
        own_weights, own_folds = weights[asked.searchsorted(origins[rows])], folds[origins]
        is_outside = ~np.any(regions, axis=0) & ~is_inside[origins]
    questions = encode(original.values[:, asked])
    released = encode(release.values[:, rows]), release.labels[rows], own_weights, own_folds[rows]
    tables = {"released": released, "without": tuple(part[is_outside[rows]] for part in released)}
    if with_original:
        tables["before"] = questions, original.labels[asked], weights, folds[asked]

    def answer(piece: tuple[str, str, int]) -> Floats:
        model, table, fold = piece
        features, labels, weighing, parts = tables[table]
        kept = parts != fold
        fitted = trained(model, features[kept], labels[kept], weighing[kept], len(original.classes), _SEED + fold)
        return fitted(questions[folds[asked] == fold])

    pieces = list(product(models, tables, range(_FOLDS)))
    beliefs = {key: np.empty((len(asked), len(original.classes))) for key in product(models, tables)}
    for piece, answers in zip(pieces, side_by_side(answer, pieces, "Training as an analyst would"), strict=True):
        beliefs[piece[:2]][folds[asked] == piece[2]] = answers

    def exposure(secret: SensitiveRule, model: str) -> ModelExposure:
        own = secret.rows[asked]
        found = {table: _standing(beliefs[model, table][:, secret.label], own, weights) for table in tables}
        return ModelExposure(model, int(own.sum()), found["released"], found["without"], found.get("before"))

    def auc(model: str, table: str) -> float | None:
        some = ~is_inside[asked]
        return _auc(beliefs[model, table][some], original.labels[asked][some]) if table in tables else None

    rules = []
    for secret, region in zip(secrets, regions, strict=True):
        exposures = [exposure(secret, model) for model in models]
        expected = _least_expected(exposures, release.labels[is_outside] == secret.label)
        was, now = original.labels[secret.rows] == secret.label, release.labels[region] == secret.label
        purity = _shortfall(now, expected) if now.sum() < was.sum() else 0.0
        step = reversed_step(secret, release) if now.sum() < was.sum() else None
        rules.append(ScoreExposure(exposures, density_scar(secret, original, release), purity, step))
    return ScoreStudy(rules, {model: (auc(model, "before"), auc(model, "released")) for model in models})


def _standing(scores: Floats, own: Mask, weights: Floats) -> Standing:
    """Rows that tie at the edge of the top fifth count in proportion."""
    levels, codes = np.unique(-scores, return_inverse=True)
    sizes = np.bincount(codes, weights, len(levels))
    in_top = ((_TOP * sizes.sum() - (sizes.cumsum() - sizes)) / sizes).clip(0, 1)
    score, top_fifth = (float(np.average(each[own], weights=weights[own])) for each in (scores, in_top[codes]))
    return Standing(score, top_fifth)


def _auc(beliefs: Floats, labels: Ints) -> float | None:
    """The mean over the classes, each against the rest."""
    from sklearn.metrics import roc_auc_score

    present = np.unique(labels)
    if len(present) < 2:
        return None
    return float(np.mean([roc_auc_score(labels == label, beliefs[:, label]) for label in present]))


def _least_expected(exposures: Sequence[ModelExposure], has_class: Mask) -> float:
    """An analyst expects the class's share elsewhere, unless the models give a reason for less, or all for more."""
    scores = [each.without.score for each in exposures]
    return float(max(min(scores), min(has_class.mean(), np.mean(scores)))) if len(has_class) else 0.0


def _shortfall(has_class: Mask, expected: float) -> float:
    """The models are unsure of the expectation too, so a large region may fall a tenth short of it."""
    chance = bdtr(int(has_class.sum()), len(has_class), 0.9 * expected) if len(has_class) else 1.0
    return float(np.clip(-ndtri(chance), 0, 40))


def reversed_step(secret: SensitiveRule, release: Dataset) -> tuple[str, float, float] | None:
    """Where the class is now far rarer inside the rule than just across one condition, which a tree would split on."""
    conditions, has_class, found = secret.rule.conditions, release.labels == secret.label, []
    meets = np.array([meeting([one], release.features, release.values) for one in conditions])
    inside = has_class[meets.all(axis=0)]
    for condition, own in zip(conditions, meets, strict=True):
        beyond = has_class[~own & (meets.sum(axis=0) == len(conditions) - 1)]
        if len(inside) and beyond.any() and beyond.mean() > 2 * inside.mean():
            both = np.concatenate([inside, beyond])
            surprise = (beyond.mean() - inside.mean()) / np.sqrt(both.var() * (1 / len(inside) + 1 / len(beyond)))
            found.append((surprise, str(condition), float(inside.mean()), float(beyond.mean())))
    return max(found)[1:] if found and max(found)[0] > _CLEAR_STEP else None


def density_scar(secret: SensitiveRule, original: Dataset, release: Dataset) -> float:
    """An analyst expects as many rows in a region as its conditions' own shares imply, or as its surroundings do."""

    def surprise(data: Dataset) -> float:
        meets = np.array([meeting([one], data.features, data.values) for one in secret.rule.conditions])
        expected = len(data) * meets.mean(axis=1).prod()
        return float((meets.all(axis=0).sum() - expected) / np.sqrt(max(expected, 1)))

    was, now = surprise(original), surprise(release)
    return float(np.sign(now) * (abs(now) - max(np.sign(now) * was, 0))) if abs(now) > np.sign(now) * was else 0.0


def score_checks(rules: Sequence[ScoreExposure]) -> list[Check]:
    """Each check gives the rule and the model that come nearest to their limit."""
    models = [each for rule in rules for each in rule.models]

    def worst(name: str, promise: str, pairs: list[tuple[float, float]]) -> Check:
        limit, found = max(pairs, key=lambda pair: pair[1] - pair[0])
        return Check(name, limit, found, found <= limit + 1e-9, promise)

    return [
        worst(
            "score",
            "No forest, boosting or logistic model scores a rule's unseen rows much above what they get without it.",
            [(each.most_score, each.released.score) for each in models],
        ),
        worst(
            "top_fifth",
            "None of them puts far more of those rows into its top fifth than it would without the rule.",
            [(each.most_top_fifth, each.released.top_fifth) for each in models],
        ),
        worst(
            "density",
            "The edit leaves no hole or spike where a rule was, in standard deviations.",
            [(MOST_SURPRISE, abs(rule.density)) for rule in rules],
        ),
        worst(
            "purity",
            "A rule's class is not implausibly rare there, in standard deviations.",
            [(MOST_SURPRISE, rule.purity) for rule in rules],
        ),
    ]
