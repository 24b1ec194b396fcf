"""A sparse, undirected graph over the units, and the weight that its structure has in the loss."""

from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Ints


class Network(NamedTuple):
    starts: Ints  # where each unit's neighbours begin
    neighbours: Ints
    alpha: float  # the weight of the generalisation loss. The structure has the rest


def network_of(count: int, ends: Ints, alpha: float) -> Network:
    """`ends` has each edge once, as a row of two different units."""
    sources, targets = np.concatenate([ends[:, 0], ends[:, 1]]), np.concatenate([ends[:, 1], ends[:, 0]])
    order = np.argsort(sources, kind="stable")
    return Network(sources[order].searchsorted(np.arange(count + 1)), targets[order], float(alpha))


def structural_loss(network: Network, labels: Ints) -> float:
    """NSIL."""
    sizes = np.bincount(labels)
    first, second = np.repeat(labels, np.diff(network.starts)), labels[network.neighbours]
    pairs, ends = np.unique(first * len(sizes) + second, return_counts=True)
    first, second = np.divmod(pairs, len(sizes))
    ordered_pairs = sizes[first] * (sizes[second] - (first == second))
    return float((ends * (1 - ends / ordered_pairs)).sum() / (len(labels) * (len(labels) - 1) / 4))
