"""The arrays that the kernels work on, and the test at a node."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.jit import inlined

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

SMALL = 1e-6  # weights and scores nearer than this are equal, and a tie goes to the first
LEAST_GAP = 1e-5  # C4.5 never cuts between values nearer than this

# The tests: code <= AT; a branch for each value; in pool[AT:END] or not; known or not.
LEAF, CUT, EACH, AMONG, KNOWN = range(5)
# The fields of a node's `links`. Its children are numbered from FIRST.
TEST, COLUMN, FIRST, BRANCHES, AT, END, PARENT = range(7)
FIELDS = 7


class Columns(NamedTuple):
    """Training rows. A code is a value's place among its column's values, or -1 for a gap."""

    codes: NDArray[np.int32]  # one row for each column
    classes: NDArray[np.int32]
    sizes: Ints  # the number of values of each column
    is_ordered: NDArray[np.bool_]
    levels: Floats  # the ordered columns' values, one column after another
    starts: Ints  # where each column's levels begin
    lists: Ints  # for a column of many values, its row in `ordered`; otherwise -1
    ordered: Ints  # code << 32 | row, sorted
    first_slots: Ints  # for a column of few values, the slot of its code 0. The one before is for its gaps
    slots: NDArray[np.uint32]  # for each row, its slot in each such column
    has_near_levels: NDArray[np.bool_]  # within LEAST_GAP of each other


class Nodes(NamedTuple):
    links: Ints
    counts: Floats  # the weight of each class
    shares: Floats  # of the rows with a gap at the parent's test, the part that comes here
    gains: Floats
    pool: Ints  # the sorted codes of every AMONG test


@inlined
def is_among(pool: Ints, low: int, high: int, code: int) -> bool:
    end = high
    while low < high:
        middle = (low + high) >> 1
        if pool[middle] < code:
            low = middle + 1
        else:
            high = middle
    return bool(low < end and pool[low] == code)


@inlined
def branch_of(links: Ints, pool: Ints, node: int, code: int) -> int:
    """-1 for a gap."""
    if code < 0:
        return -1
    if links[node, TEST] == CUT:
        return 1 if code > links[node, AT] else 0
    if links[node, TEST] == EACH:
        return code
    return 0 if is_among(pool, links[node, AT], links[node, END], code) else 1


@inlined
def total_and_most(counts: Floats, node: int) -> tuple[float, float]:
    """A node's weight, and that of its heaviest class."""
    total = most = 0.0
    for label in range(counts.shape[1]):
        total += counts[node, label]
        most = max(most, counts[node, label])
    return total, most
