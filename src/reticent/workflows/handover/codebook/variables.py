"""What the codebook says of a release and of each of its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from reticent.tables.cells import ANY
from reticent.tables.column import Column
from reticent.tables.options import Kind
from reticent.tables.ranges import range_ends
from reticent.tables.stored import Dialect
from reticent.tables.table import Table

MOST_VALUES = 200  # that are listed for a column
_DATE_LAYOUTS = ("%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%Y/%m/%d")
_TIME_LAYOUTS = ("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", "%d.%m.%Y %H:%M:%S")


@dataclass(frozen=True)
class ListedValue:
    text: str
    rows: int
    code: float | str | None = None  # what an SPSS or Stata file stores


@dataclass(frozen=True, kw_only=True)
class Variable:
    name: str
    label: str
    meaning: str  # what was done to it
    type: str  # as Table Schema names it
    layout: str = ""  # of a date, for strptime
    remark: str = ""  # on numbers and dates that a program would take for text
    missing: int
    distinct: int
    ends: tuple[str, str] | None = None  # the least and the greatest number or date
    categories: Sequence[ListedValue] = ()  # all of them, or none
    has_order: bool = False  # in which to list them
    is_ordered: bool = False  # they are bands, from low to high
    looks_numeric: bool = False  # it is text, but a reader that guesses would change it
    width: int = 1  # the bytes of its longest cell
    value_labels: Mapping[str, str] = field(default_factory=dict)  # of the numbers that have one


@dataclass(frozen=True)
class Codebook:
    manifest: dict[str, Any]  # or its entry for a table of events
    dialect: Dialect | None  # of a text file
    decimal: str
    gap_marks: list[str]
    variables: list[Variable]


def codebook_of(manifest: dict[str, Any], meant: Table, seen: Table) -> Codebook:
    """`seen` is the file as it reads back. `meant` has the same cells, and knows their types, labels and order."""
    columns, texts = list(map(meant.column, meant.names)), list(map(seen.text, seen.names))
    marks, values = {""}, set[str]()
    if seen.origin.dialect or seen.origin.how[0].startswith("Excel"):  # other formats have missing values of their own
        for column, text in zip(columns, texts, strict=True):
            marks |= set(text.filter(column.codes < 0).unique())
        for column, text in zip(columns, texts, strict=True):
            values |= set(text.filter(pl.Series(column.codes >= 0) & text.is_in(list(marks))).unique())
    gap_marks = sorted(marks - values | {""})
    has_comma = seen.origin.dialect and any(column.notation.decimal == "," for column in columns)
    book = Codebook(manifest, seen.origin.dialect, "," if has_comma else ".", gap_marks, [])
    book.variables.extend(_variable(book, *each, seen) for each in zip(manifest["columns"], columns, strict=True))
    return book


def _variable(book: Codebook, told: dict[str, str], column: Column, seen: Table) -> Variable:
    name, stored = told["name"], seen.declared_for(told["name"])
    text = seen.text(name)
    is_gap = text.is_in([*book.gap_marks, *stored.gaps])
    cells = pl.DataFrame({"text": text, "code": column.codes}).filter(~is_gap)
    counts = cells.group_by("text").agg(pl.col("code").first(), rows=pl.len()).sort("code", "text")
    is_stored_as_text = book.dialect is None and seen.cells(name).dtype == pl.String and stored.kind is None
    kind, layout = ("string", "") if is_stored_as_text else _type_of(column, counts, book.decimal)
    present, about = counts["text"], dict[str, Any]()
    if column.is_ordered and len(known := counts.filter(pl.col("code") >= 0)["text"]):
        about["ends"] = (known[0], known[-1])
        labels = {str(code).removesuffix(".0"): label for code, label in column.declared.labels.items()}
        about["value_labels"] = {value: labels[value] for value in known.filter(known.is_in(list(labels)))}
        if kind == "string":
            words = f", written with {column.notation.words}" if column.notation.words else ""
            about["remark"] = f"{column.kind.value.capitalize()}s as text{words}."
    elif told["role"] != "token" and len(present) <= MOST_VALUES:
        codes = {label: code for code, label in stored.labels.items()}
        about["categories"] = [ListedValue(value, rows, codes.get(value)) for value, _, rows in counts.iter_rows()]
        bands = range_ends(present.filter(present != ANY))
        about["has_order"] = bool(column.order)
        about["is_ordered"] = bool(column.order) and (bands["low"].is_not_null() | bands["high"].is_not_null()).all()
    return Variable(
        name=name,
        label=column.declared.title,
        meaning=told["meaning"],
        type=kind,
        layout=layout,
        missing=int(is_gap.sum()),
        distinct=len(present),
        looks_numeric=kind == "string" and bool(present.str.contains(r"(?i)^(?:[0-9e.,+-]+|t|f|true|false)$").all()),
        width=max(int(text.str.len_bytes().to_numpy().max(initial=0)), 1),
        **about,
    )


def _type_of(column: Column, counts: pl.DataFrame, decimal: str) -> tuple[str, str]:
    """A number or a date only if an ordinary reader would get each value right."""
    texts = counts["text"]
    if not column.is_ordered or column.doubt or (counts["code"] < 0).any():
        return "string", ""
    values = column.known.gather(counts["code"])
    if column.kind is Kind.NUMBER:
        if decimal == "," and texts.str.contains(".", literal=True).any():
            return "string", ""
        numbers = texts.str.replace(decimal, ".", literal=True).cast(pl.Float64, strict=False)
        if numbers.has_nulls() or not ((numbers - values).abs() <= 1e-6 * values.abs()).all():
            return "string", ""
        return ("integer" if texts.str.contains(r"^[+-]?[0-9]+$").all() else "number"), ""
    for kind, layouts in (("date", _DATE_LAYOUTS), ("datetime", _TIME_LAYOUTS)):
        for layout in layouts:
            if texts.str.to_datetime(layout, time_unit="us", strict=False).eq_missing(values).all():
                return kind, layout
    return "string", ""
