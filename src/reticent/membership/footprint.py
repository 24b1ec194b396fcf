"""Everything that an audit finds out about one model, from its answers and those of its references."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from reticent.core import Message
from reticent.core.arrays import Floats, Ints, Mask
from reticent.membership.answers import Signal
from reticent.membership.attacks import all_scores, rmia
from reticent.membership.rates import TAIL, Estimate, Rates, rates_of, strongest
from reticent.membership.study import Split, Study
from reticent.membership.vulnerability import Performance, performance, regression_performance

_MOST_EXPOSED = 20
_MOST_CLASSES = 50


@dataclass(frozen=True)
class ModelAnswers:
    """The answers for the rows of a split."""

    beliefs: Floats
    predicted: Ints  # the classes, which a regression leaves empty
    signal: Signal
    references: Sequence[Signal]
    inside: Mask  # whether each reference was trained on each row
    lookup: Floats | None = None  # the scores of that test, if the model stores rare values


@dataclass
class Footprint:
    name: str
    performance: Performance
    tests: dict[str, Rates]
    rates: Rates  # of the strongest
    classes: dict[str, Rates | None]
    exposed: list[int]  # training rows, counted from 0
    references: int
    interpretability: str = "unknown"
    stores_rows: bool = False
    stored_columns: Sequence[str] = ()  # those whose rare values are listed in the model
    doubt: Message | None = None  # why the figures can't be trusted
    recipe_doubt: Message | None = None  # why the references may differ from the model, and so miss some of its leak
    extra: dict[str, Any] = field(default_factory=dict)  # further JSON keys

    @property
    def upper_leak(self) -> float | None:
        """What a limit is held against. None where the tests could have missed any amount."""
        return self.rates.leak.high if self.rates.leak and self.references and not self.any_doubt else None

    @property
    def any_doubt(self) -> Message | None:
        return self.doubt or self.recipe_doubt

    def as_object(self) -> dict[str, Any]:
        scores = self.performance
        return {
            "name": self.name,
            "train_score": scores.train_score,
            "test_score": scores.test_score,
            "accuracy": scores.accuracy,
            "rmse": scores.rmse,
            **_estimate("vulnerability", scores.vulnerability),
            **_rates(self.rates),
            "tests": [{"name": name, **_rates(rates)} for name, rates in self.tests.items()],
            "classes": [
                {"label": label, "recall": recall, **_rates(rates)}
                for (label, rates), recall in zip(self.classes.items(), scores.recalls, strict=True)
            ],
            "exposed_rows": [row + 1 for row in self.exposed],
            "references": self.references,
            "weak": not self.references,
            "doubt": str(self.any_doubt) if self.any_doubt else None,
            "stores_rows": self.stores_rows,
            "stored_columns": list(self.stored_columns),
            "interpretability": self.interpretability,
            **self.extra,
        }


def footprint(name: str, answers: ModelAnswers, study: Study, split: Split, tail: float = TAIL) -> Footprint:
    codes, owners, members = study.target.codes[split.rows], study.owners[split.rows], split.members
    scores = all_scores(answers.signal, answers.references, answers.inside, owners)
    scores |= {} if answers.lookup is None else {"lookup": answers.lookup}

    def rates_among(some: Mask) -> dict[str, Rates]:
        return {test: rates_of(s[some], members[some], owners[some], tail, len(scores)) for test, s in scores.items()}

    tests = rates_among(np.ones(len(codes), bool))
    classes: dict[str, Rates | None] = dict.fromkeys(study.target.classes)
    for code in np.argsort(-np.bincount(codes), kind="stable")[: min(len(classes), _MOST_CLASSES)]:
        if len(set(members[codes == code])) == 2:
            classes[study.target.classes[code]] = strongest(list(rates_among(codes == code).values()))
    best = max(tests, key=lambda test: (leak.value if (leak := tests[test].leak) else 0, tests[test].auc.value))
    exposed = split.training[np.argsort(-scores[best][members], kind="stable")[:_MOST_EXPOSED]]
    if study.target.values is None:
        scored = performance(answers.beliefs, answers.predicted, codes, members, owners, study.minority)
    else:
        scored = regression_performance(answers.beliefs[:, 0], study.target.values[split.rows], members, owners)
    return Footprint(
        name=name,
        performance=scored,
        tests=tests,
        rates=strongest(list(tests.values())),
        classes=classes,
        exposed=exposed.tolist(),
        references=len(answers.references),
    )


def doubt_on_training_rows(found: Footprint, answers: ModelAnswers) -> Message | None:
    """For a model that came trained. With the wrong rows an audit finds nothing, and that must not pass for a result.

    So the first reference is audited in turn, to see how much trace its kind of model leaves.
    """
    if found.tests["loss"].auc.high < 0.48:
        return Message("tables_seem_swapped", model=found.name)
    if not answers.references:
        return None
    beliefs, inside = np.array([reference.own for reference in answers.references]), answers.inside
    others = abs((inside == inside[0]).mean(axis=1) - 0.5) < 0.25  # neither the first, nor its complement
    scores = rmia(beliefs[0], beliefs[others], inside[others]) if others.any() else beliefs[0]
    expected = roc_auc_score(inside[0], scores)
    if expected > 0.56 and found.rates.auc.high - 0.5 < 0.45 * (expected - 0.5):
        return Message("not_the_training_rows", model=found.name, auc=found.rates.auc.value, expected=expected)
    return None


def _rates(rates: Rates | None) -> dict[str, Any]:
    return {
        **_estimate("auc", rates.auc if rates else None),
        **_estimate("leak", rates.leak if rates else None),
        **_estimate("strict_leak", rates.strict_leak if rates else None),
    }


def _estimate(key: str, estimate: Estimate | None) -> dict[str, Any]:
    return {key: estimate and estimate.value, f"{key}_interval": estimate and [estimate.low, estimate.high]}
