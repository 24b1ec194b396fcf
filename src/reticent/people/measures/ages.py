"""Whether a number counts the time between two dates, as an age does, and what it then gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
from reticent.tables import names
from reticent.tables.column import Column, pick
from reticent.tables.options import Kind

LEAST_ROWS, YEAR = 8, 365.25
_DAYS_IN_A_UNIT = (1, 7, 30, YEAR / 12, YEAR, *(1 / 86_400 / 1000**power for power in range(4)), 1 / 1440, 1 / 24)
_NEAR = 31  # days
_MOST_DATES = 8
_AGE = names.vocabulary("age ages alter edad leeftijd")


@dataclass(frozen=True)
class SampledColumn:
    """Some rows of a column. Those of several tables can stand side by side."""

    column: Column
    rows: Ints
    label: str = ""  # for messages

    @property
    def codes(self) -> Ints:
        return self.column.codes[self.rows]

    @property
    def values(self) -> pl.Series:
        return pick(self.column.known, self.codes)

    @cached_property
    def numbers(self) -> Floats:
        """Dates are days from 1970, and a gap is NaN."""
        values = self.values.dt.date().to_physical() if self.column.kind is Kind.DATE else self.values
        return values.cast(pl.Float64).to_numpy()


def is_named_like_an_age(name: str) -> bool:
    return bool(names.words(name) & _AGE)


def counts_days(numbers: Floats, days: Floats, slack: float = 0) -> bool:
    """Whether the numbers give those days, to within their own unit and `slack` days, for nine rows in ten."""
    known = np.isfinite(numbers + days)
    if known.sum() < LEAST_ROWS:
        return False
    numbers, days = numbers[known], days[known]
    spread, own = _spread(days), _spread(numbers)
    for unit in (unit for unit in _DAYS_IN_A_UNIT if spread / 3 < unit * own < 3 * spread):
        most = max(unit + 3, _NEAR) + slack
        if spread > 2 * most and min(_spread(days - unit * numbers), _spread(days + unit * numbers)) <= most:
            return True
    return False


def _spread(values: Floats) -> float:
    ends = len(values) // 20
    ordered = np.partition(values, [ends, -ends - 1])
    return float(ordered[-ends - 1] - ordered[ends])


def ages_that_give_back(quasi: Sequence[SampledColumn], shown: Sequence[SampledColumn]) -> Iterator[tuple[str, str]]:
    """Pairs of a shown column and a quasi-identifier. An age at some date gives the birth, or the age at another."""
    dates = [each.numbers for each in shown if each.column.kind is Kind.DATE][:_MOST_DATES]
    numbers = [each for each in shown if each.column.kind is Kind.NUMBER and len(each.column.known) > 2]
    clocks = [later - earlier for later, earlier in permutations(dates, 2)]
    clocks += [each.numbers for each in numbers if names.words(each.column.name) & {"day", "days"}][:_MOST_DATES]
    for hidden in quasi:
        if hidden.column.kind is Kind.DATE:
            spans, slack = [days - hidden.numbers for days in dates], 0.0
        elif hidden.column.kind is Kind.NUMBER and is_named_like_an_age(hidden.column.name):
            spans, slack = [YEAR * hidden.numbers + clock for clock in clocks], YEAR
        else:
            continue
        for age in numbers:
            if any(counts_days(age.numbers, span, slack) for span in spans):
                yield age.column.name, hidden.column.name
