"""Count a masked network again, from the original edges and each row's group, and hold its files against that."""

import io
from collections.abc import Mapping
from xml.parsers import expat

import polars as pl

from reticent.core import printable
from reticent.core.arrays import Ints
from reticent.core.findings import Check, none_allowed
from reticent.outcome.readback import Cells
from reticent.people.network.masked import EDGES, GRAPHML, GROUPS
from reticent.people.task import Task


def verify_network(task: Task, sources: Ints, cells: Cells, files: Mapping[str, bytes]) -> list[Check]:
    assert task.graph
    group_of = cells[task.group_column].gather(sources.argsort())
    ends = pl.DataFrame({side: group_of.gather(task.graph.ends[:, place]) for place, side in enumerate("ab")})
    true_blocks = _unordered(ends.with_columns(count=pl.lit(1)))
    attributes = {f"c{place}": cells[name] for place, name in enumerate(task.roles.quasi)}
    rows = pl.DataFrame({"a": cells[task.group_column], **attributes})
    true_groups = rows.group_by(rows.columns).len().select("a", pl.col("len").cast(pl.String), *rows.columns[1:])
    true_nodes = {tuple(map(_spelt, row)) for row in true_groups.iter_rows()}

    wrong_groups = wrong_edges = 0
    for nodes, links in (_from_csv(files), _from_graphml(files[GRAPHML])):
        wrong_groups += len({tuple(map(_spelt, node[:2] + node[3:])) for node in nodes} ^ true_nodes)
        wrong_groups += abs(len(nodes) - len(true_nodes))
        inner = pl.DataFrame([(node[0], node[0], node[2]) for node in nodes], links.columns, orient="row")
        told = _unordered(pl.concat([inner, links]).with_columns(pl.col("count").cast(pl.Int64)))
        wrong_edges += int(pl.concat([told, true_blocks]).is_unique().sum())
    return [
        none_allowed("network_groups", wrong_groups, "The network's nodes are the table's groups, and no more"),
        none_allowed("network_edges", wrong_edges, "Its counts of edges are those of the original network"),
    ]


def _spelt(cell: str) -> str:
    """Without a formula guard, a mark for a gap, or the spelling that XML needs."""
    return printable(cell.removeprefix("'"))


def _unordered(blocks: pl.DataFrame) -> pl.DataFrame:
    sides = blocks.group_by(a=pl.min_horizontal("a", "b"), b=pl.max_horizontal("a", "b"))
    return sides.agg(pl.col("count").cast(pl.Int64).sum()).filter(pl.col("count") > 0)


def _from_csv(files: Mapping[str, bytes]) -> tuple[list[tuple[str, ...]], pl.DataFrame]:
    groups, edges = (
        pl.read_csv(io.BytesIO(files[name]), infer_schema=False, has_header=False, empty_string_is_null=False)[1:]
        for name in (GROUPS, EDGES)
    )
    edges.columns = ["a", "b", "count"]
    return groups.rows(), edges


def _from_graphml(content: bytes) -> tuple[list[tuple[str, ...]], pl.DataFrame]:
    nodes: list[list[str]] = []
    links: list[str] = []
    current: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal current
        if tag == "node":
            nodes.append(current := [attributes["id"]])
        elif tag == "edge":
            (current := links).extend([attributes["source"], attributes["target"]])
        elif tag == "data":
            current.append("")

    def text(letters: str) -> None:
        if current:
            current[-1] += letters.strip("\n")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    parser.Parse(content, True)
    columns = {name: pl.Series(links[place::3], dtype=pl.String) for place, name in enumerate(("a", "b", "count"))}
    return list(map(tuple, nodes)), pl.DataFrame(columns)
