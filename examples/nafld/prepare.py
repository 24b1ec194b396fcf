"""python prepare.py CLINICAL_FOLDER NEW_FOLDER: set the example up from the three nafld tables.

They count days from each patient's entry, so every patient gets a made-up day of entry, and each event a date. Every
hundredth patient asks to be forgotten.
Then run: reticent release NEW_FOLDER/plan.toml -o NEW_FOLDER/release
"""

import shutil
import sys
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

import reticent

source, folder = map(Path, sys.argv[1:])
folder.mkdir(parents=True, exist_ok=True)
shutil.copyfile(Path(__file__).with_name("plan.toml"), folder / "plan.toml")


def after_entry(days):
    return pl.col("entry") + pl.duration(days=pl.col(days).cast(pl.Int64))


patients = pl.read_csv(source / "nafld-patients.csv", infer_schema=False)
waits = pl.Series(np.random.default_rng(0).integers(18 * 365, size=patients.height))
patients = patients.with_columns(entry=date(1997, 1, 1) + pl.duration(days=waits))
patients = patients.with_columns(last_seen=after_entry("futime")).drop("futime")
patients.write_csv(folder / "patients.csv")
for name in ("labs", "diagnoses"):
    events = pl.read_csv(source / f"nafld-{name}.csv", infer_schema=False)
    events = events.join(patients.select("id", "entry"), on="id", maintain_order="left")
    events.with_columns(date=after_entry("days")).drop("entry", "days").write_csv(folder / f"{name}.csv")
ledger = {"ledger": folder / "erased.ledger", "key": folder / "erased.key"}
reticent.erase(patients, id="id", subjects=patients["id"][::100], **ledger)
