"""Count the people of the population that published cells could stand for. It reads the cells as a recipient would."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints, Mask
from reticent.people.checks.cells import judge, plain_values
from reticent.people.measures.exposure import Exposure
from reticent.people.surveys.design import first_places
from reticent.people.surveys.population import Population
from reticent.people.task import Task
from reticent.tables.column import Column, places_in


@dataclass(frozen=True)
class CoveredShares:
    by_group: Floats  # its people over those of the population that its cells cover
    by_kind: Floats  # the sum of that over the groups that cover it


@dataclass(frozen=True)
class _Spans:
    """One column. A cell covers the kinds whose place lies in one of its spans, ends included."""

    places: Floats  # of each kind
    order: Ints  # the kinds, by their place
    cell_of: Ints  # for each group
    spans: list[Floats]  # for each cell, the rising lower ends and then the upper ones
    reach: Ints  # for each cell, how many kinds it covers

    def kinds_in(self, group: int) -> Ints:
        lows, highs = self.spans[self.cell_of[group]]
        starts = self.places.searchsorted(lows, sorter=self.order)
        ends = self.places.searchsorted(highs, "right", sorter=self.order)
        return np.concatenate([self.order[:0], *(self.order[a:b] for a, b in zip(starts, ends, strict=True))])

    def covers(self, group: int, kinds: Ints) -> Mask:
        lows, highs = self.spans[self.cell_of[group]]
        places = self.places[kinds]
        return np.asarray(lows.searchsorted(places, "right") > highs.searchsorted(places))


_EVERYTHING = np.array([[-np.inf], [np.inf]])


def presence_in(task: Task, cells: Mapping[str, pl.Series], released: Exposure) -> CoveredShares:
    population, firsts = task.population, first_places(released.groups)
    columns = [
        _spans(task, task.table.column(name), cells[name].gather(firsts), population) for name in task.roles.quasi
    ]
    narrowest_first = np.argsort([column.reach[column.cell_of] for column in columns], axis=0).T
    by_group, by_kind = np.zeros(len(firsts)), np.zeros(len(population.counts))
    for group, (first, *others) in enumerate(narrowest_first.tolist()):
        kinds = columns[first].kinds_in(group)
        for other in others:
            kinds = kinds[columns[other].covers(group, kinds)]
        size = released.sizes[group]
        by_group[group] = size / max(population.counts[kinds].sum(), size)
        by_kind[kinds] += by_group[group]
    return CoveredShares(by_group, by_kind)


def _spans(task: Task, column: Column, cells: pl.Series, population: Population) -> _Spans:
    distinct = cells.unique()
    values, is_plain = plain_values(distinct, column)
    if column.name in population.places and not task.form.is_ordinary:
        places = np.nan_to_num(population.places[column.name], nan=np.inf)
        ends = judge(distinct, np.arange(len(distinct)), np.zeros(len(distinct), np.int64), column, None).pairs
        ends = distinct.to_frame("cell").join(ends, on="cell", how="left", maintain_order="left")
        spans = list(ends.select(pl.col("low", "high").cast(pl.Float64).fill_null(np.inf)).to_numpy()[:, :, None])
    else:
        places = population.codes[column.name].astype(np.float64)
        codes = np.where(is_plain, column.codes_of(distinct), np.inf)
        covered = [np.array([code]) for code in codes]
        if not task.form.is_ordinary:
            for cell in (~is_plain | distinct.str.contains(r"^[\\{]")).arg_true():
                covered[cell] = _codes_covered(task, column, distinct[cell])
        spans = [np.stack([each, each]).astype(np.float64) for each in covered]
    if task.suppresses or not task.form.is_ordinary:
        for cell in (values.is_null() if task.suppresses else distinct == "*").arg_true():
            spans[cell] = _EVERYTHING
    order = np.argsort(places)
    ranked = places[order]
    reach = np.array([(ranked.searchsorted(highs, "right") - ranked.searchsorted(lows)).sum() for lows, highs in spans])
    return _Spans(places, order, places_in(distinct, cells), spans, reach)


def _codes_covered(task: Task, column: Column, cell: str) -> Ints:
    """A label is taken to cover only the values that the sample has, which can only overstate presence."""
    every = np.arange(len(column.known))
    pairs = judge(pl.Series([cell]), np.zeros_like(every), every, column, task.hierarchies.get(column.name)).pairs
    return np.flatnonzero(column.known.is_in(pairs.filter("true")["value"].implode()))
