"""The flags of the verbs that protect who a row is."""

from typing import Annotated, Literal

from cyclopts import CycloptsError, Group, Parameter

from reticent.cli.calls import Call, call
from reticent.cli.options import (
    COLUMNS,
    DEFAULT_COMMON,
    DEFAULT_READING,
    OUTPUT,
    SEARCH,
    WHOLE,
    Col,
    Cols,
    Common,
    FormulaGuard,
    Jobs,
    OptionalOutput,
    Output,
    Reading,
    Report,
    Scheduler,
    Seed,
    Spill,
)

SENSITIVE = Group("Sensitive columns", sort_key=2.3)
NETWORK = Group("Network", sort_key=2.6)

Demand = Annotated[float | None, Parameter(group=SENSITIVE, metavar="X")]


def risk(
    table: str,
    /,
    *,
    quasi: Cols = None,
    sensitive: Cols = None,
    person: Col = None,
    drop: Cols = None,
    keep: Cols = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    spill: Spill = None,
    report: Report = None,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """See who can be singled out in a table.

    Args:
        table: The file to measure.
        quasi: What others could know of a person. Leave it out for suggestions.
        sensitive: Measure how far these can be read off a group.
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
    k: Annotated[list[str], Parameter(name=["--k", "-k"], group=SEARCH, metavar="N")],
    output: OptionalOutput = None,
    person: Col = None,
    drop: Cols = None,
    keep: Cols = None,
    pseudonymize: Cols = None,
    key: Annotated[str | None, Parameter(group=COLUMNS, metavar="FILE")] = None,
    coarsen: Annotated[list[str] | None, Parameter(group=COLUMNS, metavar="COL=RULE")] = None,
    sensitive: Annotated[Cols, Parameter(group=SENSITIVE)] = None,
    l: Annotated[int | None, WHOLE, Parameter(name=["--l", "-l"], group=SENSITIVE)] = None,  # noqa: E741
    entropy_l: Demand = None,
    recursive_c: Demand = None,
    recursive_l: Annotated[int | None, WHOLE, Parameter(group=SENSITIVE)] = None,
    t: Annotated[Demand, Parameter(name=["--t", "-t"])] = None,
    beta: Demand = None,
    edges: Annotated[str | None, Parameter(group=NETWORK, metavar="FILE")] = None,
    id: Annotated[str | None, Parameter(group=NETWORK, metavar="COL")] = None,
    alpha: Annotated[float | None, Parameter(group=NETWORK, metavar="A")] = None,
    hierarchies: Annotated[str | None, Parameter(group=SEARCH, metavar="DIR")] = None,
    weight: Annotated[list[str] | None, Parameter(group=SEARCH, metavar="COL=W")] = None,
    method: Annotated[Literal["refined", "sangreea"], Parameter(group=SEARCH)] = "refined",
    effort: Annotated[Literal["fast", "normal", "best"], Parameter(group=SEARCH)] = "normal",
    seed: Seed = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    spill: Spill = None,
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
        k: The least number of rows, or of people, in a group. Without -o, 3,5,10 compares those.
        output: The release. Its extension picks the format.
        person: Whose row it is, so that k counts people.
        drop: Leave these out.
        keep: Pass these on although they look identifying.
        pseudonymize: Replace these by keyed tokens.
        key: The tokens' key, created on first use.
        coarsen: Apply year, month, prefix:N or top:N first.
        sensitive: Columns whose values must not be read off a group. Each must meet every demand below.
        l: The least number of different values in a group.
        entropy_l: A group's values must be as varied as this many equally common ones.
        recursive_c: A group's commonest value must be under this many times its rarer ones together.
        recursive_l: The rank, from the commonest, at which those rarer values start.
        t: The most that a group's values may differ from the table's, from 0 to 1.
        beta: No value's share of a group may be over 1 + beta times its share of the table.
        edges: A row for each edge, with two ids. The masked network is written beside the release.
        id: The column with those ids. It is left out.
        alpha: The weight of the attributes against the structure, from 0 to 1. The default is 0.5.
        hierarchies: A folder of ARX files, <column>.csv.
        weight: How much a column's detail matters. The default is 1.
        method: sangreea is the greedy clustering alone.
        effort: More effort loses less.
        publish: typical is each group's median or mode.
    """
    if output is None and len(k) == 1 and "," not in k[0]:
        raise CycloptsError(msg="Name the release in --output (-o), or give several values of --k to compare.")
    return call("anonymize", locals())


def hierarchy(
    table: str,
    /,
    *,
    column: Annotated[str, Parameter(group=COLUMNS, metavar="COL")],
    output: Output,
    common: Common = DEFAULT_COMMON,
    reading: Reading = DEFAULT_READING,
) -> Call:
    """Draft a hierarchy file for a column, to edit.

    Args:
        table: The file with the column.
        column: Each of its values gets a line.
        output: The file, in ARX's format. anonymize looks for <column>.csv.
    """
    return call("hierarchy", locals())
