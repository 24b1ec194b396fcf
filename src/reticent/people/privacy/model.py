"""What a privacy model provides: a test of one group for the search, and a separate measure for the check."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from reticent.core import Message, Option
from reticent.core.arrays import Floats, Ints
from reticent.people.options import DemandOptions

ROUNDING = 1e-9  # what the check forgives. The search forgives a tenth of it


@dataclass(frozen=True)
class Tally:
    """The weight of each value in each group, sorted by both. A person weighs 1, shared evenly among their values."""

    groups: Ints
    codes: Ints  # from 0, in the order of the values
    weights: Floats
    count: int  # of the groups; one that has only gaps may have no entry
    is_ordered: bool
    whole: Floats | None = None  # each value's weight in the whole table, if the groups are only some of its

    def per_group(self, amounts: Floats) -> Floats:
        return np.asarray(np.bincount(self.groups, amounts, self.count), float)

    @cached_property
    def shares(self) -> Floats:
        """Of each entry in its group."""
        return self.weights / self.per_group(self.weights)[self.groups]

    @cached_property
    def overall(self) -> Floats:
        """Each value's share of the table."""
        weights = np.bincount(self.codes, self.weights) if self.whole is None else self.whole
        return np.asarray(weights / weights.sum())


@dataclass(frozen=True)
class PrivacyModel(ABC):
    """A union of groups that meet a model must meet it too. A demand can then be met if the whole table meets it."""

    name: ClassVar[str]  # of its option, its check and its figure
    title: ClassVar[str]
    more_is_safer: ClassVar[bool]

    limit: float = math.nan  # a model without one only measures

    @classmethod
    def asked(cls, demands: DemandOptions) -> Self | None:
        """The model with its limit, if it is among the demands."""
        limit = getattr(demands, cls.name)
        return None if limit is None else cls(float(limit))

    @staticmethod
    @abstractmethod
    def lack(codes: Any, weights: Any, count: int, parameters: Any) -> float:
        """Compiled for the search: 0 if a group passes, and otherwise more the further off it is."""

    def parameters(self, tally: Tally) -> Floats:
        """For `lack`."""
        return np.array([self.limit])

    @abstractmethod
    def measure(self, tally: Tally) -> Floats:
        """Each group's figure."""

    @abstractmethod
    def promise(self, column: str, is_ordered: bool) -> str: ...

    def most_holders(self, shares: Floats, is_ordered: bool) -> Floats:
        """The share of a group's people who may have each value, given the table's. By default, not quite all."""
        return np.maximum(shares, 1 - 1e-7)

    @property
    def label(self) -> str:
        return f"{self.title} = {self.limit:g}"

    def as_option(self) -> Option | Message:
        """How a user asks for it."""
        return Option(self.name, int(self.limit) if self.limit.is_integer() else self.limit)

    def worst(self, tallies: list[Tally]) -> float:
        return float((np.min if self.more_is_safer else np.max)([self.measure(tally) for tally in tallies]))

    def holds(self, figure: float) -> bool:
        return figure >= self.limit - ROUNDING if self.more_is_safer else figure <= self.limit + ROUNDING

    def strongest(self, tallies: list[Tally]) -> Self | None:
        """The strongest demand that the whole table meets, or None if that demands nothing."""
        figure = math.floor(100 * (self.worst(tallies) + ROUNDING)) / 100
        return type(self)(figure) if figure > 1 else None
