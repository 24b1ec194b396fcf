"""Cut a table into blocks of near rows that each meet the demands, and mend what a block's greedy start leaves over."""

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.grouping.blocks import SAMPLE, best_border
from reticent.grouping.demands import Demands
from reticent.grouping.space import Units

_MIXES = (0.25, 0.6, 1.0)
_GOLDEN = 0.6180339887498949


def mixed_cut(units: Units, demands: Demands, chosen: Ints, most: int, k: int, rng: np.random.Generator) -> list[Ints]:
    """Places in `chosen`, in blocks of k to `most`. A block that can't be halved within the demands stays larger.

    Rows are halved by a blend of two ranks: among all rows, which keeps near ones together, and among the rows of
    their own sensitive kind, which gives both halves the same mix.
    """
    blocks, pending = [], [np.arange(len(chosen))]
    while pending:
        part = pending.pop()
        halves = _halves(units, demands, chosen[part], rng) if len(part) > max(most, 2 * k - 1) else None
        if halves:
            pending += [part[half] for half in halves]
        else:
            blocks.append(part)
    return sorted(blocks, key=len, reverse=True)


def _halves(units: Units, demands: Demands, part: Ints, rng: np.random.Generator) -> list[Ints] | None:
    points = units.points[part]
    sample = points[rng.choice(len(part), SAMPLE)]
    axes = [best_border(sample, units.point_weights, rng)[0] for _ in range(3)]
    order = np.lexsort([points[:, axis] for axis in (*range(points.shape[1]), *axes[::-1])])
    overall, within = np.arange(len(part)) / len(part), _ranks_within(demands.kinds[part[order]], rng)
    for mix in _MIXES:
        halves = np.array_split(order[np.argsort((1 - mix) * overall + mix * within, kind="stable")], 2)
        if all(demands.allow(part[half]) for half in halves):
            return halves
    return None


def _ranks_within(kinds: Ints, rng: np.random.Generator) -> Floats:
    """From 0 to 1. Kinds of one row each get places that are spread evenly over the order of the values."""
    _, which, counts = np.unique(kinds, return_inverse=True, return_counts=True)
    ranks = np.empty(len(kinds))
    ranks[np.argsort(which, kind="stable")] = np.arange(len(kinds)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.asarray((ranks + (rng.random() + _GOLDEN * which) % 1) / counts[which])


def completed(units: Units, demands: Demands, chosen: Ints, labels: Ints, k: int, rng: np.random.Generator) -> Ints:
    """Labels for all the `chosen`, which pass as a whole. Those at -1 are pooled with the groups that offset them."""
    pool = labels < 0
    if not pool.any():
        return labels
    likeness = np.zeros(len(chosen))
    for view in range(len(demands.starts)):
        owners, codes, weights = demands.entries(chosen, view)
        excess = np.bincount(codes, weights * (pool[owners] / pool.sum() - 1 / len(chosen)))
        likeness += np.bincount(owners, weights * excess[codes], len(chosen))
    means = np.bincount(labels[~pool], likeness[~pool]) / np.bincount(labels[~pool])
    order, taken = np.argsort(means, kind="stable"), 0
    while taken < len(order) and (pool.sum() < k or not demands.allow(chosen[pool])):
        taken += 1 + taken // 4
        pool |= np.isin(labels, order[:taken])
    labels, places = labels.copy(), np.flatnonzero(pool)
    for number, block in enumerate(mixed_cut(units, demands, chosen[places], k, k, rng)):
        labels[places[block]] = len(order) + number
    return np.unique(labels, return_inverse=True)[1]
