"""A distribution over all columns that is a product of small tables, with exact marginals and sampling.

Columns are eliminated one by one. Each has a *bucket*: itself and the later columns that it depends on. Every array
has its axes in the order of elimination, so that tables are lined up by reshaping alone.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_letters

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Floats

Clique = tuple[int, ...]  # columns, in rising order
Bins = NDArray[np.uint8]  # of some rows, with a column in each line

_GOLDEN = (math.sqrt(5) - 1) / 2
_TINY = 1e-300


@dataclass(frozen=True)
class _Place:
    """How a table lies in a bucket."""

    bucket: int
    shape: tuple[int, ...]  # with 1 for the bucket's other columns
    others: tuple[int, ...]  # the axes of those
    turn: tuple[int, ...]  # from the clique's order of axes to the bucket's


class JunctionTree:
    def __init__(self, sizes: Sequence[int], cliques: Iterable[Clique], order: Sequence[int] | None = None) -> None:
        """`sizes` has the number of bins of each column. An earlier `order` is kept if it is the better one."""
        self.sizes, self.cliques = list(sizes), list(dict.fromkeys(cliques))
        orders = [_greedy_order(self.sizes, self.cliques), *([list(order)] if order else [])]
        self.order = min(orders, key=lambda each: self._cells(self._buckets(each)))
        self.rank = {column: place for place, column in enumerate(self.order)}
        self._members = self._buckets(self.order)
        self.buckets = [sorted(members, key=self.rank.__getitem__) for members in self._members]
        self.cells = self._cells(self._members)
        self._homes = {clique: self._place(clique) for clique in self.cliques}
        self._parents = [self._place(tuple(bucket[1:])) if len(bucket) > 1 else None for bucket in self.buckets]

    def _buckets(self, order: Sequence[int]) -> list[set[int]]:
        rank, buckets = {column: place for place, column in enumerate(order)}, [{column} for column in order]
        for clique in self.cliques:
            buckets[min(map(rank.__getitem__, clique))].update(clique)
        for column, bucket in zip(order, buckets, strict=True):
            if later := bucket - {column}:
                buckets[min(map(rank.__getitem__, later))] |= later
        return buckets

    def _cells(self, buckets: Iterable[set[int]]) -> int:
        return sum(math.prod(self.sizes[column] for column in bucket) for bucket in buckets)

    def cells_with(self, clique: Clique) -> int:
        """At most. A new order may take fewer."""
        cells, added = self.cells, set(clique)
        while added:
            column = min(added, key=self.rank.__getitem__)
            members = self._members[self.rank[column]]
            if added <= members:
                break
            cells += self._cells([members | added]) - self._cells([members])
            added = (members | added) - {column}
        return cells

    def _place(self, columns: tuple[int, ...]) -> _Place:
        bucket = min(map(self.rank.__getitem__, columns))
        members = self.buckets[bucket]
        shape = tuple(self.sizes[column] if column in columns else 1 for column in members)
        others = tuple(axis for axis, column in enumerate(members) if column not in columns)
        return _Place(bucket, shape, others, tuple(np.argsort([self.rank[column] for column in columns]).tolist()))

    def conditionals(self, potentials: Mapping[Clique, Floats]) -> tuple[list[Floats], float]:
        """Each bucket's first column given its others, and the logarithm of the normalising constant."""
        factors: list[list[Floats]] = [[] for _ in self.buckets]
        log_constant, conditionals = 0.0, []
        for clique, potential in potentials.items():
            home, most = self._homes[clique], float(potential.max())
            factors[home.bucket].append(np.exp(potential - most).transpose(home.turn).reshape(home.shape))
            log_constant += most
        for own, parent in zip(factors, self._parents, strict=True):
            table = math.prod(sorted(own, key=np.size)) + _TINY
            message = np.sum(table, axis=0)
            conditionals.append(table / message)
            log_constant += math.log(most := float(message.max()))
            if parent:
                factors[parent.bucket].append((message / most).reshape(parent.shape))
        return conditionals, log_constant

    def marginals(self, conditionals: Sequence[Floats]) -> dict[Clique, Floats]:
        joint = list(conditionals)
        for bucket, parent in reversed(list(enumerate(self._parents))):
            if parent:
                joint[bucket] = joint[bucket] * _summed(joint[parent.bucket], parent.others)
        return {
            clique: _summed(joint[home.bucket], home.others).transpose(np.argsort(home.turn))
            for clique, home in self._homes.items()
        }

    def sample(self, conditionals: Sequence[Floats], rows: int, rng: np.random.Generator, *, evenly: bool) -> Bins:
        """The bins of so many rows, a column in each line.

        `evenly` draws along a golden-ratio sequence through similar rows, which takes most of the luck out of counts.
        """
        bins, drawn = np.zeros((len(self.sizes), rows), np.uint8), np.zeros(rows)
        for (column, *given), conditional in zip(self.buckets[::-1], conditionals[::-1], strict=True):
            context, size = np.zeros(rows, np.int64), self.sizes[column]
            for other in given:
                context = context * self.sizes[other] + bins[other]
            chances = rng.random(rows)
            if evenly:
                chances[np.argsort(context + drawn)] = (chances[0] + _GOLDEN * np.arange(rows)) % 1
            ends = conditional.reshape(size, -1).T.cumsum()  # each context's add up to 1
            bins[column] = (ends.searchsorted(context + chances) - context * size).clip(0, size - 1)
            drawn = (bins[column] + drawn) / size
        return bins[:, rng.permutation(rows)] if evenly else bins


def _summed(table: Floats, axes: tuple[int, ...]) -> Floats:
    """`einsum` is several times faster at this than `sum`."""
    every = ascii_letters[: table.ndim]
    kept = "".join(letter for axis, letter in enumerate(every) if axis not in axes)
    return np.asarray(np.einsum(f"{every}->{kept}", table))


def _greedy_order(sizes: Sequence[int], cliques: Sequence[Clique]) -> list[int]:
    """Always the column whose bucket would be smallest."""
    neighbours, order = {column: {column} for column in range(len(sizes))}, []
    for clique in cliques:
        for column in clique:
            neighbours[column].update(clique)
    while neighbours:
        order.append(column := min(neighbours, key=lambda each: math.prod(sizes[n] for n in neighbours[each])))
        for other in (bucket := neighbours.pop(column) - {column}):
            neighbours[other] = (neighbours[other] | bucket) - {column}
    return order
