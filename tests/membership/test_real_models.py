"""Models as engineers train and save them: boosters' own files, early stopping, weights, and their own metrics."""

import re
from pathlib import Path

import lightgbm
import numpy as np
import pytest
import skops.io
import xgboost
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import SGDClassifier
from sklearn.tree import DecisionTreeClassifier
from support import as_json, marks, own_pipeline, pupils

import reticent
from reticent import InputError
from reticent.learners.given import opened
from reticent.learners.retraining import refittable

pytestmark = pytest.mark.usefixtures("without_charts")
QUIET = {"verbose": -1, "num_threads": 1}


def split(make=pupils, count=1600):
    """Saved as train.csv and test.csv. Gives the training rows as a booster takes them, and their outcomes."""
    table = make(count).rename(columns={"walk": "walk to school"})
    table[: count // 2].to_csv("train.csv", index=False)
    table[count // 2 :].to_csv("test.csv", index=False)
    rows = table[: count // 2].astype({"school": "category"})
    return rows.iloc[:, :-1], rows["mark"] if make is marks else (rows["result"] == "pass").astype(int)


def audited(model, target="result", **options):
    given = {"test": "test.csv", "references": 4, "seed": 0} | options
    return reticent.audit("train.csv", target=target, model=model, **given).figures["models"][0]


@pytest.mark.parametrize(("make", "objective"), [(pupils, "binary"), (marks, "regression")])
def test_lightgbms_file_gives_back_its_training(make, objective):
    rows, outcomes = split(make)
    settings = {"objective": objective, "min_data_in_leaf": 4, "bagging_fraction": 0.7, "bagging_freq": 1, "eta": 0.2}
    booster = lightgbm.train(settings | QUIET | {"seed": 5}, lightgbm.Dataset(rows, outcomes), 30)
    booster.save_model("model.txt")
    again = refittable(opened("model.txt").model).fit(rows, outcomes)
    assert np.allclose(again.booster_.predict(rows), booster.predict(rows))
    found = audited("model.txt", target=make(1).columns[-1])
    assert (found["auc"] > 0.65, found["doubt"]) == (True, None)
    assert audited(booster, target=make(1).columns[-1])["auc"] == found["auc"]


@pytest.mark.parametrize(
    ("make", "objective", "name"), [(pupils, "binary:logistic", "m.json"), (marks, "reg:squarederror", "m.ubj")]
)
def test_xgboosts_file_shows_its_settings(make, objective, name):
    rows, outcomes = split(make)
    settings = {"objective": objective, "max_depth": 8, "eta": 0.15, "lambda": 2.5, "min_child_weight": 2, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(rows, outcomes, enable_categorical=True), 40)
    booster.save_model(name)
    for given in (name, booster):
        shown = opened(given).model.get_params()
        keys = ("n_estimators", "max_depth", "learning_rate", "reg_lambda", "min_child_weight", "gamma")
        assert [shown[key] for key in keys] == pytest.approx([40, 8, 0.15, 2.5, 2, 0], abs=0.02)
    found = audited(name, target=make(1).columns[-1])
    assert (found["auc"] > 0.6, found["doubt"]) == (True, None)


def test_a_model_trained_on_an_array_takes_the_columns_in_their_order():
    rows, outcomes = split()
    lightgbm.LGBMClassifier(n_estimators=20, **QUIET).fit(rows.iloc[:, :3].to_numpy(), outcomes).booster_.save_model(
        "m.txt"
    )
    assert audited("m.txt", drop="school")["accuracy"] > 0.6


@pytest.mark.parametrize("stopping", ["callback", "setting"])
def test_references_stop_where_lightgbm_stopped(stopping):
    rows, outcomes = split()
    other = pupils(300, seed=9).rename(columns={"walk": "walk to school"}).astype({"school": "category"})
    validation = [(other.iloc[:, :-1], (other["result"] == "pass").astype(int))]
    settings = {"early_stopping_round": 5, "num_iterations": 900} if stopping == "setting" else {"n_estimators": 900}
    callbacks = [lightgbm.early_stopping(5, verbose=False)] if stopping == "callback" else []
    stopped = lightgbm.LGBMClassifier(**settings, **QUIET).fit(rows, outcomes, eval_set=validation, callbacks=callbacks)
    plain = lightgbm.LGBMClassifier(n_estimators=stopped.best_iteration_, **QUIET).fit(rows, outcomes)
    assert stopped.best_iteration_ < 100
    assert audited(stopped) == audited(plain)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (r"(?s)Tree=3.*", ""),
        (r"left_child=\S+", "left_child=0"),
        (r"split_feature=\d", "split_feature=99"),
        ("leaf_value=.*", ""),
    ],
)
def test_a_damaged_lightgbm_file_is_refused(old, new):
    rows, outcomes = split()
    text = lightgbm.train({"objective": "binary"} | QUIET, lightgbm.Dataset(rows, outcomes), 5).model_to_string()
    Path("model.txt").write_text(re.sub(old, new, text, count=1))
    with pytest.raises(InputError, match=r"model\.txt"):
        audited("model.txt")


def test_settings_that_name_files_or_machines_are_not_taken_from_a_file():
    rows, outcomes = split()
    text = lightgbm.train({"objective": "binary"} | QUIET, lightgbm.Dataset(rows, outcomes), 2).model_to_string()
    Path("model.txt").write_text(text.replace("[forcedsplits_filename: ]", "[forcedsplits_filename: splits.json]"))
    model = opened("model.txt").model
    assert model.booster.params["forcedsplits_filename"] == "splits.json"
    assert "forcedsplits_filename" not in refittable(model).get_params()


def test_trust_opens_a_skops_file_with_other_types(cli):
    rows, outcomes = split()
    skops.io.dump(lightgbm.LGBMClassifier(n_estimators=5, **QUIET).fit(rows, outcomes), "m.skops")
    command = ["audit", "train.csv", "--target", "result", "--test", "test.csv", "--model", "m.skops", "--json"]
    refused = cli(*command)
    assert (refused.code, "--trust" in refused.out + refused.err) == (2, True)
    types = ",".join(skops.io.get_untrusted_types(file="m.skops"))
    assert as_json(cli(*command, "--trust", types))["figures"]["models"][0]["references"] == 8


def test_weights_are_honoured_and_their_absence_is_a_doubt():
    table = pupils(1600).assign(weight=np.random.default_rng(1).choice([0.05, 20], 1600))
    table[:800].to_csv("train.csv", index=False)
    table[800:].to_csv("test.csv", index=False)
    model = own_pipeline(RandomForestClassifier(30, max_depth=7, random_state=0))
    model.fit(
        table[:800].iloc[:, :4], table["result"][:800], randomforestclassifier__sample_weight=table["weight"][:800]
    )
    assert audited(model, sample_weight="weight")["doubt"] is None
    unweighted = reticent.audit("train.csv", target="result", model=model, test="test.csv", max_leak=0.9, seed=0)
    assert (unweighted.ok, "sample_weight" in unweighted.figures["models"][0]["doubt"]) == (False, True)


@pytest.mark.parametrize("model", ["logistic", "xgboost"])
def test_named_models_take_weights(model):
    table = pupils(600).assign(weight=lambda rows: np.where(rows["result"] == "pass", 1000, 0.001))
    found = reticent.audit(table, target="result", model=model, sample_weight="weight", references=0, seed=0)
    assert [each["recall"] for each in found.figures["models"][0]["classes"]] == [0, 1]


@pytest.mark.parametrize(
    ("weight", "model", "problem"),
    [(-1, "sgd", "not_a_weight"), (None, "sgd", "not_a_weight"), (1, "knn", "model_takes_no_weights")],
)
def test_bad_weights_are_named(weight, model, problem):
    with pytest.raises(InputError) as error:
        reticent.audit(pupils(100).assign(w=[weight] + [2] * 99), target="result", model=model, sample_weight="w")
    assert error.value.id == problem


@pytest.mark.parametrize(
    "kind", [SGDClassifier, DecisionTreeClassifier, lambda **seed: RandomForestClassifier(10, **seed)]
)
def test_the_luck_of_an_unknown_seed_is_no_doubt(kind):
    table = pupils(1000)
    for seed in range(4):
        model = own_pipeline(kind(random_state=seed + 10)).fit(table[:600].iloc[:, :-1], table["result"][:600])
        model[-1].random_state = None
        found = reticent.audit(table[:600], target="result", model=model, test=table[600:], references=0, seed=seed)
        assert found.figures["models"][0]["doubt"] is None


def rare_failures(count=2500):
    table = pupils(count, noise=0.1)
    return table[(table["result"] == "pass") | (np.arange(count) % 2 == 0)]


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("roc-auc", lambda y, p: metrics.roc_auc_score(y, p)),
        ("average_precision", lambda y, p: metrics.average_precision_score(y, p)),
        ("F1", lambda y, p: metrics.f1_score(y, p > 0.5)),
        ("recall", lambda y, p: metrics.recall_score(y, p > 0.5)),
        ("log-loss", lambda y, p: metrics.log_loss(y, p)),
        ("balanced_accuracy", lambda y, p: metrics.balanced_accuracy_score(y, p > 0.5)),
        (metrics.make_scorer(metrics.matthews_corrcoef), lambda y, p: metrics.matthews_corrcoef(y, p > 0.5)),
    ],
)
def test_harden_scores_by_the_chosen_metric(metric, expected, monkeypatch):
    monkeypatch.setattr("reticent.membership.harden.candidate_series", lambda *arguments: [])
    training, test = rare_failures()[:1200], rare_failures()[1200:]
    options = {"model": "logistic", "max_leak": 0.3, "references": 2, "seed": 0}
    result = reticent.harden(training, target="result", test=test, metric=metric, **options)
    score = expected(test["result"] == "fail", result.model.predict_proba(test)[:, 0])
    assert result.figures["chosen"]["test_score"] == pytest.approx(score)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"metric": "rocauc"}, "unknown_metric"),
        ({"metric": "rmse"}, "metric_of_other_task"),
        ({"positive": "pass"}, "positive_needs_metric"),
        ({"metric": "f1", "positive": "passed"}, "unknown_positive"),
        ({"metric": "log-loss", "model": "sgd"}, "model_raised_error"),
    ],
)
def test_a_bad_metric_is_named(options, problem):
    with pytest.raises(InputError) as error:
        reticent.harden(pupils(800), **{"target": "result", "model": "logistic", "max_leak": 0.3} | options)
    assert error.value.id == problem


def test_harden_combines_defences_and_shows_each_classs_recall():
    training, test = rare_failures(4000)[:2000], rare_failures(4000)[2000:]
    model = lightgbm.LGBMClassifier(n_estimators=25, learning_rate=0.5, min_child_samples=2)
    result = reticent.harden(training, target="result", test=test, model=model, max_leak=0.06, references=2, seed=0)
    pairs = [each for each in result.figures["candidates"] if " and " in each["defence"]]
    assert pairs
    assert all(len(each["settings"]) > 1 for each in pairs)
    predicted = result.model.predict(test.iloc[:, :-1])
    recalls = [each["recall"] for each in result.figures["chosen"]["classes"]]
    assert recalls == pytest.approx(metrics.recall_score(test["result"], predicted, average=None))
    assert "Recall" in repr(result)


def test_a_fall_in_recall_is_a_warning(monkeypatch):
    def one_weak_step(part, variance):
        return {"leaf size": [{"min_samples_leaf": 400}]} if hasattr(part, "min_samples_leaf") else {}

    monkeypatch.setattr("reticent.membership.defences.stronger_settings", one_weak_step)
    monkeypatch.setattr("reticent.membership.defences._GROUP_SIZES", (400,))
    monkeypatch.setattr("reticent.membership.defences.takes_encodings", lambda recipe: False)
    model = RandomForestClassifier(10)
    result = reticent.harden(rare_failures(), target="result", model=model, max_leak=0.1, references=2, seed=0)
    assert any("finds fewer rows of 'fail'" in warning for warning in result.warnings)
