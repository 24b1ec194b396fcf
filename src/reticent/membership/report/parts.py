"""The sentences, tables and plots that the reports of `audit` and `harden` share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reticent.core import Message, counted, joined, percent, quoted
from reticent.core.findings import Axis, Grid, Plot, Trace
from reticent.membership.footprint import Footprint
from reticent.membership.rates import ALARMS, Estimate, Rates, effective_count
from reticent.membership.study import Split, Study
from reticent.membership.training import USUAL_REFERENCES
from reticent.membership.vulnerability import baseline

TOO_FEW = "too few rows"
LEAK_MEANING = (
    "A membership test guesses, from a model's answer about a row, whether the row was in its training data. The leak "
    "is the share of training rows that the strongest test finds while it wrongly accuses 1% of other rows, so "
    "guessing gives 1%. AUC runs from 0.5 (guessing) to 1. The ranges are 95% intervals."
)
LIMITS = [
    "A low leak is evidence, not proof: a stronger test, or one that reads more of the model's file, may find more.",
    "The leak is a share of all training rows. Unusual people and small classes are found more often than that.",
    "The tests ask only who was in the training data. What a model reveals about people in general is not measured.",
]
TEST_NAMES = {
    "loss": "Loss threshold",
    "rmia": "RMIA",
    "lira": "LiRA",
    "rmia-trees": "RMIA, tree by tree",
    "person": "A person's rows together",
    "lookup": "Rare values in the model's file",
}


def share(estimate: Estimate | None) -> str:
    if estimate is None:
        return TOO_FEW
    return f"{percent(estimate.value)} ({100 * estimate.low:.1f} to {100 * estimate.high:.1f})"


def number(estimate: Estimate | None) -> str:
    return "undefined" if estimate is None else f"{estimate.value:.2f} ({estimate.low:.2f} to {estimate.high:.2f})"


def score_meaning(study: Study, base: float) -> str:
    if study.chosen_metric:
        return f"For a model that knows nothing, the {study.metric.words} is {study.metric.shown(base)}."
    if study.target.is_regression:
        return "R² is the share of the target's variance that a model explains. Always naming the mean gives 0."
    if study.minority is None:
        return f"Always naming the commonest class has an accuracy of {percent(base)}."
    label = quoted(study.target.classes[study.minority])
    return (
        f"The classes are imbalanced, so the score is the average precision for {label}. A model that knows nothing "
        f"gets {percent(base)}."
    )


def split_figures(study: Study, split: Split) -> dict[str, Any]:
    return {
        "rows": len(split.rows),
        "training_rows": int(split.members.sum()),
        "test_rows": int((~split.members).sum()),
        "people": int(study.owners.max()) + 1 if study.person else None,
        "task": study.target.task,
        "metric": study.metric.key,
        "minority_class": None if study.minority is None else study.target.classes[study.minority],
        "baseline": baseline(study.target, split, study.minority),
    }


def too_few(study: Study, split: Split) -> str:
    others = study.owners[split.rows][~split.members]
    worth = f", worth {effective_count(others):,} independent ones" if study.person else ""
    return (
        f"There are too few rows to measure the leak. It takes at least {round(1 / ALARMS)} test rows and 20 training "
        f"rows, and there are {counted(len(others), 'test row')}{worth}. That does not mean that it is small."
    )


def beyond_the_leak(found: Sequence[Footprint], limit: float | None) -> tuple[list[str | Message], list[Message]]:
    """What a low overall leak does not cover: sentences to go with the verdict, and warnings that say more."""
    details: list[str | Message] = []
    warnings = []
    if names := [each.name for each in found if each.stores_rows]:
        details.append(f"The file of {joined(names)} holds training rows: do not hand the file over.")
        store_their = "stores its" if len(names) == 1 else "store their"
        warnings.append(Message("model_stores_rows", models=names, store_their=store_their))
    for each in found:
        if each.stored_columns:
            warnings.append(Message("model_lists_rare_values", model=each.name, columns=each.stored_columns))
        if worse := _worse_classes(each, limit):
            warnings.append(Message("some_classes_leak_more", model=each.name, classes=worse))
            if len(found) == 1 or limit is not None:
                details.append(warnings[-1])
    if few := [each.references for each in found if 0 < each.references < USUAL_REFERENCES]:
        warnings.append(Message("few_references", count=few[0]))
    return details, warnings


def _worse_classes(found: Footprint, limit: float | None) -> list[str]:
    """A class too small for a leak of its own is judged by its AUC."""
    overall = found.rates.leak.high if found.rates.leak else 1.0
    bar = 2 * overall if limit is None or overall > limit else limit
    worse = []
    for label, rates in found.classes.items():
        if rates and rates.leak and rates.leak.low > bar:
            worse.append(f"{quoted(label)} (leak {percent(rates.leak.value)})")
        elif rates and rates.auc.low > max(0.7, found.rates.auc.high + 0.05):
            worse.append(f"{quoted(label)} (AUC {rates.auc.value:.2f})")
    return worse


def rates_grid(heading: str, rows: Sequence[tuple[str, Rates | None]]) -> Grid:
    cells = [
        [name, number(rates.auc), share(rates.leak), share(rates.strict_leak)] if rates else [name, *[TOO_FEW] * 3]
        for name, rates in rows
    ]
    return Grid([heading, "AUC", "Found at 1% false alarms", "Found at 0.1%"], cells, (1, 2, 3))


def detail_grids(found: Footprint) -> list[Grid]:
    tests = [(TEST_NAMES[name], rates) for name, rates in found.tests.items()]
    classes = [rates_grid("Class", list(found.classes.items())[:50])] if found.classes else []
    return [rates_grid("Test", tests), *classes]


def roc_plot(curves: Sequence[tuple[str, Rates]]) -> Plot:
    least = float(10 ** np.floor(np.log10(min(rates.curve[0][0] for _, rates in curves)) + 0.5))
    least = min(least, ALARMS)
    traces = [Trace(name, rates.curve[0].tolist(), rates.curve[1].tolist(), "line") for name, rates in curves]
    traces.append(Trace("Guessing", [least, 1], [least, 1], "guide"))
    x, y = Axis("False alarms", log=(least, 1)), Axis("Training rows found", log=(least, 1))
    return Plot("Training rows found, against false alarms", x, y, traces)
