"""The study of "The Right to Be Forgotten" on Adult, the default run of impact, and erase on a million rows.

The paper's Figures 5 to 10 are in .work/forgetting.html. Name `paper`, `default` or `erasing` to run only that.
"""

import sys
from statistics import mean

import numpy as np
import polars as pl
from harness import DATA, RETICENT, WORK, print_header, print_row, run

TABLE = DATA / "adult" / "adult.csv"
IMPACT = [*RETICENT, "impact", TABLE, "--target", "income", "--seed", 1, "--json"]
QUASI = (
    "age,workclass,fnlwgt,education-num,marital-status,occupation,relationship,race,sex,capital-gain,capital-loss,"
    "hours-per-week,native-country"
)
WAYS = ("altered", "untouched")


def f1(table, way):
    return f"{100 * mean(model[way]['f1'] for model in table['models']):.1f}"


def paper():
    options = ["--quasi", QUASI, "--drop", "education", "--prefer", "age,race", "--method", "sangreea"]
    files = ["--hierarchies", DATA / "adult" / "hierarchies-sangreea", "--report", WORK / "forgetting.html"]
    timed = run([*IMPACT, *options, *files, "--overwrite"])
    base, *tables = timed.figures["tables"]
    print(f"\nThe paper's study: {timed.seconds:.0f} s, {timed.megabytes:.0f} MB")

    print_header("Erased: mean F1, altered / untouched", "Rows", "20%", "60%", "80%", "100%", "As many at random")
    print_row("Nothing", 0, *[f1(base, "altered")] * 5)
    for marker in timed.figures["markers"]:
        *erased, control = [
            t for t in tables if t.get("value") == marker["value"] and (t["kind"] == "erasure" or t["share"] == 1)
        ]
        cells = (" / ".join(f1(table, way) for way in WAYS) for table in (erased[0], *erased[2:], control))
        print_row(marker["value"], f"{marker['rows']:,}", *cells)

    print_header("Anonymized: F1, altered / untouched", *(f"k={k}" for k in (1, 3, 7, 11, 15, 19)))
    for prefer in (None, "age", "race"):
        series = [base, *(t for t in tables if t["kind"] == "anonymization" and t["prefer"] == prefer)]
        for place, model in enumerate(base["models"] if prefer is None else []):
            cells = (" / ".join(f"{100 * t['models'][place][way]['f1']:.1f}" for way in WAYS) for t in series)
            print_row(model["name"], *cells)
        cells = (" / ".join(f1(table, way) for way in WAYS) for table in series)
        print_row(f"Mean, {prefer} preferred" if prefer else "Mean", *cells)


def default():
    timed = run(IMPACT)
    print(f"\nThe default run: {timed.seconds:.0f} s, {timed.megabytes:.0f} MB")


def erasing(count=1_000_000):
    rng = np.random.default_rng(0)
    ids = "P-" + pl.Series(rng.permutation(count)).cast(pl.String).str.zfill(7)
    table = pl.read_csv(TABLE).sample(count, with_replacement=True, seed=0).with_columns(id=ids)
    table.write_csv(WORK / "people.csv")
    table.select("id").sample(count // 10, seed=0).write_csv(WORK / "subjects.csv")
    for name in ("erased.ledger", "erased.key"):
        (WORK / name).unlink(missing_ok=True)
    command = [*RETICENT, "erase", WORK / "people.csv", "--id", "id", "--ledger", WORK / "erased.ledger"]
    command += ["--key", WORK / "erased.key", "--subjects", WORK / "subjects.csv", "--json"]
    timed = run([*command, "-o", WORK / "left.csv", "--overwrite"])
    if not pl.read_csv(WORK / "left.csv").equals(
        table.join(pl.read_csv(WORK / "subjects.csv"), "id", "anti", maintain_order="left")
    ):
        sys.exit("erase left other rows than an anti-join does.")
    print(f"\nerase, a million rows and 100,000 subjects: {timed.seconds:.1f} s, {timed.megabytes:.0f} MB")


if __name__ == "__main__":
    for part in (default, paper, erasing):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
