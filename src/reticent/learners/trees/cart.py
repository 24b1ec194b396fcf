"""scikit-learn's CART, as a tree of ours. It takes a category as one column for each value."""

import numpy as np

from reticent.core import InputError
from reticent.learners.dataset import Dataset
from reticent.learners.kernels.arrays import AMONG, AT, BRANCHES, COLUMN, CUT, END, FIELDS, FIRST, KNOWN, TEST, Nodes
from reticent.learners.trees.tree import Tree, finished, step_at

_MOST_CELLS = 2**28


def cart(data: Dataset, seed: int, min_leaf: int = 1) -> Tree:
    from sklearn.tree import DecisionTreeClassifier

    sources, matrix = _one_hot(data)
    grown = DecisionTreeClassifier(min_samples_leaf=min_leaf, random_state=seed).fit(matrix, data.labels)
    theirs, size = grown.tree_, grown.tree_.node_count
    lefts, rights, features, cuts = theirs.children_left, theirs.children_right, theirs.feature, theirs.threshold
    gaps_go_left, narrow = theirs.missing_go_to_left, _narrow(data.columns.levels)
    links, shares, thresholds = np.zeros((size, FIELDS), np.int64), np.ones(size), np.zeros(size)
    order, pool = [0], list[int]()  # their number for each node of ours
    for node, own in enumerate(order):
        if lefts[own] < 0:
            continue
        (column, code), children, share = sources[features[own]], [lefts[own], rights[own]], float(gaps_go_left[own])
        links[node, [TEST, COLUMN, FIRST, BRANCHES]] = KNOWN, column, len(order), 2
        if code < 0 and np.isfinite(cuts[own]):
            start = data.columns.starts[column]
            low = int(np.searchsorted(narrow[start : start + data.columns.sizes[column]], cuts[own], "right")) - 1
            links[node, TEST] = CUT
            below, above = data.level(column, low), data.level(column, low + 1)
            thresholds[node] = data.features[column].between(below, above, cuts[own])
        elif np.isfinite(cuts[own]):
            links[node, [TEST, AT, END]] = AMONG, len(pool), len(pool) + 1
            pool.append(code)
            children, share = children[::-1], 1 - share
        shares[len(order) : len(order) + 2] = share, 1 - share
        order += children
    counts = np.zeros((size, len(data.classes)))
    counts[:, grown.classes_] = np.round(theirs.value[order, 0] * theirs.weighted_n_node_samples[order, None])
    tree = finished(data, Nodes(links, counts, shares, np.zeros(size), np.array(pool, np.int64)), thresholds)
    _count_rows_with_gaps(tree, data)
    return tree


def _one_hot(data: Dataset) -> tuple[list[tuple[int, int]], np.ndarray]:
    """Each of the matrix's columns as a feature and the code of a value, or -1 for a number."""
    sources = [(c, code) for c, feature in enumerate(data.features) for code in range(len(feature.values)) or [-1]]
    if len(sources) * len(data) > _MOST_CELLS:
        widest = max(data.features, key=lambda feature: len(feature.values))
        raise InputError("too_many_values_for_cart", column=widest.name, count=len(widest.values))
    matrix = np.empty((len(data), len(sources)), np.float32, order="F")
    for place, (column, code) in enumerate(sources):
        values = data.values[column]
        matrix[:, place] = _narrow(values) if code < 0 else np.where(np.isnan(values), np.nan, values == code)
    return sources, matrix


def _narrow(values: np.ndarray) -> np.ndarray:
    """As scikit-learn's 32-bit floats hold them."""
    return np.asarray(np.clip(values, -1e30, 1e30).astype(np.float32).astype(np.float64))


def _count_rows_with_gaps(tree: Tree, data: Dataset) -> None:
    """Below a test for a gap, a rule drops its earlier conditions on that column, and so meets more rows."""
    links = tree.routes.links
    for node in links[links[:, TEST] == KNOWN, FIRST] + 1:
        steps = tree.steps_to(node)
        gaps, rows = {step.column for step in steps if step.op == "gap"}, np.arange(len(data))
        for step in steps:
            if step.op == "gap" or step.column not in gaps:
                rows = rows[step.takes(data.values[step.column, rows])]
        waiting = [(node, rows)]
        while waiting:
            at, rows = waiting.pop()
            tree.rows[at] = np.bincount(data.labels[rows], minlength=len(data.classes))
            for branch in range(links[at, BRANCHES]):
                step = step_at(links[at], tree.routes.pool, tree.routes.thresholds[at], branch)
                waiting.append((links[at, FIRST] + branch, rows[step.takes(data.values[step.column, rows])]))
