"""What a release's folder says of itself, and what is left of it when a run is killed."""

import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from markdown_it import MarkdownIt

import reticent
from reticent.core.files import commit_draft
from reticent.core.folders import draft_of, recover

KILLED_AT_A_RENAME = """
import os, sys, reticent
rename, left = os.rename, int(sys.argv[1])
def dying(source, target, **options):
    global left
    if left == 0:
        os._exit(9)
    rename(source, target, **options)
    left -= 1
    if left == 0:
        os._exit(9)
os.rename = dying
reticent.release("plan.toml", output="out", overwrite=True)
"""


def plan(frame, roles, table="", promises=None):
    frame.write_csv("in.csv")
    columns = "".join(f"'{name}' = '{role}'\n" for name, role in zip(frame.columns, roles.split(), strict=True))
    sections = f"[anonymize]\neffort = 'fast'\n{promises}" if promises else ""
    Path("plan.toml").write_text(f"format = 1\n[table]\npath = 'in.csv'\n{table}\n[columns]\n{columns}{sections}")


@pytest.mark.parametrize(("role", "recipients_k"), [("drop", None), ("pseudonymize", 3)])
def test_k_counts_people_where_the_plan_names_a_person(role, recipients_k):
    frame = pl.DataFrame({"id": [f"P{n // 4}" for n in range(24)], "age": [20 + n // 12 for n in range(24)]})
    plan(frame, f"{role} quasi", "person = 'id'", "k = 3")
    assert reticent.release("plan.toml", output="out").figures["k"] == reticent.verify("out").figures["k"] == 3
    figures = reticent.verify("out/share").figures
    assert (figures["k"], figures["k_in_rows"]) == (recipients_k, 12)


def test_markup_in_a_name_is_text_in_the_recipients_note():
    names = ["a` <img src=x> `b", "``[link](http://example.org)", "**<script>x</script>**"]
    plan(pl.DataFrame(dict.fromkeys(names, (1, 2, 1, 2))), "quasi other sensitive", promises="k = 2\nl = 2")
    reticent.release("plan.toml", output="out")
    parts = [
        part for block in MarkdownIt().parse(Path("out/share/README.md").read_text()) for part in block.children or ()
    ]
    assert {part.type for part in parts} == {"text", "code_inline"}
    assert set(names) <= {part.content for part in parts if part.type == "code_inline"}


@pytest.mark.parametrize(("renames", "is_the_earlier"), [(0, True), (1, True), (2, False)])
def test_the_run_after_a_kill_finds_a_whole_release_and_leaves_nothing_hidden(renames, is_the_earlier):
    plan(pl.DataFrame({"x": [n % 7 for n in range(40)]}), "other")
    reticent.release("plan.toml", output="out")
    earlier = Path("out/share/release.csv").read_bytes()
    assert subprocess.run([sys.executable, "-c", KILLED_AT_A_RENAME, str(renames)], check=False).returncode == 9
    assert Path("out").exists() == (renames != 1)
    with pytest.raises(reticent.InputError, match="already exists"):
        reticent.release("plan.toml", output="out")
    assert (Path("out/share/release.csv").read_bytes() == earlier) == is_the_earlier
    assert reticent.verify("out").ok
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "out", "plan.toml"]


def test_a_run_that_is_still_working_is_left_alone():
    with draft_of(Path("out")) as draft:
        draft.mkdir()
        recover(Path())
        assert draft.is_dir()


def test_a_file_is_flushed_through_a_handle_that_may_write(monkeypatch):
    """Windows refuses any other."""
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append(os.write(descriptor, b"")))
    Path("draft").write_text("whole")
    commit_draft(Path("draft"), Path("out"), overwrite=False)
    assert (flushed, Path("out").read_text()) == ([0], "whole")
