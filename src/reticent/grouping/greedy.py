"""SaNGreeA's greedy clustering (Campan and Truta), with the generalisation loss alone."""

import numpy as np

from reticent.core.jit import kernel
from reticent.grouping.space import Floats, Ints, Space, Units, cost, join


def greedy(units: Units, chosen: Ints, k: int) -> Ints:
    """Number the groups of the `chosen` units from 0. Their order picks each group's seed, and settles ties."""
    count = len(chosen)
    labels = np.full(count, -1, np.int64)
    space = units.block(chosen, spare=count // k)
    _grow(space, units.rows[chosen], k, labels, np.arange(count), np.zeros(count), np.zeros(count // k, np.int64))
    return labels


@kernel
def _grow(space: Space, rows: Ints, k: int, labels: Ints, free: Ints, floors: Floats, group_rows: Ints) -> None:
    count = left = len(labels)
    for group in range(len(group_rows)):
        box = count + group
        kept = 0
        for place in range(left):
            free[kept] = free[place]
            floors[kept] = 0.0
            kept += labels[free[place]] < 0
        left = kept
        pick = 0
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
