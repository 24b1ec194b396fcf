"""Count binned rows over many small sets of columns."""

import math
from collections.abc import Sequence

import numpy as np

from reticent.core.arrays import Ints
from reticent.core.jit import kernel
from reticent.synthesis.junction_tree import Bins, Clique


def cross_counts(bins: Bins, sizes: Sequence[int], cliques: Sequence[Clique]) -> tuple[Ints, Ints]:
    """The tables of two or three columns, flat and end to end, and where each starts."""
    columns = np.array([(clique[0], *clique)[-3:] for clique in cliques], np.int64)
    widths = np.array([(sizes[c[1]] * sizes[c[2]], sizes[c[2]]) if len(c) == 3 else (0, sizes[c[1]]) for c in cliques])
    ends = np.cumsum([math.prod(sizes[column] for column in clique) for clique in cliques])
    counts, starts = np.zeros(ends[-1], np.int64), np.append(0, ends[:-1])
    _count(np.ascontiguousarray(bins), columns, widths, starts, counts)
    return counts, starts


@kernel
def _count(bins: Bins, columns: Ints, widths: Ints, starts: Ints, counts: Ints) -> None:
    for table in range(len(columns)):
        first, second, third = bins[columns[table, 0]], bins[columns[table, 1]], bins[columns[table, 2]]
        start, plane, line = starts[table], widths[table, 0], widths[table, 1]
        for row in range(len(first)):
            counts[np.uint64(start + first[row] * plane + second[row] * line + third[row])] += 1
