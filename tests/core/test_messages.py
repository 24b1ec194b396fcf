"""One error, in the words of a shell, of Python and of a plan."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from support import as_json, people, write_rows

import reticent
from reticent.core.messages import Option, filled, wording

ODD_NAMES = ["export--final.csv", "--max-leak {@k} {path}.csv", "pass --drop -o.csv"]


def plan(table="in.csv", more=""):
    write_rows(table, [{"age": row["age"], "job": row["job"]} for row in people(30)])
    head = f"format = 1\n[table]\npath = '{table}'\ntarget = 'job'\n[columns]\nage = 'quasi'\njob = 'other'\n"
    Path("plan.toml").write_text(f"{head}[anonymize]\neffort = 'fast'\n{more}")
    return "plan.toml"


def refusal(verb, *arguments, **options):
    with pytest.raises(reticent.InputError) as error:
        verb(*arguments, **options)
    return error.value


def test_each_reader_sees_an_option_as_they_wrote_it(cli):
    plan(more="k = 3\n[harden]\nmodel = 'logistic'\nmax_leak = 5")
    in_python = refusal(reticent.harden, "in.csv", target="job", model="logistic", max_leak=5)
    in_plan = refusal(reticent.release, "plan.toml", output="out")
    flags = ["--target", "job", "--model", "logistic", "--max-leak", 5, "-o", "m.skops", "--json"]
    in_shell = as_json(cli("harden", "in.csv", *flags))
    assert str(in_python).startswith("max_leak= must be a share")
    assert str(in_plan).startswith("plan.toml: [harden] max_leak must be a share")
    assert in_shell["error"].startswith("--max-leak must be a share")
    assert str(in_plan) in cli("release", "plan.toml", "-o", "out").err
    data = [(error.id, error.option) for error in (in_python, in_plan)]
    assert {*data, (in_shell["error_id"], in_shell["error_option"])} == {("invalid_option", "max_leak")}


def test_a_plan_leaves_the_options_of_release_to_its_caller(cli):
    Path("out/share").mkdir(parents=True)
    assert "pass overwrite=True" in str(refusal(reticent.release, plan(more="k = 3"), output="out"))
    assert "pass --overwrite" in cli("release", "plan.toml", "-o", "out").err


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_files_name_is_never_reworded(cli, name):
    error = refusal(reticent.release, plan(name, "k = 50"), output="out")
    assert f"[anonymize] k is 50, but {name} has only 30 rows" in str(error)
    assert (error.id, error.values) == ("fewer_rows_than_k", {"k": 50, "table": name, "rows": 30})
    plan(name, "k = 3")
    Path(name).write_bytes(Path(name).read_bytes().replace(b"cook", b"caf\xe9"))
    printed = as_json(cli("release", "plan.toml", "-o", "out", "--json"))
    assert printed["warnings"][0].startswith(f"{name} is not UTF-8")
    assert "[table] encoding" in printed["warnings"][0]
    assert len(printed["warning_ids"]) == len(printed["warnings"])


@pytest.mark.parametrize(
    ("option", "in_shell", "in_python", "in_plan"),
    [
        (Option("person", "it's"), "--person 'it'\"'\"'s'", 'person="it\'s"', '[table] person = "it\'s"'),
        (Option("decimal", ","), "--decimal ','", "decimal=','", '[table] decimal = ","'),
        (
            Option("type", {"a b": "code"}),
            "--type 'a b=code'",
            "type={'a b': 'code'}",
            '[table] type = { "a b" = "code" }',
        ),
        (Option("formula_guard", False), "--no-formula-guard", "formula_guard=False", "formula_guard=False"),
    ],
)
def test_a_value_can_be_pasted(option, in_shell, in_python, in_plan):
    assert str(option) == in_python
    with wording(is_shell=True):
        assert str(option) == in_shell
    with wording(plan_keys={name: f"[table] {name}" for name in ("person", "decimal", "type")}):
        assert str(option) == in_plan


def test_the_fields_of_a_template():
    template = "{a:listed or 2}; {a:joined}; {n:count person/people}; {n:,}; {s:percent}; {t:quoted}; {@header=1}"
    said = filled(template, {"a": list("xyz"), "n": 1200, "s": 0.25, "t": "{a}\x1b"})
    assert said == r"'x', 'y' or 1 more; x, y and z; 1,200 people; 1,200; 25%; '{a}\x1b'; header=1"


def test_an_error_can_still_be_made_of_plain_text():
    assert str(reticent.InputError("My {own} words.")) == "My {own} words."
    assert reticent.PromiseError("Mine.").checks == ()


def test_results_and_errors_leave_a_worker_process():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = pool.submit(reticent.release, plan(more="k = 3"), output="out").result()
        error = pool.submit(reticent.release, plan(more="k = 50"), output="never").exception()
    assert result
    assert result.save("again.csv").read_bytes() == Path("out/share/release.csv").read_bytes()
    assert "3-anonymous" in result.save("again.html").read_text(encoding="utf-8")
    assert (type(error), error.id, error.option) == (reticent.InputError, "fewer_rows_than_k", "k")
    assert str(error).startswith("plan.toml: [anonymize] k is 50")
    Path("out/share/README.md").write_text("Edited.")
    assert not pickle.loads(pickle.dumps(reticent.verify("out")))
