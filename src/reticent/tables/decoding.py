"""What a recipient can make of published cells: the ends of a range, and the values behind a set or a label."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl

from reticent.core.arrays import Floats
from reticent.tables.bands import MERGED
from reticent.tables.cells import ANY
from reticent.tables.column import Column
from reticent.tables.hierarchies import Hierarchy
from reticent.tables.interpret import GAPS, tidy
from reticent.tables.options import Kind
from reticent.tables.ranges import range_ends

_MEMBER = re.compile(r"(?:\\.|[^\\|])+", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_OTHERS_SEPARATOR = re.compile(r"\s*[,;|]\s*")


def ends(cells: pl.Series, column: Column, hierarchy: Hierarchy | None = None) -> tuple[Floats, Floats]:
    """For cells made from an ordered column: both ends, with dates in microseconds. NaN for any other cell."""
    distinct = cells.unique()
    is_own = distinct.is_in(column.lexicon["text"].implode())
    own = distinct.replace_strict(column.lexicon["text"], column.lexicon["value"].to_physical(), default=None)
    others, found = distinct.filter(~is_own), []
    labels, ranges = _label_ends(distinct, column, hierarchy), _range_ends(others, column)
    for side in (0, 1):
        parsed = _parsed(others.str.strip_chars(), column, is_upper=bool(side)).fill_null(ranges[side])
        numbers = labels[side].fill_null(own.cast(pl.Float64).scatter((~is_own).arg_true(), parsed))
        found.append(cells.replace_strict(distinct, numbers, return_dtype=pl.Float64).to_numpy(writable=True))
    return found[0], found[1]


def _range_ends(cells: pl.Series, column: Column) -> tuple[pl.Series, pl.Series]:
    """A range that is open at one side goes as far as the column's values do."""
    texts, known = range_ends(cells), column.known.to_physical().cast(pl.Float64)
    low, high = (_within(texts[side], texts[f"leaves_out_{side}"], column, side == "high") for side in ("low", "high"))
    is_read = (low.is_null() == texts["low"].is_null()) & (high.is_null() == texts["high"].is_null())
    if len(known):
        low, high = low.fill_null(high.clip(upper_bound=known[0])), high.fill_null(low.clip(lower_bound=known[-1]))
    is_wrong = ~is_read | (low > high).fill_null(True)
    return low.set(is_wrong, None), high.set(is_wrong, None)


def _within(text: pl.Series, is_left_out: pl.Series, column: Column, is_upper: bool) -> pl.Series:
    """A range's end, or where it leaves that out, the next value inside it."""
    beyond, inward = _parsed(text, column, not is_upper).to_numpy(), -1 if is_upper else 1
    if column.kind is Kind.DATE or is_whole(column):
        inside = (np.ceil(beyond) if is_upper else np.floor(beyond)) + inward
    else:
        inside = np.nextafter(beyond, inward * np.inf)
    return pl.Series(inside).fill_nan(None).zip_with(is_left_out, _parsed(text, column, is_upper))


def is_whole(column: Column) -> bool:
    return column.kind is Kind.NUMBER and bool((column.known % 1 == 0).all())


def _label_ends(cells: pl.Series, column: Column, hierarchy: Hierarchy | None) -> tuple[pl.Series, pl.Series]:
    """The least and the greatest value under a hierarchy's label. A label that is spelt as a value is that value."""
    lows: dict[str, float] = {}
    highs: dict[str, float] = {}
    if hierarchy:
        for text, value in zip(column.spell(column.known), column.known.to_physical(), strict=True):
            for label in hierarchy.paths[text][1:-1]:
                if label != ANY and label not in hierarchy.paths:
                    lows[label], highs[label] = lows.get(label, float(value)), float(value)
    low, high = (cells.replace_strict(side, default=None, return_dtype=pl.Float64) for side in (lows, highs))
    return low, high


def _parsed(text: pl.Series, column: Column, is_upper: bool) -> pl.Series:
    """A year or a month, as a house policy leaves them, stands for the whole of it."""
    if column.kind is Kind.NUMBER:
        return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    whole = text.str.strip_suffix("Z").str.replace(" ", "T").str.replace(r"^(\d{4})$", "$1-01")
    whole = whole.str.replace(r"^(\d+-\d+)$", "$1-01").str.replace(r"^([\d-]+)$", "${1}T00:00:00")
    moments = whole.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f", time_unit="us", strict=False)
    if is_upper:
        spans = text.str.len_chars().replace_strict({4: "1y", 7: "1mo"}, default="1us", return_dtype=pl.String)
        moments = moments.dt.offset_by(spans).dt.offset_by("-1us")
    return moments.to_physical().cast(pl.Float64)


def members(cells: Sequence[str], column: Column, hierarchy: Hierarchy | None) -> list[list[int] | None]:
    """For cells made from a category: the places in its known values. -1 is a gap, and None a text that names none."""
    known = column.known.to_list()
    place = {value: at for at, value in enumerate(known)}
    gaps = {*GAPS, *column.lexicon.filter(pl.col("value").is_null())["text"].str.strip_chars()}
    under: dict[str, list[int]] = {}
    for value in known:
        for label in dict.fromkeys(hierarchy.paths[value][1:]) if hierarchy else ():
            under.setdefault(label, []).append(place[value])

    in_order = sorted(known)

    def named(names: Iterable[str]) -> list[int]:
        return [at for name in names for at in ([place[name]] if name in place else under.get(name, ()))]

    def of(cell: str) -> list[int] | None:
        text = cell.removeprefix("\\")
        if cell == ANY:
            return list(range(len(known))) or [-1]
        is_set = cell.startswith("{") and cell.endswith("}")
        if is_set and (found := named(_ESCAPE.sub(r"\1", member) for member in _MEMBER.findall(cell[1:-1]))):
            return found
        for spelling in (cell, text, text.removeprefix("'")):
            if spelling in under or spelling in place:
                return sorted({*under.get(spelling, ()), place.get(spelling, -1)} - {-1})
        if text.endswith(ANY):
            first, end = (bisect_left(in_order, text.rstrip(ANY) + last) for last in ("", "\U0010ffff"))
            return sorted(named(in_order[first:end])) or None
        if text in gaps:
            return [-1]
        listed = _OTHERS_SEPARATOR.split(text.strip("{}[]"))  # as ARX and sdcMicro join categories
        return named(listed) if all(name in place for name in listed) else None

    texts = tidy(pl.Series(cells, dtype=pl.String)).to_list()
    if MERGED not in place and MERGED not in under and any(MERGED in text for text in texts):
        shown = {at for text in texts if text != ANY for at in of(text) or ()}
        under[MERGED] = [at for at in range(len(known)) if at not in shown] or [-1]
    return list(map(of, texts))
