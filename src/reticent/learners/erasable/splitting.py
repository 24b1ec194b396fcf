"""Choose a node's split from its histograms."""

import numpy as np

from reticent.core.arrays import Ints
from reticent.core.jit import helper, inlined
from reticent.learners.erasable.arrays import (
    BINS,
    COUNT,
    GAP_BIN,
    GAPS_LEFT,
    GAPS_RIGHT,
    NO_GAPS_SEEN,
    ForestRows,
    GrowingTree,
    GrowthLimits,
    Workspace,
)
from reticent.learners.erasable.hashing import LARGEST, mixed

SQUARES_SHIFT = 22  # each square loses so many bits, so that their sum fits

# A split that wins narrowly loses as soon as a row goes, and all below it has to grow again. So each split has a fixed
# handicap of up to `_LUCK`, and gains that chance alone could give, of some variances, count as nearly equal.
_LUCK, _CHANCE = 0.5, 10.0

Choice = tuple[int, float, int]  # feature, threshold and branch. The feature of a leaf is -1


@inlined
def may_split(tree: GrowingTree, node: int, limits: GrowthLimits) -> bool:
    totals = tree.totals[node]
    if totals[COUNT] < 2 * limits.min_leaf or tree.nodes[node]["depth"] >= limits.max_depth:
        return False
    if limits.is_regression:
        return True
    for column in range(1, len(totals)):  # noqa: SIM110 - Numba compiles no generators
        if totals[column] == totals[COUNT]:
            return False
    return True


@helper
def best_split(tree: GrowingTree, node: int, data: ForestRows, limits: GrowthLimits, work: Workspace) -> Choice:
    histograms, slot, salt = tree.histograms, tree.nodes[node]["slot"], tree.nodes[node]["salt"]
    totals, left = tree.totals[node], work.left
    floor = _CHANCE * _variance(totals, tree.nodes[node]["squares"], limits)
    best, chosen = 0.0, (-1, 0.0, 0)
    for place in range(histograms.features.shape[1]):
        feature, bins = int(histograms.features[slot, place]), histograms.totals[slot, place]
        if feature < 0:
            break
        own_salt = mixed(salt, feature)
        if data.is_category[feature]:
            for at in range(BINS + 1):
                gain = _gain(bins[at], totals, limits)
                score = (gain + floor) * _handicap(own_salt, at)
                if gain > 0 and score > best:
                    best, chosen = score, (feature, 0.0, at)
            continue
        has_gaps = bins[GAP_BIN, COUNT] > 0
        for branch in range(GAPS_LEFT if has_gaps else NO_GAPS_SEEN, 1 + (GAPS_RIGHT if has_gaps else NO_GAPS_SEEN)):
            for column in range(len(left)):
                left[column] = bins[GAP_BIN, column] if branch == GAPS_LEFT else 0
            for at in range(histograms.sizes[slot, place]):
                for column in range(len(left)):
                    left[column] += bins[at, column]
                gain, cut = _gain(left, totals, limits), histograms.cuts[slot, place, at]
                score = (gain + floor) * _handicap(own_salt, np.float64(cut).view(np.int64) ^ branch)
                if gain > 0 and score > best:
                    best, chosen = score, (feature, cut, branch)
    return chosen


@inlined
def _handicap(salt: int, split: int | np.int64) -> float:
    return 1 + _LUCK / LARGEST * mixed(salt, int(split))


@inlined
def _gain(left: Ints, totals: Ints, limits: GrowthLimits) -> float:
    """The fall in the sum of squared errors, which for classes is Gini impurity. 0 if a side is too small."""
    lefts, rights = float(left[COUNT]), float(totals[COUNT] - left[COUNT])
    if min(lefts, rights) < limits.min_leaf:
        return 0.0
    total = 0.0
    for column in range(1, len(totals)):
        difference = left[column] * rights - (totals[column] - left[column]) * lefts
        total += difference * difference
    return total / (lefts * rights * (lefts + rights))


@inlined
def _variance(totals: Ints, squares: int, limits: GrowthLimits) -> float:
    count = float(totals[COUNT])
    variance = float(squares) * 2.0**SQUARES_SHIFT / count if limits.is_regression else 1.0
    for column in range(1, len(totals)):
        mean = totals[column] / count
        variance -= mean * mean
    return max(variance, 0.0)
