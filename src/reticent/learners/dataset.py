"""Rows as the tree learners see them: one number a cell, with what those numbers stand for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
from reticent.learners.kernels.arrays import LEAST_GAP, Columns
from reticent.learners.rule_text import plain_number
from reticent.tables.options import Kind
from reticent.tables.table import Table

_FEW_VALUES = 128  # up to here, counting into bins is faster than keeping a sorted list
_DAY = 86_400_000_000


@dataclass(frozen=True)
class Feature:
    """A date is held as microseconds since 1970, and a category as its place in `values`."""

    name: str
    kind: Literal["number", "date", "category"]
    values: tuple[str, ...] = ()
    is_daily: bool = False  # a date with no times of day

    def bound(self, threshold: float) -> int | float | str:
        """A threshold as a rule gives it."""
        if self.kind == "number":
            return plain_number(float(threshold))
        moment = np.datetime64(int(threshold), "us").item()
        return str(moment.isoformat().removesuffix("T00:00:00"))

    def between(self, low: float, high: float, near: float | None = None) -> float:
        """A threshold from `low` to just below `high`: the midpoint or `near`, without rounding noise."""
        middle = low / 2 + high / 2 if near is None else near
        if self.kind == "date":
            choices = [middle // unit * unit for unit in (_DAY if self.is_daily else 1e6, 1)]
        else:
            choices = [float(f"{middle:.{digits}g}") for digits in ((12, 15) if near is None else (6, 7, 9, 12))]
        return next((choice for choice in choices if low <= choice < high), low)


def microseconds(date: str) -> float:
    return float(np.datetime64(date, "us").astype(np.int64))


@dataclass(frozen=True)
class Dataset:
    features: tuple[Feature, ...]
    values: Floats  # a row for each feature; NaN for a gap
    classes: tuple[str, ...]  # in the order that settles ties
    labels: Ints

    def __len__(self) -> int:
        return len(self.labels)

    def subset(self, rows: Ints) -> "Dataset":
        return replace(self, values=np.ascontiguousarray(self.values[:, rows]), labels=self.labels[rows])

    @cached_property
    def has_gaps(self) -> np.ndarray:
        return np.asarray(np.isnan(self.values).any(axis=1))

    @cached_property
    def columns(self) -> Columns:
        count, width = len(self), len(self.features)
        codes, levels, ordered = np.empty((width, count), np.int32), [], list[Ints]()
        sizes, lists = np.zeros(width, np.int64), np.full(width, -1)
        for place, (feature, values) in enumerate(zip(self.features, self.values, strict=True)):
            if feature.kind == "category":
                codes[place] = np.nan_to_num(values, nan=-1) if self.has_gaps[place] else values
                levels.append(np.empty(0))
            else:
                codes[place], distinct = _ranks(values)
                levels.append(distinct)
            sizes[place] = len(feature.values) + len(levels[-1])
            if sizes[place] > _FEW_VALUES:
                lists[place] = len(ordered)
                ordered.append(np.sort(codes[place].astype(np.int64) << 32 | np.arange(count)))
        lengths = np.array([len(each) for each in levels])
        few = lists < 0
        first_slots = np.cumsum((sizes + 1) * few) - sizes
        return Columns(
            codes=codes,
            classes=self.labels.astype(np.int32),
            sizes=sizes,
            is_ordered=np.array([feature.kind != "category" for feature in self.features]),
            levels=np.concatenate(levels),
            starts=np.cumsum(lengths) - lengths,
            lists=lists,
            ordered=np.array(ordered, np.int64).reshape(len(ordered), count),
            first_slots=first_slots,
            slots=(codes[few] + first_slots[few, None].astype(np.int32)).T.astype(np.uint32, order="C"),
            has_near_levels=np.array([(each[:-1] + LEAST_GAP >= each[1:]).any() for each in levels]),
        )

    def level(self, column: int, code: int) -> float:
        return float(self.columns.levels[self.columns.starts[column] + code])


def _ranks(values: Floats) -> tuple[Ints, Floats]:
    """Each value's place among the distinct ones, and those."""
    low, high = values.min(), values.max()
    if high - low < len(values) and ((whole := (values - low).astype(np.int64)) + low == values).all():
        is_present = np.bincount(whole) > 0
        return (np.cumsum(is_present) - 1)[whole], np.flatnonzero(is_present) + low
    distinct, ranks = np.unique(values, return_inverse=True)
    if np.isnan(distinct[-1]):
        return np.where(ranks == len(distinct) - 1, -1, ranks), distinct[:-1]
    return ranks, distinct


def table_column(table: Table, name: str, as_category: bool = False) -> tuple[Feature, Floats]:
    """A category has the values that its file or frame declares, used or not, in that order. Else they are sorted."""
    column, declared = table.column(name).settled(), _declared_values(table, name)
    if column.kind is Kind.NUMBER and not as_category and not declared:
        return Feature(name, "number"), column.values.cast(pl.Float64).to_numpy()
    if column.kind is Kind.DATE and not as_category and not declared:
        moments = column.values.dt.epoch("us").cast(pl.Float64).to_numpy()
        return Feature(name, "date", is_daily=column.precision == "day"), moments
    present = column.spell(column.known).to_list()
    places = {value: place for place, value in enumerate(dict.fromkeys([*declared, *present]))}
    codes = np.array([*map(places.__getitem__, present), np.nan], np.float64)[column.codes]
    return Feature(name, "category", tuple(places)), codes


def _declared_values(table: Table, name: str) -> Sequence[str]:
    if table.reading.kinds.get(name) in (Kind.NUMBER, Kind.DATE):
        return ()
    if table.pandas is not None and hasattr(table.pandas.series[name], "cat"):
        return [str(value).strip() for value in table.pandas.series[name].cat.categories]
    if isinstance(dtype := table.cells(name).dtype, pl.Enum):
        return dtype.categories.to_list()
    return () if table.column(name).is_ordered else table.column(name).order


def from_table(table: Table, features: Sequence[str], target: str) -> Dataset:
    """Of the rows that have a label."""
    outcome, labels = table_column(table, target, as_category=True)
    described, values = zip(*(table_column(table, name) for name in features), strict=True)
    data = Dataset(described, np.array(values), outcome.values, np.nan_to_num(labels, nan=-1).astype(np.int64))
    return data.subset(np.flatnonzero(data.labels >= 0)) if data.labels.min() < 0 else data
