"""Basic beta-likeness (Cao and Karras): no value's share of a group is over 1 + beta times its share of the table."""

from typing import Any

import numpy as np

from reticent.core.arrays import Floats
from reticent.people.privacy.model import ROUNDING, PrivacyModel, Tally


class Likeness(PrivacyModel):
    name, title, more_is_safer = "beta", "beta", False

    @staticmethod
    def lack(codes: Any, weights: Any, count: int, parameters: Any) -> float:
        total = excess = 0.0
        for place in range(count):
            total += weights[place]
        for place in range(count):
            excess += max(weights[place] / total - parameters[codes[place]], 0.0)
        return excess

    def parameters(self, tally: Tally) -> Floats:
        return tally.overall * (1 + max(self.limit - ROUNDING, ROUNDING / 10))

    def measure(self, tally: Tally) -> Floats:
        gains = np.zeros(tally.count)
        np.maximum.at(gains, tally.groups, tally.shares / tally.overall[tally.codes] - 1)
        return gains

    def most_holders(self, shares: Floats, is_ordered: bool) -> Floats:
        return shares * (1 + self.limit)

    def promise(self, column: str, is_ordered: bool) -> str:
        return f"In no group is a value of {column} over {1 + self.limit:g} times as common as in the table (beta)"
