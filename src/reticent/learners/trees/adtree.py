"""Freund and Mason's alternating decision tree (1999). A row adds up the scores of all the nodes that it reaches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import announcing_compiles
from reticent.learners.dataset import Dataset, Feature
from reticent.learners.kernels.search import BOOSTING, Settings
from reticent.learners.rule import measured
from reticent.learners.trees.growing import Grower
from reticent.learners.trees.model import Branch, Step, conditions_along, step_text
from reticent.learners.trees.tree import middle_thresholds, step_at


@dataclass
class Score:
    """Every step from the root is in `steps`. A row with a gap at a step does not take it."""

    steps: tuple[Step, ...]
    rows: Ints  # of each class
    round: int
    value: float = 0.0
    children: list[int] = field(default_factory=list)

    def reaches(self, values: Floats) -> np.ndarray:
        reached = np.ones(values.shape[1], bool)
        for step in self.steps:
            reached &= step.takes(values[step.column])
        return reached


@dataclass(frozen=True)
class Alternating:
    features: Sequence[Feature]
    classes: Sequence[str]
    trees: dict[int, list[Score]]  # for each class against the rest; with two classes, for the second alone

    def beliefs(self, values: Floats) -> Floats:
        """A sum of scores is half the log odds."""
        logs = np.full((values.shape[1], len(self.classes)), -np.inf)
        for label, nodes in self.trees.items():
            votes = 2 * np.sum([node.value * node.reaches(values) for node in nodes], axis=0)
            logs[:, label] = -np.logaddexp(0, -votes)
            if len(self.classes) == 2:
                logs[:, 0] = -np.logaddexp(0, votes)
        beliefs = np.exp(logs - logs.max(axis=1, keepdims=True))
        return np.asarray(beliefs / beliefs.sum(axis=1, keepdims=True))

    def branches(self) -> list[Branch]:
        found = []
        for own, nodes in self.trees.items():
            for node in map(nodes.__getitem__, _depth_first(nodes)):
                label, score = (0, -node.value) if len(self.classes) == 2 and node.value <= 0 else (own, node.value)
                conditions, support = conditions_along(node.steps, self.features), int(node.rows.sum())
                right = node.rows[label]
                rule = measured(conditions, self.classes[label], right, support, score=score, weight=float(support))
                text = f"({node.round}) {step_text(node.steps[-1], self.features)}" if node.steps else "all rows"
                found.append(Branch(len(node.steps), text, rule))
        return found


def adtree(data: Dataset, rounds: int = 10) -> Alternating:
    own = [1] if len(data.classes) == 2 else np.unique(data.labels).tolist()
    with announcing_compiles():
        return Alternating(data.features, data.classes, {label: _boosted(data, label, rounds) for label in own})


def _boosted(data: Dataset, label: int, rounds: int) -> list[Score]:
    is_own, weights, nodes, reached = data.labels == label, np.ones(len(data)), list[Score](), list[np.ndarray]()
    grower = Grower(data, Settings(BOOSTING, 0.0, is_stump=True), is_own)

    def add(steps: tuple[Step, ...], parent: int, turn: int) -> None:
        """A test that is chosen again at the same node adds to its old scores."""
        place = next((place for place, node in enumerate(nodes) if node.steps == steps), len(nodes))
        if place == len(nodes):
            rows = np.ones(len(data), bool)
            if steps:
                rows = reached[parent] & steps[-1].takes(data.values[steps[-1].column])
                nodes[parent].children.append(place)
            nodes.append(Score(steps, np.bincount(data.labels[rows], minlength=len(data.classes)), turn))
            reached.append(rows)
        rows = reached[place]
        value = float(np.log((weights[rows & is_own].sum() + 1) / (weights[rows & ~is_own].sum() + 1)) / 2)
        nodes[place].value += value
        weights[rows] *= np.exp(np.where(is_own[rows], -value, value))

    add((), 0, 0)
    for turn in range(1, rounds + 1):
        best, most = None, -np.inf
        for place in _depth_first(nodes):
            stump = grower.grow(weights * reached[place])
            if len(stump.links) > 1 and (fall := stump.gains[0] * stump.counts[0].sum()) > most + 1e-9:
                threshold = middle_thresholds(data, stump.links)[0]
                best, most = (place, [step_at(stump.links[0], stump.pool, threshold, side) for side in (0, 1)]), fall
        if best is None:
            break
        for step in best[1]:
            add((*nodes[best[0]].steps, step), best[0], turn)
    return nodes


def _depth_first(nodes: list[Score]) -> Iterator[int]:
    waiting = [0]
    while waiting:
        yield (place := waiting.pop())
        waiting += nodes[place].children[::-1]
