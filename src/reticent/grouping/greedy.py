"""SaNGreeA's greedy clustering (Campan and Truta), where only the generalisation loss counts."""

import numpy as np

from reticent.core.jit import kernel
from reticent.grouping.space import Floats, Ints, Space, Units, cost, join


def greedy(units: Units, chosen: Ints, k: int) -> tuple[Ints, float]:
    """Number the groups of the `chosen` units from 0, and give their summed loss.

    The first unit that is still free starts the next group, and the first of equally good candidates joins it.
    """
    count = len(chosen)
    labels, group_rows = np.full(count, -1, np.int64), np.zeros(count // k, np.int64)
    space = units.block(chosen, spare=count // k)
    return labels, _grow(space, units.rows[chosen], int(k), labels, np.arange(count), np.zeros(count), group_rows)


def common_first(units: Units, chosen: Ints) -> Ints:
    """Places in `chosen`, of the units with the commonest values first. That order leaves tighter groups."""
    points = np.ascontiguousarray(units.points[chosen].T)
    commonness = np.zeros(len(chosen))
    for values in points[points.min(axis=1) < points.max(axis=1)]:  # in a block, most axes have one value
        _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
        commonness += np.log(counts)[which]
    return np.argsort(-commonness, kind="stable")


@kernel
def _grow(space: Space, rows: Ints, k: int, labels: Ints, free: Ints, floors: Floats, group_rows: Ints) -> float:
    count = left = len(labels)
    for group in range(len(group_rows)):
        box, kept, pick = count + group, 0, 0
        for place in range(left):
            free[kept] = free[place]
            floors[kept] = 0.0
            kept += labels[free[place]] < 0
        left = kept
        for size in range(1, k + 1):
            unit = free[pick]
            labels[unit] = group
            group_rows[group] += rows[unit]
            floors[pick] = np.inf
            join(space, box, box, unit)
            if size == k:
                break
            # A group's cost only rises as it grows, so a candidate's last price is a floor under its next.
            now, best = cost(space, box, box), np.inf
            for place in range(left):
                if floors[place] < best:
                    floors[place] = price = cost(space, box, free[place])
                    if price < best:
                        best, pick = price, place
                        if price <= now:
                            break

    for unit in range(count):  # fewer than k are left: each joins the group whose loss it raises least
        if labels[unit] < 0:
            best = np.inf
            for group in range(len(group_rows)):
                box = count + group
                rise = (group_rows[group] + rows[unit]) * cost(space, box, unit)
                rise -= group_rows[group] * cost(space, box, box)
                if rise < best:
                    best, labels[unit] = rise, group
            group_rows[labels[unit]] += rows[unit]
            join(space, count + labels[unit], count + labels[unit], unit)

    total = 0.0
    for group in range(len(group_rows)):
        total += group_rows[group] * cost(space, count + group, count + group)
    return total
