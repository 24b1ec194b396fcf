"""Find the best test for a node, by gain ratio, Gini impurity or boosting loss.

A node's rows are a segment of the stack: the row numbers, their weights, and then each many-valued column's entries in
sorted order. A column is first tallied into bins, one for each value present, and every criterion works on those.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.jit import helper, inlined
from reticent.learners.kernels.arrays import (
    AMONG,
    AT,
    BRANCHES,
    COLUMN,
    CUT,
    EACH,
    END,
    LEAST_GAP,
    SMALL,
    TEST,
    Columns,
    Floats,
    Ints,
    Nodes,
)

ENTROPY, GINI, BOOSTING = range(3)
ROW = 0xFFFFFFFF
_NONE = -1e300
_GAIN, _RATIO, _LOW, _HIGH = range(4)
_LOG2_E = 1 / math.log(2)


class Settings(NamedTuple):
    criterion: int
    least: float  # the weight of a leaf
    is_binary: bool = True
    is_partial: bool = False  # PART's tree, which is pruned as it grows and stops early
    is_stump: bool = False
    confidence: float = 0.25
    z: float = 0.0


class Scratch(NamedTuple):
    weight_of: Floats  # of each of the node's rows, by row number
    tallies: Floats  # for each class, its weight in each slot
    values: Ints  # the code of each bin
    bins: Floats  # the weight of each class in each bin
    sides: Floats  # the weight of each class: of the known rows, and of those left of a cut
    offers: Floats  # each column's best test
    x_log_x: Floats  # for whole numbers
    in_average: NDArray[np.bool_]  # whether a column's gain counts in C4.5's average


@inlined
def x_log_x(table: Floats, weight: float, is_whole: bool) -> float:
    if is_whole:
        return float(table[np.uint32(weight)])
    return 0.0 if weight < SMALL else weight * math.log(weight) * _LOG2_E


@inlined
def _impurity(criterion: int, total: float, terms: float, table: Floats, is_whole: bool) -> float:
    """Of one side, times its weight. `terms` is the sum of `_term` over the classes."""
    if criterion == ENTROPY:
        return x_log_x(table, total, is_whole) - terms
    if criterion == GINI:
        return total - terms / total if total > 0 else 0.0
    # With two classes, (a + 1)(b + 1) follows from a + b and the sum of their squares.
    return 2 * math.sqrt(max((total * total - terms) / 2, 0.0) + total + 1) - total


@inlined
def _term(criterion: int, weight: float, table: Floats, is_whole: bool) -> float:
    return x_log_x(table, weight, is_whole) if criterion == ENTROPY else weight * weight


@inlined
def _two_sides(criterion: int, sides: Floats, left: float, known: float, table: Floats, is_whole: bool) -> float:
    near = far = 0.0
    for label in range(sides.shape[1]):
        near += _term(criterion, sides[1, label], table, is_whole)
        far += _term(criterion, sides[0, label] - sides[1, label], table, is_whole)
    return _impurity(criterion, left, near, table, is_whole) + _impurity(criterion, known - left, far, table, is_whole)


@helper
def _tally_slots(columns: Columns, scratch: Scratch, stack: Ints, weights: Floats, start: int, size: int) -> None:
    """All the columns of few values in one pass. Column by column, each addition would wait for the one before."""
    slots, tallies = columns.slots, scratch.tallies
    for label in range(tallies.shape[0]):
        for slot in range(tallies.shape[1]):
            tallies[label, slot] = 0.0
    for place in range(start, start + size):
        row, weight = np.uint32(stack[np.uint64(place)]), weights[np.uint64(place + size)]
        own = tallies[np.uint32(columns.classes[row])]
        for each in range(slots.shape[1]):
            own[slots[row, each]] += weight


@helper
def _fill_bins(
    columns: Columns, scratch: Scratch, stack: Ints, start: int, size: int, column: int, is_whole: bool
) -> int:
    """In the order of the values, along with the known weight of each class. Gives the number of bins."""
    bins, values, classes, weight_of = scratch.bins, scratch.values, columns.classes, scratch.weight_of
    count, labels = 0, bins.shape[1]
    if columns.lists[column] >= 0:
        for place in range(min(size, columns.sizes[column])):
            for label in range(labels):
                bins[place, label] = 0.0
        last, first = -1, start + (2 + columns.lists[column]) * size
        for entry in stack[first : first + size]:
            code, row = entry >> 32, np.uint32(entry & ROW)
            if code >= 0:
                count, last = count + (code != last), code
                values[np.uint32(count - 1)] = code
                bins[np.uint32(count - 1), np.uint32(classes[row])] += 1.0 if is_whole else weight_of[row]
    else:
        for code in range(columns.sizes[column]):
            weight = 0.0
            for label in range(labels):
                bins[count, label] = scratch.tallies[label, columns.first_slots[column] + code]
                weight += bins[count, label]
            values[count] = code
            count += weight > 0
    for label in range(labels):
        known = 0.0
        for place in range(count):
            known += bins[place, label]
        scratch.sides[0, label] = known
    return count


@helper
def _best_cut(
    scratch: Scratch, count: int, levels: Floats, gap: float, criterion: int, known: float, least: float, before: float,
    slack: float, is_whole: bool,
) -> tuple[float, int, int, float]:  # fmt: skip
    """The fall in impurity, the last bin on the left, the number of cuts allowed, and the weight on the left.

    With a `gap` above 0, the `levels` on the two sides of a cut must differ by more than that.
    """
    bins, values, sides, table = scratch.bins, scratch.values, scratch.sides, scratch.x_log_x
    best, at, allowed, left, best_left = _NONE if criterion == BOOSTING else 0.0, -1, 0, 0.0, 0.0
    if criterion == ENTROPY and is_whole and gap == 0 and sides.shape[1] == 2:
        return _best_plain_cut(scratch, count, least, before, slack)
    for label in range(sides.shape[1]):
        sides[1, label] = 0.0
    for place in range(count - 1):
        for label in range(sides.shape[1]):
            sides[1, label] += bins[place, label]
            left += bins[place, label]
        if known - left < least - SMALL:
            break
        if left < least - SMALL or (
            gap > 0 and levels[np.uint32(values[place])] + gap >= levels[np.uint32(values[place + 1])]
        ):
            continue
        allowed += 1
        gain = before - _two_sides(criterion, sides, left, known, table, is_whole)
        if gain > best + slack:
            best, at, best_left = gain, place, left
    return best, at, allowed, best_left


@inlined
def _best_plain_cut(
    scratch: Scratch, count: int, least: float, before: float, slack: float
) -> tuple[float, int, int, float]:
    """The same for the commonest case, two classes of whole rows, with every count in a register."""
    bins, table, fewest = scratch.bins, scratch.x_log_x, math.ceil(least - SMALL)
    firsts, seconds = int(scratch.sides[0, 0]), int(scratch.sides[0, 1])
    best, at, allowed, best_left, first, second = 0.0, -1, 0, 0, 0, 0
    for place in range(count - 1):
        first, second = first + int(bins[place, 0]), second + int(bins[place, 1])
        left, right = first + second, firsts + seconds - first - second
        if right < fewest:
            break
        if left >= fewest:
            allowed += 1
            near = table[np.uint32(left)] - table[np.uint32(first)] - table[np.uint32(second)]
            far = table[np.uint32(right)] - table[np.uint32(firsts - first)] - table[np.uint32(seconds - second)]
            if before - near - far > best + slack:
                best, at, best_left = before - near - far, place, left
    return best, at, allowed, float(best_left)


@helper
def _sort_bins(scratch: Scratch, count: int, label: int) -> None:
    """By the share of one class, among which the best subset for Gini is a prefix. A Shell sort."""
    bins, values, step = scratch.bins, scratch.values, 1
    while step < count // 3:
        step = 3 * step + 1
    while step > 0:
        for start in range(step, count):
            for late in range(start, step - 1, -step):
                early, early_total, late_total = late - step, 0.0, 0.0
                for each in range(bins.shape[1]):
                    early_total, late_total = early_total + bins[early, each], late_total + bins[late, each]
                lead = bins[early, label] / early_total - bins[late, label] / late_total
                if lead < 0 or (lead == 0 and values[early] < values[late]):
                    break
                values[early], values[late] = values[late], values[early]
                for each in range(bins.shape[1]):
                    bins[early, each], bins[late, each] = bins[late, each], bins[early, each]
        step //= 3


@inlined
def _ratio(gain: float, branches: float, known: float, total: float, table: Floats, is_whole: bool) -> float:
    """`branches` is the sum of x log x over their weights. The rows with a gap are one more branch."""
    information = x_log_x(table, total, is_whole) - branches - x_log_x(table, total - known, is_whole)
    return gain * total / information if information > SMALL else 0.0


@helper
def _offer(
    columns: Columns, settings: Settings, scratch: Scratch, column: int, count: int, total: float, is_whole: bool
) -> None:
    """Put the tallied column's best test into `offers`. Its gain is for each unit of the node's weight."""
    criterion, least, offers = settings.criterion, settings.least, scratch.offers
    bins, values, sides, table = scratch.bins, scratch.values, scratch.sides, scratch.x_log_x
    labels, levels = sides.shape[1], columns.levels[columns.starts[column] :]
    known = terms = 0.0
    for label in range(labels):
        known += sides[0, label]
        terms += _term(criterion, sides[0, label], table, is_whole)
    before = 0.0 if criterion == BOOSTING else _impurity(criterion, known, terms, table, is_whole)
    is_c45 = criterion == ENTROPY
    slack = total * (SMALL if is_c45 else 1e-12)

    if columns.is_ordered[column] or criterion == GINI:
        side = 0.1 * known / labels
        if is_c45 and side > least + SMALL:
            least = min(side, 25.0)
        for label in range(1 if columns.is_ordered[column] or labels == 2 else labels):
            if not columns.is_ordered[column]:
                _sort_bins(scratch, count, label)
            gap = LEAST_GAP if is_c45 and columns.has_near_levels[column] else 0.0
            fall, at, allowed, left = _best_cut(
                scratch, count, levels, gap, criterion, known, least, before, slack, is_whole
            )
            gain = (fall - (math.log2(allowed) if is_c45 and allowed else 0.0)) / total
            if at >= 0 and gain > offers[column, _GAIN] and (gain > SMALL or not is_c45):
                branches = x_log_x(table, left, is_whole) + x_log_x(table, known - left, is_whole)
                offers[column, _GAIN], offers[column, _RATIO] = (
                    gain,
                    _ratio(gain, branches, known, total, table, is_whole),
                )
                if columns.is_ordered[column]:
                    offers[column, _LOW], offers[column, _HIGH] = values[at], values[at + 1]
                else:
                    offers[column, _LOW], offers[column, _HIGH] = label, at + 1 if 2 * left <= known else -(at + 1)
        return

    heavy, after, branches = 0, 0.0, 0.0
    for place in range(count):
        left = terms = 0.0
        for label in range(labels):
            sides[1, label] = bins[place, label]
            left += bins[place, label]
            terms += _term(criterion, bins[place, label], table, is_whole)
        if not settings.is_binary:
            heavy += left >= least - SMALL
            after += _impurity(criterion, left, terms, table, is_whole)
            branches += x_log_x(table, left, is_whole)
        elif min(left, known - left) >= least - SMALL:
            gain = (before - _two_sides(criterion, sides, left, known, table, is_whole)) / total
            both = x_log_x(table, left, is_whole) + x_log_x(table, known - left, is_whole)
            ratio = _ratio(gain, both, known, total, table, is_whole) if is_c45 else gain
            if values[place] == 0 or ratio > offers[column, _RATIO] + slack / total:
                offers[column, _GAIN], offers[column, _RATIO], offers[column, _LOW] = gain, ratio, values[place]
            elif is_c45 and offers[column, _GAIN] == _NONE:
                offers[column, _GAIN] = 0.0  # useless, but it counts in the average
    if heavy >= 2:
        gain = (before - after) / total if (before - after) * known / total > SMALL else 0.0
        offers[column, _GAIN], offers[column, _RATIO] = gain, _ratio(gain, branches, known, total, table, is_whole)


@helper
def _winner(settings: Settings, scratch: Scratch) -> int:
    """For C4.5, the best ratio among the gains that are about average or better. Otherwise the best gain."""
    offers, chosen = scratch.offers, -1
    if settings.criterion != ENTROPY:
        best = 1e-9 if settings.criterion == GINI else _NONE
        for column in range(len(offers)):
            if offers[column, _GAIN] > best + 1e-12:
                best, chosen = offers[column, _GAIN], column
        return chosen
    gains, count, best = 0.0, 0, 0.0
    for column in range(len(offers)):
        if offers[column, _GAIN] > _NONE and scratch.in_average[column]:
            gains, count = gains + offers[column, _GAIN], count + 1
    for column in range(len(offers) if count else 0):
        if offers[column, _GAIN] >= gains / count - 1e-3 and offers[column, _RATIO] > best + SMALL:
            best, chosen = offers[column, _RATIO], column
    return chosen


@helper
def choose_test(
    columns: Columns, settings: Settings, scratch: Scratch, nodes: Nodes, node: int, pooled: int, stack: Ints,
    weights: Floats, start: int, size: int,
) -> bool:  # fmt: skip
    """Write the best test into the node, if there is one. A set goes into the pool at `pooled`.

    A cut leaves the codes on its two sides in AT and END, for the learner to place its threshold between.
    """
    total, is_whole, offers, links = 0.0, size < 2**31, scratch.offers, nodes.links
    for place in range(start, start + size):
        scratch.weight_of[stack[place]] = weights[place + size]
        total += weights[place + size]
        is_whole &= weights[place + size] == 1.0
    _tally_slots(columns, scratch, stack, weights, start, size)
    for column in range(len(offers)):
        offers[column, _GAIN], offers[column, _RATIO] = _NONE, 0.0 if settings.criterion == ENTROPY else _NONE
        count = _fill_bins(columns, scratch, stack, start, size, column, is_whole)
        if count > 1:
            _offer(columns, settings, scratch, column, count, total, is_whole)
    column = _winner(settings, scratch)
    if column < 0:
        return False
    low, high = int(offers[column, _LOW]), int(offers[column, _HIGH])
    links[node, COLUMN], links[node, BRANCHES], nodes.gains[node] = column, 2, offers[column, _GAIN]
    if columns.is_ordered[column]:
        if settings.criterion == ENTROPY:
            low = _largest_not_above_midpoint(columns.levels[columns.starts[column] :], low, high)
        links[node, TEST], links[node, AT], links[node, END] = CUT, low, high
    elif not settings.is_binary:
        links[node, TEST], links[node, BRANCHES] = EACH, columns.sizes[column]
    else:
        nodes.pool[pooled], end = low, pooled + 1
        if settings.criterion == GINI:  # the lighter side is listed, so that a new value joins the heavier
            count, end = _fill_bins(columns, scratch, stack, start, size, column, is_whole), pooled
            _sort_bins(scratch, count, low)
            for code in scratch.values[:high] if high > 0 else scratch.values[-high:count]:
                place, end = end, end + 1
                while place > pooled and nodes.pool[place - 1] > code:
                    nodes.pool[place], place = nodes.pool[place - 1], place - 1
                nodes.pool[place] = code
        links[node, TEST], links[node, AT], links[node, END] = AMONG, pooled, end
    return True


@inlined
def _largest_not_above_midpoint(levels: Floats, low: int, high: int) -> int:
    bound = levels[low] / 2 + levels[high] / 2 + SMALL
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if levels[middle] <= bound else (low, middle)
    return low
