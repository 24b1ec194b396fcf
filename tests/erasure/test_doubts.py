"""Where a list or an id could mean two people, nobody is erased on a guess, and nobody is released on one."""

import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from support import ROOT, read_rows

import reticent
from reticent import InputError

pytestmark = pytest.mark.usefixtures("without_charts")

FILES = {"id": "id", "ledger": "erased.ledger", "key": "erased.key"}
NUMBERS = pl.DataFrame({"id": range(1, 1500)})


def erased(subjects, table=NUMBERS):
    if isinstance(subjects, str):
        Path("list.csv").write_text(subjects)
        subjects = "list.csv"
    left = reticent.erase(table, subjects=subjects, **FILES).table["id"]
    return sorted(set(table["id"]) - set(left))


@pytest.mark.parametrize(
    "subjects",
    [
        "1,234",
        "812,3\n",
        "id\n1,234\n56\n",
        "56\n1,234\n",
        "812;3",
        "812\t3",
        "1.000",
        "812,,\n\nid,name,why\n813,Lee,asked\n814,Roy,asked\n",
    ],
)
def test_an_ambiguous_list_erases_nobody(subjects):
    with pytest.raises(InputError, match="Nobody was erased or recorded"):
        erased(subjects)
    assert not Path("erased.ledger").exists()


@pytest.mark.parametrize(
    ("subjects", "expected"),
    [
        ("1, 234", [1, 234]),
        ("12,34,56", [12, 34, 56]),
        ("812;813", [812, 813]),
        ("id,visit\n812,3\n", [812]),
        ("Customer IDs\n7\n", [7]),
    ],
)
def test_a_clear_list_erases_its_people(subjects, expected):
    assert erased(subjects) == expected


def test_one_is_not_a_thousand():
    both = pl.DataFrame({"id": ["1", "999", "1.000", "1.001"]})
    assert erased(["1"], both) == ["1"]
    assert erased(None, both[1:]) == []
    Path("erased.ledger").unlink()
    with pytest.raises(InputError, match=r"could mean the table's '1\.000'"):
        erased(["1"], both[1:])
    assert erased(["1.000"], both) == ["1.000"]


@pytest.mark.parametrize("first", ["Ann Person", "name-taker", "subject_zero"])
def test_a_first_subject_who_is_not_in_the_table_is_recorded(first):
    erased(f"{first}\nBo Lee\n", pl.DataFrame({"id": ["Bo Lee", "Cy Roy"]}))
    assert erased(None, pl.DataFrame({"id": [first, "Cy Roy"]})) == [first]


def test_a_first_row_with_an_id_is_no_header():
    table = pl.DataFrame({"id": ["C-100001", "C-100002", "C-100003"]})
    assert erased("C-100001,erase request\nC-100002,by letter\n", table) == ["C-100001", "C-100002"]


def test_a_frame_whose_first_id_became_its_name_is_refused():
    with pytest.raises(InputError, match="looks like an id"):
        erased(pd.DataFrame({"812": [813]}))


CUSTOMERS = pl.DataFrame({"id": ["user_100001", "user_100002", "user_100003"]})


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
@pytest.mark.parametrize(
    ("lines", "table"),
    [
        ("user_100001,by letter\nuser_100002,by phone\n", CUSTOMERS),
        ("by letter,user_100009\nby phone,user_100002\n", CUSTOMERS),  # the first has left the table already
        ("812,Lee\n813,Roy\n", NUMBERS),
        ("Ann Person,by letter\nBo Lee,by phone\n", pl.DataFrame({"id": ["Ann Person", "Bo Lee", "Cy Roy"]})),
    ],
)
def test_a_frame_of_several_columns_whose_first_person_became_its_header_is_refused(read, lines, table):
    Path("requests.csv").write_text(lines)
    with pytest.raises(InputError, match="looks like an id"):
        erased(read("requests.csv"), table)
    assert not Path("erased.ledger").exists()


@pytest.mark.parametrize("titles", [["customer", "address_1"], ["id", "user_2"], ["column_1", "column_2"]])
def test_a_true_header_may_have_a_name_that_is_spelt_like_an_id(titles):
    subjects = pl.DataFrame([["user_100002", "Elm Street"]], schema=titles, orient="row")
    assert erased(subjects, CUSTOMERS) == ["user_100002"]


def test_the_numbers_of_unnamed_columns_are_no_ids():
    assert erased(pd.DataFrame([[1000002, "by letter"]]), pl.DataFrame({"id": [1, 1000002]})) == [1000002]


def release(ids, more=""):
    pl.DataFrame({"id": ids, "age": [20 + n for n in range(len(ids))]}).write_csv("in.csv")
    Path("plan.toml").write_text(
        "format = 1\n[table]\npath = 'in.csv'\n[columns]\nid = 'keep'\nage = 'other'\n"
        f"[erase]\nid = 'id'\nledger = 'erased.ledger'\nkey = 'erased.key'\n{more}"
    )
    reticent.release("plan.toml", output="out", overwrite=True)
    return {row["id"] for row in read_rows("out/share/release.csv")}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}", "P{}"),
        ("{}", "urn:x:org:pat:{}"),
        ("https://crm.example.org/contacts/{}", "{}"),
        ("u{}@x.org", "mailto:u{}@x.org"),
        ("P{}", "{}"),
        ("PAT-{}", "{:06}"),
        ("A{}", "cust_{}"),
        ("301-{}", "07-301-{}"),
        ("DE-C-{}", "C-{}"),
    ],
)
def test_an_id_with_another_prefix_stops_a_release_until_it_is_erased_too(before, after):
    old, new = ([shape.format(n) for n in range(100, 120)] for shape in (before, after))
    erased([old[3]], pl.DataFrame({"id": old}))
    with pytest.raises(InputError, match=f"(?i)Only a prefix tells '{new[3]}' from"):
        release(new)
    assert not Path("out").exists()
    assert "Only a prefix" in reticent.erase("in.csv", check=True, **FILES).warnings[0]
    erased([new[3]], pl.DataFrame({"id": new}))
    assert release(new) == set(new) - {new[3]}


def test_the_same_number_in_another_series_is_someone_else():
    ids = [f"{site}-{n}" for site in "AB" for n in range(10, 20)]
    erased(["A-17"], pl.DataFrame({"id": ids}))
    assert release(ids) == release([one for one in ids if one != "A-17"]) == set(ids) - {"A-17"}
    with pytest.raises(InputError, match="other_people"):
        release(ids[10:])
    assert release(ids[10:], "other_people = ['B-17']") == set(ids[10:])


def test_a_ledger_of_the_first_release_notices_a_gained_prefix():
    for name in ("ledger", "key"):
        Path(f"erased.{name}").write_bytes((ROOT / "tests" / "frozen" / f"format-1.{name}").read_bytes())
    with pytest.raises(InputError, match="Only a prefix tells 'p123'"):
        release([f"P{n}" for n in range(120, 130)])


def test_a_damaged_key_is_refused_and_a_key_of_either_age_opens():
    erased(["1"])
    stored = json.loads(Path("erased.key").read_text())
    stored["secret"] = "01"[stored["secret"][0] == "0"] + stored["secret"][1:]
    Path("damaged.key").write_text(json.dumps(stored))
    options = {"quasi": "age", "k": 2, "pseudonymize": "id"}
    table = pl.DataFrame({"id": ["a", "b"], "age": [1, 2]})
    with pytest.raises(InputError, match="is damaged"):
        reticent.anonymize(table, key="damaged.key", **options)
    keys = [ROOT / "tests" / "frozen" / name for name in ("format-1.key", "format-1.checksum.key")]
    first, second = (sorted(reticent.anonymize(table, key=key, **options).table["id"]) for key in keys)
    assert first == second


def test_a_list_with_hidden_rows_erases_nobody():
    with xlsxwriter.Workbook("list.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", 7, 8])
        sheet.set_row(2, options={"hidden": True})
    with pytest.raises(InputError, match="hidden or filtered"):
        reticent.erase(NUMBERS, subjects="list.xlsx", **FILES)


@pytest.mark.parametrize("line", ["3 5 9", "3, 5 and 9", "3-9", "3 (Anna Smith)", "1 234"])
def test_a_line_that_only_holds_an_id_erases_nobody(line):
    with pytest.raises(InputError, match="is no id of the table, but holds one"):
        erased(line)


def test_a_person_whose_id_is_on_their_first_row_alone_is_not_half_erased():
    table = pl.DataFrame({"record_id": [1001, 1001, 1002, 1002], "id": ["H7", None, "H8", None]})
    with pytest.raises(InputError, match=r"same 'record_id' as an erased person: '1001'.* id='record_id'"):
        reticent.erase(table, subjects=["H7"], output="out.csv", **FILES)
    assert "the same 'record_id'" in reticent.erase(table, subjects=["H7"], **FILES).warnings[-1]
    Path("erased.ledger").unlink()
    left = reticent.erase(table, subjects=["1001"], **FILES | {"id": "record_id"}).table
    assert reticent.erase(left, subjects=["H7"], **FILES).table["record_id"].to_list() == [1002, 1002]


def test_the_last_patient_of_a_site_stops_nobody_at_the_other_sites():
    ids = [f"0{site}-00{n}" for site in range(1, 4) for n in range(1, 6)]
    erased(["09-001"], pl.DataFrame({"id": [*ids, "09-001"]}))
    assert release(ids) == set(ids)


def test_a_stray_quote_that_hides_rows_stops_the_erasure():
    Path("in.csv").write_text('id,note\n1,a\n2,"b\n3,c\n4,d"\n5,e\n')
    with pytest.raises(InputError, match=r"line 3: .* stray quote there\. Nobody could be found"):
        reticent.erase("in.csv", subjects=["3"], **FILES)


def test_a_workbook_with_several_lists_erases_nobody():
    with xlsxwriter.Workbook("list.xlsx") as book:
        for first in (7, 9):
            book.add_worksheet().write_column(0, 0, ["id", first, first + 1])
    with pytest.raises(InputError, match="Save the one with the ids alone"):
        reticent.erase(NUMBERS, subjects="list.xlsx", **FILES)
