import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import as_json

import reticent
import reticent.people.generalisation.search

JOB = [
    "anonymize",
    "in.csv",
    "--quasi",
    "age,zip",
    "--quasi",
    "born",
    "--drop",
    "row",
    "--k",
    3,
    "-o",
    "out.csv",
    "--effort",
    "fast",
]


def test_json_is_one_object_of_the_fixed_shape(cli, rows):
    outcome = cli(*JOB, "--json")
    printed = as_json(outcome)
    assert (outcome.code, printed["format"], printed["verb"], printed["ok"]) == (0, 1, "anonymize", True)
    assert {"rows", "k", "groups", "loss"} <= printed["figures"].keys()
    assert all(check.keys() == {"name", "required", "measured", "passed"} for check in printed["checks"])
    assert printed["figures"]["quasi"] == ["age", "zip", "born"]


def test_the_verdict_names_what_is_unprotected(cli, rows):
    assert "'height', 'job' and 'illness'. With those columns counted too, k is 1" in cli(*JOB).out


def test_quiet_prints_no_result(cli, rows):
    assert cli(*JOB, "--quiet").out == ""
    assert Path("out.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["risk", "absent.csv"], "no file absent.csv"),
        (["risk", "in.csv", "--qausi", "age"], "--qausi"),
        (["anonymize", "in.csv", "--quasi", "age", "--k", "five", "-o", "out.csv"], "five"),
        (["anonymize", "in.csv", "--quasi", "age", "--k", "5"], "-o"),
        (["anonymise"], "anonymize"),
    ],
)
def test_bad_input_exits_with_2_and_still_gives_json(cli, rows, arguments, message):
    outcome = cli(*arguments, "--json")
    assert outcome.code == 2
    assert message in outcome.err
    assert as_json(outcome)["ok"] is False
    assert message in as_json(outcome)["error"]


def test_a_broken_promise_exits_with_1(cli, rows, monkeypatch):
    monkeypatch.setattr(reticent.people.generalisation.search, "refined", lambda units, *_: np.arange(len(units)))
    outcome = cli(*JOB, "--json")
    assert outcome.code == 1
    assert as_json(outcome)["checks"][0] == {"name": "k", "required": 3, "measured": 1, "passed": False}
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    "spelling",
    [
        ["--date_order", "dmy", "--quiet=false"],
        ["--missing", "-x", "--missing", "-99"],
        ["--seed", "1_000", "--jobs=1.0", "--formula-guard"],
        ["--no-formula-guard=false"],
        ["--no-formula-guard", "--overwrite=true"],
    ],
)
def test_other_spellings_of_flags(cli, rows, spelling):
    assert "-anonymous" in cli(*JOB, *spelling).out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--seed", "2.5"], "--seed must be a whole number of 0 or more, not '2.5'"),
        (["--person", "row", "--person", "job"], "--person is given more than once"),
        (["--quiet=perhaps"], "--quiet takes no value"),
        (["--publish", "range"], "--publish must be 'ranges', 'typical', 'balanced' or 'suppressed', not 'range'"),
        (["--missing"], "--missing: expected 1 argument"),
        (["--pers", "row"], "Did you mean --person?"),
    ],
)
def test_a_wrong_flag_is_named(cli, rows, flags, message):
    outcome = cli(*JOB, *flags)
    assert outcome.code == 2
    assert message in outcome.err


@pytest.mark.parametrize(("verb", "too_slow"), [("", {"pydantic"}), ("impact", set()), ("release", set())])
def test_help_imports_nothing_heavy(verb, too_slow):
    command = [sys.executable, "-X", "importtime", "-m", "reticent", *verb.split(), "--help"]
    ran = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert f"Usage: reticent {verb}" in ran.stdout
    assert "reticent.cli.help" in imported
    assert not imported & {"polars", "numpy", "numba", "matplotlib", "rich", *too_slow}
