"""How every report shows the sizes of its groups: tiles, a chart, and a caveat where they count rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import polars as pl

from reticent.core import Message, Option, percent
from reticent.core.arrays import Ints
from reticent.core.findings import Chart, Tile
from reticent.tables.ids import column_ids
from reticent.tables.persons import repeating_people
from reticent.tables.table import Table


def exposure_tiles(figures: Mapping[str, Any]) -> list[Tile]:
    """From those of `Exposure.figures`. A release has the original's under "before"."""

    def tile(label: str, key: str, spelt: Callable[[Any], str]) -> Tile:
        return Tile(label, spelt(figures[key]), spelt(figures["before"][key]) if "before" in figures else "", id=key)

    return [
        tile("Smallest group (k)", "k", "{:,}".format),
        tile("Unique rows", "unique_rows", "{:,}".format),
        tile("Highest risk", "highest_risk", percent),
        tile("Average risk", "average_risk", percent),
    ]


def size_chart(series: Mapping[str, Mapping[str, int]], unit: str) -> Chart:
    """Each series has the rows in each band of sizes."""
    shares = {name: [rows / sum(bands.values()) for rows in bands.values()] for name, bands in series.items()}
    labels = list(next(iter(series.values())))
    return Chart("Share of rows, by the size of their group", labels, shares, "columns", f"{unit} in the group")


def caveat_on_people(table: Table, among: Sequence[str], groups: Ints) -> list[Message]:
    """For a run that counts rows: what k comes to in people, if one of these columns seems to tell them."""
    for name in repeating_people(table, among):
        rows = pl.DataFrame({"group": groups, "id": column_ids(table.column(name))})
        k = rows.group_by("group").agg(pl.col("id").n_unique()).select(pl.col("id").min()).item()
        return [Message("rows_not_people", column=name, k=k, option=Option("person", name))]
    return []
