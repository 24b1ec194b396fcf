"""Grow a tree depth first, on a stack of row segments. A split replaces the top segment by those of its children."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import borrowed, expanded, helper, kernel
from reticent.learners.kernels.arrays import BRANCHES, COLUMN, FIRST, PARENT, SMALL, Columns, Nodes
from reticent.learners.kernels.node import SLACK, branch_of, children, expected_errors, make_leaf, total_and_most
from reticent.learners.kernels.search import BOOSTING, ROW, Scratch, Segment, Settings, choose_test, x_log_x

OUT_OF_ROOM = -1
# The fields of `plans`, for each node.
SIZE, CURSOR, BEGIN, WAITING, IS_OPENED = range(5)
PLAN_FIELDS = 5


class NodeStack(NamedTuple):
    stack: Ints
    weights: Floats  # the same memory as `stack`
    pending: Ints  # the nodes whose segments are on the stack, from the bottom up
    plans: Ints
    child_of: NDArray[np.int32]  # each row's branch at the node being split


@kernel
def grow(
    columns: Columns, weights: Floats, settings: Settings, nodes: Nodes, scratch: Scratch, work: NodeStack
) -> tuple[int, int]:
    """Grow on the rows whose weight is above 0. Gives the nodes made, or OUT_OF_ROOM, and the length of the pool."""
    columns, weights, nodes, scratch, work = borrowed((columns, weights, nodes, scratch, work))
    links, plans, width = nodes.links, work.plans, 2 + len(columns.ordered)
    root = width * 0  # a literal 0 would have each helper compiled for it, and then again for other numbers
    _new_node(nodes, plans, root, root - 1)
    plans[0, SIZE] = _load(columns, weights, nodes, work)
    made, pooled, waiting, used = root + 1, root, root + 1, plans[0, SIZE] * width
    work.pending[0] = 0
    while waiting:
        waiting -= 1
        node = work.pending[waiting]
        size, plans[node, IS_OPENED] = plans[node, SIZE], 1
        used -= size * width
        if pooled + len(scratch.values) > len(nodes.pool):
            return OUT_OF_ROOM, 0
        segment = Segment(node, work.stack, work.weights, used, size)
        if size > 0 and _may_split(nodes.counts, node, settings):
            pooled += choose_test(columns, settings, scratch, nodes, segment, pooled)
        if links[node, BRANCHES]:
            if made + links[node, BRANCHES] > len(links):
                return OUT_OF_ROOM, 0
            links[node, FIRST], made = made, made + links[node, BRANCHES]
            _weigh_children(columns, nodes, work, segment)
            if settings.is_stump:
                break
            plans[node, WAITING] = _queue_children(nodes, settings, work, node, waiting)
            used = _partition(nodes, work, segment, width, waiting)
            if used < 0:
                return OUT_OF_ROOM, 0
            waiting += plans[node, WAITING]
        elif settings.is_partial and not _prune_upwards(nodes, settings, plans, node):
            break
    return made, pooled


@helper
def _new_node(nodes: Nodes, plans: Ints, node: int, parent: int) -> None:
    nodes.links[node], plans[node], nodes.counts[node] = 0, 0, 0.0
    nodes.links[node, PARENT], nodes.shares[node], nodes.gains[node] = parent, 1.0, 0.0


@helper
def _may_split(counts: Floats, node: int, settings: Settings) -> bool:
    total, most = total_and_most(counts, node)
    return settings.criterion == BOOSTING or (total > 2 * settings.least - SMALL and total - most >= SMALL)


@helper
def _load(columns: Columns, weights: Floats, nodes: Nodes, work: NodeStack) -> int:
    stack, size = work.stack, 0
    for row in range(len(weights)):
        stack[size] = row
        size += weights[row] > 0
    for place in range(size):
        work.weights[size + place] = weights[stack[place]]
        nodes.counts[0, columns.classes[stack[place]]] += weights[stack[place]]
    end = 2 * size
    for entries in columns.ordered:
        for entry in entries:
            stack[np.uint64(end)] = entry
            end += weights[np.uint32(entry & ROW)] > 0
    return size


@helper
def _weigh_children(columns: Columns, nodes: Nodes, work: NodeStack, segment: Segment) -> None:
    """Their counts and sizes. A row with a gap goes to each, in proportion to the weight of the known rows."""
    node, stack, weights, start, size = segment
    links, counts, plans = nodes.links, nodes.counts, work.plans
    first, codes = links[node, FIRST], columns.codes[links[node, COLUMN]]
    for child in children(links, node):
        _new_node(nodes, plans, child, node)
    known, gaps = 0.0, 0
    for place in range(start, start + size):
        row = stack[place]
        work.child_of[row] = branch = branch_of(links, nodes.pool, node, codes[row])
        if branch < 0:
            gaps += 1
        else:
            counts[first + branch, columns.classes[row]] += weights[place + size]
            known += weights[place + size]
            plans[first + branch, SIZE] += 1
    for child in children(links, node):
        nodes.shares[child] = total_and_most(counts, child)[0] / known
        plans[child, SIZE] += gaps * (nodes.shares[child] > SMALL)
    for label in range(counts.shape[1] if gaps else 0):
        lost = counts[node, label]
        for child in children(links, node):
            lost -= counts[child, label]
        for child in children(links, node):
            counts[child, label] += lost * nodes.shares[child] * (lost > 1e-10)


@helper
def _queue_children(nodes: Nodes, settings: Settings, work: NodeStack, node: int, waiting: int) -> int:
    """Put the children to be opened on `pending`, and give their number. PART opens the lowest entropy first."""
    first, pending, count = nodes.links[node, FIRST], work.pending, 0
    for child in range(first + nodes.links[node, BRANCHES] - 1, first - 1, -1):
        total, is_live = total_and_most(nodes.counts, child)[0], _may_split(nodes.counts, child, settings)
        work.plans[child, SIZE] *= is_live
        if is_live or (settings.is_partial and total >= settings.least - SMALL):
            place, count = waiting + count, count + 1
            if settings.is_partial:
                entropy = x_log_x(total)
                for label in range(nodes.counts.shape[1]):
                    entropy -= x_log_x(nodes.counts[child, label])
                nodes.gains[child] = entropy / total
                while place > waiting and nodes.gains[pending[place - 1]] < nodes.gains[child] - SMALL:
                    pending[place], place = pending[place - 1], place - 1
            pending[place] = child
    return count


@helper
def _partition(nodes: Nodes, work: NodeStack, segment: Segment, width: int, waiting: int) -> int:
    """Build the queued children's segments above the node's, and move them down over it. Gives the new top."""
    node, stack, weights, start, size = segment
    plans, child_of = work.plans, work.child_of
    first, queued = nodes.links[node, FIRST], work.pending[waiting : waiting + plans[node, WAITING]]
    base = end = start + size * width
    for child in queued:
        plans[child, BEGIN], end = end, end + plans[child, SIZE] * width
    if end >= len(stack):
        return OUT_OF_ROOM
    for part in range(width if end > base else 0):
        if part == 1:  # the weights went with the rows
            continue
        for child in children(nodes.links, node):
            plans[child, CURSOR] = plans[child, BEGIN] + part * plans[child, SIZE] if plans[child, SIZE] else end
        for place in range(start + part * size, start + (part + 1) * size):
            entry = stack[np.uint64(place)]
            branch = child_of[np.uint32(entry & ROW)]
            if branch >= 0:  # a child without a segment writes to the spare place at the end, and stays there
                child = np.uint32(first + branch)
                at, step = plans[child, CURSOR], plans[child, SIZE]
                stack[np.uint64(at)], plans[child, CURSOR] = entry, at + (step > 0)
                if part == 0:
                    weights[at + step] = weights[place + size]
                continue
            for child in queued:
                at, step = plans[child, CURSOR], plans[child, SIZE]
                if step > 0 and nodes.shares[child] > SMALL:
                    stack[at], plans[child, CURSOR] = entry, at + 1
                    if part == 0:
                        weights[at + step] = weights[place + size] * nodes.shares[child]
    for place in range(end - base):
        stack[np.uint64(start + place)] = stack[np.uint64(base + place)]
    return start + end - base


@expanded
def _prune_upwards(nodes: Nodes, settings: Settings, plans: Ints, node: int) -> bool:
    """After a leaf of a partial tree: try each parent whose children are now all leaves. False if one stays."""
    links = nodes.links
    while node > 0:
        node = links[node, PARENT]
        plans[node, WAITING] -= 1
        if plans[node, WAITING] > 0:
            break
        below = 0.0
        for child in children(links, node):
            below += expected_errors(nodes.counts, child, settings)
        if expected_errors(nodes.counts, node, settings) > below + SLACK:
            return False
        make_leaf(links, node)
    return True
