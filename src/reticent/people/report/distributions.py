"""A quasi-identifier's distribution before and after, as a chart."""

import numpy as np
import polars as pl

from reticent.core.findings import Chart
from reticent.people.checks.cells import Verdicts, plain_values
from reticent.tables.column import Column
from reticent.tables.options import Kind

_BINS = 14
_CATEGORIES, _MOST_BANDS = 7, 20


def distribution(column: Column, shown: Verdicts, k: int, is_ordinary: bool) -> Chart:
    pairs = shown.pairs
    if column.is_ordered and len(column.known):
        labels, before, after = _binned(column, pairs)
    else:
        labels, before, after = _by_category(column, pairs, k, is_ordinary)
    hidden = (pairs["cell"] == "*").to_numpy() & (not is_ordinary)
    before = np.where(pairs["value"].is_null().to_numpy(), len(labels), before)
    after = np.where(hidden, len(labels) + 1, np.where(after < 0, len(labels), after))
    every, rows = [*labels, "gap", "*" if column.is_ordered else "(hidden as *)"], pairs["rows"].to_numpy()
    shares = [np.bincount(places, rows, len(every)) / rows.sum() for places in (before, after)]
    used = [i for i in range(len(every)) if shares[0][i] or shares[1][i] or (column.is_ordered and i < len(labels))]
    series = {"Before": shares[0][used].tolist(), "After": shares[1][used].tolist()}
    if column.is_ordered:
        return Chart(column.name, [every[i] for i in used], series, "columns", "From this value up to the next")
    return Chart(column.name, [every[i] for i in used], series)


def _binned(column: Column, pairs: pl.DataFrame) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The labels of the bins, and each pair's bin before and after; -1 for none."""
    known = column.known.to_physical().to_numpy()
    if len(known) <= _BINS:
        starts, labels = known, column.spell(column.known).to_list()
    elif column.kind is Kind.DATE:
        starts = np.linspace(known[0], known[-1], _BINS, endpoint=False)
        days = (known[-1] - known[0]) / 86_400e6
        layout = "%Y" if days > 366 * _BINS else "%Y-%m" if days > 31 * _BINS else "%Y-%m-%d"
        labels = pl.Series(starts.astype(np.int64)).cast(pl.Datetime("us")).dt.to_string(layout).to_list()
    else:
        rough = known[-1] / _BINS - known[0] / _BINS
        step = next(s for s in 10.0 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if s >= rough)
        starts = np.arange(np.floor(known[0] / step), np.floor(known[-1] / step) + 1) * step
        labels = [f"{start:.10g}" for start in starts]

    def bins(values: pl.Series) -> np.ndarray:
        places = np.searchsorted(starts, values.fill_null(0).to_numpy(), side="right") - 1
        return np.where(values.is_null().to_numpy(), -1, np.maximum(places, 0))

    return labels, bins(pairs["value"].to_physical()), bins(pairs["low"] / 2 + pairs["high"] / 2)


def _by_category(
    column: Column, pairs: pl.DataFrame, k: int, is_ordinary: bool
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The same for categories. A value that fewer than k rows hold is not named, unless it is a band."""
    counts = pairs.drop_nulls("value").group_by("value").agg(pl.col("rows").sum()).filter(pl.col("rows") >= k)
    common = counts.sort("rows", "value", descending=[True, False])["value"].head(_CATEGORIES).to_list()
    if column.is_banded and len(column.known) <= _MOST_BANDS:
        common = column.known.to_list()
    place = {None: -1} | {value: place for place, value in enumerate(common)}
    before = np.array([place.get(value, len(common)) for value in pairs["value"]])
    if is_ordinary:
        after = np.array([place.get(value, len(common)) for value in plain_values(pairs["cell"], column)[0]])
    else:
        after = np.where((pairs["cost"] == 0).to_numpy(), before, len(common) + 1)
    return [*map(str, common), "(other values)", "(labels or sets)"], before, after
