import io
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import sklearn
import skops.io
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, VotingClassifier
from sklearn.impute import KNNImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

from reticent import InputError
from reticent.estimators import load_model
from reticent.learners.inspection import stores_rows
from reticent.learners.named import NAMED

X = np.random.default_rng(0).random((90, 3))
Y = (X.sum(axis=1) > 1.5).astype(int)


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
@pytest.mark.parametrize(
    ("model", "holds_rows"),
    [
        *((named.make(), name == "knn") for name, named in NAMED.items() if name != "random-forest"),
        (HistGradientBoostingClassifier(max_iter=3), False),
        (GradientBoostingClassifier(n_estimators=3), False),
        (MLPClassifier(max_iter=3), False),
        (CalibratedClassifierCV(SVC(), cv=2), True),
        (make_pipeline(KNNImputer(), LogisticRegression()), True),
        (GridSearchCV(VotingClassifier([("a", LogisticRegression())]), {"a__C": [1, 2]}, scoring="f1"), False),
    ],
    ids=lambda value: type(value).__name__,
)
def test_usual_models_load_and_those_that_hold_rows_are_known(model, holds_rows):
    skops.io.dump(model.fit(X, Y), "m.skops")
    loaded = load_model("m.skops")
    assert (loaded.predict(X) == model.predict(X)).all()
    assert stores_rows(loaded) == holds_rows


class Marker:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize("name", ["m.pkl", "m.skops"])
def test_a_pickle_is_refused_unopened(name):
    Path(name).write_bytes(pickle.dumps(Marker()))
    with pytest.raises(InputError, match=r"pickle.*skops\.io\.dump"):
        load_model(name)
    assert not Path("unpickled").exists()


def test_an_unlisted_function_needs_the_users_trust():
    skops.io.dump(FunctionTransformer(os.path.basename), "m.skops")
    with pytest.raises(InputError, match="basename"):
        load_model("m.skops")
    assert load_model("m.skops", trusted=skops.io.get_untrusted_types(file="m.skops")).func is os.path.basename


def bent_tree(field, value):
    model = DecisionTreeClassifier().fit(X, Y)
    getattr(model.tree_, field)[0] = value
    return model


def bent_boosting():
    model = HistGradientBoostingClassifier(max_iter=2).fit(X, Y)
    model._predictors[0][0].nodes["left"][0] = 10**6
    return model


def bent_neighbours():
    model = KNeighborsClassifier().fit(X, Y)
    model._tree.get_arrays()[1][0] = 10**6
    return model


@pytest.mark.parametrize(
    "model",
    [
        bent_tree("children_left", 10**6),
        bent_tree("children_right", 0),
        bent_tree("feature", 3),
        bent_boosting(),
        bent_neighbours(),
    ],
    ids=range(5),
)
def test_a_tree_that_points_outside_itself_is_refused(model):
    skops.io.dump(model, "m.skops")
    with pytest.raises(InputError, match="points outside"):
        load_model("m.skops")


def test_a_pruned_xgboost_is_sound():
    skops.io.dump(XGBClassifier(n_estimators=5, gamma=2, tree_method="exact").fit(X, Y), "m.skops")
    assert load_model("m.skops").score(X, Y) > 0.7


def test_another_version_or_a_broken_archive_is_named():
    content = skops.io.dumps(LogisticRegression().fit(X, Y))
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile("m.skops", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(f'"{sklearn.__version__}\\"'.encode(), b'"1.0.2\\"'))
    with pytest.raises(InputError, match=r"saved with scikit-learn 1\.0\.2"):
        load_model("m.skops")
    zipfile.ZipFile("empty.skops", "w").close()
    with pytest.raises(InputError, match="can't be loaded"):
        load_model("empty.skops")
