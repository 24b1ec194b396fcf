from pathlib import Path

import polars as pl
import pytest
from support import as_json, loss_of, read_rows

import reticent
import reticent.people.hierarchy as verb

FLAGS = ["--quasi", "age,job", "--drop", "born,zip,row", "--effort", "fast"]


def test_several_values_of_k_draw_loss_against_risk_and_write_no_table(rows, cli):
    outcome = cli("anonymize", "in.csv", *FLAGS, "--k", "10,2", "--k", 5, "--report", "k.html", "--json")
    sweep = as_json(outcome)["figures"]["sweep"]
    assert [entry["asked"] for entry in sweep] == [2, 5, 10]
    assert sweep[0]["loss"] < sweep[1]["loss"] < sweep[2]["loss"]
    assert all(entry["highest_risk"] == 1 / entry["k"] <= 1 / entry["asked"] for entry in sweep)
    assert "k = 10" in Path("k.html").read_text()
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "k.html"]
    assert "\N{FULL BLOCK}" in cli("anonymize", "in.csv", *FLAGS, "--k", "2,5").out
    assert "Name the release in -o" in cli("anonymize", "in.csv", *FLAGS, "--k", 5).err
    assert "not 'five'" in cli("anonymize", "in.csv", *FLAGS, "--k", "2,five").err


@pytest.mark.parametrize("column", ["age", "height", "born", "zip", "job"])
def test_anonymize_takes_a_draft_as_it_is(rows, cli, column):
    Path("trees").mkdir()
    assert cli("hierarchy", "in.csv", "--column", column, "-o", f"trees/{column}.csv").code == 0
    paths = {line.split(";")[0]: line.split(";") for line in Path(f"trees/{column}.csv").read_text().splitlines()}
    assert set(paths) == {row[column] for row in rows} - {""}
    options = {"quasi": column, "k": 9, "keep": [name for name in rows[0] if name != column], "effort": "fast"}
    result = reticent.anonymize("in.csv", hierarchies="trees", type={column: "category"}, output="out.csv", **options)
    assert result.figures["loss"] == pytest.approx(loss_of(rows, read_rows("out.csv"), [column], {column: paths}))


def test_bands_hold_their_values_and_words_find_their_families():
    def lines(values):
        reticent.hierarchy(pl.DataFrame({"c": values}), column="c", output="c.csv", overwrite=True)
        return Path("c.csv").read_text().splitlines()

    assert lines([17, 90])[0] == "17;15 to 19;10 to 19;0 to 19;*"
    assert lines([-0.25, 1.5])[0].startswith("-0.25;-0.3 to under -0.2;-0.4 to under -0.2;")
    assert lines(["Married-civ", "Married-AF", "a;b", "=x", *["Single"] * 99]) == [
        "=x;Other (rare);*",
        "Married-AF;Married (any);*",
        "Married-civ;Married (any);*",
        "Single;Single;*",
        '"a;b";Other (rare);*',
    ]


def test_a_faulty_draft_is_not_written(rows, monkeypatch):
    monkeypatch.setattr(verb, "draft", lambda _: ({"cook": ("cook", "x", "*"), "nurse": ("nurse", "x", "all")}, ""))
    with pytest.raises(reticent.PromiseError) as error:
        reticent.hierarchy("in.csv", column="job", output="job.csv")
    assert not any(check.passed for check in error.value.checks)
