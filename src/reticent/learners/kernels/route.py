"""Send new rows down a finished tree."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import kernel
from reticent.learners.kernels.arrays import AMONG, COLUMN, CUT, EACH, FIRST, KNOWN, LEAF, SMALL, TEST
from reticent.learners.kernels.node import children, is_among

VISIT = np.dtype([("node", "i8"), ("weight", "f8")])  # of `waiting`, which has room for every node


class Routes(NamedTuple):
    links: Ints
    thresholds: Floats
    shares: Floats
    pool: Ints
    beliefs: Floats  # of each node, in each class


@kernel
def route(tree: Routes, values: Floats, classes: Ints, spreads: bool, out: Floats, waiting: NDArray[Any]) -> None:
    """Add up in `out` each row's beliefs or, if `classes` are given, the weight of each class that reaches each node.

    `values` has a row for each column: a number, a category's code (-1 if it is new), or NaN for a gap. A row that a
    test can't place goes down every branch in proportion if `spreads`, and otherwise no further.
    """
    links = tree.links
    for row in range(values.shape[1]):
        node, weight, count = 0, 1.0, 0
        while True:
            test, branch = links[node, TEST], -1
            if len(classes):
                out[node, classes[row]] += weight
            elif test == LEAF:
                for label in range(out.shape[1]):
                    out[row, label] += weight * tree.beliefs[node, label]
            if test != LEAF:
                value = values[links[node, COLUMN], row]
                if value != value:
                    branch = 1 if test == KNOWN else -1
                elif test == CUT:
                    branch = 1 if value > tree.thresholds[node] else 0
                elif test == AMONG:
                    branch = 0 if is_among(links, tree.pool, node, int(value)) else 1
                else:
                    branch = int(value) if test == EACH else 0
            if branch >= 0:
                node = links[node, FIRST] + branch
                continue
            for child in children(links, node):
                if spreads and tree.shares[child] > SMALL:
                    waiting[count]["node"], waiting[count]["weight"] = child, weight * tree.shares[child]
                    count += 1
            if not count:
                break
            count -= 1
            node, weight = waiting[count]["node"], waiting[count]["weight"]
