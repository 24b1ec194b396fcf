import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator
from support import pupils

import reticent
from reticent.estimators import ADTreeClassifier, BFTreeClassifier, C45Classifier, PARTClassifier, Rule

ALL = [C45Classifier(), PARTClassifier(), BFTreeClassifier(random_state=0), ADTreeClassifier()]
ROWS = pupils(400, noise=0.05).assign(day=pd.date_range("2020-01-01", periods=400), flag=[True, False] * 200)
X = ROWS.drop(columns="result")
Y = pd.Series(np.where(ROWS["hours"] > 13, "top", ROWS["result"]))
each = pytest.mark.parametrize("model", ALL, ids=lambda model: type(model).__name__)


@each
def test_scikit_learns_checks(model):
    assert len(check_estimator(model, on_skip=None)) > 40


@each
def test_every_kind_of_frame_gives_the_same_model(model):
    first = clone(model).fit(X, Y)
    assert first.score(X, Y) > 0.85
    assert first.classes_.tolist() == ["fail", "pass", "top"]
    for rows, labels in ((pl.from_pandas(X), pl.Series(Y)), (X.convert_dtypes(), Y.tolist())):
        other = pickle.loads(pickle.dumps(clone(model).fit(rows, labels)))
        assert other.rules_ == first.rules_
        assert (other.predict_proba(rows) == first.predict_proba(X)).all()
    mixed = X[["hours", "sleep", "school"]]
    assert (
        clone(model).fit(mixed.to_numpy(), Y).predict(mixed.to_numpy()) == clone(model).fit(mixed, Y).predict(mixed)
    ).all()


@each
def test_unseen_values_and_gaps_still_get_a_class(model):
    odd = X[:3].assign(school=["Mars", None, "N"], hours=[1e9, None, -5], sleep=None, flag=None, day=pd.NaT)
    fitted = clone(model).fit(X, Y)
    assert fitted.predict_proba(odd).sum(axis=1) == pytest.approx(1)
    assert fitted.predict(odd)[[0, 2]].tolist() == ["top", "fail"]


def test_other_spellings_of_a_type_mean_the_same():
    rows = pd.DataFrame({"day": ROWS["day"].dt.date, "flag": ROWS["flag"], "note": np.nan})
    labels = np.where(ROWS.index < 200, ROWS["flag"], False)
    model = C45Classifier().fit(rows, labels)
    assert Rule.parse("flag = true AND day <= 2020-07-18 THEN TRUE") in model.rules_
    assert model.score(rows.assign(flag=rows["flag"].astype(int), day=ROWS["day"], note="new"), labels) == 1


def test_a_declared_order_settles_ties_and_numbers_stay_labels():
    rows = pd.DataFrame({"x": [0] * 4})
    assert C45Classifier().fit(rows, [10, 10, 9, 9]).predict(rows)[0] == 9
    declared = pd.Series(pd.Categorical([10, 10, 9, 9], categories=[11, 10, 9]))
    model = C45Classifier().fit(rows, declared)
    assert (model.predict(rows)[0], model.classes_.tolist()) == (10, [9, 10])


def test_a_very_deep_tree_needs_no_stack():
    rows = pd.DataFrame({"x": np.arange(6000)})
    labels = rows["x"] // 2 % 2
    model = BFTreeClassifier(unpruned=True).fit(rows, labels)
    assert max(branch.depth for branch in model._model.branches()) > 2000
    assert pickle.loads(pickle.dumps(model)).score(rows, labels) == 1
    wide = pd.DataFrame({"x": [f"v{n // 4}" for n in range(6000)], "y": np.arange(6000) // 4 % 2})
    assert len(C45Classifier(binary=True).fit(wide[["x"]], wide["y"]).rules_) > 700


def test_many_gaps_outgrow_the_first_buffers():
    rng = np.random.default_rng(0)
    codes = rng.integers(150, size=(3000, 2))
    rows = pd.DataFrame(codes.astype(str)).mask(rng.random(codes.shape) < 0.5).assign(n=rng.random(3000))
    rows.columns = ["a", "b", "n"]
    model = C45Classifier().fit(rows, codes[:, 0] % 2)
    assert sum(rule.weight for rule in model.rules_) == pytest.approx(3000)
    assert model.score(rows[rows["a"].notna()], codes[rows["a"].notna(), 0] % 2) > 0.98


@pytest.mark.parametrize("seed", range(8))
def test_bftrees_first_split_is_the_best_of_all_by_gini(seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"kind": rng.choice(list("abcdef"), 200), "size": rng.integers(200, size=200) * (seed % 2)})
    labels = rng.random(200) < rows["kind"].map(dict(zip("abcdef", rng.random(6), strict=True))) * (rows["size"] < 99)

    def impurity(left):
        return sum(side.sum() * 2 * labels[side].mean() * (1 - labels[side].mean()) for side in (left, ~left))

    sides = [rows["kind"].isin(some) for n in (1, 2, 3) for some in itertools.combinations("abcdef", n)]
    sides += [rows["size"] <= cut for cut in sorted(set(rows["size"]))[:-1]]
    first = BFTreeClassifier(unpruned=True, min_leaf=1).fit(rows, labels)._model.branches()[1].text
    chosen = Rule.parse(f"{first} => x").covers(rows)
    assert impurity(pd.Series(chosen)) == pytest.approx(min(map(impurity, sides)))


def test_adtrees_scores_add_up_to_its_predictions():
    for labels in (Y, ROWS["result"]):
        model = ADTreeClassifier().fit(X, labels)
        votes = [sum(r.score * r.covers(X) for r in model.rules_ if r.label == label) for label in model.classes_]
        assert (model.classes_[np.argmax(votes, axis=0)] == model.predict(X)).all()


@pytest.mark.parametrize(
    ("model", "rows", "labels", "message"),
    [
        (C45Classifier(min_leaf=0), X, Y, "min_leaf= must be"),
        (PARTClassifier(confidence=0.9), X, Y, "confidence= must be"),
        (C45Classifier(binary="yes"), X, Y, "binary= must be True or False"),
        (ADTreeClassifier(rounds=True), X, Y, "rounds= must be a whole number"),
        (C45Classifier(), X.assign(hours=np.inf), Y, "'hours' holds infinity"),
        (C45Classifier(), X, Y.mask(Y == "top"), "missing labels"),
    ],
)
def test_bad_input_is_explained(model, rows, labels, message):
    with pytest.raises(ValueError, match=message):
        model.fit(rows, labels)


def test_they_can_be_audited_and_hardened():
    result = reticent.harden(
        pupils(), target="result", model=C45Classifier(unpruned=True), max_leak=0.2, references=2, seed=0
    )
    assert "leaf size" in {candidate["defence"] for candidate in result.figures["candidates"]}
    assert result.model.score(pupils(seed=1).iloc[:, :-1], pupils(seed=1)["result"]) > 0.65
