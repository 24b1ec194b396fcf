"""The flags of the verbs that erase people, and that measure what a protection costs."""

from typing import Annotated, Literal

from cyclopts import CycloptsError, Group, Parameter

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
    Jobs,
    OptionalOutput,
    Reading,
    Report,
    Scheduler,
    Seed,
    Target,
)

ERASURE = Group("Erasure", sort_key=0.5)
ANONYMIZATION = Group("Anonymization", sort_key=0.7)

File = Annotated[str, Parameter(group=ERASURE, metavar="FILE")]
OptionalFile = Annotated[str | None, Parameter(group=ERASURE, metavar="FILE")]
OtherTable = Annotated[str | None, Parameter(group=MODEL, metavar="TABLE")]


def erase(
    table: str,
    /,
    *,
    id: Annotated[str, Parameter(group=ERASURE, metavar="COL")],
    ledger: File,
    key: File,
    subjects: OptionalFile = None,
    check: Annotated[bool, Parameter(group=ERASURE)] = False,
    output: OptionalOutput = None,
    report: Report = None,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """Remove the people who asked to be forgotten, and keep them out.

    Args:
        table: The file to remove them from. It is never changed.
        id: The column that tells whose row it is. It may hold tokens that --key made.
        ledger: The record of everyone erased so far, as keyed hashes. All of them are removed.
        key: The ledger's key, created with it.
        subjects: A list or table of ids to add to the ledger.
        check: Only look, and exit 1 if an erased person is present.
        output: The table without them. Its extension picks the format.
    """
    if output is None and not check:
        raise CycloptsError(msg="Name the table to write in -o, or pass --check to only look.")
    return call("erase", locals())


def impact(
    table: str,
    /,
    *,
    target: Target,
    positive: Annotated[str | None, Parameter(group=MODEL, metavar="LABEL", allow_leading_hyphen=True)] = None,
    model: Annotated[list[str] | None, Parameter(group=MODEL, metavar="NAME|FILE")] = None,
    test: OtherTable = None,
    released: OtherTable = None,
    erasure: Annotated[bool, Parameter(group=ERASURE, negative="--no-erasure")] = True,
    ledger: OptionalFile = None,
    key: OptionalFile = None,
    id: Annotated[str | None, Parameter(group=ERASURE, metavar="COL")] = None,
    quasi: Annotated[list[str] | None, Parameter(group=ANONYMIZATION, metavar="COLS")] = None,
    k: Annotated[list[str] | None, Parameter(name=["--k", "-k"], group=ANONYMIZATION, metavar="N")] = None,
    prefer: Annotated[list[str] | None, Parameter(group=ANONYMIZATION, metavar="COLS")] = None,
    hierarchies: Annotated[str | None, Parameter(group=ANONYMIZATION, metavar="DIR")] = None,
    method: Annotated[Literal["refined", "sangreea"], Parameter(group=ANONYMIZATION)] = "refined",
    effort: Annotated[Literal["fast", "normal", "best"], Parameter(group=ANONYMIZATION)] = "fast",
    person: Col = None,
    drop: Cols = None,
    keep: Cols = None,
    max_rows: Annotated[int, WHOLE, Parameter(group=SEARCH)] = 50_000,
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    report: Report = None,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """See what erasing and anonymizing cost a classifier.

    Args:
        table: The rows to train and test on.
        positive: The outcome of interest. The default is the rarest class.
        model: gradient-boosting, random-forest, logistic and linear-svc by default. Or a name from audit, or a file.
        test: Untouched rows to test on. Without them, a fifth of the table is held out.
        released: A release of this table to score.
        erasure: Erase rows with the most telling values. This takes most of the time.
        ledger: Score this ledger's erasures. The table must still hold those people.
        key: The ledger's key.
        id: The column with the ledger's ids.
        quasi: The columns to anonymize.
        k: The values to try. The default is 3,7,11,15,19.
        prefer: Each of these gets a series of its own, with a weight of 0.88.
        hierarchies: A folder of ARX files, <column>.csv. The labels in --released need it too.
        method: As in anonymize.
        effort: As in anonymize.
        person: Whose row it is, so that a person stays on one side of the split.
        drop: Columns that are no features.
        keep: Features that look identifying, but are meant.
        max_rows: A larger table is sampled down to about this.
    """
    return call("impact", locals())
