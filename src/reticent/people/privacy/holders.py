"""Where people have several values, each weighs little, and a model could pass a group in which all have one of them.

So each demand also bounds the share of a group's people who have a value. The tally has a weight of 1 for each person
with each of their values, and a last code that counts the people: all of them, or those with a known value.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reticent.core.arrays import Floats
from reticent.people.privacy.model import ROUNDING, PrivacyModel, Tally


@dataclass(frozen=True)
class Holders(PrivacyModel):
    name, title, more_is_safer = "holders", "holders", False

    models: Sequence[PrivacyModel] = ()

    @staticmethod
    def lack(codes: Any, weights: Any, count: int, parameters: Any) -> float:
        excess = 0.0
        for place in range(count - 1):
            excess += max(weights[place] / weights[count - 1] - parameters[codes[place]] - ROUNDING / 10, 0.0)
        return excess

    def parameters(self, tally: Tally) -> Floats:
        shares = tally.overall / tally.overall[-1]
        return np.asarray(np.min([model.most_holders(shares, tally.is_ordered) for model in self.models], axis=0))

    def measure(self, tally: Tally) -> Floats:
        people = tally.per_group(tally.weights * (tally.codes == tally.codes.max()))
        excesses = np.zeros(tally.count)
        shares = tally.weights / people[tally.groups]
        np.maximum.at(excesses, tally.groups, shares - self.parameters(tally)[tally.codes])
        return excesses

    def promise(self, column: str, is_ordered: bool) -> str:
        return f"In no group do more of the people have one value of {column} than the demands allow"
