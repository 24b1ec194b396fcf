import pickle
import stat
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from judge import declared_values, j48_leaves, region, weka
from sklearn.tree import DecisionTreeClassifier
from support import DATA, as_json, need, read_rows

import reticent
from reticent.estimators import C45Classifier, PARTClassifier, Rule
from reticent.hiding.sanitization import search


def customers(count=500):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"age": rng.integers(18, 80, count), "job": rng.choice(["cook", "nurse", "pilot", "clerk"], count)}
    )
    rows["town"] = pd.Series(rng.choice(list("ABC"), count)).mask(rng.random(count) < 0.05)
    rows["spend"] = (rng.gamma(2, 30, count)).round(2)
    gold = (rows["job"] == "pilot") & (rows["age"] > 50)
    return rows.assign(
        tier=np.select(
            [gold, rows["job"] == "cook", (rows["job"] == "nurse") & (rows["spend"] > 60)],
            ["gold", "silver", "silver"],
            "none",
        )
    )


ROWS = customers()
SECRET = "job = pilot AND age > 50 THEN gold"
IN_SECRET = (ROWS["job"] == "pilot") & (ROWS["age"] > 50)


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setitem(search.EFFORTS, "normal", 0.08)


def hide(table=ROWS, **options):
    return reticent.hide(table, **{"target": "tier", "rule": SECRET, "seed": 0} | options)


def assert_hidden(release, inside=lambda rows: (rows["job"] == "pilot") & (rows["age"] > 50), label="gold"):
    """By plain pandas, and a CART of the test's own."""
    left = release["tier"][inside(release)] == label
    assert not len(left) or left.mean() <= min(0.5, 2 * (release["tier"] == label).mean())
    right = ROWS[inside(ROWS) & (ROWS["tier"] == label)].drop(columns="tier")
    for model in (C45Classifier(), PARTClassifier()):
        assert (model.fit(release.drop(columns="tier"), release["tier"]).predict(right) == label).mean() <= 0.5
    both = pd.get_dummies(pd.concat([release.drop(columns="tier"), right]))
    cart = DecisionTreeClassifier(random_state=5).fit(both[: len(release)], release["tier"])
    assert (cart.predict(both[len(release) :]) == label).mean() <= 0.5


def test_the_tests_own_judge_can_fail():
    with pytest.raises(AssertionError):
        assert_hidden(ROWS)


def test_a_rule_is_hidden_and_the_owner_alone_learns_which_cells_changed(cli):
    ROWS.assign(ticket=[f"T{n:04}" for n in range(500)]).to_csv("in.csv", index=False)
    options = ["in.csv", "--target", "tier", "--keep", "ticket", "--json"]
    (gold,) = [rule for rule in as_json(cli("rules", *options))["figures"]["rules"] if rule["label"] == "gold"]
    outcome = cli(
        "hide", *options, "--rule", gold["id"], "-o", "out.csv", "--changes", "c.csv", "--report", "r.html", "--seed", 0
    )
    printed, before, after = as_json(outcome), read_rows("in.csv"), read_rows("out.csv")
    assert [(check["name"], check["passed"]) for check in printed["checks"]] == [
        (name, True) for name in ("rule", "prediction", "confidence", "lift", "frozen")
    ]
    assert_hidden(pd.read_csv("out.csv").drop(columns="ticket"))
    assert [row["ticket"] for row in after] != [row["ticket"] for row in before]
    pairs = zip(before, sorted(after, key=lambda row: row["ticket"]), strict=True)
    changes = [
        {"row": str(n), "column": c, "before": a[c], "after": b[c]}
        for n, (a, b) in enumerate(pairs, 1)
        for c in a
        if a[c] != b[c]
    ]
    assert read_rows("c.csv") == changes
    assert printed["figures"]["cells_changed"] == len(changes) <= 3 * IN_SECRET.sum()
    assert all(change["after"] in {row[change["column"]] for row in before} for change in changes)
    assert stat.S_IMODE(Path("c.csv").stat().st_mode) == 0o600
    page = Path("r.html").read_text()
    assert all(
        words in page for words in ('class="secret"', 'class="new"', "only for the learners checked", "altered values")
    )


def test_the_figures_match_a_count_of_the_rules():
    result = hide()
    old, new = (
        set(C45Classifier().fit(rows.drop(columns="tier"), rows["tier"]).rules_) for rows in (ROWS, result.table)
    )
    others, figures = {rule for rule in old if rule.label != "gold"}, result.figures
    assert figures["miss_cost"] == len(others - new) / len(others) <= 0.4
    assert figures["artifactual_rules"] == len(new - old) / len(new)
    (entry,) = figures["rules"]
    assert entry["before"] == {
        "support": IN_SECRET.sum(),
        "confidence": 1,
        "lift": pytest.approx(500 / IN_SECRET.sum()),
    }
    assert entry["neighbours"][1]["support"] == (result.table["job"] == "pilot").sum()
    assert hide().table.equals(result.table)


def test_several_rules_go_at_once_and_one_is_in_no_tree():
    release = hide(rule=[Rule.parse(SECRET), "TOWN = a AND job = cook => Silver"]).table
    assert_hidden(release)
    assert_hidden(release, lambda rows: (rows["town"] == "A") & (rows["job"] == "cook"), "silver")


def test_frozen_columns_stay_even_the_class():
    release = hide(freeze="tier,spend").table
    assert Counter(zip(release["tier"], release["spend"], strict=True)) == Counter(
        zip(ROWS["tier"], ROWS["spend"], strict=True)
    )
    assert_hidden(release)


@pytest.mark.parametrize("learner", ["part", "bftree", "adtree", "cart"])
def test_rules_of_every_learner_can_be_hidden(learner):
    def learned(rows):
        return reticent.rules(rows, target="tier", learner=learner).figures["rules"]

    rule = max((r for r in learned(ROWS) if r["label"] == "gold" and r["conditions"]), key=lambda r: r["confidence"])
    release = hide(rule=rule["id"], learner=learner, seed=3).table
    assert rule["id"] not in [other["id"] for other in learned(release)]
    assert_hidden(release, Rule.parse(rule["text"]).covers)


def test_a_rule_that_cannot_be_hidden_exits_1_with_the_nearest_attempt(cli):
    ROWS.to_csv("in.csv", index=False)
    outcome = cli(
        "hide",
        "in.csv",
        "--target",
        "tier",
        "--rule",
        SECRET,
        "--freeze",
        "tier,job,age",
        "-o",
        "out.csv",
        "--changes",
        "c.csv",
        "--json",
    )
    assert outcome.code == 1
    assert "nearest attempt" in outcome.err
    assert "confidence 100%" in outcome.err
    assert "Free one of them" in outcome.err
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@pytest.mark.parametrize(
    ("edit", "failed"),
    [
        ("none", ["rule", "prediction", "confidence", "lift"]),
        ("nudge", ["rule", "prediction", "confidence", "lift"]),
        ("most", ["lift"]),
    ],
)
def test_the_checks_catch_a_search_that_is_wrong(monkeypatch, edit, failed):
    def run(self):
        cells = self.evaluator.start.copy()
        gold = np.flatnonzero(cells[-1] == 0)
        youngest = gold[np.argsort(cells[0, gold])]
        cells[-1, youngest[: {"none": 0, "nudge": 3, "most": int(0.7 * len(gold))}[edit]]] = 1
        return [cells]

    monkeypatch.setattr(search.SanitizationSearch, "run", run)
    with pytest.raises(reticent.PromiseError) as caught:
        hide(output="out.csv")
    assert [check.name for check in caught.value.checks if not check.passed] == failed
    assert not Path("out.csv").exists()


def test_a_rule_with_no_rows_left_is_called_a_hole():
    result = hide(
        rule=next(r["id"] for r in reticent.rules(ROWS, target="tier").figures["rules"] if r["label"] == "gold"),
        method="ldh",
    )
    assert "may notice that hole" in " ".join(result.warnings)
    assert result.figures["changes_by_column"].keys() in ({"age"}, {"job"})


def test_a_tie_between_classes_counts_as_a_prediction():
    rows = pd.DataFrame({"x": list("aabbbbbb"), "tier": ["a", "b", "a", "a", "a", "b", "b", "b"]})
    result = hide(rows, rule="x = a THEN b", level="rule")
    assert result.figures["rules"][0]["predicted"] == {"c45": 1, "part": 1, "cart": 1}


def test_rows_that_a_new_rule_gathers_again_are_a_warning(monkeypatch):
    def run(self):
        cells = self.evaluator.start.copy()
        cells[1, cells[-1] == 0] = 0  # the gold pilots become clerks, who had no gold
        cells[-1, (cells[1] == 0) & (cells[0] > 50)] = 0
        return [cells]

    monkeypatch.setattr(search.SanitizationSearch, "run", run)
    result = hide(against="part", level="rule")
    assert "a new rule gathers them again" in " ".join(result.warnings)
    assert "may still find what it says" in repr(result)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rule": "job = pilot AND age > 50 THEN silver"}, "does not hold"),
        ({"rule": "job = pilot AND age > 50 AND town = A THEN gold", "level": "rule"}, "has hidden nothing"),
        ({"rule": "job = pilot AND age > 50 AND spend <= 25 THEN gold"}, "Without the condition spend <= 25"),
    ],
)
def test_a_pass_that_may_mislead_says_so(options, words):
    assert words in repr(hide(**options))


def test_rcrh_copies_one_record_for_each_rule_and_natwichai_does_not():
    rules = [r for r in reticent.rules(ROWS, target="tier").figures["rules"] if r["label"] != "gold" and r["support"]]
    copied, drawn = hide(method="rcrh"), hide(method="natwichai")
    capabilities = sorted(round(rule["support"] * rule["confidence"]) for rule in rules)
    assert sorted(copied.table.value_counts(dropna=False)) == capabilities
    assert len(copied.table.drop_duplicates().merge(ROWS)) == len(rules)
    assert "exact copies of real records" in " ".join(copied.warnings)
    assert sorted(Rule.parse(rule["text"]).covers(drawn.table).sum() for rule in rules) == capabilities
    assert drawn.figures["copied_rows"] < 5


def test_rebuild_makes_varied_rows_from_which_the_other_rules_come_back():
    result = hide(method="rebuild", level="prediction")
    assert_hidden(result.table)
    assert result.figures["miss_cost"] <= 0.4
    assert len(result.table.drop_duplicates()) > 400 > 40 > len(result.table.merge(ROWS))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "0123456789"}, "no rule with the id '0123456789'"),
        ({"rule": "age > 200 THEN gold"}, "covers no row"),
        ({"rule": "job = pilto THEN gold"}, "Did you mean 'pilot'"),
        ({"rule": "age > 20 THEN bronze"}, "no class 'bronze'"),
        ({"rule": "job > 3 THEN gold"}, "does not suit"),
        ({"rule": "IF TRUE THEN gold"}, "no conditions"),
        ({"drop": "age"}, "target or is dropped"),
        ({"rule": "age > 70 THEN gold", "method": "ldh"}, "no leaf of the tree"),
        ({"method": "ldh", "learner": "part"}, "leaves of a tree"),
        ({"method": "rcrh", "freeze": "age"}, "makes new rows"),
        ({"table": ROWS.assign(user_id=range(500)), "keep": "user_id", "method": "rebuild"}, "on made-up rows"),
        ({"against": "svm"}, "against= must be"),
        ({"max_lift": -1}, "max_lift= must be a number of 0 or more"),
        ({"max_confidence": 50}, "max_confidence= must be a share"),
        ({"table": ROWS.assign(email=[f"a{n}@example.org" for n in range(500)])}, "could identify people"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(reticent.InputError, match=message):
        hide(**options)


SPECT = {"target": "OVERALL_DIAGNOSIS", "binary": True, "min_leaf": 1, "unpruned": True, "seed": 0}
NODE = [("F13", "=", "0"), ("F1", "=", "1"), ("F8", "=", "1"), ("F4", "=", "0")]
LEAF = " AND ".join(" ".join(test) for test in NODE) + " AND F2 = 1 THEN 1"


def test_weka_no_longer_finds_the_ldh_papers_first_node():
    table = need(DATA / "rules" / "spect-test.arff", "SPECT")
    weak, strong = (
        reticent.hide(table, rule=LEAF, method=m, output=f"{m}.arff", **SPECT) for m in ("ldh", "ldh-strong")
    )
    reticent.hide(table, rule=LEAF, level="rule", output="search.arff", **SPECT)
    assert weak.figures["changes_by_column"] == {"F2": 1}
    assert [(g["before"], g["after"]) for g in weak.figures["gain_ratios"] if g["column"] == "F2"] == [(1, 0)]
    assert not any(gain["after"] for gain in strong.figures["gain_ratios"])
    assert any("Not promised at level='rule'" in warning for warning in weak.warnings + strong.warnings)
    domains, files = declared_values(table), [table, "ldh.arff", "ldh-strong.arff", "search.arff"]
    outputs = weka([["trees.J48", "-B", "-M", 1, "-U", "-t", file, "-no-cv"] for file in files])
    secret = (region([*NODE, ("F2", "=", "1")], domains), "1")
    found = [secret in [(region(tests, domains), label) for tests, label, _ in j48_leaves(text)] for text in outputs]
    assert found == [True, False, False, False]


def test_a_format_that_turns_categories_into_numbers_is_checked_as_it_reads():
    table = need(DATA / "rules" / "spect-test.arff", "SPECT")
    reticent.hide(table, rule=LEAF, output="out.csv", **SPECT)
    rules = reticent.rules("out.csv", **SPECT).figures["rules"]
    assert {c["op"] for rule in rules for c in rule["conditions"]} == {"<=", ">"}
    assert Rule.parse("F13 <= 0 AND F1 > 0 AND F8 > 0 AND F4 <= 0 AND F2 > 0 THEN 1").id not in [r["id"] for r in rules]


@pytest.mark.parametrize("method", ["search", "ldh", "rebuild", "rcrh"])
def test_a_result_survives_a_pickle(method):
    result = hide(method=method)
    copy = pickle.loads(pickle.dumps(result))
    assert copy.table.equals(result.table)
    assert copy.to_dict() == result.to_dict()
    assert len(read_rows(copy.save("out.csv"))) == len(result.table)
    assert "Their neighbours" in copy.save("r.html").read_text()
