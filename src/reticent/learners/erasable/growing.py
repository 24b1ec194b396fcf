"""Grow a tree, and take a row out of one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Ints
from reticent.core.jit import borrowed, helper, inlined, kernel
from reticent.learners.erasable.arrays import (
    COUNT,
    FREE_NODE,
    FREE_SLOT,
    GAP_BIN,
    GONE,
    NEXT_NODE,
    NEXT_SLOT,
    ForestRows,
    GrowingTree,
    GrowthLimits,
    Histograms,
    Workspace,
)
from reticent.learners.erasable.hashing import is_in_tree, mixed
from reticent.learners.erasable.histograms import (
    category_bin,
    clear,
    gather,
    number_bin,
    tally_feature,
    tally_node,
    varies,
)
from reticent.learners.erasable.routing import goes_left
from reticent.learners.erasable.splitting import SQUARES_SHIFT, Choice, best_split, may_split


@kernel
def grow(forest: GrowingTree, number: int, count: int, data: ForestRows, limits: GrowthLimits, work: Workspace) -> None:
    """One tree, from the first `count` rows of its `order`. Each array of `forest` has a line for each tree."""
    forest, data, work = borrowed((forest, data, work))
    tree = _tree(forest, number)
    root = tree.nodes[0]
    root["salt"], root["stop"], tree.spare[NEXT_NODE], tree.spare[NEXT_SLOT] = mixed(limits.seed, number), count, 1, 1
    for at in range(count):
        _count_row(tree, 0, tree.order[at], 1, data)
    _grow_below(tree, 0, _fresh_choice(tree, 0, data, limits, work), data, limits, work)
    _clear_slot(tree.histograms, 0)


@kernel
def remove(forest: GrowingTree, rows: Ints, data: ForestRows, limits: GrowthLimits, work: Workspace) -> None:
    """Take each row out of the trees that hold it."""
    forest, rows, data, work = borrowed((forest, rows, data, work))
    trees = len(forest.nodes)
    for number in range(trees):
        for row in rows:
            if is_in_tree(data.keys[row], number, trees, limits.share):
                _remove_from(_tree(forest, number), row, data, limits, work)


@inlined
def _tree(forest: GrowingTree, number: int) -> GrowingTree:
    kept = forest.histograms
    histograms = Histograms(
        kept.features[number],
        kept.sizes[number],
        kept.drawn[number],
        kept.holders[number],
        kept.cuts[number],
        kept.totals[number],
    )
    return GrowingTree(
        forest.nodes[number], forest.totals[number], forest.order[number], forest.spare[number], histograms
    )


@helper
def _remove_from(tree: GrowingTree, row: int, data: ForestRows, limits: GrowthLimits, work: Workspace) -> None:
    """Follow the row's path, as far as each node would still choose the split that it has."""
    node = 0
    while tree.nodes[node]["left"]:
        node = _child(tree.nodes, node, row, data)
    for at in range(tree.nodes[node]["start"], tree.nodes[node]["stop"]):
        if tree.order[at] == row:
            tree.order[at] = GONE
            break
    node = 0
    while True:
        _count_row(tree, node, row, -1, data)
        here = tree.nodes[node]
        if here["slot"] and may_split(tree, node, limits):
            _uncount_in_histograms(tree, node, row, data, work)
            choice = best_split(tree, node, data, limits, work)
        else:
            choice = _fresh_choice(tree, node, data, limits, work)
        if choice[0] != here["feature"] or choice[1] != here["threshold"] or choice[2] != here["branch"]:
            _free_below(tree, node, work)
            _grow_below(tree, node, choice, data, limits, work)
            break
        if not here["left"]:
            break
        node = _child(tree.nodes, node, row, data)
    _clear_slot(tree.histograms, 0)


@inlined
def _child(nodes: NDArray[Any], node: int, row: int, data: ForestRows) -> int:
    feature = nodes[node]["feature"]
    is_left = goes_left(nodes[node], data.values[feature, row], data.bits[feature, row], data.is_category[feature])
    return int(nodes[node]["left"] + 1 - is_left)


@inlined
def _count_row(tree: GrowingTree, node: int, row: int, sign: int, data: ForestRows) -> None:
    amount = data.amounts[row]
    tree.totals[node, COUNT] += sign
    tree.totals[node, data.columns[row]] += sign * amount
    tree.nodes[node]["squares"] += sign * (amount * amount >> SQUARES_SHIFT)


@helper
def _uncount_in_histograms(tree: GrowingTree, node: int, row: int, data: ForestRows, work: Workspace) -> None:
    histograms, slot = tree.histograms, tree.nodes[node]["slot"]
    for place in range(histograms.features.shape[1]):
        feature = histograms.features[slot, place]
        if feature < 0:
            return
        value, was_last_holder = data.values[feature, row], False
        if data.is_category[feature]:
            found = category_bin(value, data.bits[feature, row], tree.nodes[node]["salt"])
        else:
            found = number_bin(value, histograms, slot, place)
            if found != GAP_BIN and value == histograms.drawn[slot, place, found]:
                histograms.holders[slot, place, found] -= 1
                was_last_holder = histograms.holders[slot, place, found] == 0
        histograms.totals[slot, place, found, COUNT] -= 1
        histograms.totals[slot, place, found, data.columns[row]] -= data.amounts[row]
        if was_last_holder:
            tally_feature(tree, node, place, gather(tree, node, work), data, work)
        if not varies(histograms, slot, place):
            tally_node(tree, node, data, work)
            return


@helper
def _fresh_choice(tree: GrowingTree, node: int, data: ForestRows, limits: GrowthLimits, work: Workspace) -> Choice:
    """For a node that has no histograms, or needs them no more."""
    if not may_split(tree, node, limits):
        _free_slot(tree, node)
        return -1, 0.0, 0
    if tree.totals[node, COUNT] >= limits.least_kept:
        slot = tree.spare[FREE_SLOT]
        if slot:
            tree.nodes[node]["slot"], tree.spare[FREE_SLOT] = slot, tree.histograms.features[slot, 0]
        elif tree.spare[NEXT_SLOT] < len(tree.histograms.features):
            tree.nodes[node]["slot"] = tree.spare[NEXT_SLOT]
            tree.spare[NEXT_SLOT] += 1
    tally_node(tree, node, data, work)
    return best_split(tree, node, data, limits, work)


@helper
def _grow_below(
    tree: GrowingTree, top: int, choice: Choice, data: ForestRows, limits: GrowthLimits, work: Workspace
) -> None:
    _set_split(tree.nodes[top], choice)
    work.stack[0], waiting = top, 1
    while waiting:
        waiting -= 1
        node = work.stack[waiting]
        if tree.nodes[node]["feature"] >= 0:
            left = _divide(tree, node, data, work)
            for child in range(left, left + 2):
                _set_split(tree.nodes[child], _fresh_choice(tree, child, data, limits, work))
                work.stack[waiting] = child
                waiting += 1


@inlined
def _set_split(node: Any, choice: Choice) -> None:
    node["feature"], node["threshold"], node["branch"] = choice


@helper
def _divide(tree: GrowingTree, node: int, data: ForestRows, work: Workspace) -> int:
    """Give the node two children, and deal its rows to them. Returns the left one."""
    left = tree.spare[FREE_NODE]
    if left:
        tree.spare[FREE_NODE], tree.nodes[left]["left"] = tree.nodes[left]["left"], 0
    else:
        left = tree.spare[NEXT_NODE]
        tree.spare[NEXT_NODE] += 2
    parent, count = tree.nodes[node], gather(tree, node, work)
    feature, middle, rights = parent["feature"], int(parent["start"]), 0
    values, bits, is_category = data.values[feature], data.bits[feature], data.is_category[feature]
    for at in range(count):
        row = np.uint32(work.rows[at])
        is_left = goes_left(parent, values[row], bits[row], is_category)
        tree.order[middle] = work.rows[rights] = row  # only one of the two stays, and nothing has to be guessed
        middle, rights = middle + is_left, rights + 1 - is_left
        _count_row(tree, left + 1 - is_left, int(row), 1, data)
    for at in range(middle, parent["stop"]):
        tree.order[at] = work.rows[at - middle] if at - middle < rights else GONE
    parent["left"] = left
    for side in range(2):
        child = tree.nodes[left + side]
        child["salt"], child["depth"] = mixed(mixed(parent["salt"], side), side), parent["depth"] + 1
        child["start"], child["stop"] = (middle, middle + rights) if side else (int(parent["start"]), middle)
    return int(left)


@helper
def _free_below(tree: GrowingTree, top: int, work: Workspace) -> None:
    """What is freed is wiped, as it may tell of the row that goes."""
    work.stack[0], waiting = tree.nodes[top]["left"], int(tree.nodes[top]["left"] > 0)
    tree.nodes[top]["left"] = 0
    while waiting:
        waiting -= 1
        left = work.stack[waiting]
        for child in range(left, left + 2):
            node = tree.nodes[child]
            if node["left"]:
                work.stack[waiting] = node["left"]
                waiting += 1
            _free_slot(tree, child)
            _set_split(node, (0, 0.0, 0))
            node["left"] = node["squares"] = node["start"] = node["stop"] = 0
            for column in range(tree.totals.shape[1]):
                tree.totals[child, column] = 0
        tree.nodes[left]["left"], tree.spare[FREE_NODE] = tree.spare[FREE_NODE], left


@helper
def _free_slot(tree: GrowingTree, node: int) -> None:
    slot = tree.nodes[node]["slot"]
    if slot:
        _clear_slot(tree.histograms, slot)
        tree.histograms.features[slot, 0], tree.spare[FREE_SLOT] = tree.spare[FREE_SLOT], slot
        tree.nodes[node]["slot"] = 0


@helper
def _clear_slot(histograms: Histograms, slot: int) -> None:
    for place in range(histograms.features.shape[1]):
        clear(histograms, slot, place)
