"""A forest with its rows, as plain values and arrays that need neither pickle nor one version of scikit-learn."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reticent.learners.erasable.arrays import COUNT
from reticent.learners.erasable.estimators import ErasableForest, ErasableForestClassifier, ErasableForestRegressor
from reticent.learners.erasable.state import ForestSettings, contents_of, keys_of, members_of, state_from


def stored_forest(forest: ErasableForest) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """For a forest that was fitted on named columns, with texts for ids."""
    assert forest._state is not None
    arrays, classes = forest._state.as_arrays(), getattr(forest, "classes_", None)
    described = {
        "parameters": forest.get_params(),
        "settings": vars(forest._settings),
        "columns": forest.feature_names_in_.tolist(),
        "kinds": forest._kinds,
        "classes": None if classes is None else classes.tolist(),
    }
    return described, arrays | {"ids": arrays["ids"].astype(bytes)}


def restored_forest(described: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> ErasableForest:
    classes = described["classes"]
    forest = (ErasableForestRegressor if classes is None else ErasableForestClassifier)(**described["parameters"])
    forest.feature_names_in_, forest.n_features_in_ = np.array(described["columns"], object), len(described["columns"])
    forest._kinds, forest._settings = list(described["kinds"]), ForestSettings(**described["settings"])
    if isinstance(forest, ErasableForestClassifier):
        forest.classes_ = np.array(classes, object if isinstance(classes[0], str) else None)
    forest._adopt(state_from({**arrays, "ids": arrays["ids"].astype(str).astype(object)}, forest._settings))
    return forest


def miscounted_trees(shipped: ErasableForest, arrays: Mapping[str, NDArray[Any]]) -> int:
    """The trees whose leaves together count other rows than those in `arrays` that belong to them."""
    contents = np.sort(contents_of(arrays["values"], arrays["targets"]))
    keys = keys_of(contents, np.arange(len(contents)) - np.searchsorted(contents, contents), shipped._settings)
    trees = enumerate(zip(shipped._trees.nodes, shipped._trees.totals, strict=True))
    return sum(
        int(totals[nodes["left"] == 0, COUNT].sum() != members_of(keys, tree, shipped._settings).sum())
        for tree, (nodes, totals) in trees
    )
