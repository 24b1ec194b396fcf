"""Which cells were suppressed, counted from the released cells. Suppression falls on the small categories."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import polars as pl

from reticent.core import Message, counted, joined, percent, quoted
from reticent.core.findings import Block, Chart, Findings, Grid, Section, Tile
from reticent.people.checks.cells import Verdicts
from reticent.tables.column import Column

_MOST_SHOWN, _MOST_COLUMNS, _LEAST_ROWS = 12, 30, 20


@dataclass(frozen=True)
class Suppression:
    """It adds up over the parts of a table."""

    rows: Counter[tuple[str, str]]  # for each column and value
    blanked: Counter[tuple[str, str]]

    def __add__(self, other: "Suppression") -> "Suppression":
        return Suppression(self.rows + other.rows, self.blanked + other.blanked)


def suppression_in(columns: list[Column], verdicts: dict[str, Verdicts]) -> Suppression:
    found = Suppression(Counter(), Counter())
    for column in columns:
        pairs = verdicts[column.name].pairs.drop_nulls("value")
        by_value = pairs.group_by("value").agg(pl.col("rows").sum(), blanked=(pl.col("rows") * pl.col("cost")).sum())
        keys = [(column.name, value) for value in column.spell(by_value["value"])]
        found.rows.update(dict(zip(keys, by_value["rows"], strict=True)))
        found.blanked.update(dict(zip(keys, by_value["blanked"].cast(pl.Int64), strict=True)))
    return found


def add_suppression(findings: Findings, found: Suppression, k: int) -> Section:
    """It completes the figures, the tiles and the verdict's details."""
    rows, quasi = findings.figures["rows"], findings.figures["quasi"]
    by_column, gone = dict.fromkeys(quasi, 0), Counter[str]()
    for (name, value), cells in found.blanked.items():
        by_column[name] += cells
        gone[name] += cells == found.rows[name, value]
    total, least = sum(by_column.values()), max(k, min(_LEAST_ROWS, rows // 50))
    hit = [key for key, cells in found.blanked.items() if cells and found.rows[key] >= least]
    hit.sort(key=lambda key: (-found.blanked[key] / found.rows[key], -found.rows[key], key))
    worst: list[dict[str, Any]] = [
        {"column": name, "value": value, "rows": found.rows[name, value], "suppressed": found.blanked[name, value]}
        for name, value in hit[:_MOST_SHOWN]
    ]
    shares = {name: cells / rows for name, cells in by_column.items()}
    findings.figures |= {"suppressed_cells": total, "suppressed_by_column": shares, "most_suppressed": worst}
    findings.tiles.append(Tile("Cells suppressed", f"{total:,}", id="suppressed"))
    ranked = sorted(shares, key=lambda name: -shares[name])[:_MOST_COLUMNS]
    findings.details[:0] = [
        Message("cells_suppressed", summary=_summary(total, {name: shares[name] for name in ranked}, worst))
    ]

    blocks: list[Block] = [
        "Cells are suppressed where a combination is rare, so minorities lose most, and the release undercounts them. "
        "Wider bands, merged categories or a higher weight for the column leave more of them.",
        Chart("Cells suppressed in each column", ranked, {"Suppressed": [shares[name] for name in ranked]}),
    ]
    if worst:
        lines = [[e["column"], e["value"], f"{e['rows']:,}", f"{e['suppressed']:,}", _share(e)] for e in worst]
        blocks += [f"The values that lose most, of those with {least:,} rows or more:"]
        blocks.append(Grid(["Column", "Value", "Rows", "Suppressed", "Share"], lines, (2, 3, 4)))
    if lost := [f"{counted(count, 'value')} of {quoted(name)}" for name, count in gone.most_common() if count]:
        blocks.append(f"Gone from the release altogether: {joined(lost, most=8)}.")
    return Section("Suppressed cells", blocks, id="suppressed")


def _share(entry: dict[str, Any]) -> str:
    return percent(entry["suppressed"] / entry["rows"])


def _summary(total: int, shares: dict[str, float], worst: list[dict[str, Any]]) -> str:
    if not total:
        return "No cell had to be suppressed."
    columns = joined([f"{percent(share)} of {quoted(name)}" for name, share in shares.items() if share], most=8)
    text = f"{counted(total, 'cell is', 'cells are')} suppressed: {columns}."
    if worst:
        values = joined([f"{quoted(e['value'])} in {quoted(e['column'])} ({_share(e)})" for e in worst[:3]])
        text += f" That falls hardest on {values}."
    return text
