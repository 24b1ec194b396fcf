"""What a recipient can make of published cells: the ends of a range, and the values behind a set or a label."""

import re
from collections.abc import Sequence

import polars as pl

from reticent.core.arrays import Floats
from reticent.tables.bands import MERGED, band_ends
from reticent.tables.cells import ANY
from reticent.tables.column import Column
from reticent.tables.hierarchies import Hierarchy
from reticent.tables.interpret import GAPS, tidy
from reticent.tables.options import Kind

_MEMBER = re.compile(r"(?:\\.|[^\\|])+", re.DOTALL)


def ends(cells: pl.Series, column: Column, hierarchy: Hierarchy | None = None) -> tuple[Floats, Floats]:
    """For cells made from an ordered column: both ends, with dates in microseconds. NaN for any other cell."""
    distinct = cells.unique()
    own = distinct.replace_strict(column.lexicon["text"], column.lexicon["value"].to_physical(), default=None)
    is_own = distinct.is_in(column.lexicon["text"].implode())
    parts = distinct.str.extract_groups(r"^\[([^ ]+), ([^ ]+)\]$").struct.unnest()
    labels, bands, found = _label_ends(distinct, column, hierarchy), _band_ends(distinct, column), []
    for place, side in enumerate(parts.iter_columns()):
        parsed = _parsed(side.fill_null(distinct.str.strip_chars()), column, is_upper=bool(place))
        numbers = labels[place].fill_null(own.cast(pl.Float64).zip_with(is_own, parsed.fill_null(bands[place])))
        found.append(cells.replace_strict(distinct, numbers, return_dtype=pl.Float64).to_numpy(writable=True))
    return found[0], found[1]


def _band_ends(cells: pl.Series, column: Column) -> tuple[pl.Series, pl.Series]:
    """A band that is open at one side goes as far as the column's values do."""
    band, known = band_ends(cells), column.known.to_physical().cast(pl.Float64)
    low = _parsed(band["low"], column, is_upper=False)
    high = _parsed(band["last"], column, is_upper=True).fill_null(_parsed(band["end"], column, is_upper=False))
    if not len(known):
        return low, high
    return low.fill_null(high.clip(upper_bound=known[0])), high.fill_null(low.clip(lower_bound=known[-1]))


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

    def of(cell: str) -> list[int] | None:
        text = cell.removeprefix("\\")
        if cell == ANY:
            return list(range(len(known))) or [-1]
        if cell.startswith("{") and cell.endswith("}"):
            names = (re.sub(r"\\(.)", r"\1", member, flags=re.DOTALL) for member in _MEMBER.findall(cell[1:-1]))
            return [at for name in names for at in ([place[name]] if name in place else under.get(name, ()))] or None
        for spelling in (cell, text, text.removeprefix("'")):
            if spelling in under or spelling in place:
                return sorted({*under.get(spelling, ()), place.get(spelling, -1)} - {-1})
        if text.endswith(ANY):
            return [at for value, at in place.items() if value.startswith(text.rstrip(ANY))] or None
        return [-1] if text in gaps else None

    texts = tidy(pl.Series(cells, dtype=pl.String)).to_list()
    if MERGED not in place and MERGED not in under and any(MERGED in text for text in texts):
        named = {at for text in texts if text != ANY for at in of(text) or ()}
        under[MERGED] = [at for at in range(len(known)) if at not in named] or [-1]
    return list(map(of, texts))
