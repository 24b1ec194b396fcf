"""What `risk` and `anonymize` say of a table that was counted in pieces."""

from dataclasses import replace
from typing import Any

import numpy as np

from reticent.core.findings import Chart, Check, Findings, Section, Tile
from reticent.core.words import counted, joined, listed, percent
from reticent.people.columns.disclosures import on_choices
from reticent.people.columns.implied import undoing_warnings
from reticent.people.measures.exposure import bands
from reticent.people.measures.lookalikes import counting_warnings
from reticent.people.report.anonymize import lead_with_ruin, limits_of
from reticent.people.report.caveats import RISK_LIMITS, caveat_on_spelling
from reticent.people.report.sensitive import add_sensitive
from reticent.people.sharded.counting import Counts
from reticent.people.task import Task
from reticent.tables.account import reading_warnings
from reticent.tables.identifying import suspicion
from reticent.tables.persons import repeating_people
from reticent.tables.table import Table


def _findings(verb: str, title: str, table: Table, counts: Counts, quasi: list[str], limits: list[str]) -> Findings:
    figures: dict[str, Any] = counts.figures() | {"quasi": quasi}
    tiles = [
        Tile("Rows", f"{figures['rows']:,}"),
        Tile("Smallest group (k)", f"{figures['k']:,}"),
        Tile("Unique rows", f"{figures['unique_rows']:,}"),
        Tile("Highest risk", percent(figures["highest_risk"])),
        Tile("Average risk", percent(figures["average_risk"])),
    ]
    reading = (
        f"Read {table.origin.name} as {table.origin.how[0]}, in pieces. The columns' types are those of its first rows."
    )
    findings = Findings(
        verb, title, table.origin.name, "", tiles=tiles, figures=figures, reading=reading, limits=limits
    )
    sensitive = [figures["column"] for figures in counts.sensitive]
    unplaced = replace(table, origin=replace(table.origin, lines=None))
    findings.warnings += dict.fromkeys(reading_warnings(unplaced, [*quasi, *sensitive], sensitive=sensitive))
    findings.warnings += [text for name in sensitive for text in counting_warnings(table.column(name))]
    if repeating := list(repeating_people(table, [name for name in table.names if name not in quasi])):
        findings.warnings.append(f"{listed(repeating)} repeats, and k counts rows here, not people.")
    sizes = np.array(list(counts.sizes))
    rows = bands(sizes, sizes * np.array(list(counts.sizes.values())))
    chart = Chart(
        "Share of rows, by the size of their group",
        list(rows),
        {"Rows": [n / figures["rows"] for n in rows.values()]},
        "columns",
        "Rows in the group",
    )
    if counts.sensitive:
        findings.summary.append(add_sensitive(findings, counts.sensitive, figures["rows"], is_people=False))
    findings.sections = lambda: [Section("Group sizes", [chart]), *findings.summary]
    return findings


def describe_risk(head: Table, quasi: list[str], shared: list[str], counts: Counts) -> Findings:
    findings = _findings("risk", "Re-identification risk", head, counts, quasi, RISK_LIMITS)
    k, unique, rows = (findings.figures[key] for key in ("k", "unique_rows", "rows"))
    findings.verdict = f"Every combination of quasi-identifiers is shared by at least {k:,} rows."
    if k == 1:
        exposed = f"{unique:,} of {counted(rows, 'row')} ({percent(unique / rows)})"
        findings.verdict = f"{exposed} can be singled out by their quasi-identifiers."
    findings.details.append(f"The quasi-identifiers are {listed(quasi, most=40)}.")
    if naming := [name for name in shared if name not in quasi and suspicion(head.column(name))]:
        findings.details.append(f"Not counted, but likely to identify people: {listed(naming)}.")
    if min(counts.as_written) < k or counts.as_written[1] > unique:
        findings.warnings.append(caveat_on_spelling(min(counts.as_written), counts.as_written[1]))
    findings.tone = "bad" if k == 1 or naming else findings.tone
    return findings


def describe_release(
    task: Task, counts: Counts, losses: dict[str, float], checks: list[Check], partitions: int
) -> Findings:
    roles, loss = task.roles, float(np.mean(list(losses.values())))
    findings = _findings("anonymize", "Anonymization report", task.original, counts, roles.quasi, limits_of(task))
    k, rows, groups = (findings.figures[key] for key in ("k", "rows", "groups"))
    others = f"{counted(k - 1, 'other row')} on {listed(roles.quasi)}"
    findings.verdict = f"The release is {k}-anonymous: each row looks the same as at least {others}."
    if roles.sensitive:
        findings.verdict += (
            f" The demands on {listed(roles.sensitive)} are met: {joined([model.label for model in task.models])}."
        )
    findings.tone = "neutral" if findings.details or findings.warnings else "good"
    fates = {
        "Unprotected, and passed on without grouping": roles.passed,
        "Removed": roles.dropped,
        "Replaced by keyed tokens": roles.tokenised,
    }
    findings.details += [f"{fate}: {listed(names, most=40)}." for fate, names in fates.items() if names]
    findings.details += ["The quasi-identifiers show each group's median or mode."] * task.typical
    findings.details.append(f"All {rows:,} rows are kept, shuffled, in {counted(groups, 'group')}.")
    findings.tiles.append(Tile("Information loss", percent(loss)))
    findings.figures |= {"loss": loss, "loss_by_column": losses, "unprotected": roles.passed, "partitions": partitions}
    findings.checks, findings.warnings = (
        checks,
        list(
            dict.fromkeys([*findings.warnings, *task.warnings, *on_choices(task), *undoing_warnings(task, roles.quasi)])
        ),
    )
    lead_with_ruin(findings, task.table, losses)
    findings.checking = (
        "k and the demands were counted over all the written parts as they read back, and the rest in each partition."
    )
    return findings
