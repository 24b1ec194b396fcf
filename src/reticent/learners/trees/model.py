"""What every rule learner gives, and the conditions on the way to a node."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Protocol

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.learners.dataset import Feature
from reticent.learners.kernels.arrays import SMALL
from reticent.learners.matching import Condition
from reticent.learners.rule import Rule


@dataclass(frozen=True)
class Step:
    """One branch of a test: `<=` or `>` a threshold, `in` or `not in` some codes, or `known` or `gap`."""

    column: int
    op: str
    threshold: float = 0.0
    codes: frozenset[int] = frozenset()

    def takes(self, values: Floats) -> np.ndarray:
        """Whether each row surely goes this way. `values` is the step's own column."""
        if self.op in ("<=", ">"):
            return values <= self.threshold if self.op == "<=" else values > self.threshold
        if self.op in ("known", "gap"):
            return np.asarray(np.isnan(values) == (self.op == "gap"))
        found = values == min(self.codes) if len(self.codes) == 1 else np.isin(values, list(self.codes))
        return np.asarray(found if self.op == "in" else ~found & ~np.isnan(values))


@dataclass(frozen=True)
class Limits:
    """All that the steps so far say of one column."""

    low: float = -np.inf
    high: float = np.inf
    among: frozenset[int] | None = None
    outside: frozenset[int] = frozenset()
    is_gap: bool = False

    def after(self, step: Step) -> "Limits":
        low, high, among, outside = self.low, self.high, self.among, self.outside
        if step.op == "<=":
            high = min(high, step.threshold)
        elif step.op == ">":
            low = max(low, step.threshold)
        elif step.op == "in":
            among = step.codes if among is None else among & step.codes
        elif step.op == "not in":
            outside |= step.codes
        return Limits(low, high, among, outside, self.is_gap or step.op == "gap")

    def conditions(self, feature: Feature) -> list[Condition]:
        """In the one shortest form, so that equal sets of values give equal rules."""
        name, values = feature.name, feature.values
        if self.is_gap:
            return [Condition(name, "=", None)]
        if feature.kind != "category":
            found = [Condition(name, ">", feature.bound(self.low))] if self.low > -np.inf else []
            found += [Condition(name, "<=", feature.bound(self.high))] if self.high < np.inf else []
            return found or [Condition(name, "!=", None)]
        count = len(values) - len(self.outside) if self.among is None else len(self.among - self.outside)
        if count > 1 and 2 * count > len(values):
            others = self.outside if self.among is None else set(range(len(values))) - (self.among - self.outside)
            return [Condition(name, "!=", values[code]) for code in sorted(others)] or [Condition(name, "!=", None)]
        allowed = sorted((set(range(len(values))) if self.among is None else self.among) - self.outside)
        if count == 1:
            return [Condition(name, "=", values[allowed[0]])]
        return [Condition(name, "in", tuple(values[code] for code in allowed))]


@dataclass(frozen=True)
class PathConditions:
    """The simplified conditions of each column tested so far, in the order of first use."""

    features: Sequence[Feature]
    columns: dict[int, tuple[Limits, list[Condition]]] = field(default_factory=dict)

    def then(self, step: Step) -> "PathConditions":
        limits = (self.columns[step.column][0] if step.column in self.columns else Limits()).after(step)
        conditions = limits.conditions(self.features[step.column])
        return PathConditions(self.features, self.columns | {step.column: (limits, conditions)})

    @property
    def conditions(self) -> list[Condition]:
        return [condition for _, conditions in self.columns.values() for condition in conditions]


@dataclass(frozen=True)
class Branch:
    """A line in the drawing of a tree: the step that leads to a node, and the node's rule if it has one."""

    depth: int
    text: str
    rule: Rule | None


class Model(Protocol):
    def beliefs(self, values: Floats) -> Floats:
        """For each row, the probability of each class."""

    def branches(self) -> list[Branch]:
        """Depth first. Those with a rule give the model's rules, in order."""


def rules_of(branches: Sequence[Branch]) -> list[Rule]:
    return [branch.rule for branch in branches if branch.rule]


def conditions_along(steps: Sequence[Step], features: Sequence[Feature]) -> list[Condition]:
    return reduce(PathConditions.then, steps, PathConditions(features)).conditions


def step_text(step: Step, features: Sequence[Feature]) -> str:
    return " AND ".join(map(str, PathConditions(features).then(step).conditions))


def are_best(weights: Floats) -> np.ndarray:
    """Which classes in each row are the heaviest, or tie with it."""
    return np.asarray(weights >= weights.max(axis=-1, keepdims=True) - SMALL)


def first_best(weights: Floats) -> Ints:
    return np.asarray(are_best(weights).argmax(axis=-1))
