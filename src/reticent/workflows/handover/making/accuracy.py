"""What a release costs in accuracy: one model, trained on the original and on the release, on the same rows."""

from typing import Any

import numpy as np

from reticent.core import progress
from reticent.core.arrays import Floats
from reticent.learners.labels import AnyLabels
from reticent.learners.recipes import one_thread, seeded, without_warnings
from reticent.plans.context import PlanContext
from reticent.plans.decoding import middles
from reticent.plans.records import Draft
from reticent.tables.options import Kind
from reticent.tables.table import Table, Taken
from reticent.workflows.impact.features import Features
from reticent.workflows.impact.models import PAPERS, REGRESSORS
from reticent.workflows.impact.scenarios import Rows
from reticent.workflows.impact.scoring import predictions

_MOST_ROWS, _MOST_CLASSES, _LEAST_TEST_ROWS = 100_000, 50, 10


def accuracy_of(context: PlanContext, draft: Draft) -> dict[str, Any] | None:
    """On the original's held-out rows. None if the plan has no target that could be predicted."""
    if not context.target or not context.features or draft.plain is None:
        return None
    is_synthetic, sources, context = context.is_synthetic, draft.sources, context.real
    column = context.table.column(context.target)
    if is_synthetic:
        sources = np.random.default_rng(0).permutation(len(context.table))
    usable = (column.codes[sources] >= 0) & (np.arange(len(sources)) < _MOST_ROWS)
    training, test = usable & ~context.is_held[sources], usable & context.is_held[sources]
    task, has_many = context.plan.table.task, len(column.known) > _MOST_CLASSES
    is_regression = column.kind is Kind.NUMBER and (task == "regression" or (task is None and has_many))
    if (has_many and not is_regression) or test.sum() < _LEAST_TEST_ROWS:
        return None
    progress.current().step("Measuring the cost in accuracy")
    whole = Features(context.table, context.features, sources[training], context.hierarchies())
    raw = asked = whole.encode(_rows(context.table, sources[usable]))
    shown = np.arange(min(len(draft.plain), _MOST_ROWS)) if is_synthetic else usable.nonzero()[0]
    released = whole.encode(_rows(draft.plain, shown))
    if context.replaced:
        asked = whole.encode(_rows(context.table, sources[usable], context.replaced))
    if draft.encoder and is_synthetic:
        return None
    if draft.encoder:
        bits = draft.encoder.transform(context.table)[sources[usable]].astype(np.float32)
        released, asked = np.hstack([released, bits]), np.hstack([asked, bits])
    if not asked.shape[1]:
        return None
    truth, learns, tests = column.codes[sources[usable]], training[usable], test[usable]
    cells = draft.plain.text(context.target).gather(shown)
    teaches = np.ones(len(shown), bool) if is_synthetic else learns
    if is_regression:
        truth, labels = column.known.to_numpy()[truth], middles(context, cells, column)
        teaches = teaches & ~np.isnan(labels)
        model = seeded(REGRESSORS["gradient-boosting"](), 0)
    else:
        labels, model = np.array(column.codes_of(cells)), seeded(AnyLabels(PAPERS["gradient-boosting"]()), 0)
        teaches = teaches & (labels >= 0)
    if not teaches.any() or not learns.any() or (is_regression and not np.ptp(truth[tests])):
        return None

    def merits(answers: Any) -> Floats:
        """Of each test row, so that their mean is the accuracy, or R²."""
        if is_regression:
            return np.asarray(1 - (answers - truth[tests]) ** 2 / truth[tests].var())
        return np.asarray(answers == truth[tests], float)

    with without_warnings(), one_thread():
        before = merits(predictions(model, Rows(raw[learns], truth[learns]), [raw[tests]])[0])
        after = merits(predictions(model, Rows(released[teaches], labels[teaches]), [asked[tests]])[0])
    guess = truth[learns].mean() if is_regression else np.bincount(truth[learns]).argmax()
    return {
        "metric": "r2" if is_regression else "accuracy",
        "before": float(before.mean()),
        "after": float(after.mean()),
        "margin": float(1.96 * (before - after).std() / np.sqrt(tests.sum())),
        "baseline": float(merits(guess).mean()),
        "test_rows": int(tests.sum()),
    }


def _rows(table: Table, rows: Any, but: Any = ()) -> Table:
    return table.rebuilt({name: Taken(rows) for name in table.names if name not in but})
