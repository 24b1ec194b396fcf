"""Check a loaded model's trees. Compiled code follows their indices unchecked, so a wrong one would crash or loop."""

import json
from typing import Any

import numpy as np


def xgboost_trees(booster: Any) -> list[dict[str, Any]]:
    stored = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    return list(stored.get("gbtree", stored)["model"].get("trees", ()))


def has_sound_indices(item: Any) -> bool:
    kind = type(item).__name__ if type(item).__module__.startswith(("sklearn.", "xgboost.")) else ""
    if kind == "Tree":
        return 0 < item.node_count <= item.capacity and is_tree(
            item.children_left, item.children_right, item.children_left == -1, item.feature, item.n_features
        )
    if kind.startswith("HistGradientBoosting"):
        return all(
            is_tree(nodes["left"], nodes["right"], nodes["is_leaf"] > 0, nodes["feature_idx"], item.n_features_in_)
            and bool((nodes["bitset_idx"][nodes["is_categorical"] > 0] < len(tree.raw_left_cat_bitsets)).all())
            for trees in getattr(item, "_predictors", ())
            for tree in trees
            for nodes in [tree.nodes]
        )
    if kind == "Booster":
        width = item.num_features()
        return all(
            is_tree(left, np.array(tree["right_children"]), left == -1, np.array(tree["split_indices"]), width)
            for tree in xgboost_trees(item)
            for left in [np.array(tree["left_children"])]
        )
    if kind in ("KDTree", "BallTree"):
        rows, order, nodes, bounds = item.get_arrays()
        branches = np.flatnonzero(nodes["is_leaf"] == 0)
        return bool(
            np.array_equal(np.sort(order), np.arange(len(rows)))
            and ((nodes["idx_start"] >= 0) & (nodes["idx_end"] <= len(rows))).all()
            and (2 * branches + 2 < len(nodes)).all()
            and bounds.shape[1:] == (len(nodes), rows.shape[1])
        )
    if hasattr(item, "tree_") and hasattr(item, "n_features_in_"):
        return bool(item.tree_.n_features == item.n_features_in_)
    return True


def is_tree(left: Any, right: Any, is_leaf: Any, features: Any, width: int) -> bool:
    """No node has two parents and the root has none, so every path from the root ends."""
    children, tested = np.concatenate([left[~is_leaf], right[~is_leaf]]), features[~is_leaf]
    inside = ((children > 0) & (children < len(left))).all() and ((tested >= 0) & (tested < width)).all()
    return bool(len(left) and inside and len(np.unique(children)) == len(children))
