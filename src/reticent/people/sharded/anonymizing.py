"""`anonymize` on the workers. This process sees a sample, the columns' values and counts, and no more."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add
from pathlib import Path

import numpy as np
import polars as pl

from reticent.core import InputError, Option, check_targets, commit
from reticent.core.arrays import Ints
from reticent.core.cluster import connected, spread
from reticent.core.files import files_among
from reticent.core.findings import Check, Findings, none_allowed, warn_of_file
from reticent.outcome.delivery import Destination, need_promises_kept
from reticent.people.checks.disclosures import refuse_disclosures
from reticent.people.checks.release import k_check
from reticent.people.measures.sensitive import ValueDistribution, need_reachable, part_of_whole
from reticent.people.options import AnonymizeOptions
from reticent.people.report.suppression import add_suppression
from reticent.people.roles import Roles
from reticent.people.sharded.column_types import common_types
from reticent.people.sharded.counting import count_groups, worst_check
from reticent.people.sharded.joining import join_parts, need_place
from reticent.people.sharded.report import describe_release
from reticent.people.sharded.routing import router_for
from reticent.people.sharded.spill import discard, spill_folder
from reticent.people.sharded.stages import Job, PartFormat, Routed
from reticent.people.sharded.survey import columns_to_fit, pinned, survey
from reticent.people.task import Task, assign_roles, bare_task, guard_passed_columns, with_fitted_policies
from reticent.tables import pieces
from reticent.tables.pieces import Source, open_source

_MOST_MERGED = 2.5  # partitions' worth of rows, where some must be joined to meet a demand


def anonymize_on_workers(options: AnonymizeOptions, where: Destination, rng: np.random.Generator) -> Findings:
    assert isinstance(options.output, Path)
    source = open_source(options.table, options.reading)
    need_place(options.output, files_among(where.inputs)[0], where.overwrite)
    roles = assign_roles(source.head, options)
    guard_passed_columns(source.head, roles)  # refuse what we can before any worker starts
    parent = options.spill or options.output.parent
    with spill_folder(parent) as folder, connected(options.scheduler, options.jobs) as connection_warnings:
        warn_of_file(connection_warnings)
        job = _plan_job(source, roles, options, folder, rng)
        return _run_job(job, options.output, where, rng)


def _plan_job(source: Source, roles: Roles, options: AnonymizeOptions, folder: Path, rng: np.random.Generator) -> Job:
    seed = int(rng.integers(2**62))
    source = pinned(source, [*roles.quasi, *roles.sensitive, *roles.policies])
    roles = with_fitted_policies(roles, columns_to_fit(source, roles), options, source.head)
    whole, rows = survey(source, roles, seed)
    sample = source.holding(rows)
    task = bare_task(sample, whole.whole(sample), roles, options.model_copy(update={"jobs": 1}))  # a thread a worker
    task = replace(task, is_part=True, totals={name: whole.totals(task.table.column(name)) for name in roles.sensitive})
    if task.k > whole.rows:
        raise InputError("fewer_rows_than_k", k=task.k, table=sample.origin.name, rows=whole.rows)
    for name, totals in task.totals.items():
        codes = np.append(np.arange(len(totals) - 1), -1)[totals > 0]
        need_reachable(_as_one_group(task, name, codes, totals[totals > 0]), task.models)
    refuse_disclosures(task)
    is_text = source.head.origin.dialect is not None  # Parquet files may be many and small
    count = len(source.pieces) if is_text else -(-whole.rows // pieces.rows_a_piece(source.head.frame.width))
    return Job(source=source, survey=whole, task=task, folder=folder, count=count, seed=seed)


def _run_job(job: Job, output: Path, where: Destination, rng: np.random.Generator) -> Findings:
    task, rows, suffix = job.task, job.survey.rows, output.suffix.lower() or ".parquet"
    if output.suffix:
        check_targets({Option("output"): output}, [*where.inputs, *task.files], where.overwrite)
    router = router_for(task, job.count, rng)
    routed = spread(partial(job.route, router), enumerate(job.source.pieces), None, "Dealing the rows out")
    spills = [one.spill for one in routed]
    grouped = spread(partial(job.group, spills), _partitions(job, routed), None, "Grouping")
    discard(spills)
    spills, secret = [one.spill for one in grouped], b"".join(one.secret for one in grouped)
    types = common_types(task, [one.types for one in grouped])
    gap_mark = max(one.gap_mark for one in grouped)
    addresses = np.flatnonzero(sum(spill.rows for spill in spills)).tolist()
    written = spread(
        partial(job.write, spills, secret, PartFormat(suffix, types, gap_mark)), addresses, None, "Writing"
    )
    discard(spills)
    sensitive = [(task.table.column(name), totals) for name, totals in task.totals.items()]
    counts = count_groups([one.tallies for one in written], sensitive, task.models)

    figures = counts.figures()
    difference = (sum(one.checksum for one in grouped) - sum(one.checksum for one in written)) % 2**64
    lost = sum(one.changed for one in written) + bool(difference)
    checks = [
        k_check(task.k, figures["k"]),
        Check("rows", rows, figures["rows"], figures["rows"] == rows, "Every row is there, once"),
        *counts.checks,
        *(worst_check(each) for each in zip(*(one.checks for one in grouped), strict=True)),
        none_allowed("written", lost, "The files hold the very rows that were checked in the partitions"),
    ]
    losses = {name: sum(one.losses[name] for one in grouped) / rows for name in task.roles.quasi}
    findings = describe_release(task, counts, losses, checks, len(grouped))
    if task.suppresses:
        suppression = reduce(add, (one.suppression for one in grouped if one.suppression))
        sections = [*findings.sections(), add_suppression(findings, suppression, task.k)]
        findings.sections = lambda: sections
    findings.warnings += [warning for one in written for warning in one.warnings]
    need_promises_kept(findings)
    keys = [task.key.as_file()] if task.key and task.key.is_new else []
    commit(keys, overwrite=False)
    join_parts([one.path for one in written], output, _heading_lines(task), where.overwrite)
    where.write(findings)
    findings.written[:0] = [*(str(key.path) for key in keys), str(output)]
    return findings


def _heading_lines(task: Task) -> int:
    origin = task.table.origin
    names = [origin.headings.get(name, name) for name in task.table.names if name not in task.roles.dropped]
    names += task.split  # these are written twice
    header = 1 + sum(name.count("\n") for name in names)
    if origin.dialect is None:
        return header
    return (header if origin.dialect.has_header else 0) + origin.dialect.sep_line


def _partitions(job: Job, routed: Sequence[Routed]) -> list[list[int]]:
    """Neighbouring addresses are joined until they have k rows, and could meet the demands as one group."""
    rows, task = np.sum([one.spill.rows for one in routed], axis=0), job.task
    by_column = zip(*(one.values for one in routed), strict=True)
    values = [pl.concat(frames).group_by("address", "code").sum() for frames in by_column]

    def will_do(addresses: list[int]) -> bool:
        if rows[addresses].sum() < task.k:
            return False
        for name, frame in zip(task.totals, values, strict=True):
            held = frame.filter(pl.col("address").is_in(addresses))
            part = _as_one_group(task, name, held["code"].to_numpy(), held["len"].to_numpy().astype(np.int64))
            if not all(check.passed for check in part.checks(task.models)):
                return False
        return True

    partitions: list[list[int]] = []
    waiting: list[int] = []
    for address in range(job.count):
        if will_do(waiting := [*waiting, address]):
            partitions, waiting = [*partitions, waiting], []
    while waiting and partitions and not will_do(waiting):
        waiting = partitions.pop() + waiting
    if waiting:
        partitions.append(waiting)
    largest = max(rows[addresses].sum() for addresses in partitions)
    if largest > _MOST_MERGED * max(pieces.MOST_ROWS, job.survey.rows / job.count):
        raise InputError("groups_too_large_for_workers")
    return partitions


def _as_one_group(task: Task, name: str, codes: Ints, repeats: Ints) -> ValueDistribution:
    return part_of_whole(task.table.column(name), codes, np.zeros(len(codes), np.int64), task.totals[name], repeats)
