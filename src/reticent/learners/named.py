"""The models that users can ask for by name."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.impute import SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from reticent.core import InputError, Option, suggestion
from reticent.core.extras import need_extra
from reticent.learners.erasable.estimators import ErasableForest, ErasableForestClassifier, ErasableForestRegressor
from reticent.learners.features import RowEncoder, RowReader, column_specs, steady_column_specs
from reticent.learners.labels import AnyLabels
from reticent.learners.target import Target
from reticent.tables.table import Table

ERASABLE = "erasable-forest"
_TREE = {"max_depth": 10, "max_features": 5}
_BOOSTED = {"max_depth": 6, "min_child_weight": 1}


@dataclass(frozen=True)
class NamedModel:
    make: Callable[[], Any] | None  # the classifier
    make_regressor: Callable[[], Any] | None
    interpretability: str  # how easily a person can follow its decisions
    is_scaled: bool = True


def _xgboost() -> Any:
    return need_extra("xgboost", "models", "XGBoost models")


def _logistic() -> Any:
    return linear_model.LogisticRegression(max_iter=1000)


# The eight of "Footprints of Data in a Classifier Model", with its settings.
NAMED = {
    "decision-tree": NamedModel(
        lambda: tree.DecisionTreeClassifier(**_TREE), lambda: tree.DecisionTreeRegressor(**_TREE), "high"
    ),
    "random-forest": NamedModel(
        lambda: ensemble.RandomForestClassifier(**_TREE), lambda: ensemble.RandomForestRegressor(**_TREE), "low"
    ),
    "xgboost": NamedModel(
        lambda: AnyLabels(_xgboost().XGBClassifier(**_BOOSTED)), lambda: _xgboost().XGBRegressor(**_BOOSTED), "low"
    ),
    "knn": NamedModel(neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor, "medium", is_scaled=False),
    "sgd": NamedModel(linear_model.SGDClassifier, linear_model.SGDRegressor, "high"),
    "adaboost": NamedModel(ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor, "medium"),
    "naive-bayes": NamedModel(GaussianNB, None, "high"),
    "logistic": NamedModel(lambda: OneVsRestClassifier(_logistic()), None, "high"),
}
KNOWN = NAMED | {
    "ridge": NamedModel(None, linear_model.Ridge, "high"),
    "gradient-boosting": NamedModel(
        ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor, "low"
    ),
    "linear-svc": NamedModel(svm.LinearSVC, None, "high"),
    ERASABLE: NamedModel(ErasableForestClassifier, ErasableForestRegressor, "low"),
}


def usual_names(target: Target) -> list[str]:
    """Those that an audit compares unless it is told which."""
    if not target.is_regression:
        return list(NAMED)
    return [*(name for name, named in NAMED.items() if named.make_regressor), "ridge"]


def bare_model(name: str, target: Target) -> Any:
    make = KNOWN[name].make_regressor if target.is_regression else KNOWN[name].make
    if make is None:
        raise other_task(name, target)
    if name == "logistic" and target.weights is not None:  # one against the rest does not pass weights on
        return _logistic()
    return make()


def other_task(name: str, target: Target) -> InputError:
    kind, other = ("classes", "classification") if target.is_regression else ("amounts", "regression")
    return InputError(
        "model_of_other_task", name=name, kind=kind, column=target.name, task=target.task, other=Option("task", other)
    )


def named_model(name: str, table: Table, features: Sequence[str], target: Target) -> Pipeline:
    """Unfitted, behind the steps that read raw rows."""
    model = bare_model(name, target)
    if isinstance(model, ErasableForest):  # an encoding would keep a trace of the rows that it was fitted on
        return Pipeline([("rows", RowReader(steady_column_specs(table, features))), ("model", model)])
    return on_raw_rows(model, column_specs(table, features), KNOWN[name].is_scaled)


def on_raw_rows(model: Any, columns: Sequence[Mapping[str, Any]], scale: bool) -> Pipeline:
    """The model behind steps that encode categories, fill gaps with the mean and standardise."""
    steps = [("rows", RowEncoder(columns)), ("gaps", SimpleImputer(keep_empty_features=True))]
    if scale:
        steps.append(("scale", StandardScaler()))
    return Pipeline([*steps, ("model", model)])


def model_list(given: Any, known: Collection[str] = KNOWN) -> list[Any]:
    """Names, paths and objects. Names may stand in one text, with commas between."""
    if given is None:
        return []
    models: list[Any] = []
    for item in given if isinstance(given, list | tuple) else [given]:
        is_names = isinstance(item, str) and "," in item and not Path(item).exists()
        for part in [name.strip() for name in item.split(",")] if is_names else [item]:
            if isinstance(part, str) and part not in known and not Path(part).suffix and not Path(part).exists():
                raise InputError("unknown_model", name=part, advice=suggestion(part, known))
            if not isinstance(part, str) or part not in [model for model in models if isinstance(model, str)]:
                models.append(part)
    return models
