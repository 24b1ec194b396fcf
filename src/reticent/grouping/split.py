"""Group from the top down, by cutting along one axis at a time.

The greedy method leaves scattered rows for its last groups. With few columns and a large k, annealing can't mend
that, and tidy cuts are the better start.
"""

from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import kernel
from reticent.grouping.space import Space, Units, cost, join


class SplitState(NamedTuple):
    orders: Ints  # a row for each axis. Each part is the same stretch of every row
    labels: Ints
    ends: Ints  # a stack of where the waiting parts end
    spare: Ints
    lefts: Floats


def split(units: Units, chosen: Ints, k: int, dimensions: float) -> tuple[Ints, float]:
    """Number the groups of the `chosen` units from 0, and give their summed loss.

    A cut is judged by the loss that its two sides should come to: in d `dimensions`, cutting a box into g groups
    divides its cost by about the dth root of g. That favours even cuts which leave few rows over.
    """
    count, points = len(chosen), units.points[chosen]
    by_all = np.lexsort(points.T)  # ties on an axis fall so that equal rows stay together
    orders = np.stack([by_all[np.argsort(values[by_all], kind="stable")] for values in points.T])
    shrink = np.maximum(np.arange(count + 1) // k, 1) ** (-1 / dimensions)
    labels, ends, spare = (np.zeros(count, np.int64) for _ in range(3))
    parts = SplitState(orders, labels, ends, spare, np.zeros(count))
    return labels, _cut(units.block(chosen, spare=2), units.rows[chosen], int(k), shrink, parts)


@kernel
def _cut(space: Space, rows: Ints, k: int, shrink: Floats, parts: SplitState) -> float:
    orders, labels, ends, spare, lefts = parts
    count = box = len(labels)
    start, waiting, group, total = 0, 1, 0, 0.0
    ends[0] = count
    while waiting:
        end = ends[waiting - 1]
        best, best_axis, border = np.inf, 0, 0
        for axis in range(len(orders) if end - start >= 2 * k else 1):
            for side in range(2):  # from the left, noting the loss so far, and then from the right
                join(space, box, box + 1, box + 1)
                held = 0
                for size in range(1, end - start + 1):
                    place = end - size if side else start + size - 1
                    join(space, box, box, orders[axis, place])
                    held += rows[orders[axis, place]]
                    loss = held * cost(space, box, box) * shrink[size]
                    if not side:
                        lefts[place] = loss
                    elif size >= k and place - start >= k:
                        loss += lefts[place - 1] + 1e-12 * abs(place - start - size)
                        if loss < best:
                            best, best_axis, border = loss, axis, place
        if border:
            for place in range(start, end):
                labels[orders[best_axis, place]] = place >= border
            for axis in range(len(orders)):
                left, right = start, border
                for place in range(start, end):
                    is_right = labels[orders[axis, place]]
                    spare[right if is_right else left] = orders[axis, place]
                    left, right = left + 1 - is_right, right + is_right
                for place in range(start, end):
                    orders[axis, place] = spare[place]
            ends[waiting] = border
            waiting += 1
        else:
            for place in range(start, end):
                labels[orders[0, place]] = group
            start, waiting, group, total = end, waiting - 1, group + 1, total + lefts[end - 1]
    return total
