import shlex
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
from support import as_json, people, read_rows, smallest_group, write_rows

import reticent
from reticent.workflows.sample import generated_patients


def test_the_figures_agree_with_a_plain_count(rows):
    figures = reticent.risk("in.csv", quasi="job,zip,illness").figures
    sizes = Counter((row["job"], row["zip"], row["illness"]) for row in rows)
    assert (figures["rows"], figures["k"], figures["highest_risk"]) == (120, 1, 1.0)
    assert figures["unique_rows"] == list(sizes.values()).count(1)
    assert figures["average_risk"] == pytest.approx(len(sizes) / 120)
    assert {entry["size"]: entry["groups"] for entry in figures["group_sizes"]} == Counter(sizes.values())
    assert figures["columns"][0]["column"] == "zip"
    assert figures["columns"][0]["unique_rows_without"] == list(
        Counter((r["job"], r["illness"]) for r in rows).values()
    ).count(1)


def test_zero_jobs_stands_for_the_default(rows):
    assert reticent.risk("in.csv", quasi="job", jobs=0).figures == reticent.risk("in.csv", quasi="job").figures


def test_many_wide_columns_do_not_overflow_the_count():
    frame = pl.DataFrame({f"c{n}": [*range(255), *range(255)] for n in range(12)}).with_columns(
        c0=pl.int_range(510) % 2
    )
    assert reticent.risk(frame, quasi=frame.columns).figures["unique_rows"] == 510


def test_people_are_counted():
    frame = pl.DataFrame({"patient_id": ["A", "a ", "A", "B", "C"], "age": [30, 30, 30, 40, 40]})
    by_rows, by_people = reticent.risk(frame, quasi="age"), reticent.risk(frame, quasi="age", person="patient_id")
    assert (by_rows.figures["k"], by_people.figures["k"], by_people.figures["unique_rows"]) == (2, 1, 3)
    assert "use person='patient_id'" in by_rows.warnings[0]


def test_spellings_of_one_value_count_as_one_but_are_pointed_out():
    Path("in.csv").write_text("age,sex\n1,f\n1.0,f\n?,m\n,m\n")
    result = reticent.risk("in.csv", quasi="age,sex")
    assert result.figures["k"] == 2
    assert "Counted on the exact text, k is 1" in result.warnings[0]


def test_near_twins_are_pointed_out_in_any_shared_column():
    frame = pl.DataFrame({"age": [1, 1], "status": ["open", "Open"]})
    assert "'open' and 'Open'" in reticent.risk(frame, quasi="age").warnings[0]
    assert not reticent.risk(frame, quasi="age", drop="status").warnings


def test_a_release_is_counted_on_its_raw_text():
    Path("in.csv").write_text('age,country\n"[20, 29]",NA\n"[20, 29]",\n30,1\n30,1\n')
    assert reticent.risk("in.csv", quasi="age,country").figures["k"] == 1


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx", "out.arff", "out.sav"])
@pytest.mark.parametrize("publish", ["ranges", "typical"])
def test_our_releases_read_back(rows, name, publish):
    quasi = ["age", "born", "zip", "job"]
    made = reticent.anonymize(
        "in.csv", quasi=quasi, k=5, drop="row", output=name, publish=publish, effort="fast"
    ).figures
    found = reticent.risk(name, quasi=quasi if publish == "typical" else None).figures
    assert found["quasi"] == quasi
    assert (found["k"], found["group_sizes"]) == (made["k"], made["group_sizes"])


def test_roles_are_suggested_with_reasons():
    roles = reticent.risk(generated_patients(500)).figures["roles"]
    having = {
        role: [found["column"] for found in roles if found["role"] == role]
        for role in ("identifier", "quasi", "sensitive")
    }
    assert having == {
        "identifier": ["patient_id", "name", "email"],
        "quasi": ["postcode", "birth_date", "sex", "education", "height_cm"],
        "sensitive": ["diabetes"],
    }
    assert all(found["reason"] for found in roles)


def test_the_suggested_command_runs(cli):
    rows = [{"client id": f"C{int(row['row']) // 3:04}", "job, last": row.pop("job")} | row for row in people()]
    write_rows("my table.csv", rows, delimiter=";")
    command = as_json(cli("risk", "my table.csv", "--missing", "-9", "--json")).get("figures")["next_command"]
    assert command in cli("risk", "my table.csv", "--missing", "-9").out
    assert "--person 'client id'" in command
    assert cli(*shlex.split(command)[1:], "--effort", "fast").code == 0
    assert smallest_group(read_rows("my table-k5.csv", delimiter=";"), ["age", "zip", "job, last"]) >= 15
