"""Time and memory for loading a tidy CSV, beside polars.read_csv. Each load has a process of its own."""

import sys

import polars as pl
from harness import DATA, WORK, print_header, print_row, run

from reticent.workflows.sample import generated_patients

REPEATS = 5
LOADERS = {
    "polars": "polars.read_csv(path)",
    "read": "read_table(path, {})",
    "typed": "reading_summary(read_table(path, {}))",  # which works out the type of every column
}
SCRIPT = """
import sys, time, polars
from reticent.tables.reading_summary import reading_summary
from reticent.tables.files import read_table
path, start = sys.argv[1], time.perf_counter()
{}
print(time.perf_counter() - start)
"""


def measure(call):
    runs = [run([sys.executable, "-c", SCRIPT.format(call), WORK / "large.csv"]) for _ in range(REPEATS)]
    return min(float(timed.output) for timed in runs), max(timed.megabytes for timed in runs)


def make(name, rows):
    if name == "Adult":
        frame = pl.read_csv(DATA / "adult" / "adult.csv").sample(rows, with_replacement=True, seed=0)
    else:
        frame = generated_patients(rows)
    frame.write_csv(WORK / "large.csv")


def main():
    print_header("Table", "Rows", "File MB", "Polars s", "Loaded s", "Every column typed s", "Peak MB, ours / Polars")
    for name, rows in [("Adult", 500_000), ("Adult", 1_000_000), ("Adult", 4_000_000), ("Demo", 1_000_000)]:
        run([sys.executable, __file__, name, rows])  # apart, since a child starts with its parent's peak memory
        (plain, theirs), (read, _), (typed, ours) = map(measure, LOADERS.values())
        size = (WORK / "large.csv").stat().st_size / 2**20
        times = (f"{seconds:.2f} ({seconds / plain:.1f} times)" for seconds in (read, typed))
        print_row(name, f"{rows:,}", f"{size:.0f}", f"{plain:.2f}", *times, f"{ours:.0f} / {theirs:.0f}")


if __name__ == "__main__":
    make(sys.argv[1], int(sys.argv[2])) if sys.argv[1:] else main()
