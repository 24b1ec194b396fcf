"""The arrays that the kernels work on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints, Mask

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
    is_ordered: Mask
    levels: Floats  # the ordered columns' values, one column after another
    starts: Ints  # where each column's levels begin
    lists: Ints  # for a column of many values, its row in `ordered`; otherwise -1
    ordered: Ints  # code << 32 | row, sorted
    first_slots: Ints  # for a column of few values, the slot of its code 0. The one before is for its gaps
    slots: NDArray[np.uint32]  # for each row, its slot in each such column
    has_near_levels: Mask  # within LEAST_GAP of each other


class Nodes(NamedTuple):
    links: Ints
    counts: Floats  # the weight of each class
    shares: Floats  # of the rows with a gap at the parent's test, the part that comes here
    gains: Floats
    pool: Ints  # the sorted codes of every AMONG test
