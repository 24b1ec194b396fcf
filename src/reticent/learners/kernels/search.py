"""Find the best test for a node, by gain ratio, Gini impurity or boosting loss.

A node's rows are a segment of the stack: the row numbers, their weights, and then each many-valued column's entries in
sorted order. A column is first tallied into bins, one for each value present, and every criterion works on those.
"""

import math
from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.jit import expanded, helper, inlined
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
    z: float = 0.0  # the normal deviate that a share `confidence` lies above


class Scratch(NamedTuple):
    weight_of: Floats  # of each of the node's rows, by row number
    tallies: Floats  # for each class, its weight in each slot
    values: Ints  # the code of each bin
    bins: Floats  # the weight of each class in each bin
    sides: Floats  # the weight of each class: of the known rows, and of those left of a cut
    candidates: Floats  # each column's best test
    x_log_x: Floats  # for whole numbers
    in_average: Mask  # whether a column's gain counts in C4.5's average


class Segment(NamedTuple):
    node: int
    stack: Ints
    weights: Floats  # the same memory as `stack`
    start: int
    size: int  # the number of rows


class Scoring(NamedTuple):
    """How the tests at one node are scored."""

    criterion: int
    total: float  # the node's weight
    is_whole: bool  # whether each of its rows weighs 1, so that `table` has every x log x
    table: Floats


class CutSearch(NamedTuple):
    bins: int  # how many are in use
    known: float  # their weight
    before: float  # their impurity
    least: float  # the weight that each side must have
    slack: float  # by which a cut must beat an earlier one
    gap: float  # if above 0, the levels on the two sides must differ by more than this


@inlined
def x_log_x(weight: float) -> float:
    return 0.0 if weight < SMALL else weight * math.log(weight) * _LOG2_E


@inlined
def _x_log_x(scoring: Scoring, weight: float) -> float:
    return float(scoring.table[np.uint32(weight)]) if scoring.is_whole else x_log_x(weight)


@inlined
def _impurity(scoring: Scoring, total: float, terms: float) -> float:
    """Of one side, times its weight. `terms` is the sum of `_term` over the classes."""
    if scoring.criterion == ENTROPY:
        return _x_log_x(scoring, total) - terms
    if scoring.criterion == GINI:
        return total - terms / total if total > 0 else 0.0
    # With two classes, (a + 1)(b + 1) follows from a + b and the sum of their squares.
    return 2 * math.sqrt(max((total * total - terms) / 2, 0.0) + total + 1) - total


@inlined
def _term(scoring: Scoring, weight: float) -> float:
    return _x_log_x(scoring, weight) if scoring.criterion == ENTROPY else weight * weight


@inlined
def _two_sides(scoring: Scoring, sides: Floats, left: float, known: float) -> float:
    near = far = 0.0
    for label in range(sides.shape[1]):
        near += _term(scoring, sides[1, label])
        far += _term(scoring, sides[0, label] - sides[1, label])
    return _impurity(scoring, left, near) + _impurity(scoring, known - left, far)


@helper
def _tally_slots(columns: Columns, scratch: Scratch, segment: Segment) -> None:
    """All the columns of few values in one pass. Column by column, each addition would wait for the one before."""
    slots, tallies, start, size = columns.slots, scratch.tallies, segment.start, segment.size
    tallies[:] = 0.0
    for place in range(start, start + size):
        row, weight = np.uint32(segment.stack[np.uint64(place)]), segment.weights[np.uint64(place + size)]
        own = tallies[np.uint32(columns.classes[row])]
        for each in range(slots.shape[1]):
            own[slots[row, each]] += weight


@helper
def _fill_bins(columns: Columns, scratch: Scratch, segment: Segment, column: int, is_whole: bool) -> int:
    """In the order of the values, along with the known weight of each class. Gives the number of bins."""
    bins, values, classes, weight_of = scratch.bins, scratch.values, columns.classes, scratch.weight_of
    count, labels, size = 0, bins.shape[1], segment.size
    if columns.lists[column] >= 0:
        bins[: min(size, columns.sizes[column])] = 0.0
        last, first = -1, segment.start + (2 + columns.lists[column]) * size
        for entry in segment.stack[first : first + size]:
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
def _best_cut(scratch: Scratch, scoring: Scoring, search: CutSearch, levels: Floats) -> tuple[float, int, int, float]:
    """The fall in impurity, the last bin on the left, the number of cuts allowed, and the weight on the left."""
    bins, values, sides = scratch.bins, scratch.values, scratch.sides
    count, known, before, least, slack, gap = search
    if scoring.criterion == ENTROPY and scoring.is_whole and gap == 0 and sides.shape[1] == 2:
        return _best_plain_cut(scratch, search)
    best, at, allowed, left, best_left = _NONE if scoring.criterion == BOOSTING else 0.0, -1, 0, 0.0, 0.0
    sides[1] = 0.0
    for place in range(count - 1):
        for label in range(sides.shape[1]):
            sides[1, label] += bins[place, label]
            left += bins[place, label]
        if known - left < least - SMALL:
            break
        is_too_near = gap > 0 and levels[np.uint32(values[place])] + gap >= levels[np.uint32(values[place + 1])]
        if left < least - SMALL or is_too_near:
            continue
        allowed += 1
        gain = before - _two_sides(scoring, sides, left, known)
        if gain > best + slack:
            best, at, best_left = gain, place, left
    return best, at, allowed, best_left


@expanded
def _best_plain_cut(scratch: Scratch, search: CutSearch) -> tuple[float, int, int, float]:
    """The same for the commonest case, two classes of whole rows, with every count in a register."""
    count, _, before, least, slack, _ = search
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
def _ratio(scoring: Scoring, gain: float, branches: float, known: float) -> float:
    """`branches` is the sum of x log x over their weights. The rows with a gap are one more branch."""
    information = _x_log_x(scoring, scoring.total) - branches - _x_log_x(scoring, scoring.total - known)
    return gain * scoring.total / information if information > SMALL else 0.0


@helper
def _score_column(
    columns: Columns, settings: Settings, scratch: Scratch, scoring: Scoring, column: int, count: int
) -> None:
    """Put the tallied column's best test into `candidates`. Its gain is for each unit of the node's weight."""
    criterion, least, total = settings.criterion, settings.least, scoring.total
    bins, values, sides, best = scratch.bins, scratch.values, scratch.sides, scratch.candidates[column]
    labels, levels = sides.shape[1], columns.levels[columns.starts[column] :]
    known = terms = 0.0
    for label in range(labels):
        known += sides[0, label]
        terms += _term(scoring, sides[0, label])
    before = 0.0 if criterion == BOOSTING else _impurity(scoring, known, terms)
    is_c45 = criterion == ENTROPY
    slack = total * (SMALL if is_c45 else 1e-12)

    if columns.is_ordered[column] or criterion == GINI:
        side = 0.1 * known / labels
        if is_c45 and side > least + SMALL:
            least = min(side, 25.0)
        gap = LEAST_GAP if is_c45 and columns.has_near_levels[column] else 0.0
        search = CutSearch(count, known, before, least, slack, gap)
        for label in range(1 if columns.is_ordered[column] or labels == 2 else labels):
            if not columns.is_ordered[column]:
                _sort_bins(scratch, count, label)
            fall, at, allowed, left = _best_cut(scratch, scoring, search, levels)
            gain = (fall - (math.log2(allowed) if is_c45 and allowed else 0.0)) / total
            if at >= 0 and gain > best[_GAIN] and (gain > SMALL or not is_c45):
                branches = _x_log_x(scoring, left) + _x_log_x(scoring, known - left)
                best[_GAIN], best[_RATIO] = gain, _ratio(scoring, gain, branches, known)
                if columns.is_ordered[column]:
                    best[_LOW], best[_HIGH] = values[at], values[at + 1]
                else:
                    best[_LOW], best[_HIGH] = label, at + 1 if 2 * left <= known else -(at + 1)
        return

    heavy, after, branches = 0, 0.0, 0.0
    for place in range(count):
        left = terms = 0.0
        for label in range(labels):
            sides[1, label] = bins[place, label]
            left += bins[place, label]
            terms += _term(scoring, bins[place, label])
        if not settings.is_binary:
            heavy += left >= least - SMALL
            after += _impurity(scoring, left, terms)
            branches += _x_log_x(scoring, left)
        elif min(left, known - left) >= least - SMALL:
            gain = (before - _two_sides(scoring, sides, left, known)) / total
            both = _x_log_x(scoring, left) + _x_log_x(scoring, known - left)
            ratio = _ratio(scoring, gain, both, known) if is_c45 else gain
            if values[place] == 0 or ratio > best[_RATIO] + slack / total:
                best[_GAIN], best[_RATIO], best[_LOW] = gain, ratio, values[place]
            elif is_c45 and best[_GAIN] == _NONE:
                best[_GAIN] = 0.0  # useless, but it counts in the average
    if heavy >= 2:
        gain = (before - after) / total if (before - after) * known / total > SMALL else 0.0
        best[_GAIN], best[_RATIO] = gain, _ratio(scoring, gain, branches, known)


@helper
def _best_column(settings: Settings, scratch: Scratch) -> int:
    """For C4.5, the best ratio among the gains that are about average or better. Otherwise the best gain."""
    candidates, chosen = scratch.candidates, -1
    if settings.criterion != ENTROPY:
        best = 1e-9 if settings.criterion == GINI else _NONE
        for column in range(len(candidates)):
            if candidates[column, _GAIN] > best + 1e-12:
                best, chosen = candidates[column, _GAIN], column
        return chosen
    gains, count, best = 0.0, 0, 0.0
    for column in range(len(candidates)):
        if candidates[column, _GAIN] > _NONE and scratch.in_average[column]:
            gains, count = gains + candidates[column, _GAIN], count + 1
    for column in range(len(candidates) if count else 0):
        if candidates[column, _GAIN] >= gains / count - 1e-3 and candidates[column, _RATIO] > best + SMALL:
            best, chosen = candidates[column, _RATIO], column
    return chosen


@expanded
def choose_test(
    columns: Columns, settings: Settings, scratch: Scratch, nodes: Nodes, segment: Segment, pooled: int
) -> int:
    """Write the best test into the segment's node, if there is one. Gives how many codes it adds to the pool.

    A set goes in at `pooled`. A cut leaves the codes on its two sides in AT and END, for the learner's threshold.
    """
    node, stack, weights, start, size = segment
    total, is_whole, candidates, links = 0.0, size < 2**31, scratch.candidates, nodes.links
    for place in range(start, start + size):
        scratch.weight_of[stack[place]] = weights[place + size]
        total += weights[place + size]
        is_whole &= weights[place + size] == 1.0
    scoring = Scoring(settings.criterion, total, is_whole, scratch.x_log_x)
    _tally_slots(columns, scratch, segment)
    for column in range(len(candidates)):
        candidates[column, _GAIN], candidates[column, _RATIO] = _NONE, 0.0 if settings.criterion == ENTROPY else _NONE
        count = _fill_bins(columns, scratch, segment, column, is_whole)
        if count > 1:
            _score_column(columns, settings, scratch, scoring, column, count)
    column = _best_column(settings, scratch)
    if column < 0:
        return 0
    low, high = int(candidates[column, _LOW]), int(candidates[column, _HIGH])
    links[node, COLUMN], links[node, BRANCHES], nodes.gains[node] = column, 2, candidates[column, _GAIN]
    if columns.is_ordered[column]:
        if settings.criterion == ENTROPY:
            low = _largest_not_above_midpoint(columns.levels[columns.starts[column] :], low, high)
        links[node, TEST], links[node, AT], links[node, END] = CUT, low, high
    elif not settings.is_binary:
        links[node, TEST], links[node, BRANCHES] = EACH, columns.sizes[column]
    else:
        nodes.pool[pooled], end = low, pooled + 1
        if settings.criterion == GINI:  # the lighter side is listed, so that a new value joins the heavier
            count, end = _fill_bins(columns, scratch, segment, column, is_whole), pooled
            _sort_bins(scratch, count, low)
            for code in scratch.values[:high] if high > 0 else scratch.values[-high:count]:
                place, end = end, end + 1
                while place > pooled and nodes.pool[place - 1] > code:
                    nodes.pool[place], place = nodes.pool[place - 1], place - 1
                nodes.pool[place] = code
        links[node, TEST], links[node, AT], links[node, END] = AMONG, pooled, end
        return end - pooled
    return 0


@expanded
def _largest_not_above_midpoint(levels: Floats, low: int, high: int) -> int:
    bound = levels[low] / 2 + levels[high] / 2 + SMALL
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if levels[middle] <= bound else (low, middle)
    return low
