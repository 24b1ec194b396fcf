"""l-diversity and t-closeness on the Adult task at k=5 with income sensitive, each beside the plain run."""

import json
import sys

from adult import DROP, HIERARCHIES, QUASI, TABLE
from harness import WORK, anonymize, peer, print_header, print_row, run

DEMANDS = {
    "none": {},
    "`--l 2`": {"l": 2},
    "`--t 0.2`": {"t": 0.2},
    "`--beta 1`": {"beta": 1},
    "`--entropy-l 1.5`": {"entropy-l": 1.5},
}
SEARCHES = {"sangreea": ["--method", "sangreea"], "fast": ["--effort", "fast"], "default": []}


def confirm(demand):
    found = json.loads(run([*peer("pycanon"), WORK / "release.csv", "--sensitive", "income", *QUASI]).output)
    if found["k"] < 5 or found["l"] < demand.get("l", 1) or any(found[n] > demand.get(n, 9) for n in ("t", "beta")):
        sys.exit(f"pycanon finds {found} for {demand}.")
    return f"{found['l']} / {found['t']:.3f} / {found['beta']:.2f}"


def main():
    print_header("Demand", *SEARCHES, "Seconds", "Against the plain run", "pycanon's l / t / beta")
    anonymize(TABLE, QUASI, 5, *DROP, "--effort", "fast", "--sensitive", "income", "--l", 2)  # compile
    plain = None
    for name, demand in DEMANDS.items():
        flags = [word for flag, value in demand.items() for word in (f"--{flag}", value)]
        flags += [*DROP, "--hierarchies", HIERARCHIES, *["--sensitive", "income"] * bool(demand)]
        runs = [anonymize(TABLE, QUASI, 5, *flags, *search, repeats=1 if search else 3) for search in SEARCHES.values()]
        plain = plain or runs[-1].seconds
        losses = (f"{timed.figures['loss']:.3f}" for timed in runs)
        print_row(name, *losses, f"{runs[-1].seconds:.1f}", f"{runs[-1].seconds / plain:.1f}", confirm(demand))


if __name__ == "__main__":
    main()
