"""Delimited text record by record, with line numbers. Slow and exact: it judges the layout and explains errors."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from reticent.core import InputError
from reticent.tables import limits
from reticent.tables.formats.layout import SAMPLE, Record, common_width

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}  # in order of preference on a tie
_SEP_LINE = re.compile(rb'"?sep=([^\w"\r\n])"?[,;\t]*(?:\r\n|\n|\r)', re.IGNORECASE)


def read_records(utf8: bytes, name: str, separator: str, padded: bool) -> Iterator[Record]:
    """Those that hold anything."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MOST_CELL))
    reader = csv.reader(_lines(utf8, name), delimiter=separator, skipinitialspace=padded, strict=True)
    line, after_blank = 1, False
    try:
        for cells in reader:
            limits.need_columns(name, len(cells))
            is_blank = not cells or not (cells[0].strip() or "".join(cells).strip())
            if not is_blank:
                yield Record(line, cells, after_blank)
            line, after_blank = reader.line_num + 1, is_blank
    except csv.Error as error:
        if "field limit" in str(error):
            raise InputError("cell_too_long", where=f"{name}, line {line}", most=limits.MOST_CELL) from None
        raise InputError("broken_quoting", table=name, line=line) from None


def _lines(utf8: bytes, name: str) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(utf8), encoding="utf-8", newline="")
    for number, line in enumerate(iter(partial(stream.readline, limits.MOST_LINE), ""), start=1):
        if len(line) == limits.MOST_LINE:
            raise InputError("line_too_long", where=f"{name}, line {number}", most=limits.MOST_LINE)
        yield "\n" if number == 1 and declared_separator(utf8) else line


def declared_separator(utf8: bytes) -> str | None:
    """The one in Excel's first line, `sep=;`."""
    found = _SEP_LINE.match(utf8)
    return found[1].decode() if found and found[1].isascii() else None


def find_separator(utf8: bytes, name: str, default: str) -> tuple[str, bool]:
    """The separator that gives most records one width, and whether a space follows it."""
    best, best_score = default, 0.0
    for separator in SEPARATORS:
        if separator.encode() not in re.sub(rb"{[^{}\n]*}", b"", utf8[:1_000_000]):  # the bars of {a|b} don't count
            continue
        records: list[Record] = []
        with suppress(InputError):  # a wrong separator breaks the quoting, and so is judged on fewer records
            records.extend(islice(read_records(utf8, name, separator, padded=True), SAMPLE))
        if records:
            width, count = common_width(records)
            score = count if width > 1 else 0.5 * (len(records[0].cells) > 1)
            if score > best_score:
                best, best_score = separator, score
    return best, is_padded(utf8, best)


def is_padded(utf8: bytes, separator: str) -> bool:
    """Whether spaces follow the separators outside quotes, as in `39, State-gov, 77516`."""
    head = re.sub(rb'"[^"]*"', b'"', utf8[:65536])
    mark = re.escape(separator.encode())
    spaced, tight = len(re.findall(mark + b" ", head)), len(re.findall(mark + rb'(?![ "\r\n]|' + mark + b")", head))
    quoted = len(re.findall(mark + b'"', head))
    return separator != " " and spaced > 4 * tight and 20 * spaced > quoted and (separator == "," or not tight)
