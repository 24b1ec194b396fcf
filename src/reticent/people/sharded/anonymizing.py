"""`anonymize` on the workers. This process sees a sample, the columns' values and counts, and no more."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reticent.core.cluster import connected, spread
from reticent.core.errors import InputError
from reticent.core.files import PathLike, as_path, check_targets, commit
from reticent.core.findings import Check, Findings
from reticent.core.words import counted
from reticent.outcome.delivery import Destination, need_promises_kept
from reticent.people.columns.disclosures import refuse_loopholes
from reticent.people.measures.sensitive import need_reachable, part_of_whole
from reticent.people.report.sharded import describe_release
from reticent.people.sharded.counting import count_groups, worst_check
from reticent.people.sharded.joining import join_parts, need_place
from reticent.people.sharded.routing import router_for
from reticent.people.sharded.spill import discard, spill_folder
from reticent.people.sharded.stages import Dealt, Job
from reticent.people.sharded.survey import pinned, survey
from reticent.people.task import Roles, Task
from reticent.tables import pieces
from reticent.tables.options import ReadOptions
from reticent.tables.pieces import Source, open_source
from reticent.tables.table import Table

_MOST_MERGED = 2.5  # partitions' worth of rows, where some must be joined to meet a demand


@dataclass(frozen=True)
class Request:
    roles_in: Callable[[Table], Roles]
    task_in: Callable[[Table, Roles, Table], Task]  # from a part's own cells, the roles, and its widened columns
    method: str
    effort: str
    output: Path
    formula_guard: bool


def anonymize_on_workers(
    table: Any,
    reading: ReadOptions,
    request: Request,
    where: Destination,
    scheduler: Any,
    jobs: int | None,
    spill: PathLike | None,
    rng: np.random.Generator,
) -> Findings:
    source = open_source(table, reading)
    suffix, parent = need_place(request.output, where.inputs[0], where.overwrite), request.output.parent
    request.roles_in(source.head)  # refuse what we can before any worker starts
    with (
        spill_folder(parent if spill is None else as_path("--spill", spill)) as folder,
        connected(scheduler, jobs) as on_the_wire,
    ):
        origin = replace(source.head.origin, warnings=[*source.head.origin.warnings, *on_the_wire])
        source = replace(source, head=replace(source.head, origin=origin))
        return _anonymize(source, request, suffix, where, folder, rng)


def _anonymize(
    source: Source, request: Request, suffix: str, where: Destination, folder: Path, rng: np.random.Generator
) -> Findings:
    roles, seed = request.roles_in(source.head), int(rng.integers(2**62))
    source = pinned(source, [*roles.quasi, *roles.sensitive, *roles.policies])
    whole, rows = survey(source, roles.quasi, roles.sensitive, roles.policies, request.roles_in, seed)
    sample = source.holding(rows)
    task = request.task_in(sample, roles, whole.whole(sample))
    task = replace(task, totals={name: whole.totals(task.table.column(name)) for name in roles.sensitive})
    sensitive = [(task.table.column(name), totals) for name, totals in task.totals.items()]
    if task.k > whole.rows:
        raise InputError(
            f"--k is {task.k}, but {sample.origin.name} has only {counted(whole.rows, 'row')}. Choose a smaller k."
        )
    for column, totals in sensitive:
        codes = np.append(np.arange(len(totals) - 1), -1)[totals > 0]
        need_reachable(
            part_of_whole(column, codes, np.zeros(len(codes), np.int64), totals, totals[totals > 0]), task.models
        )
    refuse_loopholes(task)
    check_targets(
        {"-o": request.output} if request.output.suffix else {}, [*where.inputs, *task.files], where.overwrite
    )

    is_text = source.head.origin.dialect is not None  # Parquet files may be many and small
    count = len(source.pieces) if is_text else -(-whole.rows // pieces.rows_a_piece(source.head.frame.width))
    router, job = router_for(task, count, rng), Job(source, whole, task, folder, count, seed)
    dealt = spread(partial(job.deal, router), enumerate(source.pieces), None, "Dealing the rows out")
    parcels = [one.parcel for one in dealt]
    grouped = spread(
        partial(job.group, parcels, request.method, request.effort), _partitions(job, dealt), None, "Grouping"
    )
    discard(parcels)
    parcels, secret = [one.parcel for one in grouped], b"".join(one.secret for one in grouped)
    addresses = np.flatnonzero(sum(parcel.rows for parcel in parcels)).tolist()
    written = spread(partial(job.write, parcels, secret, suffix, request.formula_guard), addresses, None, "Writing")
    discard(parcels)
    counts = count_groups([one.tallies for one in written], sensitive, task.models)

    figures = counts.figures()
    lost = sum(one.changed for one in written) + bool(
        (sum(one.checksum for one in grouped) - sum(one.checksum for one in written)) % 2**64
    )
    checks = [
        Check(
            "k",
            task.k,
            figures["k"],
            figures["k"] >= task.k,
            f"Every combination of quasi-identifiers is shared by {task.k} rows or more",
        ),
        Check("rows", whole.rows, figures["rows"], figures["rows"] == whole.rows, "Every row is there, once"),
        *counts.checks,
        *(worst_check(each) for each in zip(*(one.checks for one in grouped), strict=True)),
        Check("written", 0, lost, not lost, "The files hold the very rows that were checked in the partitions"),
    ]
    losses = {name: sum(one.losses[name] for one in grouped) / whole.rows for name in roles.quasi}
    findings = describe_release(task, counts, losses, checks, len(grouped))
    findings.warnings += dict.fromkeys(text for one in written for text in one.warnings)
    need_promises_kept(findings)
    keys = [task.key.as_file()] if task.key and task.key.is_new else []
    commit(keys, overwrite=False)
    join_parts([one.path for one in written], request.output, _heading_lines(task), where.overwrite)
    where.write(findings)
    findings.written[:0] = [*(str(key.path) for key in keys), str(request.output)]
    return findings


def _heading_lines(task: Task) -> int:
    origin = task.table.origin
    names = [origin.headings.get(name, name) for name in task.table.names if name not in task.roles.dropped]
    header = 1 + sum(name.count("\n") for name in names)
    return header if origin.dialect is None else header * origin.dialect.has_header + origin.dialect.sep_line


def _partitions(job: Job, dealt: Sequence[Dealt]) -> list[list[int]]:
    """Neighbouring addresses are joined until they have k rows, and could meet the demands as one group."""
    rows, task = sum(one.parcel.rows for one in dealt), job.task
    values = [
        pl.concat(frames).group_by("address", "code").sum()
        for frames in zip(*(one.values for one in dealt), strict=True)
    ]

    def will_do(addresses: list[int]) -> bool:
        return bool(np.asarray(rows)[addresses].sum() >= task.k) and all(
            _meets(task, name, frame.filter(pl.col("address").is_in(addresses)))
            for name, frame in zip(task.totals, values, strict=True)
        )

    partitions: list[list[int]] = []
    waiting: list[int] = []
    for address in range(job.count):
        if will_do(waiting := [*waiting, address]):
            partitions, waiting = [*partitions, waiting], []
    while waiting and partitions and not will_do(waiting):
        waiting = partitions.pop() + waiting
    partitions += [waiting] * bool(waiting)
    if max(np.asarray(rows)[addresses].sum() for addresses in partitions) > _MOST_MERGED * max(
        pieces.MOST_ROWS, job.survey.rows / job.count
    ):
        raise InputError(
            "Only groups too large for one worker could meet the demands. Weaken them, or leave out --scheduler."
        )
    return partitions


def _meets(task: Task, name: str, values: Any) -> bool:
    codes, repeats = values["code"].to_numpy(), values["len"].to_numpy().astype(np.int64)
    part = part_of_whole(task.table.column(name), codes, np.zeros(len(codes), np.int64), task.totals[name], repeats)
    return all(check.passed for check in part.checks(task.models))
