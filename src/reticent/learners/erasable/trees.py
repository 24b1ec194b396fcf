"""The trees without their rows: all that it takes to predict, and all that is shipped."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints, Mask
from reticent.learners.erasable.arrays import COUNT, NODE
from reticent.learners.erasable.routing import find_leaves

_SHIPPED = ("left", "feature", "threshold", "branch", "salt")


@dataclass(frozen=True)
class BareTrees:
    nodes: Sequence[NDArray[Any]]
    totals: Sequence[Ints]
    is_category: Mask

    def answers(self, values: Floats) -> Iterator[tuple[int, Floats]]:
        """The number of each tree that has rows, with the mean totals of the leaf that each of these rows reaches."""
        leaves = np.empty(values.shape[1], np.int64)
        for number, (nodes, totals) in enumerate(zip(self.nodes, self.totals, strict=True)):
            if totals[0, COUNT]:
                find_leaves(nodes, totals, values, values.view(np.int64), self.is_category, leaves)
                reached = totals.take(leaves, axis=0)
                yield number, reached[:, COUNT + 1 :] / reached[:, COUNT, None]

    def mean_answer(self, values: Floats) -> Floats:
        total, trees = np.zeros((values.shape[1], self.totals[0].shape[1] - 1)), 0
        for _, answer in self.answers(values):
            total += answer
            trees += 1
        return total / trees

    def as_arrays(self) -> dict[str, NDArray[Any]]:
        """Equal trees give equal arrays, however they came about."""
        packed = [in_level_order(nodes, totals) for nodes, totals in zip(self.nodes, self.totals, strict=True)]
        nodes = np.concatenate([nodes for nodes, _ in packed])
        nodes["salt"][(nodes["left"] == 0) | ~self.is_category[nodes["feature"]]] = 0
        arrays = {name: nodes[name].copy() for name in _SHIPPED}
        sizes = np.array([len(nodes) for nodes, _ in packed])
        return arrays | {"totals": np.concatenate([totals for _, totals in packed]), "sizes": sizes}


def in_level_order(nodes: NDArray[Any], totals: Ints) -> tuple[NDArray[Any], Ints]:
    """A copy of a tree without its unused nodes, numbered level by level."""
    levels = [np.zeros(1, np.int64)]
    while (lefts := nodes["left"][levels[-1]]).any():
        levels.append((lefts[lefts > 0, None] + np.arange(2)).ravel())
    used = np.concatenate(levels)
    nodes = nodes[used]
    is_split = nodes["left"] > 0
    nodes["left"][is_split] = 1 + 2 * np.arange(is_split.sum())
    return nodes, totals[used]


def trees_from(arrays: Mapping[str, Any], is_category: Mask) -> BareTrees:
    """Compiled code follows the indices unchecked, so this raises ValueError unless they make trees."""
    sizes, totals = np.asarray(arrays["sizes"], np.int64), np.ascontiguousarray(arrays["totals"], np.int64)
    nodes = np.zeros(len(totals), NODE)
    for name in _SHIPPED:
        nodes[name] = arrays[name]
    if totals.ndim != 2 or totals.shape[1] < 2 or not len(sizes) or sizes.min() < 1 or sizes.sum() != len(nodes):
        raise ValueError("the trees' sizes are wrong")
    places = np.arange(len(nodes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    is_sound = (nodes["left"] > places) & (nodes["left"] < np.repeat(sizes, sizes) - 1)
    is_sound &= (nodes["feature"] >= 0) & (nodes["feature"] < len(is_category))
    if not (is_sound | (nodes["left"] == 0)).all():
        raise ValueError("a tree points outside itself")
    ends = sizes.cumsum()[:-1]
    return BareTrees(np.split(nodes, ends), np.split(totals, ends), is_category)
