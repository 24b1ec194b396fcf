"""What a release costs in accuracy: one classifier, trained on the original and on the release, on the same rows."""

from typing import Any

import numpy as np

from reticent.core import progress
from reticent.learners.recipes import one_thread, without_warnings
from reticent.tables.table import Table, Taken
from reticent.workflows.handover.ground import Ground
from reticent.workflows.handover.steps import Draft
from reticent.workflows.impact.classifiers import classifiers
from reticent.workflows.impact.features import Features
from reticent.workflows.impact.scoring import predictions
from reticent.workflows.impact.trials import Rows

_MOST_ROWS, _MOST_CLASSES, _LEAST_TEST_ROWS = 100_000, 50, 10


def accuracy_of(ground: Ground, draft: Draft, encoder: Any) -> dict[str, Any] | None:
    """On the original's held-out rows. None if the plan has no target that could be classified."""
    if "target" not in ground.plan["table"] or not ground.features:
        return None
    column, sources = ground.table.column(ground.target), draft.sources
    usable = (column.codes[sources] >= 0) & (np.arange(len(sources)) < _MOST_ROWS)
    training, test = usable & ~draft.is_held, usable & draft.is_held
    if len(column.known) > _MOST_CLASSES or test.sum() < _LEAST_TEST_ROWS:
        return None
    progress.current().step("Measuring the cost in accuracy")
    whole = Features(ground.table, ground.features, sources[training], ground.hierarchies)
    raw, released = (
        whole.encode(_rows(ground.table, sources[usable])),
        whole.encode(_rows(draft.table, usable.nonzero()[0])),
    )
    asked = raw
    if encoder:
        bits = encoder.transform(ground.table)[sources[usable]].astype(np.float32)
        plain = whole.encode(_rows(ground.table, sources[usable], ground.encoded))
        released, asked = np.hstack([released, bits]), np.hstack([plain, bits])
    if not raw.shape[1]:
        return None
    codes = dict(zip(column.text, column.codes.tolist(), strict=True))
    truth, labels = (
        column.codes[sources[usable]],
        np.array([codes[text] for text in draft.cells[ground.target].filter(usable)]),
    )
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
