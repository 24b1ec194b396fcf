import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator
from support import ROOT, as_json, pupils, read_rows

import reticent
from reticent import InputError
from reticent.estimators import HammingEncoder, LSHEncoder, load_encoder, save_encoder
from reticent.membership import obfuscate as obfuscate_module

ROWS = pupils(300).assign(ticket=lambda rows: [f"T{n:04}" for n in rows.index])
JOB = ["obfuscate", "in.csv", "--target", "result", "--keep", "ticket", "-o", "out.csv"]
FROZEN = ROOT / "tests" / "frozen" / "format-1.encoder.json"


@pytest.fixture(autouse=True)
def saved(in_scratch_folder):
    ROWS.to_csv("in.csv", index=False)


@pytest.mark.parametrize("encoder", [HammingEncoder(), LSHEncoder()])
def test_the_encoders_pass_scikit_learns_checks(encoder):
    assert len(check_estimator(encoder, on_skip=None)) > 30


def test_hamming_compares_with_the_mean_and_shuffles(cli):
    outcome = cli(*JOB, "--method", "hamming", "--json")
    written = read_rows("out.csv")
    assert [row["ticket"] for row in written] != ROWS["ticket"].tolist()
    for row, (_, true) in zip(sorted(written, key=lambda row: row["ticket"]), ROWS.iterrows(), strict=True):
        assert row["hours"] == str(int(true["hours"] >= ROWS["hours"].mean()))
        assert row["sleep is missing"] == str(int(pd.isna(true["sleep"])))
        assert (row["school=N"], row["result"]) == (str(int(true["school"] == "N")), true["result"])
    assert "does not hide categories" in " ".join(as_json(outcome)["warnings"])


def test_lsh_takes_signs_on_planes_through_the_standardised_rows():
    rows = np.random.default_rng(0).normal([5, -200, 0], [1, 300, 0], (50, 3))
    encoder = LSHEncoder(7, random_state=1).fit(rows)
    standard = (rows[:, :2] - rows[:, :2].mean(axis=0)) / rows[:, :2].std(axis=0)
    expected = [[int(sum(row * plane[:2]) >= 0) for plane in encoder.planes_] for row in standard]
    assert encoder.transform(rows).tolist() == expected


@pytest.mark.parametrize("method", ["hamming", "lsh"])
def test_a_saved_encoder_gives_new_rows_the_same_bits_in_order(cli, method):
    assert cli(*JOB, "--method", method, "--save-encoder", "e.json").code == 0
    ROWS.drop(columns="result").iloc[:7, ::-1].to_csv("new.csv", index=False)
    assert cli("obfuscate", "new.csv", "--encoder", "e.json", "--keep", "ticket", "-o", "bits.csv").code == 0
    first = {row["ticket"]: row for row in read_rows("out.csv")}
    expected = [{k: v for k, v in first[ticket].items() if k != "result"} for ticket in ROWS["ticket"][:7]]
    assert read_rows("bits.csv") == expected
    assert load_encoder("e.json").transform(ROWS[:7]).astype(str).tolist() == [list(r.values())[:-1] for r in expected]


def test_an_encoder_from_python_saves_and_serves_both_ways():
    numbers = ROWS[["hours", "sleep"]]
    save_encoder(encoder := LSHEncoder(5).fit(numbers), "e.json")
    assert (load_encoder("e.json").transform(numbers) == encoder.transform(numbers)).all()
    assert (reticent.obfuscate(numbers.iloc[:, ::-1], encoder="e.json").table == encoder.transform(numbers)).all(
        axis=None
    )
    with pytest.raises(InputError, match="already exists"):
        save_encoder(encoder, "e.json")


def test_the_frozen_format_1_encoder_still_gives_its_bits():
    rows = [
        {"pay": "1.234,5", "born": "01.02.1990", "job": "cook", "sex": "f"},
        {"pay": "?", "job": "pilot", "sex": "m"},
    ]
    assert load_encoder(FROZEN).transform(rows).tolist() == [[1, 0, 0, 1, 1, 0], [1, 0, 1, 1, 0, 0]]


@pytest.mark.parametrize("damage", [{"means": [1]}, {"planes": "x"}, {"method": "md5"}, {"kind": 1}, {"columns": [{}]}])
def test_a_damaged_encoder_is_refused(damage):
    Path("e.json").write_text(json.dumps(json.loads(FROZEN.read_text()) | damage))
    with pytest.raises(InputError, match="damaged"):
        load_encoder("e.json")


def test_a_newer_encoder_asks_for_an_upgrade():
    Path("e.json").write_text(json.dumps(json.loads(FROZEN.read_text()) | {"format": 2}))
    with pytest.raises(InputError, match="newer Reticent"):
        load_encoder("e.json")


@pytest.mark.parametrize("table", ["in.csv", ROWS])
def test_the_result_survives_pickle(table):
    new = reticent.obfuscate(table, target="result", method="lsh", keep="ticket", save_encoder="e.json")
    for result in (new, reticent.obfuscate(table, encoder="e.json", keep="result,ticket")):
        copy = pickle.loads(pickle.dumps(result))
        assert copy.to_dict() == result.to_dict()
        assert copy.table.equals(result.table)
        assert (copy.encoder.transform(ROWS) == result.encoder.transform(ROWS)).all()
        assert len(read_rows(copy.save("out.csv", overwrite=True))) == len(ROWS)
        assert "Obfuscated table" in copy.save("r.html", overwrite=True).read_text()


def test_a_rare_value_is_named_nowhere():
    rows = ROWS.assign(school=["Hogwarts", *ROWS["school"][1:]])
    reticent.obfuscate(rows, target="result", method="hamming", drop="ticket", output="o.csv", save_encoder="e.json")
    assert "Hogwarts" not in Path("o.csv").read_text() + Path("e.json").read_text()


def test_an_identifier_stops_the_run_until_it_has_a_role(cli):
    job = ["obfuscate", "in.csv", "--target", "result", "--method", "lsh", "-o", "out.xlsx"]
    assert "'ticket'" in cli(*job).err
    assert cli(*job, "--encode", "ticket").code == 0


def test_a_failed_check_writes_neither_table_nor_encoder(cli, monkeypatch):
    content = obfuscate_module.encoder_bytes
    monkeypatch.setattr(obfuscate_module, "encoder_bytes", lambda fitted: content(fitted).replace(b'"N"', b'"X"'))
    outcome = cli(*JOB, "--method", "hamming", "--save-encoder", "e.json", "--json")
    assert (outcome.code, [check["passed"] for check in as_json(outcome)["checks"]]) == (1, [True, False, True])
    assert [path.name for path in Path().iterdir()] == ["in.csv"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "needs --target and --method"),
        (["--method", "hamming", "--bits", 4], "is for --method lsh"),
        (["--method", "lsh", "--bits", 1025], "at most 1,024"),
        (["--encoder", FROZEN, "--bits", 4], "can't go with --bits"),
        (["--method", "lsh", "--save-encoder", "in.csv", "--overwrite"], "inputs are never changed"),
        (["--encoder", FROZEN], "no column 'pay'"),
    ],
)
def test_bad_options_are_explained(cli, options, message):
    assert message in cli(*JOB, *options).err
