"""The sampling weights of both tables."""

from dataclasses import dataclass

import numpy as np

from reticent.core import InputError, Message
from reticent.core.arrays import Floats
from reticent.tables.options import Kind
from reticent.workflows.assessment.comparison import Comparison


@dataclass(frozen=True)
class Weights:
    """Each table's add up to 1."""

    original: Floats
    released: Floats
    column: str | None = None


def weights_of(comparison: Comparison, name: str | None) -> tuple[Weights, list[Message]]:
    """A release without the weights, as a synthetic one may be, is taken for a sample of equals."""
    original, released, warnings = np.ones(comparison.rows), np.ones(len(comparison.released)), []
    if name:
        source = comparison.original.column(name).settled()
        if source.kind is not Kind.NUMBER:
            raise InputError("sampling_weight_is_no_number", column=name)
        original = source.values.to_numpy()
        if column := comparison.columns.get(name):
            released = (column.meanings.lows / 2 + column.meanings.highs / 2)[column.cells]
        else:
            warnings.append(Message("release_has_no_weights", column=name))
        for table, weights in ((comparison.original, original), (comparison.released, released)):
            if len(wrong := np.flatnonzero(~(weights >= 0))) or not weights.any():
                where = table.origin.where(int(wrong[0]) if len(wrong) else 0)
                raise InputError("unusable_sampling_weight", where=where, column=name)
    original, released = original / original.max(), released / released.max()
    return Weights(original / original.sum(), released / released.sum(), name), warnings
