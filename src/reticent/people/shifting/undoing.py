"""Refuse the columns that give a shift back: another date, a part of the true date, or an age that counts from one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core import InputError
from reticent.core.arrays import Floats, Ints
from reticent.people.measures.relations import determines, least_surprise_among
from reticent.people.options import ShiftSection
from reticent.people.shifting.moving import DatedTable, is_birth_date
from reticent.tables.column import Column, pick
from reticent.tables.options import Kind

_MOST_ROWS, _LEAST_ROWS = 3000, 8
_UNITS = [sign * days for days in (1, 7, 30, 30.4375, 365.25) for sign in (1, -1)]  # of an age, or of a time left
_NEAR = 31  # days


@dataclass(frozen=True)
class _Sampled:
    """Some rows of a column. Its name says its table too, where there are several."""

    name: str
    column: Column
    rows: Ints

    @property
    def values(self) -> pl.Series:
        return pick(self.column.known, self.column.codes[self.rows])

    @property
    def numbers(self) -> Floats:
        """Dates are days from 1970."""
        values = self.values
        if self.column.kind is Kind.DATE:
            values = values.dt.date().to_physical()
        return values.cast(pl.Float64).to_numpy()


def refuse_undoing_columns(tables: Sequence[DatedTable], options: ShiftSection) -> None:
    for each in tables:
        for column in map(each.table.column, each.shown):
            is_exact = column.kind is Kind.DATE and column.name not in each.years_only and len(column.known) > 1
            if is_exact and not is_birth_date(column):
                raise InputError("unshifted_date", column=column.name, table=each.table.origin.name)
    for each in tables:
        for rows in _samples(each):
            sources = [(each, rows)]
            if each is not tables[0]:  # a recipient joins each event with its person
                sources.append((tables[0], each.people[rows]))
            shifted, shown = list[_Sampled](), list[_Sampled]()
            for source, some in sources:
                where = f" of {source.table.origin.name}" if len(tables) > 1 else ""
                for names, found in ((source.shifted, shifted), (source.shown, shown)):
                    found += [_Sampled(f"'{name}'{where}", source.table.column(name), some) for name in names]
            years_only = {name for source, _ in sources for name in source.years_only}
            shifted = [dates for dates in shifted if len(dates.column.known)]
            _refuse_ages(shifted, [one for one in shown if one.column.name not in years_only])
            if len(np.unique(each.people[rows])) == len(rows):
                _refuse_calendar_parts(shifted, shown, options)


def _samples(each: DatedTable) -> Iterator[Ints]:
    """Rows from all over, a row for each person, and each person's first date, which a baseline's age goes with."""
    rows = pl.DataFrame({"row": np.arange(len(each.people)), "person": each.people}).filter(pl.col("person") >= 0)
    samples = [rows["row"]]
    if rows["person"].n_unique() < rows.height:
        rows = rows.filter(pl.col("person") % -(-(int(each.people.max()) + 1) // _MOST_ROWS) == 0)
        samples.append(rows.unique("person", keep="last")["row"].sort())
        for name in each.shifted:
            dated = rows.with_columns(code=each.table.column(name).codes[rows["row"].to_numpy()])
            samples.append(dated.filter(pl.col("code") >= 0).sort("code", "row").unique("person", keep="first")["row"])
    yield from (some.sort().gather_every(-(-len(some) // _MOST_ROWS)).to_numpy() for some in samples if len(some))


def _refuse_ages(shifted: list[_Sampled], shown: list[_Sampled]) -> None:
    """An age, or a count of days, is harmless between two shifted dates. From any other day it gives the true date."""
    dates = {one.name: one.numbers for one in shifted}
    births = {one.name: one.numbers for one in shown if is_birth_date(one.column)}
    for age in (one for one in shown if one.column.kind is Kind.NUMBER and len(one.column.known) > 2):
        numbers = age.numbers
        for name, days in dates.items():
            for birth in (birth for birth, born in births.items() if _measures(numbers, days - born)):
                raise InputError("age_and_birth_undo_shift", age=age.name, birth=birth, shifted=name)
            if _measures(numbers, days) and not any(_measures(numbers, days - other) for other in dates.values()):
                raise InputError("column_undoes_shift", column=age.name, shifted=name)


def _measures(numbers: Floats, days: Floats) -> bool:
    """Whether the numbers give those days to within their own unit, for nine rows in ten."""
    known = ~np.isnan(numbers + days)
    if known.sum() < _LEAST_ROWS:
        return False
    numbers, days = numbers[known], days[known]
    spread = _spread(days)
    allowed = {unit: max(abs(unit) + 3, _NEAR) for unit in _UNITS}
    return any(spread > 2 * most and _spread(days - unit * numbers) <= most for unit, most in allowed.items())


def _spread(values: Floats) -> float:
    ends = len(values) // 20
    ordered = np.partition(values, [ends, -ends - 1])
    return float(ordered[-ends - 1] - ordered[ends])


def _refuse_calendar_parts(shifted: list[_Sampled], shown: list[_Sampled], options: ShiftSection) -> None:
    """The sample has a row for each person, since one person's rows agree with each other in any case."""
    least_surprise = least_surprise_among(3 * len(shifted) * len(shown))
    for dates in shifted:
        when = dates.values.dt
        parts = [when.year().cast(pl.Int64) * 12 + when.month(), when.day()]
        if not options.whole_weeks:
            parts.append(when.weekday())
        for other in shown:
            values, codes = other.values, other.column.codes[other.rows]
            if other.column.kind is Kind.DATE:
                is_part = not is_birth_date(other.column) and _are_equal(values.dt.year(), when.year())
            else:
                is_number = other.column.kind is Kind.NUMBER
                is_part = is_number and (_are_equal(values, when.year()) or _are_equal(values, when.month()))
            if not is_part and len(other.column.known) > 2:
                part_codes = (part.cast(pl.Int64).fill_null(-1).to_numpy() for part in parts)
                is_part = any(determines(part, codes, least_surprise) for part in part_codes)
            if is_part:
                raise InputError("column_undoes_shift", column=other.name, shifted=dates.name)


def _are_equal(values: pl.Series, part: pl.Series) -> bool:
    same = (values == part).drop_nulls()
    return len(same) >= _LEAST_ROWS and same.sum() >= 0.9 * len(same) and part.drop_nulls().n_unique() > 1
