import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, QuantileTransformer
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from support import DATA, as_json, need, own_pipeline, pupils
from xgboost import XGBClassifier

import reticent
from reticent import InputError

ROWS = pupils()
TRAIN, TEST = ROWS[:1000], ROWS[1000:]


def features(frame):
    return frame.drop(columns="result")


def forest(**settings):
    return own_pipeline(RandomForestClassifier(20, random_state=0, **settings))


def trained(model, rows=TRAIN):
    return model.fit(features(rows), rows["result"])


def audit(table=ROWS, **options):
    return reticent.audit(table, **{"target": "result", "seed": 0, "references": 4} | options)


def first(result):
    return result.figures["models"][0]


def warns(result, words):
    return any(words in warning for warning in result.warnings)


@pytest.fixture
def files():
    TRAIN.to_csv("train.csv", index=False)
    TEST.to_csv("test.csv", index=False)


def test_all_eight_are_ranked_by_their_leak(cli, files):
    outcome = cli(
        "audit", "train.csv", "--target", "result", "--references", 2, "--seed", 1, "--json", "--report", "r.html"
    )
    printed = as_json(outcome)
    models = {model["name"]: model for model in printed["figures"]["models"]}
    assert outcome.code == 0
    assert sorted(models) == "adaboost decision-tree knn logistic naive-bayes random-forest sgd xgboost".split()
    assert (leaks := [model["leak"] for model in models.values()]) == sorted(leaks, reverse=True)
    assert models["xgboost"]["auc"] > 0.8 > 0.62 > models["logistic"]["auc"]
    assert all(m["vulnerability"] == pytest.approx(m["train_score"] / m["test_score"]) for m in models.values())
    assert [name for name, model in models.items() if model["stores_rows"]] == ["knn"]
    assert (printed["figures"]["training_rows"], models["knn"]["strict_leak"]) == (800, None)
    page = Path("r.html").read_text()
    assert page.count("<svg") == 2
    assert "knn stores its training rows" in page
    assert "high interpretability" in page


def test_without_its_extra_xgboost_is_skipped_with_a_warning(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    result = audit(ROWS[:300], references=0)
    assert len(result.figures["models"]) == 7
    assert warns(result, 'pip install ".[models]"')
    with pytest.raises(InputError, match='need the extra "models"'):
        audit(model="xgboost")


def test_a_fitted_model_is_measured_as_it_is_and_left_alone():
    model = trained(forest())
    before = pickle.dumps(model)
    result = audit(TRAIN, test=TEST, model=model, max_leak=0.05)
    found = first(result)
    assert pickle.dumps(model) == before
    assert found["test_score"] == model.score(features(TEST), TEST["result"])
    assert found["train_score"] == model.score(features(TRAIN), TRAIN["result"])
    assert found["leak"] == max(test["leak"] for test in found["tests"]) > 0.2
    assert [test["name"] for test in found["tests"]] == ["loss", "rmia", "lira", "rmia-trees"]
    assert (result.ok, result.checks[0].measured, len(result.warnings)) == (False, found["leak_interval"][1], 1)
    assert warns(result, "With only 4 reference models")


def test_the_most_exposed_rows_are_the_ones_that_break_the_pattern():
    rows = pupils(noise=0)
    odd = rows.index[(rows["hours"] > 14) & (rows["sleep"] > 7) & (rows.index < 1000)][::4][:8]
    rows.loc[odd, "result"] = "fail"
    result = audit(rows[:1000], test=rows[1000:], model=forest(), references=8)
    assert len(set(odd + 1) & set(first(result)["exposed_rows"])) >= 6


def test_a_model_that_saw_none_of_the_rows_raises_no_alarm_and_passes_no_gate():
    result = audit(TRAIN, test=TEST, model=trained(forest(), pupils(seed=5)), max_leak=0.2)
    low, high = first(result)["auc_interval"]
    assert low < 0.5 < high < 0.58
    assert warns(result, "probably not its exact training rows")
    assert (result.ok, result.checks[0].measured) == (False, None)


@pytest.mark.parametrize(
    ("table", "test", "words"), [(TEST, TRAIN, "swapped"), (ROWS, TEST, "also in the training table")]
)
def test_the_wrong_rows_never_pass(table, test, words):
    result = audit(table, test=test, model=trained(forest()), max_leak=1.0)
    assert warns(result, words)
    assert not result.ok


def test_a_shift_between_the_tables_is_named():
    result = audit(TRAIN, test=TEST.assign(hours=TEST["hours"] + 1.5), model="naive-bayes")
    assert warns(result, "differ in distribution, in 'hours'.")


@pytest.mark.parametrize(("limit", "code"), [(0.1, 0), (0.01, 1)])
def test_the_gate_sets_the_exit_code_and_still_writes_the_report(cli, files, limit, code):
    job = ["audit", "train.csv", "--target", "result", "--model", "logistic", "--seed", 0, "--report", "r.html"]
    assert cli(*job, "--max-leak", limit).code == code
    assert Path("r.html").exists()


def test_too_few_rows_give_no_leak_and_fail_the_gate():
    result = audit(ROWS[:200], model="logistic", max_leak=1.0)
    assert (first(result)["leak"], result.ok) == (None, False)
    assert "too few rows" in repr(result)
    assert "not measured" in result.save("r.html").read_text()


class Spy(ClassifierMixin, BaseEstimator):
    """It has neither probabilities nor a seed, and notes the rows of each fit."""

    seen = []  # noqa: RUF012

    def fit(self, X, y):
        self.seen.append(X["who"].tolist())
        self.classes_, self.known_ = np.unique(y), dict(zip(X["who"], y, strict=True))
        return self

    def predict(self, X):
        return np.array([self.known_.get(who, "fail") for who in X["who"]])


def test_a_persons_rows_stay_together_in_every_fit():
    rows = pupils(700).assign(who=np.arange(700)).sample(2100, replace=True, random_state=0)
    Spy.seen.clear()
    result = audit(rows, model=Spy(), person="who", keep="who")
    sizes = rows["who"].value_counts()
    assert len(Spy.seen[1:]) == 5
    assert all(pd.Series(seen).value_counts().eq(sizes[list(set(seen))].sort_index()).all() for seen in Spy.seen[1:])
    assert first(result)["auc"] > 0.7
    assert "person" in [test["name"] for test in first(result)["tests"]]


def test_identifiers_are_pointed_out_and_can_be_dropped():
    rows = ROWS.assign(pupil_id=np.arange(len(ROWS)) // 2)
    result = audit(rows, model="naive-bayes", max_leak=1.0)
    assert not result.ok
    assert warns(result, "drop='pupil_id'")
    assert warns(result, "person='pupil_id'")
    assert first(audit(rows, model="naive-bayes", drop="pupil_id"))["auc"] == first(audit(model="naive-bayes"))["auc"]


def test_a_large_leak_is_called_one_even_where_its_lower_end_is_unsure():
    result = audit(model=forest())
    assert first(result)["leak_interval"][0] == 0
    assert "RandomForestClassifier gives away who trained it" in repr(result)


def test_a_memorised_rare_class_is_part_of_the_verdict():
    rows = pupils(3000).assign(result=np.where(np.random.default_rng(0).random(3000) < 0.015, "ill", "well"))
    result = audit(rows, model=own_pipeline(DecisionTreeClassifier()), max_leak=0.1)
    assert "gives away more in some classes than overall: 'ill' (AUC" in repr(result).split("Leak  ")[0]


@pytest.mark.parametrize("step", [OneHotEncoder(), QuantileTransformer()])
def test_values_that_a_step_stores_count_as_a_leak(step):
    rows = ROWS.assign(pay=np.random.default_rng(0).integers(10**6, size=len(ROWS)))
    model = make_pipeline(make_column_transformer((step, ["pay"]), ("passthrough", ["hours"])), DummyClassifier())
    result = audit(rows[:1000], test=rows[1000:], model=model, max_leak=0.1)
    assert (first(result)["stored_columns"], result.ok) == (["pay"], False)
    assert first(result)["leak"] > 0.9


def test_a_single_tree_gets_more_references():
    found = audit(model="decision-tree,naive-bayes", references=None).figures["models"]
    assert {model["name"]: model["references"] for model in found} == {"decision-tree": 48, "naive-bayes": 8}


def test_imbalanced_classes_are_scored_by_average_precision():
    rows = ROWS.assign(result=np.where((ROWS["hours"] > 12) & (ROWS["result"] == "pass"), "top", "zrest"))
    model = trained(own_pipeline(LogisticRegression()), rows[:1000])
    result = audit(rows[:1000], test=rows[1000:], model=model)
    expected = average_precision_score(rows["result"][1000:] == "top", model.predict_proba(rows[1000:])[:, 0])
    assert (result.figures["metric"], result.figures["minority_class"]) == ("average_precision", "top")
    assert first(result)["test_score"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [
        own_pipeline(SVC(C=50, gamma=5)),
        own_pipeline(XGBClassifier(n_estimators=30, early_stopping_rounds=3)),
        XGBClassifier(n_estimators=30, enable_categorical=True),
        HistGradientBoostingClassifier(max_iter=20, learning_rate=0.5),
        ExtraTreesClassifier(10, n_jobs=-1, verbose=1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_unfitted_models_of_every_kind_show_their_leak(model, capsys):
    assert first(audit(model=model))["auc"] > 0.7
    assert capsys.readouterr().out == ""


def test_a_fitted_xgboost_with_numbered_classes_and_early_stopping():
    train, test = (part.drop(columns="school") for part in (TRAIN, TEST))
    check = [(features(test), test["result"] == "pass")]
    model = XGBClassifier(early_stopping_rounds=3).fit(
        features(train), train["result"] == "pass", eval_set=check, verbose=0
    )
    result = audit(train, test=test, model=model)
    assert first(result)["test_score"] == model.score(*check[0])
    assert first(result)["doubt"] is None
    assert warns(result, "0 for 'fail', 1 for 'pass'")


def test_a_search_is_copied_with_its_best_settings_and_unnamed_columns_work():
    train, test = (part[["hours", "walk", "result"]] for part in (TRAIN, TEST))
    model = GridSearchCV(DecisionTreeClassifier(), {"min_samples_leaf": [1, 2]}, cv=2)
    model.fit(features(train).to_numpy(), train["result"])
    assert first(audit(pl.from_pandas(train), test=pl.from_pandas(test), model=model))["auc"] > 0.65
    with pytest.raises(InputError, match="trained on 2 unnamed columns, but the table has 4"):
        audit(TRAIN, test=TEST, model=model)


def test_a_frozen_model_has_no_references_and_is_called_weak():
    model = trained(CalibratedClassifierCV(FrozenEstimator(trained(forest()))))
    result = audit(TRAIN, test=TEST, model=model, max_leak=1.0)
    assert (first(result)["weak"], result.ok) == (True, False)


def test_a_skops_file_gives_what_the_object_gives(cli, files):
    skops.io.dump(model := trained(forest()), "model.skops")
    job = ["audit", "train.csv", "--target", "result", "--model", "model.skops", "--seed", 0, "--references", 4]
    found = as_json(cli(*job, "--test", "test.csv", "--json"))["figures"]["models"][0]
    assert found == first(audit(TRAIN, test=TEST, model=model)) | {"name": "model.skops"}
    assert "already fitted" in cli(*job).err
    assert "inputs are never changed" in cli(*job, "--report", "model.skops", "--overwrite").err


def test_the_seed_alone_decides_the_result():
    assert audit(model="decision-tree,sgd", jobs=1).figures == audit(model=["decision-tree", "sgd"], jobs=3).figures
    assert audit(model="decision-tree").figures != audit(model="decision-tree", seed=1).figures


def test_obfuscation_gives_the_papers_two_figures():
    result = audit(model=own_pipeline(DecisionTreeClassifier()), obfuscate="hamming")
    plain, hidden = sorted(result.figures["models"], key=lambda model: model["name"])
    assert hidden["vulnerability_change"] == pytest.approx(1 - hidden["vulnerability"] / plain["vulnerability"])
    ratios = plain["vulnerability"] / hidden["vulnerability"], hidden["test_score"] / plain["test_score"]
    assert hidden["tradeoff"] == pytest.approx(ratios[0] * ratios[1])
    assert hidden["vulnerability"] < 1.15 < plain["vulnerability"]
    assert hidden["test_score"] > result.figures["baseline"] + 0.08


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"table": ROWS.assign(result="pass")}, "single class, 'pass'"),
        ({"table": ROWS.assign(result=["odd", *ROWS["result"][1:]])}, "only one row: 'odd'"),
        ({"target": "hours"}, "logistic predicts classes, but 'hours' is taken as a regression"),
        ({"target": "school"}, r"row \d+: target= column 'school' has a missing label"),
        ({"table": ROWS[:12]}, "only 12 rows"),
        ({"model": "random_forest"}, "Did you mean 'random-forest'"),
        ({"model": LinearRegression()}, "LinearRegression predicts amounts"),
        ({"model": RidgeClassifier(alpha=-1)}, "can't be trained.*alpha"),
        ({"max_leak": 5}, "such as 0.05"),
        ({"predictions": [0.5]}, "needs predictions= for the training table"),
        ({"test": TEST, "predictions": [0.5], "test_predictions": [0.5]}, "stands in for the model"),
        ({"references": 3}, "must be even"),
        ({"test": TEST.drop(columns="walk")}, "no column 'walk'"),
        ({"test": TEST.assign(result=TEST["result"] + ".")}, "labels 'fail.' and 'pass.'"),
        ({"table": ROWS.assign(who=range(1500)), "test": TEST.assign(who=range(500)), "person": "who"}, "in both"),
    ],
)
def test_bad_input_is_explained(change, message):
    with pytest.raises(InputError, match=message):
        audit(**{"model": "logistic"} | change)


@pytest.mark.parametrize(
    "options",
    [
        {"model": "naive-bayes,logistic", "obfuscate": "lsh", "max_leak": 0.5},
        {"table": TRAIN, "test": TEST, "predictions": np.full(1000, 0.5), "test_predictions": np.full(500, 0.5)},
    ],
)
def test_the_result_survives_pickle(options):
    result = audit(**options)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.to_dict(), copy.table) == (result.to_dict(), None)
    assert "the most revealing first" in copy.save("r.html").read_text()


def test_on_body_the_forest_is_found_and_logistic_regression_is_not():
    table = need(DATA / "footprints" / "bodyPerformance.csv", "the Body table")
    trees, line = reticent.audit(table, target="class", model="logistic,random-forest", seed=1).figures["models"]
    assert trees["auc"] >= 0.84
    assert trees["leak"] >= 0.22
    assert trees["vulnerability"] == pytest.approx(1.17, abs=0.06)
    assert line["auc"] < 0.55
