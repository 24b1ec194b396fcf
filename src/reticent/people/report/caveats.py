"""What a count of groups leaves out: people with several rows."""

from collections.abc import Sequence

import polars as pl

from reticent.core.messages import Message, Option
from reticent.people.measures.exposure import Ints
from reticent.tables.ids import column_ids
from reticent.tables.persons import repeating_people
from reticent.tables.table import Table


def caveat_on_people(table: Table, among: Sequence[str], groups: Ints) -> list[Message]:
    """For a run that counts rows: what k comes to in people, if one of these columns seems to tell them."""
    for name in repeating_people(table, among):
        rows = pl.DataFrame({"group": groups, "id": column_ids(table.column(name))})
        k = rows.group_by("group").agg(pl.col("id").n_unique()).select(pl.col("id").min()).item()
        return [Message("rows_not_people", column=name, k=k, option=Option("person", name))]
    return []
