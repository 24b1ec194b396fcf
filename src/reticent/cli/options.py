"""The flags that several verbs share."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from cyclopts import Group, Parameter, Token

COLUMNS = Group("Columns (comma-separated, or the flag repeated)", sort_key=1)
SEARCH = Group("Search", sort_key=2)
MODEL = Group("Model", sort_key=0)
OUTPUT = Group("Output", sort_key=3)
READING = Group("Reading the table (each is detected unless given)", sort_key=4)


def _whole_number(_: type, tokens: Sequence[Token]) -> int:
    """Left to itself, the parser would round 2.5 in silence."""
    if not re.fullmatch(r"[+-]?[0-9][0-9_]*(?:\.0*)?", text := tokens[0].value.strip()):
        raise ValueError(f"It must be a whole number, not {text!r}.")
    return int(text.partition(".")[0])


WHOLE = Parameter(converter=_whole_number, metavar="N")

Cols = Annotated[list[str] | None, Parameter(group=COLUMNS, metavar="COLS")]
Col = Annotated[str | None, Parameter(group=COLUMNS, metavar="COL")]
Target = Annotated[str, Parameter(group=COLUMNS, metavar="COL", help="The column of classes.")]
FormulaGuard = Annotated[
    bool,
    Parameter(
        group=OUTPUT,
        negative="--no-formula-guard",
        help="Put an apostrophe before CSV cells that a spreadsheet would run.",
    ),
]
Output = Annotated[str, Parameter(name=["--output", "-o"], group=OUTPUT, metavar="FILE")]
OptionalOutput = Annotated[str | None, Parameter(name=["--output", "-o"], group=OUTPUT, metavar="FILE")]
Report = Annotated[
    str | None, Parameter(group=OUTPUT, metavar="FILE.html", help="Write a report for the table's owner.")
]
Seed = Annotated[int | None, WHOLE, Parameter(group=SEARCH, help="Make the result repeatable.")]
Jobs = Annotated[
    int | None, WHOLE, Parameter(group=SEARCH, help="Threads, or local workers. The default is one a core.")
]
Scheduler = Annotated[
    str | None, Parameter(group=SEARCH, metavar="local|ADDRESS", help="Work on Dask's workers, which see the raw rows.")
]
Spill = Annotated[
    str | None, Parameter(group=SEARCH, metavar="DIR", help="With --scheduler: a folder that every worker sees.")
]


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True)
class Common:
    overwrite: Annotated[bool, Parameter(help="Replace existing output files.")] = False
    json: Annotated[bool, Parameter(help="Print one JSON object, and nothing else.")] = False
    quiet: Annotated[bool, Parameter(help="Print warnings and errors only.")] = False


@Parameter(name="*", group=READING)
@dataclass(frozen=True)
class Reading:
    type: Annotated[list[str] | None, Parameter(metavar="COL=TYPE", help="number, date, category or code.")] = None
    missing: Annotated[
        list[str] | None,
        Parameter(metavar="MARKS", allow_leading_hyphen=True, help="What marks a gap, beside an empty cell."),
    ] = None
    date_order: Annotated[Literal["dmy", "mdy", "ymd"] | None, Parameter(help="The order of day, month and year.")] = (
        None
    )
    decimal: Annotated[str | None, Parameter(metavar="MARK", help="The decimal mark: . or ,")] = None
    header: Annotated[str | None, Parameter(metavar="LINE", help="The line with the column names, or 'none'.")] = None
    names: Annotated[str | None, Parameter(metavar="COLS", help="Names for all the columns, in order.")] = None
    separator: Annotated[str | None, Parameter(metavar="MARK", help="Such as ';' or 'tab'.")] = None
    encoding: Annotated[str | None, Parameter(metavar="NAME", help="Such as utf-8 or cp1252.")] = None
    sheet: Annotated[str | None, Parameter(metavar="NAME", help="The Excel sheet, by name or number.")] = None

    def keywords(self) -> dict[str, Any]:
        return asdict(self) | {"missing": None if self.missing is None else ",".join(self.missing)}


DEFAULT_COMMON, DEFAULT_READING = Common(), Reading()
