"""Retrain on an edited table, and say how far it is from the goal and what it has cost."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats
from reticent.hiding.dependencies import DependentColumns
from reticent.hiding.edits import as_dataset, differing
from reticent.hiding.sanitization.costs import cost_of
from reticent.hiding.sensitive import MOST_PREDICTED, SAME_OVERLAP, HidingGoal, columns_of, is_part_of, meeting
from reticent.learners.dataset import Dataset
from reticent.learners.kernels.arrays import AMONG, AT, BRANCHES, COLUMN, END, FIRST, TEST
from reticent.learners.matching import Condition
from reticent.learners.rule import Rule
from reticent.learners.trees.choice import Learner
from reticent.learners.trees.model import Model, PathConditions, are_best, first_best, rules_of
from reticent.learners.trees.tree import Tree, step_at

Key = tuple[frozenset[Condition], int]  # a rule: its conditions and its class

_FALSE_RULE = 1.01  # against 1 for a lost rule: where they tie, a missing rule misleads less
_REFINED = 3  # a narrower rule of the same class nearly gives the secret away, so it counts as this many side effects
# What a fall in accuracy costs: the part that is free, and the lost rules that a point beyond it is worth. At the level
# of the rule, the papers' own remedy is to merge a leaf with its sibling, whose rows must then be allowed to go wrong.
_FALLS = {"prediction": (0.006, 3.0), "rule": (0.006, 0.1), "rebuilt": (0.0, 1.5)}
_REGATHERED = 6
_MOST_PATHS = 200_000
_MOST_CARTS = 16


class RuleOverlap(NamedTuple):
    same: frozenset[int]  # the secrets that a rule is, nudged or not
    is_narrower: bool


@dataclass
class Attempt:
    cells: Floats
    model: Model
    shortfalls: Floats  # for each secret; 0 if it is hidden
    side_effects: float
    changed: int
    is_complete: bool  # whether every learner has been tried

    @property
    def rank(self) -> tuple[float, float, int]:
        return round(float(self.shortfalls.sum()), 9), round(self.side_effects, 6), self.changed

    @property
    def passes(self) -> bool:
        return not self.shortfalls.any()


def test_at(tree: Tree, links: list[list[int]], node: int) -> tuple[object, ...]:
    """Equal for equal tests."""
    link = links[node]
    members = tree.routes.pool[link[AT] : link[END]].tobytes() if link[TEST] == AMONG else b""
    return link[TEST], link[COLUMN], float(tree.routes.thresholds[node]), members


@dataclass
class EditEvaluator:
    original: Dataset
    model: Model  # what the learner makes of the original
    goal: HidingGoal
    start: Floats  # the table before any edit
    dependent: DependentColumns
    is_rebuilt: bool = False  # the rows are made up, so changing one costs nothing
    spent: float = 0.0
    _paths: dict[object, tuple[int, PathConditions, frozenset[Condition]]] = field(default_factory=dict)
    _overlaps: dict[Key, RuleOverlap] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.cost = cost_of(self.goal.learner.name, self.original, self.model)  # of one attempt
        self.before = self._keys(self.model)
        self.kept = {key for key in self.before if not self._overlap(key).same and not self._is_part(key)}
        right = [secret.right[0] for secret in self.goal.secrets if secret.right]
        self.right = np.unique(np.concatenate([np.zeros(0, np.int64), *right]))
        self.supporters = [
            np.flatnonzero(meeting(s.rule.conditions, self.original.features, self.start) & (self.start[-1] == s.label))
            for s in self.goal.secrets
        ]
        self.outside = ~np.any([secret.rows for secret in self.goal.secrets], axis=0)
        # A rebuilt table that is only to lose the rule is scored as the papers do, by its accuracy on all rows.
        self.outside |= self.is_rebuilt and self.goal.level == "rule"
        self.accuracy = self._accuracy(first_best(self.model.beliefs(self.original.values)))
        # Its own CART stays among them: a recipient's breaks ties in another way.
        others = [learner for learner in self.goal.against if learner != self.goal.learner or learner.name == "cart"]
        self.others = others if self.goal.level == "prediction" else []

    def _fit(self, learner: Learner, data: Dataset) -> Model:
        model = learner.fit(data)
        self.spent += cost_of(learner.name, data, model)
        return model

    def attempt(self, cells: Floats) -> Attempt:
        """By the rule's own learner alone, which is enough to reject most edits."""
        cells = self.dependent.mended(cells, self.start)
        goal, data = self.goal, as_dataset(self.original, cells)
        model = self._fit(goal.learner, data)
        keys, beliefs = self._keys(model), model.beliefs(self.original.values)
        overlaps, shortfalls = {key: self._overlap(key) for key in keys - self.kept}, np.zeros(len(goal.secrets))
        for overlap in overlaps.values():
            shortfalls[list(overlap.same)] = 1
        for place, secret in enumerate(goal.secrets if goal.level == "prediction" else ()):
            labels = data.labels[meeting(secret.rule.conditions, data.features, data.values)]
            most = min(goal.max_confidence, goal.max_lift * np.mean(data.labels == secret.label))
            shortfalls[place] += max(np.mean(labels == secret.label) - most, 0) if len(labels) else 0
        if goal.level == "prediction" and goal.learner in goal.against:
            shortfalls += self._overpredicted(are_best(beliefs))
        free, worth = _FALLS["rebuilt" if self.is_rebuilt and goal.level == "rule" else goal.level]
        new = [overlap for key, overlap in overlaps.items() if key not in self.before]
        side_effects = len(self.kept - keys) + sum(_REFINED if overlap.is_narrower else _FALSE_RULE for overlap in new)
        side_effects += self._regathered(cells, model)
        side_effects += 100 * worth * max(self.accuracy - self._accuracy(first_best(beliefs)) - free, 0)
        changed = int(differing(cells, self.start).sum())
        return Attempt(cells, model, shortfalls, side_effects, changed=changed, is_complete=not self.others)

    def completed(self, attempt: Attempt) -> Attempt:
        """With the other learners, up to the first that still predicts a secret. That one goes first next time."""
        if attempt.is_complete or not attempt.passes:
            return attempt
        data = as_dataset(self.original, attempt.cells)
        for place, learner in enumerate(self.others):
            if learner.name == "cart":
                shortfalls = self._by_any_cart(learner, data)
            else:
                shortfalls = self._overpredicted(are_best(self._fit(learner, data).beliefs(self.original.values)))
            if shortfalls.any():
                self.others.insert(0, self.others.pop(place))
                return replace(attempt, shortfalls=shortfalls, is_complete=True)
        return replace(attempt, is_complete=True)

    def _is_part(self, key: Key) -> bool:
        rule = Rule(tuple(key[0]), self.original.classes[key[1]])
        return any(is_part_of(rule, secret, self.original) for secret in self.goal.secrets)

    def _regathered(self, cells: Floats, model: Model) -> float:
        """A secret's rows that were moved with their class, if they teach it in a new place, give it away again."""
        cost = 0.0
        for secret, rows in zip(self.goal.secrets, self.supporters, strict=True):
            if self.goal.level == "prediction" and len(rows) > 1:
                values = np.ascontiguousarray(cells[:-1, rows[cells[-1, rows] == secret.label]])
                now, before = (first_best(each.beliefs(values)) == secret.label for each in (model, self.model))
                cost += _REGATHERED * (now & ~before).sum() / len(rows)
        return cost

    def _by_any_cart(self, learner: Learner, data: Dataset) -> Floats:
        """A whole CART follows a row's exact twins, whatever its seed. Failing those, many seeds must agree."""
        if learner.min_leaf in (None, 1):
            rows = np.ascontiguousarray(np.hstack([self.original.values[:, self.right], data.values]).T + 0.0)
            kinds = np.unique(rows.view(f"V{rows.strides[0]}").ravel(), return_inverse=True)[1]
            votes = np.zeros((kinds.max() + 1, len(data.classes)))
            np.add.at(votes, (kinds[len(self.right) :], data.labels), 1)
            is_possible = np.ones((len(self.original), len(data.classes)), bool)
            is_possible[self.right] = are_best(votes[kinds[: len(self.right)]])
            if not (shortfalls := self._overpredicted(is_possible)).any():
                return shortfalls
        is_possible, begun = np.zeros((len(self.original), len(data.classes)), bool), self.spent
        for more in range(_MOST_CARTS):
            # Many recipients encode a category's gap as none of its values, so every other fit does.
            plain = np.array([[more % 2 and feature.kind == "category"] for feature in data.features], bool)
            values, asked = (np.where(plain & np.isnan(each), -1, each) for each in (data.values, self.original.values))
            model = self._fit(replace(learner, seed=learner.seed + more), replace(data, values=values))
            is_possible |= are_best(model.beliefs(asked))
            if (shortfalls := self._overpredicted(is_possible)).any() or (more >= 2 and self.spent - begun > 1):
                break
        return shortfalls

    def _overpredicted(self, is_possible: np.ndarray) -> Floats:
        """`is_possible` says for each original row which classes a learner might name."""
        shares = [max((is_possible[rows, s.label].mean() for rows in s.right), default=0) for s in self.goal.secrets]
        return np.maximum(np.array(shares, np.float64) - MOST_PREDICTED, 0)

    def _accuracy(self, predicted: np.ndarray) -> float:
        return float(((predicted == self.original.labels) & self.outside).sum() / max(self.outside.sum(), 1))

    def _keys(self, model: Model) -> set[Key]:
        """A tree's paths recur from one attempt to the next, so each is simplified only once."""
        if not isinstance(model, Tree):
            classes = self.original.classes
            return {(frozenset(rule.conditions), classes.index(rule.label)) for rule in rules_of(model.branches())}
        if len(self._paths) > _MOST_PATHS:
            self._paths.clear()
        links, labels, keys = model.routes.links.tolist(), first_best(model.routes.beliefs).tolist(), set()
        waiting = [(0, (-1, PathConditions(model.features), frozenset[Condition]()))]
        while waiting:
            node, (number, path, conditions) = waiting.pop()
            if not links[node][BRANCHES]:
                keys.add((conditions, labels[node]))
                continue
            test = test_at(model, links, node)
            for branch in range(links[node][BRANCHES]):
                if (number, test, branch) not in self._paths:
                    routes = model.routes
                    longer = path.then(step_at(routes.links[node], routes.pool, routes.thresholds[node], branch))
                    self._paths[number, test, branch] = len(self._paths), longer, frozenset(longer.conditions)
                waiting.append((links[node][FIRST] + branch, self._paths[number, test, branch]))
        return keys

    def _overlap(self, key: Key) -> RuleOverlap:
        if key not in self._overlaps:
            conditions, same, is_narrower = list(key[0]), set(), False
            for place, secret in enumerate(self.goal.secrets):
                own, theirs = columns_of(conditions), columns_of(secret.rule.conditions)
                if key[1] == secret.label and own >= theirs:
                    rows = meeting(conditions, self.original.features, self.original.values)
                    shared = (rows & secret.rows).sum()
                    if own == theirs and shared >= SAME_OVERLAP * (rows | secret.rows).sum():
                        same.add(place)
                    is_narrower |= bool(shared > rows.sum() / 2)
            self._overlaps[key] = RuleOverlap(frozenset(same), is_narrower)
        return self._overlaps[key]
