"""What `impact` tells its user."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reticent.core import Message, percent, quoted
from reticent.core.arrays import Floats
from reticent.core.findings import Block, Chart, Findings, Grid, Section, Tile
from reticent.workflows.impact.costs import OptionCost, anonymizing, of_kind, option_costs, points, verdict
from reticent.workflows.impact.curves import anonymization_curves, erasure_curves
from reticent.workflows.impact.features import ENCODING
from reticent.workflows.impact.markers import Marker
from reticent.workflows.impact.scoring import WAYS, Scored, figure, interval
from reticent.workflows.impact.study import ImpactStudy

_CHARTED, _FEW_POSITIVES = 10, 30
_NAMES = {"baseline": "untouched", "ledger": "the ledger's erasures", "control": "as many random rows erased"}
_LIMITS = [
    "These are costs in accuracy alone. Erasure and anonymization protect against different things, and neither can "
    "stand in for the other.",
    "The intervals cover the choice of test rows. They leave out the luck of the split, the training and the grouping.",
    "The models are not tuned. Yours may suffer more, or less.",
]
_TWO_WAYS = (
    "Each model is trained on altered rows and scored twice. The paper tests on rows altered in the same way. What "
    "matters in use is the score on untouched rows, which no training saw. Bands are 95% intervals."
)


@dataclass(frozen=True)
class ImpactReport:
    study: ImpactStudy
    ranked: Sequence[Marker]
    markers: Sequence[Marker]
    scored: Sequence[Scored]  # the baseline first
    grouped: Findings | None  # of the anonymization at the largest k

    def findings(self) -> Findings:
        study, base, choices = self.study, self.scored[0], option_costs(self.scored)
        score, warnings = study.score_name, list(study.warnings)
        sentence, details = verdict(self.scored, choices, score)
        if study.target.is_regression:
            label, of, guessing = f"a high {study.target.name}", "the share of the variance that is explained", 0.0
        else:
            label, is_binary = study.target.classes[study.positive], len(study.target.classes) == 2
            of = f"of {quoted(label)}" if is_binary else "the mean over the classes"
            if (positives := int(study.interest[study.test].sum())) < _FEW_POSITIVES:
                warnings.append(Message("few_positive_test_rows", label=label, rows=positives))
            guessing = positives / len(study.test) if is_binary else 1 / len(study.target.classes)
        details.append(f"{score} is {of}, on {len(study.test):,} untouched rows, as a mean over the models.")
        if base.score()[0] <= guessing:
            details.insert(0, sentence)
            sentence = "No cost can be told: even on the untouched table, the models do no better than guessing."
        if copy := next((warning for warning in warnings if warning.id == "release_is_copy"), None):
            details.insert(0, sentence)
            sentence = f"{copy} A low cost is therefore no sign of a good protection."
        costs = Section("What each option costs", [_costs(choices, score)])
        return Findings(
            "impact",
            "The cost of erasing and anonymizing",
            study.table.origin.name,
            sentence,
            tone="bad" if copy else "neutral",
            details=[*details],
            tiles=[Tile(f"{score} of {name}", _share(scores[2])) for name, scores in base.scores["untouched"].items()],
            figures=self._figures(choices),
            warnings=warnings,
            reading=study.reading,
            limits=_LIMITS,
            summary=[costs, Section("The values that count most", [self._markers()])] if self.markers else [costs],
            sections=lambda: [costs, *self._sections(label)],
        )

    def _figures(self, choices: Sequence[OptionCost]) -> dict[str, Any]:
        study = self.study
        return {
            "rows": study.own_rows,
            "training_rows": len(study.training),
            "test_rows": len(study.test),
            "task": study.target.task,
            "positive": None if study.target.is_regression else study.target.classes[study.positive],
            "markers": [
                {"column": m.column, "value": m.text, "weight": m.weight, "rows": int(m.rows.sum())}
                for m in self.markers
            ],
            "options": [
                {"kind": one.kind, "name": one.name, "cost": figure(one.cost), "cost_interval": interval(one.cost)}
                for one in choices
            ],
            "tables": [one.about | {"models": _entries(one, study)} for one in self.scored],
        }

    def _markers(self) -> Grid:
        study, base, rows = self.study, self.scored[0], []
        for marker in self.markers:
            erased, control = (of_kind(self.scored, kind, value=marker.text)[-1] for kind in ("erasure", "control"))
            compared = (erased, "altered"), (erased, "untouched"), (control, "untouched")
            falls = [base.score(way)[0] - one.score(way)[0] for one, way in compared]
            mean = float(study.interest[marker.rows].mean())
            outcome = _amount(mean) if study.target.is_regression else percent(mean)
            costs = ["no score" if np.isnan(fall) else points(fall) for fall in falls]
            direction = "for" if marker.weight > 0 else "against"
            rows.append([marker.text, direction, f"{marker.rows.sum():,}", outcome, *costs])
        header = ["Value", "Counts", "Rows", "Their mean" if study.target.is_regression else "With the outcome"]
        return Grid([*header, "Cost of erasing all: altered", "Untouched", "Random rows"], rows, range(2, 7))

    def _sections(self, label: str) -> list[Section]:
        shown = self.ranked if len(self.ranked) <= 2 * _CHARTED else [*self.ranked[:_CHARTED], *self.ranked[-_CHARTED:]]
        title = f"Weight for and against {label}"
        weights = Chart(title, [m.text for m in shown], {"Weight": [m.weight for m in shown]}, is_share=False)
        kind, score = "ridge" if self.study.target.is_regression else "logistic", self.study.score_name
        method = f"From a {kind} regression on the training rows, with numbers in bins and each value standardised."
        sections = [Section("The values that count most", [method, weights, self._markers()])] if shown else []
        for word, sign in (("for", 1), ("against", -1)):
            if curves := erasure_curves(self.scored, [m for m in self.markers if sign * m.weight > 0], score):
                text = f"{_TWO_WAYS} Dashed lines erase as many rows at random."
                sections.append(Section(f"Erasing values that count {word} {label}", [text, *curves]))
        if self.grouped:
            text = f"{ENCODING} The test rows are grouped apart. As they are fewer, their groups are wider."
            sections.append(Section("Anonymizing", [text, *anonymization_curves(self.scored, score)]))
            charts = next(section for section in self.grouped.sections() if section.id == "distributions")
            sections.append(Section(f"{charts.title}, at k = {self.grouped.checks[0].required}", charts.blocks))
        scores: list[Block] = [ENCODING] if of_kind(self.scored, "released") and not self.grouped else []
        return [
            *sections,
            Section("Every table, as a mean over the models", [*scores, _every(self.scored, self.study)]),
        ]


def _share(values: Floats) -> str:
    return "no score" if np.isnan(values[0]) else f"{100 * values[0]:.1f}%"


def _amount(value: float) -> str:
    return "no score" if np.isnan(value) else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _entries(one: Scored, study: ImpactStudy) -> list[dict[str, Any]]:
    keys = ("mae", "rmse", "r2") if study.target.is_regression else ("precision", "recall", "f1")

    def entry(scores: Floats) -> dict[str, Any]:
        return dict(zip(keys, map(figure, scores), strict=True)) | {f"{keys[2]}_interval": interval(scores[2])}

    return [{"name": name} | {way: entry(one.scores[way][name]) for way in WAYS} for name in one.scores[WAYS[0]]]


def _costs(choices: Sequence[OptionCost], score: str) -> Grid:
    rows = [[one.name, points(one.cost[0]), " to ".join(map(points, interval(one.cost) or []))] for one in choices]
    return Grid(["Option", f"Points of {score} lost", "95% interval"], rows, (1, 2))


def _every(scored: Sequence[Scored], study: ImpactStudy) -> Grid:
    def cells(scores: Floats) -> list[str]:
        errors = [_amount(each[0]) if study.target.is_regression else _share(each) for each in scores[:2]]
        return [*errors, _share(scores[2])]

    rows = []
    for one in scored:
        about = one.about
        if about["kind"] != "control" or "value" not in about:
            name = _NAMES.get(about["kind"]) or about.get("name")
            name = name or (anonymizing(one) if "k" in about else f"without {about['share']:.0%} of {about['value']}")
            means = [np.mean(list(one.scores[way].values()), axis=0) for way in WAYS]
            rows.append([name, *cells(means[0]), *cells(means[1])])
    first, *others = ("MAE", "RMSE", "R²") if study.target.is_regression else ("precision", "Recall", "F1")
    header = ["Table", f"Altered: {first}", *others, f"Untouched: {first}", *others]
    return Grid(header, rows, range(1, 7))
