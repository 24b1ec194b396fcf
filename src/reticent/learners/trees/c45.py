"""Quinlan's C4.5, release 8, as Weka's J48 has it."""

import copy

import numpy as np

from reticent.core.jit import announcing_compiles
from reticent.learners.dataset import Dataset
from reticent.learners.kernels.arrays import Nodes
from reticent.learners.kernels.prune import SPAN_FIELDS, Walk, collapse, prune
from reticent.learners.kernels.search import Settings
from reticent.learners.trees.growing import Grower, by_gain_ratio
from reticent.learners.trees.tree import Tree, finished, low_thresholds


def c45(
    data: Dataset, min_leaf: int = 2, binary: bool = False, unpruned: bool = False, confidence: float = 0.25
) -> Tree:
    settings = by_gain_ratio(min_leaf, binary, confidence)
    with announcing_compiles():
        nodes = Grower(data, settings).grow()
        collapse(nodes, np.empty(len(nodes.links)))
        if not unpruned:
            nodes = _pruned(data, nodes, settings)
    return finished(data, nodes, low_thresholds(data, nodes.links))


def _pruned(data: Dataset, grown: Nodes, settings: Settings) -> Nodes:
    size, room = len(grown.links), 8 * len(data)
    while True:
        nodes = copy.deepcopy(grown)
        spans, path = np.zeros((size, SPAN_FIELDS), np.int64), np.empty(size + 1, np.int64)
        walk = Walk(np.empty(room, np.int64), np.empty(room), spans, path, np.empty(size, np.int64), np.empty(size))
        trial = nodes._replace(counts=np.zeros_like(nodes.counts), shares=np.empty(size))
        if prune(data.columns, data.has_gaps, nodes, settings, walk, trial):
            return nodes
        room *= 4
