"""The models of the study: the paper's four, the other named ones, or the user's."""

from collections.abc import Callable, Sequence
from typing import Any

from sklearn import ensemble
from sklearn.base import is_regressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from reticent.learners.boosters.lightgbm_models import FittedLightGBM
from reticent.learners.given import OwnModel
from reticent.learners.inspection import is_lightgbm, last_step
from reticent.learners.labels import AnyLabels
from reticent.learners.named import bare_model, other_task
from reticent.learners.recipes import seeded
from reticent.learners.retraining import refittable
from reticent.learners.target import Target

# The paper gives no settings. These are scikit-learn's, made quicker where that costs no F1.
_BOOSTING = {"max_iter": 50, "learning_rate": 0.2, "max_bins": 127, "early_stopping": False}
PAPERS: dict[str, Callable[[], Any]] = {
    "gradient-boosting": lambda: ensemble.HistGradientBoostingClassifier(**_BOOSTING),
    "random-forest": lambda: ensemble.RandomForestClassifier(40, min_samples_leaf=2),
    "logistic": lambda: LogisticRegression(max_iter=300),
    "linear-svc": lambda: LinearSVC(tol=1e-3),
}
REGRESSORS: dict[str, Callable[[], Any]] = {
    "gradient-boosting": lambda: ensemble.HistGradientBoostingRegressor(**_BOOSTING),
    "random-forest": lambda: ensemble.RandomForestRegressor(40, min_samples_leaf=5, max_features=0.33),
    "ridge": Ridge,
}


def study_models(given: Sequence[str | OwnModel], target: Target, seed: int) -> dict[str, Any]:
    """Unfitted, by name. Of a pipeline only the last step is taken: the others could not read a range."""
    usual, chosen = REGRESSORS if target.is_regression else PAPERS, {}
    for model in given or usual:
        if isinstance(model, str):
            name, made = model, usual[model]() if model in usual else bare_model(model, target)
        else:
            name, made = model.name, last_step(model.model)
            if is_regressor(made) != target.is_regression:
                raise other_task(name, target)
            if is_lightgbm(made) or isinstance(made, FittedLightGBM):
                made = refittable(made)
        while name in chosen:
            name += "'"
        chosen[name] = seeded(made if target.is_regression else AnyLabels(made), seed)
    return chosen
