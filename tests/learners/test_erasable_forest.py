import copy
import io
import pickle
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import DATA, need

import reticent
from reticent.estimators import ErasableForestClassifier, ErasableForestRegressor, load_model


def table(count, seed):
    """With gaps, ties, equal rows, a category and a class of one row, and the only extreme value."""
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "age": np.where(rng.random(count) < 0.1, np.nan, rng.integers(18, 90, count)),
            "pay": rng.normal(50, 10, count),
            "job": rng.choice(["cook", "nurse", "smith", "clerk", None], count),
            "town": rng.choice([f"t{n}" for n in range(40)], count),
            "flag": rng.integers(0, 2, count),
        }
    )
    amount = rows["pay"] + 9 * (rows["job"] == "nurse") + rng.normal(0, 4, count)
    rows.iloc[-12:], amount.iloc[-12:] = rows.iloc[[5] * 12].to_numpy(), amount[5]
    labels = np.where(amount > 55, "high", np.where(amount > 45, "middle", "low")).astype(object)
    rows.loc[0, "job"], labels[1], amount[2], rows.loc[3, "pay"] = "astronaut", "unheard of", 98765.4321, 1e7
    return rows, labels, amount.to_numpy()


def stored(forest):
    """All that is shipped."""
    return pickle.dumps({name: _plain(value) for name, value in forest.__getstate__().items()})


def _plain(value):
    if isinstance(value, dict):
        return str({name: _plain(each) for name, each in value.items()})
    return str((value.dtype, value.tolist())) if isinstance(value, np.ndarray) else str(value)


def answers(forest, rows):
    return getattr(forest, "predict_proba", forest.predict)(rows)


@parametrize_with_checks([ErasableForestClassifier(20), ErasableForestRegressor(20, max_samples=0.8)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", [ErasableForestClassifier, ErasableForestRegressor])
def test_after_any_erasures_it_is_the_forest_fitted_without_those_rows(kind, seed):
    rng, (rows, labels, amounts) = np.random.default_rng(seed), table(700, seed)
    outcomes = labels if kind is ErasableForestClassifier else amounts
    ids = np.r_[np.arange(4), rng.integers(4, 500, 696)]  # some people have several rows
    settings = {"min_samples_leaf": 1 + seed % 3, "max_samples": [0.25, 1.0][seed % 2], "max_features": 2 + seed % 4}
    forest = kind(8, random_state=seed, **settings).fit(rows, outcomes, ids)
    order = [*rng.permutation(4), *rng.permutation(np.unique(ids[4:]))]
    left, done = np.ones(700, bool), 0
    for count in (1, 1, 1, 1, 1, 7, 40, 200, len(order) - 255):
        before, people = stored(forest), order[done : done + count]
        left, done = left & ~np.isin(ids, people), done + count
        if count == 7:
            forest = pickle.loads(pickle.dumps(forest))
        forest.forget(people)
        shuffled = rng.permutation(np.flatnonzero(left))
        fresh = clone(forest).fit(rows.iloc[shuffled], outcomes[shuffled])
        assert stored(forest) == stored(fresh) != before
        assert np.array_equal(answers(forest, rows), answers(fresh, rows))


def test_another_seed_or_one_more_row_gives_another_forest():
    rows, labels, _ = table(200, 0)
    forest = ErasableForestClassifier(8, random_state=0).fit(rows, labels)
    assert stored(forest) != stored(clone(forest).fit(rows[:-1], labels[:-1]))
    assert not np.array_equal(
        answers(forest, rows), answers(clone(forest).set_params(random_state=1).fit(rows, labels), rows)
    )


def test_the_private_state_loses_the_row_and_the_shipped_file_never_had_it():
    rows, labels, _ = table(300, 0)
    rows.loc[1, "pay"] = 51.23456789
    ids = [f"person {n:04}" for n in range(300)]
    forest = ErasableForestClassifier(10, random_state=0).fit(rows, labels, ids)
    traces = [np.float64(51.23456789).tobytes(), b"person 0001", b"unheard of"]
    assert all(trace in pickle.dumps(forest) for trace in traces)
    with zipfile.ZipFile(io.BytesIO(skops.io.dumps(forest))) as archive:
        shipped = b"".join(map(archive.read, archive.namelist()))
    for content in (shipped, pickle.dumps(forest.without_rows())):
        assert b"person 0" not in content
        assert sum(pay.tobytes() in content for pay in rows["pay"].to_numpy()[:50]) < 5
    forest.forget(["person 0001"])
    assert not any(trace in pickle.dumps(forest) for trace in traces)


def test_a_saved_forest_predicts_the_same_and_cannot_forget():
    rows, _, amounts = table(200, 0)
    forest = ErasableForestRegressor(10, random_state=0).fit(rows, amounts)
    skops.io.dump(forest, "forest.skops")
    loaded = load_model("forest.skops")
    assert np.array_equal(loaded.predict(pl.from_pandas(rows)), forest.predict(rows))
    with pytest.raises(reticent.InputError) as error:
        loaded.forget([1])
    assert error.value.id == "forest_has_no_rows"


def test_a_file_whose_tree_points_outside_itself_is_refused(monkeypatch):
    rows, labels, _ = table(200, 0)
    forest = ErasableForestClassifier(3, random_state=0).fit(rows, labels)
    state = copy.deepcopy(forest.__getstate__())
    state["_trees"]["left"][0] = 10**6
    monkeypatch.setattr(ErasableForestClassifier, "__getstate__", lambda self: state)
    skops.io.dump(forest, "forest.skops")
    with pytest.raises(reticent.InputError, match="points outside"):
        load_model("forest.skops")


@pytest.mark.parametrize(("ids", "problem"), [([3, 999], "ids_not_in_forest"), (range(60), "forest_would_be_empty")])
def test_a_refused_erasure_changes_nothing(ids, problem):
    rows, labels, _ = table(60, 0)
    forest = ErasableForestClassifier(5, random_state=0).fit(rows, labels)
    before = pickle.dumps(forest)
    with pytest.raises(reticent.InputError) as error:
        forest.forget(ids)
    assert error.value.id == problem
    assert pickle.dumps(forest) == before


def test_threads_do_not_change_it():
    rows, labels, _ = table(500, 0)
    one, two = (ErasableForestClassifier(9, random_state=0, n_jobs=jobs).fit(rows, labels) for jobs in (1, 2))
    assert np.array_equal(one.predict_proba(rows), two.predict_proba(rows))


def test_its_accuracy_on_adult():
    folder = need(DATA / "adult", "the Adult table")
    read = {"header": None, "skipinitialspace": True, "na_values": "?", "comment": "|"}
    training, test = (pd.read_csv(folder / name, **read) for name in ("adult.data", "adult.test"))
    forest = ErasableForestClassifier(random_state=0).fit(training.iloc[:, :-1], training[14])
    assert forest.score(test.iloc[:, :-1], test[14].str.rstrip(".")) >= 0.86
