"""What a masked network lost, and what it still shows."""

import numpy as np
import polars as pl

from reticent.core import Message, counted, percent
from reticent.core.findings import Findings, Grid, Section, Tile, Web
from reticent.people.network.masked import Masked
from reticent.people.task import Task

_DRAWN, _LISTED = 80, 15


def add_network(findings: Findings, masked: Masked, task: Task) -> None:
    assert task.graph
    names, sizes, inner = (masked.groups.to_series(place) for place in range(3))
    size_of = {side: pl.col(side).replace_strict(names, sizes) for side in ("source", "target")}
    within = pl.DataFrame({"source": names, "target": names, "edges": inner, "pairs": sizes * (sizes - 1) // 2})
    blocks = pl.concat([within, masked.edges.with_columns(pairs=size_of["source"] * size_of["target"])])
    nodes, full = int(sizes.sum()), blocks.filter(pl.col("edges") == pl.col("pairs"))
    pairs, revealed = nodes * (nodes - 1) // 2, int(full["edges"].sum())
    lost = (2 * blocks["edges"] * (1 - blocks["edges"] / blocks["pairs"])).to_numpy().sum()
    held = blocks.filter(pl.col("edges") > 0)
    empty_blocks, non_edges = len(names) * (len(names) + 1) // 2 - held.height, pairs - int(held["pairs"].sum())
    ngil, nsil = findings.figures["loss"], float(lost / (pairs / 2))
    findings.figures |= {
        "edges": len(task.graph.ends),
        "alpha": task.options.alpha,
        "ngil": ngil,
        "nsil": nsil,
        "full_blocks": full.height,
        "revealed_edges": revealed,
        "empty_blocks": empty_blocks,
        "revealed_non_edges": non_edges,
    }
    findings.tiles = [tile for tile in findings.tiles if tile.id not in ("loss", "average_risk")]
    findings.tiles.append(Tile("Attribute loss (NGIL)", f"{ngil:.3g}", id="ngil"))
    findings.tiles.append(Tile("Structural loss (NSIL)", f"{nsil:.3g}", id="nsil"))
    edges = counted(len(task.graph.ends), "edge")
    findings.details.insert(0, f"Its {edges} are published only as counts within and between the groups.")
    findings.limits.insert(
        1,
        "A count of edges shows how likely two people are to be linked, and a full or empty block makes that certain. "
        "Someone who knows a person's contacts may find their group, though not their row.",
    )
    findings.warnings += task.graph.warnings
    if full.height:
        findings.tone = "neutral"
        where = [_block(*row[:2]) for row in full.iter_rows()]
        findings.warnings.append(Message("full_blocks", blocks=full.height, edges=revealed, where=where))
    if empty_blocks:
        unlinked = within.filter(pl.col("edges") == 0)["source"].to_list()
        more = Message("unlinked_groups", groups=unlinked) if unlinked else ""
        findings.warnings.append(Message("empty_blocks", blocks=empty_blocks, share=non_edges / pairs, more=more))
    earlier = findings.sections
    findings.sections = lambda: [_section(masked, blocks), *earlier()]


def _block(source: str, target: str) -> str:
    return f"within {source}" if source == target else f"between {source} and {target}"


def _section(masked: Masked, blocks: pl.DataFrame) -> Section:
    names, sizes, inner = (masked.groups.to_series(place) for place in range(3))
    ends = pl.concat([masked.edges.select(name=side, edges="edges") for side in ("source", "target")])
    degrees = ends.group_by("name").sum()
    busiest = -names.replace_strict(degrees["name"], degrees["edges"], default=0).to_numpy()
    shown = np.sort(np.argsort(busiest, kind="stable")[:_DRAWN])
    places = {name: place for place, name in enumerate(names.gather(shown))}
    drawn = masked.edges.filter(pl.col("source").is_in(list(places)) & pl.col("target").is_in(list(places)))
    web = Web(
        "The masked network" if len(shown) == len(names) else f"The {len(shown)} most linked of {len(names):,} groups",
        list(places),
        sizes.gather(shown).to_list(),
        (2 * inner / (sizes * (sizes - 1))).gather(shown).to_list(),
        [(places[source], places[target], edges) for source, target, edges in drawn.iter_rows()],
    )
    density = pl.col("edges") / pl.col("pairs")
    densest = blocks.sort(density, "edges", descending=True, maintain_order=True).head(_LISTED)
    rows = [[_block(a, b).capitalize(), f"{e:,}", f"{p:,}", percent(e / p)] for a, b, e, p in densest.iter_rows() if e]
    text = (
        "Each circle is a group: larger with more people, and darker with more edges inside it. A thicker line stands "
        "for more edges. NSIL is 0 if the counts give the network exactly, and 1 if they say nothing."
    )
    grid = Grid(["The densest blocks", "Edges", "Pairs", "Chance of a link"], rows, (1, 2, 3))
    return Section("The network", [text, web, grid] if rows else [text, web], id="network")
