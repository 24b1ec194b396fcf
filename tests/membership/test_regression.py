from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score, root_mean_squared_error
from support import as_json, marks, own_pipeline, pupils

import reticent
from reticent import InputError
from reticent.estimators import ErasableForestRegressor, load_model

pytestmark = pytest.mark.usefixtures("without_charts")


def audited(table, **options):
    return reticent.audit(table, target="mark", seed=0, **options).figures["models"][0]


def test_an_unpruned_forest_leaks_and_a_ridge_model_does_not():
    forest = audited(marks(), model=RandomForestRegressor(30))
    assert {test["name"] for test in forest["tests"] if test["auc"] > 0.75} >= {"rmia", "lira", "rmia-trees"}
    assert forest["vulnerability"] > 1.2
    assert audited(marks(), model="ridge")["auc"] <= 0.55


def test_a_fitted_models_scores_are_scikit_learns():
    training, test = marks()[:1000], marks()[1000:]
    model = own_pipeline(RandomForestRegressor(20)).fit(training.drop(columns="mark"), training["mark"])
    found = audited(training, model=model, test=test)
    assert found["test_score"] == pytest.approx(r2_score(test["mark"], model.predict(test)))
    assert found["rmse"] == pytest.approx(root_mean_squared_error(test["mark"], model.predict(test)))
    assert (found["accuracy"], found["classes"], found["doubt"]) == (None, [], None)


def test_the_unit_of_the_target_changes_nothing():
    small, large = (audited(marks(600).eval(f"mark = mark * {unit}"), model="knn") for unit in (2.0**-20, 2.0**20))
    assert small["auc"] == pytest.approx(large["auc"])


def test_the_command_line_compares_regressors(cli):
    marks(600).to_csv("in.csv", index=False)
    figures = as_json(cli("audit", "in.csv", "--target", "mark", "--references", 2, "--json", "--report", "r.html"))[
        "figures"
    ]
    assert (figures["task"], figures["metric"]) == ("regression", "r2")
    assert {"ridge", "xgboost", "sgd"} <= {model["name"] for model in figures["models"]}
    assert min(model["test_score"] for model in figures["models"]) > 0.2
    assert "ccuracy" not in Path("r.html").read_text(encoding="utf-8")


def test_few_whole_numbers_stay_classes_unless_the_task_or_the_model_says_otherwise():
    table = marks(600).assign(mark=lambda rows: rows["mark"].rank() // 50)[lambda rows: rows["mark"] < 12]

    def run(**options):
        return reticent.audit(table, target="mark", references=0, seed=0, **{"model": "knn"} | options)

    assert run().figures["task"] == "classification"
    assert any("task='regression'" in warning for warning in run().warnings)
    assert {run(**given).figures["task"] for given in ({"task": "regression"}, {"model": Ridge()})} == {"regression"}
    many = marks(600).assign(mark=np.arange(600) % 60)
    assert len(audited(many, model="naive-bayes", task="classification", references=0)["classes"]) == 60


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"target": "school", "task": "regression", "drop": "sleep"}, "regression_needs_numbers"),
        ({"model": RandomForestClassifier()}, "model_of_other_task"),
        ({"model": "ridge", "target": "school"}, "model_of_other_task"),
        ({"target": "huge"}, "target_too_large"),
    ],
)
def test_bad_input_is_named(options, problem):
    table = marks(100).dropna().assign(huge=lambda rows: rows["mark"] * 1e200)
    with pytest.raises(InputError) as error:
        reticent.audit(table, **{"target": "mark", "model": "knn"} | options)
    assert error.value.id == problem


def test_files_of_predicted_amounts():
    table, rng = marks(1200), np.random.default_rng(0)
    rows, model = table.drop(columns="mark"), own_pipeline(RandomForestRegressor(10, random_state=0))
    own, references = clone(model).fit(rows[:600], table["mark"][:600]).predict(rows), []
    for half in (side for _ in range(2) for first in [rng.random(1200) < 0.5] for side in (first, ~first)):
        predicted = clone(model).fit(rows[half], table["mark"][half]).predict(rows)
        references.append(pd.DataFrame({"prediction": predicted, "member": half}))
    pd.Series(own[:600], name="predicted").to_csv("own.csv")
    given = {"test": table[600:], "test_predictions": own[600:], "reference_predictions": references}
    found = audited(table[:600], predictions="own.csv", **given)
    assert (found["auc"] > 0.75, found["doubt"]) == (True, None)
    shuffled = given | {"test_predictions": own[:599:-1]}
    assert "no better than chance" in audited(table[:600], predictions=own[599::-1], **shuffled)["doubt"]


def test_a_hardened_regression_predicts_amounts_and_passes_another_audit():
    training, test = marks(2500)[:1500], marks(2500)[1500:]
    options = {"target": "mark", "test": test, "max_leak": 0.1, "references": 4}
    forest = RandomForestRegressor(10)
    result = reticent.harden(training, model=forest, metric="rmse", output="m.skops", seed=0, **options)
    chosen, predicted = result.figures["chosen"], load_model("m.skops").predict(test)
    assert result.figures["before"]["leak"] > 0.2
    assert chosen["test_score"] == pytest.approx(root_mean_squared_error(test["mark"], predicted))
    assert chosen["test_score"] < 0.7 * result.figures["baseline"]
    passing = [each["test_score"] for each in result.figures["candidates"] if each["leak_interval"][1] <= 0.1]
    best = next(each for each in result.figures["candidates"] if each["name"] == result.figures["finalists"][0]["name"])
    assert best["test_score"] == min(passing)
    assert reticent.audit(training, model="m.skops", seed=1, **options).ok


def test_the_erasable_forest_is_audited_tree_by_tree():
    own = audited(marks(800), model=ErasableForestRegressor(20, min_samples_leaf=1))
    by_test = {test["name"]: test["auc"] for test in own["tests"]}
    assert by_test["rmia-trees"] > by_test["loss"] + 0.1
    figures = reticent.audit(
        pupils(600), target="result", model="erasable-forest", obfuscate="lsh", references=2
    ).figures
    assert max(model["auc"] for model in figures["models"]) > 0.7


def test_obfuscation_passes_an_amount_on():
    table = marks(100)
    assert sorted(reticent.obfuscate(table, target="mark", method="lsh").table["mark"]) == sorted(table["mark"])


def test_impact_scores_a_regression():
    table = marks(1000)
    blurred = table.assign(hours=np.random.default_rng(0).permutation(table["hours"]))
    options = {
        "model": "ridge",
        "quasi": "hours,walk",
        "k": [3, 60],
        "released": blurred,
        "report": "r.html",
        "seed": 0,
    }
    result = reticent.impact(table, target="mark", **options)
    costs = {option["name"]: option["cost"] for option in result.figures["options"]}
    assert costs["anonymizing at k = 3"] < 0.01 < costs["anonymizing at k = 60"] < max(costs.values())
    untouched = result.figures["tables"][0]["models"][0]["untouched"]
    assert (7 < untouched["rmse"] < 9, 0.6 < untouched["r2"] < 0.8) == (True, True)
    assert result.figures["markers"][0]["value"].startswith("hours >")
    assert "F1" not in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("model", ["ridge", "erasable-forest"])
def test_a_plan_ships_a_regression(model):
    marks(1500).to_csv("in.csv", index=False)
    Path("plan.toml").write_text(
        f"""format = 1
        seed = 1
        table = {{ path = "in.csv", target = "mark" }}
        columns = {{ hours = "quasi", school = "quasi", sleep = "other", walk = "other", mark = "other" }}
        anonymize = {{ k = 3, effort = "fast" }}
        harden = {{ model = "{model}", max_leak = 0.2, references = 2 }}
        """
    )
    figures = reticent.release("plan.toml", output="out").figures
    assert (figures["accuracy"]["metric"], 0.5 < figures["accuracy"]["after"] < 0.8) == ("r2", True)
    unseen = marks(500, seed=7)
    assert r2_score(unseen["mark"], load_model("out/share/model.skops").predict(unseen)) > 0.5
    assert reticent.verify("out").ok
