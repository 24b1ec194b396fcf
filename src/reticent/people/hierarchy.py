"""The verb `hierarchy`."""

from functools import partial
from itertools import pairwise
from typing import Any, Unpack

import polars as pl

from reticent.core import InputError, Message, Option, PathLike, counted, quoted
from reticent.core.findings import Check, Findings, Grid, Section, Tile, none_allowed
from reticent.core.verbs import verb
from reticent.outcome.delivery import Release, destination
from reticent.outcome.readback import Cells
from reticent.outcome.result import Result
from reticent.people.columns.hierarchy_drafts import draft
from reticent.people.options import HierarchyOptions
from reticent.tables import names
from reticent.tables.column import Column
from reticent.tables.files import read_table
from reticent.tables.interpret import tidy
from reticent.tables.options import ReadOptions
from reticent.tables.reading_summary import reading_summary, reading_warnings
from reticent.tables.stored import Dialect, Origin
from reticent.tables.table import Table

_SHOWN = 12


@verb(HierarchyOptions)
def hierarchy(
    table: Any,
    *,
    column: str,
    output: PathLike | None = None,
    overwrite: bool = False,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Draft a hierarchy file in ARX's format, to edit and then give to `anonymize`.

    >>> reticent.hierarchy("patients.csv", column="sex").table.rows()
    [('F', 'F', '*'), ('M', 'M', '*')]

    Raises:
        InputError: The table or an option can't be used. Nothing is written.
    """
    options = HierarchyOptions.checked(locals())
    where = destination(options.output, None, options.overwrite, [options.table])
    if options.output and options.output.suffix.lower() != ".csv":
        raise InputError("hierarchy_is_not_csv", path=where.output)
    source = read_table(options.table, options.reading)
    values = source.column(source.find(Option("column"), options.column)).settled()
    if not len(values.known):
        raise InputError("empty_hierarchy_column", column=values.name)
    paths, levels = draft(values)
    lines = list(paths.values())
    frame = pl.DataFrame(lines, [f"level{level}" for level in range(len(lines[0]))], orient="row")
    # It is for the owner, and its values must match the table's: so no formula guard.
    drafted = Table(frame, Origin("the hierarchy", dialect=Dialect(";", has_header=False)))
    release = Release(drafted, partial(_verify, values), formula_guard=False)
    seen, checks = release.checked(where.output)
    warnings = reading_warnings(source, [values.name])
    if options.output and names.key(options.output.stem) != names.key(values.name):
        warnings.append(Message("misnamed_hierarchy", name=f"{values.name}.csv"))
    if values.is_ordered:
        warnings.append(Message("hierarchy_of_ordered_column", option=Option("type", {values.name: "category"})))
    grid = Grid(["Value", *(f"Level {level}" for level in range(1, frame.width))], lines[:_SHOWN])
    advice = f"Edit the labels so that they mean something, then name the file's folder in {Option('hierarchies')}."
    findings = Findings(
        "hierarchy",
        "Drafted hierarchy",
        source.origin.name,
        f"A draft for the {counted(len(lines), 'value')} of {quoted(values.name)}, by {levels}.",
        details=[advice],
        tiles=[Tile("Values", f"{len(lines):,}"), Tile("Levels above them", str(frame.width - 1))],
        checks=checks,
        figures={"column": values.name, "values": len(lines), "height": frame.width - 1},
        warnings=warnings,
        reading=reading_summary(source),
        limits=["The file lists every value of the column, so guard it as you would the table."],
        summary=[Section("Its first lines", [grid])],
    )
    findings.sections = lambda: findings.summary
    where.deliver(findings, seen.content)
    return Result(findings, where.inputs, release)


def _verify(column: Column, cells: Cells) -> list[Check]:
    levels = list(cells.values())
    absent = len(set(tidy(column.lexicon.drop_nulls("value")["text"])) - set(levels[0]))
    forks = sum(len(set(zip(low, high, strict=True))) - low.n_unique() for low, high in pairwise(levels))
    forks += levels[-1].n_unique() - 1
    return [
        none_allowed("values", absent, "Every value of the column has a line"),
        none_allowed("tree", forks, "Every label has one parent, and all lines end in one root"),
    ]
