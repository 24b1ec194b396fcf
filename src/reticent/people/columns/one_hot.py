"""Find the columns that together encode one category, as job_cook, job_nurse and job_pilot do."""

from collections.abc import Sequence

import numpy as np

from reticent.core.arrays import Mask
from reticent.tables.column import Column

_ON = ["1", "1.0", "true", "t", "yes", "y", "checked", "x"]


def one_hot_families(columns: Sequence[Column]) -> list[list[Column]]:
    """Sets of flags, of which no row has two. The mode of each flag by itself would often leave a row with none."""
    flags = {column.name: on for column in columns if (on := _rows_switched_on(column)) is not None}
    families, run = [], list[str]()
    for name in list(flags):  # neighbours that give each row exactly one are a family, whatever else excludes them
        while any((flags[name] & flags[other]).any() for other in run):
            run.pop(0)
        run.append(name)
        if len(run) > 1 and np.logical_or.reduce([flags[other] for other in run]).all():
            families.append(run)
            run = []
    rest = [name for name in flags if not any(name in family for family in families)]
    while rest:  # the others have lost a column, have gaps, or don't stand together
        family = [rest.pop(0)]
        for member in family:
            relatives = [name for name in rest if not (flags[name] & flags[member]).any()]
            family += relatives
            rest = [name for name in rest if name not in relatives]
        if len(family) > 1:
            families.append(family)
    by_name = {column.name: column for column in columns}
    return [[by_name[name] for name in family] for family in families]


def _rows_switched_on(column: Column) -> Mask | None:
    """None unless the column is a flag."""
    if not 1 <= len(column.known) <= 2:
        return None
    is_on = column.spell(column.known).str.to_lowercase().is_in(_ON)
    return column.codes == is_on.arg_max() if is_on.sum() == 1 and "2" not in column.spell(column.known) else None
