"""A first hierarchy for a column: bands of numbers, periods of dates, prefixes of codes, or families of words."""

import math
import re
from collections import Counter
from decimal import Decimal
from typing import Any

import polars as pl

from reticent.tables.cells import ANY
from reticent.tables.column import Column
from reticent.tables.dates import spell_dates
from reticent.tables.hierarchies import prefix_hierarchy
from reticent.tables.interpret import tidy
from reticent.tables.options import Kind

Paths = dict[str, tuple[str, ...]]

_RARE = 0.02  # of the rows
_MOST_BANDS = 20


def draft(column: Column) -> tuple[Paths, str]:
    """Each value's labels from itself to the root, and what the levels are."""
    known = column.lexicon.drop_nulls("value").sort("value")
    values = dict(zip(tidy(known["text"]), known["value"], strict=True))
    if column.kind is Kind.NUMBER:
        return _bands(values), "bands that double in width"
    if column.kind is Kind.DATE:
        months = dict(zip(tidy(known["text"]), spell_dates(known["value"], "month"), strict=True))
        periods = {text: (months[text], str(day.year), f"{day.year // 10}0s") for text, day in values.items()}
        return {text: (text, *labels, ANY) for text, labels in periods.items()}, "months, years and decades"
    if column.kind is Kind.CODE:
        return prefix_hierarchy(list(values), max(map(len, values))).paths, "ever shorter prefixes"
    counts = known.group_by("value", maintain_order=True).agg(pl.col("rows").sum())
    return _families(dict(counts.iter_rows()), len(column.text)), "shared first words, and rare values together"


def _bands(values: dict[str, Any]) -> Paths:
    exact = {text: Decimal(repr(value)) for text, value in values.items()}
    span, is_whole = max(exact.values()) - min(exact.values()), all(value % 1 == 0 for value in values.values())
    power = Decimal(1).scaleb((span / _MOST_BANDS).adjusted()) if span else Decimal(1)
    width = next(power * factor for factor in (1, 2, 5, 10) if power * factor * _MOST_BANDS >= span)
    width = max(width, Decimal(2)) if is_whole else width
    widths = [width * 2**level for level in range(4) if width * 2**level <= span / 2]

    def label(value: Decimal, width: Decimal) -> str:
        low = math.floor(value / width) * width
        ends = (f"{end.normalize():f}" for end in (low, low + width - is_whole))
        return (" to " if is_whole else " to under ").join(ends)

    return {text: (text, *(label(value, width) for width in widths), ANY) for text, value in exact.items()}


def _families(counts: dict[str, int], rows: int) -> Paths:
    stems = {value: re.split(r"[\s_/,(-]", value)[0] for value in counts}
    relatives = Counter(stem.casefold() for stem in stems.values())
    spelling = {stem.casefold(): stem for stem in stems.values()}
    labels = {
        value: f"{spelling[stem.casefold()]} (any)" if stem and 1 < relatives[stem.casefold()] < len(counts) else value
        for value, stem in stems.items()
    }
    rare = [value for value, count in counts.items() if labels[value] == value and count < _RARE * rows]
    if 1 < len(rare) < len(counts):
        labels |= dict.fromkeys(rare, "Other (rare)")
    return {value: (value, label, ANY) for value, label in labels.items()}
