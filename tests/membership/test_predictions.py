from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from support import as_json, own_pipeline, pupils

import reticent

ROWS = pupils()
JOB = "audit train.csv --target result --test test.csv --predictions a.csv --test-predictions b.csv --json".split()


def answers(trained_on):
    model = own_pipeline(RandomForestClassifier(15, random_state=0)).fit(ROWS[trained_on], ROWS["result"][trained_on])
    return pd.DataFrame(model.predict_proba(ROWS), columns=model.classes_)


ANSWERS = answers(np.arange(1500) < 1000)


def save(frame, **options):
    for name, rows in (("train", ROWS[:1000]), ("test", ROWS[1000:])):
        rows.to_csv(f"{name}.csv", index=False)
    for name, rows in (("a", frame[:1000]), ("b", frame[1000:])):
        rows.to_csv(f"{name}.csv", **{"index": False} | options)


def model_in(outcome):
    return as_json(outcome)["figures"]["models"][0]


def test_without_references_the_result_is_weak_and_passes_no_gate(cli):
    save(ANSWERS)
    outcome = cli(*JOB, "--max-leak", 1)
    assert (outcome.code, model_in(outcome)["weak"], len(model_in(outcome)["tests"])) == (1, True, 1)
    assert "is weak" in as_json(outcome)["warnings"][0]
    assert model_in(outcome)["test_score"] == (ANSWERS.idxmax(axis=1) == ROWS["result"])[1000:].mean()


def test_references_find_far_more(cli):
    save(ANSWERS)
    for pair in range(2):
        half = np.random.default_rng(pair).random(1500) < 0.5
        for side, member in enumerate((half, ~half)):
            answers(member).assign(member=member).to_csv(f"r{pair}{side}.csv", index=False)
    strong = model_in(cli(*JOB, "--reference-predictions", *sorted(Path().glob("r*.csv"))))
    assert (strong["weak"], strong["references"]) == (False, 4)
    assert strong["leak"] > 0.15 > 3 * model_in(cli(*JOB))["leak"]
    save(answers(np.ones(1500, bool)))  # a model that saw the test rows too
    assert cli(*JOB, "--max-leak", 1, "--reference-predictions", *sorted(Path().glob("r*.csv"))).code == 1
    save(ANSWERS)
    ANSWERS.assign(member=np.arange(1500) < 1000).to_csv("own.csv", index=False)
    assert "own split" in cli(*JOB, "--reference-predictions", "own.csv", "r00.csv").err
    ANSWERS.to_csv("bare.csv", index=False)
    assert "needs a column 'member'" in cli(*JOB, "--reference-predictions", "bare.csv").err


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (ANSWERS[["pass", "fail"]].add_prefix("prob_"), {}),
        (ANSWERS[["fail"]], {}),
        (ANSWERS[["pass"]].set_axis(["score"], axis=1), {}),
        (ANSWERS, {"index": True}),
        (ANSWERS, {"header": False}),
        (ANSWERS.set_axis([0, 1], axis=1), {}),
    ],
)
def test_every_usual_layout_reads_the_same(cli, frame, options):
    save(frame, **options)
    arrays = {"predictions": ANSWERS[:1000].to_numpy(), "test_predictions": ANSWERS[1000:].to_numpy()}
    expected = reticent.audit(ROWS[:1000], target="result", test=ROWS[1000:], **arrays).figures["models"][0]
    found = model_in(outcome := cli(*JOB))
    assert not any("header" in warning for warning in as_json(outcome)["warnings"])
    assert found["test_score"] == expected["test_score"]
    assert found["auc"] == pytest.approx(expected["auc"], abs=0.01)


def test_labels_alone_do(cli):
    save(ANSWERS.idxmax(axis=1).rename("prediction").to_frame())
    found = model_in(cli(*JOB))
    assert found["auc"] == pytest.approx(0.5 + (found["train_score"] - found["test_score"]) / 2)


def test_predictions_in_another_order_are_doubted(cli):
    save(ANSWERS.sample(frac=1, random_state=0))
    assert "table's order" in as_json(cli(*JOB))["warnings"][0]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (ANSWERS[:1400], "has 400 rows, but --test has 500"),
        (ANSWERS * 4 - 2, "not a probability"),
        (ANSWERS / 2, "add up to 0.5"),
        (ANSWERS.set_axis(["cat", "dog"], axis=1), "the classes are 'fail' and 'pass'"),
    ],
)
def test_bad_predictions_are_explained(cli, frame, message):
    save(frame)
    assert message in cli(*JOB).err


def test_an_empty_list_of_models_goes_with_predictions():
    given = {"test": ROWS[1000:], "predictions": ANSWERS[:1000], "test_predictions": ANSWERS[1000:]}
    assert len(reticent.audit(ROWS[:1000], target="result", model=[], **given).figures["models"]) == 1
