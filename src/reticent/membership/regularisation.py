"""The regularisation that an estimator has, as far as it is stronger than what the estimator already uses."""

from typing import Any

from reticent.learners.inspection import is_lightgbm, is_predictor, is_xgboost

Settings = dict[str, Any]

_XGBOOST_DEFAULTS = {"max_depth": 6, "min_child_weight": 1, "gamma": 0, "n_estimators": 100, "learning_rate": 0.3}


def stronger_settings(part: Any, variance: float) -> dict[str, list[Settings]]:
    """By defence. A split's gain is in squares of the target's unit, so a regression scales it by its `variance`."""
    if not is_predictor(part):
        return {}
    now = part.get_params(deep=False)
    if is_xgboost(part):
        now = now | {key: value for key, value in _XGBOOST_DEFAULTS.items() if now.get(key) is None}

    def up(key: str, *values: float) -> list[Settings]:
        return [{key: value} for value in values if key in now and (now[key] is None or value > now[key])]

    def down(key: str, *values: float) -> list[Settings]:
        return [{key: value} for value in values if key in now and (now[key] is None or value < now[key])]

    def gains(key: str, *values: float) -> list[Settings]:
        return up(key, *(float(f"{value * variance:.3g}") for value in values))

    def scaled(key: str, *factors: float) -> list[Settings]:
        old = now.get(key)
        if not isinstance(old, int | float) or not old:
            return []
        is_count = key.startswith(("n_", "max_"))
        values = (max(1, round(old * factor)) if is_count else float(f"{old * factor:.3g}") for factor in factors)
        return [{key: value} for value in dict.fromkeys(values) if value != old]

    is_boosted = "learning_rate" in now and "eta0" not in now
    rounds = "n_estimators" if "n_estimators" in now else "max_iter"
    leaf = "min_leaf" if "min_leaf" in now else "min_samples_leaf"
    settings = {
        "depth": down("max_depth", 16, 12, 10, 8, 7, 6, 5, 4, 3, 2, 1),
        "leaf size": up(leaf, 5, 10, 20, 30, 45, 70, 100, 150, 250, 500),
        "early stopping": scaled(rounds, 0.6, 0.4, 0.25, 0.15, 0.1, 0.05, 0.02) if is_boosted else [],
        "pruning": gains("ccp_alpha", 1e-4, 2e-4, 4e-4, 7e-4, 1e-3, 1.5e-3, 2.5e-3, 5e-3, 1e-2),
        "neighbours": scaled("n_neighbors", 2, 4, 8, 14, 24, 40),
        "penalty": scaled("C", 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4) or scaled("alpha", 3, 10, 100, 1e3, 1e4, 1e5),
    }
    if now.get("bootstrap") and "max_samples" in now and not isinstance(now["max_samples"], int):
        settings["subsampling"] = down("max_samples", 0.5, 0.3, 0.2, 0.1, 0.05, 0.03, 0.015)
    if is_xgboost(part):
        pruning = gains("gamma", 1, 2, 3, 4, 5, 6.5, 8, 11, 16, 30)
        slowly = {"subsample": min(0.5, now["subsample"] or 1), "learning_rate": round(now["learning_rate"] / 2, 4)}
        settings |= {
            "leaf size": up("min_child_weight", 5, 15, 30, 60, 100, 150, 200, 300, 500),
            "pruning": pruning,
            "subsampling": [slowly | gain for gain in pruning],
            "penalty": [slowly | {"reg_lambda": max(30, now["reg_lambda"] or 1)} | gain for gain in pruning],
        }
    if is_lightgbm(part):
        slowly = {
            "subsample": min(0.5, now["subsample"]),
            "subsample_freq": 1,
            "learning_rate": now["learning_rate"] / 2,
        }
        pruning = gains("min_split_gain", 0.5, 1, 2, 3, 4, 5, 6.5, 8, 11, 16, 30)
        settings |= {
            "depth": down("num_leaves", 64, 32, 24, 16, 12, 8, 6, 4, 3, 2),
            "leaf size": up("min_child_samples", 10, 20, 30, 45, 70, 100, 150, 250, 500),
            "pruning": pruning,
            "subsampling": [slowly | gain for gain in pruning],
            "penalty": up("reg_lambda", 3, 10, 30, 100, 300, 1000),
        }
    return settings
