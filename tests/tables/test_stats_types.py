"""Dates, durations, padded codes and missing codes of SPSS, Stata and SAS, judged by pyreadstat's raw numbers."""

from collections import Counter
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
from support import DATA, need, read_rows

import reticent
from reticent import InputError
from reticent.tables.files import read_table

pytestmark = pytest.mark.usefixtures("without_charts")

DAY, MOMENT = date(2015, 6, 28), datetime(2015, 6, 28, 15, 47)
DAYS, SECONDS = (DAY - date(1960, 1, 1)).days, (MOMENT - datetime(1960, 1, 1)).total_seconds()
SPSS_SECONDS = (MOMENT - datetime(1582, 10, 14)).total_seconds()
SPSS_DAY = (DAY - date(1582, 10, 14)).days * 86_400
LIBRARY_NAMES = {"sav": "sav", "dta": "dta", "xpt": "xport"}


def saved(form, values, **options):
    frame = pd.DataFrame({"age": [20 + 3 * n for n in range(len(values))], "v": values})
    getattr(pyreadstat, f"write_{LIBRARY_NAMES[form]}")(frame, f"in.{form}", **options)
    return f"in.{form}"


def raw(path):
    read = getattr(pyreadstat, f"read_{path[-3:]}")
    frame, about = read(path, disable_datetime_conversion=True, user_missing=True)
    return frame["v"].tolist(), about


def passed(path, output):
    return reticent.anonymize(path, quasi="age", k=2, keep="v", output=output, effort="fast")


@pytest.mark.parametrize(
    ("form", "display", "number", "text"),
    [
        *(("dta", one, DAYS, "2015-06-28") for one in ("%td", "%tdDD/NN/CCYY", "%-tdMonth_dd,_CCYY", "%dM_d,_CY")),
        ("dta", "%tcDDmonCCYY_HH:MM", SECONDS * 1000, "2015-06-28 15:47:00"),
        ("dta", "%tC", SECONDS * 1000 + 25_000, "2015-06-28 15:47:00"),
        ("dta", "%tw", 55 * 52 + 2, "2015-01-15"),
        ("dta", "%tmCCYY-NN", 55 * 12 + 5, "2015-06-01"),
        ("dta", "%tm", -1, "1959-12-01"),
        ("dta", "%tq", 55 * 4 + 1, "2015-04-01"),
        ("dta", "%th", 55 * 2 + 1, "2015-07-01"),
        ("dta", "%ty", 2015, "2015-01-01"),
        *(("sav", one, SPSS_DAY, "2015-06-28") for one in ("ADATE10", "EDATE8", "JDATE7", "QYR8", "MOYR8", "WKYR10")),
        *(("sav", one, SPSS_SECONDS, "2015-06-28 15:47:00") for one in ("DATETIME23.2", "YMDHMS19")),
        *(("xpt", one, DAYS, "2015-06-28") for one in ("MONYY7.", "WORDDATE18.", "YYMMDDN8.", "YEAR4.", "NLDATE20.")),
        *(("xpt", one, SECONDS, "2015-06-28 15:47:00") for one in ("E8601DN10.", "DTDATE9.", "DATEAMPM22.", "TOD8.")),
    ],
)
def test_every_format_of_a_date_gives_dates(form, display, number, text):
    path = saved(form, [float(number), float(number), None, None], variable_format={"v": display})
    assert read_table(path, {}).text("v").to_list() == [text, text, "", ""]
    with pytest.raises(InputError, match="'v': its cells look like dates"):
        reticent.anonymize(path, quasi="age", k=2)
    for output in ("out.sav", "out.dta"):
        passed(path, output)
        assert sorted(read_table(output, {}).text("v")) == ["", "", text, text]
    if form != "xpt" and display != "%tC":
        values, about = raw(f"out.{form}")
        assert (pd.Series(values).max(), about.original_variable_types["v"]) == (number, display)


def test_numbers_that_are_no_dates_under_a_dates_format_still_stop_the_guard():
    with pytest.raises(InputError, match="look like dates"):
        reticent.anonymize(saved("dta", [1.0, 2.0], variable_format={"v": "%tbsimple"}), quasi="age", k=2)


@pytest.mark.parametrize(("form", "number"), [("dta", DAYS), ("xpt", DAYS), ("sav", SPSS_DAY)])
def test_numbers_that_are_called_dates_count_from_their_programs_first_day(form, number):
    table = read_table(saved(form, [float(number)]), {"type": "v=date"})
    assert table.column("v").values.to_list() == [datetime(2015, 6, 28)]


@pytest.mark.parametrize(
    ("form", "display", "unit"), [("sav", "TIME8", 1), ("sav", "DTIME11", 1), ("dta", "%tcHH:MM", 1000)]
)
def test_a_duration_does_not_end_at_24_hours(form, display, unit):
    seconds = [3600.0, 90_000.0, 360_030.5, -60.0]
    path = saved(form, [unit * one for one in seconds], variable_format={"v": display})
    assert read_table(path, {}).text("v").to_list() == ["01:00:00", "25:00:00", "100:00:30.500", "-00:01:00"]
    reticent.anonymize(path, quasi="age", k=2, output=f"out.{form}")
    assert sorted(raw(f"out.{form}")[0]) == sorted(unit * one for one in seconds)


@pytest.mark.parametrize(("form", "display"), [("sav", "N5"), ("dta", "%05.0f"), ("xpt", "Z5.")])
def test_a_padded_code_keeps_its_zeros(form, display):
    path = saved(form, [2139.0, 41074.0, 501.0, 501.0], variable_format={"v": display})
    for output in ("out.csv", "out.sav", "out.dta"):
        passed(path, output)
        assert sorted(read_table(output, {}).text("v")) == ["00501", "00501", "02139", "41074"]
    for subject in ("02139", "2139"):
        files = {"ledger": f"{subject}.ledger", "key": "erased.key"}
        figures = reticent.erase(path, id="v", subjects=[subject], **files).figures
        assert (figures["found_rows"], figures["unmatched"]) == (1, [])
        tokens = {"quasi": "age", "k": 2, "pseudonymize": "v", "key": "erased.key"}
        released = reticent.anonymize(path, **tokens).table
        for copy in (released, pd.DataFrame({"v": ["02139"]}), pd.DataFrame({"v": [2139]})):
            assert not reticent.erase(copy, id="v", check=True, **files).ok
        plain = reticent.anonymize(pd.DataFrame({"age": [1, 2], "v": [2139, 501]}), **tokens).table
        assert set(plain["v"]) < set(released["v"])


def tagged(labels):
    options = {"variable_value_labels": {"v": labels}, "missing_user_values": {"v": ["a", "d"]}}
    return saved("dta", [1, 2, "d", "d", "a", 2], **options)


@pytest.mark.parametrize("labels", [{1: "yes", 2: "no", "d": "unsure"}, {"d": "unsure"}])
def test_tagged_missing_values_are_gaps_and_keep_their_tags_and_labels(labels):
    path = tagged(labels)
    assert read_table(path, {}).column("v").values.null_count() == 3
    passed(path, "out.dta")
    values, about = raw("out.dta")
    assert (Counter(values), about.variable_value_labels["v"]) == ({1: 1, 2: 2, "d": 2, "a": 1}, labels)

    result = passed(path, "out.sav")
    values, about = raw("out.sav")
    assert Counter(values) == {1: 1, 2: 2, -102: 2, -101: 1}
    assert about.variable_value_labels["v"][-102] == "unsure"
    assert pyreadstat.read_sav("out.sav")[0]["v"].isna().sum() == result.table["v"].null_count() == 3
    assert result.table["v"].dtype.is_numeric() == (len(labels) == 1)


def coded(**options):
    labels = {1: "low", 2: "high", 98: "Refused", 99: "Not asked"}
    values = [1.0, 1.0, 2.0, 2.0, 98.0, 99.0, 99.0, 1.0]
    return saved("sav", values, **{"variable_value_labels": {"v": labels}, "missing_ranges": {"v": [98, 99]}} | options)


def test_spss_missing_codes_become_statas_tags_with_their_labels():
    passed(coded(), "out.dta")
    values, about = raw("out.dta")
    assert Counter(values) == {1: 3, 2: 2, "a": 1, "b": 2}
    assert about.variable_value_labels["v"] == {1: "low", 2: "high", "a": "Refused", "b": "Not asked"}


@pytest.mark.parametrize("labels", [{}, {"variable_value_labels": None}])
@pytest.mark.parametrize("options", [{"publish": "typical"}, {"publish": "ranges"}])
@pytest.mark.parametrize("output", ["out.sav", "out.dta", "out.csv"])
def test_a_missing_code_in_a_quasi_identifier_is_a_gap(labels, options, output):
    reticent.anonymize(coded(**labels), quasi="v", k=2, output=output, **options)
    assert read_table(output, {}).text("v").to_list().count("") == 3


def test_a_policy_leaves_a_missing_code_missing():
    result = reticent.anonymize(coded(variable_value_labels=None), quasi="age", k=2, coarsen="v=top:50")
    assert Counter(result.table["v"]) == {1: 3, 2: 2, None: 3}


def test_a_date_with_a_missing_code_is_a_date():
    path = saved("sav", [float(SPSS_DAY), 9.0], variable_format={"v": "ADATE10"}, missing_ranges={"v": [9]})
    assert read_table(path, {}).column("v").values.to_list() == [datetime(2015, 6, 28), None]
    passed(path, "out.sav")
    assert sorted(raw("out.sav")[0]) == [9, SPSS_DAY]


@pytest.mark.parametrize("form", ["csv", "sav", "dta", "parquet", "xlsx", "arff"])
@pytest.mark.parametrize(
    ("role", "make"),
    [
        ("sensitive", coded),
        ("other", lambda: coded(variable_value_labels=None)),
        ("other", lambda: tagged({"d": "unsure"})),
    ],
)
def test_a_plan_releases_missing_codes_as_missing(form, role, make):
    Path("plan.toml").write_text(
        f"format = 1\n[table]\npath = '{make()}'\nrelease_as = '{form}'\n[columns]\nage = 'quasi'\nv = '{role}'\n"
        f"[anonymize]\nk = 2\neffort = 'fast'\n{'l = 2' if role == 'sensitive' else ''}"
    )
    assert reticent.release("plan.toml", output="out").ok
    assert read_table(f"out/share/release.{form}", {}).column("v").values.null_count() == 3


def test_erasing_the_only_holder_of_a_missing_code_leaves_the_others():
    reticent.erase(coded(), id="age", subjects=["32"], ledger="erased.ledger", key="erased.key", output="out.sav")
    assert raw("out.sav")[0] == [1, 1, 2, 2, 99, 99, 1]
    assert b"Refused" not in Path("out.sav").read_bytes()


@pytest.mark.parametrize(
    ("label", "values", "sign"),
    [
        ("Surname of respondent", ["rastel", "ulbe", "varga", "osk"] * 5, "names"),
        ("Postcode", [10101.0 + n % 7 for n in range(20)], "postcodes"),
        ("GPS latitude of home", [48 + n / 97 for n in range(20)], "map coordinates"),
        ("Mobile number", [5550100.0 + 10 ** (n % 9) for n in range(20)], "phone numbers"),
        ("How often do you use email?", ["never", "daily", "weekly", "monthly"] * 5, None),
        ("Number of persons in the household", [1.0 + n % 5 for n in range(20)], None),
    ],
)
def test_the_guard_reads_labels(label, values, sign):
    path = saved("dta", values, column_labels={"v": label})
    if sign is None:
        assert reticent.anonymize(path, quasi="age", k=2).ok
    else:
        with pytest.raises(InputError, match=f"its label '{label}' suggests {sign}"):
            reticent.anonymize(path, quasi="age", k=2)


def test_sas_files_that_only_sas_can_write():
    cases = need(DATA.parent / "cases", "the sample SAS files")
    table = read_table(cases / "date_formats.sas7bdat", {})
    assert {table.column(name).values[0].date() for name in table.names} == {date(2017, 3, 14)}
    assert reticent.risk(cases / "deleted-rows.sas7bdat", quasi="x1").figures["rows"] == 32


@pytest.mark.parametrize(("name", "advice"), [("in.por", r"save it as \.sav"), ("in.RData", "from R as CSV")])
def test_a_format_that_is_not_read_says_what_to_export(name, advice):
    Path(name).write_bytes(b"\x1f\x8b anything")
    with pytest.raises(InputError, match=advice):
        reticent.risk(name)


def test_a_year_of_stata_dates_is_their_own():
    path = saved("dta", [float(DAYS)] * 2, variable_format={"v": "%tdDD/NN/CCYY"})
    reticent.anonymize(path, quasi="age,v", k=2, type="v=date", coarsen="v=year", output="out.csv")
    assert {row["v"] for row in read_rows("out.csv")} == {"2015"}


def test_a_disguise_of_tagged_numbers_has_numbers_and_restores_the_tags():
    weights = [[50.5, 90.5][n % 2] + n / 10 if n % 9 else "dr"[n % 2] for n in range(80)]
    frame = pd.DataFrame({"v": weights, "sbp": [[110, 160][n % 2] + n % 7 for n in range(80)]})
    pyreadstat.write_dta(frame, "in.dta", missing_user_values={"v": ["d", "r"]})
    reticent.disguise("in.dta", columns="v,sbp", clusters=2, keys="keys", output="out.dta", seed=0)
    assert all(dtype.kind in "if" for dtype in pd.read_stata("out.dta").dtypes)
    reticent.restore("out.dta", key=["keys/outer.key", "keys/inner.key"], output="back.dta")
    assert raw("back.dta")[0] == weights
