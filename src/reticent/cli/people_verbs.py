"""The flags of the verbs that protect who a row is."""

from typing import Annotated, Literal

from cyclopts import Parameter

from reticent.cli.calls import Call, call
from reticent.cli.options import (
    COLUMNS,
    DEFAULT_COMMON,
    DEFAULT_READING,
    OUTPUT,
    SEARCH,
    Col,
    Cols,
    Common,
    FormulaGuard,
    Jobs,
    Output,
    Reading,
    Report,
    Seed,
)


def risk(
    table: str,
    /,
    *,
    quasi: Cols = None,
    person: Col = None,
    drop: Cols = None,
    keep: Cols = None,
    report: Report = None,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """See who can be singled out in a table.

    Args:
        table: The file to measure.
        quasi: What others could know of a person. Leave it out for suggestions.
        person: Whose row it is, so that k counts people.
        drop: Columns that will not be shared.
        keep: Columns that will be shared as they are.
    """
    return call("risk", locals())


def anonymize(
    table: str,
    /,
    *,
    quasi: Annotated[list[str], Parameter(group=COLUMNS, metavar="COLS")],
    k: Annotated[int, Parameter(name=["--k", "-k"], group=SEARCH, metavar="N")],
    output: Output,
    person: Col = None,
    drop: Cols = None,
    keep: Cols = None,
    pseudonymize: Cols = None,
    key: Annotated[str | None, Parameter(group=COLUMNS, metavar="FILE")] = None,
    coarsen: Annotated[list[str] | None, Parameter(group=COLUMNS, metavar="COL=RULE")] = None,
    hierarchies: Annotated[str | None, Parameter(group=SEARCH, metavar="DIR")] = None,
    weight: Annotated[list[str] | None, Parameter(group=SEARCH, metavar="COL=W")] = None,
    method: Annotated[Literal["refined", "sangreea"], Parameter(group=SEARCH)] = "refined",
    effort: Annotated[Literal["fast", "normal", "best"], Parameter(group=SEARCH)] = "normal",
    seed: Seed = None,
    jobs: Jobs = None,
    publish: Annotated[Literal["ranges", "typical"], Parameter(group=OUTPUT)] = "ranges",
    report: Report = None,
    formula_guard: FormulaGuard = True,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """Make a table k-anonymous, and check it before it is written.

    Args:
        table: The file to protect. It is never changed.
        quasi: What others could know of a person, such as age and postcode.
        k: The least number of rows, or of people, in a group.
        output: The release. Its extension picks the format.
        person: Whose row it is, so that k counts people.
        drop: Leave these out.
        keep: Pass these on although they look identifying.
        pseudonymize: Replace these by keyed tokens.
        key: The tokens' key, created on first use.
        coarsen: Apply year, month, prefix:N or top:N first.
        hierarchies: A folder of ARX files, <column>.csv.
        weight: How much a column's detail matters. The default is 1.
        method: sangreea is the greedy clustering alone.
        effort: More effort loses less.
        publish: typical is each group's median or mode.
    """
    return call("anonymize", locals())
