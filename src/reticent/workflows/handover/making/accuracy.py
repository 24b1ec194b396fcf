"""What a release costs in accuracy: one classifier, trained on the original and on the release, on the same rows."""

from typing import Any

import numpy as np

from reticent.core import progress
from reticent.learners.recipes import one_thread, without_warnings
from reticent.plans.context import PlanContext
from reticent.plans.records import Draft
from reticent.tables.table import Table, Taken
from reticent.workflows.impact.classifiers import classifiers
from reticent.workflows.impact.features import Features
from reticent.workflows.impact.scenarios import Rows
from reticent.workflows.impact.scoring import predictions

_MOST_ROWS, _MOST_CLASSES, _LEAST_TEST_ROWS = 100_000, 50, 10


def accuracy_of(context: PlanContext, draft: Draft) -> dict[str, Any] | None:
    """On the original's held-out rows. None if the plan has no target that could be classified."""
    if not context.target or not context.features or draft.plain is None:
        return None
    column, sources = context.table.column(context.target), draft.sources
    usable = (column.codes[sources] >= 0) & (np.arange(len(sources)) < _MOST_ROWS)
    training, test = usable & ~context.is_held[sources], usable & context.is_held[sources]
    if len(column.known) > _MOST_CLASSES or test.sum() < _LEAST_TEST_ROWS:
        return None
    progress.current().step("Measuring the cost in accuracy")
    whole = Features(context.table, context.features, sources[training], context.hierarchies())
    raw = asked = whole.encode(_rows(context.table, sources[usable]))
    released = whole.encode(_rows(draft.plain, usable.nonzero()[0]))
    if context.replaced:
        asked = whole.encode(_rows(context.table, sources[usable], context.replaced))
    if draft.encoder:
        bits = draft.encoder.transform(context.table)[sources[usable]].astype(np.float32)
        released, asked = np.hstack([released, bits]), np.hstack([asked, bits])
    if not asked.shape[1]:
        return None
    codes = dict(zip(column.text, column.codes.tolist(), strict=True))
    truth = column.codes[sources[usable]]
    labels = np.array([codes[text] for text in draft.plain.text(context.target).filter(usable)])
    model, learns, tests = classifiers("gradient-boosting", 0)["gradient-boosting"], training[usable], test[usable]
    with without_warnings(), one_thread():
        before = predictions(model, Rows(raw[learns], truth[learns]), [raw[tests]])[0] == truth[tests]
        after = predictions(model, Rows(released[learns], labels[learns]), [asked[tests]])[0] == truth[tests]
    return {
        "before": float(before.mean()),
        "after": float(after.mean()),
        "margin": float(1.96 * (before.astype(float) - after).std() / np.sqrt(tests.sum())),
        "baseline": float((truth[tests] == np.bincount(truth[learns]).argmax()).mean()),
        "test_rows": int(tests.sum()),
    }


def _rows(table: Table, rows: Any, but: Any = ()) -> Table:
    return table.rebuilt({name: Taken(rows) for name in table.names if name not in but})
