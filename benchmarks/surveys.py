"""Loss beside median-split Mondrian on real survey tables, most with few columns, numbers and gaps."""

import polars as pl
from baselines import grouping_loss, mondrian
from harness import WORK, anonymize, confirm_k, peer, print_header, print_row, run

TASKS = [
    ("carData", "SLID", ["wages", "education", "age", "sex"]),
    ("carData", "SLID", ["wages", "age"]),
    ("carData", "Chile", ["age", "income", "population", "sex", "education"]),
    ("carData", "GSSvocab", ["year", "age", "educ", "gender"]),
    ("psych", "bfi", ["age", "education", "gender"]),
    ("AER", "CPS1988", ["wage", "education", "experience"]),
    ("stevedata", "gss_wages", ["year", "age", "childs", "realrinc", "gender", "maritalcat", "occrecode"]),
]
KS = (3, 5, 10, 25)


def main():
    print_header("Table", "Rows", "Columns", "Gaps", *(f"k={k}" for k in KS))
    for package, name, quasi in TASKS:
        run([*peer("surveys"), package, name, WORK / "survey.csv"])
        frame = pl.read_csv(WORK / "survey.csv", infer_schema_length=None).select(quasi)
        frame.with_columns(filler=pl.lit("x")).write_csv(WORK / "survey.csv")  # so that a row of gaps is not empty
        cells = []
        for k in KS:
            ours = anonymize(WORK / "survey.csv", quasi, k).figures["loss"]
            confirm_k(quasi, k)
            theirs = grouping_loss(frame, mondrian(frame, k))
            cells.append(f"{ours:.4f} / {theirs:.4f} ({ours / theirs - 1:+.0%})")
        gaps = sum(frame.null_count().row(0)) / frame.height / frame.width
        print_row(f"{package} {name}", f"{frame.height:,}", ", ".join(quasi), f"{gaps:.1%}", *cells)


if __name__ == "__main__":
    main()
