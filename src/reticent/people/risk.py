"""The verb `risk`."""

from dataclasses import asdict
from typing import Any, Unpack

import numpy as np

from reticent.core import progress
from reticent.core.errors import InputError
from reticent.core.files import PathLike
from reticent.core.findings import Chart, Command, Findings, Grid, Section, Tile
from reticent.core.words import counted, listed, percent
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.people.columns.suggest import Suggestion, as_released, generalised_columns, next_command, suggest_roles
from reticent.people.measures.exposure import Exposure, Ints, combine, text_codes, without_each
from reticent.people.measures.lookalikes import counting_warnings
from reticent.people.measures.sensitive import Spread
from reticent.people.report.caveats import RISK_LIMITS, caveat_on_people, caveat_on_spelling
from reticent.people.report.sensitive import add_sensitive
from reticent.tables.account import how_it_was_read, reading_warnings
from reticent.tables.column import Column
from reticent.tables.files import read_table
from reticent.tables.identifying import suspicion
from reticent.tables.memory import need_room
from reticent.tables.options import Names, ReadOptions, items
from reticent.tables.persons import owners_of, with_values_of_people
from reticent.tables.roles import need_one_role_each
from reticent.tables.table import Table

_USUAL_K = 5
_MOST_BARS = 15


def risk(
    table: Any,
    *,
    quasi: Names = None,
    sensitive: Names = None,
    person: str | None = None,
    drop: Names = None,
    keep: Names = None,
    report: PathLike | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    spill: PathLike | None = None,
    overwrite: bool = False,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Measure how easily the people in a table can be singled out.

    Args:
        table: A path, or a Polars or pandas frame.
        quasi: The columns that someone could know of a person. Without them, each column gets a suggested role.
        sensitive: Columns whose values should not be read off a group. They get every measure of diversity.
        person: The column that tells whose row it is. Groups are then counted in people.
        drop: Columns that will not be shared, and are left out of the suggestions and warnings.
        keep: Columns that will be shared as they are, although they look identifying.
        report: The HTML report to write.
        jobs: The workers to start for a local `scheduler`. The default is one a core.
        scheduler: "local", a Dask scheduler's address, or a Dask client. `table` is then a CSV file or Parquet files.
        spill: A folder that every worker sees, for counts on their way between them. The default is the system's.
        overwrite: Whether `report` may replace an existing file.
        quiet: Print nothing on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: The table or an option can't be used.
    """
    target = destination(None, report, overwrite, [table])
    with progress.quiet_if(quiet):
        if scheduler is not None:
            from reticent.people.sharded.measuring import risk_on_workers

            if person is not None or not items(quasi):
                raise InputError("--scheduler needs --quasi, and can't go with --person.")
            named = {"--quasi": quasi, "--sensitive": sensitive, "--drop": drop, "--keep": keep}
            target.write(findings := risk_on_workers(table, reading, named, scheduler, jobs, spill))
            return Result(findings, target.inputs)
        need_room(table, copies=2)
        source = read_table(table, reading)
        given = {"--quasi": quasi, "--drop": drop, "--keep": keep}
        chosen, dropped, kept = (source.find_all(option, names) for option, names in given.items())
        person = None if person is None else source.find("--person", str(person))
        kept = [name for name in kept if name not in chosen]  # anonymize takes that as consent, and here it is moot
        need_one_role_each({"--quasi": chosen, "--drop": dropped, "--keep": kept})
        need_one_role_each({"--quasi": chosen, "--person": [person] if person else []})
        secret = source.find_all("--sensitive", sensitive)
        need_one_role_each({"--sensitive": secret, "--quasi": chosen, "--drop": dropped})
        need_one_role_each({"--sensitive": secret, "--person": [person] if person else []})
        owners = owners_of(source, person) if person else None
        roles: list[Suggestion] = []
        if quasi is None:
            first = suggest_roles(source, person, dropped, kept, secret)
            roles = as_released(source, first, owners)
            chosen = [found.column for found in roles if found.role == "quasi"]
        if not chosen:
            raise InputError(
                f"No column of {source.origin.name} was chosen as a quasi-identifier. Name some in --quasi."
            )
        progress.current().step("Counting groups")
        shared = [name for name in source.names if name not in (*dropped, person)]
        filled: list[str] = []
        if owners is not None and not generalised_columns(source, chosen):
            source, filled = with_values_of_people(source, chosen, owners)
        findings = _describe(source, chosen, owners, shared, secret)
        findings.warnings += filled
        if roles:
            left_out = [a.column for a, b in zip(first, roles, strict=True) if a.role == "quasi" != b.role]
            _add_suggestions(findings, source, roles, left_out, owners, kept, reading)
        target.deliver(findings)
    return Result(findings, target.inputs)


def _describe(table: Table, quasi: list[str], owners: Ints | None, shared: list[str], secret: list[str]) -> Findings:
    written = [_written_codes(table.column(name)) for name in quasi]
    # A release is counted on its raw text: its recipient can tell any two spellings apart.
    is_release = bool(generalised_columns(table, quasi))
    codes = written if is_release else [table.column(name).codes for name in quasi]
    exposure, as_written = Exposure(combine(codes), owners), Exposure(combine(written), owners)
    columns = _telling_columns(quasi, codes, owners)
    rows, unit = len(table), "rows" if owners is None else "people"

    warnings = reading_warnings(
        table, secret if is_release else [*quasi, *secret], [] if is_release else shared, secret
    )
    warnings += [text for name in secret for text in counting_warnings(table.column(name))]
    warnings += [doubt for name in quasi if (doubt := table.column(name).doubt) and not is_release]
    if as_written.k < exposure.k or as_written.unique_rows > exposure.unique_rows:
        warnings.append(caveat_on_spelling(as_written.k, as_written.unique_rows))
    caveat: list[str] = []
    if owners is None:
        caveat = caveat_on_people(table, [name for name in table.names if name not in quasi], exposure.groups)
        warnings += caveat
    elif len(np.unique(owners * len(owners) + exposure.groups)) > owners.max() + 1:
        warnings.append(
            "Some people have rows in more than one group. Whoever can link a person's rows learns more than these "
            "figures assume."
        )

    details = [f"The quasi-identifiers are {listed(quasi, most=40)}.", *caveat * (exposure.k > 1)]
    if naming := [name for name in shared if name not in quasi and suspicion(table.column(name))]:
        details.append(f"Not counted, but likely to identify people: {listed(naming)}.")
    if exposure.k == 1:
        share = percent(exposure.unique_rows / rows)
        unique = f"{exposure.unique_rows:,} of {counted(rows, 'row')} ({share})"
        verdict = f"{unique} can be singled out by their quasi-identifiers."
    else:
        verdict = f"Every combination of quasi-identifiers is shared by at least {exposure.k:,} {unit}."
    bands = exposure.bands()
    sizes = Grid(
        [f"{unit.capitalize()} in the group", "Rows", "Share"],
        [[band, f"{n:,}", percent(n / rows)] for band, n in bands.items() if n],
        (1, 2),
    )
    telling = Grid(
        ["Column", "Values", "Unique rows without it", "Average risk without it"],
        [
            [c["column"], f"{c['values']:,}", f"{c['unique_rows_without']:,}", percent(c["average_risk_without"])]
            for c in columns
        ],
        (1, 2, 3),
    )
    falls = [exposure.average_risk - column["average_risk_without"] for column in columns[:_MOST_BARS]]
    charts = [
        Chart(
            "Share of rows, by the size of their group",
            list(bands),
            {"Rows": [n / rows for n in bands.values()]},
            "columns",
            f"{unit.capitalize()} in the group",
        ),
        Chart("Fall in average risk without each column", [c["column"] for c in columns[:_MOST_BARS]], {"Fall": falls}),
    ]
    meaning = (
        "A group is the rows that agree on every quasi-identifier. A row's risk is the chance of picking it out of "
        "its group: certain in a group of one, one in five in a group of five."
    )
    summary = [Section("Group sizes", [sizes]), Section("The columns that single people out most", [telling])]
    findings = Findings(
        "risk",
        "Re-identification risk",
        table.origin.name,
        verdict,
        tone="bad" if exposure.k == 1 or naming else "neutral",
        details=details,
        tiles=[
            Tile("Rows", f"{rows:,}") if owners is None else Tile("People", f"{owners.max() + 1:,}"),
            Tile("Smallest group (k)", f"{exposure.k:,}"),
            Tile("Unique rows", f"{exposure.unique_rows:,}"),
            Tile("Highest risk", percent(1 / exposure.k)),
            Tile("Average risk", percent(exposure.average_risk)),
        ],
        figures={
            "rows": rows,
            "people": None if owners is None else int(owners.max()) + 1,
            **exposure.figures(),
            "quasi": quasi,
            "columns": columns,
        },
        warnings=warnings,
        reading=how_it_was_read(table),
        limits=RISK_LIMITS,
        summary=summary,
    )
    if secret:
        spreads = [Spread(c, c.codes, exposure.groups, owners) for c in map(table.column, secret)]
        people = findings.figures["people"] or rows
        summary.insert(0, add_sensitive(findings, [spread.figures() for spread in spreads], people, owners is not None))
    findings.sections = lambda: [Section("Who is exposed", [meaning, *charts]), *summary]
    return findings


def _written_codes(column: Column) -> Ints:
    has_one_spelling_each = column.lexicon.height == column.lexicon["value"].n_unique()
    return column.codes if has_one_spelling_each else text_codes(column.text)


def _telling_columns(quasi: list[str], codes: list[Ints], owners: Ints | None) -> list[dict[str, Any]]:
    """The column whose removal would lower the risk most comes first. Among equals, the one with more values."""
    columns: list[dict[str, Any]] = []
    for name, own, others in zip(quasi, codes, without_each(codes), strict=True):
        alone, without = Exposure(combine([own]), owners), Exposure(others, owners)
        columns.append(
            {
                "column": name,
                "values": len(alone.sizes),
                "unique_rows_alone": alone.unique_rows,
                "unique_rows_without": without.unique_rows,
                "average_risk_without": without.average_risk,
            }
        )
    return sorted(columns, key=lambda column: (column["average_risk_without"], -column["values"]))


def _add_suggestions(
    findings: Findings,
    table: Table,
    roles: list[Suggestion],
    left_out: list[str],
    owners: Ints | None,
    kept: list[str],
    reading: ReadOptions,
) -> None:
    findings.details[0] = findings.details[0].replace(
        "The quasi-identifiers are", "The suggested quasi-identifiers are"
    )
    if left_out:
        fuller = Exposure(
            combine([text_codes(table.text(name)) for name in findings.figures["quasi"] + left_out]), owners
        )
        findings.details.append(
            f"This looks like a release, which leaves {listed(left_out)} unprotected. With that counted too, k is "
            f"{fuller.k} and {counted(fuller.unique_rows, 'row is', 'rows are')} unique."
        )
    k = max(2, min(_USUAL_K, findings.figures["people"] or len(table)))
    command = next_command(
        table, roles, kept, [one["column"] for one in findings.figures.get("sensitive", [])], k, reading
    )
    findings.figures |= {"roles": [asdict(found) for found in roles], "next_command": command}
    grid = Grid(["Column", "Role", "Reason"], [[found.column, found.role, found.reason] for found in roles])
    advice = "These are guesses. Make a quasi-identifier of every column that a recipient could know from elsewhere."
    findings.summary.append(Section("Suggested roles", [grid, advice]))
    if findings.figures["k"] < _USUAL_K or not generalised_columns(table, findings.figures["quasi"]):
        findings.summary.append(Section("To protect it", [Command(command)]))
