from pathlib import Path

import openpyxl
import pytest
from support import read_rows, smallest_group

import reticent
from reticent.tables.files import read_table

NAMES = "Progress,Q1,Q2\n"
QUESTIONS = "Progress,How old are you?,What is your gender?\n"
IDS = '"{""ImportId"":""progress""}","{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'
ANSWERS = "".join(f"100,{20 + 3 * n},{'fm'[n % 2]}\n" for n in range(12))


@pytest.mark.parametrize("below", [QUESTIONS + IDS, QUESTIONS, IDS, ",Open-Ended Response,Response\n"])
@pytest.mark.parametrize(("title", "options"), [("", {}), ("", {"header": 1}), ("Canteen survey\n", {"header": 2})])
def test_a_survey_tools_headers_are_no_people(below, title, options):
    Path("in.csv").write_text(title + NAMES + below + ANSWERS)
    result = reticent.anonymize("in.csv", quasi="Q1,Q2", k=3, output="out.csv", **options)
    released = read_rows("out.csv")
    assert (len(released), result.warnings) == (12, [])
    assert smallest_group(released, ["Q1", "Q2"]) >= 3


def test_the_questions_can_be_the_names_and_are_otherwise_the_labels():
    Path("in.csv").write_text(NAMES + QUESTIONS + IDS + ANSWERS)
    table = read_table("in.csv", {"header": 2})
    assert (len(table), table.names[1]) == (12, "How old are you?")
    assert reticent.risk("in.csv").figures["quasi"] == ["Q1", "Q2"]


@pytest.mark.parametrize("first", ["100,,f\n", "100,unknown,f\n", "100,33,Why do you ask?\n", ",,Why do you ask?\n"])
def test_an_odd_first_respondent_is_a_person(first):
    Path("in.csv").write_text(NAMES + first + ANSWERS)
    assert len(read_table("in.csv", {})) == 13


def test_erase_gives_the_owner_the_headers_back():
    Path("in.csv").write_text(NAMES + QUESTIONS + IDS + ANSWERS)
    options = {"id": "Q1", "subjects": ["20"], "ledger": "erased.ledger", "key": "erased.key"}
    reticent.erase("in.csv", output="out.csv", **options)
    assert Path("out.csv").read_text() == NAMES + QUESTIONS + IDS + ANSWERS.partition("\n")[2]
    reticent.erase("in.csv", output="out.xlsx", **options)
    assert openpyxl.load_workbook("out.xlsx").active["B2"].value == "How old are you?"
    assert len(read_table("out.xlsx", {})) == 11


@pytest.mark.parametrize(
    "first", ["u0@x.org,Where is my order?,Can you call me?", "ann,Is it late?,Who is there?", ",Response,Response"]
)
def test_a_first_row_of_questions_in_a_table_of_text_is_a_person(first):
    Path("in.csv").write_text(
        f"who,subject,body\n{first}\n" + "".join(f"u{n}@x.org,Late,It is late.\n" for n in range(9))
    )
    assert len(read_table("in.csv", {"header": 1})) == 10
