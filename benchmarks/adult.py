"""Loss, time and memory on the Adult task, beside anjana and anonypy. pycanon confirms k for each of our releases."""

import json
import tempfile

import polars as pl
from baselines import grouping_loss
from harness import DATA, RETICENT, WORK, anonymize, confirm_k, peer, print_header, print_row, run

TABLE, HIERARCHIES = DATA / "adult" / "adult.csv", DATA / "adult" / "hierarchies"
QUASI = ["age", "workclass", "education", "marital-status", "occupation", "race", "sex", "native-country"]
DROP = ["--drop", "fnlwgt,education-num"]
KS = (3, 5, 10, 19)
REPEATS = 3


def anjana(k):
    """Its labels cost their level, its age bands their width, and a suppressed row costs 1."""
    timed = run([*peer("anjana"), TABLE, HIERARCHIES, k, WORK / "anjana.csv", *QUASI], REPEATS if k == 5 else 1)
    original, released = pl.read_csv(TABLE, infer_schema=False), pl.read_csv(WORK / "anjana.csv", infer_schema=False)
    total = (original.height - released.height) * len(QUASI)
    for name in QUASI:
        paths = {line.split(";")[0]: line.split(";") for line in (HIERARCHIES / f"{name}.csv").read_text().splitlines()}
        for value, label in zip(original[name].gather(released["row"].cast(int)), released[name], strict=True):
            if name == "age" and "-" in label:
                low, high = map(int, label.split("-"))
                total += (high - low) / (90 - 17)
            else:
                total += paths[value].index(label) / (len(paths[value]) - 1)
    return total / original.height / len(QUASI), timed


def anonypy(k):
    timed = run([*peer("anonypy"), TABLE, k, *QUASI])
    return grouping_loss(pl.read_csv(TABLE).select(QUASI), json.loads(timed.output)), timed


def reticent(*options, repeats=REPEATS):
    def measure(k):
        timed = anonymize(TABLE, QUASI, k, *DROP, *options, repeats=repeats if k == 5 else 1)
        confirm_k(QUASI, k)
        return timed.figures["loss"], timed

    return measure


def compare(methods):
    """The first method is the peer."""
    print_header("Method", *(f"k={k}" for k in KS), "Seconds at k=5", "Against the peer", "Slowest k", "Peak MB")
    reference = None
    for name, measure in methods.items():
        results = {k: measure(k) for k in KS}
        runs, seconds = [timed for _, timed in results.values()], results[5][1].seconds
        reference = reference or seconds
        losses = (f"{loss:.4f}" for loss, _ in results.values())
        slowest, peak = max(timed.seconds for timed in runs), max(timed.megabytes for timed in runs)
        print_row(name, *losses, f"{seconds:.1f}", f"{seconds / reference:.2f}", f"{slowest:.1f}", f"{peak:.0f}")


def main():
    trees = ["--hierarchies", HIERARCHIES]
    with tempfile.TemporaryDirectory() as empty:
        cold, warm = (anonymize(TABLE, QUASI, 5, *DROP, "--effort", "fast", NUMBA_CACHE_DIR=empty) for _ in range(2))
    anonymize(TABLE, QUASI, 5, *DROP, "--effort", "fast")
    print(f"First compile: {cold.seconds - warm.seconds:.1f} s, {cold.megabytes:.0f} MB")
    print(f"reticent --help: {run([*RETICENT, '--help'], 9).seconds:.2f} s")
    compare(
        {
            "anjana 1.2.3": anjana,
            "`--method sangreea`": reticent(*trees, "--method", "sangreea"),
            "`--effort fast`": reticent(*trees, "--effort", "fast"),
            "default": reticent(*trees),
            "default, with `--report`": reticent(*trees, "--report", WORK / "report.html"),
            "`--effort best`": reticent(*trees, "--effort", "best", repeats=1),
        }
    )
    compare({"anonypy 0.2.1": anonypy, "default, no hierarchies": reticent()})


if __name__ == "__main__":
    main()
