"""Read a sheet of an Excel workbook.

This uses openpyxl, which is slower than the Rust readers but gives each cell's number format. Without that, the
postcode shown as 02139 would be read as 2139.
"""

import io
import re
import warnings
import zipfile
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from itertools import islice
from typing import Any

import openpyxl
import polars as pl

from reticent.core.errors import InputError, suggestion
from reticent.core.words import listed, quoted
from reticent.tables import limits, names
from reticent.tables.formats.layout import SAMPLE, Record, find_layout, named
from reticent.tables.interpret import GAPS, Declared
from reticent.tables.options import Kind, Reading
from reticent.tables.table import Origin, Table

_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")
_FORMAT_PART = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].|.')
_NO_RESULT = re.compile(rb'<c (?![^>]*t="str")[^>]*><f[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')
_MERGED_ROWS = re.compile(rb'<mergeCell ref="[A-Z]+([0-9]+):[A-Z]+(?!\1")[0-9]+"')


@dataclass
class _Sheet:
    records: list[Record] = field(default_factory=list)
    formats: list[tuple[str, ...]] = field(default_factory=list)  # of each record's cells: "@" for text, "" for a gap


def read(data: bytes, origin: Origin, reading: Reading) -> Table:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{origin.name} is in the old Excel format, or has a password. Save it as a plain .xlsx.")
    try:
        notices = _inspect(data, origin.name)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about features that have no bearing on the cells
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            chosen = _choose(book.worksheets, reading.sheet, origin.name)
            sheet = _load(chosen, origin.name, len(data))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged workbook can fail anywhere in the zip, XML or openpyxl layers
        raise InputError(f"{origin.name} is not a whole Excel workbook ({error}). Save it again as .xlsx.") from None

    how = f"Excel sheet {quoted(chosen.title)}"
    origin = replace(origin, how=[how], warnings=notices, is_typed=False, line_word="row")
    width = max((len(record.cells) for record in sheet.records), default=0)
    records = [replace(r, cells=[*r.cells, *[""] * (width - len(r.cells))]) for r in sheet.records]
    layout = find_layout(records[:SAMPLE], reading, origin)
    rows, formats = records[layout.first_row :], sheet.formats[layout.first_row :]
    frame = pl.DataFrame([row.cells for row in rows], {str(place): pl.String for place in range(width)}, orient="row")
    frame, origin, places = named(frame, layout, reading, replace(origin, lines=[row.line for row in rows]))
    declared = {
        name: _declared(formats, place, frame[name].alias("text"))
        for name, place in zip(frame.columns, places, strict=True)
    }
    return Table(frame, origin, reading, declared)


def _inspect(data: bytes, name: str) -> list[str]:
    """Hold the workbook to the size limit, and look for what would read as gaps although the user sees values."""
    formulas = merges = False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.need_unpacked(name, sum(member.file_size for member in archive.infolist()), len(data))
        for member in archive.namelist():
            if "worksheets/" in member and member.endswith(".xml"):
                with archive.open(member) as stream:
                    while chunk := stream.read(2**22):
                        formulas |= b"<f" in chunk and bool(_NO_RESULT.search(chunk))
                        merges |= bool(_MERGED_ROWS.search(chunk))
    notices = [
        f"{name} has formulas with no saved result, which read as gaps. Open it in Excel and save it again.",
        f"{name} has cells merged across rows. Only the first row of each has the value; the rest read as gaps.",
    ]
    return [notice for notice, found in zip(notices, (formulas, merges), strict=True) if found]


def _choose(sheets: list[Any], wanted: str | int | None, name: str) -> Any:
    titles = [sheet.title for sheet in sheets]
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs declare them wrongly
    if wanted is not None:
        if match := [sheet for sheet in sheets if names.key(sheet.title) == names.key(str(wanted))]:
            return match[0]
        if str(wanted).isdecimal() and 1 <= int(wanted) <= len(sheets):
            return sheets[int(wanted) - 1]
        raise InputError(f"--sheet: {name} has no sheet {quoted(wanted)}. {suggestion(str(wanted), titles)}")
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    if len(visible) == 1:
        return visible[0]
    widths = [[sum(v is not None for v in row) for row in islice(s.iter_rows(values_only=True), 100)] for s in visible]
    tables = [sheet for sheet, filled in zip(visible, widths, strict=True) if sum(n > 1 for n in filled) > 1]
    tables = tables or [sheet for sheet, filled in zip(visible, widths, strict=True) if any(filled)] or visible[:1]
    if len(tables) > 1:
        raise InputError(f"{name} has tables on the sheets {listed([s.title for s in tables])}. Pick one with --sheet.")
    return tables[0]


def _load(worksheet: Any, name: str, packed: int) -> _Sheet:
    sheet, width, spanned, after_blank = _Sheet(), 0, 0, False
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}
    for number, row in enumerate(worksheet.iter_rows(), start=1):
        spanned += len(row) + 1
        limits.need_cells(name, spanned, 1, packed)
        if number > limits.EXCEL_ROWS:
            raise InputError(f"{name} has a cell below row {limits.EXCEL_ROWS:,}, Excel's last. It is damaged.")
        cells = [_shown(cell) for cell in row]
        while cells and not cells[-1][0].strip():
            cells.pop()
        if cells:
            texts, formats = zip(*cells, strict=True)
            sheet.records.append(Record(number, texts, after_blank))
            sheet.formats.append(shared.setdefault(formats, formats))
            width = max(width, len(cells))
            limits.need_cells(name, len(sheet.records), width, packed)
        after_blank = not cells
    return sheet


def _shown(cell: Any) -> tuple[str, str]:
    """A cell's text, and its number format if it is a number. Numbers keep every stored digit."""
    value = cell.value
    if value is None:
        return "", ""
    if isinstance(value, str):
        return _CONTROL.sub(lambda found: chr(int(found[1], 16)), value), "" if value.strip() in GAPS else "@"
    if isinstance(value, bool):
        return str(value).upper(), "flag"
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" "), "date"
    if not isinstance(value, int | float):
        return str(value), "date" if isinstance(value, date) else "@"
    layout = cell.number_format or "General"
    if value % 1 or abs(value) >= 1e21:
        return repr(value), layout
    text = str(int(value))
    padded = _padded(text, layout) if "0" in layout and value >= 0 else None
    return (text, layout) if padded is None else (padded, "@")


def _padded(digits: str, layout: str) -> str | None:
    """The digits in a format that makes a code of them, such as 00000 or 000-00-0000. None for any other format."""
    parts = _FORMAT_PART.findall(layout.partition(";")[0])
    slots = [place for place, part in enumerate(parts) if part in "0#"]
    if set(parts) & set(".,%Ee?@") or len(slots) < 2:
        return None
    shown = ["" if part[0] in "[_*" else part.strip('"').removeprefix("\\") for part in parts]
    zeros = min((place for place in slots if parts[place] == "0"), default=len(parts))
    for place in reversed(slots):
        take = len(digits) if place == slots[0] else 1
        shown[place], digits = digits[-take:] or "0" * (place >= zeros), digits[:-take]
    return "".join(shown)


def _declared(formats: list[tuple[str, ...]], place: int, text: pl.Series) -> Declared:
    found = Counter(row[place] for row in formats if place < len(row) and row[place])
    numbers = Counter({layout: count for layout, count in found.items() if layout not in ("@", "date", "flag")})
    if numbers and "date" not in found:
        # A stored fraction has a decimal point, whatever the text beside it has. Whole numbers settle nothing.
        is_settled = "@" not in found or text.str.contains(".", literal=True).any()
        return Declared(Kind.NUMBER if is_settled else None, number_format=numbers.most_common(1)[0][0])
    return Declared(is_text=found.keys() == {"@"}, is_flag=found.keys() == {"flag"})
