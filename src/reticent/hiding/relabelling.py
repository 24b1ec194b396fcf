"""Generalising carries rows into a hidden rule's region. Relabel those, and then the nearest ones around it."""

from collections.abc import Sequence

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.hiding.sensitive import SensitiveRule
from reticent.hiding.task import HidingTask
from reticent.learners.dataset import Dataset, microseconds
from reticent.learners.matching import holds
from reticent.plans.context import PlanContext
from reticent.tables.changes import Change

_FIRST_SHARE = 0.08  # of the rule's rows. Each round relabels half as many again
_LEAST = 2


def relabellings(
    context: PlanContext, task: HidingTask, secrets: Sequence[SensitiveRule], decoded: list[Dataset], sources: Ints
) -> list[Change]:
    """`sources` has the table's row for each decoded one. The changes' former texts are left empty."""
    labels, changes, data = decoded[0].labels, [], task.source.data
    rng = np.random.default_rng(context.plan.seed_for(f"repair {context.repairs}"))
    texts = context.table.text(context.target).gather(task.source.rows)
    spellings = dict(zip(data.labels.tolist(), texts, strict=True))
    shares = np.bincount(data.labels, minlength=len(data.classes)) / len(data)  # they settle a tie
    for secret in secrets:
        distances = np.mean([_distances(secret, one) for one in decoded], axis=0)
        nearest = np.lexsort([rng.random(len(labels)), distances])
        around = labels[nearest[: 20 * int(secret.rows.sum())]]
        votes = np.bincount(around[around >= 0], minlength=len(data.classes)) + shares
        votes[secret.label] = -1
        count = int(max(_LEAST, _FIRST_SHARE * secret.rows.sum()) * 1.5**context.repairs)
        rows = context.rows[sources[nearest[labels[nearest] == secret.label][:count]]]
        changes += [(int(row) + 1, context.target, "", spellings[int(votes.argmax())]) for row in rows]
    return changes


def _distances(secret: SensitiveRule, data: Dataset) -> Floats:
    """0 within the rule. A condition that fails adds 1, or less for a number that is near its threshold."""
    total, places = np.zeros(len(data)), {feature.name: place for place, feature in enumerate(data.features)}
    for condition in secret.rule.conditions:
        feature, values = data.features[places[condition.column]], data.values[places[condition.column]]
        misses = np.ones(len(data))
        if condition.op in ("<=", ">") and not np.isnan(values).all():
            bound = microseconds(condition.value) if isinstance(condition.value, str) else np.float64(condition.value)  # type: ignore[arg-type]
            misses = np.nan_to_num(0.1 + np.abs(values - bound) / (np.nanstd(values) or 1), nan=1).clip(max=1)
        total += misses * ~holds(condition, feature, values)
    return total
