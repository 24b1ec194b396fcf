"""Each check fails when the step before it goes wrong, and then nothing is written."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from support import people, write_rows

import reticent
import reticent.outcome.readback
import reticent.people.generalisation.search
import reticent.people.publishing as verb
import reticent.people.task
from reticent.people.generalisation.cells import Groups
from reticent.tables.files import read_table, render


@pytest.fixture
def failures():
    write_rows("in.csv", [row | {"who": f"W{int(row['row']) // 2}"} for row in people(gaps=0)])

    def run(**options):
        options = {"quasi": "age,born,zip,job", "k": 4, "drop": "row,who", "effort": "fast", "seed": 1} | options
        with pytest.raises(reticent.PromiseError, match="Nothing was written") as raised:
            reticent.anonymize("in.csv", output="out.csv", report="out.html", **options)
        assert [path.name for path in Path().iterdir()] == ["in.csv"]
        return {check.name for check in raised.value.checks if not check.passed}

    return run


@pytest.mark.parametrize("change", [lambda frame: frame, lambda frame: frame.reverse(), lambda frame: frame[:-1]])
def test_a_file_that_is_read_back_in_pieces_shows_the_same_faults(rows, monkeypatch, change):
    monkeypatch.setattr(reticent.outcome.readback, "_PIECE", 500)
    corrupt_the_writer(monkeypatch, change)
    options = {"quasi": "age,job", "k": 3, "keep": "row,born,zip", "effort": "fast", "output": "out.csv"}
    is_faulty = not change(frame := pl.DataFrame(rows)).equals(frame)
    with pytest.raises(reticent.PromiseError) if is_faulty else nullcontext():
        reticent.anonymize(frame, **options)


@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_pieces_line_up_with_cells_that_span_lines(monkeypatch, ending):
    monkeypatch.setattr(reticent.outcome.readback, "_PIECE", 300)
    frame = pl.DataFrame({"n": list(map(str, range(200))), "note": ['a\n"b"', "", "c,d", "e"] * 50})
    Path("in.csv").write_bytes(frame.write_csv(quote_style="necessary").encode().rstrip() + ending)
    written = render(read_table("in.csv", {}), Path("out.csv"), True)
    assert reticent.outcome.readback._in_pieces(written, Path("out.csv")).frame.equals(frame)
    damaged = replace(written, content=written.content.replace(b"199,e", b"199,f"))
    assert reticent.outcome.readback._in_pieces(damaged, Path("out.csv")) is None


def corrupt_the_writer(monkeypatch, change):
    def faulty(table, *arguments):
        written = render(table, *arguments)
        return replace(written, content=change(pl.read_csv(written.content, infer_schema=False)).write_csv().encode())

    monkeypatch.setattr(reticent.outcome.readback, "render", faulty)


def test_groups_that_are_too_small(monkeypatch, failures):
    monkeypatch.setattr(reticent.people.generalisation.search, "refined", lambda units, *_: np.arange(len(units)) // 3)
    assert failures() == {"k"}


def test_groups_of_enough_rows_but_too_few_people(monkeypatch, failures):
    monkeypatch.setattr(reticent.people.generalisation.search, "refined", lambda units, *_: np.arange(len(units)) // 2)
    assert failures(person="who") == {"k"}


def test_a_person_in_two_groups(monkeypatch, failures):
    monkeypatch.setattr(verb, "Groups", lambda labels: Groups(np.arange(len(labels)) % 7))
    assert failures(person="who") == {"one_group_per_person"}


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("age", "[18, 50]"),
        ("age", "40"),
        ("age", ""),
        ("born", "[1950-01-01, 1970-01-01]"),
        ("zip", "41***"),
        ("job", "{cook|nurse}"),
        ("job", "cook"),
    ],
)
def test_a_cell_that_leaves_out_its_value(monkeypatch, failures, column, cell):
    corrupt_the_writer(monkeypatch, lambda frame: frame.with_columns(pl.lit(cell).alias(column)))
    assert failures() == {"true_values"}


def test_a_label_from_the_wrong_branch(monkeypatch, failures, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trees")
    (folder / "job.csv").write_text("cook;a;*\nnurse;a;*\npilot;a;*\nclerk;b;*\njudge;b;*\n")
    corrupt_the_writer(monkeypatch, lambda frame: frame.with_columns(job=pl.lit("a")))
    assert failures(hierarchies=folder) == {"true_values"}


def test_a_second_spelling_that_splits_a_group(monkeypatch, failures):
    first = pl.int_range(pl.len()) == 0
    corrupt_the_writer(
        monkeypatch, lambda frame: frame.with_columns(pl.when(first).then(pl.col("age") + ".0").otherwise("age"))
    )
    assert "k" in failures(publish="typical")


def test_a_typical_value_from_elsewhere(monkeypatch, failures):
    monkeypatch.setattr(Groups, "typical_rows", lambda self, _: self.labels.argsort()[self.starts][self.labels - 1])
    assert failures(publish="typical") == {"typical_values"}


def test_a_changed_cell_in_another_column(monkeypatch, failures):
    corrupt_the_writer(monkeypatch, lambda frame: frame.with_columns(pl.col("illness").reverse()))
    assert failures() == {"other_columns"}


def test_a_row_twice(monkeypatch, failures):
    monkeypatch.setattr(verb, "secret_order", lambda count, *_: np.maximum(np.arange(count), 1))
    assert "rows" in failures()


def test_a_lost_row(monkeypatch, failures):
    corrupt_the_writer(monkeypatch, lambda frame: frame.head(-1))
    assert failures() == set()  # it is stopped before the checks, which could not pair the rows


@pytest.mark.parametrize(
    ("column", "policy"), [("born", "year"), ("born", "month"), ("zip", "prefix:2"), ("age", "top:60")]
)
def test_a_policy_that_was_not_applied(monkeypatch, failures, column, policy):
    monkeypatch.setattr(reticent.people.task, "coarsen", lambda column, _: column)
    assert failures(coarsen={column: policy}) == {f"coarsen:{column}"}


@pytest.mark.parametrize("tokens", [lambda column, _: column.text, lambda column, _: pl.Series(["p" + "a" * 24] * 120)])
def test_ids_left_as_they_were_or_all_given_one_token(monkeypatch, failures, tokens):
    monkeypatch.setattr(verb, "tokens", tokens)
    assert failures(drop="row", pseudonymize="who", key="new.key") == {"identifiers"}
