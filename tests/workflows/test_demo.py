from pathlib import Path

import polars as pl
from support import read_rows, smallest_group

from reticent.workflows.sample import generated_patients


def test_the_demo_writes_a_release_and_says_that_its_table_is_generated(cli):
    outcome = cli("demo", "-o", "new/folder")
    released = read_rows("new/folder/release.csv")
    assert outcome.code == 0
    assert smallest_group(released, ["postcode", "birth_date", "sex", "education"]) >= 5
    assert not {"name", "email"} & released[0].keys()
    reports = [Path("new/folder", name).read_text(encoding="utf-8") for name in ("risk.html", "report.html")]
    assert all("The table is generated" in text for text in [outcome.out, *reports])
    assert cli("demo", "-o", "new/folder").code == 2
    assert cli("demo", "-o", "new/folder", "--overwrite").code == 0


def test_the_outcome_follows_the_measurements():
    rates = (
        generated_patients()
        .drop_nulls()
        .group_by(high=pl.col("glucose_mmol") > 6)
        .agg(rate=(pl.col("diabetes") == "yes").mean())
    )
    low, high = rates.sort("high")["rate"]
    assert high > 3 * low
