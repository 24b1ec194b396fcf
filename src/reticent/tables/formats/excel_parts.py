"""What openpyxl does not tell of a workbook, or tells wrongly, read from the workbook's own XML."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from reticent.core import Message

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_FORMULA = rb"<(?:\w+:)?f(?: [^>]*)?(?:/>|>[^<]*</(?:\w+:)?f>)"
_NO_RESULT = re.compile(
    rb'<(?:\w+:)?c (?![^>]*t="str")[^>]*>' + _FORMULA + rb"(?:<(?:\w+:)?v ?/>|<(?:\w+:)?v></(?:\w+:)?v>)?</(?:\w+:)?c>"
)
_RESULT = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)([0-9]+)"[^>]*>' + _FORMULA + rb"<(?:\w+:)?v>([^<]+)<")
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col) [^>]*?\bhidden="(?:1|true)"')
_MERGED_ROWS = re.compile(rb'<(?:\w+:)?mergeCell ref="[A-Z]+([0-9]+):[A-Z]+(?!\1")[0-9]+"')
_CALCULATES_ON_OPENING = re.compile(rb'\bfullCalcOnLoad="(?:1|true)"')
_CHUNK = 2**22


class WorkbookReader(ExcelReader):  # type: ignore[misc]
    """openpyxl undoes half of an escape in shared strings, after which the text _x000D_ can't be told from a CR."""

    def read_strings(self) -> None:
        if (part := self.package.find(SHARED_STRINGS)) is None:
            return
        with self.archive.open(part.PartName[1:]) as stream:
            for _, node in iterparse(stream):
                if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                    self.shared_strings.append(Text.from_tree(node).content)
                    node.clear()


def unescaped(text: str) -> str:
    """A workbook spells a character that XML lacks as _x000D_, and an underscore that would read so as _x005F_."""
    if "_x" not in text:
        return text
    halves = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@dataclass
class SheetAnomalies:
    """Where a sheet's cells are not what its user sees."""

    has_empty_formulas: bool = False
    has_merged_rows: bool = False
    has_hidden_columns: bool = False
    hidden_rows: int = 0
    placeholders: dict[str, set[int]] = field(default_factory=dict)  # by column: the rows whose 0 was never calculated

    def warnings(self, name: str) -> Iterator[Message]:
        if self.has_empty_formulas or self.placeholders:
            yield Message("formulas_without_results", table=name)
        if self.has_merged_rows:
            yield Message("merged_rows", table=name)
        if self.hidden_rows:
            yield Message("hidden_rows", table=name, rows=self.hidden_rows)
        if self.has_hidden_columns:
            yield Message("hidden_columns", table=name)


def anomalies_of(archive: zipfile.ZipFile, workbook_part: str, sheet_part: str) -> SheetAnomalies:
    """A program that can't calculate saves 0 for each formula, and asks Excel to calculate on opening.

    A column in which some formula has another result was calculated, so its zeros are true.
    """
    found, calculated = SheetAnomalies(), set()
    may_have_placeholders = bool(_CALCULATES_ON_OPENING.search(archive.read(workbook_part)))
    for rows in _whole_rows(archive, sheet_part):
        found.has_merged_rows |= b"mergeCell" in rows and bool(_MERGED_ROWS.search(rows))
        hidden = _HIDDEN.findall(rows) if b"hidden" in rows else []
        found.hidden_rows += hidden.count(b"row")
        found.has_hidden_columns |= b"col" in hidden
        if b"<f" not in rows and b":f" not in rows:
            continue
        found.has_empty_formulas |= bool(_NO_RESULT.search(rows))
        for column, row, result in _RESULT.findall(rows) if may_have_placeholders else ():
            if result == b"0":
                found.placeholders.setdefault(column.decode(), set()).add(int(row))
            else:
                calculated.add(column.decode())
    for column in calculated:
        found.placeholders.pop(column, None)
    return found


def _whole_rows(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    rest = b""
    with archive.open(part) as stream:
        while chunk := stream.read(_CHUNK):
            rows, end, rest = (rest + chunk).rpartition(b"row>")
            if len(rest) > _CHUNK:
                rows, end, rest = rows + end + rest, b"", b""
            yield rows + end
    yield rest
