"""What the reader says is data, which is worded for a shell, for Python or for a plan."""

import pickle
from pathlib import Path

import polars as pl
import pytest

from reticent import InputError
from reticent.core.findings import Findings, collecting_file_warnings
from reticent.core.messages import wording
from reticent.tables.files import read_table
from reticent.tables.options import Kind, Reading, ReadingOptions, checked
from reticent.tables.pieces import open_source
from reticent.tables.reading_summary import reading_warnings
from reticent.tables.roles import guard

IN_A_PLAN = {
    "plan_keys": {name: f"[table] {name}" for name in ReadingOptions.model_fields},
    "plan_roles": ["drop", "keep"],
}


@pytest.mark.parametrize(
    ("option", "value", "id"),
    [
        ("separator", ";;", "invalid_option"),
        ("separator", [";"], "invalid_option"),
        ("header", 0, "invalid_option"),
        ("header", True, "invalid_option"),
        ("encoding", "utf-9", "unknown_encoding"),
        ("type", {"age": "numeral"}, "unknown_column_type"),
        ("type", "age", "not_column_and_value"),
        ("type", "age=date,age=code", "column_given_twice"),
    ],
)
def test_the_declaration_refuses_a_wrong_value(option, value, id):
    with pytest.raises(InputError) as caught:
        ReadingOptions.checked({option: value})
    assert (caught.value.id, caught.value.option) == (id, option)


def test_options_stay_as_typed_until_they_become_a_reading():
    typed = {"separator": "tab", "encoding": "UTF8", "header": "2", "missing": "-9, x"}
    assert ReadingOptions.checked(typed).reading == typed
    assert checked(typed | {"type": "zip=code", "sheet": None}) == Reading(
        separator="\t", encoding="utf-8", header=2, missing=("-9", "x"), kinds={"zip": Kind.CODE}
    )


@pytest.mark.parametrize("read", [read_table, lambda *given: open_source(*given).head])
def test_a_files_warning_is_passed_on_once(read):
    Path("in.csv").write_text("age,age\n1,2\n5,3\n")
    with collecting_file_warnings():
        table = read("in.csv", {})
        findings = Findings("risk", "", "", "", warnings=reading_warnings(table, table.names))
    assert [warning.id for warning in findings.file_warnings + findings.warnings] == ["column_names_mended"]


@pytest.mark.parametrize(
    ("style", "ending"),
    [
        ({}, "use type={'dob': 'date'}."),
        ({"is_shell": True}, "use --type dob=date."),
        (IN_A_PLAN, 'use [table] type = { "dob" = "date" }.'),
    ],
)
def test_a_warning_is_worded_for_its_reader(style, ending):
    (warning,) = read_table(pl.DataFrame({"dob": [29251]}), {}).column("dob").warnings
    with wording(**style):
        assert str(warning).endswith(ending)


def test_each_line_of_the_guard_is_worded_for_its_reader():
    table = read_table(pl.DataFrame({"email": ["a@example.org", "b@example.org"]}), {})
    with pytest.raises(InputError) as caught:
        guard(table, table.names, {})
    with wording(**IN_A_PLAN):
        assert str(pickle.loads(pickle.dumps(caught.value))).splitlines()[1:] == [
            """  'email': its cells look like e-mail addresses; give it the role "drop".""",
            'To pass one on as it is, give it the role "keep".',
        ]
