"""Tally a node's rows by the features that it tries."""

import math

import numpy as np

from reticent.core.jit import helper, inlined
from reticent.learners.erasable.arrays import BINS, COUNT, GAP_BIN, GONE, ForestRows, GrowingTree, Histograms, Workspace
from reticent.learners.erasable.hashing import LARGEST, mixed

SEEN = 64  # the size of a table of the values met last


@inlined
def category_bin(value: float, bits: int, salt: int) -> int:
    """Each node deals the categories into bins in its own way. So the forest needs no list of them, and holds none."""
    return GAP_BIN if value != value else mixed(salt, bits) % BINS


@inlined
def number_bin(value: float, histograms: Histograms, slot: int, place: int) -> int:
    found = 0
    for at in range(BINS):
        found += value > histograms.cuts[slot, place, at]
    return GAP_BIN if value != value else found


@helper
def gather(tree: GrowingTree, node: int, work: Workspace) -> int:
    """Put the node's rows into the workspace, and count them."""
    count = 0
    for at in range(tree.nodes[node]["start"], tree.nodes[node]["stop"]):
        if tree.order[at] != GONE:
            work.rows[count] = tree.order[at]
            count += 1
    return count


@helper
def tally_node(tree: GrowingTree, node: int, data: ForestRows, work: Workspace) -> None:
    """It tries the first features that vary, in an order that follows from its path."""
    slot, salt, width = tree.nodes[node]["slot"], tree.nodes[node]["salt"], len(work.features)
    histograms, count, place = tree.histograms, gather(tree, node, work), 0
    for feature in range(width):
        work.features[feature] = feature
    for at in range(width):
        other = at + mixed(salt, -1 - at) % (width - at)
        histograms.features[slot, place], work.features[other] = work.features[other], work.features[at]
        tally_feature(tree, node, place, count, data, work)
        place += varies(histograms, slot, place)
        if place == histograms.features.shape[1]:
            break
    for rest in range(place, histograms.features.shape[1]):
        clear(histograms, slot, rest)
        histograms.features[slot, rest] = -1


@inlined
def varies(histograms: Histograms, slot: int, place: int) -> bool:
    filled = 0
    for at in range(BINS + 1):
        filled += histograms.totals[slot, place, at, COUNT] > 0
    return filled > 1


@inlined
def clear(histograms: Histograms, slot: int, place: int) -> None:
    histograms.sizes[slot, place] = 0
    for at in range(BINS):
        histograms.drawn[slot, place, at], histograms.cuts[slot, place, at] = 0.0, np.inf
        histograms.holders[slot, place, at] = 0
    for at in range(BINS + 1):
        for column in range(histograms.totals.shape[3]):
            histograms.totals[slot, place, at, column] = 0


@helper
def tally_feature(tree: GrowingTree, node: int, place: int, count: int, data: ForestRows, work: Workspace) -> None:
    """Of the `count` rows in the workspace."""
    histograms, slot, salt = tree.histograms, tree.nodes[node]["slot"], tree.nodes[node]["salt"]
    feature, totals = histograms.features[slot, place], histograms.totals[slot, place]
    values, bits = data.values[feature], data.bits[feature]
    clear(histograms, slot, place)
    if data.is_category[feature]:
        for at in range(count):
            row = np.uint32(work.rows[at])
            found = np.uint32(category_bin(values[row], bits[row], salt))
            totals[found, COUNT] += 1
            totals[found, np.uint32(data.columns[row])] += data.amounts[row]
        return
    _draw_values(tree, node, place, count, data, work)
    drawn, holders = histograms.drawn[slot, place], histograms.holders[slot, place]
    for at in range(count):
        row, value = np.uint32(work.rows[at]), work.values[at]
        found = np.uint32(number_bin(value, histograms, slot, place))
        totals[found, COUNT] += 1
        totals[found, np.uint32(data.columns[row])] += data.amounts[row]
        if found != GAP_BIN:
            holders[found] += value == drawn[found]


@inlined
def _draw_values(tree: GrowingTree, node: int, place: int, count: int, data: ForestRows, work: Workspace) -> None:
    """Take the distinct values with the least hashes, and cut between them. No other row's going changes that."""
    histograms, slot, salt = tree.histograms, tree.nodes[node]["slot"], tree.nodes[node]["salt"]
    feature, drawn = histograms.features[slot, place], histograms.drawn[slot, place]
    values, bits, size, worst = data.values[feature], data.bits[feature], 0, LARGEST
    for at in range(SEEN):
        work.seen[at] = -1
    for at in range(count):
        row = np.uint32(work.rows[at])
        work.values[at] = value = values[row]
        rank = mixed(salt, bits[row])
        if (rank >= worst) | (work.seen[np.uint32(rank & (SEEN - 1))] == rank) | (value != value):
            continue
        work.seen[rank & (SEEN - 1)] = rank
        target, is_new = size, True
        for other in range(size):
            is_new &= work.ranks[other] != rank
            if work.ranks[other] == worst:
                target = other
        if is_new:
            work.ranks[target], drawn[target], size = rank, value, max(size, target + 1)
            if size == BINS:
                worst = 0
                for other in range(BINS):
                    worst = max(worst, work.ranks[other])
    for at in range(1, size):
        other = at
        while other and drawn[other - 1] > drawn[other]:
            drawn[other - 1], drawn[other] = drawn[other], drawn[other - 1]
            other -= 1
    histograms.sizes[slot, place] = size
    for at in range(size - 1):
        histograms.cuts[slot, place, at] = _round_number_between(drawn[at], drawn[at + 1])


@inlined
def _round_number_between(low: float, high: float) -> float:
    """Near their middle, and on a grid so coarse that it tells neither of them."""
    step = math.ldexp(1.0, math.frexp(high / 2 - low / 2)[1] - 1)
    cut = np.floor((low / 2 + high / 2) / step + 0.5) * step + 0.0
    return cut if low <= cut < high else low
