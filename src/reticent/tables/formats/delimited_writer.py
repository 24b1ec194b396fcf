"""Write CSV and its relatives, in the dialect that the table came in."""

import io
import re
from dataclasses import replace

import polars as pl

from reticent.core.parallel import by_column
from reticent.core.words import counted, listed
from reticent.tables.formats.written import Written, without_empty_rows
from reticent.tables.numbers import PLAIN, read_numbers
from reticent.tables.options import Kind, Reading
from reticent.tables.table import Dialect, Table

_PIECE_CELLS = 1_000_000
_RUNS_AS_FORMULA = r"^(?:[\t\r]|\s*[=+@-].)"


def write(table: Table, dialect: Dialect, formula_guard: bool) -> Written:
    warnings: list[str] = []
    cells = pl.DataFrame({str(place): table.text(name) for place, name in enumerate(table.names)})
    header = pl.Series([table.origin.headings.get(name, name) for name in table.names], dtype=pl.String)
    if not header.str.strip_chars().str.len_bytes().sum():
        header = pl.Series(table.names)
    # Searching a column's distinct texts is quicker, and mostly shows that no cell needs a guard or quotes.
    odd = f'{_RUNS_AS_FORMULA}|[{re.escape(dialect.separator)}"\r\n]|^[ \ufeff]'
    is_plain = by_column(lambda texts: not _if_few(texts).str.contains(odd).any(), cells.get_columns(), cells.height)
    if formula_guard:
        cells, header, warnings = _guarded(cells, header, table.names, is_plain)
    cells, marked = without_empty_rows(cells, table.names[0])
    warnings += marked

    # R quotes its row names, which stand under an empty heading, even if they are numbers.
    numeric = [
        dialect.quoting == "text" and table.origin.headings.get(name) != "" and table.column(name).kind is Kind.NUMBER
        for name in table.names
    ]
    file = io.BytesIO()
    file.write(f"sep={dialect.separator}{dialect.line_end}".encode() * dialect.sep_line)
    if dialect.has_header:
        names = pl.DataFrame([header.to_list()], cells.schema, orient="row")
        _lines(
            names,
            replace(dialect, quoting="all") if dialect.quoted_header else dialect,
            [False] * names.width,
            [False] * names.width,
            file,
        )
    _lines(cells, dialect, numeric, is_plain, file)
    text = file.getvalue() if dialect.final_line_end else file.getvalue().removesuffix(dialect.line_end.encode())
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


def _guarded(
    cells: pl.DataFrame, header: pl.Series, names: list[str], is_plain: list[bool]
) -> tuple[pl.DataFrame, pl.Series, list[str]]:
    """With an apostrophe before each text that a spreadsheet would run."""

    def guard(texts: pl.Series) -> pl.Series:
        suspects = texts.filter(texts.str.contains(_RUNS_AS_FORMULA))
        suspects = suspects.filter(~suspects.str.contains(PLAIN)).unique()
        numbers = read_numbers(suspects.str.strip_chars())
        harmless = numbers.with_point.is_not_null() | numbers.with_comma.is_not_null()
        formulas = suspects.filter(~harmless & ~suspects.str.contains(r"(?i)^(?:[+-]inf(?:inity)?|-+)$"))
        return texts.replace(formulas, "'" + formulas) if len(formulas) else texts

    safe_header = guard(header)
    safe_cells = pl.DataFrame([texts if plain else guard(texts) for texts, plain in zip(cells, is_plain, strict=True)])
    counts = [
        int(
            (0 if is_plain[int(key)] else (safe_cells[key] != cells[key]).sum())
            + (safe_header[int(key)] != header[int(key)])
        )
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


def _lines(cells: pl.DataFrame, dialect: Dialect, numeric: list[bool], is_plain: list[bool], file: io.BytesIO) -> None:
    """In pieces, so that the quoted copy stays small."""
    fields = []
    for place, key in enumerate(cells.columns):
        cell, special = pl.col(key), f'[{re.escape(dialect.separator)}"\r\n]|^[ \ufeff]'
        needed = cell.str.contains(special)
        if dialect.quoting == "all":
            needed = pl.lit(True)
        elif dialect.quoting == "text" and not numeric[place]:
            needed |= ~cell.is_in(["", "NA"])
        # No space goes before a quote: most readers would then take the quote for part of the cell.
        bare = " " + cell if dialect.padded and place else cell
        field = pl.when(needed).then('"' + cell.str.replace_all('"', '""', literal=True) + '"').otherwise(bare)
        fields.append((bare if is_plain[place] and dialect.quoting == "minimal" else field).alias(key))
    for piece in cells.iter_slices(max(1, _PIECE_CELLS // cells.width)):
        piece.select(fields).write_csv(
            file,
            include_header=False,
            separator=dialect.separator,
            line_terminator=dialect.line_end,
            quote_style="never",
        )


def _if_few(texts: pl.Series) -> pl.Series:
    """The distinct texts if they repeat a lot, since searching those is quicker. Otherwise all."""
    return texts.unique() if len(texts) > 20_000 and texts.head(5000).n_unique() < 2000 else texts
