"""Read a range that was published as two columns."""

import polars as pl

from reticent.outcome.readback import Cells
from reticent.people.checks.cells import plain_values
from reticent.people.measures.exposure import combine, text_codes
from reticent.people.task import Task
from reticent.tables.cells import ANY, range_cells
from reticent.tables.options import Kind
from reticent.tables.partial_dates import first_and_last_days

_UNREADABLE = "[?, ?]"  # true of no value


def rejoined(task: Task, cells: Cells) -> Cells:
    """With a range in place of each pair of columns. The groups are counted on the columns as they stand."""
    if not task.split:
        return cells
    joined = Cells(cells, cells.table)
    joined.groups = combine(text_codes(cells[name]) for name in task.published_quasi)
    for name, pair in task.split.items():
        column, ends, is_blank = task.table.column(name), [], pl.Series([True])
        for side, half in enumerate(pair):
            values, is_plain = plain_values(joined.pop(half), column)
            is_blank &= is_plain & values.is_null()
            ends.append(column.spell(first_and_last_days(values)[side] if column.kind is Kind.DATE else values))
        joined[name] = range_cells(*ends).fill_null(_UNREADABLE).set(is_blank, ANY)
    return joined
