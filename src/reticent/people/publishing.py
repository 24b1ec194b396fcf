"""From groups to a checked release, with its findings."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from reticent.core.findings import Check, Findings
from reticent.core.randomness import secret_order
from reticent.outcome.delivery import Release
from reticent.outcome.readback import Cells
from reticent.people.anonymize_findings import describe
from reticent.people.exposure import Ints
from reticent.people.generalise import Groups
from reticent.people.masked import EDGES, GRAPHML, GROUPS, graphml, mask
from reticent.people.masked_findings import add_network
from reticent.people.masked_promises import verify_network
from reticent.people.promises import verify
from reticent.people.task import Task
from reticent.tables.files import render
from reticent.tables.table import Origin, Table, Taken
from reticent.tables.tokens import tokens


@dataclass(frozen=True)
class Published:
    release: Release
    content: bytes
    findings: Findings
    network: dict[str, Table] | None
    sources: Ints  # the input's row in each place


def published(
    task: Task, labels: Ints, rng: np.random.Generator, output: Path | None, formula_guard: bool, method: str
) -> Published:
    groups, columns = Groups(labels), [task.table.column(name) for name in task.roles.quasi]
    covering = {c.name: groups.covering_cells(c, task.hierarchies.get(c.name)) for c in columns}
    sources = secret_order(len(labels), rng, np.stack([column.codes for column in columns]).tobytes())
    parts = _parts(task, groups, covering, sources)
    masked, network, files = None, None, {}
    if task.graph:
        shown = task.table.rebuilt({name: parts[name] for name in task.roles.quasi})
        masked = mask(labels, task.graph.ends, sources, {n: shown.text(n) for n in shown.names}, task.table.names)
        parts = {masked.column: masked.names, **parts}
        network = {name: Table(getattr(masked, name), Origin(name)) for name in ("groups", "edges")}
        files = {
            GROUPS: render(network["groups"], Path("groups.csv"), formula_guard).content,
            EDGES: render(network["edges"], Path("edges.csv"), formula_guard=False).content,
            GRAPHML: graphml(masked),
        }
    release = Release(
        task.table.rebuilt(parts), partial(_verify, task, sources, files), formula_guard, companions=files
    )
    seen, checks = release.checked(output)
    findings = describe(task, covering, sources, seen, checks, method)
    if masked and task.graph:
        add_network(findings, masked, task.graph)
    return Published(release, seen.content, findings, network, sources)


def _verify(task: Task, sources: Ints, files: dict[str, bytes], cells: Cells) -> list[Check]:
    return verify(task, sources, cells) + (verify_network(task, sources, cells, files) if task.graph else [])


def _parts(task: Task, groups: Groups, covering: dict[str, pl.Series], sources: Ints) -> dict[str, Taken | pl.Series]:
    """The release's columns, with the input row `sources[i]` in place i."""
    parts: dict[str, Taken | pl.Series] = {}
    for name in task.table.names:
        if name in covering and task.typical:
            parts[name] = Taken(groups.typical_rows(task.table.column(name))[sources], whole=False)
        elif name in covering:
            parts[name] = covering[name].gather(sources)
        elif task.key and name in task.roles.tokenised:
            parts[name] = tokens(task.table.column(name), task.key).gather(sources)
        elif name in task.roles.passed:
            parts[name] = Taken(sources)
    return parts
