"""Read a list of edges, and tie it to the rows of a table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.words import counted, listed, quoted
from reticent.people.exposure import Ints
from reticent.tables import names
from reticent.tables.files import is_delimited, read_table
from reticent.tables.ids import column_ids, normal_ids
from reticent.tables.options import ReadOptions
from reticent.tables.table import Table

_END_NAMES = [("source", "target"), ("from", "to"), ("src", "dst")]


@dataclass(frozen=True)
class Graph:
    ends: Ints  # a row for each edge, once: the rows of its two nodes
    alpha: float
    path: Path | None
    warnings: list[str]


def read_graph(table: Table, id_column: str, edges: Any, alpha: float) -> Graph:
    nodes = _node_ids(table, id_column)
    source, first_row = _read(edges, table, nodes)
    ends, warnings = _end_columns(source, first_row)
    texts = [source.text(name)[first_row:] for name in ends]
    rows = [_rows_of(text, nodes) for text in texts]
    if any(side.has_nulls() for side in rows):
        lost = rows[0].is_null() | rows[1].is_null()
        unknown = pl.concat([text.filter(side.is_null()) for text, side in zip(texts, rows, strict=True)])
        raise InputError(
            f"{source.origin.name}, {source.origin.place(first_row + lost.arg_true()[0])}: "
            f"{counted(int(lost.sum()), 'edge names', 'edges name')} an id that is not in {quoted(id_column)} of "
            f"{table.origin.name}: {listed(unknown.unique(maintain_order=True).to_list(), most=8)}. Add those nodes "
            "to the table, or remove their edges."
        )
    pairs = np.sort(np.column_stack([side.to_numpy() for side in rows]).astype(np.int64), axis=1)
    proper = pairs[pairs[:, 0] != pairs[:, 1]]
    once = np.column_stack(np.divmod(np.unique(proper[:, 0] * len(nodes) + proper[:, 1]), len(nodes)))
    if loops := len(pairs) - len(proper):
        warnings.append(f"{counted(loops, 'loop')} from a node to itself {'was' if loops == 1 else 'were'} dropped.")
    if again := len(proper) - len(once):
        warnings.append(f"Edges have no direction, and count once: {counted(again, 'repeated edge')} dropped.")
    return Graph(once, alpha, source.origin.path, warnings)


def _node_ids(table: Table, name: str) -> pl.Series:
    ids = column_ids(table.column(name))
    if (wrong := ids.is_null() | ~ids.is_first_distinct()).any():
        row = wrong.arg_true()[0]
        fault = "is empty" if ids[row] is None else f"repeats {quoted(table.text(name)[row])}"
        raise InputError(
            f"{table.origin.name}, {table.origin.place(row)}: --id column {quoted(name)} {fault}. A network needs one "
            "row for each node, with an id of its own."
        )
    return ids


def _rows_of(text: pl.Series, nodes: pl.Series) -> pl.Series:
    distinct = text.unique()
    rows = normal_ids(distinct).replace_strict(nodes, pl.int_range(len(nodes), eager=True), default=None)
    return text.replace_strict(distinct, rows, default=None, return_dtype=pl.Int64)


def _read(edges: Any, table: Table, nodes: pl.Series) -> tuple[Table, int]:
    """The list, and the row at which its edges start. A first line is a header only if it names no node."""
    is_path = isinstance(edges, str) or hasattr(edges, "__fspath__")
    if not is_path or not (is_delimited(Path(edges)) or Path(edges).suffix.lower() == ".xlsx"):
        return read_table(edges, {}), 0
    options: ReadOptions = {"header": "none", "encoding": table.reading.encoding}
    source = read_table(edges, options)
    if len(source.names) == 1 and source.origin.dialect:
        source = read_table(edges, options | {"separator": "space"})
    first = pl.Series([source.text(name)[0] for name in source.names])
    is_header = _rows_of(first, nodes).count() == 0 and not first.head(2).str.contains("^[0-9]+$").all()
    return source, int(is_header)


def _end_columns(source: Table, first_row: int) -> tuple[list[str], list[str]]:
    if len(source.names) < 2:
        raise InputError(f"--edges: {source.origin.name} has one column. Give each edge a row with two ids.")
    titles = {name: source.text(name)[0] if first_row else name for name in source.names}
    by_title = {names.key(title): name for name, title in titles.items()}
    named = ([by_title[end] for end in pair] for pair in _END_NAMES if by_title.keys() >= set(pair))
    ends = next(named, [name for name in source.names if titles[name].strip()][:2])
    if len(ends) < 2:
        ends = source.names[:2]
    unused = [titles[name] for name in source.names if name not in ends]
    used = listed([titles[name] for name in ends])
    return ends, [f"The edges were taken from {used} of {source.origin.name}, without {listed(unused)}."] * bool(unused)
