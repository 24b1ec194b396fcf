"""A release as its recipient would make it ready to learn from: ranges to midpoints, sets and labels to members."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.words import quoted
from reticent.hiding.checks import Standing, standings_in
from reticent.learners.dataset import Dataset, table_column
from reticent.learners.splits import Ints
from reticent.tables.column import Column, pick
from reticent.tables.decoding import Floats, ends, members
from reticent.tables.options import Kind
from reticent.workflows.handover.ground import Ground

Texts = Mapping[str, pl.Series]

_DRAWS = 3  # of the members, where there is a choice


def _middles(cells: pl.Series, column: Column) -> Floats:
    low, high = ends(cells, column)
    return low / 2 + high / 2


def _drawn(ground: Ground, cells: pl.Series, column: Column, rng: np.random.Generator, least: int = 0) -> Ints:
    """Codes of the column's known values. Where there is a choice, it is among those that `least` rows have."""
    distinct, sizes = cells.unique().sort(), np.bincount(column.codes + 1)[1:]
    choices = members(distinct.to_list(), column, ground.hierarchies.get(column.name))
    if None in choices:
        raise InputError(
            f"{quoted(distinct[choices.index(None)])} in {quoted(column.name)} stands for none of its values."
        )
    lists = [
        [c for c in some if sizes[c] >= least] or [-1] if len(some) > 1 else some
        for some in map(list, filter(None, choices))
    ]
    counts, which = np.array(list(map(len, lists))), cells.replace_strict(distinct, range(len(distinct))).to_numpy()
    return np.asarray(np.concatenate(lists)[(counts.cumsum() - counts)[which] + rng.integers(counts[which])])


def decodings(ground: Ground, cells: Texts, purpose: str) -> list[Dataset]:
    """In the terms of the original's dataset, with a row for each of the release's. A label of -1 is a gap."""
    data, rng, found = ground.hiding.source.data, np.random.default_rng(ground.plan.seed_for(purpose)), list[Dataset]()
    for _ in range(_DRAWS):
        columns = []
        for name in [*(feature.name for feature in data.features), ground.target]:
            column = ground.table.column(name)
            feature, values = table_column(ground.table, name, name == ground.target)
            if feature.kind != "category":
                columns.append(_middles(cells[name], column))
            else:
                by_code = np.full(len(column.known) + 1, np.nan)
                by_code[column.codes] = values
                columns.append(by_code[_codes(ground, cells[name], column, rng)])
        decoded = Dataset(
            data.features, np.array(columns[:-1]), data.classes, np.nan_to_num(columns[-1], nan=-1).astype(np.int64)
        )
        if found and np.array_equal(decoded.values, found[0].values, equal_nan=True):
            break
        found.append(decoded)
    return found


def _codes(ground: Ground, cells: pl.Series, column: Column, rng: np.random.Generator) -> Ints:
    if not column.is_ordered:
        return _drawn(ground, cells, column, rng)
    middles = _middles(cells, column)
    nearest = column.known.to_physical().to_numpy().searchsorted(middles).clip(max=len(column.known) - 1)
    return np.where(np.isnan(middles), -1, nearest)


def rules_left(ground: Ground, decoded: list[Dataset]) -> list[Standing]:
    """The worst of each secret, over the decodings."""
    labelled = [one.subset(np.flatnonzero(one.labels >= 0)) for one in decoded]
    return standings_in([(one, ground.hiding.source.data.values) for one in labelled], labelled, ground.hiding.goal)[0]


def plain_rows(ground: Ground, cells: Texts) -> pl.DataFrame:
    """The features as numbers, dates and categories, and the target: what the shared model learns from."""
    rng, columns = np.random.default_rng(ground.plan.seed_for("model rows")), {}
    for column in map(ground.table.column, ground.features):
        if not column.is_ordered:  # a value that the groups hide must not turn up in the model
            codes = _drawn(ground, cells[column.name], column, rng, ground.plan["anonymize"].get("k", 0))
            columns[column.name] = pick(column.known, codes)
        else:
            numbers = pl.Series(_middles(cells[column.name], column), nan_to_null=True)
            columns[column.name] = (
                numbers.cast(pl.Int64).cast(pl.Datetime("us")) if column.kind is Kind.DATE else numbers
            )
    return pl.DataFrame(columns | {ground.target: _labels(ground, cells[ground.target])})


def _labels(ground: Ground, cells: pl.Series) -> pl.Series:
    column = ground.table.column(ground.target)
    return pick(column.spell(column.known), _codes(ground, cells, column, np.random.default_rng(0)))
