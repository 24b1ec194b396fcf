"""Give the kernels their room."""

from statistics import NormalDist

import numpy as np

from reticent.core.arrays import Floats
from reticent.core.jit import announcing_compiles
from reticent.learners.dataset import Dataset
from reticent.learners.kernels.arrays import FIELDS, Nodes
from reticent.learners.kernels.grow import OUT_OF_ROOM, PLAN_FIELDS, NodeStack, grow
from reticent.learners.kernels.search import ENTROPY, Scratch, Settings


def by_gain_ratio(min_leaf: int, binary: bool, confidence: float, is_partial: bool = False) -> Settings:
    z = NormalDist().inv_cdf(1 - confidence)
    return Settings(ENTROPY, float(min_leaf), bool(binary), is_partial, False, float(confidence), z)


class Grower:
    """Grows trees on one dataset. Each tree lasts until the next, since they share their arrays."""

    def __init__(self, data: Dataset, settings: Settings, labels: np.ndarray | None = None) -> None:
        """`labels` stands in for the dataset's, with two classes."""
        self.settings, self.classes = settings, len(data.classes) if labels is None else 2
        self.columns = data.columns if labels is None else data.columns._replace(classes=labels.astype(np.int32))
        rows, sizes = len(data), self.columns.sizes
        bins, whole = int(sizes.max()) + 2, np.arange(rows + 1.0)
        is_plain = self.columns.is_ordered | (sizes < 0.3 * rows - 1e-6)  # the others are nearly ids
        self.scratch = Scratch(
            np.empty(rows),
            np.empty((self.classes, int((sizes + 1)[self.columns.lists < 0].sum()))),
            np.empty(bins, np.int64),
            np.empty((bins, self.classes)),
            np.empty((2, self.classes)),
            np.zeros((len(sizes), 4)),
            whole * np.log2(np.maximum(whole, 1)),
            is_plain | ~is_plain.any(),
        )
        self._make_room(1)

    def _make_room(self, factor: int) -> None:
        """Untouched pages cost nothing, so be generous."""
        rows, bins = len(self.columns.classes), len(self.scratch.values)
        self.factor, most = factor, factor * (rows + bins + 64)
        self.nodes = Nodes(
            np.empty((most, FIELDS), np.int64),
            np.empty((most, self.classes)),
            np.empty(most),
            np.empty(most),
            np.empty(2 * most, np.int64),
        )
        stack = np.empty(factor * 3 * (rows + 8) * (2 + len(self.columns.ordered)), np.int64)
        plans = np.empty((most, PLAN_FIELDS), np.int64)
        self.work = NodeStack(stack, stack.view(np.float64), np.empty(most, np.int64), plans, np.empty(rows, np.int32))

    def grow(self, weights: Floats | None = None) -> Nodes:
        weights = np.ones(len(self.columns.classes)) if weights is None else weights
        while True:
            with announcing_compiles():
                made, pooled = grow(self.columns, weights, self.settings, self.nodes, self.scratch, self.work)
            if made != OUT_OF_ROOM:
                links, counts, shares, gains, pool = self.nodes
                return Nodes(links[:made], counts[:made], shares[:made], gains[:made], pool[:pooled])
            self._make_room(4 * self.factor)
