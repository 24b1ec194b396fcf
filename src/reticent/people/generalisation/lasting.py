"""In a series, a group goes on showing the values that it showed, for as long as one of its members has them."""

from collections.abc import Callable

import numpy as np

from reticent.core.arrays import Ints
from reticent.people.generalisation.cells import rows_holding
from reticent.people.task import Task, part_of_task


def lasting_rows(task: Task, labels: Ints, choose: Callable[[Task, Ints], dict[str, Ints]]) -> dict[str, Ints]:
    """For each quasi-identifier, the row whose cell each row shows. `choose` gives those of the other groups."""
    if not task.earlier_cells:
        return choose(task, labels)
    columns = {name: task.table.column(name) for name in task.roles.quasi}
    shown = {name: column.codes_of(task.earlier_cells[name].fill_null("")) for name, column in columns.items()}
    is_kept = task.earlier_cells[task.roles.quasi[0]].is_not_null().to_numpy()
    for family in (*task.families, *([name] for name in columns)):
        is_donor = np.logical_and.reduce([shown[name] == columns[name].codes for name in family])
        is_kept = is_kept & (np.bincount(labels, is_donor)[labels] > 0)
    if len(free := np.flatnonzero(~is_kept)):
        part = part_of_task(task, free)
        for name, rows in choose(part, np.unique(labels[free], return_inverse=True)[1]).items():
            shown[name][free] = part.table.column(name).codes[rows]
    return {name: rows_holding(column, shown[name]) for name, column in columns.items()}
