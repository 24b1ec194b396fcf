"""What is left of the hidden rules in a release that has been generalised too, or that comes with a model."""

from collections.abc import Sequence

import numpy as np

from reticent.core.arrays import Ints
from reticent.hiding.checks import RuleExposure, exposures_in, scores_of
from reticent.hiding.scores.checks import ScoreStudy
from reticent.hiding.task import HidingTask
from reticent.learners.dataset import Dataset, table_column
from reticent.learners.target import loose
from reticent.plans.context import PlanContext
from reticent.plans.decoding import middles, nearest_codes
from reticent.plans.records import Predictor, Texts

_DRAWS = 3  # of the members, where there is a choice


def decodings(context: PlanContext, task: HidingTask, cells: Texts, purpose: str) -> list[Dataset]:
    """In the terms of the original's dataset, with a row for each of the release's. A label of -1 is a gap."""
    data, rng, found = task.source.data, np.random.default_rng(context.plan.seed_for(purpose)), list[Dataset]()
    for _ in range(_DRAWS):
        columns = []
        for name in task.source.names:
            column = context.table.column(name)
            feature, values = table_column(context.table, name, name == context.target)
            if feature.kind != "category":
                columns.append(middles(context, cells[name], column))
            else:
                by_code = np.full(len(column.known) + 1, np.nan)
                by_code[column.codes] = values
                columns.append(by_code[nearest_codes(context, cells[name], column, rng)])
        labels = np.nan_to_num(columns[-1], nan=-1).astype(np.int64)
        decoded = Dataset(data.features, np.array(columns[:-1]), data.classes, labels)
        if found and np.array_equal(decoded.values, found[0].values, equal_nan=True):
            break
        found.append(decoded)
    return found


def exposures_after(task: HidingTask, decoded: list[Dataset]) -> list[RuleExposure]:
    """The worst of each rule, over the decodings."""
    labelled = [one.subset(np.flatnonzero(one.labels >= 0)) for one in decoded]
    return exposures_in([(one, task.source.data.values) for one in labelled], labelled, task.goal)[0]


def scores_after(task: HidingTask, decoded: Dataset, sources: Ints) -> ScoreStudy:
    """`sources` has the table's row for each decoded one."""
    labelled = np.flatnonzero((decoded.labels >= 0) & np.isin(sources, task.source.rows))
    return scores_of(task, decoded.subset(labelled), task.source.rows.searchsorted(sources[labelled]))


def predicted_by(models: Sequence[Predictor], task: HidingTask) -> list[float]:
    """For each rule, the share of the rows that it got right for which a model names its class. Empty without one."""
    shares = []
    for secret in task.goal.secrets if models else ():
        answers = [predict(task.source.rows[rows]) for predict in models for rows in secret.right]
        hits = [np.mean([loose(answer) == loose(secret.rule.label) for answer in some]) for some in answers]
        shares.append(float(max(hits, default=0)))
    return shares
