"""The arrays that the kernels share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints, Mask

BINS = 8  # a node sorts each of its features into so many bins, and one more for gaps
GAP_BIN = BINS
COUNT = 0  # totals hold a count, and then one for each class, or the sum of the targets
GONE = -1  # in a tree's `order`

# The `branch` of a split on a number. That of a split on a category is the bin that goes left.
NO_GAPS_SEEN, GAPS_LEFT, GAPS_RIGHT = 0, 1, 2

NODE = np.dtype(
    [
        ("threshold", np.float64),
        ("salt", np.int64),  # the hash of its path
        ("squares", np.int64),  # of the targets of a regression, for their variance
        ("left", np.int32),  # the right child follows that one. A leaf has 0
        ("feature", np.int32),
        ("branch", np.int32),
        ("depth", np.int32),
        ("start", np.int32),  # its rows are between these places of the tree's `order`
        ("stop", np.int32),
        ("slot", np.int32),  # of its histograms. Slot 0 is shared by all the nodes that keep none
    ],
    align=True,
)
# For each tree: the first node and slot that were never used, and the heads of the lists of those that are free again.
NEXT_NODE, FREE_NODE, NEXT_SLOT, FREE_SLOT = range(4)


class ForestRows(NamedTuple):
    values: Floats  # a line for each feature. A category is its text's hash, and a gap is NaN
    bits: Ints  # the same memory, as whole numbers
    is_category: Mask
    columns: NDArray[np.int32]  # where in the totals each row's amount goes
    amounts: Ints  # 1 for a class, or the target in fixed point
    keys: Ints  # the hashes that decide which trees a row is in


class GrowthLimits(NamedTuple):
    max_depth: int
    min_leaf: int
    share: float  # of the trees that a row is in
    seed: int
    least_kept: int  # a smaller node keeps no histograms. That changes only the speed
    is_regression: bool


class Histograms(NamedTuple):
    """By slot, and then by each of the features that the node tries."""

    features: NDArray[np.int32]  # -1 where too few features vary
    sizes: NDArray[np.int32]  # of a number: how many of its values were drawn
    drawn: Floats  # those values, in order. Each has a bin of its own
    holders: NDArray[np.int32]  # the rows with exactly that value
    cuts: Floats  # the upper end of each bin
    totals: Ints


class GrowingTree(NamedTuple):
    nodes: NDArray[Any]
    totals: Ints  # of each node
    order: NDArray[np.int32]
    spare: Ints
    histograms: Histograms


class Workspace(NamedTuple):
    rows: NDArray[np.int32]
    values: Floats
    features: Ints
    ranks: Ints  # of the values drawn so far
    seen: Ints
    left: Ints
    stack: Ints
