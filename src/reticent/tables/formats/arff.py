"""Read Weka's ARFF. Both Python readers refuse files that Weka takes, so this is the one format that we parse."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import polars as pl

from reticent.core import InputError, Message
from reticent.tables import limits
from reticent.tables.declared import Declared
from reticent.tables.formats.encoding import decode
from reticent.tables.formats.java_dates import ISO_PATTERN, has_short_year, parse_date, strftime_layout
from reticent.tables.formats.layout import renaming, unique_names
from reticent.tables.numbers import PLAIN
from reticent.tables.options import Kind, Reading
from reticent.tables.stored import Origin
from reticent.tables.table import Table
from reticent.tables.texts import as_text

# Commas count as white space, as they do for Weka. A lone quote is one that is never closed.
_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+"|%.*|[{}'"]|[^\x00-\x20,{}%'"]+""")
_ESCAPE = re.compile(r"\\(u001E|[0-3][0-7]{0,2}|.)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "b": "\b", "u001E": "\x1e"}
_BATCH_CELLS = 500_000


def read(data: bytes, origin: Origin, reading: Reading) -> Table:
    decoded = decode(data, origin.name, reading.encoding)
    lines = _Lines(decoded.utf8, origin.name)
    written, attributes = zip(*_header(lines), strict=True)
    names = unique_names(written)
    declared = dict(zip(names, attributes, strict=True))
    limits.need_size(origin.name, decoded.utf8.count(b"}"), len(names), origin.stored_bytes)  # sparse rows are small
    raw, numbers, weighted = _plain_rows(decoded.utf8, lines.number, names) or _any_rows(lines, declared)

    warnings = [*decoded.warnings, *renaming(written, names)]
    if weighted:
        warnings.append(Message("arff_weights_ignored", rows=weighted, table=origin.name))
    for name, attribute in declared.items():
        if has_short_year(attribute.date_pattern):
            warnings.append(Message("arff_two_digit_years", column=name))
    origin = replace(origin, how=["ARFF"], warnings=warnings, is_typed=False, lines=numbers)
    cells = {}
    for name, as_written in zip(names, written, strict=True):
        cells[name] = _cells(raw[name].alias("tokens"), as_written, declared[name], origin, reading.edition)
    return Table(pl.DataFrame(cells), origin, reading, declared)


def _plain_rows(utf8: bytes, skipped: int, names: list[str]) -> tuple[pl.DataFrame, list[int], int] | None:
    """All at once, if every line after the first `skipped` is a whole dense row, a comment or empty."""
    text = utf8.decode().replace("\r\n", "\n").replace("\r", "\n")
    lines = pl.Series("line", [text]).str.split("\n").explode().to_frame().with_row_index("number", 1).slice(skipped)
    lines = lines.filter((pl.col("line") != "") & ~pl.col("line").str.starts_with("%"))
    line = lines["line"]
    if not len(line) or line.str.contains("[{}%]").any() or (line.str.len_bytes() >= limits.MOST_LINE - 1).any():
        return None
    is_simple = not line.str.contains(r"""[\x00-\x20'"]|,,|^,|,$""").any()
    tokens = line.str.split(",") if is_simple else line.str.extract_all(_TOKEN.pattern.replace("*+", "*"))
    if (tokens.list.len() != len(names)).any() or (cells := tokens.explode()).is_in(["'", '"']).any():
        return None
    columns = {name: cells.gather_every(len(names), place) for place, name in enumerate(names)}
    return pl.DataFrame(columns), lines["number"].to_list(), 0


def _any_rows(lines: "_Lines", declared: dict[str, Declared]) -> tuple[pl.DataFrame, list[int], int]:
    """The rows' tokens, their line numbers, and how many had a weight."""
    schema = dict.fromkeys(declared, pl.String)
    frames, numbers, batch = [pl.DataFrame(schema=schema)], [], []
    zeros, weighted = [_zero(attribute) for attribute in declared.values()], 0
    for tokens in lines:
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            tokens, weighted = tokens[:-3], weighted + 1
        batch.append(_sparse_row(tokens, zeros, lines) if tokens[0] == "{" else _dense_row(tokens, len(zeros), lines))
        numbers.append(lines.number)
        if len(batch) * len(zeros) >= _BATCH_CELLS:
            frames.append(pl.DataFrame(batch, schema, orient="row"))
            batch = []
    return pl.concat([*frames, pl.DataFrame(batch, schema, orient="row")]), numbers, weighted


def _zero(attribute: Declared) -> str:
    """The token for a cell that a sparse row leaves out."""
    if attribute.order:
        return "'" + attribute.order[0].replace("\\", "\\\\") + "'"
    if attribute.kind is Kind.DATE:
        return "\0"
    return "0" if attribute.kind is Kind.NUMBER else "?"


class _Lines:
    """The tokens of each line that has any. Quoted ones keep their quotes, which tell '?' from a gap."""

    def __init__(self, utf8: bytes, name: str) -> None:
        self.stream = io.TextIOWrapper(io.BytesIO(utf8), encoding="utf-8", newline=None)
        self.name, self.number = name, 0

    def __iter__(self) -> Iterator[list[str]]:
        while line := self.stream.readline(limits.MOST_LINE):
            self.number += 1
            if len(line) == limits.MOST_LINE:
                raise InputError("line_too_long", where=self.where, most=limits.MOST_LINE)
            tokens = []
            for found in _TOKEN.finditer(line):
                if found[0] in ("'", '"'):
                    raise InputError("arff_unclosed_quote", where=self.where)
                if found[0][0] != "%":
                    tokens.append(found[0])
            if tokens:
                yield tokens

    @property
    def where(self) -> str:
        return f"{self.name}, line {self.number}"


def _unquoted(token: str) -> str:
    def unescaped(found: re.Match[str]) -> str:
        return chr(int(found[1], 8)) if found[1][0] in "0123" else _ESCAPES.get(found[1], found[1])

    return _ESCAPE.sub(unescaped, token[1:-1]) if token[0] in "'\"" else token


def _header(lines: _Lines) -> list[tuple[str, Declared]]:
    attributes: list[tuple[str, Declared]] = []
    for keyword, *rest in lines:
        if keyword.lower() == "@attribute":
            attributes.append(_attribute(rest, lines))
            limits.need_columns(lines.name, len(attributes))
        elif keyword.lower() == "@data" and attributes and not rest:
            return attributes
        elif keyword.lower() != "@relation" or attributes:
            expected = "@attribute, or @data alone" if attributes else "@attribute"
            raise InputError("arff_unexpected_line", where=lines.where, expected=expected, found=keyword)
    raise InputError("arff_without_data", table=lines.name)


def _attribute(tokens: list[str], lines: _Lines) -> tuple[str, Declared]:
    if len(tokens) < 2 or tokens[0] in "{}":
        raise InputError("arff_incomplete_attribute", where=lines.where)
    name, kind = _unquoted(tokens[0]), tokens[1].lower()
    if kind in ("numeric", "real", "integer"):
        return name, Declared(Kind.NUMBER)
    if kind == "string":
        return name, Declared(is_text=True)
    if kind == "date":
        pattern = _unquoted(tokens[2]) if len(tokens) > 2 else ISO_PATTERN
        if strftime_layout(pattern) is None:
            raise InputError("arff_unknown_date_pattern", where=lines.where, pattern=pattern)
        return name, Declared(Kind.DATE, date_pattern=pattern)
    if kind != "{":
        raise InputError("arff_unknown_type", where=lines.where, column=name, kind=tokens[1])
    if "}" not in tokens or "{" in tokens[2:]:
        raise InputError("arff_unbalanced_braces", where=lines.where, column=name)
    return name, Declared(Kind.CATEGORY, order=tuple(dict.fromkeys(map(_unquoted, tokens[2 : tokens.index("}")]))))


def _dense_row(tokens: list[str], width: int, lines: _Lines) -> list[str]:
    if len(tokens) != width or "{" in tokens or "}" in tokens:
        raise InputError("arff_uneven_row", where=lines.where, values=len(tokens), width=width)
    return tokens


def _sparse_row(tokens: list[str], zeros: list[str], lines: _Lines) -> list[str]:
    if tokens[-1] != "}" or len(tokens) % 2:
        raise InputError("arff_broken_sparse_row", where=lines.where)
    row, last = list(zeros), -1
    for index, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not re.fullmatch("[0-9]{1,9}", index) or not last < int(index) < len(row) or token in ("{", "}"):
            raise InputError("arff_wrong_sparse_index", where=lines.where, index=index, last=len(row) - 1)
        last = int(index)
        row[last] = token
    return row


def _cells(tokens: pl.Series, name: str, attribute: Declared, origin: Origin, edition: int) -> pl.Series:
    distinct = tokens.unique(maintain_order=True)
    distinct = distinct.filter(distinct != "?")
    is_quoted = distinct.str.contains("^['\"]").any()
    texts = pl.Series([_unquoted(token) for token in distinct], dtype=pl.String) if is_quoted else distinct
    valid, wanted = texts.is_not_null(), None
    if attribute.kind is Kind.CATEGORY:
        valid, wanted = texts.is_in(attribute.order), Message("arff_declared_value")
    elif attribute.kind is Kind.NUMBER:
        valid, wanted = texts.str.contains(f"{PLAIN}|^(?:NaN|[+-]?Infinity)$"), Message("arff_number")
    elif attribute.kind is Kind.DATE:
        moments = pl.Series([_moment(text, attribute.date_pattern, edition) for text in texts], dtype=pl.Datetime("us"))
        texts, valid = as_text(moments), moments.is_not_null()
        wanted = Message("arff_date", pattern=attribute.date_pattern)
    if not valid.all():
        token = distinct.filter(~valid)[0]
        cell = origin.cell((tokens == token).arg_true()[0], name, _unquoted(token))
        raise InputError("arff_wrong_value", cell=cell, wanted=wanted)
    if texts is distinct:
        return tokens.set(tokens == "?", None)
    return tokens.replace_strict(distinct, texts, default=None, return_dtype=pl.String)


def _moment(text: str, pattern: str, edition: int) -> datetime | None:
    if text == "\0":
        return datetime(1970, 1, 1)
    try:
        moment = parse_date(text, pattern) if edition > 1 else datetime.strptime(text, strftime_layout(pattern) or "")
        return (moment - offset).replace(tzinfo=None) if (offset := moment.utcoffset()) is not None else moment
    except (ValueError, OverflowError, re.error):
        return None
