"""Entropy l-diversity (Machanavajjhala et al.): every group's values are as varied as l equally common ones."""

import math
from typing import Any

import numpy as np

from reticent.core.arrays import Floats
from reticent.people.privacy.model import ROUNDING, PrivacyModel, Tally


class Entropy(PrivacyModel):
    name, title, more_is_safer = "entropy_l", "entropy l", True

    @staticmethod
    def lack(codes: Any, weights: Any, count: int, parameters: Any) -> float:
        total = logs = 0.0
        for place in range(count):
            total += weights[place]
            logs += weights[place] * math.log(weights[place])
        short: float = parameters[0] - (total * math.exp(-logs / total) if count else 0.0)
        return short if short > ROUNDING / 10 else 0.0

    def measure(self, tally: Tally) -> Floats:
        entropies = tally.per_group(-tally.shares * np.log(tally.shares))
        return np.where(tally.per_group(tally.weights) > 0, np.exp(entropies), 0.0)

    def promise(self, column: str, is_ordered: bool) -> str:
        return f"In every group, {column} is as varied as {self.limit:g} equally common values (entropy l)"
