"""t-closeness (Li, Li and Venkatasubramanian): each group's values are near the table's, by earth mover's distance.

Any two categories are 1 apart. Numbers and dates lie at equal steps from 0 to 1, in their order.
"""

from typing import Any

import numpy as np

from reticent.core.arrays import Floats
from reticent.people.privacy.model import ROUNDING, PrivacyModel, Tally


class Closeness(PrivacyModel):
    name, title, more_is_safer = "t", "t", False

    @staticmethod
    def lack(codes: Any, weights: Any, count: int, parameters: Any) -> float:
        values, total, distance = int(parameters[1]), 0.0, 0.0
        for place in range(count):
            total += weights[place]
        if values == 0:
            for place in range(count):
                distance += max(weights[place] / total - parameters[2 + codes[place]], 0.0)
        elif count:
            # From place 2 on come the running sums of the table's cumulative shares. The group's are level between its
            # values, so each stretch splits where the table's pass that level.
            level, start = 0.0, 0
            for place in range(count + 1):
                end = codes[place] if place < count else values
                low, high = start, end
                while low < high:
                    middle = (low + high) // 2
                    if parameters[3 + middle] - parameters[2 + middle] < level:
                        low = middle + 1
                    else:
                        high = middle
                distance += level * (2 * low - start - end)
                distance += parameters[2 + end] + parameters[2 + start] - 2 * parameters[2 + low]
                level, start = level + (weights[place] / total if place < count else 0.0), end
            distance /= max(values - 1, 1)
        return max(distance - parameters[0], 0.0)

    def parameters(self, tally: Tally) -> Floats:
        """The search stays a little under the limit, so that no other tool's rounding puts a group over it."""
        limit = max(self.limit - ROUNDING, ROUNDING / 10)
        if not tally.is_ordered:
            return np.concatenate([[limit, 0], tally.overall])
        return np.concatenate([[limit, len(tally.overall), 0], tally.overall.cumsum().cumsum()])

    def measure(self, tally: Tally) -> Floats:
        table = tally.overall
        if not tally.is_ordered:
            absent = (tally.per_group(tally.weights) > 0) - tally.per_group(table[tally.codes])
            return np.asarray((tally.per_group(np.abs(tally.shares - table[tally.codes])) + absent).clip(0) / 2)
        # In order, each entry's share is matched with the same stretch of the table's quantiles, and moved there.
        edges = np.append(0, table.cumsum())
        moments = np.append(0, (table * np.arange(len(table))).cumsum())
        running = tally.shares.cumsum()
        upper = running - (running - tally.shares)[tally.groups.searchsorted(tally.groups)]
        lower = upper - tally.shares
        middle = edges[tally.codes].clip(lower, upper)
        at_lower, at_middle, at_upper = (np.interp(share, edges, moments) for share in (lower, middle, upper))
        moved = tally.codes * (2 * middle - lower - upper) + at_lower + at_upper - 2 * at_middle
        return np.asarray(tally.per_group(moved).clip(0) / max(len(table) - 1, 1))

    def most_holders(self, shares: Floats, is_ordered: bool) -> Floats:
        return np.ones_like(shares) if is_ordered else shares + self.limit

    def promise(self, column: str, is_ordered: bool) -> str:
        distance = "ordered" if is_ordered else "equal"
        return f"In every group, {column} is within {self.limit:g} of the whole table (t, by {distance} distance)"
