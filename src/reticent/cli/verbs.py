"""One function a verb. Each declares the flags, and returns the call that they ask for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import reticent
from reticent.cli.options import (
    COLUMNS,
    DEFAULT_COMMON,
    DEFAULT_READING,
    OUTPUT,
    SEARCH,
    Col,
    Cols,
    Common,
    Jobs,
    Reading,
    Report,
    Seed,
)


@dataclass(frozen=True)
class Call:
    verb: str
    keywords: dict[str, Any]
    common: Common

    @property
    def function(self) -> Callable[..., Any]:
        return getattr(reticent, self.verb)  # type: ignore[no-any-return]


def _call(verb: str, given: dict[str, Any]) -> Call:
    """The flags have the names of the Python function's arguments."""
    keywords = dict(given)
    common, reading = keywords.pop("common"), keywords.pop("reading", None)
    return Call(verb, keywords | {"overwrite": common.overwrite} | (reading.keywords() if reading else {}), common)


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
    return _call("risk", locals())


def anonymize(
    table: str,
    /,
    *,
    quasi: Annotated[list[str], Parameter(group=COLUMNS, metavar="COLS")],
    k: Annotated[int, Parameter(name=["--k", "-k"], group=SEARCH, metavar="N")],
    output: Annotated[str, Parameter(name=["--output", "-o"], group=OUTPUT, metavar="FILE")],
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
    formula_guard: Annotated[bool, Parameter(group=OUTPUT, negative="--no-formula-guard")] = True,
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
        formula_guard: Put an apostrophe before CSV cells that a spreadsheet would run.
    """
    return _call("anonymize", locals())


def demo(
    *,
    output: Annotated[str, Parameter(name=["--output", "-o"], group=OUTPUT, metavar="DIR")] = "reticent-demo",
    seed: Seed = None,
    jobs: Jobs = None,
    common: Common = DEFAULT_COMMON,
) -> Call:
    """Run the main job on a generated table.

    Args:
        output: The folder to write to.
    """
    return _call("demo", locals())


VERBS: tuple[Callable[..., Call], ...] = (risk, anonymize, demo)
