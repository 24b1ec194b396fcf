"""Write an Excel workbook, in which text stays text and no number loses a digit."""

import io
import re
from datetime import date, datetime
from typing import Any

import polars as pl
import xlsxwriter

from reticent.core import InputError
from reticent.tables import limits
from reticent.tables.declared import Declared
from reticent.tables.formats.written import Written, without_empty_rows
from reticent.tables.options import Reading
from reticent.tables.table import Table
from reticent.tables.typed import portable

_MOST_COLUMNS, _MOST_CELL = 16_384, 32_767
_STORED_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}|-?(?=[0-9.]{3,16}$)(?!0\.0000)(?:0|[1-9][0-9]*)\.[0-9]*[1-9]")
_FIRST_DAY = date(1900, 3, 1)  # Excel's calendar is wrong before it


class _Exact(float):
    """XlsxWriter formats a number to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0").upper()


def write(table: Table) -> Written:
    label_rows = table.origin.label_rows if table.origin.writes_label_rows else ()
    if len(table) + len(label_rows) >= limits.EXCEL_ROWS or len(table.names) > _MOST_COLUMNS:
        most = {"most_rows": limits.EXCEL_ROWS - 1, "most_columns": _MOST_COLUMNS}
        raise InputError("too_large_for_excel", **most, rows=len(table), columns=len(table.names))
    texts = pl.DataFrame({str(place): table.text(name) for place, name in enumerate(table.names)})
    texts, warnings = without_empty_rows(texts, table.names[0], table.origin.gap_mark)
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "use_zip64": True}) as book:  # no temporary files
        book.set_properties({"created": datetime(2000, 1, 1)})
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        bold = book.add_format({"bold": True})
        for place, name in enumerate(table.names):
            text = texts.to_series(place)
            longest = max(len(name), int(text.str.len_chars().to_numpy().max(initial=0)))
            if longest > _MOST_CELL:
                raise InputError("cell_too_long_for_excel", column=name, most=_MOST_CELL)
            sheet.set_column(place, place, min(max(longest, 6) + 2, 40))
            for row, heading in enumerate([name, *(labels[place] for labels in label_rows)]):
                _write_text(sheet, row, place, heading, bold)
            values, declared = _storable(portable(table, name)), table.declared_for(name)
            _write_column(book, sheet, (1 + len(label_rows), place), values, text, declared)
    return Written(buffer.getvalue(), warnings, Reading(header=1, names=tuple(table.names)), texts.get_columns())


def _storable(values: pl.Series) -> pl.Series | None:
    """None if Excel would change the values, which must then go in as text."""
    if values.dtype.is_temporal():
        has_fractions = values.dtype != pl.Date and (values.dt.microsecond() > 0).any()
        return None if has_fractions or (values.dt.date() < _FIRST_DAY).any() else values
    return values if values.dtype.is_numeric() else None


def _write_column(
    book: Any, sheet: Any, start: tuple[int, int], values: pl.Series | None, text: pl.Series, declared: Declared
) -> None:
    (first_row, place), layout = start, "@"
    if values is not None and values.dtype.is_temporal():
        layout = "yyyy-mm-dd" if values.dtype == pl.Date else "yyyy-mm-dd hh:mm:ss"
    elif values is not None:
        decimals = text.str.extract(r"\.([0-9]*0)$").str.len_chars().drop_nulls()  # 12.50 shows its zero
        layout = declared.number_format or ("0." + "0" * decimals[0] if (decimals > 1).any() else "General")
    style = book.add_format({"num_format": layout})
    among_words = book.add_format({"num_format": declared.number_format or "General"})
    stored = [None] * len(text) if values is None else values
    for row, (value, cell) in enumerate(zip(stored, text, strict=True), first_row):
        if isinstance(value, date):
            sheet.write_datetime(row, place, value, style)
        elif value is not None:
            sheet.write_number(row, place, _Exact(value), style)
        elif declared.is_flag and cell in ("TRUE", "FALSE"):
            sheet.write_boolean(row, place, cell == "TRUE")
        elif declared.number_format and _STORED_NUMBER.fullmatch(cell):  # among words, in a sheet that had it so
            sheet.write_number(row, place, _Exact(cell), among_words)
        elif cell:
            _write_text(sheet, row, place, cell, style)


def _write_text(sheet: Any, row: int, place: int, text: str, style: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own XML
        sheet.write_rich_string(row, place, text[0], text[1], text[2:], style)
    else:
        sheet.write_string(row, place, text, style)
