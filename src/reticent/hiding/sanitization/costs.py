"""Roughly the seconds that a fit takes on a laptop. The search counts these and not the clock, to stay repeatable."""

import math

from reticent.learners.dataset import Dataset
from reticent.learners.trees.model import Model
from reticent.learners.trees.part import DecisionList
from reticent.learners.trees.tree import Tree


def cost_of(learner: str, data: Dataset, model: Model) -> float:
    work = len(data) * sum(1 if feature.kind == "category" else 4 for feature in data.features)
    if isinstance(model, DecisionList):
        return 2e-3 + len(model.entries) * (3e-4 + 2.2e-9 * work)
    if not isinstance(model, Tree):
        return (1e-2 + 1e-7 * work) * (1 if len(data.classes) == 2 else len(data.classes))
    if learner == "cart":
        work = len(data) * sum(2 * len(feature.values) or 4 for feature in data.features)
    one_tree = 2.2e-3 + 6e-9 * work * math.log2(len(model.counts) + 8) + 4e-6 * len(model.counts)
    return one_tree * (7 if learner == "bftree" else 1)
