"""An unfitted copy of the user's model that trains as the model was trained, on any subset of the rows."""

from typing import Any

from sklearn.base import clone, is_classifier

from reticent.learners.boosters.lightgbm_models import FittedLightGBM, lightgbm_as_trained
from reticent.learners.inspection import (
    is_fitted,
    is_lightgbm,
    is_xgboost,
    last_step,
    parts,
    with_last_step,
    with_settings,
)
from reticent.learners.labels import AnyLabels

_FOR_UNKNOWN_VALUES: dict[str, dict[str, Any]] = {
    "OneHotEncoder": {"handle_unknown": "ignore"},
    "OrdinalEncoder": {"handle_unknown": "use_encoded_value", "unknown_value": -1},
}


def refittable(model: Any) -> Any:
    """`fit(rows, outcomes)` trains it, silently and on one core."""
    copy = with_settings(_as_trained(model), _for_subsets)
    inner = [last_step(copy), *parts(last_step(copy)).values()]
    if isinstance(inner[0], AnyLabels) or not any(map(is_xgboost, inner)) or not is_classifier(copy):
        return copy
    return with_last_step(copy, lambda last: [("model", AnyLabels(last))])


def _as_trained(model: Any) -> Any:
    """With the settings that a search or early stopping arrived at."""
    if hasattr(model, "best_estimator_"):
        return _as_trained(model.best_estimator_)
    if last_step(model) is not model:
        return with_last_step(model, lambda last: [("model", _as_trained(last))])
    if is_lightgbm(model) or isinstance(model, FittedLightGBM):
        return lightgbm_as_trained(model)
    if is_xgboost(model) and is_fitted(model):
        rounds = getattr(model, "best_iteration", model.get_booster().num_boosted_rounds() - 1) + 1
        return model if rounds == model.get_num_boosting_rounds() else clone(model).set_params(n_estimators=rounds)
    if hasattr(model, "do_early_stopping_"):  # "auto" goes by the number of rows, and a subset has fewer
        return clone(model).set_params(early_stopping=bool(model.do_early_stopping_))
    return model


def _for_subsets(part: Any) -> dict[str, Any]:
    settings, kind = part.get_params(deep=False), type(part).__name__
    chosen: dict[str, Any] = {"n_jobs": 1} if settings.get("n_jobs") not in (None, 1) else {}
    if is_lightgbm(part):  # it takes every core, and talks, unless told not to
        chosen |= {"n_jobs": 1, "verbose": -1}
    elif (settings.get("verbose") or 0) > 0:
        chosen["verbose"] = type(settings["verbose"])(0)
    if is_xgboost(part):  # its early stopping needs rows of its own
        chosen |= {"early_stopping_rounds": None, "callbacks": None}
    if settings.get("handle_unknown") == "error":  # a subset lacks some rare values
        chosen |= _FOR_UNKNOWN_VALUES.get(kind, {})
    return chosen
