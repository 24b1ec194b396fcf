"""A series on Adult: five additions of 1,200 to 24,000 rows, and a year in which 1% leave each month."""

import shutil
import sys

import numpy as np
import polars as pl
from adult import HIERARCHIES, QUASI, TABLE
from harness import RETICENT, WORK, print_header, print_row, run

FOLDER = WORK / "series"
ADULT = pl.read_csv(TABLE).select(*QUASI, "income").sample(fraction=1, shuffle=True, seed=0).with_row_index("id")
RANGES = f"hierarchies = '{HIERARCHIES}'"
BANDS = "publish = 'suppressed'\ncoarsen = { age = 'band:10' }"


def release(name, table, anonymize, series, after=None, quasi=QUASI):
    """Without `series`, a fresh release."""
    table.write_csv(FOLDER / "people.csv")
    roles = "".join(f"'{column}' = '{'quasi' if column in quasi else 'drop'}'\n" for column in ["id", *QUASI])
    text = f"format = 1\n[table]\npath = 'people.csv'\n[columns]\n{roles}income = 'other'\n"
    text += f"[anonymize]\nk = 5\n{anonymize}\n"
    (FOLDER / "plan.toml").write_text(text + (f"[series]\nid = 'id'\n{series}" if series is not None else ""))
    more = ["--after", FOLDER / after] if after else []
    return run([*RETICENT, "release", FOLDER / "plan.toml", "-o", FOLDER / name, "--seed", 1, "--json", *more])


def additions():
    print_header("Rows", "history_k", "Loss", "Fresh", "Ratio", "Fresh, as estimated", "Time, of a fresh release's")
    for month in range(6):
        table = ADULT.head(24_000 + 1200 * month)
        made = release(f"added-{month}", table, RANGES, "", month and f"added-{month - 1}")
        fresh = release(f"fresh-{month}", table, RANGES, None)
        ours, theirs, estimate = (
            *(r.figures["anonymize"]["loss"] for r in (made, fresh)),
            made.figures["series"]["fresh_loss"],
        )
        losses = f"{ours:.4f}", f"{theirs:.4f}", f"{ours / theirs:.2f}", f"{estimate:.4f}"
        print_row(f"{table.height:,}", made.figures["history_k"], *losses, f"{made.seconds / fresh.seconds:.2f}")


def leavers():
    print_header("Form", "leavers", "Left", "Withheld", "Share of those who remain", "Loss", "history_k")
    few = ["age", "sex", "race", "education"]
    cases = [("Ranges, 8 columns", RANGES, QUASI), ("Bands, 8 columns", BANDS, QUASI), ("Bands, 4 columns", BANDS, few)]
    for number, (form, anonymize, quasi) in enumerate(cases):
        for way in ("withhold", "drop"):
            rng, table, after = np.random.default_rng(0), ADULT.head(24_000), None
            for month in range(13):
                table = table.filter(rng.random(table.height) >= (0.01 if month else 0))
                name = f"{way}-{number}-{month}"
                figures, after = release(name, table, anonymize, f"leavers = '{way}'", after, quasi).figures, name
            withheld, loss = figures["withheld_rows"], f"{figures['anonymize']['loss']:.4f}"
            counts = f"{24_000 - table.height:,}", f"{withheld:,}", f"{withheld / table.height:.1%}"
            print_row(form, way, *counts, loss, figures["history_k"])


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    for part in sys.argv[1:] or ["additions", "leavers"]:
        {"additions": additions, "leavers": leavers}[part]()
