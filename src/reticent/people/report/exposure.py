"""The tiles and the chart with which every report shows the sizes of its groups."""

from collections.abc import Mapping
from typing import Any

from reticent.core.findings import Chart, Tile
from reticent.core.words import percent


def exposure_tiles(figures: Mapping[str, Any]) -> list[Tile]:
    """From those of `Exposure.figures`. A release has the original's under "before"."""

    def tile(label: str, key: str, spelt: Any) -> Tile:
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
