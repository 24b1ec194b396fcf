"""The attribute values that count most for and against the outcome, by a linear model on the training rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from reticent.core import InputError
from reticent.core.arrays import Ints, Mask
from reticent.learners.features import LEAST_ROWS
from reticent.tables.column import Column
from reticent.workflows.impact.study import ImpactStudy

EACH_WAY = 3
_LEAST_SHARE = 0.01
_BINS = 5
_SHRINKING = 100  # the penalty a row. It keeps values that say much the same from cancelling each other


@dataclass(frozen=True)
class Marker:
    column: str
    text: str
    rows: Mask  # of the whole table
    weight: float = 0.0  # the change for one standard deviation: in log odds, or in the target's deviations


def ranked_markers(study: ImpactStudy) -> list[Marker]:
    """From the one that counts most for the outcome to the one that counts most against it."""
    rows = study.training
    least = max(LEAST_ROWS, _LEAST_SHARE * len(rows))
    markers = [m for name in study.features for m in _values(study.table.column(name), rows, least)]
    markers = [marker for marker in markers if least <= marker.rows[rows].sum() <= len(rows) - least]
    outcome = study.interest[rows]
    if not markers or not outcome.any():
        raise InputError("no_common_value")
    held = np.column_stack([marker.rows[rows] for marker in markers]).astype(np.float32)
    # Lighter rows make the penalty stronger. Its own parameter has another name in each version of scikit-learn.
    weights = np.full(len(rows), _SHRINKING / len(rows))
    if study.target.is_regression:
        model, outcome = Ridge(), outcome / outcome.std()
    else:
        model = LogisticRegression(max_iter=500)
    model.fit((held - held.mean(0)) / held.std(0), outcome, sample_weight=weights)
    weighed = (replace(m, weight=float(w)) for m, w in zip(markers, model.coef_.ravel(), strict=True))
    return sorted(weighed, key=lambda marker: -marker.weight)


def strongest(ranked: list[Marker]) -> list[Marker]:
    """Three for and three against, each with other rows than the stronger ones."""
    chosen: list[Marker] = []
    for sign in (1, -1):
        side: list[Marker] = []
        for marker in ranked[::sign]:
            if sign * marker.weight > 0 and not any(np.array_equal(marker.rows, other.rows) for other in side):
                side.append(marker)
        chosen += side[:EACH_WAY]
    return chosen


def _values(column: Column, rows: Ints, least: float) -> Iterator[Marker]:
    name, codes = column.name, column.codes
    spelt = column.spell(column.known)
    yield Marker(name, f"{name} is missing", codes < 0)
    present, counts = np.unique(codes[rows][codes[rows] >= 0], return_counts=True)
    if not column.is_ordered or len(present) <= _BINS:
        for code in present[counts >= least].tolist():
            yield Marker(name, f"{name} = {spelt[code]}", codes == code)
        return
    tops = _tops(present, counts)
    for low, high in zip([None, *tops], [*tops, None], strict=True):
        above, up_to = -1 if low is None else low, len(spelt) if high is None else high
        inside = (codes > above) & (codes <= up_to)
        if len(alone := present[(present > above) & (present <= up_to)]) == 1:
            yield Marker(name, f"{name} = {spelt[int(alone[0])]}", codes == alone[0])
        elif low is None or high is None:
            yield Marker(name, f"{name} <= {spelt[high or 0]}" if low is None else f"{name} > {spelt[low]}", inside)
        else:
            yield Marker(name, f"{spelt[low]} < {name} <= {spelt[high]}", inside)


def _tops(present: Ints, counts: Ints) -> list[int]:
    """The last code of each bin but the highest. A value that most rows have, such as 0, is a bin of its own."""
    bins, tops = _BINS, set()
    if counts.max() > counts.sum() / 2:
        place = int(counts.argmax())
        tops = {int(code) for code in present[max(place - 1, 0) : place + 1]}
        bins, counts = 2, np.where(np.arange(len(counts)) == place, 0, counts)
    tops |= set(present[counts.cumsum().searchsorted(counts.sum() * np.arange(1, bins) / bins)].tolist())
    return sorted(tops - {int(present[-1])})
