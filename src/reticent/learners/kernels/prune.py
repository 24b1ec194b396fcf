"""C4.5's pruning: bottom up, a subtree gives way to a leaf or to its heaviest branch where that should err no more."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import borrowed, expanded, helper, kernel
from reticent.learners.kernels.arrays import COLUMN, END, FIRST, LEAF, SMALL, TEST, Columns, Nodes
from reticent.learners.kernels.node import SLACK, branch_of, children, expected_errors, make_leaf, total_and_most
from reticent.learners.kernels.search import Settings

# The fields of `spans`. A node's rows lie from START to STOP, sorted by branch, those with a gap from GAPS on.
# Its known rows lie from FROM to TO among its parent's. The places from FREE on are unused. NEXT is the branch to
# visit. MEETS_GAPS says whether it or a node below tests a column that has gaps.
_START, _STOP, _GAPS, _FROM, _TO, _FREE, _NEXT, _MEETS_GAPS = range(8)
SPAN_FIELDS = 8
_OUT_OF_ROOM = -2


class Walk(NamedTuple):
    """Sends weighted rows down a tree."""

    rows: Ints
    weights: Floats
    spans: Ints
    path: Ints
    reached: Ints  # the leaves that the rows have come to
    errors: Floats  # expected of each finished subtree


@kernel
def collapse(nodes: Nodes, errors: Floats) -> None:
    """Make a leaf of each subtree that saves no training errors. A child always comes after its parent."""
    links = nodes.links
    for node in range(len(links) - 1, -1, -1):
        total, most = total_and_most(nodes.counts, node)
        errors[node] = total - most if links[node, TEST] == LEAF else 0.0
        for child in children(links, node):
            errors[node] += errors[child]
        if errors[node] >= total - most - 1e-3:
            make_leaf(links, node)


@kernel
def prune(columns: Columns, has_gaps: NDArray[Any], nodes: Nodes, settings: Settings, walk: Walk, trial: Nodes) -> bool:
    """False if `walk` ran out of room.

    `trial` is the same tree with counts and shares of its own, to try raising a branch. Its counts rest at 0.
    """
    columns, nodes, walk, trial = borrowed((columns, nodes, walk, trial))
    links, spans, count, errors = nodes.links, walk.spans, len(columns.classes), walk.errors
    for row in range(count):
        walk.rows[row], walk.weights[row] = row, 1.0
    spans[0, _START], spans[0, _STOP], spans[0, _FREE], spans[0, _NEXT] = 0, count, count, -1
    depth, walk.path[0] = count * 0, 0  # not a literal: see grow
    while depth >= 0:
        depth = _next_finished(columns, nodes, walk, depth)
        if depth == _OUT_OF_ROOM:
            return False
        node = walk.path[depth]
        as_leaf = errors[node] = expected_errors(nodes.counts, node, settings)
        spans[node, _MEETS_GAPS] = 0
        if links[node, TEST] != LEAF:
            as_tree, heaviest, most = 0.0, links[node, FIRST], 0.0
            for child in children(links, node):
                as_tree += errors[child]
                spans[node, _MEETS_GAPS] |= spans[child, _MEETS_GAPS] | has_gaps[links[node, COLUMN]]
                weight = total_and_most(nodes.counts, child)[0]
                if weight > most - SMALL:
                    heaviest, most = child, weight
            raised = as_leaf
            if links[heaviest, TEST] != LEAF:
                walk.path[depth + 1] = heaviest
                if spans[heaviest, _MEETS_GAPS] or spans[node, _GAPS] < spans[node, _STOP]:
                    raised = _with_all_rows(columns, trial, settings, walk, depth)
                else:
                    raised = errors[heaviest] + _from_the_others(columns, nodes, trial, settings, walk, depth)
                if raised < -1:
                    return False
            if as_leaf < min(as_tree, raised) + SLACK:
                make_leaf(links, node)
                spans[node, _MEETS_GAPS] = 0
            elif raised < as_tree + SLACK:
                for field in range(END + 1):
                    links[node, field] = links[heaviest, field]
                spans[node, _NEXT] = -1
                continue  # send the rows down the new subtree, and prune that again
            else:
                errors[node] = as_tree
        depth -= 1
    return True


@helper
def _next_finished(columns: Columns, nodes: Nodes, walk: Walk, depth: int) -> int:
    """Go on from path[depth] to the next node whose children have all been visited, and give its depth."""
    rows, weights, spans = walk.rows, walk.weights, walk.spans
    links, counts, shares = nodes.links, nodes.counts, nodes.shares
    while True:
        node = walk.path[depth]
        start, stop, free = spans[node, _START], spans[node, _STOP], spans[node, _FREE]
        if free + 2 * (stop - start) > len(rows):
            return _OUT_OF_ROOM
        if spans[node, _NEXT] < 0:
            counts[node] = 0.0
            for place in range(start, stop):
                counts[node, columns.classes[rows[place]]] += weights[place]
            if links[node, TEST] != LEAF:
                _sort_by_branch(columns, nodes, walk, node)
            spans[node, _NEXT] = 0
        if spans[node, _NEXT] == len(children(links, node)):
            return depth
        child = links[node, FIRST] + spans[node, _NEXT]
        spans[node, _NEXT] += 1
        low, high = spans[child, _FROM], spans[child, _TO]
        if spans[node, _GAPS] < stop and shares[child] > SMALL:  # it needs a copy, with its part of those rows
            begin = free
            for place in range(low, high):
                rows[free], weights[free], free = rows[place], weights[place], free + 1
            for place in range(spans[node, _GAPS], stop):
                rows[free], weights[free], free = rows[place], weights[place] * shares[child], free + 1
            low, high = begin, free
        spans[child, _START], spans[child, _STOP], spans[child, _FREE], spans[child, _NEXT] = low, high, free, -1
        depth += 1
        walk.path[depth] = child


@expanded
def _sort_by_branch(columns: Columns, nodes: Nodes, walk: Walk, node: int) -> None:
    """A counting sort through the free space. It also gives each child its share of the known weight."""
    rows, weights, spans, links, shares = walk.rows, walk.weights, walk.spans, nodes.links, nodes.shares
    start, stop, free = spans[node, _START], spans[node, _STOP], spans[node, _FREE]
    first, codes, size, known = links[node, FIRST], columns.codes[links[node, COLUMN]], stop - start, 0.0
    for child in children(links, node):
        spans[child, _TO], shares[child] = 0, 0.0
    for place in range(size):
        row, weight = rows[start + place], weights[start + place]
        branch = branch_of(links, nodes.pool, node, codes[row])
        rows[free + place], weights[free + place], rows[free + size + place] = row, weight, branch
        if branch >= 0:
            spans[first + branch, _TO] += 1
            shares[first + branch] += weight
            known += weight
    for child in children(links, node):
        spans[child, _FROM], spans[child, _TO], start = start, start, start + spans[child, _TO]
        shares[child] = shares[child] / known if known > SMALL else 1 / len(children(links, node))
    spans[node, _GAPS] = start
    for place in range(free, free + size):
        branch = rows[place + size]
        if branch < 0:
            at, start = start, start + 1
        else:
            at = spans[first + branch, _TO]
            spans[first + branch, _TO] += 1
        rows[at], weights[at] = rows[place], weights[place]


@expanded
def _with_all_rows(columns: Columns, trial: Nodes, settings: Settings, walk: Walk, top: int) -> float:
    """The errors expected of the branch path[top + 1] with all of its parent's rows. Its shares for gaps change too."""
    spans, node, branch, errors = walk.spans, walk.path[top], walk.path[top + 1], 0.0
    spans[branch, _START], spans[branch, _STOP] = spans[node, _START], spans[node, _STOP]
    spans[branch, _FREE], spans[branch, _NEXT] = spans[node, _FREE], -1
    depth = top + 1
    while depth > top:
        depth = _next_finished(columns, trial, walk, depth)
        if depth == _OUT_OF_ROOM:
            return _OUT_OF_ROOM
        node, depth = walk.path[depth], depth - 1
        if trial.links[node, TEST] == LEAF:
            errors += expected_errors(trial.counts, node, settings)
        trial.counts[node] = 0.0
    return errors


@helper
def _from_the_others(columns: Columns, nodes: Nodes, trial: Nodes, settings: Settings, walk: Walk, top: int) -> float:
    """The errors that its siblings' rows would add to the branch path[top + 1]. Without gaps, its own rows stay put."""
    node, branch = walk.path[top], walk.path[top + 1]
    links, spans, reached, added = nodes.links, walk.spans, 0, 0.0
    for side in range(2):
        low, high = (spans[branch, _TO], spans[node, _STOP]) if side else (spans[node, _START], spans[branch, _FROM])
        for place in range(low, high):
            row, leaf = walk.rows[place], branch
            while links[leaf, TEST] != LEAF:
                leaf = links[leaf, FIRST] + branch_of(links, nodes.pool, leaf, columns.codes[links[leaf, COLUMN], row])
            if total_and_most(trial.counts, leaf)[0] == 0 and walk.weights[place] > 0:
                walk.reached[reached], reached = leaf, reached + 1
            trial.counts[leaf, columns.classes[row]] += walk.weights[place]
    for leaf in walk.reached[:reached]:
        for label in range(trial.counts.shape[1]):
            trial.counts[leaf, label] += nodes.counts[leaf, label]
        added += expected_errors(trial.counts, leaf, settings) - expected_errors(nodes.counts, leaf, settings)
        trial.counts[leaf] = 0.0
    return added
