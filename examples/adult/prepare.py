"""python prepare.py ADULT_FOLDER NEW_FOLDER: set the example up from adult.csv and ARX's hierarchies/.

Adult has no ids, so its rows are numbered, and every hundredth person asks to be forgotten.
Then run: reticent release NEW_FOLDER/plan.toml -o NEW_FOLDER/release
"""

import shutil
import sys
from pathlib import Path

import polars as pl

import reticent

source, folder = map(Path, sys.argv[1:])
(folder / "hierarchies").mkdir(parents=True)
for path in (source / "hierarchies").glob("*.csv"):
    shutil.copyfile(path, folder / "hierarchies" / path.name)
for name in ("plan.toml", "rules.txt"):
    shutil.copyfile(Path(__file__).with_name(name), folder / name)
table = pl.read_csv(source / "adult.csv").with_row_index("id", offset=1)
table.write_csv(folder / "adult.csv")
reticent.erase(table, id="id", subjects=table["id"][::100], ledger=folder / "erased.ledger", key=folder / "erased.key")
