"""What the kernels ask of one node: its children, the branch that a value takes, its weight and its errors."""

import math

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import helper, inlined
from reticent.learners.kernels.arrays import AT, BRANCHES, CUT, EACH, END, FIRST, LEAF, SMALL, TEST
from reticent.learners.kernels.search import Settings

SLACK = 0.1 + SMALL  # the simpler tree wins even if it is this many errors worse


@inlined
def children(links: Ints, node: int) -> range:
    return range(links[node, FIRST], links[node, FIRST] + links[node, BRANCHES])


@inlined
def make_leaf(links: Ints, node: int) -> None:
    links[node, TEST], links[node, BRANCHES] = LEAF, 0


@inlined
def is_among(links: Ints, pool: Ints, node: int, code: int) -> bool:
    low, high = links[node, AT], links[node, END]
    while low < high:
        middle = (low + high) >> 1
        if pool[middle] < code:
            low = middle + 1
        else:
            high = middle
    return bool(low < links[node, END] and pool[low] == code)


@inlined
def branch_of(links: Ints, pool: Ints, node: int, code: int) -> int:
    """-1 for a gap."""
    if code < 0:
        return -1
    if links[node, TEST] == CUT:
        return 1 if code > links[node, AT] else 0
    if links[node, TEST] == EACH:
        return code
    return 0 if is_among(links, pool, node, code) else 1


@inlined
def total_and_most(counts: Floats, node: int) -> tuple[float, float]:
    """A node's weight, and that of its heaviest class."""
    total = most = 0.0
    for label in range(counts.shape[1]):
        total += counts[node, label]
        most = max(most, counts[node, label])
    return total, most


@helper
def expected_errors(counts: Floats, node: int, settings: Settings) -> float:
    """C4.5's pessimistic estimate of its errors on new rows, as a leaf."""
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
