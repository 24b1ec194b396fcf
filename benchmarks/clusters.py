"""disguise and restore: ten tables judged by a separate analyst, the paper's method, and a million rows.

Name some of `decoys`, `shuffle`, `single` and `scale` to run only those.
"""

import filecmp
import shutil
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from statistics import median

import numpy as np
import pandas as pd
from harness import DATA, HERE, RETICENT, WORK, print_header, print_row, run

import reticent

sys.path.append(str(HERE.parent / "tests"))
import analyst

TABLES = sorted((DATA / "clusters").glob("*.csv"))
RUNS = 10
warnings.filterwarnings("ignore", "Number of distinct clusters")  # in a block of one column


def fresh(name):
    shutil.rmtree(WORK / name, ignore_errors=True)
    return WORK / name


def load(path):
    frame = pd.read_csv(path)
    return frame.drop(columns="class"), frame["class"].nunique()


def judge(path, method):
    original, clusters = load(path)
    rows = []
    for _ in range(RUNS):
        keys, table = fresh(f"keys-{path.stem}"), original.assign(row=original.index)
        options = {"columns": list(original), "clusters": clusters, "method": method}
        result = reticent.disguise(table, keys=keys, keep="row", **options)
        release, perturbed = (
            frame.set_index("row").sort_index()
            for frame in (result.table, reticent.restore(result.table, key=keys / "outer.key").table)
        )
        routine = analyst.routine(original, release, clusters)
        rows.append(
            [
                median(routine),
                max(routine),
                analyst.partner(original, perturbed, clusters),
                analyst.partner(original, perturbed, clusters, analyst.standardised),
                analyst.luck(original, clusters, len(rows)),
                analyst.more_clusters(original, release, clusters),
                analyst.blocks(original, release, clusters, 2),
                analyst.blocks(original, release, clusters, 3),
                result.figures["determined"]["heat_map"],
                result.figures["changed"],
                result.figures["linked"],
            ]
        )
    return np.array(rows)


def on_ten_tables(method):
    headings = "Routine", "Worst of them", "Outer key", "Standardised", "Luck", "3k clusters", "2 blocks", "3 blocks"
    print_header("Table", *headings, "Heat map", "Values moved", "Rows linked")
    with ProcessPoolExecutor() as pool:
        found = dict(zip([path.stem for path in TABLES], pool.map(partial(judge, method=method), TABLES), strict=True))
    for name, rows in (found | {"All": np.vstack(list(found.values()))}).items():
        cells = np.median(rows, axis=0)
        cells[1] = rows[:, 1].max()
        print_row(name, *(f"{max(cell, 0):.2f}" for cell in cells))


def decoys():
    on_ten_tables("decoys")


def shuffle():
    on_ten_tables("shuffle")


def single():
    print_header("Table", "Clusters", "Largest, %", "Both met, of 10", "RC', %", "RC'', %", "Standardised k-means, ARI")
    for path in TABLES:
        original, clusters = load(path)
        options = {"columns": list(original), "clusters": clusters, "method": "single"}
        met, figures = 0, []
        for _ in range(RUNS):
            try:
                limit = 0.4 if clusters == 2 else None  # 50% is out of reach
                figures.append(reticent.disguise(path, keys=fresh("keys"), tr2=limit, **options).figures)
                met += 1
            except reticent.PromiseError as error:
                figures.append(error.figures)
        changes = [f"{100 * median(one[phase]['rc'] for one in figures):.1f}" for phase in ("outer", "released")]
        recovered = median(one["released"]["analyses"][1]["ari"] for one in figures)
        sizes = figures[0]["sizes"]
        largest = "/".join(map(str, sizes)) if path.stem == "iris" else f"{100 * max(sizes) / sum(sizes):.0f}"
        print_row(path.stem, clusters, largest, met, *changes, f"{recovered:.2f}")


def scale():
    print_header("Method", "Rows by 8 columns", "disguise, s", "MB", "restore, s", "MB")
    source, release, back = WORK / "blobs.csv", WORK / "release.csv", WORK / "restored.csv"
    for method, count in product(("shuffle", "decoys"), (250_000, 1_000_000)):
        analyst.blobs(count, 8, 5).drop(columns="row").to_csv(source, index=False)
        keys = fresh("keys")
        command = [*RETICENT, "disguise", source, "--columns", "a,b,c,d,e,f,g,h", "--clusters", 5, "--keys", keys]
        there = run([*command, "--method", method, "-o", release, "--overwrite"])
        again = run([*RETICENT, "restore", release, "--key", *keys.iterdir(), "-o", back, "--overwrite"])
        if not filecmp.cmp(source, back, shallow=False):
            sys.exit("The restored file differs.")
        print_row(
            method,
            f"{count:,}",
            *(f"{figure:.0f}" for one in (there, again) for figure in (one.seconds, one.megabytes)),
        )


if __name__ == "__main__":
    for part in (scale, decoys, shuffle, single):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
