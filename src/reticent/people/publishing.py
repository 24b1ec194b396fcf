"""From groups to a checked release, with its findings."""

from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np
import polars as pl

from reticent.core import progress
from reticent.core.arrays import Ints
from reticent.core.findings import Check, Findings
from reticent.core.parallel import by_column
from reticent.core.randomness import secret_order
from reticent.outcome.delivery import Release
from reticent.outcome.readback import Cells, read_back
from reticent.people.checks.cells import Verdicts
from reticent.people.checks.network import verify_network
from reticent.people.checks.release import judged, verify
from reticent.people.columns.one_hot import one_hot_families
from reticent.people.generalisation.cells import Groups, rows_holding
from reticent.people.network.masked import EDGES, GRAPHML, GROUPS, graphml, mask
from reticent.people.report.anonymize import describe
from reticent.people.report.network import add_network
from reticent.people.task import Task
from reticent.tables.files import render
from reticent.tables.stored import Origin
from reticent.tables.table import Table, Taken
from reticent.tables.tokens import tokens

Parts = dict[str, Taken | pl.Series]


@dataclass(frozen=True)
class Published:
    release: Release
    content: bytes
    findings: Findings
    network: dict[str, Table] | None
    sources: Ints  # the input's row in each place


def published(task: Task, labels: Ints, rng: np.random.Generator, output: Path | None) -> Published:
    formula_guard = task.options.formula_guard
    sources, covering, parts = generalised(task, labels, rng)
    masked, network, files = None, None, {}
    if task.graph:
        shown = task.table.rebuilt({name: parts[name] for name in task.roles.quasi})
        masked = mask(labels, task.graph.ends, sources, {n: shown.text(n) for n in shown.names}, task.table.names)
        parts = {task.group_column: masked.names, **parts}
        network = {name: Table(getattr(masked, name), Origin(name)) for name in ("groups", "edges")}
        files = {
            GROUPS: render(network["groups"], Path("groups.csv"), formula_guard).content,
            EDGES: render(network["edges"], Path("edges.csv"), formula_guard=False).content,
            GRAPHML: graphml(masked),
        }
    table = task.table.rebuilt(parts)
    progress.current().step("Checking the result")
    seen = read_back(table, output, formula_guard)
    verdicts = judged(task, sources, covering if task.typical else seen.cells)
    findings = describe(task, verdicts, sources, seen, _verify(task, sources, files, seen.cells, verdicts))
    release = Release(table, partial(_verify, task, sources, files), formula_guard, companions=files)
    if masked:
        add_network(findings, masked, task)
    return Published(release, seen.content, findings, network, sources)


def generalised(task: Task, labels: Ints, rng: np.random.Generator) -> tuple[Ints, dict[str, pl.Series], Parts]:
    """The input's row for each place of the release, the covering cells there, and the release's columns."""
    groups, columns = Groups(labels), [task.table.column(name) for name in task.roles.quasi]
    sources = secret_order(len(labels), rng, _fingerprint(task, labels))
    placed = pl.Series(groups.labels[sources], dtype=pl.get_index_type())
    hierarchies, rows = task.hierarchies, len(labels)
    cells = by_column(lambda c: groups.covering_cells(c, hierarchies.get(c.name)).gather(placed), columns, rows)
    covering = dict(zip(task.roles.quasi, cells, strict=True))
    return sources, covering, _parts(task, groups, covering, sources)


def _fingerprint(task: Task, labels: Ints) -> bytes:
    """Of all that makes this release what it is. Two that shared an order of rows could be laid side by side."""
    roles, table = task.roles, task.table
    arrays = [labels, *(table.column(name).codes for name in (*roles.quasi, *roles.passed))]
    digests = by_column(lambda codes: sha256(np.ascontiguousarray(codes).data).digest(), arrays, len(labels))
    places = [[table.names.index(name) for name in some] for some in (roles.quasi, roles.passed, roles.tokenised)]
    trees = [sorted(hierarchy.paths.values()) for hierarchy in task.hierarchies.values()]
    choices = repr((task.k, task.typical, places, trees, list(roles.policies.values())))
    return b"".join([*digests, choices.encode()])


def _verify(
    task: Task, sources: Ints, files: dict[str, bytes], cells: Cells, verdicts: dict[str, Verdicts] | None = None
) -> list[Check]:
    return verify(task, sources, cells, verdicts) + (verify_network(task, sources, cells, files) if task.graph else [])


def _parts(task: Task, groups: Groups, covering: dict[str, pl.Series], sources: Ints) -> Parts:
    """The release's columns, with the input row `sources[i]` in place i."""
    parts: Parts = {}
    donors = _typical_rows(task, groups) if task.typical else {}
    for name in task.table.names:
        if name in donors:
            parts[name] = Taken(donors[name][sources], whole=False)
        elif name in covering:
            parts[name] = covering[name]
        elif task.key and name in task.roles.tokenised:
            parts[name] = tokens(task.table.column(name), task.key).gather(sources)
        elif name in task.roles.passed:
            parts[name] = Taken(sources)
    return parts


def _typical_rows(task: Task, groups: Groups) -> dict[str, Ints]:
    """For each quasi-identifier, the row whose cell each row shows."""
    columns = [task.table.column(name) for name in task.roles.quasi]
    donors: dict[str, Ints] = {}
    for family in one_hot_families(columns):
        rows = groups.commonest_rows(family)
        donors |= {column.name: rows_holding(column, column.codes[rows]) for column in family}
    return donors | {column.name: groups.typical_rows(column) for column in columns if column.name not in donors}
