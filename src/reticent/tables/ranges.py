"""How other programs spell a range: `[20, 30[`, `(20,30]`, `20-29`, `<18`, `65+`, `{20, 21}` or `41**`."""

import polars as pl

from reticent.tables.bands import band_ends

_NUMBER = r"-?[0-9]+(?:\.[0-9]+)?"
_INFINITE = r"(?i)^[-+]?(?:inf|infinity|∞)$"
_BRACKETS = r"^(?P<opening>[\[\](])\s*(?P<low>[^,;]+?)\s*[,;]\s*(?P<high>[^,;]+?)\s*(?P<closing>[\[\])])$"
_JOINED = rf"^(?P<low>{_NUMBER})\s*(?:-|\u2013|~|\.\.)\s*(?P<high>{_NUMBER})$"
_COMPARED = rf"^(?P<sign>[<>≤≥])(?P<equal>=?)\s*(?P<limit>{_NUMBER})$"


def range_ends(cells: pl.Series) -> pl.DataFrame:
    """As text: each range's `low` and `high` end, with null for an open side, and whether it `leaves_out` each."""
    cell = pl.col("cell")
    bracketed, joined, compared = (
        cell.str.extract_groups(pattern).struct for pattern in (_BRACKETS, _JOINED, _COMPARED)
    )
    masked = cell.str.extract(r"^([0-9]+\*+)$")
    listed = cell.str.extract(r"^\{(.*)\}$").str.extract_all(_NUMBER).list.eval(pl.element().cast(pl.Float64))
    sign, is_strict = compared.field("sign"), compared.field("equal") == ""
    lows = [
        bracketed.field("low"),
        joined.field("low"),
        pl.when(sign.is_in([">", "≥"])).then(compared.field("limit")),
        cell.str.extract(rf"^({_NUMBER})\s*\+$"),
        masked.str.replace_all("*", "0", literal=True),
        listed.list.min().cast(pl.String),
    ]
    highs = [
        bracketed.field("high"),
        joined.field("high"),
        pl.when(sign.is_in(["<", "≤"])).then(compared.field("limit")),
        masked.str.replace_all("*", "9", literal=True),
        listed.list.max().cast(pl.String),
    ]
    cells = cells.str.strip_chars().str.strip_prefix("'")
    parts = band_ends(cells).with_columns(cell=cells)
    return parts.select(
        low=pl.coalesce("low", *lows).str.replace(_INFINITE, "").replace("", None),
        high=pl.coalesce("last", "end", *highs).str.replace(_INFINITE, "").replace("", None),
        leaves_out_low=((bracketed.field("opening") != "[") | ((sign == ">") & is_strict)).fill_null(False),
        leaves_out_high=(
            pl.col("end").is_not_null() | (bracketed.field("closing") != "]") | ((sign == "<") & is_strict)
        ).fill_null(False),
    )
