"""C4.5's pessimistic estimate of a leaf's errors on new rows."""

import math

from reticent.core.jit import helper, inlined
from reticent.learners.kernels.arrays import SMALL, Floats, total_and_most
from reticent.learners.kernels.search import Settings

SLACK = 0.1 + SMALL  # the simpler tree wins even if it is this many errors worse


@helper
def expected_errors(counts: Floats, node: int, settings: Settings) -> float:
    total, most = total_and_most(counts, node)
    if total < SMALL:
        return 0.0
    wrong = total - most
    if wrong >= 1:
        return wrong + _margin(total, wrong, settings.z)
    if_pure = total * (1 - math.pow(settings.confidence, 1 / total))
    return wrong + if_pure + wrong * (_margin(total, 1.0, settings.z) - if_pure)


@inlined
def _margin(total: float, wrong: float, z: float) -> float:
    """Up to Wilson's upper bound, with a continuity correction."""
    if wrong + 0.5 >= total:
        return max(total - wrong, 0.0)
    rate, pull = (wrong + 0.5) / total, z * z / total
    return total * (rate + pull / 2 + math.sqrt(pull * (rate * (1 - rate) + pull / 4))) / (1 + pull) - wrong
