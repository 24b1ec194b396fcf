"""A range as two columns of the original's own type: the group's least value and its greatest."""

from dataclasses import replace

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.people.generalisation.cells import Groups, rows_holding
from reticent.people.task import Task
from reticent.tables.column import Column
from reticent.tables.options import Kind
from reticent.tables.partial_dates import first_and_last_days
from reticent.tables.table import Table, Taken

Parts = dict[str, Taken | pl.Series]


def split_table(task: Task, parts: Parts, groups: Groups, sources: Ints) -> Table:
    """The release, with two columns in place of each range. Where a group has a gap, both are missing."""
    split: Parts = {}
    titles = {}
    for name, part in parts.items():
        if name not in task.split:
            split[name] = part
            continue
        column, placed = task.table.column(name), groups.labels[sources]
        has_gap = groups.extremes(column.codes)[0] < 0
        for side, new in enumerate(task.split[name]):
            rows = rows_holding(column, _ends(column, groups, side))[placed]
            split[new] = Taken(rows, whole=False, gaps=has_gap[placed], source=name)
            if title := task.table.declared_for(name).title:
                titles[new] = f"{title} ({('at least', 'at most')[side]})"
    table = task.table.rebuilt(split)
    declared = {name: replace(table.declared[name], title=title) for name, title in titles.items()}
    return replace(table, declared={**table.declared, **declared}, origin=replace(table.origin, gap_mark="NA"))


def _ends(column: Column, groups: Groups, side: int) -> Ints:
    """The code of each group's least or greatest value. A date known only to the year starts early, and ends late."""
    if column.kind is not Kind.DATE:
        return groups.extremes(column.codes)[side]
    by_rank = first_and_last_days(column.known)[side].arg_sort().to_numpy().astype(np.int64)
    return np.append(by_rank, -1)[groups.extremes(np.append(by_rank.argsort(), -1)[column.codes])[side]]
