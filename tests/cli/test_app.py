import inspect
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import as_json

import reticent
import reticent.people.searching
from reticent.cli import options, verbs
from reticent.tables.options import ReadOptions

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
        (["anonymize", "in.csv", "--quasi", "age", "--k", "5"], "--output"),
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
    monkeypatch.setattr(reticent.people.searching, "refined", lambda units, *_: np.arange(len(units)))
    outcome = cli(*JOB, "--json")
    assert outcome.code == 1
    assert as_json(outcome)["checks"][0] == {"name": "k", "required": 3, "measured": 1, "passed": False}
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("verb", verbs.VERBS)
def test_flags_and_python_arguments_agree(verb):
    flags = inspect.signature(verb).parameters
    arguments = inspect.signature(getattr(reticent, verb.__name__)).parameters
    assert flags.keys() - {"common"} == arguments.keys() - {"overwrite", "quiet"}
    assert options.Reading.__annotations__.keys() == ReadOptions.__annotations__.keys()


def test_help_imports_nothing_heavy():
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "reticent", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "anonymize" in ran.stdout
    assert "cyclopts" in imported
    assert not imported & {"polars", "numpy", "numba", "matplotlib"}
