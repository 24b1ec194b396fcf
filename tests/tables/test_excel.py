import zipfile
from datetime import date, datetime
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter

import reticent
from reticent import InputError
from reticent.tables.files import read_table, render

ROWS = [
    ["zip", "pay", "born"],
    [2139, 0.1 + 0.25, date(1980, 1, 31)],
    [41074, 1.234, datetime(1990, 5, 1)],
    [None, "NA", None],
]


def workbook(formats=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, layout in dict(formats).items():
            sheet[cell].number_format = layout
    book.save("in.xlsx")


def test_titles_and_margins_are_skipped_and_cells_keep_their_meaning():
    workbook(Data=[["Staff"], [], *([None, *row] for row in ROWS[:2]), [], *([None, *row] for row in ROWS[2:])])
    table = read_table("in.xlsx", {})
    assert table.frame.rows() == [("2139", "0.35", "1980-01-31"), ("41074", "1.234", "1990-05-01"), ("", "NA", "")]
    assert [table.column(name).kind for name in table.names] == ["code", "number", "date"]
    assert table.origin.place(1) == "row 6"


@pytest.mark.parametrize(
    ("layout", "shown"),
    [
        ("00000", "02139"),
        ("000", "2139"),
        ("0####", "02139"),
        ("\\0####", "02139"),
        ("000\\-00\\-0000", "000-00-2139"),
        ('"D-"00000;@', "D-02139"),
        ("[<=99999]00000;00000-0000", "02139"),
        ("#,##0.00", "2139"),
        ("0.00", "2139"),
    ],
)
def test_a_number_formatted_as_a_code_is_read_as_shown(layout, shown):
    workbook({"A2": layout}, Data=ROWS)
    assert read_table("in.xlsx", {}).text("zip")[0] == shown


def test_sheets_are_chosen_only_when_there_is_no_doubt():
    workbook(Cover=[["Confidential"]], Data=ROWS)
    assert len(read_table("in.xlsx", {})) == 3
    workbook(Old=ROWS[:2], New=ROWS)
    with pytest.raises(InputError, match=r"'Old' and 'New'\. Pick one with sheet="):
        read_table("in.xlsx", {})
    with pytest.raises(InputError, match="Did you mean 'New'"):
        read_table("in.xlsx", {"sheet": "Nwe"})
    assert [len(read_table("in.xlsx", {"sheet": sheet})) for sheet in ("new", 1)] == [3, 1]


def test_a_stored_number_is_never_read_with_a_decimal_comma():
    workbook(Data=[["pay", "mixed"], [1.234, 1.234], [2.5, "2,5"], [7.125, 7.125]])
    table = read_table("in.xlsx", {"decimal": ","})
    assert table.column("pay").values.to_list() == [1.234, 2.5, 7.125]
    assert "'2,5' in 'mixed' is not a number" in str(table.column("mixed").warnings[0])
    workbook(Data=[["pay", "n"], [4, 1], ["2,5", 2]])
    assert read_table("in.xlsx", {}).column("pay").values.to_list() == [4, 2.5]


def test_flags_and_numbers_among_words_keep_their_types():
    workbook(Data=[["age", "flag", "mixed"], [1, True, 1.25], [2, False, "n.d."], [3, True, 7]])
    reticent.anonymize("in.xlsx", quasi="age", k=3, output="out.xlsx")
    rows = openpyxl.load_workbook("out.xlsx").active.iter_rows(min_row=2, min_col=2, values_only=True)
    assert sorted(map(repr, rows)) == ["(False, 'n.d.')", "(True, 1.25)", "(True, 7)"]


def test_formulas_without_a_result_are_pointed_out():
    workbook(Data=[*ROWS, [1, "=1+1", None]])
    assert "formulas with no saved result" in str(read_table("in.xlsx", {}).origin.warnings[0])


def test_text_stays_text_and_numbers_keep_every_digit():
    cells = {
        "formula": "=1+1",
        "link": "http://example.org",
        "code": "007",
        "long": 2**60,
        "fine": 0.1 + 0.2,
        "old": date(1850, 1, 1),
    }
    frame = pl.DataFrame([cells | {"n": 1}, cells | {"n": 2}])
    reticent.anonymize(frame, quasi="n", k=2, keep=list(cells), output="out.xlsx")
    row = openpyxl.load_workbook("out.xlsx").active[2]
    assert [cell.value for cell in row] == [
        "=1+1",
        "http://example.org",
        "007",
        str(2**60),
        0.1 + 0.2,
        "1850-01-01",
        "[1, 2]",
    ]
    assert [cell.data_type for cell in row] == list("ssssnss")


def test_what_excel_cannot_hold_is_refused():
    with pytest.raises(InputError, match="'note' has a cell longer than Excel's"):
        render(read_table(pl.DataFrame({"note": ["x" * 40_000]}), {}), Path("out.xlsx"))


def written_by_a_program(fill, **options):
    with xlsxwriter.Workbook("in.xlsx", options) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["age", "v"])
        sheet.write_column(1, 0, [20, 35, 50])
        fill(book, sheet)
    return read_table("in.xlsx", {})


@pytest.mark.parametrize("number", [27, 31, 36, 50, 57, 58])
@pytest.mark.parametrize(("options", "days"), [({}, 42183), ({"date_1904": True}, 42183 - 1462)])
def test_east_asian_formats_are_dates(number, options, days):
    def fill(book, sheet):
        sheet.write_column(1, 1, [days] * 3, book.add_format({"num_format": 14}))

    written_by_a_program(fill, **options)
    with zipfile.ZipFile("in.xlsx") as old, zipfile.ZipFile("local.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'numFmtId="14"', f'numFmtId="{number}"'.encode()))
    assert set(read_table("local.xlsx", {}).text("v")) == {"2015-06-28"}


def test_day_numbers_of_a_1904_workbook_count_from_1904():
    written_by_a_program(lambda _, sheet: sheet.write_column(1, 1, [42183 - 1462] * 3), date_1904=True)
    assert str(read_table("in.xlsx", {"type": "v=date"}).column("v").values[0].date()) == "2015-06-28"


@pytest.mark.parametrize(("results", "expected"), [([0, 0, 0], ["", "", ""]), ([0, 15, 30], ["0", "15", "30"])])
def test_a_formula_that_was_never_calculated_is_a_gap(results, expected):
    def fill(_, sheet):
        for row, result in enumerate(results, start=1):
            sheet.write_formula(row, 1, f"=A{row + 1}-20", None, result)

    table = written_by_a_program(fill)
    assert table.text("v").to_list() == expected
    assert ("no saved result" in " ".join(map(str, table.origin.warnings))) == (expected[0] == "")


def test_hidden_rows_are_pointed_out_on_their_own_sheet_only():
    def fill(book, sheet, is_own):
        (sheet if is_own else book.add_worksheet()).set_row(2, options={"hidden": True})

    table = written_by_a_program(lambda *both: fill(*both, is_own=True))
    assert len(table) == 3
    assert "hidden or filtered rows (1)" in str(table.origin.warnings[0])
    assert not written_by_a_program(lambda *both: fill(*both, is_own=False)).origin.warnings


def test_text_that_looks_like_an_escape_stays_text():
    cells = ["one_x000D_\ntwo", "a\rb", "x005F_", "_x0041_"]
    reticent.anonymize(pl.DataFrame({"age": [1] * 4, "v": cells}), quasi="age", k=2, keep="v", output="out.xlsx")
    assert sorted(read_table("out.xlsx", {}).text("v")) == sorted(cells)


def test_a_duration_counts_its_hours_past_a_day():
    table = written_by_a_program(lambda book, sheet: sheet.write(1, 1, 1.5, book.add_format({"num_format": "[h]:mm"})))
    assert table.text("v")[0] == "36:00:00"
