"""Shi's best-first tree (2007): binary Gini splits, taken best first, as many as cross-validation finds useful."""

import heapq

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import announcing_compiles
from reticent.learners.dataset import Dataset
from reticent.learners.kernels.arrays import BRANCHES, FIRST, LEAF, TEST, Nodes
from reticent.learners.kernels.route import Routes
from reticent.learners.kernels.search import GINI, Settings
from reticent.learners.splits import folds
from reticent.learners.trees.growing import Grower
from reticent.learners.trees.model import first_best
from reticent.learners.trees.tree import Tree, finished, middle_thresholds

_FOLDS = 5


def bftree(data: Dataset, rng: np.random.Generator, min_leaf: int = 2, unpruned: bool = False) -> Tree:
    """A node's split does not depend on when it is made, so each tree is grown whole, and its splits ranked."""
    grower = Grower(data, Settings(GINI, float(min_leaf)))
    with announcing_compiles():
        size = len(data) if unpruned or len(data) < _FOLDS else _best_size(data, grower, rng)
        nodes = grower.grow()
    if not unpruned:
        late = _best_first(nodes)[size:]
        nodes.links[late, TEST], nodes.links[late, BRANCHES] = LEAF, 0
    return finished(data, nodes, middle_thresholds(data, nodes.links))


def _best_size(data: Dataset, grower: Grower, rng: np.random.Generator) -> int:
    """The fewest splits that give the fewest errors on held-out rows."""
    fold, curves = folds(data.labels, np.arange(len(data)), _FOLDS, rng), []
    for held in range(_FOLDS):
        nodes = grower.grow((fold != held).astype(np.float64))
        curves.append(_errors_by_size(data, nodes, data.subset(np.flatnonzero(fold == held))))
    longest = max(map(len, curves))
    errors = np.sum([np.pad(curve, (0, longest - len(curve)), "edge") for curve in curves], axis=0)
    return int(first_best(-errors))


def _errors_by_size(data: Dataset, nodes: Nodes, held: Dataset) -> Floats:
    routes = Routes(nodes.links, middle_thresholds(data, nodes.links), nodes.shares, nodes.pool, nodes.counts)
    arrived = Tree(data.features, data.classes, routes, nodes.counts, nodes.counts).arrivals(held, spreads=True)
    errors = arrived.sum(axis=1) - arrived[np.arange(len(arrived)), first_best(nodes.counts)]
    order = _best_first(nodes)
    first = nodes.links[order, FIRST]
    return np.cumsum([errors[0], *(errors[first] + errors[first + 1] - errors[order])])


def _best_first(nodes: Nodes) -> Ints:
    """The split nodes, each time taking the open one whose Gini impurity falls most."""
    gains, firsts, is_split = nodes.gains.tolist(), nodes.links[:, FIRST].tolist(), nodes.links[:, BRANCHES].tolist()
    order, waiting = [], [(0.0, 0)] if is_split[0] else []
    while waiting:
        order.append(node := heapq.heappop(waiting)[1])
        for child in (firsts[node], firsts[node] + 1):
            if is_split[child]:
                heapq.heappush(waiting, (-gains[child], child))
    return np.array(order, np.int64)
