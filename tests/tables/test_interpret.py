from datetime import datetime
from pathlib import Path

import pytest
from support import write_rows

from reticent import InputError
from reticent.tables.files import read_table
from reticent.tables.reading_summary import reading_summary, reading_warnings


def table(cells, name="x", beside="a", separator=",", **options):
    write_rows("in.csv", [{name: cell, "other": beside} for cell in cells], delimiter=separator)
    return read_table("in.csv", {"header": 1} | options)


def values(cells, name="x", **options):
    return table(cells, name, **options).column(name).settled().values.to_list()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "1.0", " 2 ", "1e3", "-0", "+.5"], [1, 1, 2, 1000, 0, 0.5]),
        (["1,5", "2", "1,234"], [1.5, 2, 1.234]),
        (["1,234.5", "1,234", "12,34,567"], [1234.5, 1234, 1234567]),
        (["1.234,5", "1.234"], [1234.5, 1234]),
        (["1\u00a0234,5", "2 000", "3'000"], [1234.5, 2000, 3000]),
        (["$1,200.00", "-$5", "($7.25)"], [1200, -5, -7.25]),
        (["12,50 €", "3 €"], [12.5, 3]),
        (["181 cm", "170,5cm", "2-"], [181, 170.5, -2]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["\uff13\uff19", "\u22124"], [39, -4]),
        (["5", "", "?", "NA", "N/A", "null", "NaN", "-"], [5, *[None] * 7]),
    ],
)
def test_numbers(cells, expected):
    assert values(cells) == expected


def test_a_number_that_reads_both_ways_needs_evidence_or_the_option():
    with pytest.raises(InputError, match=r"line 3: '1,234' in 'x' could have a decimal mark.*decimal="):
        values(["950", "1,234"])
    with pytest.raises(InputError, match="decimal="):
        values(["950", "1.234"], separator=";")
    assert (
        values(["1,234"], decimal=".") == values(["1,234"], beside="0.5") == values(["1.234"], beside="0,5") == [1234]
    )
    assert values(["1,234"], decimal=",") == values(["1.234"]) == [1.234]


@pytest.mark.parametrize("odd", ["007", "12345678901234567890", "9007199254740993"])
def test_codes_and_long_ids_stay_text_even_in_the_last_row(odd):
    assert values([*map(str, range(1, 3000)), odd])[-2:] == ["2999", odd]


def test_a_postcodes_name_or_an_override_makes_numbers_text():
    assert table(["41074"], "Zip Code").column("Zip Code").kind == "code"
    assert values(["1", "2"], type="x=category") == ["1", "2"]
    assert values(["007"], type={"x": "number"}) == [7]
    with pytest.raises(InputError, match="line 3: 'many' in 'x' is not a number"):
        values(["1", "many"], type="x=number")


@pytest.mark.parametrize(
    "cells",
    [
        ["1980-01-31", "2001-12-05"],
        ["1980/1/31", "2001/12/5"],
        ["31/01/1980", "05/12/2001"],
        ["1/31/1980", "12/5/2001"],
        ["31.01.80", "5.12.01"],
        ["31-Jan-1980", "5 December 2001"],
        ["Jan 31, 1980", "Wednesday, December 5th, 2001"],
        ["80-01-31", "01-12-05"],
        ["31JAN1980", "05dec2001"],
        ["1980-01-31 00:00:00", "12/05/2001 12:00 AM"],
        ["1980-01-31T02:00:00+02:00", "2001-12-05T00:00Z"],
        ["19800131", "20011205"],
    ],
)
def test_dates(cells):
    order = {"date_order": "mdy"} if "AM" in cells[1] else {}
    assert values([*cells, "?"], "birth date", **order) == [datetime(1980, 1, 31), datetime(2001, 12, 5), None]


def test_day_and_month_are_never_guessed():
    with pytest.raises(InputError, match=r"line 3: '01/02/2024' .* date_order="):
        values(["03/03/2024", "01/02/2024"])
    with pytest.raises(InputError, match="has the day first, but '01/13/2024' has the month first"):
        values(["13/01/2024", "01/13/2024"])
    with pytest.raises(InputError, match="'dmy', mdy or ymd"):
        values(["20-01-13", "21-02-14"])
    assert values(["20-01-13"], date_order="ymd") == [datetime(2020, 1, 13)]
    assert values(["01/1980", "Feb 1980"]) == [datetime(1980, 1, 1), datetime(1980, 2, 1)]
    assert "under date_order='mdy'" in str(reading_warnings(table(["13/02/1980"], date_order="mdy"), ["x"])[0])
    assert "under decimal='.'" in str(reading_warnings(table(["1,5"], decimal="."), ["x"])[0])
    assert values(["01/02/2024"], date_order="mdy") == [datetime(2024, 1, 2)]
    assert "'x' with the day first" in reading_summary(table(["13/01/2024", "01/02/2024"]))


def test_a_spreadsheets_day_numbers_are_pointed_out_and_read_on_request():
    assert "type={'dob': 'date'}" in str(reading_warnings(table(["29251"], "dob"), ["dob"])[0])
    assert values(["29251", "29251.5"], type="x=date") == [datetime(1980, 1, 31), datetime(1980, 1, 31, 12)]


def test_na_is_a_value_among_codes_and_a_gap_elsewhere():
    assert values(["DE", "NA", "", "?"]) == ["DE", "NA", None, None]
    assert values(["EMEA", "NA"], "region") == ["EMEA", "NA"]
    assert values(["Germany", "NA"]) == ["Germany", None]
    assert values(["M", "NA"]) == ["M", None]
    assert values(["DE", "NA"], missing="NA") == ["DE", None]
    assert values(["x", "NA", "?", "-9", ""], missing="-9") == ["x", "NA", "?", None, None]


@pytest.mark.parametrize(
    ("cells", "warning"),
    [
        (["Male", "male", "Female"], "'Male' and 'male'. They count as different values"),
        (["New York", "New  York"], "They count as different values"),
        (["Male", "Male ", "Male", "x"], "'Male' and 'Male '. They count as one value"),
        (["a b", "a\u00a0b"], "They count as one value"),
        (["é", "e\u0301"], "They count as one value"),
        (["1", "2", "about 3"], "line 4: 'about 3' in 'x' is not a number"),
        (["1", "2", "inf"], "'inf' in 'x' is not a number"),
        (["2020-01-01", "2020-01-02", "2020-02-30"], "'2020-02-30' in 'x' is not a date"),
        (["$1", "€2"], "mixes '$' and '€'"),
        (["31/01/55"], "two-digit years"),
        (["DE", "NA"], "missing='NA'"),
        (["a", "Total"], "row of totals"),
    ],
)
def test_what_deserves_a_look_is_pointed_out(cells, warning):
    assert [text for text in reading_warnings(table(cells), ["x"]) if warning in str(text)]


def test_a_postcode_that_may_have_lost_its_zero_is_pointed_out():
    assert "line 3: '2139' in 'zip' is shorter" in str(reading_warnings(table(["41074", "2139"], "zip"), ["zip"])[0])


def test_a_clean_file_gets_one_line_and_no_warning():
    Path("in.csv").write_text("n;when;kind\n1,5;2020-01-01;a\n?;2020-01-02;b\n")
    clean = read_table("in.csv", {})
    assert reading_warnings(clean, clean.names) == []
    assert reading_summary(clean) == (
        "Read in.csv as UTF-8 text separated by semicolons: 2 rows, 3 columns (numbers: 1, dates: 1, categories: 1); "
        "'n' with a decimal comma; gaps marked '?'."
    )
