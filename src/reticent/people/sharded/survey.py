"""A first pass over the pieces, for what later ones must know of the whole: values, ranges, shares and a sample."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from reticent.core import InputError
from reticent.core.arrays import Ints
from reticent.core.cluster import spread
from reticent.core.findings import warn_of_file
from reticent.people.columns.coarsen import Policy, coarsen
from reticent.people.task import Roles, guard_passed_columns
from reticent.tables.column import Column
from reticent.tables.options import Kind
from reticent.tables.pieces import Piece, Source
from reticent.tables.table import Table

_SAMPLE, _LEAST_SAMPLE, _MOST_SHARE = 100_000, 50, 0.1


def pinned(source: Source, names: Sequence[str]) -> Source:
    """Every piece must read these columns as the first rows do."""
    columns, reading = list(map(source.head.column, names)), source.head.reading
    if doubt := next((column.doubt for column in columns if column.doubt), None):
        raise InputError("first_rows_in_doubt", doubt=doubt)
    guessed = [column.name for column in columns if column.kind is Kind.NUMBER and column.name not in reading.kinds]
    marks, orders = {c.notation.decimal for c in columns}, {c.notation.date_order for c in columns}
    reading = replace(
        reading,
        kinds={column.name: column.kind for column in columns} | dict(reading.kinds),
        decimal=reading.decimal or ("," if "," in marks else "."),
        date_order=reading.date_order or min(filter(None, orders), default=None),
    )
    # A column with a given type no longer warns of it.
    warn_of_file(warning for column in columns for warning in column.warnings)
    return replace(source, head=replace(source.head, reading=reading), guessed=guessed)


def prepared(table: Table, names: Sequence[str], policies: Mapping[str, Policy]) -> Table:
    try:
        for name in (*names, *policies):
            table.column(name)
    except InputError as error:
        if error.id == "cell_does_not_fit_type":
            raise InputError("unlike_first_rows", problem=error.values["problem"]) from None
        raise
    return table.with_columns([coarsen(table.column(name), rule) for name, rule in policies.items()])


@dataclass(frozen=True)
class Survey:
    rows: int
    lexicons: dict[str, pl.DataFrame]  # of the whole table; for a range, only its ends
    policies: Mapping[str, Policy]

    def whole(self, table: Table) -> Table:
        """A part of the table whose columns know the whole's values, so that codes and losses are the whole's."""
        table = prepared(table, list(self.lexicons), self.policies)
        return table.knowing([_widened(table.column(name), lexicon) for name, lexicon in self.lexicons.items()])

    def totals(self, column: Column) -> Ints:
        """The whole table's rows for each code, and then for a gap."""
        lexicon = self.lexicons[column.name]
        codes = column.codes_of(lexicon["text"]) % (len(column.known) + 1)
        return np.bincount(codes, lexicon["rows"].to_numpy(), len(column.known) + 1).astype(np.int64)


def _widened(column: Column, lexicon: pl.DataFrame) -> Column:
    others = lexicon.join(column.lexicon, on="text", how="anti").with_columns(rows=0)
    lexicon = pl.concat([column.lexicon, others.select(column.lexicon.columns)], how="vertical_relaxed")
    return replace(column, lexicon=lexicon)


def survey(source: Source, roles: Roles, seed: int) -> tuple[Survey, pl.DataFrame]:
    """Also gives a sample of the rows. The columns that are passed on are guarded in every piece."""
    found = spread(partial(_survey_piece, source, roles, seed), enumerate(source.pieces), None, "Surveying the table")
    rows, by_piece, samples = zip(*found, strict=True)
    lexicons, merging = {}, [pl.col("rows").cast(pl.Int64).sum(), pl.col("value").first()]
    for name in (*roles.quasi, *roles.sensitive):
        joined = pl.concat([one[name] for one in by_piece], how="vertical_relaxed")
        lexicons[name] = joined.group_by("text", maintain_order=True).agg(*merging)
    return Survey(sum(rows), lexicons, roles.policies), pl.concat(samples)


def _survey_piece(
    source: Source, roles: Roles, seed: int, piece: tuple[int, Piece]
) -> tuple[int, dict[str, pl.DataFrame], pl.DataFrame]:
    raw, names = source.read(piece[1]), [*roles.quasi, *roles.sensitive]
    table, lexicons = prepared(raw, names, roles.policies), {}
    guard_passed_columns(raw, roles)
    value = pl.col("value")
    is_end = value.is_null() | (value == value.min()) | (value == value.max())
    for column in map(table.column, names):
        is_ranged = column.is_ordered and column.name in roles.quasi
        lexicons[column.name] = column.lexicon.filter(is_end) if is_ranged else column.lexicon
    count = min(len(raw), max(_LEAST_SAMPLE, int(min(_SAMPLE / len(source.pieces), _MOST_SHARE * len(raw)))))
    return len(raw), lexicons, raw.frame[np.random.default_rng([seed, piece[0]]).choice(len(raw), count, replace=False)]
