"""The errors and the speed of synthesize on Adult, beside independent columns, and its time on large tables."""

from itertools import combinations

import numpy as np
import polars as pl
import tomli_w
from harness import DATA, RETICENT, WORK, print_header, print_row, run
from sklearn.ensemble import HistGradientBoostingClassifier

ADULT = pl.read_csv(DATA / "adult" / "adult.csv")
REAL = ADULT.drop("fnlwgt").sample(fraction=1, shuffle=True, seed=0)
TRAINING, TEST = REAL[: len(REAL) * 4 // 5], REAL[len(REAL) * 4 // 5 :]
RUNS, BINS = 5, 32


def synthesize(table, epsilon, *options):
    return run(
        [
            *RETICENT,
            "synthesize",
            table,
            "--epsilon",
            epsilon,
            *options,
            "-o",
            WORK / "synthetic.csv",
            "--overwrite",
            "--json",
        ]
    )


def binned(table):
    """Numbers in equal bins over the public bounds. A gap is a value."""
    columns = []
    for real in REAL:
        if real.dtype == pl.String:
            columns.append(
                table[real.name]
                .cast(pl.String)
                .cast(pl.Enum(real.unique().sort()))
                .to_physical()
                .fill_null(real.n_unique())
            )
        else:
            share = (table[real.name].cast(pl.Float64) - real.min()) / (real.max() - real.min())
            columns.append((share * BINS).floor().clip(0, BINS - 1).fill_null(BINS))
    return np.array(columns, np.int64)


def error(ours, theirs, ways):
    size, errors = int(max(ours.max(), theirs.max())) + 1, []
    for chosen in map(list, combinations(range(len(ours)), ways)):
        shares = [
            np.bincount(np.ravel_multi_index(t[chosen], [size] * ways), minlength=size**ways) / t.shape[1]
            for t in (ours, theirs)
        ]
        errors.append(np.abs(shares[0] - shares[1]).sum() / 2)
    return np.mean(errors)


def judged(table):
    made, real, test = binned(table), binned(TRAINING), binned(TEST)
    model = HistGradientBoostingClassifier(random_state=0).fit(made[:-1].T, made[-1])
    return error(made, real, 2), error(made, real, 3), model.score(test[:-1].T, test[-1])


def on_adult():
    TRAINING.write_csv(WORK / "training.csv")
    domains = {
        c.name: {"values": c.unique().sort().to_list()}
        if c.dtype == pl.String
        else {"min": c.min(), "max": c.max(), "decimals": 0}
        for c in REAL
    }
    (WORK / "schema.toml").write_text(tomli_w.dumps({"columns": domains}))
    print_header("Domains", "Epsilon", "2-way error", "3-way error", "Accuracy", "Seconds")
    independent = pl.DataFrame([column.shuffle(seed) for seed, column in enumerate(TRAINING)])
    print_row("Independent columns, no noise", "", *(f"{figure:.3f}" for figure in judged(independent)), "")
    synthesize(WORK / "training.csv", 0.1)  # compiles
    for name, options in (("Public", ["--schema", WORK / "schema.toml"]), ("No schema", [])):
        for epsilon in (0.1, 1, 10):
            figures = []
            for _ in range(RUNS):
                seconds = synthesize(WORK / "training.csv", epsilon, *options).seconds
                figures.append([*judged(pl.read_csv(WORK / "synthetic.csv")), seconds])
            *means, seconds = np.mean(figures, axis=0)
            print_row(name, epsilon, *(f"{mean:.3f}" for mean in means), f"{seconds:.1f}")


def at_scale():
    print_header("Table", "Seconds", "MB")
    rows = ADULT.sample(1_000_000, with_replacement=True, seed=0).with_columns(
        pl.col("fnlwgt") + pl.int_range(pl.len()) % 997
    )
    wide = pl.concat(
        [rows.sample(fraction=1, shuffle=True, seed=n).rename(lambda name, n=n: f"{name}{n}") for n in range(4)],
        how="horizontal",
    )
    for table in (rows, wide):
        table.write_csv(WORK / "large.csv")
        made = synthesize(WORK / "large.csv", 1)
        print_row(f"{table.height:,} rows by {table.width} columns", f"{made.seconds:.0f}", f"{made.megabytes:.0f}")


if __name__ == "__main__":
    on_adult()
    at_scale()
