"""Dates that are known only to the year or the month, in a column whose other dates are finer.

Such a date takes the middle of its period as its value, which is the best guess for a search or a model. A last
microsecond marks it, so that it never equals an exact date, and so that its period can be had back from the value.
"""

import polars as pl

_YEAR, _MONTH = "-07-01T12:00:00.000002", "-15T12:00:00.000001"


def middles(starts: pl.Series, is_year: pl.Series, is_month: pl.Series) -> pl.Series:
    """The values, given the first moment of each period."""
    spelt = starts.dt.to_string("%Y" + _YEAR).zip_with(is_year, starts.dt.to_string("%Y-%m" + _MONTH))
    marked = spelt.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us")
    return marked.zip_with(is_year | is_month, starts)


def known_to(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Which values are known only to the year, and which only to the month."""
    if not values.dt.microsecond().is_in([1, 2]).any():
        none = pl.repeat(False, len(values), eager=True)
        return none, none
    spelt = values.dt.to_string("%Y-%m-%dT%H:%M:%S%.6f").fill_null("")
    return spelt.str.ends_with(_YEAR), spelt.str.ends_with(_MONTH)


def first_and_last_days(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Of each value's period. An exact date is both."""
    is_year, is_month = known_to(values)
    first, last = values, values
    for is_partial, period in ((is_year, "1y"), (is_month, "1mo")):
        if is_partial.any():
            start = values.dt.truncate(period)
            first = start.zip_with(is_partial, first)
            last = start.dt.offset_by(period).dt.offset_by("-1d").zip_with(is_partial, last)
    return first, last
