"""A categorical booster's file lists values. That is a leak, whatever its predictions show."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
import skops.io
from lightgbm import LGBMClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from xgboost import XGBClassifier

import reticent
from reticent.estimators import load_model
from reticent.learners.named import NAMED
from reticent.membership.choosing import recipe_for
from reticent.membership.defences import candidate_series, with_rare_categories_pooled
from reticent.membership.options import TrainingOptions
from reticent.membership.study import read_study
from reticent.workflows.impact.models import PAPERS

BOOSTERS = [
    lambda: XGBClassifier(enable_categorical=True, n_estimators=5, max_depth=2),
    lambda: LGBMClassifier(n_estimators=5, num_leaves=4, verbose=-1),
]
OPTIONS = {"target": "y", "keep": "town", "references": 2, "seed": 0}


def towns(count=1500):
    """Most rows have a town of their own."""
    rng = np.random.default_rng(0)
    names = [f"town{n}" if n % 5 else f"city{n % 3}" for n in range(count)]
    frame = pd.DataFrame({"x": rng.normal(size=count), "town": names, "ward": rng.integers(0, 9, count)})
    return frame.assign(y=(frame["x"] + rng.normal(size=count) > 0).astype(int))


@pytest.mark.parametrize("booster", BOOSTERS)
@pytest.mark.parametrize("is_fitted", [True, False])
def test_audit_looks_the_rows_up_in_the_file(booster, is_fitted):
    training, test, model = towns()[:1000], towns()[1000:], booster()
    if is_fitted:
        model.fit(training.drop(columns="y").astype({"town": "category", "ward": "category"}), training["y"])
    found = reticent.audit(training, test=test, model=model, **OPTIONS).figures["models"][0]
    assert found["leak"] > 0.7
    assert found["stored_columns"] == ["town"]


@pytest.mark.parametrize("booster", BOOSTERS)
@pytest.mark.parametrize("kind", [str, "category"])
def test_harden_writes_no_rare_value_of_any_row(booster, kind):
    frame = towns().astype({"town": kind})
    result = reticent.harden(frame, model=booster(), max_leak=0.1, output="model.skops", **OPTIONS)
    assert result.figures["before"]["leak"] > 0.7
    with zipfile.ZipFile("model.skops") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"city1" in content
    assert b"town1" not in content
    assert json.dumps(list(b"town1"))[1:-1].replace(" ", "").encode() not in content
    model = load_model("model.skops") if isinstance(booster(), XGBClassifier) else result.model
    assert (model.predict(towns().drop(columns="y").assign(town="new")) == frame["y"]).mean() > 0.65


def test_a_saved_pipeline_with_splines_is_audited():
    frame = towns().drop(columns="town")
    model = make_pipeline(SplineTransformer(), LogisticRegression()).fit(frame[:1000][["x", "ward"]], frame["y"][:1000])
    skops.io.dump(model, "model.skops")
    result = reticent.audit(frame[:1000], test=frame[1000:], target="y", model="model.skops", references=2)
    assert result.figures["models"][0]["accuracy"] > 0.65


@pytest.mark.filterwarnings("error::FutureWarning", "error::DeprecationWarning:sklearn")
def test_no_named_model_uses_what_scikit_learn_has_deprecated():
    frame = towns(200)
    for make in [*(named.make for named in NAMED.values()), *PAPERS.values()]:
        rows = np.tile(frame[["x", "ward"]].to_numpy(), 3)
        assert make().fit(rows, frame["y"]).score(rows, frame["y"]) > 0.5


def test_a_groups_mode_does_not_make_a_rare_category_common():
    frame = towns(600).assign(town=[f"town{n // 3}" if n % 2 else "city" for n in range(600)])
    study = read_study(TrainingOptions(table=frame, target="y", keep="town"))
    pooled = with_rare_categories_pooled(recipe_for(BOOSTERS[1](), study, 0)).recipe
    grouped = candidate_series(pooled, study, 0, 1)[-1][2]
    assert set(grouped.transform(grouped.recipe, np.arange(600))["town"].dropna()) == {"city"}
