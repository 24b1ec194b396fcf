"""Widen the cells that spell out a unique person's quasi-identifiers.

A group that varies in one column alone shows its members in full: each end of its range, or each member of its set,
goes with the plain cells beside it. Such an end is moved outward by a random step, to a value that is no unique
person's. Beside such a set, a plain number becomes a range. Where neither can be done, the cell becomes a star.
"""

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints, Mask
from reticent.people.generalisation.cells import Groups
from reticent.people.measures.exposure import Exposure, combine
from reticent.people.task import Task
from reticent.tables.cells import ANY, range_cells
from reticent.tables.column import Column
from reticent.tables.decoding import ends
from reticent.tables.options import Kind

_LEAST_REACH, _MOST_TRIES = 3, 30  # the first in steps
_DAY = 86_400e6


def widened(task: Task, groups: Groups, cells: dict[str, pl.Series], rng: np.random.Generator) -> dict[str, pl.Series]:
    """`cells` has each quasi-identifier's cell for each group."""
    columns, cells = list(map(task.table.column, task.roles.quasi)), dict(cells)
    combinations = combine(column.codes for column in columns)
    is_alone = Exposure(combinations, task.owners).sizes[combinations] == 1
    extremes = {column.name: groups.extremes(column.codes) for column in columns}
    varies_once = sum(low != high for low, high in extremes.values()) == 1

    def have_loner(is_named: Mask) -> Mask:
        return np.bincount(groups.labels, is_alone & is_named) > 0

    for column in columns:
        name, (low, high) = column.name, extremes[column.name]
        is_open = varies_once & (low != high) & (low >= 0)
        if column.is_ordered:
            sides = [is_open & have_loner(column.codes == end[groups.labels]) for end in (low, high)]
            cells[name] = _moved(column, cells[name], sides, _Loners(column, columns, groups, is_alone), rng)
        elif name not in task.hierarchies:
            is_left = is_open & have_loner(is_alone)
            for other in sorted((c for c in columns if c.is_ordered), key=lambda c: -len(c.known)):
                is_chosen = is_left & (extremes[other.name][0] >= 0)
                cells[other.name] = _moved(other, cells[other.name], [is_chosen, is_chosen], None, rng)
                is_left &= ~is_chosen
            cells[name] = cells[name].set(pl.Series(is_left), ANY)
    return cells


class _Loners:
    """The values that unique people have in one column, beside each combination of the others."""

    def __init__(self, column: Column, columns: list[Column], groups: Groups, is_alone: Mask) -> None:
        others = combine([np.zeros_like(column.codes), *(other.codes for other in columns if other is not column)])
        self.keys = pl.Series(groups.extremes(others)[0]).cast(pl.String) + " "
        rows = np.flatnonzero(is_alone & (column.codes >= 0))
        self.taken = (
            pl.Series(others[rows]).cast(pl.String) + " " + column.spell(column.values.gather(rows))
        ).implode()

    def have(self, groups: Ints, texts: pl.Series) -> Mask:
        return (self.keys.gather(groups) + texts).is_in(self.taken).to_numpy()


def _moved(
    column: Column, cells: pl.Series, sides: list[Mask], loners: _Loners | None, rng: np.random.Generator
) -> pl.Series:
    """`sides` says of each group whether its lower end must move, and its upper one. No end passes below zero."""
    chosen = np.flatnonzero(sides[0] | sides[1])
    if not len(chosen):
        return cells
    step, bounds = _step(column), ends(cells.gather(chosen), column)
    reach = np.maximum(_LEAST_REACH, (bounds[1] / 2 - bounds[0] / 2) / step)
    floor = 0.0 if column.kind is Kind.NUMBER and column.known[0] >= 0 else -np.inf
    texts, is_stuck = [], np.zeros(len(chosen), bool)
    for bound, side, direction in zip(bounds, sides, (-1, 1), strict=True):
        steps = np.where(side[chosen], np.floor(rng.random(len(chosen)) * reach) + 1, 0)
        for tries in range(_MOST_TRIES):
            moved = np.maximum(bound + direction * steps * step, floor)
            text = _spelt(column, moved, bound)
            is_taken = side[chosen] & (loners.have(chosen, text) if loners else False)
            if not is_taken.any():
                break
            is_crowded = tries == _MOST_TRIES // 2 and column.kind is Kind.NUMBER  # so leave the grid
            steps += is_taken * (0.5 if is_crowded else 1)
        texts.append(text)
        is_stuck |= is_taken | ~np.isfinite(moved)
    return cells.scatter(chosen, range_cells(*texts).set(pl.Series(is_stuck), ANY))


def _step(column: Column) -> float:
    """Ends stay on the column's own grid, or those that were moved would stand out."""
    values = column.known.to_physical().cast(pl.Float64).to_numpy()
    least = float(np.diff(values).min()) if len(values) > 1 else 1.0
    if column.kind is Kind.DATE:
        return {"month": 31 * _DAY, "day": _DAY}.get(column.precision, max(least, 1e6))
    return float(f"{least:.6g}")


def _spelt(column: Column, moved: Floats, bounds: Floats) -> pl.Series:
    if column.kind is Kind.DATE:
        return column.spell(pl.Series(moved).cast(pl.Int64).cast(column.known.dtype))
    rounded = pl.Series(moved).round_sig_figs(14).to_numpy()  # so that 0.1 + 0.2 is 0.3
    is_sound = (moved != bounds) & (np.sign(rounded - bounds) == np.sign(moved - bounds))
    return column.spell(pl.Series(np.where(is_sound, rounded, moved)))
