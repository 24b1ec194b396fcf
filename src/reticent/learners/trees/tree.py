"""A finished decision tree: it predicts, and gives a rule for each leaf."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import announcing_compiles
from reticent.learners.dataset import Dataset, Feature
from reticent.learners.kernels.arrays import (
    AMONG,
    AT,
    BRANCHES,
    COLUMN,
    CUT,
    EACH,
    END,
    FIRST,
    PARENT,
    SMALL,
    TEST,
    Nodes,
)
from reticent.learners.kernels.route import VISIT, Routes, route
from reticent.learners.rule import measured
from reticent.learners.trees.model import Branch, PathConditions, Step, first_best, step_text


@dataclass
class Tree:
    features: Sequence[Feature]
    classes: Sequence[str]
    routes: Routes
    counts: Floats  # the training weight of each class at each node
    rows: Floats  # the same, of the rows that surely meet the node's conditions

    def beliefs(self, values: Floats) -> Floats:
        return self._route(values, np.empty(0, np.int64), True, values.shape[1])

    def arrivals(self, data: Dataset, spreads: bool) -> Floats:
        """The weight of each class that reaches each node."""
        return self._route(data.values, data.labels, spreads, len(self.counts))

    def _route(self, values: Floats, labels: Ints, spreads: bool, count: int) -> Floats:
        out = np.zeros((count, len(self.classes)))
        with announcing_compiles():
            route(self.routes, values, labels, spreads, out, np.empty(len(self.counts), VISIT))
        return out

    def steps_to(self, node: int) -> list[Step]:
        return [step for step, _ in steps_to(node, self.routes.links, self.routes.pool, self.routes.thresholds)]

    def rows_at(self, node: int, values: Floats) -> Ints:
        """The rows that surely reach a node."""
        rows = np.arange(values.shape[1])
        for step in self.steps_to(node):
            rows = rows[step.takes(values[step.column, rows])]
        return rows

    def leaves(self) -> list[int]:
        """In the order of the rules."""
        links, found, waiting = self.routes.links, [], [0]
        while waiting:
            node = waiting.pop()
            waiting += range(links[node, FIRST] + links[node, BRANCHES] - 1, links[node, FIRST] - 1, -1)
            if not links[node, BRANCHES]:
                found.append(node)
        return found

    def branches(self) -> list[Branch]:
        links, labels, found = self.routes.links, first_best(self.routes.beliefs).tolist(), []
        supports, weights = self.rows.sum(axis=1).tolist(), self.counts.sum(axis=1).tolist()
        waiting = [(0, 0, "all rows", PathConditions(self.features))]
        while waiting:
            node, depth, text, path = waiting.pop()
            rule, label = None, labels[node]
            if not links[node, BRANCHES]:
                right = self.rows[node, label]
                rule = measured(path.conditions, self.classes[label], right, supports[node], weight=weights[node])
            found.append(Branch(depth, text, rule))
            for branch in reversed(range(links[node, BRANCHES])):
                step = step_at(links[node], self.routes.pool, self.routes.thresholds[node], branch)
                waiting.append(
                    (links[node, FIRST] + branch, depth + 1, step_text(step, self.features), path.then(step))
                )
        return found


def step_at(link: Ints, pool: Ints, threshold: float, branch: int) -> Step:
    column = int(link[COLUMN])
    if link[TEST] == CUT:
        return Step(column, ("<=", ">")[branch], float(threshold))
    if link[TEST] == EACH:
        return Step(column, "in", codes=frozenset([branch]))
    if link[TEST] == AMONG:
        return Step(column, ("in", "not in")[branch], codes=frozenset(pool[link[AT] : link[END]].tolist()))
    return Step(column, ("known", "gap")[branch])


def steps_to(node: int, links: Ints, pool: Ints, thresholds: Floats) -> list[tuple[Step, int]]:
    """From the root, each with the node that it leads to."""
    steps = []
    while node:
        parent = links[node, PARENT]
        steps.append((step_at(links[parent], pool, thresholds[parent], int(node - links[parent, FIRST])), node))
        node = parent
    return steps[::-1]


def low_thresholds(data: Dataset, links: Ints) -> Floats:
    """C4.5's: values that the table holds."""
    thresholds, cuts = np.zeros(len(links)), links[:, TEST] == CUT
    thresholds[cuts] = data.columns.levels[data.columns.starts[links[cuts, COLUMN]] + links[cuts, AT]]
    return thresholds


def middle_thresholds(data: Dataset, links: Ints) -> Floats:
    thresholds = np.zeros(len(links))
    for node in np.flatnonzero(links[:, TEST] == CUT):
        column, low, high = links[node, [COLUMN, AT, END]]
        thresholds[node] = data.features[column].between(data.level(column, low), data.level(column, high))
    return thresholds


def finished(data: Dataset, nodes: Nodes, thresholds: Floats) -> Tree:
    """Of the nodes that can still be reached, level by level. An empty leaf believes what its parent does."""
    levels = [np.zeros(1, np.int64)]
    while (branches := nodes.links[levels[-1], BRANCHES]).any():
        levels.append(
            np.repeat(nodes.links[levels[-1], FIRST] - np.cumsum(branches) + branches, branches)
            + np.arange(branches.sum())
        )
    kept = np.concatenate(levels)
    links, counts = nodes.links[kept], nodes.counts[kept]
    links[:, FIRST] = 1 + np.cumsum(links[:, BRANCHES]) - links[:, BRANCHES]
    links[1:, PARENT] = np.repeat(np.arange(len(kept)), links[:, BRANCHES])
    is_split = links[:, BRANCHES] > 0
    links[~is_split, :PARENT] = 0
    believed = counts.copy()
    for node in np.flatnonzero(counts.sum(axis=1) <= SMALL):
        believed[node] = believed[links[node, PARENT]]
    beliefs = believed / believed.sum(axis=1, keepdims=True)
    routes = Routes(links, thresholds[kept] * is_split, nodes.shares[kept], nodes.pool.copy(), beliefs)
    tree = Tree(data.features, data.classes, routes, counts, counts)
    if data.has_gaps.any():
        tree.rows = tree.arrivals(data, spreads=False)
    return tree
