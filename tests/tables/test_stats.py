import sys
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

import reticent
from reticent.tables.files import read_table

SURVEY = pd.DataFrame(
    {"sex": [1, 2, 1, 2], "job": [3, 1, 1, 1], "mood": [1, 3, 5, 9], "vote": [2, 1, 2, 2], "age": [30.5, 41, None, 29]}
)
LABELS = {
    "sex": {1: "male", 2: "female"},
    "job": {1: "cook", 3: "spy"},
    "mood": {1: "low", 5: "high"},
    "vote": {1: "yes", 2: "no", 3: "unsure"},
}


@pytest.mark.parametrize("form", ["sav", "dta"])
def test_value_labels_are_read_and_written_back(form):
    getattr(pyreadstat, f"write_{form}")(
        SURVEY, f"in.{form}", variable_value_labels=LABELS, column_labels={"vote": "Q1"}
    )
    table = read_table(f"in.{form}", {})
    assert table.column("sex").known.to_list() == ["male", "female"]
    assert table.column("mood").values.to_list() == [1, 3, 5, 9]

    reticent.anonymize(f"in.{form}", quasi="sex", k=4, output=f"out.{form}")
    frame, about = getattr(pyreadstat, f"read_{form}")(f"out.{form}")
    assert set(frame["sex"]) == {"{male|female}"}
    assert sorted(zip(frame["mood"], frame["vote"], strict=True)) == [(1, 2), (3, 1), (5, 2), (9, 2)]
    assert about.variable_value_labels == {name: LABELS[name] for name in ("job", "mood", "vote")}
    assert about.column_names_to_labels["vote"] == "Q1"

    reticent.anonymize(f"in.{form}", quasi="job", k=4, publish="typical", output=f"typical.{form}")
    assert b"spy" not in Path(f"typical.{form}").read_bytes()


def test_spss_missing_codes_are_gaps_and_are_written_back():
    pyreadstat.write_sav(SURVEY, "in.sav", variable_value_labels=LABELS, missing_ranges={"mood": [9], "vote": [1]})
    table = read_table("in.sav", {})
    assert table.column("mood").values.to_list() == [1, 3, 5, None]
    assert table.column("vote").values.to_list() == ["no", None, "no", "no"]
    reticent.anonymize("in.sav", quasi="sex", k=2, output="out.sav")
    assert pyreadstat.read_sav("out.sav")[0][["mood", "vote"]].isna().sum().tolist() == [1, 1]
    assert 9 in pyreadstat.read_sav("out.sav", user_missing=True)[0]["mood"].tolist()


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx", "out.arff", "out.dta", "out.sav"])
def test_spss_missing_codes_never_become_values(name):
    pyreadstat.write_sav(pd.DataFrame({"age": [1, 2], "pay": [100, -9]}), "in.sav", missing_ranges={"pay": [-9]})
    result = reticent.anonymize("in.sav", quasi="age", k=2, output=name)
    assert read_table(name, {}).column("pay").known.to_list() == [100]
    assert ("-9" in read_table(name, {}).text("pay")) == (name == "out.sav") == (not result.warnings)
    assert result.table["pay"].drop_nulls().to_list() == [100]


def test_statas_short_floats_and_periods():
    pd.DataFrame(
        {"age": [1, 2], "kg": pd.array([1.1, 70.3], "float32"), "month": pd.to_datetime(["1980-01", "1990-05"])}
    ).to_stata("in.dta", write_index=False, convert_dates={"month": "tm"})
    result = reticent.anonymize("in.dta", quasi="kg", keep="month", k=2, output="out.dta")
    assert set(result.table["kg"]) == {"[1.1, 70.3]"}
    assert "periods since 1960" in result.warnings[0]
    assert sorted(pd.read_stata("out.dta")["month"].dt.year) == [1980, 1990]


def test_sas_is_read_but_not_written():
    pyreadstat.write_xport(SURVEY, "in.xpt")
    assert read_table("in.xpt", {}).column("age").values.to_list() == [30.5, 41, None, 29]
    with pytest.raises(reticent.InputError, match="names no format that can be written"):
        reticent.anonymize("in.xpt", quasi="sex", k=2, output="out.sas7bdat")


def test_names_that_the_program_forbids_are_changed_and_announced():
    result = reticent.anonymize(
        SURVEY.rename(columns={"sex": "1st sex", "job": "by"}), quasi="age", k=2, output="out.dta"
    )
    assert list(pyreadstat.read_dta("out.dta")[0])[:2] == ["v1st_sex", "by_2"]
    assert "does not allow the names '1st sex' and 'by'" in result.warnings[0]


def test_without_the_extra_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(reticent.InputError, match=r'pip install "\.\[stats\]"'):
        reticent.anonymize(SURVEY, quasi="sex", k=2, output="out.sav")
