"""Read a sheet of an Excel workbook.

This uses openpyxl, which is slower than the Rust readers but gives each cell's number format. Without that, the
postcode shown as 02139 would be read as 2139.
"""

import io
import re
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

import polars as pl
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import from_excel

from reticent.core import InputError, quoted, suggestion
from reticent.tables import limits, names
from reticent.tables.declared import Declared
from reticent.tables.formats.excel_parts import SheetAnomalies, WorkbookReader, anomalies_of, unescaped
from reticent.tables.formats.layout import SAMPLE, Record, find_layout, named
from reticent.tables.formats.stats_dates import to_clock
from reticent.tables.formats.survey_headers import questions
from reticent.tables.interpret import GAPS
from reticent.tables.options import Kind, Reading
from reticent.tables.stored import Origin
from reticent.tables.table import Table

_FORMAT_PART = re.compile(r'"[^"]*"|\\.|\[[^\]]*\]|[_*].|.')
# Built-in formats of East Asian and Thai locales, which a workbook names by number alone and openpyxl does not know.
_LOCAL_DATES = frozenset([*range(27, 37), *range(50, 59), *range(71, 79), 81])

Formats = list[tuple[str, ...]]  # of each record's cells: "@" for text, "" for a gap


def read(data: bytes, origin: Origin, reading: Reading) -> Table:
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("old_excel_format", table=origin.name)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.need_unpacked(origin.name, sum(part.file_size for part in archive.infolist()), origin.stored_bytes)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about features that have no bearing on the cells
            reader = WorkbookReader(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            reader.read()
            chosen = _choose(reader.wb.worksheets, reading.sheet, origin.name)
            anomalies = anomalies_of(reader.archive, reader.parser.workbook_part_name, chosen._worksheet_path)
            records, formats = _load(chosen, origin, anomalies, reading.edition)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # a damaged workbook can fail anywhere in the zip, XML or openpyxl layers
        raise InputError("damaged_workbook", table=origin.name, cause=str(error)) from None

    how = f"Excel sheet {quoted(chosen.title)}"
    origin = replace(origin, how=[how], warnings=[*anomalies.warnings(origin.name)], is_typed=False, line_word="row")
    origin = replace(origin, day_zero=reader.wb.epoch.date(), has_hidden_rows=anomalies.hidden_rows > 0)
    width = max((len(record.cells) for record in records), default=0)
    records = [replace(r, cells=[*r.cells, *[""] * (width - len(r.cells))]) for r in records]
    layout = find_layout(records[:SAMPLE], reading, origin)
    rows, formats = records[layout.first_row :], formats[layout.first_row :]
    frame = pl.DataFrame([row.cells for row in rows], {str(place): pl.String for place in range(width)}, orient="row")
    frame, origin, places = named(frame, layout, reading, replace(origin, lines=[row.line for row in rows]))
    titles = questions(frame.columns, origin)
    declared = {
        name: replace(_declared(formats, place, frame[name].alias("text")), title=titles.get(name, ""))
        for name, place in zip(frame.columns, places, strict=True)
    }
    return Table(frame, origin, reading, declared)


def _choose(sheets: list[Any], wanted: str | int | None, name: str) -> Any:
    titles = [sheet.title for sheet in sheets]
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs declare them wrongly
    if wanted is not None:
        if match := [sheet for sheet in sheets if names.key(sheet.title) == names.key(str(wanted))]:
            return match[0]
        if str(wanted).isdecimal() and 1 <= int(wanted) <= len(sheets):
            return sheets[int(wanted) - 1]
        raise InputError("unknown_sheet", table=name, sheet=wanted, advice=suggestion(str(wanted), titles))
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"] or sheets
    if len(visible) == 1:
        return visible[0]
    widths = [[sum(v is not None for v in row) for row in islice(s.iter_rows(values_only=True), 100)] for s in visible]
    tables = [sheet for sheet, filled in zip(visible, widths, strict=True) if sum(n > 1 for n in filled) > 1]
    tables = tables or [sheet for sheet, filled in zip(visible, widths, strict=True) if any(filled)] or visible[:1]
    if len(tables) > 1:
        raise InputError("several_sheets", table=name, sheets=[sheet.title for sheet in tables])
    return tables[0]


def _load(worksheet: Any, origin: Origin, anomalies: SheetAnomalies, edition: int) -> tuple[list[Record], Formats]:
    name, packed = origin.name, origin.stored_bytes
    records, formats = [], []
    width, spanned, letters, after_blank = 0, 0, 0, False
    placeholders = {column_index_from_string(column) - 1: rows for column, rows in anomalies.placeholders.items()}
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}
    for number, row in enumerate(worksheet.iter_rows(), start=1):
        spanned += len(row) + 1
        limits.need_cells(name, spanned, packed)
        if number > limits.EXCEL_ROWS:
            raise InputError("cell_below_last_row", table=name, most=limits.EXCEL_ROWS)
        letters += sum(len(cell.value) for cell in row if isinstance(cell.value, str))
        limits.need_unpacked(name, letters, packed)  # one shared string can stand in every cell
        cells = [_shown(cell, edition) for cell in row]
        for place, rows in placeholders.items():
            if number in rows and edition > 1:
                cells[place] = "", ""
        while cells and not cells[-1][0].strip():
            cells.pop()
        if cells:
            texts, layouts = zip(*cells, strict=True)
            records.append(Record(number, texts, after_blank))
            formats.append(shared.setdefault(layouts, layouts))
            width = max(width, len(cells))
            limits.need_size(name, len(records), width, packed)
        after_blank = not cells
    return records, formats


def _shown(cell: Any, edition: int) -> tuple[str, str]:
    """A cell's text, and its number format if it is a number. Numbers keep every stored digit."""
    value = cell.value
    if value is None:
        return "", ""
    if isinstance(value, str):
        text = unescaped(value if edition > 1 else value.replace("x005F_", ""))
        return text, "" if value.strip() in GAPS else "@"
    if isinstance(value, bool):
        return str(value).upper(), "flag"
    if edition > 1 and isinstance(value, int | float) and cell.style_array.numFmtId in _LOCAL_DATES:
        with suppress(OverflowError, ValueError):  # no date is that large
            value = from_excel(value, cell.parent.parent.epoch)
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" "), "date"
    if isinstance(value, timedelta) and edition > 1:
        return to_clock(pl.Series([value.total_seconds()]), "Excel")[0], "@"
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
        shown[place], digits = digits[-take:] or ("0" if place >= zeros else ""), digits[:-take]
    return "".join(shown)


def _declared(formats: Formats, place: int, text: pl.Series) -> Declared:
    found = Counter(row[place] for row in formats if place < len(row) and row[place])
    numbers = Counter({layout: count for layout, count in found.items() if layout not in ("@", "date", "flag")})
    if numbers and "date" not in found:
        # A stored fraction has a decimal point, whatever the text beside it has. Whole numbers settle nothing.
        is_settled = "@" not in found or text.str.contains(".", literal=True).any()
        return Declared(Kind.NUMBER if is_settled else None, number_format=numbers.most_common(1)[0][0])
    return Declared(is_text=found.keys() == {"@"}, is_flag=found.keys() == {"flag"})
