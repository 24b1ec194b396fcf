"""How well the forms of a release can be analysed: their counts, a regression, and the cells that are suppressed."""

import sys

import pandas as pd
from adult import DROP, HIERARCHIES, QUASI, TABLE
from harness import DATA, HERE, WORK, anonymize, confirm_k, peer, print_header, print_row, run
from surveys import TASKS

sys.path.append(str(HERE.parent / "tests"))
from counting import coefficient_shifts, count_error

FIVE = ["age", "sex", "race", "marital-status", "education"]
HOUSEHOLDS = ["urbrur", "water", "sex", "age", "relat"]
DECADES = ["--coarsen", "age=band:10,top:70"]


def released(table, quasi, form, *options, repeats=1):
    timed = anonymize(table, quasi, 5, "--publish", form, *options, repeats=repeats)
    confirm_k(quasi, 5)
    return pd.read_csv(WORK / "release.csv"), timed


def worst_count(original, release):
    """Over the categories of 50 rows or more."""
    errors = []
    for name in original.select_dtypes(exclude="number"):
        counts = original[name].value_counts().loc[lambda counts: counts >= 50]
        errors.append((release[name].value_counts().reindex(counts.index, fill_value=0) / counts - 1).abs().max())
    return max(errors)


def adult_counts():
    original, trees = pd.read_csv(TABLE), ["--hierarchies", HIERARCHIES]
    plain = anonymize(TABLE, QUASI, 5, *DROP, *trees, repeats=7)
    print_header("Form", "1-way", "2-way", "3-way", "Worst count", "Largest shift", "Time against ranges")
    for form in ("typical", "balanced"):
        release, timed = released(TABLE, QUASI, form, *DROP, *trees, repeats=7)
        errors = (f"{count_error(original[QUASI], release, n):.4f}" for n in (1, 2, 3))
        shift = coefficient_shifts(original[[*QUASI, "income"]], release, "income").max()
        worst = worst_count(original[QUASI], release)
        print_row(f"`{form}`", *errors, f"{worst:.0%}", f"{shift:.1f}", f"{timed.seconds / plain.seconds:.2f}")


def adult_suppression():
    print_header("Quasi-identifiers", "Suppressed cells", "Share", "Seconds")
    for quasi in (QUASI, FIVE):
        release, timed = released(TABLE, quasi, "suppressed", *DROP, *DECADES, repeats=3)
        blanks = release[quasi].isna().to_numpy()
        print_row(", ".join(quasi), f"{blanks.sum():,}", f"{blanks.mean():.1%}", f"{timed.seconds:.1f}")


def survey_tables():
    yield "households", pd.read_csv(DATA / "surveys" / "households.csv")[HOUSEHOLDS]
    for package, name, quasi in TASKS:
        run([*peer("surveys"), package, name, WORK / "survey.csv"])
        yield f"{package} {name}", pd.read_csv(WORK / "survey.csv")[quasi]


def surveys():
    print_header("Table", "Columns", "1-way, typical / balanced", "2-way, typical / balanced", "Suppressed")
    for name, original in survey_tables():
        table, quasi = WORK / "survey.csv", list(original)
        original.assign(filler="x").to_csv(table, index=False)  # so that a row of gaps is not empty
        releases = [released(table, quasi, form)[0] for form in ("typical", "balanced")]
        errors = (" / ".join(f"{count_error(original, release, n):.4f}" for release in releases) for n in (1, 2))
        blanks = released(table, quasi, "suppressed", *(DECADES if "age" in quasi else []))[1].figures
        print_row(name, len(quasi), *errors, f"{blanks['suppressed_cells'] / original.size:.1%}")


if __name__ == "__main__":
    adult_counts()
    adult_suppression()
    surveys()
