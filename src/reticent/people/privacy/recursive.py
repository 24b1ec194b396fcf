"""Recursive (c,l)-diversity (Machanavajjhala et al.): the commonest value is under c times the lth and rarer ones."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from reticent.core import Message, Option
from reticent.core.arrays import Floats
from reticent.people.options import DemandOptions
from reticent.people.privacy.model import ROUNDING, PrivacyModel, Tally


@dataclass(frozen=True)
class Recursive(PrivacyModel):
    name, title, more_is_safer = "recursive_c", "recursive c", False

    rank: int = 2

    @classmethod
    def asked(cls, demands: DemandOptions) -> Self | None:
        c, rank = demands.recursive_c, demands.recursive_l
        return None if c is None or rank is None else cls(float(c), rank)

    @staticmethod
    def lack(codes: Any, weights: Any, count: int, parameters: Any) -> float:
        total = first = 0.0
        for place in range(count):
            total, first = total + weights[place], max(first, weights[place])
        tail, wanted, level = total, parameters[1] - 1, first
        while wanted > 0 and level > 0:  # take off the l - 1 commonest, one level of weight at a time
            lower = 0.0
            for place in range(count):
                if weights[place] == level and wanted > 0:
                    tail, wanted = tail - level, wanted - 1
                elif weights[place] < level:
                    lower = max(lower, weights[place])
            level = lower
        if first < (parameters[0] - 2 * ROUNDING) * tail:
            return 0.0
        return (max(first - parameters[0] * tail, 0.0) / total if count else 1.0) + wanted + 1e-6  # type: ignore[no-any-return]

    def parameters(self, tally: Tally) -> Floats:
        return np.array([self.limit, self.rank])

    def measure(self, tally: Tally) -> Floats:
        """The c that a group just fails at."""
        weights = tally.weights[np.lexsort((-tally.weights, tally.groups))]
        ranks = np.arange(len(weights)) - tally.groups.searchsorted(tally.groups)
        first, tail = tally.per_group(weights * (ranks == 0)), tally.per_group(weights * (ranks >= self.rank - 1))
        return np.asarray(np.divide(first, tail, out=np.full(tally.count, np.inf), where=tail > 0))

    def holds(self, figure: float) -> bool:
        return figure < self.limit - ROUNDING

    def promise(self, column: str, is_ordered: bool) -> str:
        return f"In every group, {column} is recursively ({self.limit:g}, {self.rank})-diverse"

    @property
    def label(self) -> str:
        return f"recursive (c, l) = ({self.limit:g}, {self.rank})"

    def as_option(self) -> Message:
        return Message("recursive_demand", limit=super().as_option(), rank=Option("recursive_l", self.rank))

    def strongest(self, tallies: list[Tally]) -> Self | None:
        rank = min(self.rank, *(len(tally.codes) for tally in tallies))
        if rank < 2:
            return None
        return type(self)(math.floor(100 * type(self)(rank=rank).worst(tallies) + 1.001) / 100, rank)
