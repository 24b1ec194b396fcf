import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import f1_score, precision_score, recall_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import as_json, pupils

import reticent
from reticent import InputError
from reticent.tables.files import read_table
from reticent.tables.hierarchies import Hierarchy
from reticent.workflows.impact.features import Features

QUICK = {"target": "result", "model": "naive-bayes", "seed": 1}


class Spy(ClassifierMixin, BaseEstimator):
    """Says `pass` for a positive first column, and notes the last column of the rows that it meets."""

    met = []  # noqa: RUF012

    def fit(self, X, y):
        self.seen_ = set(X[:, -1])
        return self

    def predict(self, X):
        Spy.met.append((self.seen_, set(X[:, -1])))
        return (X[:, 0] > 0).astype(int)


def tables(result, kind):
    return [one for one in result.figures["tables"] if one["kind"] == kind]


def test_the_whole_study_runs_from_the_command_line(cli):
    pupils(400).to_csv("in.csv", index=False)
    flags = ["--target", "result", "--quasi", "hours,school", "--prefer", "hours", "--k", "3,40", "--seed", 1]
    outcome = cli("impact", "in.csv", *flags, "--model", "logistic,linear-svc", "--report", "r.html", "--json")
    figures = as_json(outcome)["figures"]
    kinds = [one["kind"] for one in figures["tables"]]
    assert [kinds.count(kind) for kind in ("baseline", "erasure", "control", "anonymization")] == [1, 30, 30, 4]
    assert [marker["weight"] > 0 for marker in figures["markers"]] == [True] * 3 + [False] * 3
    costs = [option["cost"] for option in figures["options"]]
    assert costs == sorted(costs)
    page = Path("r.html").read_text()
    assert "costs least" in page
    assert page.count("<svg") == 1 + 12 + 4 + 2


def test_the_result_survives_pickle():
    result = reticent.impact(pupils(300), quasi="hours", k=3, released=pupils(300), erasure=False, **QUICK)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.to_dict(), copy.table) == (result.to_dict(), None)
    assert "Distributions before and after, at k = 3" in copy.save("r.html").read_text()


def test_the_default_classifiers_learn():
    result = reticent.impact(pupils(600, noise=0), target="result", quasi="walk", k=3, erasure=False, seed=1)
    models = tables(result, "baseline")[0]["models"]
    assert [model["name"] for model in models] == ["gradient-boosting", "random-forest", "logistic", "linear-svc"]
    assert all(model["untouched"]["f1"] > 0.85 for model in models)


def test_a_planted_value_is_found_and_its_erasure_costs_more_than_the_control():
    rng = np.random.default_rng(0)
    job = rng.choice(["cook", "pilot", "clerk", "judge"], 1500)
    frame = pd.DataFrame({"job": job, "noise": rng.random(1500)})
    frame["rich"] = np.where(
        rng.random(1500) < np.select([job == "judge", job == "pilot"], [0.95, 0.6], 0.02), "y", "n"
    )
    result = reticent.impact(frame, target="rich", model="logistic", seed=1)
    assert result.figures["markers"][0]["value"] == "job = judge"
    erased, control = (tables(result, kind)[:5] for kind in ("erasure", "control"))
    assert [one["rows"] for one in erased] == [one["rows"] for one in control]
    assert [one["rows"] for one in erased] == pytest.approx(np.arange(1, 6) * (job == "judge").sum() / 5, abs=1)
    low, high = erased[-1]["models"][0]["untouched"], control[-1]["models"][0]["untouched"]
    assert low["f1_interval"][1] < high["f1_interval"][0] < high["f1"] < high["f1_interval"][1]
    assert result.figures == reticent.impact(frame, target="rich", model="logistic", seed=1, jobs=1).figures


def test_no_test_row_informs_the_training_and_the_scores_are_scikit_learns():
    frame = pupils(500)[["hours", "result"]].assign(tag=np.arange(500) + 0.5)
    training, test = frame[:350], frame[350:]
    Spy.met.clear()
    options = {"target": "result", "model": Spy(), "quasi": "hours", "k": 5, "positive": "pass", "keep": "tag"}
    result = reticent.impact(training, test=test, seed=1, **options)
    assert len(Spy.met) > 60
    assert not any(seen & asked for seen, asked in Spy.met)
    said = np.where(test["hours"] > training["hours"].mean(), "pass", "fail")
    told = tables(result, "baseline")[0]["models"][0]["untouched"]
    for name, score in (("precision", precision_score), ("recall", recall_score), ("f1", f1_score)):
        assert told[name] == pytest.approx(score(test["result"], said, pos_label="pass"))
    first = [seen for seen, _ in Spy.met]
    Spy.met.clear()
    reticent.impact(training, test=test.assign(hours=1.0, tag=-test["tag"]), seed=1, **options)
    assert sorted(map(sorted, first)) == sorted(sorted(seen) for seen, _ in Spy.met)


def test_ranges_sets_and_labels_are_encoded_as_the_manual_says():
    table = read_table(pl.DataFrame({"n": [0, 10] * 10, "c": list("abcd") * 5}), {})
    tree = Hierarchy({value: (value, "vowel" if value == "a" else "other", "*") for value in "abcd"})
    cells = pl.DataFrame({"n": ["10", "[0, 5]", "*", "0"], "c": ["a", "{a|b}", "other", "*"]})
    matrix = Features(table, ["n", "c"], np.arange(20), {"c": tree}).encode(read_table(cells, {}))
    third = 1 / 3
    expected = [[1, 1, 0, 0, 0], [-0.5, 0.5, 0.5, 0, 0], [0, 0, third, third, third], [-1, 0.25, 0.25, 0.25, 0.25]]
    assert matrix == pytest.approx(np.array(expected))


def test_a_release_is_scored_without_its_copies_of_the_test_rows():
    frame = pupils(600, noise=0.5)  # the labels are random, so only a copy of a test row could help
    release = reticent.anonymize(frame, quasi="school", k=5, effort="fast").table
    memory = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    result = reticent.impact(frame, released=release, erasure=False, **QUICK | {"model": memory})
    assert tables(result, "released")[0]["models"][0]["untouched"]["f1"] < 0.65
    copied = reticent.impact(
        frame[:400], test=frame[400:], released=release, erasure=False, **QUICK | {"model": memory}
    )
    assert tables(copied, "released")[0]["models"][0]["untouched"]["f1"] > 0.9


def test_bits_are_not_taken_for_values():
    frame = pupils(200).drop(columns="school")
    bits = reticent.obfuscate(frame, target="result", method="hamming").table
    with pytest.raises(InputError, match="holds bits"):
        reticent.impact(frame, released=bits, erasure=False, **QUICK)


def test_a_blunter_release_costs_more():
    frame = pupils(800, noise=0.05)
    options = {"quasi": "hours,sleep,school", "effort": "fast", "seed": 1}
    releases = (reticent.anonymize(frame, k=k, **options).table for k in (2, 300))
    fine, blunt = (
        reticent.impact(frame, released=one, erasure=False, **QUICK).figures["options"][0] for one in releases
    )
    assert abs(fine["cost"]) < 0.05 < blunt["cost"]


def test_a_ledgers_erasures_are_scored_beside_a_control():
    frame = pupils(400).assign(pupil_id=[f"p{row // 2}" for row in range(400)])
    files = {"id": "pupil_id", "ledger": "erased.ledger", "key": "erased.key"}
    reticent.erase(frame, subjects=[f"p{n}" for n in range(30)], **files)
    result = reticent.impact(frame, erasure=False, person="pupil_id", **files, **QUICK)
    assert [(one["kind"], one["rows"]) for one in result.figures["tables"][1:]] == [("ledger", 60), ("control", 60)]


def test_several_classes_and_a_sample():
    frame = pupils(900).assign(result=lambda t: pd.cut(t.hours, [-9, 8, 12, 99], labels=list("abc")))
    result = reticent.impact(frame, max_rows=300, **QUICK)
    assert 200 < result.figures["training_rows"] < 280
    assert tables(result, "baseline")[0]["models"][0]["altered"]["f1"] > 0.7
    assert any("A sample of" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prefer": "hours"}, "need quasi="),
        ({"quasi": "sleep", "prefer": "hours"}, "not in quasi="),
        ({"quasi": "result"}, "both target= and quasi="),
        ({"quasi": "sleep", "k": 99}, "more than the 40 held out"),
        ({"max_rows": 0}, "100 or more"),
        ({"ledger": "x"}, "go together"),
        ({"positive": "pas"}, "Did you mean 'pass'"),
        ({"model": "linear-scv"}, "Did you mean 'linear-svc'"),
        ({"model": StandardScaler()}, "StandardScaler is none of those"),
        ({"erasure": False}, "nothing to compare"),
        ({"released": pupils(50)[["hours"]]}, "lacks the column 'result'"),
        ({"released": pupils(50).assign(school="North")}, "'North'.*hierarchies="),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        reticent.impact(pupils(200), **QUICK | options)
