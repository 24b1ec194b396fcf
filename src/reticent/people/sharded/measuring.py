"""`risk` on the workers."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from reticent.core.cluster import connected, spread
from reticent.core.files import PathLike, as_path
from reticent.core.findings import Findings
from reticent.people.columns.suggest import generalised_columns
from reticent.people.report.sharded import describe_risk
from reticent.people.sharded.counting import count_groups, send_tallies
from reticent.people.sharded.spill import Parcel, spill_folder
from reticent.people.sharded.survey import Survey, pinned, prepared, survey
from reticent.tables.options import Names, ReadOptions
from reticent.tables.pieces import Piece, Source, open_source
from reticent.tables.roles import need_one_role_each


def risk_on_workers(
    table: Any, reading: ReadOptions, roles: dict[str, Names], scheduler: Any, jobs: int | None, spill: PathLike | None
) -> Findings:
    """`roles` has the columns of --quasi, --sensitive, --drop and --keep."""
    source = open_source(table, reading)
    found = {option: source.head.find_all(option, names) for option, names in roles.items()}
    found["--keep"] = [name for name in found["--keep"] if name not in found["--quasi"]]
    need_one_role_each(found)
    shared = [name for name in source.head.names if name not in found["--drop"]]
    parent = as_path("--spill", tempfile.gettempdir() if spill is None else spill)
    with spill_folder(parent) as folder, connected(scheduler, jobs) as on_the_wire:
        findings = _risk(source, found["--quasi"], found["--sensitive"], shared, folder)
    findings.warnings += on_the_wire
    return findings


def _risk(source: Source, quasi: list[str], sensitive: list[str], shared: list[str], folder: Path) -> Findings:
    """A release is counted on its exact text, as without workers."""
    typed = [] if generalised_columns(source.head, quasi) else quasi
    source = pinned(source, [*typed, *sensitive])
    whole = survey(source, [], sensitive, {}, len, 0)[0] if sensitive else Survey(0, {}, {})
    head = whole.whole(source.head)
    work = partial(_tally, source, whole, quasi, typed, folder)
    parcels = spread(work, enumerate(source.pieces), None, "Reading the table")
    counts = count_groups(parcels, [(head.column(name), whole.totals(head.column(name))) for name in sensitive], [])
    return describe_risk(source.head, quasi, shared, counts)


def _tally(
    source: Source, whole: Survey, quasi: list[str], typed: list[str], folder: Path, piece: tuple[int, Piece]
) -> Parcel:
    table = whole.whole(prepared(source.read(piece[1]), typed, {}))
    cells = [table.column(name).values if name in typed else table.cells(name) for name in quasi]
    codes = [table.column(name).codes for name in whole.lexicons]
    return send_tallies(folder / f"tallies-{piece[0]}", cells, codes, len(source.pieces), list(map(table.text, typed)))
