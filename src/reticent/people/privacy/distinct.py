"""Distinct l-diversity (Machanavajjhala et al.): every group has l different values.

A value counts in full only if it amounts to a whole person, so that one person's many rows can't make a group diverse.
"""

from typing import Any

import numpy as np

from reticent.core.arrays import Floats
from reticent.people.privacy.model import ROUNDING, PrivacyModel, Tally


class Distinct(PrivacyModel):
    name, title, more_is_safer = "l", "distinct l", True

    @staticmethod
    def lack(codes: Any, weights: Any, count: int, parameters: Any) -> float:
        short: float = parameters[0]
        for place in range(count):
            short -= min(weights[place], 1.0)
        return short if short > ROUNDING / 10 else 0.0

    def measure(self, tally: Tally) -> Floats:
        return np.floor(tally.per_group(tally.weights.clip(max=1)) + ROUNDING)

    def promise(self, column: str, is_ordered: bool) -> str:
        return f"Every group has {self.limit:g} or more different values of {column}"
