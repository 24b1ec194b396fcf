import pickle
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier
from support import as_json, own_pipeline, pupils
from xgboost import XGBClassifier

import reticent
from reticent.estimators import load_model
from reticent.learners.recipes import named_recipe
from reticent.membership import harden as harden_module
from reticent.membership import search
from reticent.membership.microaggregation import microaggregated
from reticent.membership.options import TrainingOptions
from reticent.membership.study import read_study
from reticent.membership.training import ReferenceModels

ROWS = pupils(2000)


def harden(model, table=ROWS, **options):
    return reticent.harden(
        table, model=model, **{"target": "result", "max_leak": 0.1, "seed": 0, "references": 2} | options
    )


@pytest.fixture
def one_defence(monkeypatch):
    """The search by leaf size alone, for the tests that are not about the search."""
    every = harden_module.candidate_series
    monkeypatch.setattr(
        harden_module,
        "candidate_series",
        lambda *given: [each for each in every(*given) if each[0].defence == "leaf size"],
    )


def test_the_saved_pipeline_leaks_less_and_predicts_from_raw_rows(cli):
    ROWS.to_csv("in.csv", index=False, na_rep="?")
    skops.io.dump(own_pipeline(XGBClassifier(n_estimators=15, max_depth=8)), "big.skops")
    job = "harden in.csv --target result --model big.skops --max-leak 0.1 -o small.skops --missing ? --references 2"
    outcome = cli(*job.split(), "--seed", 0, "--json", "--report", "r.html")
    figures = as_json(outcome)["figures"]
    chosen, tried = figures["chosen"], figures["candidates"]
    assert outcome.code == 0
    assert chosen["leak_interval"][1] <= 0.1
    assert chosen["auc"] < figures["before"]["auc"] - 0.1
    defences = {"none", "depth", "leaf size", "early stopping", "encoding", "microaggregation"}
    assert defences <= {candidate["defence"] for candidate in tried}
    under = [candidate for candidate in tried if candidate["leak_interval"][1] <= 0.1]
    assert figures["finalists"][0]["name"] == max(under, key=lambda candidate: candidate["test_score"])["name"]
    fresh = pupils(seed=9)
    assert (load_model("small.skops").predict(fresh) == fresh["result"]).mean() > 0.68
    assert "evidence, not proof" in Path("r.html").read_text()


def test_the_search_never_sees_the_final_test_rows_or_references(monkeypatch, one_defence):
    drawn, measure = [], ReferenceModels.measure
    monkeypatch.setattr(ReferenceModels, "measure", lambda self, *given: drawn.append(self) or measure(self, *given))
    result = harden("decision-tree")
    searched, final = drawn[: len(result.figures["candidates"])], drawn[len(result.figures["candidates"])]
    unseen = set(final.split.rows[~final.split.members])
    assert len(unseen) == 400
    assert not any(unseen & set(references.split.rows) for references in searched)
    assert final.inside.shape == (2, 2000)


def test_a_model_of_ours_reads_rows_as_its_table_spelt_them(one_defence):
    rows = ROWS.assign(
        born=pd.date_range("1990-01-13", periods=2000).strftime("%d.%m.%Y"), zip=["02134", "10115"] * 1000
    )
    rows.to_csv("in.csv", index=False, sep=";", decimal=",", na_rep="?")
    model = load_model(harden("decision-tree", "in.csv").save("m.skops"))
    expected = model.predict_proba(rows[:50])
    for frame in (pd.read_csv("in.csv", sep=";"), pl.read_csv("in.csv", separator=";"), rows.iloc[:, ::-1]):
        assert (model.predict_proba(frame[:50]) == expected).all()
    assert (
        model.predict([{"hours": 20, "sleep": 9, "walk": None, "school": "new", "born": "01.02.1993", "zip": 1}])
        == "pass"
    )


def test_the_final_audit_can_fail_and_then_no_model_is_written(monkeypatch, one_defence):
    """The file holds another model than the search chose, as it would if saving lost the settings."""
    leaky, save = own_pipeline(RandomForestClassifier(15)), search.round_trip
    train, test = ROWS[:1500], ROWS[1500:]
    monkeypatch.setattr(search, "round_trip", lambda _: save(leaky.fit(train, train["result"])))
    with pytest.raises(reticent.PromiseError, match="nearest in the final audit") as caught:
        harden(leaky, train, test=test, output="m.skops")
    assert caught.value.checks[0].measured > 0.1
    assert not list(Path().iterdir())


def test_a_second_finalist_must_pass_with_a_wider_interval(monkeypatch, one_defence):
    tails, evaluate = [], search._evaluate

    def first_fails(candidate, references, reload=None):
        found = evaluate(candidate, references, reload)
        tails.extend([references.tail] * bool(reload))
        return replace(found, found=replace(found.found, doubt="no")) if tails == [0.025] else found

    monkeypatch.setattr(search, "_evaluate", first_fails)
    result = harden(own_pipeline(DecisionTreeClassifier()), max_leak=0.3)
    assert tails == [0.025, 0.0125]
    assert "failed the final audit first" in repr(result)


def test_if_none_qualifies_the_nearest_is_shown(cli, one_defence):
    ROWS.to_csv("in.csv", index=False)
    job = (
        "harden in.csv --target result --model decision-tree --max-leak 0.002 -o m.skops --references 2 --report r.html"
    )
    outcome = cli(*job.split(), "--json")
    figures = as_json(outcome)["figures"]
    assert (outcome.code, figures["chosen"], Path("m.skops").exists()) == (1, None, False)
    assert figures["nearest"]["name"] in outcome.err
    assert Path("r.html").exists()


def test_a_model_that_stores_rows_says_so(one_defence):
    result = harden("knn", max_leak=0.6)
    assert "Anyone who gets the model's file can read them" in result.warnings[0]
    assert "do not hand the file over" in repr(result)


def test_the_result_survives_pickle(one_defence):
    result = harden("decision-tree")
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.to_dict(), copy.table) == (result.to_dict(), None)
    assert (load_model(copy.save("m.skops")).predict(ROWS) == copy.model.predict(ROWS)).all()
    assert "The final audit" in copy.save("r.html").read_text()


def test_too_few_rows_save_nothing():
    with pytest.raises(reticent.PromiseError, match="too few rows"):
        harden("logistic", ROWS[:300])


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("logistic", {"output": "m.pkl"}, "end its name in .skops"),
        ("logistic", {"references": 3}, "must be even"),
        ("logistic", {"references": 0}, "2 or more"),
        ("logistic,knn", {}, "one model="),
        ("logistic", {"test": ROWS[:500]}, "also in the training table"),
        (make_pipeline(FunctionTransformer(lambda rows: rows), DecisionTreeClassifier()), {}, "in a module"),
    ],
)
def test_bad_input_is_refused_before_the_search(model, options, message):
    with pytest.raises(reticent.InputError, match=message):
        harden(model, **options)


def test_microaggregation_gives_each_row_twins_from_enough_people_of_its_class():
    rows = ROWS.assign(who=np.arange(2000) // 2)
    study = read_study(TrainingOptions(table=rows, target="result", person="who"))
    recipe = named_recipe("knn", study.table, study.features, study.target, 0)
    grouped = microaggregated(study, 5, 0, 1, recipe, np.arange(2000))
    people = Counter(
        key for key, _ in set(zip(zip(grouped.rows(), rows["result"], strict=True), rows["who"], strict=True))
    )
    assert min(people.values()) >= 5
    assert len(people) > 150
    assert np.corrcoef(grouped["hours"], rows["hours"])[0, 1] > 0.6
