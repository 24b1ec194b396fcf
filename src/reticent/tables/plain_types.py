"""Turn the Arrow types that Polars stores but can't work with into ones that it can, with the same meaning."""

import json
import re
from typing import Any

import polars as pl

from reticent.core import InputError, Message
from reticent.tables.nested import inner_types, retyped
from reticent.tables.texts import as_text

_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # of the years 1 to 9999, from 1970
_TICKS_A_DAY = {"ms": 86_400_000, "us": 86_400_000_000, "ns": 86_400_000_000_000}
_MICROSECONDS = {"h": 3_600_000_000, "min": 60_000_000, "t": 60_000_000, "s": 1_000_000}
_WEEK_ENDS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"]
_BRACKETS = {"left": ("[", ")"), "right": ("(", "]"), "both": ("[", "]"), "neither": ("(", ")")}


def with_plain_types(frame: pl.DataFrame, subject: str, edition: int) -> tuple[pl.DataFrame, list[Message]]:
    """Also gives a warning for each column that changed."""
    columns, warnings = {}, []
    for name, stored in zip(frame.columns, frame.iter_columns(), strict=True):
        try:
            columns[name], change = _plain(stored.alias("cells"), name, edition)
        except (ValueError, OverflowError, KeyError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
            raise InputError("unreadable_column_type", column=name, table=subject, dtype=str(stored.dtype)) from None
        if change:
            warnings.append(change)
    return pl.DataFrame(columns) if warnings else frame, warnings


def _plain(cells: pl.Series, name: str, edition: int) -> tuple[pl.Series, Message | None]:
    dtype = cells.dtype
    if isinstance(dtype, pl.BaseExtension):
        stored = cells.ext.storage()
        if dtype.ext_name() == "pandas.period":
            frequency = json.loads(dtype.ext_metadata() or "")["freq"]
            return _periods(stored, frequency), Message("read_as_text", column=name, what="periods")
        if dtype.ext_name() == "pandas.interval":
            closed = json.loads(dtype.ext_metadata() or "")["closed"]
            return _intervals(stored, closed), Message("read_as_text", column=name, what="intervals")
        return _plain(stored, name, edition)[0], Message("type_read_as_stored", column=name, dtype=dtype.ext_name())
    change = None
    if any(map(_has_fixed_zone, inner_types(dtype))):
        cells, change = cells.cast(retyped(cells, _in_utc)), Message("fixed_zone_moved_to_utc", column=name)
    if dtype.is_nested():
        if any(inner.is_temporal() or isinstance(inner, pl.BaseExtension) for inner in inner_types(dtype)):
            as_text(cells)  # if that fails, it does so here, where the column can be named
    elif dtype == pl.Date or isinstance(dtype, pl.Datetime):
        infinite = is_infinite(cells)
        finite = cells.to_physical().set(infinite, None)
        days = finite // _TICKS_A_DAY[dtype.time_unit] if isinstance(dtype, pl.Datetime) else finite
        if not days.is_between(_FIRST_DAY, _LAST_DAY).all():
            raise ValueError("a date outside the years 1 to 9999")
        if infinite.any():
            text = as_text(finite.cast(cells.dtype)).replace("", None).set(infinite, "infinity")
            text = text.set(infinite & (cells.to_physical() < 0), "-infinity")
            return text, Message("infinite_dates", column=name)
    elif dtype == pl.Binary and edition > 1 and cells.count() and _is_json(cells):
        return cells.cast(pl.String), Message("read_as_text", column=name, what="JSON")
    return cells, change


def is_infinite(times: pl.Series) -> pl.Series:
    """Databases store an infinite date as the largest or the smallest number of its type."""
    largest = 2**31 - 1 if times.dtype == pl.Date else 2**63 - 1
    return ~times.to_physical().is_between(-largest + 1, largest - 1).fill_null(True)


def _has_fixed_zone(dtype: Any) -> bool:
    return isinstance(dtype, pl.Datetime) and bool(re.match("(?:UTC)?[+-]", dtype.time_zone or ""))


def _in_utc(cells: pl.Series) -> Any:
    dtype = cells.dtype
    return pl.Datetime(dtype.time_unit, "UTC") if isinstance(dtype, pl.Datetime) and _has_fixed_zone(dtype) else dtype


def _is_json(cells: pl.Series) -> bool:
    if not (cells.bin.starts_with(b"{") | cells.bin.starts_with(b"[")).all():
        return False
    try:
        for cell in cells.drop_nulls().unique():
            json.loads(cell.decode())
    except (ValueError, RecursionError):
        return False
    return True


def _periods(ordinals: pl.Series, frequency: str) -> pl.Series:
    """pandas counts periods from 1970. Years, quarters and months get its spelling, and shorter ones their start."""
    unit, _, anchor = frequency.lstrip("0123456789").lower().partition("-")
    if unit in ("y", "a"):
        return (ordinals + 1970).cast(pl.String)
    if unit == "q":
        return (ordinals // 4 + 1970).cast(pl.String) + "Q" + (ordinals % 4 + 1).cast(pl.String)
    if unit == "m":
        return (ordinals // 12 + 1970).cast(pl.String) + "-" + (ordinals % 12 + 1).cast(pl.String).str.zfill(2)
    if unit == "w":
        starts = (7 * ordinals - 10 + _WEEK_ENDS.index(anchor)).cast(pl.Date)
    elif unit == "d":
        starts = ordinals.cast(pl.Date)
    else:
        starts = (ordinals * _MICROSECONDS[unit]).cast(pl.Datetime("us"))
    return as_text(starts).replace("", None)


def _intervals(ends: pl.Series, closed: str) -> pl.Series:
    opening, closing = _BRACKETS[closed]
    left, right = (as_text(ends.struct.field(side)).replace("", None) for side in ("left", "right"))
    return opening + left + ", " + right + closing
