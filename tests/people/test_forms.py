"""Releases with suppressed cells, with balanced values and with split ranges, judged in plain Python and pandas."""

import json
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from counting import count_error, measures
from support import people, read_rows, smallest_group, write_rows

import reticent
from reticent.people import publishing
from reticent.people.generalisation import split
from reticent.people.generalisation.cells import Groups

QUASI = ["age", "job", "zip"]
FORMS = ["suppressed", "balanced"]


def released(rows, **options):
    write_rows("in.csv", rows)
    given = {"quasi": QUASI, "k": 4, "keep": "row,born", "effort": "fast", "seed": 1} | options
    result = reticent.anonymize("in.csv", output="out.csv", overwrite=True, **given)
    return result, sorted(read_rows("out.csv"), key=lambda row: int(row["row"]))


@pytest.mark.parametrize("options", [{}, {"method": "sangreea"}, {"sensitive": "illness", "l": 2}])
def test_a_cell_is_its_own_or_missing_and_the_figures_count_them(options):
    rows = [row | {"job": row["job"] or "?"} for row in people(600)]
    result, out = released(rows, publish="suppressed", **options)
    assert smallest_group(out, QUASI) == result.figures["k"] >= 4
    assert all(new[name] in (old[name], "") for old, new in zip(rows, out, strict=True) for name in QUASI)
    lost = Counter((n, a[n]) for a, b in zip(rows, out, strict=True) for n in QUASI if a[n] not in (b[n], "?"))
    assert result.figures["suppressed_cells"] == lost.total() > 0
    assert result.figures["suppressed_by_column"]["age"] == sum(n for key, n in lost.items() if key[0] == "age") / 600
    worst = result.figures["most_suppressed"][0]
    assert worst["suppressed"] == lost[worst["column"], worst["value"]] > 0
    assert f"hardest on {worst['value']!r}" in repr(result)


def test_a_weight_spares_its_column():
    def shares(name):
        return released(people(600), publish="suppressed", weight={name: 20})[0].figures["suppressed_by_column"]

    for_age, for_zip = shares("age"), shares("zip")
    assert for_age["age"] < 0.2 < for_zip["age"]
    assert for_zip["zip"] < 0.1 < for_age["zip"]


def test_gaps_that_are_there_already_make_room_for_rare_rows():
    rows = [{"row": n, "a": "x", "b": "" if n < 3 else "p" if n < 10 else "rare"} for n in range(11)]
    assert released(rows, quasi="a,b", keep="row", publish="suppressed")[0].figures["suppressed_cells"] == 1


def test_a_row_with_every_cell_suppressed_still_reads_as_numbers():
    write_rows("in.csv", [{"a": max(n, 9), "b": max(n, 9)} for n in range(14)])
    reticent.anonymize("in.csv", quasi="a,b", k=4, publish="suppressed", output="out.csv")
    assert pd.read_csv("out.csv").isna().sum().to_dict() == {"a": 4, "b": 4}


@pytest.mark.parametrize("suffix", ["parquet", "sav", "dta"])
def test_a_column_with_every_cell_suppressed_is_still_a_number(suffix):
    write_rows("in.csv", [{"a": n + 0.5, "b": n % 2} for n in range(20)])
    reticent.anonymize("in.csv", quasi="a,b", k=4, publish="suppressed", output=f"out.{suffix}")
    if suffix == "parquet":
        assert pl.read_parquet("out.parquet").schema == {"a": pl.Float64, "b": pl.Int64}
    else:
        frame, about = getattr(pyreadstat, f"read_{suffix}")(f"out.{suffix}")
        assert frame["a"].isna().all()
        assert about.readstat_variable_types["a"] == "double"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("demand", "limit"), [("l", 3), ("t", 0.2), ("beta", 0.6)])
def test_demands_hold(form, demand, limit):
    _, out = released(people(300), publish=form, sensitive="illness", **{demand: limit})
    found = measures(out, QUASI, "illness")[demand]
    assert found >= limit if demand == "l" else found <= limit + 1e-9


@pytest.mark.parametrize("form", FORMS)
def test_k_counts_people_whose_rows_may_differ(form):
    rows = [person | {"who": f"W{person['row']}"} for person in people(150) for _ in range(3)]
    rows = [row | {"row": n} | ({"job": "retired"} if n % 31 == 0 else {}) for n, row in enumerate(rows)]
    _, out = released(rows, publish=form, person="who", keep="row,born,who")
    assert smallest_group({row["who"]: row for row in out}.values(), QUASI) >= 4
    assert len({(row["who"], *map(row.get, QUASI)) for row in out}) == 150


def _with_ages_as_numbers(frame):
    return frame.assign(age=pd.to_numeric(frame["age"]))


def test_balanced_counts_beat_typical_ones_and_the_verdict_says_what_the_cells_are():
    rows, names = people(1500, gaps=0.02), [*QUASI, "illness"]
    frames = {form: pd.DataFrame(released(rows, publish=form)[1]) for form in ("typical", "balanced")}
    frames = {form: _with_ages_as_numbers(frame) for form, frame in frames.items()}
    original = _with_ages_as_numbers(pd.DataFrame(rows)[names])
    one, two = ({form: count_error(original, frames[form], n) for form in frames} for n in (1, 2))
    assert one["balanced"] < 0.6 * one["typical"]
    assert two["balanced"] < 0.8 * two["typical"]
    result, out = released(rows, publish="balanced", report="report.html")
    assert smallest_group(out, QUASI) >= 4
    assert "no longer each person's own" in repr(result)
    assert "How well the counts match" in Path("report.html").read_text()


def linked(count=900):
    rng, rows = random.Random(0), []
    for row in range(count):
        town, job, code = rng.randrange(90), rng.randrange(4), rng.randrange(12)
        cells = {"row": row, "age": rng.randint(20, 70), "town": f"T{town}", "region": f"R{town % 7}"}
        rows.append(
            cells | {"code": code, "label": f"L{code * 5 % 12}"} | {f"job_{n}": int(n == job) for n in range(4)}
        )
    return rows


def test_columns_that_belong_together_come_from_one_member():
    rows = linked()
    _, out = released(rows, quasi=list(rows[0])[1:], keep="row", publish="balanced", k=6)
    for names in (["town", "region"], ["code", "label"], [f"job_{n}" for n in range(4)]):
        real = {tuple(str(row[name]) for name in names) for row in rows}
        assert {tuple(row[name] for name in names) for row in out} <= real


def test_each_new_promise_can_fail(monkeypatch):
    def failed(rows, **options):
        with pytest.raises(reticent.PromiseError) as raised:
            released(rows, **options)
        return {check.name for check in raised.value.checks if not check.passed}

    def first_members(task, labels, rng):
        firsts, lasts = (labels.argsort()[np.bincount(labels).cumsum() - back] for back in (2, 1))
        return {name: (firsts if name == "town" else lasts)[labels] for name in task.roles.quasi}

    monkeypatch.setattr(publishing, "balanced_rows", first_members)
    assert failed(linked(), quasi="age,town,region,code", keep="row", publish="balanced", k=30) == {"combinations"}
    monkeypatch.setattr(publishing, "balanced_rows", lambda task, labels, rng: dict.fromkeys(task.roles.quasi, labels))
    assert failed(people(), publish="balanced") == {"typical_values"}
    shared = publishing._shared_values
    monkeypatch.setattr(publishing, "_shared_values", lambda *given: replace(shared(*given), gaps=None))
    assert failed(people(gaps=0), publish="suppressed") == {"true_values"}
    monkeypatch.setattr(split, "_ends", lambda column, groups, _: Groups.extremes(groups, column.codes)[0])
    assert failed(people(), split_ranges=True) == {"true_values"}


@pytest.fixture
def survey():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"age": rng.integers(18, 60, 300), "educ": rng.choice([1, 2, 3, 9], 300), "pay": rng.random(300)}
    )
    frame.loc[0, "educ"] = 7
    labels = {"educ": {1: "primary", 2: "college", 3: "academy", 7: "astronaut", 9: "refused"}}
    titles = {"age": "Age in years", "educ": "Schooling"}
    pyreadstat.write_sav(
        frame, "in.sav", column_labels=titles, variable_value_labels=labels, missing_ranges={"educ": [9]}
    )


@pytest.mark.parametrize("form", FORMS)
def test_types_and_labels_survive(survey, form):
    result = reticent.anonymize("in.sav", quasi="age,educ", k=5, publish=form, effort="fast", seed=1)
    for suffix, read in (("sav", pyreadstat.read_sav), ("dta", pyreadstat.read_dta)):
        result.save(f"out.{suffix}")
        frame, about = read(f"out.{suffix}")
        assert set(about.readstat_variable_types.values()) <= {"double", "int32"}
        assert about.variable_value_labels == {"educ": {1: "primary", 2: "college", 3: "academy"}}
        assert about.column_names_to_labels["age"] == "Age in years"
        assert frame["age"].isna().any() == (form == "suppressed")
    result.save("out.parquet")
    assert pl.read_parquet("out.parquet").dtypes == [pl.Int64, pl.Enum(["primary", "college", "academy"]), pl.Float64]
    assert json.loads(pl.read_parquet_metadata("out.parquet")["variable_labels"])["educ"] == "Schooling"
    assert b"astronaut" not in Path("out.parquet").read_bytes()
    reticent.anonymize("out.parquet", quasi="age", k=2, output="again.sav", effort="fast")
    assert pyreadstat.read_sav("again.sav")[1].column_names_to_labels["educ"] == "Schooling"


def test_a_pandas_frame_gets_gaps_in_its_own_types():
    rare = np.arange(40) >= 36
    frame = pd.DataFrame({"n": np.where(rare, np.arange(40), 1), "flag": rare & (np.arange(40) % 2 == 0)})
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(frame["n"], "D")
    table = reticent.anonymize(frame, quasi=list(frame), k=4, publish="suppressed").table
    assert table.isna().sum().tolist() == [4, 4, 4]
    assert [dtype.kind for dtype in table.dtypes] == ["i", "b", "M"]


def test_a_split_range_is_two_typed_columns_that_hold_the_true_value():
    rows, quasi = people(200, gaps=0.02), ["age", "height", "born", "job"]
    result, out = released(rows, quasi=quasi, keep="row,zip", split_ranges=True)
    halves = [f"{name}_{side}" for name in quasi[:3] for side in ("min", "max")]
    assert smallest_group(out, [*halves, "job"]) >= 4
    for old, new in zip(rows, out, strict=True):
        for name, value in (("age", int), ("height", float), ("born", str)):
            low, high = new[f"{name}_min"], new[f"{name}_max"]
            assert low == high == "" or value(low) <= value(old[name]) <= value(high)
    result.save("out.parquet")
    assert pl.read_parquet("out.parquet").select(halves[::2]).dtypes == [pl.Int64, pl.Float64, pl.Date]
    assert result.figures["loss"] == released(rows, quasi=quasi, keep="row,zip")[0].figures["loss"]


def test_a_split_range_holds_every_day_of_a_date_that_is_known_only_to_the_year():
    days = ["2015-03-01", "2015", "2015-09-01", "2015-10"]
    _, out = released(
        [{"row": n, "day": day} for n, day in enumerate(days)], quasi="day", keep="row", split_ranges=True
    )
    assert (out[0]["day_min"], out[0]["day_max"]) == ("2015", "2015")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"publish": "balanced"}, "makes no ranges"), ({"quasi": "job"}, "has no use"), ({}, "has that column")],
)
def test_ranges_that_cannot_be_split_are_refused(options, message):
    with pytest.raises(reticent.InputError, match=message):
        released([row | {"Age_max": 1} for row in people()], split_ranges=True, keep="row,born,zip", **options)


@pytest.mark.parametrize("form", ["suppressed", "balanced"])
@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_codes_that_all_have_labels_once_the_rare_one_is_gone(form, suffix):
    frame = pd.DataFrame({"region": [1.0] * 20 + [2.0] * 20 + [7.0], "y": [1.0, 2] * 20 + [1]})
    pyreadstat.write_sav(frame, "in.sav", variable_value_labels={"region": {1: "North", 2: "South"}})
    plan = f"format = 1\n[table]\npath = 'in.sav'\nrelease_as = '{suffix}'\n[columns]\nregion = 'quasi'\ny = 'other'\n"
    Path("plan.toml").write_text(f"{plan}[anonymize]\nk = 5\npublish = '{form}'")
    reticent.release("plan.toml", output="out", seed=1)
    shown = getattr(pyreadstat, f"read_{suffix}")(f"out/share/release.{suffix}")[0]["region"]
    assert set(shown.dropna()) == {1, 2}
    assert reticent.verify("out").ok
    assert reticent.assess("in.sav", f"out/share/release.{suffix}").figures["one_way_error"] < 0.1


def test_balanced_values_with_a_demand_say_what_that_does_to_relations():
    assert "will understate" in repr(released(people(200), publish="balanced", sensitive="illness", l=2)[0])


def test_a_passed_column_that_undoes_a_coarsening_is_warned_of():
    rows = [row | {"year": 2020 - int(row["age"])} for row in people(300, gaps=0)]
    result, _ = released(rows, quasi="job", keep="row,born,zip", coarsen="age=band:10")
    assert result.to_dict()["warning_ids"].count("column_undoes_coarsening") == 1


def test_what_holds_only_for_the_first_of_each_household_is_no_relation():
    rng, rows = random.Random(0), []
    for home in range(200):
        is_couple = home % 4 > 0
        for sex in "mf" if is_couple else "f":
            cells = {"sex": sex, "civil": "married" if is_couple else "single", "age": rng.randint(20, 80)}
            rows.append({"row": len(rows), "home_id": home} | cells)
    result, _ = released(rows, quasi="sex,civil,age", keep="row", drop="home_id", publish="balanced")
    assert "belong together" not in repr(result)
