"""Generalisation hierarchies: ARX's files, and the one that a code's own characters make."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from reticent.core.errors import InputError
from reticent.core.files import read_bytes
from reticent.core.words import argument, counted, listed, quoted
from reticent.tables import names
from reticent.tables.cells import ANY
from reticent.tables.column import Column
from reticent.tables.formats.encoding import decode
from reticent.tables.formats.layout import Record, common_width
from reticent.tables.formats.records import Records, declared_separator, find_separator
from reticent.tables.interpret import tidy
from reticent.tables.table import Table


@dataclass(frozen=True)
class Hierarchy:
    """Each value's labels, from the value itself at level 0 up to the one root."""

    paths: dict[str, tuple[str, ...]]
    path: Path | None = None  # None for prefixes
    warnings: tuple[str, ...] = ()

    @property
    def height(self) -> int:
        return len(next(iter(self.paths.values()))) - 1


def prefix_hierarchy(values: Sequence[str], width: int) -> Hierarchy:
    """41074, 4107*, 410** and so on up to `*`. Labels are padded to `width`, so that they hide a value's length."""
    height = max(map(len, values))
    kept = range(height - 1, 0, -1)
    return Hierarchy({value: (value, *(value[:n].ljust(width, "*") for n in kept), ANY) for value in values})


def hierarchy_files(folder: Path, columns: Sequence[str]) -> dict[str, Path]:
    """The file `<column>.csv` in `folder`, for each column that has one."""
    try:
        files = sorted(path for path in folder.iterdir() if path.suffix.lower() == ".csv")
    except OSError as error:
        raise InputError(f"--hierarchies {folder}: {error.strerror}. Name a folder of <column>.csv files.") from None
    exact, loose = {path.stem: path for path in files}, {names.key(path.stem): path for path in files}
    return {column: path for column in columns if (path := exact.get(column) or loose.get(names.key(column)))}


def unused_files_warnings(folder: Path, table: Table, passed_over: Sequence[str]) -> list[str]:
    """For the columns that have a file in `folder`, and are generalised without it."""
    warnings = []
    for name, path in hierarchy_files(folder, passed_over).items():
        if table.column(name).is_ordered:
            reason = f"becomes ranges. To use the file's labels instead, pass --type {argument(name + '=category')}"
        else:
            reason = "is coarsened, or empty"
        warnings.append(f"The hierarchy {path.name} was not used, because {quoted(name)} {reason}.")
    return warnings


def read_hierarchy(path: Path, column: Column, encoding: str | None = None) -> Hierarchy:
    """The hierarchy in `path`, checked to be a tree that holds every value of `column`."""
    data = read_bytes(path)
    try:
        decoded = decode(data, str(path), None)
    except InputError:
        decoded = decode(data, str(path), encoding)
    if encoding and decoded.warnings:  # not UTF-8, so most likely saved like the table
        decoded = decode(data, str(path), encoding)
    separator = declared_separator(decoded.utf8) or find_separator(decoded.utf8, str(path), ";")[0]
    records = _lines(list(Records(decoded.utf8, str(path), separator, padded=True)), set(column.known), path)
    _need_tree(records, path)
    paths = {record.cells[0]: tuple(record.cells) for record in records}
    if absent := [value for value in column.known if value not in paths]:
        alike = {names.key(value): value for value in paths}.get(names.key(absent[0]))
        raise InputError(
            f"{path} has no line for {listed(absent, most=5)}, found in column {quoted(column.name)}. "
            + (
                f"It has {quoted(alike)}: spell them alike."
                if alike
                else "Add a line for each, or list gaps in --missing."
            )
        )
    return Hierarchy(paths, path, decoded.warnings)


def _lines(records: list[Record], values: set[str], path: Path) -> list[Record]:
    """The lines of the hierarchy itself, tidied, without the titles or header above and the empty columns beside."""
    if not records:
        raise InputError(f"{path} is empty. Give each value a line such as value;group;*.")
    cells = iter(tidy(pl.Series([cell for record in records for cell in record.cells], dtype=pl.String)))
    lines = []
    for record in records:
        labels = [next(cells) for _ in record.cells]
        while labels and not labels[-1]:
            labels.pop()
        if labels:
            lines.append(Record(record.line, labels))
    root = lines[-1].cells[-1] if lines else ""
    while len(lines) > 1 and lines[0].cells[0] not in values and lines[0].cells[-1] != root:
        lines.pop(0)
    if not lines or (width := common_width(lines)[0]) < 2:
        raise InputError(f"{path} has no levels above its values. Give each value a line such as value;group;*.")
    for line in lines:
        if not all(line.cells[1:]):
            raise InputError(
                f"{path}, line {line.line}: a label is empty. Repeat the one before it, if there is no other."
            )
        if len(line.cells) != width:
            raise InputError(
                f"{path}, line {line.line}: {counted(len(line.cells), 'level')}, but most lines have {width}. "
                "Give every line the same number, repeating a label where a branch is shorter."
            )
    return lines


def _need_tree(lines: Sequence[Record], path: Path) -> None:
    first: dict[tuple[int, str], Record] = {}
    for line in lines:
        if line.cells[-1] != lines[0].cells[-1]:
            raise InputError(
                f"{path} is not a tree: line {lines[0].line} ends in {quoted(lines[0].cells[-1])} and line {line.line} "
                f"in {quoted(line.cells[-1])}. End every line in the same root, such as *."
            )
        for level, label in enumerate(line.cells[:-1]):
            other = first.setdefault((level, label), line)
            if other.cells[level + 1] != line.cells[level + 1]:
                raise InputError(
                    f"{path} is not a tree: {quoted(label)} is under {quoted(other.cells[level + 1])} on line "
                    f"{other.line} and under {quoted(line.cells[level + 1])} on line {line.line}. Give it one parent."
                )
