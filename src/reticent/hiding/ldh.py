"""Local distortion hiding: Algorithm 1 of Feretzakis, Kalles and Verykios, "Using Minimum Local Distortion to Hide
Decision Tree Rules"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.core import InputError
from reticent.core.arrays import Floats, Ints, Mask
from reticent.hiding.edits import as_cells, as_dataset
from reticent.hiding.gains import gain_ratios
from reticent.hiding.sensitive import SensitiveRule, columns_of, meeting
from reticent.learners.dataset import Dataset, Feature
from reticent.learners.kernels.arrays import BRANCHES, COLUMN, FIRST, PARENT
from reticent.learners.trees.model import Model, rules_of
from reticent.learners.trees.tree import Tree

_TRUE = ("t", "true", "1", "y", "yes")


@dataclass(frozen=True)
class NodeGains:
    """The gain ratio of each feature among the rows of a secret's parent node."""

    secret: SensitiveRule
    tested: str
    before: Floats
    after: Floats


def ldh(
    data: Dataset, model: Model, secrets: Sequence[SensitiveRule], is_free: Mask, is_strong: bool
) -> tuple[Floats, list[NodeGains]]:
    """Send each leaf's rows to its sibling. The strong mode also levels every column that is not on the path."""
    if not isinstance(model, Tree):
        raise InputError("ldh_needs_a_tree")
    cells, links, parents = as_cells(data), model.routes.links, []
    for secret in secrets:
        leaf = _leaf_of(secret, model, data)
        parent = int(links[leaf, PARENT])
        column, at_parent = links[parent, COLUMN], model.rows_at(parent, data.values)
        if not is_free[column]:
            raise InputError("ldh_column_frozen", column=data.features[column].name)
        siblings = [child for child in links[parent, FIRST] + np.arange(links[parent, BRANCHES]) if child != leaf]
        largest = max(siblings, key=lambda child: model.rows[child].sum())
        theirs = data.values[column, model.rows_at(largest, data.values)]
        own = model.rows_at(leaf, data.values)
        if len(theirs) and len(own):
            is_category = data.features[column].kind == "category"
            # The nearest number would only nudge the threshold, so the rows get the sibling's numbers in turn.
            cells[column, own] = _commonest(theirs) if is_category else np.resize(theirs, len(own))
        on_path = {step.column for step in model.steps_to(leaf)}
        for other in np.flatnonzero(is_free[:-1]):
            if is_strong and other not in on_path:
                cells[other, at_parent] = _true(data.features[other], data.values[other], at_parent)
        parents.append((secret, data.features[column].name, at_parent))
    edited, gains = as_dataset(data, cells), []
    for secret, tested, rows in parents:
        gains.append(NodeGains(secret, tested, gain_ratios(data.subset(rows)), gain_ratios(edited.subset(rows))))
    return cells, gains


def _leaf_of(secret: SensitiveRule, tree: Tree, data: Dataset) -> int:
    """A typed rule may spell a leaf in its own way."""
    for leaf, rule in zip(tree.leaves(), rules_of(tree.branches()), strict=True):
        is_like = rule.label == secret.rule.label and columns_of(rule.conditions) == columns_of(secret.rule.conditions)
        if is_like and (meeting(rule.conditions, data.features, data.values) == secret.rows).all():
            return leaf
    raise InputError("ldh_needs_a_leaf", rule=secret.rule.text)


def _commonest(values: Floats) -> float:
    levels, counts = np.unique(values, return_counts=True)
    return float(levels[counts.argmax()])


def _true(feature: Feature, values: Floats, rows: Ints) -> float:
    """The paper's columns are true or false. Any other gets its commonest value at the node."""
    named = [code for code, text in enumerate(feature.values) if text.lower() in _TRUE and code in values]
    return float(named[0]) if len(feature.values) == 2 and named else _commonest(values[rows])
