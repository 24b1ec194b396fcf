"""The flags of the verbs that protect who trained a model."""

from typing import Annotated, Literal

from cyclopts import Group, Parameter

from reticent.cli.calls import Call, call
from reticent.cli.options import (
    DEFAULT_COMMON,
    DEFAULT_READING,
    MODEL,
    SEARCH,
    WHOLE,
    Col,
    Cols,
    Common,
    FormulaGuard,
    Jobs,
    Output,
    Reading,
    Report,
    Scheduler,
    Seed,
    Target,
)

ENCODING = Group("Encoding", sort_key=0)

File = Annotated[str | None, Parameter(group=MODEL, metavar="FILE")]
Test = Annotated[str | None, Parameter(group=MODEL, metavar="TABLE")]
References = Annotated[
    int | None, WHOLE, Parameter(group=SEARCH, help="Reference models: 8, or 48 for one tree. More find more.")
]


def audit(
    table: str,
    /,
    *,
    target: Target,
    model: Annotated[list[str] | None, Parameter(group=MODEL, metavar="NAME|FILE")] = None,
    test: Test = None,
    predictions: File = None,
    test_predictions: File = None,
    reference_predictions: Annotated[
        list[str] | None, Parameter(group=MODEL, metavar="FILE...", consume_multiple=True)
    ] = None,
    obfuscate: Annotated[Literal["hamming", "lsh"] | None, Parameter(group=MODEL)] = None,
    max_leak: Annotated[float | None, Parameter(group=MODEL, metavar="X")] = None,
    person: Col = None,
    drop: Cols = None,
    keep: Cols = None,
    references: References = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    report: Report = None,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """See whether a classifier gives away who trained it.

    Args:
        table: The rows to train and test on. With --test, exactly the training rows.
        model: A skops file, or decision-tree, random-forest, xgboost, knn, sgd, adaboost, naive-bayes or logistic.
            Repeat it for several. The default is all eight.
        test: Rows that the model never saw. A fitted model needs them.
        predictions: In place of --model: its probabilities for the table's rows, one column a class.
        test_predictions: The same for the rows of --test.
        reference_predictions: The same for each reference model, over both tables, with a column 'member'.
        obfuscate: Measure each model on encoded rows as well.
        max_leak: Exit 1 if a leak could be above this share, such as 0.05, or can't be measured.
        person: Whose row it is, so that a person stays on one side of every split.
        drop: Columns that are no features.
        keep: Features that look identifying, but are meant.
    """
    return call("audit", locals())


def harden(
    table: str,
    /,
    *,
    target: Target,
    model: Annotated[str, Parameter(group=MODEL, metavar="NAME|FILE")],
    max_leak: Annotated[float, Parameter(group=MODEL, metavar="X")],
    output: Output,
    test: Test = None,
    person: Col = None,
    drop: Cols = None,
    keep: Cols = None,
    references: References = None,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    report: Report = None,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """Train the most accurate version of a model that leaks less than a limit.

    Args:
        table: The rows to train on.
        model: A skops file, or decision-tree, random-forest, xgboost, knn, sgd, adaboost, naive-bayes or logistic.
        max_leak: The most that the leak could be, as a share such as 0.05.
        output: The model, as a .skops file. It predicts from raw rows.
        test: Rows for the final audit. Without them, a fifth of the table is held back.
        person: Whose row it is, so that a person stays on one side of every split.
        drop: Columns that are no features.
        keep: Features that look identifying, but are meant.
    """
    return call("harden", locals())


def obfuscate(
    table: str,
    /,
    *,
    output: Output,
    target: Col = None,
    method: Annotated[Literal["hamming", "lsh"] | None, Parameter(group=ENCODING)] = None,
    bits: Annotated[int | None, WHOLE, Parameter(group=ENCODING)] = None,
    save_encoder: Annotated[str | None, Parameter(group=ENCODING, metavar="FILE")] = None,
    encoder: Annotated[str | None, Parameter(group=ENCODING, metavar="FILE")] = None,
    drop: Cols = None,
    keep: Cols = None,
    encode: Cols = None,
    seed: Annotated[Seed, Parameter(group=ENCODING)] = None,
    report: Report = None,
    formula_guard: FormulaGuard = True,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """Replace a table's features by bits.

    Args:
        table: The file to encode. It is never changed.
        output: The encoded table. Its extension picks the format.
        target: The column of classes, which is passed on unchanged.
        method: hamming gives one bit a feature; lsh the sides of random planes.
        bits: The number of planes for lsh. The default is one a feature.
        save_encoder: Save the fitted encoder as JSON.
        encoder: Apply a saved encoder, in place of --method. The rows keep their order.
        drop: Leave these out.
        keep: Pass these on unchanged.
        encode: Encode these although they look identifying.
    """
    return call("obfuscate", locals())
