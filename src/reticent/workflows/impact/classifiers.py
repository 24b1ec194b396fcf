"""The classifiers of the study: the paper's four, the other named ones, or the user's."""

from collections.abc import Callable
from typing import Any

from sklearn.base import is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from reticent.core import InputError
from reticent.learners.inspection import last_step
from reticent.learners.labels import AnyLabels
from reticent.learners.model_files import name_and_model
from reticent.learners.named import NAMED, model_list
from reticent.learners.recipes import seeded

# The paper gives no settings. These are scikit-learn's, made quicker where that costs no F1.
PAPERS: dict[str, Callable[[], Any]] = {
    "gradient-boosting": lambda: HistGradientBoostingClassifier(
        max_iter=50, learning_rate=0.2, max_bins=127, early_stopping=False
    ),
    "random-forest": lambda: RandomForestClassifier(40, min_samples_leaf=2),
    "logistic": lambda: LogisticRegression(max_iter=300),
    "linear-svc": lambda: LinearSVC(tol=1e-3),
}


def classifiers(given: Any, seed: int) -> dict[str, Any]:
    """Unfitted, by name. Of a pipeline only the last step is taken: the others could not read a range."""
    makers = {name: named.make for name, named in NAMED.items()} | PAPERS
    chosen = {}
    for model in model_list(given, makers) or PAPERS:
        if isinstance(model, str) and model in makers:
            name, made = model, makers[model]()
        else:
            name, own = name_and_model(model)
            made = last_step(own)
            if isinstance(made, type) or not hasattr(made, "get_params") or not is_classifier(made):
                raise InputError("model_is_no_classifier", name=name)
        while name in chosen:
            name += "'"
        chosen[name] = seeded(AnyLabels(made), seed)
    return chosen
