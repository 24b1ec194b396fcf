"""Read a list of edges, and tie it to the rows of a table."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reticent.core import InputError, Message, Option, as_path, read_bytes
from reticent.core.arrays import Ints
from reticent.core.findings import collecting_file_warnings, warn_of_file
from reticent.tables import names
from reticent.tables.files import is_delimited, is_path, read_table
from reticent.tables.formats.encoding import decode
from reticent.tables.ids import column_ids, normal_ids
from reticent.tables.numbers import spell_numbers
from reticent.tables.stored import Origin
from reticent.tables.table import Table

_END_NAMES = [("source", "target"), ("from", "to"), ("src", "dst"), ("node1", "node2"), ("id1", "id2")]

_NO_END = names.vocabulary("weight count value strength type time year")
_CONTACT = "(manager|boss|supervisor|reports.?to|mentor|spouse|partner|parent|mother|father|friend)(.?id|.?no)?"


@dataclass(frozen=True)
class Graph:
    ends: Ints  # a row for each edge, once: the rows of its two nodes
    path: Path | None
    warnings: list[Message]


def read_graph(table: Table, id_column: str, edges: Any) -> Graph:
    nodes = _node_ids(table, id_column)
    try:
        with collecting_file_warnings():  # only those of the reading that is used will count
            source, first_row = _read(edges, table, nodes)
    except InputError as error:
        # The advice on an uneven row names options, but those are for the table of nodes.
        cause = Message("uneven_edge_row", **error.values) if error.id == "uneven_row" else error.message
        raise InputError("unreadable_edges", cause=cause) from None
    warn_of_file(source.origin.warnings)
    ends, warnings = _end_columns(source, first_row, nodes)
    texts = [source.text(name)[first_row:] for name in ends]
    rows = [_rows_of(text, nodes) for text in texts]
    if any(side.has_nulls() for side in rows):
        lost = rows[0].is_null() | rows[1].is_null()
        unknown = pl.concat([text.filter(side.is_null()) for text, side in zip(texts, rows, strict=True)])
        where, ids = source.origin.where(first_row + lost.arg_true()[0]), unknown.unique(maintain_order=True).to_list()
        raise InputError(
            "unknown_edge_ids", where=where, edges=int(lost.sum()), column=id_column, table=table.origin.name, ids=ids
        )
    pairs = np.sort(np.column_stack([side.to_numpy() for side in rows]).astype(np.int64), axis=1)
    proper = pairs[pairs[:, 0] != pairs[:, 1]]
    once = np.column_stack(np.divmod(np.unique(proper[:, 0] * len(nodes) + proper[:, 1]), len(nodes)))
    if loops := len(pairs) - len(proper):
        warnings.append(Message("loops_dropped", loops=loops, verb="was" if loops == 1 else "were"))
    if again := len(proper) - len(once):
        warnings.append(Message("repeated_edges_dropped", edges=again))
    return Graph(once, source.origin.path, warnings)


def _node_ids(table: Table, name: str) -> pl.Series:
    ids = column_ids(table.column(name))
    if (wrong := ids.is_null() | ~ids.is_first_distinct()).any():
        row = wrong.arg_true()[0]
        fault = Message("node_id_is_gap") if ids[row] is None else Message("node_id_repeats", id=table.text(name)[row])
        raise InputError("invalid_node_id", where=table.origin.where(row), column=name, fault=fault)
    return ids


def _rows_of(text: pl.Series, nodes: pl.Series) -> pl.Series:
    distinct = text.unique()
    places = pl.int_range(len(nodes), eager=True)
    rows = normal_ids(distinct).replace_strict(nodes, places, default=None)
    if rows.has_nulls() and (is_float := distinct.str.contains(r"^[0-9]\.[0-9]{15,}e\+[0-9]+$")).any():  # by NumPy
        whole = spell_numbers(distinct.cast(pl.Float64, strict=False).set(~is_float, None))
        rows = rows.fill_null(whole.replace_strict(nodes, places, default=None))
    return text.replace_strict(distinct, rows, default=None, return_dtype=pl.Int64)


def _read(edges: Any, table: Table, nodes: pl.Series) -> tuple[Table, int]:
    """The list, and the row at which its edges start. A first line is a header only if it names no node."""
    if hasattr(edges, "columns") and len(edges.columns) > 1 and not isinstance(edges, pl.LazyFrame) and not len(edges):
        return Table(pl.DataFrame(schema={"source": pl.String, "target": pl.String}), Origin("the edges")), 0
    if not is_path(edges) or not (is_delimited(Path(edges)) or Path(edges).suffix.lower() == ".xlsx"):
        return read_table(edges, {}), 0
    path, encoding = as_path(Option("edges"), edges), table.reading.encoding
    source = _spaced(path, encoding, nodes)
    source = source or read_table(path, {"header": "none", "encoding": encoding})
    if len(source.names) == 1 and source.origin.dialect:
        source = read_table(path, {"header": "none", "encoding": encoding, "separator": "space"})
    return source, int(_is_header(pl.Series([source.text(name)[0] for name in source.names]), nodes))


def _is_header(cells: pl.Series, nodes: pl.Series) -> bool:
    return _rows_of(cells, nodes).count() == 0 and not cells.head(2).str.contains("^[0-9]+$").all()


def _spaced(path: Path, encoding: str | None, nodes: pl.Series) -> Table | None:
    """A list as graph tools write it: comments after # or %, two ids with white space between, and then anything."""
    if not is_delimited(path) or path.suffix.lower() == ".gz":
        return None
    decoded = decode(read_bytes(path), path.name, encoding)
    lines = pl.Series([decoded.utf8.decode()]).str.split("\n").explode(empty_as_null=False).str.strip_chars()
    is_edge = ~lines.str.contains(r"^(?:[#%]|$)")
    if not is_edge.any() or _is_header(pl.Series(lines.filter(is_edge)[0].split()[:2]), nodes):
        return None
    pattern = r"^(?P<source>[^\s,;]+)\s+(?P<target>[^\s,;]+)(?:\s|$)"
    ends = lines.filter(is_edge).str.extract_groups(pattern).struct.unnest()
    if ends["source"].has_nulls() or _rows_of(pl.Series(ends.row(-1)), nodes).has_nulls():
        return None
    numbers = is_edge.arg_true().to_numpy().astype(np.int64) + 1
    return Table(ends, Origin(path.name, path=path, lines=numbers, warnings=decoded.warnings))


def _end_columns(source: Table, first_row: int, nodes: pl.Series) -> tuple[list[str], list[Message]]:
    if len(source.names) < 2:
        raise InputError("edges_have_one_column", file=source.origin.name)
    titles = {name: source.text(name)[0] if first_row else name for name in source.names}
    by_title = {names.key(title): name for name, title in titles.items()}
    named = ([by_title[end] for end in pair] for pair in _END_NAMES if by_title.keys() >= set(pair))
    titled = [name for name in source.names if titles[name].strip()]
    if not (ends := next(named, [])):
        ends, has_titles = titled[:2], first_row or not source.origin.dialect
        third = next(iter(titled[2:]), None)
        could_be_end = third and has_titles and not names.words(titles[third]) & _NO_END
        if third and could_be_end and not _rows_of(source.text(third)[first_row:], nodes).has_nulls():
            candidates = [titles[name] for name in titled]
            raise InputError("ambiguous_edge_columns", columns=candidates, file=source.origin.name)
    if len(ends) < 2:
        ends = source.names[:2]
    unused = [titles[name] for name in source.names if name not in ends]
    used = [titles[name] for name in ends]
    return ends, [Message("unused_edge_columns", used=used, file=source.origin.name, unused=unused)] if unused else []


def holds_contacts(graph: Graph, table: Table, id_column: str, name: str) -> bool:
    """Whether a column's cells are ids of nodes. Short ones may be so by chance, so they need another sign."""
    ids, texts = column_ids(table.column(id_column)), table.text(name)
    others, known = _rows_of(texts, ids), int(table.column(name).values.count())
    if not known or others.count() < 0.9 * known:
        return False
    rows = others.is_not_null().arg_true().to_numpy().astype(np.int64)
    named, shown = others.drop_nulls().to_numpy(), texts.gather(rows)
    is_short = shown.str.contains("^(?:.{0,2}|-?[0-9.]{0,5})$")
    if not is_short.any() or (~is_short & shown.str.contains(r"\p{L}")).any():
        return True
    if re.fullmatch(_CONTACT, names.key(name)) and shown.n_unique() > 2:  # more than a flag
        return True
    linked = np.isin(np.sort(np.column_stack([rows, named]), axis=1) @ [len(ids), 1], graph.ends @ [len(ids), 1]).sum()
    by_chance = np.bincount(graph.ends.ravel(), minlength=len(ids))[named].sum() / len(ids)
    follows_most = linked / len(rows) > max(0.5, 6 * len(graph.ends) / len(ids) ** 2)
    return bool(follows_most or linked > 3 * by_chance + 10)
