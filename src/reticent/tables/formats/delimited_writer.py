"""Write CSV and its relatives, in the dialect that the table came in."""

import re
from dataclasses import replace

import polars as pl

from reticent.core.words import counted, listed
from reticent.tables.formats.written import Written, without_empty_rows
from reticent.tables.numbers import PLAIN, read_numbers
from reticent.tables.options import Kind, Reading
from reticent.tables.table import Dialect, Table

_RUNS_AS_FORMULA = r"^(?:[\t\r]|\s*[=+@-].)"


def write(table: Table, dialect: Dialect, formula_guard: bool) -> Written:
    warnings: list[str] = []
    cells = pl.DataFrame({str(place): table.text(name) for place, name in enumerate(table.names)})
    header = pl.Series([table.origin.headings.get(name, name) for name in table.names], dtype=pl.String)
    if not header.str.strip_chars().str.len_bytes().sum():
        header = pl.Series(table.names)
    if formula_guard:
        cells, header, warnings = _guarded(cells, header, table.names)
    cells, marked = without_empty_rows(cells, table.names[0])
    warnings += marked

    # R quotes its row names, which stand under an empty heading, even if they are numbers.
    numeric = [
        dialect.quoting == "text" and table.origin.headings.get(name) != "" and table.column(name).kind is Kind.NUMBER
        for name in table.names
    ]
    text = _lines(cells, dialect, numeric)
    if dialect.has_header:
        names = pl.DataFrame([header.to_list()], cells.schema, orient="row")
        style = replace(dialect, quoting="all") if dialect.quoted_header else dialect
        text = _lines(names, style, [False] * names.width) + text
    if dialect.sep_line:
        text = f"sep={dialect.separator}{dialect.line_end}".encode() + text
    if not dialect.final_line_end:
        text = text.removesuffix(dialect.line_end.encode())
    encoding, mark = dialect.encoding, "\ufeff" * dialect.bom
    try:
        content = mark.encode() + text if encoding == "utf-8" else (mark + text.decode()).encode(encoding)
    except UnicodeEncodeError:
        warnings.append(f"The table has letters that {encoding} lacks, so it is written as UTF-8.")
        content, encoding = "\ufeff".encode() + text, "utf-8"
    reading = Reading(
        encoding, dialect.separator, 1 + dialect.sep_line if dialect.has_header else "none", tuple(table.names)
    )
    return Written(content, warnings, reading, cells.get_columns())


def _guarded(cells: pl.DataFrame, header: pl.Series, names: list[str]) -> tuple[pl.DataFrame, pl.Series, list[str]]:
    """With an apostrophe before each text that a spreadsheet would run."""

    def guard(texts: pl.Series) -> pl.Series:
        suspects = texts.filter(texts.str.contains(_RUNS_AS_FORMULA))
        suspects = suspects.filter(~suspects.str.contains(PLAIN)).unique()
        numbers = read_numbers(suspects.str.strip_chars())
        harmless = numbers.with_point.is_not_null() | numbers.with_comma.is_not_null()
        formulas = suspects.filter(~harmless & ~suspects.str.contains(r"(?i)^(?:[+-]inf(?:inity)?|-+)$"))
        return texts.replace(formulas, "'" + formulas) if len(formulas) else texts

    safe_cells, safe_header = pl.DataFrame([guard(column) for column in cells.iter_columns()]), guard(header)
    counts = [
        int((safe_cells[key] != cells[key]).sum() + (safe_header[int(key)] != header[int(key)]))
        for key in cells.columns
    ]
    if not any(counts):
        return cells, header, []
    changed = [name for name, count in zip(names, counts, strict=True) if count]
    warning = (
        f"{counted(sum(counts), 'cell')} in {listed(changed)} got a leading apostrophe, so that a spreadsheet won't "
        "run them as formulas. --no-formula-guard turns that off."
    )
    return safe_cells, safe_header, [warning]


def _lines(cells: pl.DataFrame, dialect: Dialect, numeric: list[bool]) -> bytes:
    fields = []
    for place, key in enumerate(cells.columns):
        cell = pl.col(key)
        needed = cell.str.contains(f'[{re.escape(dialect.separator)}"\r\n]|^[ \ufeff]')
        if dialect.quoting == "all":
            needed = pl.lit(True)
        elif dialect.quoting == "text" and not numeric[place]:
            needed |= ~cell.is_in(["", "NA"])
        # No space goes before a quote: most readers would then take the quote for part of the cell.
        bare = " " + cell if dialect.padded and place else cell
        fields.append(
            pl.when(needed).then('"' + cell.str.replace_all('"', '""', literal=True) + '"').otherwise(bare).alias(key)
        )
    text = cells.select(fields).write_csv(
        include_header=False, separator=dialect.separator, line_terminator=dialect.line_end, quote_style="never"
    )
    return text.encode()
