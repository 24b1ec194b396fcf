"""PART (Frank and Witten, 1998): grow part of a C4.5 tree, make its heaviest leaf a rule, and drop those rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import announcing_compiles
from reticent.learners.dataset import Dataset, Feature
from reticent.learners.kernels.arrays import BRANCHES, FIRST, SMALL, Nodes
from reticent.learners.kernels.grow import IS_OPENED
from reticent.learners.rule import measured
from reticent.learners.trees.growing import Grower, by_gain_ratio
from reticent.learners.trees.model import Branch, Step, conditions_along, first_best
from reticent.learners.trees.tree import low_thresholds, steps_to


@dataclass(frozen=True)
class Entry:
    steps: list[tuple[Step, float]]  # each with the share of a row with a gap that takes it
    counts: Floats  # the training weight of each class
    rows: Ints  # of each class, the rows that surely meet this rule and no earlier one

    def reach(self, values: Floats, among: Ints) -> tuple[Ints, Floats]:
        """Those of the rows `among` that the rule covers at least in part, and that part."""
        parts = np.ones(len(among))
        for step, share in self.steps:
            column = values[step.column, among]
            goes = step.takes(column)
            if share > 0 and (gaps := np.isnan(column)).any():
                parts, goes = np.where(gaps, parts * share, parts), goes | gaps
            among = among[chosen := np.flatnonzero(goes)]
            parts = parts[chosen]
        return among, parts


@dataclass(frozen=True)
class DecisionList:
    features: Sequence[Feature]
    classes: Sequence[str]
    entries: list[Entry]
    prior: Floats

    def beliefs(self, values: Floats) -> Floats:
        """A row that a rule covers in part goes on with the rest of its weight. What no rule takes gets the prior."""
        beliefs, left = np.zeros((values.shape[1], len(self.classes))), np.ones(values.shape[1])
        for entry in self.entries:
            rows, parts = entry.reach(values, np.flatnonzero(left > SMALL))
            beliefs[rows] += (left[rows] * parts)[:, None] * (entry.counts / entry.counts.sum())
            left[rows] *= 1 - parts
        return beliefs + left[:, None] * self.prior

    def branches(self) -> list[Branch]:
        found = []
        for order, entry in enumerate(self.entries, 1):
            conditions = conditions_along([step for step, _ in entry.steps], self.features)
            label = int(first_best(entry.counts))
            extras = {"order": order, "weight": float(entry.counts.sum())}
            rule = measured(conditions, self.classes[label], entry.rows[label], int(entry.rows.sum()), **extras)
            found.append(Branch(0, "", rule))
        return found


def part(data: Dataset, min_leaf: int = 2, binary: bool = False, confidence: float = 0.25) -> DecisionList:
    grower = Grower(data, by_gain_ratio(min_leaf, binary, confidence, is_partial=True))
    weights, is_untaken, entries = np.ones(len(data)), np.ones(len(data), bool), []
    with announcing_compiles():
        while (left := np.flatnonzero(weights)).size:
            nodes = grower.grow(weights)
            leaf = _heaviest_leaf(nodes, grower.work.plans[:, IS_OPENED])
            none_yet = np.zeros(len(data.classes), np.int64)
            entry = Entry(_steps_to(leaf, nodes, data), nodes.counts[leaf].copy(), rows=none_yet)
            rows, parts = entry.reach(data.values, left)
            weights[rows] *= np.where(parts < 1 - SMALL, 1 - parts, 0)
            sure = np.flatnonzero(is_untaken) if data.has_gaps.any() else rows
            for step, _ in entry.steps:
                sure = sure[step.takes(data.values[step.column, sure])]
            entry.rows[:], is_untaken[sure] = np.bincount(data.labels[sure], minlength=len(data.classes)), False
            entries.append(entry)
    prior = np.bincount(data.labels, minlength=len(data.classes)) / len(data)
    return DecisionList(data.features, data.classes, entries, prior)


def _heaviest_leaf(nodes: Nodes, is_opened: Ints) -> int:
    """Among those that were opened. A tie goes to the earlier branch."""
    best, most, waiting = 0, -1.0, [0]
    while waiting:
        node = waiting.pop()
        first, count = nodes.links[node, FIRST], nodes.links[node, BRANCHES]
        if count:
            waiting += (first + np.flatnonzero(is_opened[first : first + count])[::-1]).tolist()
        elif (weight := nodes.counts[node].sum()) > most + SMALL:
            best, most = node, weight
    return best


def _steps_to(node: int, nodes: Nodes, data: Dataset) -> list[tuple[Step, float]]:
    steps = steps_to(node, nodes.links, nodes.pool, low_thresholds(data, nodes.links))
    return [(step, float(nodes.shares[child])) for step, child in steps]
