"""What `assess` says that an outsider can do, against tables whose answer is known and against counts in pandas."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import as_json

import reticent

QUASI = ["age", "job", "sex", "town"]


def assess(original, released, **options):
    return reticent.assess(original, released, **{"quasi": QUASI, "sensitive": "ill"} | options)


def reordered(frame):
    return frame.sample(frac=1, random_state=0).reset_index(drop=True)


def shuffled(frame):
    return pd.DataFrame({name: frame[name].sample(frac=1, random_state=n).to_numpy() for n, name in enumerate(frame)})


def anonymized(original, **options):
    return reticent.anonymize(original, quasi=QUASI, k=4, effort="fast", seed=1, **options)


def test_a_copy_is_called_one_in_the_first_line(original, holdout, cli):
    original.to_csv("in.csv", index=False)
    holdout.to_csv("others.csv", index=False)
    reordered(original).to_csv("out.csv", index=False, sep=";", decimal=",")
    outcome = cli("assess", "in.csv", "out.csv", "--holdout", "others.csv")
    assert outcome.code == 0
    assert "is a copy" in outcome.out.splitlines()[0]
    figures = assess("in.csv", "out.csv", holdout="others.csv").figures
    assert figures["copied_rows"] == (~original.duplicated(keep=False)).sum()
    assert figures["presence_auc"] > 0.99
    assert figures["linked"] == pytest.approx(len(original.drop_duplicates(QUASI)) / len(original))
    assert figures["one_way_error"] == figures["two_way_error"] == pytest.approx(0)
    assert figures["inference"][0]["leak_interval"][0] > 0.05
    impact = cli("impact", "in.csv", "--released", "out.csv", "--target", "ill", "--no-erasure", "--model", "logistic")
    assert "is a copy" in impact.out.splitlines()[0]


def test_a_part_is_a_copy_too_and_a_sound_release_is_none(original):
    assert "a copy of a part" in repr(assess(original, original[:300]))
    few_changed = reticent.anonymize(original, quasi="job,sex", k=25, publish="suppressed", seed=1)
    assert few_changed.figures["suppressed_cells"] > 0
    assert not assess(original, few_changed.table, quasi="job,sex").figures["is_copy"]


def test_shuffled_columns_show_nobody_and_ruin_the_pairs(original, holdout):
    result = assess(original, shuffled(original), holdout=holdout)
    figures = result.figures
    assert 0.45 <= figures["presence_auc"] <= 0.6
    assert figures["one_way_error"] == pytest.approx(0)
    assert figures["two_way_error"] > 1.5 * figures["two_way_control"]
    assert figures["classifier_auc"] > 0.8
    assert (figures["is_copy"], figures["linked"]) == (False, None)
    # Each pay is still some member's, and that must not go unsaid.
    assert figures["presence_by_column"]["column"] == "pay"
    assert figures["presence_by_column"]["auc"] > 0.9
    assert "'pay' alone" in repr(result)
    assert not assess(original, shuffled(original), holdout=holdout, max_presence_auc=0.6).ok


def test_what_holds_for_everyone_is_no_leak(original, holdout, fresh):
    result = assess(original, fresh, holdout=holdout, max_inference=0.05, max_presence_auc=0.56, max_copied_rows=5)
    guessed = result.figures["inference"][0]
    assert guessed["gain"] > 0.15
    assert guessed["leak_interval"][0] < 0 < guessed["leak_interval"][1]
    assert guessed["baseline"] == pytest.approx(original["ill"].value_counts(normalize=True).max())
    assert result.ok
    assert result.figures["classifier_auc"] < 0.56
    assert "no more than chance" in repr(result)
    assert "evidence, not proof" in repr(result)
    without = assess(original, fresh, max_inference=0.05)
    assert (without.ok, without.figures["presence_auc"]) == (False, None)


def test_rows_with_noise_are_not_called_safe(original, holdout):
    rng = np.random.default_rng(0)
    noisy = reordered(
        original.assign(age=original["age"] + rng.choice([-1, 1], 1200), pay=original["pay"] + rng.normal(0, 3, 1200))
    )
    assert assess(original, noisy, holdout=holdout).figures["presence_auc"] > 0.75
    assert "singled out? Not known" in repr(assess(original, noisy))


@pytest.mark.parametrize(
    "options",
    [{}, {"split_ranges": True}, {"publish": "suppressed", "coarsen": "age=band:20"}, {"publish": "balanced"}],
)
def test_our_forms_are_linked_no_better_than_their_groups_allow(original, options):
    made = anonymized(original, **options)
    figures = assess(original, made.table).figures
    assert (figures["k"], figures["average_risk"]) == (made.figures["k"], pytest.approx(made.figures["average_risk"]))
    assert figures["aligned_by"] == "unchanged columns"
    assert 0.5 * figures["average_risk"] < figures["linked"] <= 1.03 * figures["average_risk"]
    assert figures["linking"][1]["share"] > 0.95  # the pay is passed on


def spelt_out(original, released):
    """The unique people that a reader can write down from the cells."""
    readings = set()
    for row in released[QUASI].astype(str).itertuples(index=False):
        if len(wide := [place for place, cell in enumerate(row) if cell[0] in "[{"]) == 1:
            readings |= {(*row[: wide[0]], one, *row[wide[0] + 1 :]) for one in re.findall(r"\w+", row[wide[0]])}
    return len(readings & set(original.drop_duplicates(QUASI, keep=False)[QUASI].astype(str).itertuples(index=False)))


def test_people_who_can_be_read_off_are_counted_and_widening_leaves_none(original):
    tight, wide = anonymized(original), anonymized(original, widen=True)
    assert spelt_out(original, tight.table) == tight.figures["readable_people"] > 100
    assert assess(original, tight.table).figures["readable_people"] == tight.figures["readable_people"]
    assert "widen=True" in repr(tight)
    assert spelt_out(original, wide.table) == wide.figures["readable_people"] == 0
    assert assess(original, wide.table, max_readable_people=0).ok
    assert tight.figures["loss"] < wide.figures["loss"] < 1.3 * tight.figures["loss"]


def test_risks_count_people(original):
    visits = pd.concat([original[:300].assign(who=range(300), pay=original["pay"][:300] + n / 100) for n in range(3)])
    released = anonymized(visits, person="who").table
    in_people, in_rows = assess(visits, released, person="who").figures, assess(visits, released).figures
    assert (in_people["people"], in_people["k"], in_rows["k"]) == (300, 4, 12)
    assert in_people["linked"] == pytest.approx(3 * in_rows["linked"], rel=0.05)
    unaligned = assess(visits, released.drop(columns="pay"), person="who", max_risk=0.5)
    assert "release_counted_in_rows" in unaligned.to_dict()["warning_ids"]
    assert unaligned.checks[0].measured is None


def test_names_in_a_release_are_pointed_out_and_tokens_are_not(original):
    named = original.assign(email=[f"p{n}@example.org" for n in range(1200)])
    assert assess(named, anonymized(named, keep="email").table).figures["identifiers"] == ["email"]
    figures = assess(named, anonymized(named, pseudonymize="email", key="k.key").table).figures
    assert (figures["identifiers"], figures["columns"]) == ([], list(original))


@pytest.mark.parametrize(
    ("flag", "strict", "loose"),
    [
        ("risk", 0.2, 0.25),
        ("average-risk", 0.1, 0.25),
        ("copied-rows", 0, 1200),
        ("readable-people", 0, 1200),
        ("linked", 0.05, 0.3),
        ("inference", 0.01, 0.5),
        ("two-way-error", 0.001, 0.2),
    ],
)
def test_a_limit_sets_the_exit_code(original, cli, flag, strict, loose):
    original[:400].to_csv("in.csv", index=False)
    reticent.anonymize("in.csv", quasi="age,job,sex", k=4, effort="fast", seed=1, output="out.csv")
    for limit, code in ((strict, 1), (loose, 0)):
        outcome = cli(
            "assess",
            "in.csv",
            "out.csv",
            "--quasi",
            "age,job,sex",
            "--sensitive",
            "ill",
            f"--max-{flag}",
            limit,
            "--json",
        )
        assert (outcome.code, as_json(outcome)["checks"][0]["name"]) == (code, flag.replace("-", "_"))


def test_the_report_is_a_record_and_keeps_text_as_text(original, holdout):
    odd = {"town": "<script>town"}
    original.rename(columns=odd).to_csv("in.csv", index=False)
    anonymized(original).table.rename(columns=odd).to_csv("out.csv", index=False)
    result = reticent.assess(
        "in.csv", "out.csv", holdout=holdout.rename(columns=odd), regress="ill ~ age + `<script>town`", report="r.html"
    )
    page = Path("r.html").read_text("utf-8")
    assert "<script>" not in page
    for words in ("Can records be linked?", "spread evenly", "Coefficients with their 95% intervals", "Signature"):
        assert words in page
    assert len(re.findall(r"\b[0-9a-f]{64}\b", page)) == 2
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["figures"] == result.figures


def test_a_run_repeats_whatever_the_jobs(original, holdout):
    released = anonymized(original).table
    assert (
        assess(original, released, holdout=holdout, jobs=1).figures
        == assess(original, released, holdout=holdout, jobs=3).figures
    )


def test_a_holdout_that_would_mislead_is_refused_or_warned_of(original, holdout):
    for rows, error in (
        (original[:600], "holdout_holds_members"),
        (holdout[:5], "holdout_too_small"),
        (holdout.drop(columns="job"), "holdout_lacks_columns"),
    ):
        with pytest.raises(reticent.InputError) as raised:
            assess(original, original, holdout=rows)
        assert raised.value.id == error
    respelt = assess(original, original, holdout=holdout.assign(ill=holdout["ill"] + "."))
    assert "holdout_has_other_values" in respelt.to_dict()["warning_ids"]


@pytest.mark.parametrize(
    ("options", "change", "error"),
    [
        ({}, lambda frame: frame.drop(columns="age"), "column_not_released"),
        ({"quasi": None, "sensitive": None}, lambda frame: frame.add_prefix("x"), "no_shared_columns"),
        ({"id": "pay"}, lambda frame: frame, "id_does_not_name_rows"),
        ({"max_presence_auc": 0.6}, lambda frame: frame, "presence_needs_holdout"),
    ],
)
def test_bad_input_names_its_cause(original, options, change, error):
    with pytest.raises(reticent.InputError) as raised:
        assess(original, change(original), **options)
    assert raised.value.id == error


@pytest.mark.parametrize("rows", [1, 2, 30])
def test_odd_tables_give_figures(rows):
    frame = pd.DataFrame(
        {"age": 1e308, "none": np.nan, "day": pd.Timestamp("2020-01-31"), "word": "*", "n": range(rows)}
    )
    result = reticent.assess(frame, frame, quasi="age,none,day", report="r.html")
    assert result.figures["is_copy"]
    assert json.dumps(result.to_dict(), allow_nan=False)


def test_a_mixed_group_does_not_hide_a_value_from_someone_who_knows_a_passed_column(original):
    result = assess(original, anonymized(original, sensitive="ill", t=0.1).table)
    assert result.figures["inference"][0]["gain"] < 0.03
    assert result.figures["informed_inference"][0]["members"] > 0.98
    assert "inferred? Partly" in repr(result)


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda frame: frame.assign(age=frame["age"] * 12, pay=frame["pay"] / 1000), "values_in_other_units"),
        (lambda frame: shuffled(frame).assign(years=frame["age"], wage=frame["pay"]), "columns_not_in_original"),
    ],
)
def test_what_a_recipient_may_understand_and_we_do_not_passes_no_limit(original, holdout, change, warning):
    result = assess(original, reordered(change(original)), holdout=holdout, max_presence_auc=1, max_copied_rows=9999)
    assert warning in result.to_dict()["warning_ids"]
    assert [check.measured for check in result.checks] == [None, None]
    assert "No sign" not in repr(result)
    assert "no more than chance" not in repr(result)


@pytest.mark.parametrize(
    ("more", "named"),
    [
        (lambda frame: {"born": 2020 - frame["age"]}, "'born'"),
        (lambda frame: {"rate": (frame["pay"] / frame["age"] ** 2).round(4)}, "'pay' and 'rate'"),
        (lambda frame: {}, ""),
    ],
)
def test_a_quasi_identifier_that_can_be_worked_out_passes_no_limit_on_linking(original, more, named):
    original = original.assign(**more(original))
    result = assess(original, anonymized(original, keep=list(more(original))).table, max_linked=0.3, max_risk=0.3)
    assert [check.passed for check in result.checks] == [not named] * 2
    assert (f"'age' can be worked out from {named}" in repr(result)) == bool(named)


def test_those_left_out_of_a_release_do_not_thin_out_its_risks(original, holdout):
    figures = assess(original, original[:60].assign(age=original["age"] + 1), holdout=holdout).figures
    assert figures["linking"][1]["share"] > 0.95
    assert figures["presence_auc"] > 0.95


def test_a_rare_value_that_a_whole_group_shows_fails_the_limit():
    frame = pd.DataFrame({"sex": ["f"] * 6 + ["m"] * 394, "hiv": ["yes"] * 10 + ["no"] * 390})
    result = reticent.assess(frame, frame, quasi="sex", sensitive="hiv", max_inference=0.05)
    assert (result.checks[0].measured, result.ok) == (pytest.approx(0.6), False)


def test_an_id_that_repeats_is_warned_of(original):
    visits = original.assign(patient_id=[f"P{n // 3}" for n in range(1200)])
    assert "rows_may_not_be_people" in assess(visits, original).to_dict()["warning_ids"]
