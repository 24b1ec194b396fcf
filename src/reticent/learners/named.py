"""The classifiers that users can ask for by name, with the settings of "Footprints of Data in a Classifier Model"."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from reticent.core import InputError, suggestion
from reticent.core.extras import need_extra
from reticent.learners.features import RowEncoder
from reticent.learners.labels import AnyLabels


@dataclass(frozen=True)
class NamedClassifier:
    make: Callable[[], Any]
    interpretability: str  # how easily a person can follow its decisions
    is_scaled: bool = True


def _xgboost() -> Any:
    return AnyLabels(need_extra("xgboost", "models", "XGBoost models").XGBClassifier(max_depth=6, min_child_weight=1))


NAMED = {
    "decision-tree": NamedClassifier(lambda: DecisionTreeClassifier(max_depth=10, max_features=5), "high"),
    "random-forest": NamedClassifier(lambda: RandomForestClassifier(max_depth=10, max_features=5), "low"),
    "xgboost": NamedClassifier(_xgboost, "low"),
    "knn": NamedClassifier(lambda: KNeighborsClassifier(5), "medium", is_scaled=False),
    "sgd": NamedClassifier(SGDClassifier, "high"),
    "adaboost": NamedClassifier(AdaBoostClassifier, "medium"),
    "naive-bayes": NamedClassifier(GaussianNB, "high"),
    "logistic": NamedClassifier(lambda: OneVsRestClassifier(LogisticRegression(max_iter=1000)), "high"),
}


def on_raw_rows(model: Any, columns: Sequence[Mapping[str, Any]], scale: bool) -> Pipeline:
    """The model behind steps that encode categories, fill gaps with the mean and standardise."""
    steps = [("rows", RowEncoder(columns)), ("gaps", SimpleImputer(keep_empty_features=True))]
    if scale:
        steps.append(("scale", StandardScaler()))
    return Pipeline([*steps, ("model", model)])


def model_list(given: Any, known: Collection[str] = NAMED) -> list[Any]:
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
