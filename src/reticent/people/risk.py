"""The verb `risk`."""

from dataclasses import replace
from typing import Any, Unpack

from reticent.core import InputError, Message, PathLike, progress
from reticent.core.findings import Findings
from reticent.core.verbs import verb
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.people.options import RiskOptions
from reticent.people.report.risk import add_suggestions, add_unprotected, describe_table
from reticent.people.safe_harbor import add_safe_harbor
from reticent.people.suggest import Suggestion, as_released, generalised_columns, suggest_roles
from reticent.people.task import roles_for_risk
from reticent.tables.files import read_table
from reticent.tables.memory import need_memory
from reticent.tables.options import Names, ReadOptions
from reticent.tables.persons import owners_of, with_values_of_people


@verb(RiskOptions)
def risk(
    table: Any,
    *,
    quasi: Names = None,
    sensitive: Names = None,
    person: str | None = None,
    drop: Names = None,
    keep: Names = None,
    safe_harbor: bool = False,
    report: PathLike | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    spill: PathLike | None = None,
    overwrite: bool = False,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Measure how easily the people in a table can be singled out.

    With a `scheduler`, `table` is a CSV file or Parquet files. Counts are spilled to the system's temporary folder
    unless `spill` is given.

    >>> reticent.risk("patients.csv", quasi="sex").figures["k"]
    100

    Raises:
        InputError: The table or an option can't be used.
    """
    options = RiskOptions.checked(locals())
    target = destination(None, options.report, options.overwrite, [options.table])
    if options.scheduler is None:
        findings = _risk_in_memory(options)
    else:
        from reticent.people.sharded.measuring import risk_on_workers

        findings = risk_on_workers(options)
    target.deliver(findings)
    return Result(findings, target.inputs)


def _risk_in_memory(options: RiskOptions) -> Findings:
    need_memory(options.table, copies=2)
    table = read_table(options.table, options.reading)
    roles = roles_for_risk(table, options)
    owners = owners_of(table, roles.person) if roles.person else None
    suggestions: list[Suggestion] = []
    unprotected: list[str] = []  # what others may know, but a release leaves as it was
    if options.quasi is None:
        first = suggest_roles(table, roles.person, roles.dropped, roles.kept, roles.sensitive)
        suggestions = as_released(table, first, owners)
        roles = replace(roles, quasi=[found.column for found in suggestions if found.role == "quasi"])
        unprotected = [found.column for found in first if found.role == "quasi" and found.column not in roles.quasi]
    if not roles.quasi and options.safe_harbor:
        findings = Findings("risk", "Re-identification risk", table.origin.name, "No quasi-identifier was found.")
        add_safe_harbor(findings, table, roles.dropped)
        return findings
    if not roles.quasi:
        raise InputError("no_quasi_found", table=table.origin.name)
    progress.current().step("Counting groups")
    filled: list[Message] = []
    if owners is not None and not generalised_columns(table, roles.quasi):
        table, filled = with_values_of_people(table, roles.quasi, owners)
    findings = describe_table(table, roles, owners, is_suggested=bool(suggestions))
    findings.warnings += filled
    if unprotected:
        add_unprotected(findings, table, unprotected, owners)
    if suggestions:
        add_suggestions(findings, table, roles, suggestions, options.reading)
    if options.safe_harbor:
        add_safe_harbor(findings, table, roles.dropped)
    return findings
