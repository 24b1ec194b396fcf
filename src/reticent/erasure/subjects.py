"""The people to erase, from a list or a table as people save them."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from reticent.core.errors import InputError
from reticent.core.files import as_path, read_bytes
from reticent.core.words import counted, listed, quoted
from reticent.erasure.finding import ROUNDED, ids_of
from reticent.tables import names
from reticent.tables.files import is_delimited, read_table
from reticent.tables.formats.encoding import decode
from reticent.tables.ids import normal_ids
from reticent.tables.interpret import GAPS
from reticent.tables.table import Table

_HEADINGS = names.vocabulary("id ids subject subjects person people name names email emails request requests erase")
_NOBODY = [gap.lower() for gap in (*GAPS, "none", "unknown", "-")]


def read_subjects(given: Any, table: Table, column: str) -> tuple[pl.Series, list[str]]:
    """Their ids in the normal form, once each, and the warnings."""
    known = ids_of(table, column)
    if isinstance(given, str) or hasattr(given, "__fspath__"):
        path = as_path("--subjects", given)
        texts, name = _from_file(path, table, column, known), path.name
    elif hasattr(given, "columns"):
        source = read_table(given, {})
        texts, name = _chosen({title: source.text(title) for title in source.names}, column, known), "--subjects"
    elif isinstance(given, Iterable):
        texts, name = pl.Series(["" if item is None else str(item) for item in given], dtype=pl.String), "--subjects"
    else:
        raise InputError(f"--subjects must be a path, a frame or a list of ids, not {quoted(given)}.")
    ids = normal_ids(texts)
    ids = ids.zip_with(ids.is_in(known.implode()), ids.str.replace(r"^[^<>]*<(\S+@\S+)>$", "$1"))  # Ann <ann@x.org>
    ids = ids.unique(maintain_order=True)
    if len(rounded := ids.filter(ids.str.contains(ROUNDED) & ~ids.is_in(known.implode()))):
        raise InputError(
            f"{name} has {listed(rounded.to_list(), most=3)}: a spreadsheet has rounded those ids, so they name "
            "nobody. Export them as text. Nothing was recorded."
        )
    marks = ids.filter(ids.is_in(_NOBODY) & (ids != "")).to_list()
    if not len(ids := ids.filter(~ids.is_in(_NOBODY))):
        raise InputError(f"{name} names nobody. Give each person's id on a line of its own.")
    return ids, [f"In {name}, {listed(marks)} was taken for a gap, and not for an id."] * bool(marks)


def _from_file(path: Path, table: Table, column: str, known: pl.Series) -> pl.Series:
    if not is_delimited(path) and path.suffix.lower() not in (".xlsx", ".xlsm"):
        source = read_table(path, {})
        return _chosen({title: source.text(title) for title in source.names}, column, known)
    lines = _plain_lines(path, table)
    if lines is not None and normal_ids(lines.filter(lines.str.contains("[,;|\t]"))).is_in(known.implode()).any():
        return lines[int(_is_heading(lines[0], column, known)) :]  # such as: Smith, John
    try:
        source = read_table(path, {"header": "none", "encoding": table.reading.encoding})
    except InputError as error:
        if "--sheet" in str(error):
            raise InputError(f"--subjects: {path.name} has several sheets. Save the one with the ids alone.") from None
        if lines is None or not len(lines) or any(_is_heading(c, column, known) for c in re.split("[,;\t]", lines[0])):
            raise
        return lines.str.replace_all("[;\t]", ",").str.split(",").explode(empty_as_null=False)  # a few ids on each line
    cells = [source.text(name) for name in source.names]
    if any(_is_heading(texts[0], column, known) for texts in cells):
        return _chosen({texts[0] or f"column{n}": texts[1:] for n, texts in enumerate(cells, 1)}, column, known)
    return pl.concat(cells) if len(source) == 1 else _chosen(dict(zip(source.names, cells, strict=True)), column, known)


def _plain_lines(path: Path, table: Table) -> pl.Series | None:
    if not is_delimited(path) or path.suffix.lower() == ".gz":
        return None
    text = decode(read_bytes(path), path.name, table.reading.encoding).utf8.decode()
    return pl.Series([line for line in text.splitlines() if line.strip()], dtype=pl.String)


def _is_heading(text: str, column: str, known: pl.Series) -> bool:
    """When in doubt, no: recording a heading does no harm, and skipping an id does."""
    is_wordy = bool(names.words(text) & _HEADINGS) and not re.search("[0-9@]", text)
    return (names.key(text) == names.key(column) or is_wordy) and not (known == normal_ids(pl.Series([text]))[0]).any()


def _chosen(columns: dict[str, pl.Series], column: str, known: pl.Series) -> pl.Series:
    """The column with the name of --id, or the only one, or the only one with long ids of the table.

    A short number may match by chance, as a request's own number would, and the wrong person would be erased.
    """
    titles = [title for title in columns if names.key(title) == names.key(column)] or list(columns)
    if len(titles) > 1:
        wordy = known.filter(~known.str.contains("^[0-9]{0,6}$")).implode()
        titles = [title for title in titles if normal_ids(columns[title]).is_in(wordy).any()]
    elif len(columns) > 1 and _counts_up(columns[titles[0]]):  # it may number the requests
        rivals = [title for title in columns if normal_ids(columns[title]).is_in(known.implode()).all()]
        if rivals := [title for title in rivals if title != titles[0]]:
            raise InputError(
                f"In --subjects, {quoted(titles[0])} counts 1, 2, 3, and {quoted(rivals[0])} holds ids of the table "
                "too. Keep only the column with the people to erase."
            )
    if len(titles) != 1:
        raise InputError(
            f"--subjects has {counted(len(columns), 'column')}, {listed(list(columns), most=6)}, and it is not clear "
            f"which holds the ids. Give that one the heading {quoted(column)}."
        )
    return columns[titles[0]]


def _counts_up(texts: pl.Series) -> bool:
    return len(texts) > 0 and texts.cast(pl.Int64, strict=False).to_list() == list(range(1, len(texts) + 1))
