"""XGBoost's JSON and UBJSON files. They don't list the settings of their training, but the trees show most of them."""

import json
from typing import Any

import numpy as np

from reticent.core import InputError
from reticent.core.arrays import Floats
from reticent.core.extras import need_extra
from reticent.learners.tree_indices import has_sound_indices, xgboost_trees

_TREE_SETTINGS = {
    **dict.fromkeys(("max_depth", "max_leaves", "max_bin"), int),
    **dict.fromkeys(("learning_rate", "gamma", "min_child_weight", "reg_lambda", "reg_alpha", "subsample"), float),
    **dict.fromkeys(("colsample_bytree", "colsample_bylevel", "colsample_bynode", "max_delta_step"), float),
    "grow_policy": str,
}
_NEAR_A_BOUND, _SHARE_AT_A_BOUND = 1.25, 0.03


def xgboost_from(content: bytes, name: str, live: Any = None) -> Any:
    """A fitted estimator. `live` is the booster in memory, which still knows its settings if it was trained there."""
    xgboost = need_extra("xgboost", "models", "XGBoost models")
    booster = xgboost.Booster(model_file=bytearray(content))
    if not has_sound_indices(booster):
        raise InputError("damaged_booster_file", name=name)
    learner = json.loads(booster.save_config())["learner"]
    objective = learner["objective"]["name"]
    if not objective.startswith(("binary:logistic", "multi:", "reg:", "count:")):
        raise InputError("unknown_objective", name=name, objective=objective)
    model = xgboost.XGBClassifier() if objective.startswith(("binary:", "multi:")) else xgboost.XGBRegressor()
    model.load_model(bytearray(content))
    settings = _shown_by(xgboost_trees(booster))
    if live is not None and _listed(live) != _listed(booster):
        settings = _listed(live)
    if weight := learner["objective"].get("reg_loss_param", {}).get("scale_pos_weight"):
        settings["scale_pos_weight"] = float(weight)
    has_categories = "c" in (booster.feature_types or ())
    return model.set_params(n_estimators=booster.num_boosted_rounds(), enable_categorical=has_categories, **settings)


def _listed(booster: Any) -> dict[str, Any]:
    listed = json.loads(booster.save_config())["learner"]["gradient_booster"].get("tree_train_param", {})
    return {key: kind(listed[key]) for key, kind in _TREE_SETTINGS.items() if key in listed}


def _shown_by(trees: list[dict[str, Any]]) -> dict[str, Any]:
    depth, sizes, gains, equations = 0, [], [], []
    for tree in trees:
        keys = ("left_children", "right_children", "sum_hessian", "base_weights", "split_conditions", "loss_changes")
        left, right, size, weight, value, gain = (np.array(tree[key]) for key in keys)
        level, levels = np.zeros(1, np.int64), 0
        while len(splits := level[left[level] >= 0]):
            level, levels = np.concatenate([left[splits], right[splits]]), levels + 1
            sizes.append(size[level])
            gains.append(gain[splits])
            # A node's gradients are those of its two leaves: rate * weight * (size + penalty) is the sum over both of
            # value * (size + penalty). That is linear in the rate, the rate times the penalty, and the penalty.
            last = splits[(left[left[splits]] < 0) & (left[right[splits]] < 0)]
            leaves = np.array([left[last], right[last]])
            terms = weight[last] * size[last], weight[last], -value[leaves].sum(0), (value * size)[leaves].sum(0)
            equations.append(np.column_stack(terms) / size[last, None])
        depth = max(depth, levels)
    if not depth:
        return {}
    terms_and_sums = np.concatenate(equations)
    rate, _, penalty = np.linalg.lstsq(terms_and_sums[:, :3], terms_and_sums[:, 3], rcond=None)[0]
    least_size = float(np.concatenate(sizes).min())
    return {
        "max_depth": depth,
        "min_child_weight": _bound(np.concatenate(sizes)) or min(least_size, 1),
        "gamma": _bound(np.concatenate(gains)),
        **({"learning_rate": float(f"{rate:.3g}"), "reg_lambda": max(round(float(penalty), 2), 0)} if rate > 0 else {}),
    }


def _bound(values: Floats) -> float:
    """The least value, if so many crowd above it that a setting must have stopped them there. Otherwise 0."""
    least = float(values.min())
    if least <= 0 or np.mean(values < _NEAR_A_BOUND * least) < _SHARE_AT_A_BOUND:
        return 0.0
    digit = 10 ** np.floor(np.log10(least) - 1)
    return float(f"{np.floor(least / digit + 1e-4) * digit:.2g}")
