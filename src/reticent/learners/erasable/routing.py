"""Send rows down the trees."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.jit import borrowed, inlined, kernel
from reticent.learners.erasable.arrays import COUNT, GAPS_LEFT, NO_GAPS_SEEN
from reticent.learners.erasable.histograms import category_bin


@inlined
def goes_left(node: Any, value: float, bits: int, is_category: bool) -> bool:
    if is_category:
        return bool(category_bin(value, bits, node["salt"]) == node["branch"])
    return bool(node["branch"] == GAPS_LEFT if value != value else value <= node["threshold"])


@kernel
def find_leaves(nodes: NDArray[Any], totals: Ints, values: Floats, bits: Ints, is_category: Mask, leaves: Ints) -> None:
    """In one tree. Where no training row had a gap, a gap goes with the most."""
    nodes, totals, values, bits, is_category, leaves = borrowed((nodes, totals, values, bits, is_category, leaves))
    for row in range(len(leaves)):
        at = np.uint32(0)
        while nodes[at]["left"]:
            node, left, feature = nodes[at], nodes[at]["left"], np.uint32(nodes[at]["feature"])
            value = values[feature, row]
            is_left = goes_left(node, value, bits[feature, row], is_category[feature])
            if value != value and not is_category[feature] and node["branch"] == NO_GAPS_SEEN:
                is_left = totals[left, COUNT] >= totals[left + 1, COUNT]
            at = np.uint32(left + 1 - is_left)
        leaves[row] = at
