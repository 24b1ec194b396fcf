"""Generalisation hierarchies: ARX's files, and the one that a code's own characters make."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from reticent.core import InputError, Message, Option, read_bytes
from reticent.tables import names
from reticent.tables.cells import ANY
from reticent.tables.column import Column
from reticent.tables.formats.encoding import decode
from reticent.tables.formats.layout import Record, common_width
from reticent.tables.formats.records import declared_separator, find_separator, read_records
from reticent.tables.interpret import tidy
from reticent.tables.options import Kind
from reticent.tables.table import Table


@dataclass(frozen=True)
class Hierarchy:
    """Each value's labels, from the value itself at level 0 up to the one root. Numbers and dates are spelt plainly."""

    paths: dict[str, tuple[str, ...]]
    path: Path | None = None  # None for prefixes and bands
    warnings: tuple[Message, ...] = ()

    @property
    def height(self) -> int:
        return len(next(iter(self.paths.values()))) - 1

    def with_loners(self, values: Iterable[str]) -> "Hierarchy":
        """Those of the `values` that it lacks meet the others only at its root."""
        root = next(iter(self.paths.values()))[-1]
        return replace(self, paths={value: (*[value] * self.height, root) for value in values} | self.paths)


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
        raise InputError("unreadable_hierarchy_folder", folder=folder, cause=error.strerror) from None
    exact, loose = {path.stem: path for path in files}, {names.key(path.stem): path for path in files}
    return {column: path for column in columns if (path := exact.get(column) or loose.get(names.key(column)))}


def unused_files_warnings(folder: Path, table: Table, passed_over: Sequence[str]) -> list[Message]:
    """For the columns that have a file in `folder`, and are generalised without it."""
    warnings = []
    for name, path in hierarchy_files(folder, passed_over).items():
        if table.column(name).is_ordered:
            as_categories = Option("type", {name: "category"})
            warnings.append(Message("hierarchy_unused_for_ranges", file=path.name, column=name, option=as_categories))
        else:
            warnings.append(Message("hierarchy_unused", file=path.name, column=name))
    return warnings


def read_hierarchy(path: Path, column: Column, encoding: str | None = None, loners: Sequence[str] = ()) -> Hierarchy:
    """The hierarchy in `path`, checked to be a tree that holds every value of `column` but the `loners`."""
    data = read_bytes(path)
    try:
        decoded = decode(data, str(path), None)
    except InputError:
        decoded = decode(data, str(path), encoding)
    if encoding and decoded.warnings:  # not UTF-8, so most likely saved like the table
        decoded = decode(data, str(path), encoding)
    separator = declared_separator(decoded.utf8) or find_separator(decoded.utf8, str(path), ";")[0]
    records = list(read_records(decoded.utf8, str(path), separator, padded=True))
    known = column.spell(column.known)
    records = _lines(_in_standard_spelling(records, column) if column.is_ordered else records, set(known), path)
    _need_tree(records, path)
    paths = {record.cells[0]: tuple(record.cells) for record in records}
    if absent := [value for value in known if value not in paths and value not in loners]:
        alike = {names.key(value): value for value in paths}.get(names.key(absent[0]))
        advice = Message("spell_as_in_hierarchy", value=alike) if alike else Message("add_hierarchy_lines")
        raise InputError("hierarchy_lacks_values", path=path, values=absent, column=column.name, advice=advice)
    return Hierarchy(paths, path, decoded.warnings).with_loners(loners)


def _in_standard_spelling(records: list[Record], column: Column) -> list[Record]:
    """A line may spell its number or date as the table does, and its number plainly too."""
    records = [record for record in records if record.cells]
    firsts, lexicon = tidy(pl.Series([record.cells[0] for record in records], dtype=pl.String)), column.lexicon
    lexicon = lexicon.with_columns(text=tidy(lexicon["text"])).unique("text")
    values = firsts.replace_strict(lexicon["text"], lexicon["value"], default=None)
    if column.kind is Kind.NUMBER:
        values = values.fill_null(
            firsts.str.replace(column.notation.decimal, ".", literal=True).cast(float, strict=False)
        )
    spelt = column.spell(values).fill_null(firsts)
    return [Record(record.line, [first, *record.cells[1:]]) for record, first in zip(records, spelt, strict=True)]


def _lines(records: list[Record], values: set[str], path: Path) -> list[Record]:
    """The lines of the hierarchy itself, tidied, without the titles or header above and the empty columns beside."""
    if not records:
        raise InputError("empty_hierarchy", path=path)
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
        raise InputError("hierarchy_without_levels", path=path)
    for line in lines:
        if not all(line.cells[1:]):
            raise InputError("empty_hierarchy_label", path=path, line=line.line)
        if len(line.cells) != width:
            raise InputError("uneven_hierarchy", path=path, line=line.line, levels=len(line.cells), usual=width)
    return lines


def _need_tree(lines: Sequence[Record], path: Path) -> None:
    seen: dict[tuple[int, str], Record] = {}
    for line in lines:
        if line.cells[-1] != lines[0].cells[-1]:
            raise InputError("hierarchy_has_two_roots", path=path, **_conflict(lines[0], line, -1))
        for level, label in enumerate(line.cells[:-1]):
            first = seen.setdefault((level, label), line)
            if first.cells[level + 1] != line.cells[level + 1]:
                raise InputError("label_has_two_parents", path=path, label=label, **_conflict(first, line, level + 1))


def _conflict(one: Record, other: Record, level: int) -> dict[str, object]:
    return {"line": one.line, "value": one.cells[level], "other_line": other.line, "other_value": other.cells[level]}
