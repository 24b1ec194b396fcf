"""What k comes to where rows were counted, but people seem to repeat."""

from collections.abc import Sequence

import polars as pl

from reticent.core.words import counted, quoted
from reticent.people.exposure import Ints
from reticent.tables.ids import column_ids
from reticent.tables.persons import repeating_people
from reticent.tables.table import Table


def caveat_on_people(table: Table, among: Sequence[str], groups: Ints) -> list[str]:
    """For a run that counts rows: what k comes to in people, if one of these columns seems to tell them."""
    for name in repeating_people(table, among):
        rows = pl.DataFrame({"group": groups, "id": column_ids(table.column(name))})
        k = rows.group_by("group").agg(pl.col("id").n_unique()).select(pl.col("id").min()).item()
        return [
            f"{quoted(name)} repeats, and k counts rows here. If it tells whose row it is, the smallest group has "
            f"{counted(k, 'person', 'people')}. To count people, pass --person {quoted(name)}."
        ]
    return []
