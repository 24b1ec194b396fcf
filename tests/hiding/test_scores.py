from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier

import reticent
from reticent.hiding import task
from reticent.hiding.options import HideOptions
from reticent.hiding.sanitization import search
from reticent.hiding.scores.checks import reversed_step
from reticent.tables.files import read_table

RULE = "calls > 3 AND minutes <= 160 THEN yes"


def customers(count, seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame({"calls": rng.integers(0, 6, count), "minutes": rng.uniform(60, 340, count).round(1)})
    rows["charge"], rows["plan"] = (0.17 * rows["minutes"]).round(2), rng.choice(list("abcd"), count)
    chance = np.select([inside(rows), rows["minutes"] > 290], [0.9, 0.8], 0.1)
    return rows.assign(churn=np.where(rng.random(count) < chance, "yes", "no"))


def inside(rows):
    return (rows["calls"] > 3) & (rows["minutes"] <= 160)


ROWS, UNSEEN = customers(700, 0), customers(2000, 1)


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setitem(search.EFFORTS, "normal", 0.03)


def hide(table=ROWS, **options):
    return reticent.hide(table, **{"target": "churn", "rule": RULE, "level": "score", "seed": 0} | options)


def scores(table, rows):
    """By two models that the product does not use."""
    columns = ["calls", "minutes"]
    models = ExtraTreesClassifier(40, min_samples_leaf=3, random_state=0), GradientBoostingClassifier(random_state=0)
    return [model.fit(table[columns], table["churn"]).predict_proba(rows[columns])[:, 1].mean() for model in models]


def features(table):
    return sorted(map(tuple, table[["calls", "minutes", "charge", "plan"]].to_numpy().tolist()))


def failed(error):
    return {check.name for check in error.value.checks if not check.passed}


def test_other_models_give_unseen_rows_the_score_of_their_surroundings():
    result = hide(ROWS.assign(left=(ROWS["churn"] == "yes").astype(int)), report="report.html")
    release, figures = result.table, result.figures
    assert min(scores(ROWS, UNSEEN[inside(UNSEEN)])) > 0.7
    assert max(scores(release, UNSEEN[inside(UNSEEN)])) < 0.2
    assert min(scores(release, UNSEEN[UNSEEN["minutes"] > 290])) > 0.6
    assert features(release) == features(ROWS)
    assert 0.03 < (release[inside(release)]["churn"] == "yes").mean() < 0.2
    assert ((release["churn"] == "yes") == release["left"]).all()

    share = figures["class_shares"][1]
    assert (share["before"], share["after"]) == tuple((each["churn"] == "yes").mean() for each in (ROWS, release))
    assert "keep_shares=True" in str(result)
    assert [each["model"] for each in figures["rules"][0]["scores"]] == [
        "random-forest",
        "gradient-boosting",
        "logistic",
    ]
    assert "Without the rule" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("level", ["score", "prediction"])
def test_the_shares_can_be_kept(level):
    release = hide(level=level, keep_shares=True, against="c45").table
    assert release["churn"].value_counts().equals(ROWS["churn"].value_counts())
    assert (release[inside(release)]["churn"] == "yes").mean() <= 0.5


@pytest.mark.parametrize(("label", "checks"), [(None, {"score", "top_fifth"}), (0, {"purity"})])
def test_a_draw_that_keeps_the_rule_or_leaves_a_pure_region_fails(monkeypatch, label, checks):
    def drawn(data, secrets, *_):
        yield data.labels if label is None else np.where(secrets[0].rows, label, data.labels)

    monkeypatch.setattr(task, "redrawn_classes", drawn)
    with pytest.raises(reticent.PromiseError) as error:
        hide(output="out.csv")
    assert failed(error) == checks
    assert not Path("out.csv").exists()


def test_a_hole_fails(monkeypatch):
    def moved(self, order, rng):
        cells = np.vstack([self.source.data.values, self.source.data.labels])
        cells[0, self.goal.secrets[0].rows] = 0
        yield cells[:, order]

    monkeypatch.setattr(task.HidingTask, "edits", moved)
    with pytest.raises(reticent.PromiseError, match="a hole") as error:
        hide()
    assert "density" in failed(error)


def test_a_rule_that_the_other_rows_imply_is_not_called_hidden():
    result = hide(rule="minutes > 300 AND plan = a THEN yes")
    assert "rule_follows_from_the_rest" in result.to_dict()["warning_ids"]
    assert "is not hidden" in str(result)
    assert result.figures["rules"][0]["is_implied"]


def test_a_plan_does_not_claim_an_implied_rule_and_verify_warns():
    ROWS.assign(churn=np.where(ROWS["minutes"] > 250, "yes", "no")).to_csv("in.csv", index=False)
    roles = "\n".join(f"{name} = 'other'" for name in ROWS)
    Path("plan.toml").write_text(
        f"format = 1\nseed = 1\n[table]\npath = 'in.csv'\ntarget = 'churn'\n[columns]\n{roles}\n"
        "[hide]\nrules = ['minutes > 300 AND plan = a THEN yes']\nlevel = 'score'\n"
    )
    said = " ".join(str(reticent.release("plan.toml", output="out")).split())
    assert "1 rule is not hidden" in said
    assert "hides" not in said.partition("not hidden")[0]
    assert "rule_follows_from_the_rest" in reticent.verify("out").to_dict()["warning_ids"]


@pytest.mark.parametrize("beyond", [0.1, 0.7])
def test_a_step_at_the_rules_border_is_found(beyond):
    rows, rng = customers(1500, 2), np.random.default_rng(0)
    chance = np.where((rows["calls"] > 3) & ~inside(rows), beyond, 0.1)
    task_ = task.define_task(read_table(rows, {}), HideOptions(table=None, target="churn", rule=RULE))
    release = task_.source.reread(read_table(rows.assign(churn=np.where(rng.random(1500) < chance, "yes", "no")), {}))
    step = reversed_step(task_.goal.secrets[0], release)
    assert (step and step[0]) == ("minutes <= 160" if beyond > 0.1 else None)


def test_the_old_levels_keep_dependent_columns_together_and_point_to_the_new():
    table = ROWS.assign(label=ROWS["calls"].map("{} calls".format))
    result = hide(table, level="prediction", freeze="churn", against="c45")
    assert {"minutes", "calls"} & result.figures["changes_by_column"].keys()
    assert ((0.17 * result.table["minutes"]).round(2) == result.table["charge"]).all()
    assert (result.table["calls"].map("{} calls".format) == result.table["label"]).all()
    assert result.figures["mismatches"] == []
    assert "A random forest gives" in str(result)
    assert "level='score'" in str(result)


@pytest.mark.parametrize("kept", ["charge", "total"])
def test_a_mismatch_that_cannot_be_mended_is_reported(kept):
    extra = np.random.default_rng(0).uniform(0, 200, len(ROWS)).round(1)
    table = ROWS if kept == "charge" else ROWS.drop(columns="charge").assign(extra=extra, total=ROWS["minutes"] + extra)
    result = hide(table, level="prediction", freeze=["churn", "calls", kept], against="c45")
    rows = result.table
    wrong = 0.17 * rows["minutes"] - rows[kept] if kept == "charge" else rows["minutes"] + rows["extra"] - rows[kept]
    (found,) = result.figures["mismatches"]
    assert {"minutes", kept} <= set(found["columns"])
    assert found["rows"] == (wrong.abs() > 0.006).sum() > 0
    assert "columns_mismatch" in result.to_dict()["warning_ids"]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"freeze": "churn"}, "class_is_frozen"),
        ({"max_confidence": 0.01}, "score_has_own_limits"),
        ({"method": "ldh"}, "score_has_own_method"),
        ({"level": None, "method": "rebuild", "keep_shares": True}, "shares_need_edits"),
    ],
)
def test_what_cannot_go_together_is_refused(options, error):
    with pytest.raises(reticent.InputError) as raised:
        hide(**options)
    assert raised.value.id == error


def test_a_plan_hides_at_the_level_of_scores():
    ROWS.to_csv("in.csv", index=False)
    reticent.init("in.csv", target="churn", output="draft.toml")
    assert '# level = "score"' in Path("draft.toml").read_text(encoding="utf-8")
    roles = "calls = 'quasi'\nplan = 'quasi'\nminutes = 'other'\ncharge = 'other'\nchurn = 'other'"
    Path("plan.toml").write_text(
        f"format = 1\nseed = 1\n[table]\npath = 'in.csv'\ntarget = 'churn'\n[columns]\n{roles}\n"
        f"[hide]\nrules = ['{RULE}']\nlevel = 'score'\n[anonymize]\nk = 5\neffort = 'fast'\n"
    )
    result = reticent.release("plan.toml", output="out")
    assert {"hide:score", "hide:purity", "k"} <= {check.name for check in result.checks}
    assert max(scores(pd.read_csv("out/share/release.csv"), UNSEEN[inside(UNSEEN)])) < 0.2
