"""Shapes that real exports have: notes, a row for each visit, one-hot columns, and columns that repeat each other."""

import random
import re
import shlex
from collections import Counter
from pathlib import Path

import pandas as pd
import polars as pl
import pyreadstat
import pytest
from counting import coefficient_shifts, count_error
from support import ADULT_QUASI, DATA, need, people, smallest_group, write_rows

import reticent
from reticent import InputError

rng = random.Random(0)
AGES = [rng.randint(20, 80) for _ in range(60)]
NOTES = [f"Mrs Hofer reports jaundice since {n % 28 + 1}.01.2019." if n % 3 else "No complaints." for n in range(60)]


def anonymize(columns, **options):
    frame = pl.DataFrame({"age": AGES[: len(next(iter(columns.values())))]} | columns)
    return reticent.anonymize(frame, **{"quasi": "age", "k": 3, "effort": "fast", "seed": 0} | options)


@pytest.mark.parametrize("publish", ["ranges", "typical"])
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("x", NOTES),
        ("x", ["sick"] * 59 + ["covering for a colleague whose husband died"]),
        ("x", [f"{rng.choice('bcd')}{rng.random():.6f}z".replace(".", "") for _ in range(60)]),
        ("surname", ["rastel", "ulbe", "varga", "osk"] * 15),
    ],
)
def test_prose_and_unique_text_stop_as_quasi_identifiers_unless_kept(name, cells, publish):
    with pytest.raises(InputError, match=f"'{name}' is in quasi=, but .* name it in keep= too"):
        anonymize({name: cells}, quasi=["age", name], publish=publish)
    result = anonymize({name: cells}, quasi=["age", name], publish=publish, keep=name)
    assert min(Counter(result.table.rows()).values()) >= 3
    assert any("still shows real ones" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("school name", ["Northside High", "Eastgate", "St Marys", "Hillview"] * 15),
        ("x", ["Managers and senior officials in trade", "Cooks", "Sales and customer service staff"] * 20),
        ("height", [f"{150 + n}.5" for n in range(59)] + ["17O"]),
        ("postcode", [f"SW{n % 9 + 1}A {n // 9}AA" for n in range(60)]),
    ],
)
def test_categories_postcodes_and_quantities_do_not(name, cells):
    assert anonymize({name: cells}, quasi=["age", name]).ok


def test_a_plan_needs_the_same_consent_and_init_drafts_notes_as_dropped():
    pl.DataFrame({"age": AGES, "Note": NOTES}).write_csv("in.csv")
    roles = reticent.init("in.csv", output="plan.toml").figures["roles"]
    assert [role["role"] for role in roles] == ["quasi", "drop"]
    plan = Path("plan.toml").read_text().replace('Note = "drop"', 'Note = "quasi"')
    Path("plan.toml").write_text(plan)
    with pytest.raises(InputError, match=r"list it in keep under \[anonymize\]"):
        reticent.release("plan.toml", output="out")
    Path("plan.toml").write_text(plan.replace("[anonymize]", "[anonymize]\nkeep = ['Note']"))
    assert reticent.release("plan.toml", output="out").ok


def test_init_takes_a_subject_for_the_person_and_never_a_household():
    homes = [100_000 + 43 * (n // 3) for n in range(60)]
    frame = pl.DataFrame({"hh_id": homes, "person_id": range(60), "age": AGES, "hh_size": [3, 3, 3, 4, 4, 4] * 10})
    roles = reticent.risk(frame).figures["roles"]
    assert [role["role"] for role in roles] == ["identifier", "identifier", "quasi", "quasi"]
    trial = pl.DataFrame({"USUBJID": [f"07-301-{1000 + n // 4}" for n in range(60)], "age": AGES})
    assert reticent.risk(trial).figures["roles"][0]["role"] == "person"


def visits(first_only):
    rows = [(f"P{n:03}", 40 + n % 2, "fm"[n % 2], visit) for n in range(12) for visit in range(3)]
    frame = pl.DataFrame(rows, ["patient_id", "age", "sex", "visit"], orient="row")
    return frame.with_columns(pl.when(pl.col("visit") == first_only).then(pl.col("age", "sex")).name.keep())


@pytest.mark.parametrize("given_on", [0, 1, 2])
def test_a_value_on_one_of_a_persons_rows_is_that_persons(given_on):
    options = {"quasi": "age,sex", "person": "patient_id"}
    result = reticent.anonymize(visits(given_on), k=3, **options)
    assert Counter(result.table.select("age", "sex").rows()) == {("40", "f"): 18, ("41", "m"): 18}
    assert reticent.risk(visits(given_on), **options).figures["groups"] == 2


def test_shared_gaps_are_no_relation_between_columns():
    filled = [
        {"age": 30 + 9 * n, "height": 160 + 7 * n} | {f"lab{at}": rng.random() for at in range(9)} for n in range(3)
    ]
    frame = pl.DataFrame([row | {"visit": 1} if not at else {"visit": 2} for row in filled for at in range(6)])
    assert reticent.anonymize(frame, quasi="age", k=3).warnings == []


@pytest.mark.parametrize("rows", [10, 25, 60])
@pytest.mark.parametrize("slack", [0, 1])
def test_a_year_of_birth_beside_an_age_is_noticed_in_a_small_table(rows, slack):
    warnings = anonymize({"x": [2024 - age - slack * (age % 2) for age in AGES[:rows]]}).warnings
    assert any("undoes that column's grouping" in warning for warning in warnings)


def test_a_band_of_a_quasi_identifier_is_noticed_and_chance_is_not():
    assert "follow from those of 'age'" in anonymize({"x": ["ab"[age // 7 % 2] for age in AGES]}, k=7).warnings[0]
    for seed in range(30):
        draw = random.Random(seed)
        columns = {"x": [draw.random() for _ in range(12)], "y": [draw.choice("abc") for _ in range(12)]}
        assert anonymize(columns).warnings == []


@pytest.mark.parametrize("marks", [(0, 1), (False, True)])
@pytest.mark.parametrize("dropped", [0, 1])
def test_typical_one_hot_columns_stay_one_hot(marks, dropped):
    jobs, towns = [rng.randrange(8) for _ in range(60)], [rng.randrange(4) for _ in range(60)]
    columns = {f"job_{at}": [marks[job == at] for job in jobs] for at in range(8)}
    columns |= {f"town_{at}": [marks[town == at] for town in towns] for at in range(dropped, 4)}
    released = anonymize(columns, quasi=["age", *columns], k=10, publish="typical").table
    assert set(released.select(pl.sum_horizontal(pl.col("^job_.*$")).alias("n"))["n"]) == {1}
    assert set(released.select(pl.sum_horizontal(pl.col("^town_.*$")).alias("n"))["n"]) <= {1, 1 - dropped}
    assert min(Counter(released.rows()).values()) >= 10


def test_a_hierarchy_for_numbers_is_not_ignored_in_silence():
    Path("trees").mkdir()
    Path("trees/age.csv").write_text("".join(f"{age};*\n" for age in set(AGES)))
    Path("trees/sex.csv").write_text("f;*\nm;*\n")
    result = anonymize({"sex": ["f", "m"] * 30}, quasi="age,sex", hierarchies="trees")
    assert ["age.csv was not used" in warning for warning in result.warnings] == [True]


@pytest.mark.parametrize("other", [{"k": 4}, {"publish": "typical"}, {"drop": "x"}, {"coarsen": "age=top:70"}])
def test_two_releases_with_one_seed_cannot_be_laid_side_by_side(other):
    columns = {"place": range(60), "x": [n % 2 for n in range(60)]}
    first, again, second = (anonymize(columns, keep="place", **options).table["place"] for options in ({}, {}, other))
    assert first.equals(again)
    assert (first == second).sum() < 10


def test_a_run_that_loses_nearly_everything_says_so_first():
    ruined, useful = (anonymize({"x": [1] * 60}, quasi="age,x", k=k) for k in (60, 3))
    assert ruined.warnings[0].startswith("Nearly all the detail")
    assert repr(ruined).index("Nearly all the detail") < repr(ruined).index("anonymous")
    assert "Nearly all" not in repr(useful)


@pytest.mark.parametrize("flag", ["--l", "--seed", "--jobs", "--recursive-l"])
def test_a_whole_number_is_never_rounded(cli, flag):
    outcome = cli("anonymize", "in.csv", "--quasi", "age", "--k", 2, "-o", "out.csv", flag, "2.5")
    assert outcome.code == 2
    assert re.search(rf"{flag} must be a whole number of . or more, not '2\.5'", outcome.err)


@pytest.mark.parametrize("name", ["my $(plan) it's.toml", "-plan.toml"])
def test_a_suggested_command_can_be_pasted(cli, name):
    write_rows("in.csv", people(30))
    printed = cli("init", "in.csv", f"--output={name}").out
    command = next(line for line in printed.splitlines() if "reticent release" in line)
    assert cli(*shlex.split(command)[1:]).code == 0


@pytest.mark.parametrize(
    "column",
    [
        [9999 if n < 2 else 2024 - age for n, age in enumerate(AGES)],
        [age**3 for age in AGES[:20]],
        [age // 10 for age in AGES[:20]],
    ],
)
def test_a_function_is_noticed_with_stray_codes_and_when_it_is_no_line(column):
    assert any("undoes that column's grouping" in warning for warning in anonymize({"x": column}).warnings)


@pytest.mark.parametrize("quasi", ["age", "age,x"])
def test_prose_is_found_when_each_of_a_persons_rows_repeats_it(quasi):
    cells = [f"I told the doctor on day {n // 4} that my partner hits me" for n in range(60)]
    with pytest.raises(InputError, match="look like free text"):
        anonymize({"x": cells}, quasi=quasi)


@pytest.mark.parametrize("kind", ["enum", "pandas", "labels"])
def test_names_among_unused_categories_stop_the_guard(kind):
    listed = ["A", "B", "Anna Rastel", "Omar Ulbe", "Mary Varga", "Peter Osk"]
    table = pd.DataFrame({"age": AGES, "x": pd.Categorical(["A", "B"] * 30, listed)})
    if kind == "enum":
        table = pl.DataFrame({"age": AGES, "x": pl.Series(["A", "B"] * 30, dtype=pl.Enum(listed))})
    elif kind == "labels":
        labels = {"x": dict(enumerate(listed))}
        pyreadstat.write_sav(table.assign(x=[0, 1] * 30), table := "in.sav", variable_value_labels=labels)
    with pytest.raises(InputError, match="unused categories look like names"):
        reticent.anonymize(table, quasi="age", k=3)
    assert reticent.anonymize(table, quasi="age,x", k=3, publish="typical").ok


def test_many_columns_that_follow_from_one_share_a_warning():
    columns = {f"decade_{at}": [int(age // 10 == at) for age in AGES] for at in range(2, 8)}
    assert ["each is tied to 'age'" in warning for warning in anonymize(columns).warnings] == [True]


def test_a_balanced_adult_gives_the_originals_counts_and_coefficients():
    original = pd.read_csv(need(DATA / "adult" / "adult.csv", "the Adult table"))[[*ADULT_QUASI, "income"]]
    options = {"hierarchies": DATA / "adult" / "hierarchies", "publish": "balanced", "seed": 1}
    released = reticent.anonymize(original, quasi=ADULT_QUASI, k=5, **options).table
    assert released.value_counts(ADULT_QUASI).min() >= 5
    assert count_error(original[ADULT_QUASI], released, 1) <= 0.002
    assert count_error(original[ADULT_QUASI], released, 2) <= 0.008
    for name in ADULT_QUASI:
        counts = original[name].value_counts()
        assert (released[name].value_counts() / counts[counts >= 50] - 1).abs().max() <= 0.1
    assert coefficient_shifts(original, released, "income").max() < 1.96


@pytest.mark.parametrize(
    ("quasi", "most"), [(ADULT_QUASI, 19_000), (["age", "sex", "race", "marital-status", "education"], 2_260)]
)
def test_few_of_adults_cells_are_suppressed(quasi, most):
    original = pd.read_csv(need(DATA / "adult" / "adult.csv", "the Adult table"))[[*quasi, "income"]]
    options = {"coarsen": "age=band:10,top:70", "publish": "suppressed", "seed": 1}
    result = reticent.anonymize(original, quasi=quasi, k=5, **options)
    assert smallest_group(result.table.astype(object).fillna("").to_dict("records"), quasi) >= 5
    assert result.table.isna().sum().sum() == result.figures["suppressed_cells"] <= most
