import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from sklearn.tree import DecisionTreeClassifier
from support import as_json, pupils

import reticent
from reticent.estimators import C45Classifier, Rule

ROWS = pupils(600, noise=0.1).rename(columns={"hours": 'hours "a week" <b>', "school": "in"})
ROWS["day"] = pd.date_range("2020-01-01", periods=600).strftime("%Y-%m-%d")
ROWS.loc[520:, "result"] = "late"
ROWS.loc[ROWS["sleep"].isna(), "result"] = "late"


def meets(rows, condition):
    cells, op, value = rows[condition["column"]], condition["op"], condition["value"]
    if value is None:
        return cells.isna() if op == "=" else cells.notna()
    tests = {"=": cells.eq, "!=": cells.ne, "<=": cells.le, ">": cells.gt, "in": cells.isin}
    return tests[op](value) & cells.notna()


@pytest.mark.parametrize(
    "options", ["c45", "c45 --binary --min-leaf 1 --unpruned", "part", "bftree --unpruned", "adtree", "cart"]
)
def test_each_rule_is_simplified_reads_back_and_is_counted_right(cli, options):
    ROWS.to_csv("in.csv", index=False)
    outcome = cli(
        "rules", "in.csv", "--target", "result", "--learner", *options.split(), "--json", "--report", "r.html"
    )
    rules, rows = as_json(outcome)["figures"]["rules"], ROWS
    assert len(rules) > 5
    for order, rule in enumerate(rules, 1):
        covered = rows[np.all([np.ones(len(rows), bool), *(meets(rows, c) for c in rule["conditions"])], axis=0)]
        assert rule["support"] == len(covered)
        assert rule["confidence"] == pytest.approx((covered["result"] == rule["label"]).sum() / max(len(covered), 1))
        assert Rule.parse(rule["text"]).id == rule["id"]
        tests = [(c["column"], c["op"]) for c in rule["conditions"] if c["op"] != "!="]
        assert len(tests) == len(set(tests))
        assert all(len(c["value"]) > 1 for c in rule["conditions"] if c["op"] == "in")
        assert (rule["order"], rule["score"] is not None) == (order if options == "part" else None, options == "adtree")
        rows = rows.drop(covered.index) if options == "part" else rows
    page = Path("r.html").read_text()
    assert all(page.count(rule["id"]) >= (1 if options == "part" else 2) for rule in rules)
    assert "&lt;b&gt;" in page


def test_the_verb_and_the_estimator_agree_on_rules_accuracy_and_kappa():
    rows = ROWS.drop(columns="day")
    figures, model = reticent.rules(rows, target="result").figures, C45Classifier()
    predicted = model.fit(rows.drop(columns="result"), rows["result"]).predict(rows.drop(columns="result"))
    assert [rule["id"] for rule in figures["rules"]] == [rule.id for rule in model.rules_]
    assert figures["accuracy"] == (predicted == rows["result"]).mean()
    assert figures["kappa"] == pytest.approx(cohen_kappa_score(predicted, rows["result"]))


def test_carts_rules_are_scikit_learns_leaves():
    rows = pupils(500).drop(columns="school")
    features = rows.drop(columns="result")
    tree = DecisionTreeClassifier(min_samples_leaf=4, random_state=0).fit(features, rows["result"])
    figures = reticent.rules(rows, target="result", learner="cart", min_leaf=4).figures
    assert sorted(rule["weight"] for rule in figures["rules"]) == sorted(pd.Series(tree.apply(features)).value_counts())
    assert figures["accuracy"] == tree.score(features, rows["result"])


def test_ids_survive_a_shuffle_and_a_second_run():
    def ids(rows, learner):
        return [rule["id"] for rule in reticent.rules(rows, target="result", learner=learner).figures["rules"]]

    assert ids(ROWS, "c45") == ids(ROWS.sample(frac=1, random_state=0), "c45")
    assert ids(ROWS, "bftree") == ids(ROWS, "bftree")


def test_the_terminal_lists_ids_and_warns_of_identifiers_and_unlabelled_rows(cli):
    ROWS.assign(pupil_id=range(600), result=ROWS["result"].mask(ROWS.index < 3)).to_csv("in.csv", index=False)
    out = cli("rules", "in.csv", "--target", "result").out
    assert re.search(r"^[0-9a-f]{10} +\d+ +[\d.]+%  IF .* THEN late$", out, re.MULTILINE)
    assert "--drop pupil_id" in out
    assert "3 rows have no 'result'" in out
    assert "pupil_id" not in cli("rules", "in.csv", "--target", "result", "--drop", "pupil_id").out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "walk"}, "looks continuous"),
        ({"table": ROWS.assign(result="pass")}, "single class"),
        ({"learner": "adtree", "min_leaf": 3}, "not for adtree"),
        ({"learner": "j48"}, "learner= must be"),
        ({"seed": -1}, "seed= must be a whole number of 0 or more"),
        ({"min_leaf": 0}, "min_leaf= must be a whole number of 1 or more"),
        ({"table": ROWS[["result"]]}, "no column left"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(reticent.InputError, match=message):
        reticent.rules(**{"table": ROWS, "target": "result"} | options)


def test_a_result_survives_a_pickle():
    result = reticent.rules(ROWS, target="result")
    copy = pickle.loads(pickle.dumps(result))
    assert copy.table is None
    assert copy.to_dict() == result.to_dict()
    assert result.figures["rules"][0]["id"] in copy.save("r.html").read_text()
