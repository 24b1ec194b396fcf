"""Read SPSS, Stata and SAS files, and write the first two, with their value labels. Needs the `stats` extra."""

import io
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from reticent.core.errors import InputError
from reticent.core.extras import need_extra
from reticent.core.words import listed, quoted
from reticent.tables import limits
from reticent.tables.formats.written import Written
from reticent.tables.interpret import Declared
from reticent.tables.options import Kind, Reading
from reticent.tables.table import Origin, Table
from reticent.tables.texts import as_text
from reticent.tables.typed import portable

_PROGRAMS = {"sav": "SPSS", "zsav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xpt": "SAS transport"}
_READERS = {"zsav": "sav", "xpt": "xport"}
_RESERVED = (
    "all and by eq ge gt le lt ne not or to with byte double float if in int long strl using _all _b _coef _cons "
    "_n _pi _pred _rc _skip _se"
)


def library() -> Any:
    return need_extra("pyreadstat", "stats", "SPSS, Stata and SAS files")


def read(form: str, data: bytes, origin: Origin, reading: Reading) -> Table:
    reader = getattr(library(), f"read_{_READERS.get(form, form)}")
    options: dict[str, Any] = {"output_format": "polars", "encoding": reading.encoding}
    if _PROGRAMS[form] == "SPSS":
        options["user_missing"] = True  # keep the codes, so that they can be written back
    try:
        _, about = reader(io.BytesIO(data), metadataonly=True, **options)
        limits.need_cells(origin.name, about.number_rows or 0, about.number_columns, len(data))
        frame, about = reader(io.BytesIO(data), **options)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # pyreadstat lets many kinds through for a damaged file
        raise InputError(
            f"{origin.name} can't be read as a file of {_PROGRAMS[form]} ({error}). Export it again, "
            "or pass --encoding if its text is the trouble."
        ) from None
    columns = {series.name: _labelled(series, about) for series in frame.iter_columns()}
    frame = pl.DataFrame({name: cells for name, (cells, _) in columns.items()})
    declared = {name: known for name, (_, known) in columns.items()}
    warnings = [
        f"{quoted(name)} has Stata's format {known.period_format}, and was read as the number of periods since 1960."
        for name, known in declared.items()
        if known.period_format
    ]
    return Table(frame, replace(origin, how=[f"{_PROGRAMS[form]} data"], warnings=warnings), reading, declared)


def _labelled(series: pl.Series, about: Any) -> tuple[pl.Series, Declared]:
    """A column in which every value has a label of its own becomes those labels. Any other keeps its codes."""
    if about.readstat_variable_types.get(series.name) == "float" and series.dtype.is_float():
        series = series.cast(pl.Float32)  # or 1.1 would read as 1.100000023841858
    if series.dtype.is_float():
        series = series.fill_nan(None)
        if ((series == series.round()) & (series.abs() < 2**53)).all():
            series = series.cast(pl.Int64)
    labels = dict(about.variable_value_labels.get(series.name, {}))
    ranges = tuple((span["lo"], span["hi"]) for span in about.missing_ranges.get(series.name, ()))
    values = series.drop_nulls().unique().sort()
    text = dict(zip(values, as_text(values), strict=True))
    gaps = [
        value for value in values if any(isinstance(value, str | int | float) and a <= value <= b for a, b in ranges)
    ]
    known = Declared(labels=labels, missing_ranges=ranges, title=about.column_names_to_labels.get(series.name) or "")
    if re.match("%t[wmqh]", layout := about.original_variable_types.get(series.name) or ""):
        known = replace(known, period_format=layout)
    unlabelled = [value for value in values if value not in labels and value not in gaps and value != ""]
    if unlabelled or not labels or len(set(labels.values()) - {""}) < len(labels):
        return series, replace(known, gaps=tuple(text[value] for value in gaps))
    shown: dict[Any, str] = {value: labels.get(value) or text[value] for value in values}
    order = tuple(labels[code] for code in sorted(labels, key=lambda code: (isinstance(code, str), code)))
    cells = series.replace_strict(values, pl.Series(list(shown.values()), dtype=pl.String), default=None)
    return cells, replace(known, kind=Kind.CATEGORY, order=order, gaps=tuple(shown[value] for value in gaps))


def write(form: str, table: Table) -> Written:
    is_spss = _PROGRAMS[form] == "SPSS"
    names = _legal_names(table.names, 64 if is_spss else 32)
    cells, texts, labels, ranges, titles = {}, {}, {}, {}, {}
    for name, legal in names.items():
        known = table.declared.get(name, Declared())
        cells[legal], texts[name], column_labels = _stored(table, name, known, is_spss)
        titles[legal] = known.title or (name if name != legal else None)
        if column_labels:
            labels[legal] = column_labels
        if known.missing_ranges and is_spss:
            ranges[legal] = [low if low == high else {"lo": low, "hi": high} for low, high in known.missing_ranges]
    options: dict[str, Any] = {"column_labels": titles, "variable_value_labels": labels}
    if is_spss:
        options |= {"missing_ranges": ranges, "compress": form == "zsav"}
    else:
        periods = {names[name]: known.period_format for name, known in table.declared.items() if known.period_format}
        options["variable_format"] = periods
    writer = library().write_sav if is_spss else library().write_dta
    try:
        with tempfile.TemporaryDirectory() as private:  # the library writes to a path only
            writer(pl.DataFrame(cells), Path(private) / "table", **options)
            content = (Path(private) / "table").read_bytes()
    except Exception as error:
        raise InputError(f"Can't write this table for {_PROGRAMS[form]} ({error}). Write CSV or Parquet.") from None
    warnings = []
    if changed := [name for name, legal in names.items() if name != legal]:
        renamed = listed([names[name] for name in changed])
        warnings.append(f"{_PROGRAMS[form]} does not allow the names {listed(changed)}, so they became {renamed}.")
    if trimmed := [name for name in names if not texts[name].equals(table.text(name))]:
        warnings.append(f"{_PROGRAMS[form]} keeps no trailing spaces, so some cells of {listed(trimmed)} lost theirs.")
    return Written(content, warnings, cells=list(texts.values()))


def _stored(table: Table, name: str, known: Declared, is_spss: bool) -> tuple[pl.Series, pl.Series, dict[Any, str]]:
    """The cells to store, the text that they read back as, and their labels."""
    values, text = portable(table, name), table.text(name)
    if text.str.contains("\0", literal=True).any():
        raise InputError(f"{quoted(name)} has a cell with a NUL character, which this format can't hold. Write CSV.")
    # Stata labels whole numbers only.
    labels = (
        known.labels
        if is_spss
        else {int(c): v for c, v in known.labels.items() if not isinstance(c, str) and c % 1 == 0}
    )
    if labels and len(labels) == len(known.labels) and known.kind is Kind.CATEGORY:
        codes = {label: code for code, label in labels.items()}
        is_text = isinstance(next(iter(labels)), str)
        for gap in known.gaps:
            if gap not in codes:
                codes[gap] = gap if is_text else float(gap)
        dtype = pl.String if is_text else pl.Float64 if is_spss else pl.Int64
        values = text.replace_strict(
            list(codes), pl.Series(list(codes.values()), strict=False).cast(dtype), default=None
        )
    elif values.dtype == pl.String:
        text = text.str.strip_chars_end(" ")
        return text, text, dict(labels) if all(isinstance(code, str) for code in labels) else {}
    if values.dtype.is_integer() and (values.abs() >= 2**31 - 100).any():
        values = values.cast(pl.Float64)
    return values, text, dict(labels)


def _legal_names(names: list[str], longest: int) -> dict[str, str]:
    taken, legal = set(_RESERVED.split()), {}
    for name in names:
        stem = re.sub(r"\W+" if longest == 32 else r"[^\w.@#$]+", "_", name)
        stem = (stem if stem[0].isalpha() else "v" + stem).rstrip(".")
        candidate, number = stem.encode()[:longest].decode(errors="ignore"), 1
        while candidate.casefold() in taken:
            number += 1
            candidate = f"{stem.encode()[: longest - 6].decode(errors='ignore')}_{number}"
        taken.add(candidate.casefold())
        legal[name] = candidate
    return legal
