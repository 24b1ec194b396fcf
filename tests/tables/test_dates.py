"""Dates as databases and health systems export them, whole and partial."""

import calendar
import random
from datetime import date, datetime
from pathlib import Path

import polars as pl
import pytest

import reticent
from reticent.tables.files import read_table


def column(cells, name="x", **options):
    return read_table(pl.DataFrame({name: cells}), options).column(name).settled()


@pytest.mark.parametrize(
    "text",
    [
        "28JUN2015:15:47:00",
        "28jun2015 15:47:00",
        "28-JUN-15 03.47.00.000000 PM",
        "28-JUN-2015 05.47.00.000000000 PM +02:00",
        "2015-06-28-15.47.00.000000",
        "Jun 28 2015  3:47PM",
        "Jun 28 2015 03:47:00:000PM",
        "2015-06-28 17:47:00.0000000 +02:00",
        "2015-06-28 17:47:00+02",
        "2015-06-28 15:47:00 +0000 UTC",
        "2015-06-28T17:47:00+02:00[Europe/Paris]",
        "20150628T154700Z",
        "20150628174700+0200",
        "Sun Jun 28 15:47:00 UTC 2015",
        "Sun Jun 28 15:47:00 2015",
        "2015-Jun-28 15:47",
    ],
)
def test_an_exported_time_is_read(text):
    assert column([text]).values.to_list() == [datetime(2015, 6, 28, 15, 47)]


@pytest.mark.parametrize("text", ["20150628154700", "201506281547"])
def test_digits_alone_are_a_time_under_a_dates_name_or_on_request(text):
    assert (
        column([text], "admitted").values[0] == column([text], type="x=date").values[0] == datetime(2015, 6, 28, 15, 47)
    )
    assert column([text]).kind == "number"


@pytest.mark.parametrize(
    ("text", "known"),
    [
        *((text, "2015") for text in ("2015", "2015-00-00", "2015---28", "UN-UNK-2015", "UNUNK2015", "00/00/2015")),
        *((text, "2015-06") for text in ("2015-06", "2015-06-00", "2015-06-UN", "UNJUN2015", "JUN2015", "2015/06")),
        ("00/06/2015", "2015-06"),
        ("0000-00-00", "0000-00-00"),
    ],
)
def test_a_partial_date_keeps_its_precision(text, known):
    table = pl.DataFrame({"age": [1, 1, 1], "x": [text, "2016-02-03", "2017-04-05"]})
    released = reticent.anonymize(table, quasi="age", k=2, coarsen="x=month").table
    assert sorted(released["x"]) == [known, "2016-02", "2017-04"]


@pytest.mark.parametrize("cells", [["2015", "2016"], ["1999-2003", "2004-2008"], ["2015Q1", "2015Q2"], ["1.2", "2015"]])
def test_years_and_periods_alone_are_no_dates(cells):
    assert column(cells).kind != "date"


def days_of(text):
    year, month, day = [*map(int, text.split("-")), None, None][:3]
    last_month = month or 12
    return date(year, month or 1, day or 1), date(year, last_month, day or calendar.monthrange(year, last_month)[1])


@pytest.mark.parametrize("policy", [{}, {"coarsen": "x=month"}])
def test_a_range_holds_every_day_of_a_partial_date(policy):
    rng = random.Random(0)
    cells = [f"{rng.randint(2014, 2016)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}" for _ in range(90)]
    cells = [text[: rng.choice([4, 7, 10, 10])] for text in cells] + ["2015", "2015-01", "2015-01-01"]
    table = pl.DataFrame({"x": cells, "true": cells})
    released = reticent.anonymize(table, quasi="x", keep="true", k=3, seed=0, **policy).table
    for shown, true in released.iter_rows():
        low, _, high = shown.strip("[]").partition(", ")
        assert days_of(low)[0] <= days_of(true)[0] <= days_of(true)[1] <= days_of(high or low)[1]
        assert high or shown == true[: 7 if policy else 10]


@pytest.mark.parametrize("pattern", ["dd/MM/yy", "d/M/y"])
def test_two_digit_years_of_arff_follow_javas_rule(pattern):
    years = [date.today().year + step for step in (-79, -1, 19)]
    lines = "".join(f"28/06/{year % 100:02}\n" for year in years) + "28/06/1901\n"
    Path("in.arff").write_text(f"@relation r\n@attribute x date '{pattern}'\n@data\n{lines}")
    assert read_table("in.arff", {}).column("x").values.dt.year().to_list() == [*years, 1901]
