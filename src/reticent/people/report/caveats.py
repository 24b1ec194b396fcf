"""What a count of groups leaves out: other knowledge, spellings, and people with several rows."""

from collections.abc import Sequence

import polars as pl

from reticent.core.words import argument, counted, quoted
from reticent.people.measures.exposure import Ints
from reticent.tables.ids import column_ids
from reticent.tables.persons import repeating_people
from reticent.tables.table import Table

ROWS_NOT_PEOPLE = "repeats, and k counts rows here"
RISK_LIMITS = [
    "These figures hold for someone who knows only those columns, and knows that the person is in the table. "
    "Knowing more raises the risk.",
    "A large group still discloses a sensitive value that all its members share.",
    "A row that is unique in this table may not be unique in the population, so a sample's risk is an upper bound.",
]


def caveat_on_spelling(k: int, unique_rows: int) -> str:
    return (
        f"Some equal values are spelt in several ways, which tells rows apart. Counted on the exact text, k is {k} and "
        f"{counted(unique_rows, 'row is', 'rows are')} unique."
    )


def caveat_on_people(table: Table, among: Sequence[str], groups: Ints) -> list[str]:
    """For a run that counts rows: what k comes to in people, if one of these columns seems to tell them."""
    for name in repeating_people(table, among):
        rows = pl.DataFrame({"group": groups, "id": column_ids(table.column(name))})
        k = rows.group_by("group").agg(pl.col("id").n_unique()).select(pl.col("id").min()).item()
        return [
            f"{quoted(name)} {ROWS_NOT_PEOPLE}. If it tells whose row it is, the smallest group has "
            f"{counted(k, 'person', 'people')}. To count people, pass --person {argument(name)}."
        ]
    return []
