"""What a column and a file looked like, as plain data for a key, and the way back from there."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import polars as pl

from reticent.camouflage.file_edits import edits_between
from reticent.core import InputError, read_bytes
from reticent.tables.declared import Declared
from reticent.tables.files import render
from reticent.tables.options import Kind
from reticent.tables.table import Table
from reticent.tables.texts import as_text, as_typed

_NUMBERS: dict[str, Any] = {
    **{f"int{bits}": getattr(pl, f"Int{bits}") for bits in (8, 16, 32, 64, 128)},
    **{f"uint{bits}": getattr(pl, f"UInt{bits}") for bits in (8, 16, 32, 64)},
    "float32": pl.Float32,
    "float64": pl.Float64,
}


def exact_text(table: Table, name: str) -> pl.Series:
    """A column's text, in which a stored NaN differs from a null."""
    cells, text = table.cells(name), table.text(name)
    return text.set(cells.is_nan().fill_null(False), "NaN") if cells.dtype.is_float() else text


def type_name(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.Decimal):
        return f"decimal {dtype.precision or 38} {dtype.scale}"
    if dtype.is_temporal():
        return "time"
    known = _NUMBERS | {"boolean": pl.Boolean}
    return next((name for name, other in known.items() if dtype == other), "float64" if dtype.is_float() else "text")


def typed(text: pl.Series, name: str) -> pl.Series:
    """Cells of the type that `type_name` named. Text that the type can't give back stays text."""
    text = text.replace("", None)
    if found := re.fullmatch(r"decimal (\d+) (\d+)", name):
        return text.cast(pl.Decimal(int(found[1]), int(found[2])))
    if name in _NUMBERS:
        return text.cast(_NUMBERS[name])
    if name == "boolean":
        return text == "true"
    return as_typed(text) if name == "time" else text


def stored(text: pl.Series, form: dict[str, Any]) -> pl.Series:
    """The cells that `column_form` saw, as far as it could describe them."""
    if clock := form.get("clock"):
        spelling = "%Y-%m-%d" if text.str.len_bytes().max() == 10 else "%Y-%m-%d %H:%M:%S%.f"
        spelling += "%:z" if clock["zone"] else ""
        times = text.str.to_datetime(spelling, time_unit=clock["unit"], strict=False)
        times = times.dt.convert_time_zone(clock["zone"]) if clock["zone"] else times
        if (as_text(times) == text).all():
            return times
    cells = typed(text, form["type"])
    return cells.scatter(form["empty"], "") if form.get("empty") else cells


def losing_their_type(table: Table, names: Sequence[str]) -> list[str]:
    """The columns that a key alone would give back with their text, but as another type."""
    if not table.origin.is_typed or table.pandas is not None:
        return []
    back = {name: stored(exact_text(table, name), column_form(table, name)) for name in names}
    return [name for name, cells in back.items() if cells.dtype != table.cells(name).dtype and cells.count()]


def plainly_written(table: Table) -> bytes:
    """Our spelling of a table that came from a text file. Empty for any other, and for a packed one."""
    path = table.origin.path
    if not path or not table.origin.dialect or path.suffix.lower() == ".gz":
        return b""
    try:
        return render(table, path, formula_guard=False).content
    except InputError:  # an extension that is read, but not written
        return render(table, path.with_suffix(".txt"), formula_guard=False).content


def file_form(table: Table) -> dict[str, Any]:
    origin, ours = table.origin, plainly_written(table)
    content = read_bytes(origin.path) if origin.path and ours else b""
    return {
        "suffix": "".join(origin.path.suffixes[-1 - (origin.path.suffix == ".gz") :]) if origin.path else "",
        "is_typed": origin.is_typed,
        "dialect": origin.dialect and asdict(origin.dialect),
        "edits": edits_between(ours, content),
        "digest": hashlib.sha256(content).hexdigest() if content else "",
    }


def column_form(table: Table, name: str) -> dict[str, Any]:
    cells = table.cells(name)
    form: dict[str, Any] = {"type": type_name(cells.dtype)}
    if isinstance(cells.dtype, pl.Datetime):
        form["clock"] = {"unit": cells.dtype.time_unit, "zone": cells.dtype.time_zone}
    if table.origin.is_typed and cells.dtype == pl.String and (empty := (cells == "").arg_true().to_list()):
        form["empty"] = empty
    if name in table.origin.headings:
        form["heading"] = table.origin.headings[name]
    if known := table.declared.get(name):
        form["declared"] = asdict(known) | {"labels": list(known.labels.items())}
    if table.pandas is not None:
        form["pandas_type"] = str(table.pandas.series[name].dtype)
        if isinstance(label := table.pandas.labels.get(name), int):
            form["pandas_label"] = label
    return form


def declared_in(form: dict[str, Any]) -> Declared:
    known = dict(form["declared"])
    if "period_format" in known:  # its name in the keys of version 0.1.0
        known["display_format"] = known.pop("period_format")
    known["kind"] = known["kind"] and Kind(known["kind"])
    known["order"], known["gaps"], known["labels"] = tuple(known["order"]), tuple(known["gaps"]), dict(known["labels"])
    known["missing_ranges"] = tuple(map(tuple, known["missing_ranges"]))
    return Declared(**known)


def holds(cells: pl.Series, text: pl.Series, form: dict[str, Any]) -> bool:
    """Whether stored cells are the original's as they stand, in type and in text."""
    is_alike = cells.dtype != pl.String or (cells == "").arg_true().to_list() == form.get("empty", [])
    return is_alike and type_name(cells.dtype) == form["type"] and bool((as_text(cells) == text).all())
