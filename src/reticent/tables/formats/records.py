"""Delimited text record by record, with line numbers. Slow and exact: it judges the layout and explains errors."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from reticent.core.errors import InputError
from reticent.tables import limits
from reticent.tables.formats.layout import SAMPLE, Record, common_width

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}  # in order of preference on a tie
_SEP_LINE = re.compile(rb'"?sep=([^\w"\r\n])"?[,;\t]*(?:\r\n|\n|\r)', re.IGNORECASE)


class Records:
    """Iterates over the records that hold anything. `offsets` has the byte at which each of the first lines starts."""

    def __init__(self, utf8: bytes, name: str, separator: str, padded: bool = False) -> None:
        self.name, self.separator, self.padded = name, separator, padded
        self.offsets = [0]
        self._stream = io.TextIOWrapper(io.BytesIO(utf8), encoding="utf-8", newline="")
        self._skip = declared_separator(utf8) is not None

    def _lines(self) -> Iterator[str]:
        number = 0
        while line := self._stream.readline(limits.MOST_LINE):
            number += 1
            if len(line) == limits.MOST_LINE:
                raise InputError("line_too_long", where=f"{self.name}, line {number}", most=limits.MOST_LINE)
            if number <= 10 * SAMPLE:
                self.offsets.append(self.offsets[-1] + len(line.encode()))
            yield "\n" if self._skip and number == 1 else line

    def __iter__(self) -> Iterator[Record]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.MOST_CELL))
        reader = csv.reader(self._lines(), delimiter=self.separator, skipinitialspace=self.padded, strict=True)
        line, after_blank = 1, False
        try:
            for cells in reader:
                limits.need_columns(self.name, len(cells))
                is_blank = not cells or not (cells[0].strip() or "".join(cells).strip())
                if not is_blank:
                    yield Record(line, cells, after_blank)
                line, after_blank = reader.line_num + 1, is_blank
        except csv.Error as error:
            if "field limit" in str(error):
                raise limits.cell_too_long(f"{self.name}, line {line}") from None
            raise InputError("broken_quoting", table=self.name, line=line) from None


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
            records.extend(islice(Records(utf8, name, separator, padded=True), SAMPLE))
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
