"""Sensitive values that a reader takes for the same, or for no answer. Counting them apart would give a false l."""

from collections.abc import Iterator

import polars as pl

from reticent.core import Message
from reticent.tables.column import Column

_INVISIBLE = r"[\s\p{Cc}\p{Cf}\p{Default_Ignorable_Code_Point}\u2800]+"
_APOSTROPHES = '[\u2018\u2019\u201a\u201b\u2032\u02b9\u02bb\u02bc`\u00b4"\u201c\u201d\u201e\u00ab\u00bb]+'
# Cyrillic and Greek letters that look like Latin ones, in either case, and Latin ones with a stroke.
_TWINS = dict(
    zip(
        "\u0430\u0432\u0435\u043a\u043c\u043d\u043e\u0440\u0441\u0442\u0443\u0445\u0456\u0458\u0455"
        "\u03b1\u03b2\u03b5\u03b9\u03ba\u03bf\u03c1\u03c4\u03c7\u0131\u00f8\u0142\u0111",
        "abekmhopctyxijsabeikoptxiold",
        strict=True,
    )
)
# What programs write for a gap. `none` in lower case is an answer, as in "illness: none".
_NO_VALUE = r"^(?:None|(?i:[+-]?nan|nat|null|undefined|#?n/a|#(?:value|ref|num|null|name|div/0)[!?]|<na>|\\n))?$"
_EMPTY_ANSWERS = (
    r"(?i)^(?:[-?.\u2013\u2014]+|unknown|missing|refused|declined|not (?:known|stated|given|recorded|available)"
    r"|n[./]?a\.?|none|nil)$"
)


def folded(values: pl.Series) -> pl.Series:
    """Equal texts for values that look alike, and null for a mark of a gap."""
    visible = values.str.replace_all(_APOSTROPHES, "'").str.normalize("NFKC").str.replace_all(_INVISIBLE, "")
    visible = visible.str.replace_all("_x00[01][0-9A-F]_", "")  # a line end as Excel stores it
    visible = visible.str.strip_chars("'")  # quotes, or a formula guard
    lower = visible.str.to_lowercase()
    if (lower.str.len_bytes() != lower.str.len_chars()).any():
        lower = pl.Series([text.casefold() for text in visible], dtype=pl.String)
        lower = lower.str.normalize("NFD").str.replace_all(r"(\p{Latin})\p{Mn}+", "$1")
        lower = lower.str.replace_many(list(_TWINS), list(_TWINS.values())).str.replace_all("[\\p{Pd}\u2212]", "-")
    plain = lower.str.replace_all(r"(\p{L})[-'](\p{L})", "${1}${2}").str.replace(r"(.)\.$", "$1")
    plain = plain.str.replace(r"^([a-z][0-9]{2})\.([0-9]+)$", "${1}${2}")  # ICD-10 is written with its point or without
    plain = plain.str.replace(r"^([+-]?[0-9]+),([0-9]+)$", "${1}.${2}")
    plain = plain.str.replace(r"^\+?(-?)0*([0-9]+(?:\.[0-9]+)?)$", "${1}${2}")
    plain = plain.str.replace(r"^(-?[0-9]+)(?:\.0+|(\.[0-9]*[1-9])0+)$", "${1}${2}")
    return plain.set(visible.str.contains(_NO_VALUE), None)


def counting_warnings(column: Column) -> Iterator[Message]:
    """What the demands make of a sensitive column's spellings."""
    if column.is_ordered or not len(column.known):
        return
    values = pl.DataFrame({"value": column.known, "folded": folded(column.known)})
    if gaps := values.filter(pl.col("folded").is_null())["value"].to_list():
        yield Message("sensitive_value_is_gap", values=gaps, column=column.name)
    values = values.drop_nulls()
    twins = values.group_by("folded", maintain_order=True).agg("value").filter(pl.col("value").list.len() > 1)
    if twins.height:
        more = Message("more_lookalikes", sets=twins.height - 1) if twins.height > 1 else ""
        yield Message("sensitive_lookalikes", column=column.name, values=twins["value"][0].to_list(), more=more)
    if marks := values.filter(pl.col("value").str.contains(_EMPTY_ANSWERS))["value"].to_list():
        yield Message("empty_answer_is_value", values=marks, column=column.name)
