"""Write ARFF that Weka opens."""

import polars as pl

from reticent.tables.column import Column, pick
from reticent.tables.declared import Declared
from reticent.tables.formats.java_dates import ISO_PATTERN, has_short_year, strftime_layout
from reticent.tables.formats.written import Written
from reticent.tables.numbers import PLAIN
from reticent.tables.options import Kind
from reticent.tables.table import Table

_MOST_NOMINAL = 1000  # values, beyond which a column of mostly distinct ones is a string


def write(table: Table) -> Written:
    header, cells = ["@relation table", ""], {}
    for name, token in zip(table.names, _tokens(pl.Series(table.names)), strict=True):
        declaration, tokens = _attribute(table.column(name), table.declared_for(name))
        header.append(f"@attribute {token} {declaration}")
        cells[name] = tokens.fill_null("?")
    rows = pl.DataFrame(cells).write_csv(include_header=False, quote_style="never")
    return Written(("\n".join([*header, "", "@data", ""]) + rows).encode())


def _attribute(column: Column, declared: Declared) -> tuple[str, pl.Series]:
    """The type to declare, and each row's token; null for a gap."""
    text = column.text.set(column.values.is_null(), None)
    if not column.doubt and not declared.is_text:
        if column.kind is Kind.NUMBER and not column.notation.has_unit:
            spelt = pick(column.spell(column.known), column.codes)
            as_given = text.str.contains(PLAIN).fill_null(True) & (text.cast(pl.Float64, strict=False) == column.values)
            return "numeric", text.zip_with(as_given.fill_null(False), spelt)
        if column.kind is Kind.DATE and (pattern := _date_pattern(column, declared)):
            spelt = column.values.dt.to_string(strftime_layout(pattern))
            return f"date {_tokens(pl.Series([pattern]))[0]}", _tokens(spelt)
    present = text.drop_nulls().unique().sort()
    if declared.kind is Kind.NUMBER and len(present) and present.str.contains(PLAIN).all():
        return "numeric", text
    values = list(dict.fromkeys([*declared.order, *present]))
    is_varied = not declared.order and len(values) > max(_MOST_NOMINAL, len(text) / 2)
    if declared.is_text or is_varied or not values:
        return "string", _tokens(text)
    return "{" + ",".join(_tokens(pl.Series(values))) + "}", _tokens(text)


def _date_pattern(column: Column, declared: Declared) -> str:
    """The input's own where it is plain and has whole years, else ISO. Empty if ARFF can't hold the dates."""
    if column.precision in ("month", "zoned") or (column.known.dt.microsecond() > 0).any():
        return ""
    pattern = declared.date_pattern
    if pattern and not set("SZXz") & set(pattern) and not has_short_year(pattern):
        return pattern
    return "yyyy-MM-dd" if column.precision == "day" else ISO_PATTERN


def _tokens(texts: pl.Series) -> pl.Series:
    escaped = texts.str.replace_many(["\\", "'", "\n", "\r", "\t"], ["\\\\", "\\'", "\\n", "\\r", "\\t"])
    needs_quotes = texts.str.contains(r"""[\x00-\x20\s,{}%'"\\]|^\??$""").fill_null(False)
    return ("'" + escaped + "'").zip_with(needs_quotes, texts)
