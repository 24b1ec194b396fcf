"""How a release spells a coarsened cell: `20 to 29`, `1.5 to under 2`, `under 18`, `70 or more` or `Other (rare)`.

A spreadsheet would take 10-19 for a date, and -10 to -1 for a formula. It leaves these as they are.
"""

from decimal import Decimal

import polars as pl

MERGED = "Other (rare)"
_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
_BAND = (
    rf"^(?:(?:from )?(?P<low>{_NUMBER})(?: or more| to (?P<last>{_NUMBER})| to under (?P<end>{_NUMBER}))"
    rf"|under (?P<limit>{_NUMBER}))$"
)


def band_label(low: Decimal | None, end: Decimal | None, is_whole: bool) -> str:
    """Of the values from `low` up to, but without, `end`. None leaves that side open."""
    if low is None:
        return "any" if end is None else f"under {spelt(end)}"
    start = f"from {spelt(low)}" if low < 0 else spelt(low)
    if end is None:
        return f"{start} or more"
    return f"{start} to {spelt(end - 1)}" if is_whole else f"{start} to under {spelt(end)}"


def spelt(number: Decimal) -> str:
    return f"{number.normalize() + 0:f}"


def band_ends(cells: pl.Series) -> pl.DataFrame:
    """As text: each band's `low` end, and its `last` value or the `end` that it stays under. Null where it has none."""
    parts = cells.str.extract_groups(_BAND).struct.unnest()
    return parts.select("low", "last", end=pl.coalesce("end", "limit"))
