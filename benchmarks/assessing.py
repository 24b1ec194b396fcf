"""Our forms side by side, by risk and by usefulness; and the time of `assess` beside that of `risk`.

Name `forms` or `speed` to run only that.
"""

import sys

import polars as pl
from adult import HIERARCHIES, QUASI, TABLE
from harness import RETICENT, WORK, anonymize, print_header, print_row, run
from large import HARD_QUASI
from scale import in_a_child

MEMBERS, HOLDOUT, RELEASE = WORK / "members.csv", WORK / "holdout.csv", WORK / "release.csv"
TREES, DECADES = ["--hierarchies", HIERARCHIES], ["--coarsen", "age=band:10,top:70"]
FORMULA = "income ~ age + sex + race + marital-status + education + occupation"
FORMS = {
    "`ranges`": TREES,
    "`ranges`, `--widen`": [*TREES, "--widen"],
    "`ranges`, no hierarchies": [],
    "`ranges`, no hierarchies, `--widen`": ["--widen"],
    "`suppressed`, age in decades": ["--publish", "suppressed", *DECADES],
    "`balanced`": [*TREES, "--publish", "balanced"],
    "`balanced`, `--l 2`": [*TREES, "--publish", "balanced", "--sensitive", "income", "--l", 2],
    "`typical`": [*TREES, "--publish", "typical"],
}


def assess(original, released, quasi, *options, repeats=1):
    return run([*RETICENT, "assess", original, released, "--quasi", ",".join(quasi), *options, "--json"], repeats)


def split_adult():
    """Two thirds are members. `row` ties the released rows to theirs."""
    WORK.mkdir(exist_ok=True)
    rows = pl.read_csv(TABLE).select(*QUASI, "income").sample(fraction=1, shuffle=True, seed=0).with_row_index("row")
    rows[:20_000].write_csv(MEMBERS)
    rows[20_000:].write_csv(HOLDOUT)
    return rows[:20_000]


def print_assessment(name, loss):
    options = ["--sensitive", "income", "--id", "row", "--holdout", HOLDOUT, "--regress", FORMULA, *TREES]
    found = assess(MEMBERS, RELEASE, QUASI, *options).figures
    linking, presence, terms = found["linking"][0], found["presence"][0], found["regressions"][0]["coefficients"]
    overlaps = [term["overlap"] or 0 for term in terms if term["original"] is not None]
    print_row(
        name,
        loss,
        f"{found['readable_people']:,}",
        f"{linking['share']:.1%} / {linking['rare_share']:.1%}",
        f"{presence['auc']:.2f} / {presence['rare_auc']:.2f}",
        f"{100 * found['inference'][0]['leak']:.1f}",
        f"{found['two_way_error']:.4f}",
        f"{found['classifier_auc']:.2f}",
        f"{sum(overlaps) / len(overlaps):.0%}",
    )


def forms():
    members = split_adult()
    risks = ["Read off", "Linked: all / rare", "Presence AUC: all / rare", "Leak of income"]
    print_header("Release", "Loss", *risks, "2-way error", "Classifier AUC", "Overlap")
    members.write_csv(RELEASE)
    print_assessment("A copy", "")
    for name, options in FORMS.items():
        print_assessment(name, f"{anonymize(MEMBERS, QUASI, 5, '--keep', 'row', *options).figures['loss']:.4f}")
    pl.DataFrame([cells.shuffle(seed) for seed, cells in enumerate(members)]).write_csv(RELEASE)
    print_assessment("Each column shuffled", "")


def speed():
    print_header("Table", "Release", "Holdout", "Seconds", "Against `risk`", "MB", "Rows looked up")
    in_a_child("import assessing; assessing.write_large_tables()")
    cases = [("Adult", TABLE, None, QUASI, ["--regress", FORMULA, *TREES])]
    cases.append(
        ("Adult, a million rows", WORK / "large_adult.csv", WORK / "large_adult-holdout.csv", QUASI, cases[0][4])
    )
    cases.append(("Hard, a million rows", WORK / "hard.csv", WORK / "hard-holdout.csv", HARD_QUASI, []))
    for name, table, holdout, quasi, options in cases:
        trees = TREES if quasi is QUASI else []
        anonymize(table, quasi, 5, "--effort", "fast", *trees)
        peer = run([*RETICENT, "risk", table, "--quasi", ",".join(quasi), "--json"], 3)
        for form, released in (("ranges", RELEASE), ("a copy", table)):
            timed = assess(table, released, quasi, *options, *(["--holdout", holdout] if holdout else []))
            tried = min(each["tried"] for each in timed.figures["presence"] or timed.figures["linking"])
            figures = f"{timed.seconds:.0f}", f"{timed.seconds / peer.seconds:.1f}", f"{timed.megabytes:.0f}"
            print_row(name, form, "100,000 rows" if holdout else "none", *figures, f"{tried:,}")


def write_large_tables():
    from large import hard, large_adult, written

    for make in (large_adult, hard):
        rows = pl.read_csv(written(make, 1_100_000), infer_schema=False)
        rows[:1_000_000].write_csv(WORK / f"{make.__name__}.csv")
        rows[1_000_000:].write_csv(WORK / f"{make.__name__}-holdout.csv")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["forms", "speed"]:
        {"forms": forms, "speed": speed}[part]()
