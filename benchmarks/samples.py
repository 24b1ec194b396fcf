"""What limits on risk and presence cost beside k, and the speed of the measures for samples beside plain risk."""

import numpy as np
import polars as pl
from harness import DATA, RETICENT, WORK, print_header, print_row, run

SURVEY, ADULT = DATA / "surveys" / "households.csv", DATA / "adult" / "adult.csv"
KEYS = "urbrur,water,sex,age,relat"
QUASI = ["age", "workclass", "education", "marital-status", "occupation", "race", "sex", "native-country"]
WEIGHTED, HOUSEHOLDS = (
    "--sampling-weight sampling_weight --drop ori_hid",
    "--sampling-weight sampling_weight --household ori_hid",
)


def anonymized(table, quasi, options):
    command = [*RETICENT, "anonymize", table, "--quasi", quasi, "--seed", 1, *options.split()]
    return run([*command, "-o", WORK / "release.csv", "--overwrite", "--json", "--quiet"])


def limits_on_risk():
    print_header("Weights", "Promise", "Cells suppressed", "Highest risk", "Loss as ranges")
    survey, rng = pl.read_csv(SURVEY, infer_schema=False), np.random.default_rng(0)
    unequal = rng.lognormal(np.log(100), 1, 1001).clip(min=2).round(1)[survey["ori_hid"].cast(int)]
    survey.with_columns(sampling_weight=unequal).write_csv(WORK / "unequal.csv")
    promises = [(WEIGHTED, "--k 3"), (WEIGHTED, "--max-risk 0.05"), (WEIGHTED, "--max-risk 0.01")]
    promises += [(HOUSEHOLDS, each) for each in ("--k 3", "--max-risk 0.1", "--max-risk 0.05")]
    for name, table in (("As given", SURVEY), ("Unequal", WORK / "unequal.csv")):
        for options, promise in promises:
            blanked, ranges = (
                anonymized(table, KEYS, f"{options} {promise} --publish {form}").figures
                for form in ("suppressed", "ranges")
            )
            highest = blanked["highest_household_risk"] or blanked["highest_individual_risk"]
            label = f"`{promise}`" + (", households" if options == HOUSEHOLDS else "")
            print_row(name, label, f"{blanked['suppressed_cells']:,}", f"{highest:.4f}", f"{ranges['loss']:.4f}")


def limits_on_presence():
    print_header("Promise", "Loss", "Highest presence", "Summed over cells", "Seconds")
    pl.read_csv(ADULT).select(QUASI).sample(fraction=0.1, seed=0).write_csv(WORK / "tenth.csv")
    for promise in ("--max-presence 0.5", "--max-presence 0.2", "--k 5 --max-presence 1", "--k 5 --max-presence 0.2"):
        made = anonymized(WORK / "tenth.csv", ",".join(QUASI), f"--population {ADULT} {promise}")
        figures = (f"{made.figures[key]:.3f}" for key in ("loss", "highest_presence", "highest_summed_presence"))
        print_row(f"`{promise}`", *figures, f"{made.seconds:.1f}")


def speed():
    print_header("risk, on a million rows", "Seconds", "Times plain risk")
    rng, rows = np.random.default_rng(0), 1_000_000
    adult = pl.read_csv(ADULT).select(QUASI)
    table = adult.sample(rows, with_replacement=True, seed=0).with_columns(pl.col("age", "occupation").shuffle(0))
    table.with_columns(w=rng.uniform(20, 500, rows).round(2), hh=np.arange(rows) // 3).write_csv(WORK / "million.csv")
    table.group_by(QUASI).agg(count=pl.len() * 20).write_csv(WORK / "counts.csv")
    command, plain = [*RETICENT, "risk", "--quasi", ",".join(QUASI), "--json"], None
    for options in (
        "",
        "--sampling-weight w --household hh",
        "--sampling-fraction 0.05",
        "--population counts.csv",
        "--suda",
    ):
        given = [WORK / word if word.endswith(".csv") else word for word in options.split()]
        seconds = run([*command, WORK / "million.csv", *given], repeats=3).seconds
        plain = plain or seconds
        print_row(f"`{options}`" if options else "Plain", f"{seconds:.1f}", f"{seconds / plain:.2f}")
    print(f"\nSUDA on Adult: {run([*command, ADULT, '--suda'], repeats=3).seconds:.1f} s")


if __name__ == "__main__":
    limits_on_risk()
    limits_on_presence()
    speed()
