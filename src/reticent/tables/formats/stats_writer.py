"""Write SPSS and Stata files, with their labels, formats and missing codes. Needs the `stats` extra."""

import re
import string
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from reticent.core import InputError, Message
from reticent.tables.declared import Declared, is_tag
from reticent.tables.formats import stats_dates
from reticent.tables.formats.stats import PROGRAMS, library
from reticent.tables.formats.written import Written
from reticent.tables.options import Kind
from reticent.tables.table import Table
from reticent.tables.typed import portable

_RESERVED = (
    "all and by eq ge gt le lt ne not or to with byte double float if in int long strl using _all _b _coef _cons "
    "_n _pi _pred _rc _skip _se"
)
_MOST_LABEL = 120  # bytes in a value label of SPSS
_DATE_FORMATS = {"SPSS": "DATE11", "Stata": "%td"}
_TIME_FORMATS = {"SPSS": "DATETIME20", "Stata": "%tc"}


@dataclass
class _StoredVariable:
    """One column as the file will store it."""

    cells: pl.Series
    labels: dict[Any, str] = field(default_factory=dict)
    display_format: str = ""
    missing: list[Any] = field(default_factory=list)  # as pyreadstat takes them
    recoded: dict[Any, Any] = field(default_factory=dict)  # the missing codes that this program spells otherwise


def write(form: str, table: Table) -> Written:
    program = PROGRAMS[form]
    names = legal_names(table.names, 64 if program == "SPSS" else 32)
    plain, variables, titles, texts = table.without_gap_codes(), {}, {}, []
    for name, legal in names.items():
        known, text = table.declared_for(name), table.text(name)
        if text.str.contains("\0", literal=True).any():
            raise InputError("nul_in_cell", column=name)
        variables[legal] = variable = _stored(plain, name, program)
        _add_missing_codes(variable, text, known, program)
        titles[legal] = known.title or (name if name != legal else None)
        texts.append(text.str.strip_chars_end(" ") if variable.cells.dtype == pl.String else text)

    options: dict[str, Any] = {
        "column_labels": titles,
        "variable_value_labels": {name: one.labels for name, one in variables.items() if one.labels},
        "variable_format": {name: one.display_format for name, one in variables.items() if one.display_format},
    }
    missing = {name: one.missing for name, one in variables.items() if one.missing}
    if program == "SPSS":
        writer, options = library().write_sav, options | {"missing_ranges": missing, "compress": form == "zsav"}
    else:
        writer, options = library().write_dta, options | {"missing_user_values": missing}
    cells = {name: one.cells for name, one in variables.items()}
    try:
        with tempfile.TemporaryDirectory() as private:  # the library writes to a path only
            writer(pl.DataFrame(cells), Path(private) / "table", **options)
            content = (Path(private) / "table").read_bytes()
    except Exception as error:
        raise InputError("stats_file_not_written", program=program, cause=str(error)) from None

    warnings = []
    if changed := [name for name, legal in names.items() if name != legal]:
        renamed = [names[name] for name in changed]
        warnings.append(Message("illegal_names_changed", program=program, columns=changed, renamed=renamed))
    if trimmed := [name for name, text in zip(names, texts, strict=True) if not text.equals(table.text(name))]:
        warnings.append(Message("trailing_spaces_lost", program=program, columns=trimmed))
    for name, legal in names.items():
        if recoded := variables[legal].recoded:
            changes = [Message("missing_code_change", old=_spelt(old), new=_spelt(new)) for old, new in recoded.items()]
            warnings.append(Message("missing_codes_changed", program=program, column=name, changes=changes))
    return Written(content, warnings, cells=texts)


def _spelt(code: Any) -> str:
    return "a plain gap" if code is None else str(code).removesuffix(".0")


def _stored(table: Table, name: str, program: str) -> _StoredVariable:
    """`table` has nulls in place of its missing codes."""
    values, text, known = portable(table, name), table.text(name), table.declared_for(name)
    labels = {code: label for code, label in known.labels.items() if not is_tag(code)}
    if not labels and table.cells(name).dtype == pl.Enum and all(len(v.encode()) <= _MOST_LABEL for v in known.order):
        labels = dict(enumerate(known.order, start=1))  # these programs sort text by its letters, and labels by code
    has_text_codes = any(isinstance(code, str) for code in labels)
    can_be_labelled = program == "SPSS" or not (has_text_codes or any(code % 1 for code in labels))
    if program == "Stata":  # it labels whole numbers only
        labels = {int(code): label for code, label in labels.items() if not isinstance(code, str) and code % 1 == 0}
    own_format = known.display_format if known.display_format.startswith("%") == (program == "Stata") else ""
    unit = stats_dates.unit_of(program, own_format)

    if known.kind is Kind.CATEGORY and labels and can_be_labelled:
        dtype = pl.String if has_text_codes else pl.Float64 if program == "SPSS" else pl.Int64
        codes = pl.Series(list(labels), strict=False).cast(dtype)
        values = text.replace_strict(list(labels.values()), codes, default=None)
    elif known.kind is Kind.CATEGORY and not values.replace("", None).count():  # it holds only missing codes
        values = values.replace("", None).cast(pl.Float64)
    elif values.dtype.is_temporal():
        if values.dtype != pl.Date and (values.dt.nanosecond() % 1_000_000 > 0).any():
            return _StoredVariable(text)  # neither program keeps less than a millisecond
        if unit in (None, "duration", "leap milliseconds", "business days"):
            own_format = (_DATE_FORMATS if values.dtype == pl.Date else _TIME_FORMATS)[program]
            unit = stats_dates.unit_of(program, own_format)
        return _StoredVariable(stats_dates.to_numbers(values, program, str(unit)), labels, own_format)
    elif unit == "duration" and (counts := stats_dates.from_clock(text, program)).count() == (text != "").sum():
        return _StoredVariable(counts, labels, own_format)
    elif known.is_zero_padded and own_format:
        values = text.cast(pl.Int64, strict=False)
    elif values.dtype == pl.String:
        return _StoredVariable(text.str.strip_chars_end(" "), labels if has_text_codes and program == "SPSS" else {})
    if values.dtype.is_integer() and (values.abs() >= 2**31 - 100).any():
        values = values.cast(pl.Float64)
    return _StoredVariable(values, labels, own_format)


def _add_missing_codes(variable: _StoredVariable, text: pl.Series, known: Declared, program: str) -> None:
    """Put the codes back where `text` has them. SPSS has numbers for that, and Stata has the tags .a to .z."""
    codes = {gap: known.code_of(gap) for gap in known.gaps}
    own = sorted({*codes.values(), *filter(is_tag, known.labels)}, key=lambda code: (isinstance(code, str), code))
    is_text = variable.cells.dtype == pl.String
    if is_text and not (program == "SPSS" and any(isinstance(low, str) for low, _ in known.missing_ranges)):
        variable.recoded = dict.fromkeys(codes.values())
        return
    new: dict[Any, Any]
    if program == "Stata":
        new = _as_tags(own)
        variable.missing = [tag[1] for tag in new.values() if tag]
    elif any(map(is_tag, own)) and not is_text:
        new = _as_unused_numbers(own, variable)
        variable.missing = [{"lo": min(new.values()), "hi": max(new.values())}]
    else:
        new = {code: code for code in own}
        variable.missing = [low if low == high else {"lo": low, "hi": high} for low, high in known.missing_ranges]
    variable.recoded = {code: new[code] for code in own if new[code] != code}
    stored = {code: tag[1] if program == "Stata" else tag for code, tag in new.items() if tag is not None}
    variable.labels |= {stored[code]: known.labels[code] for code in stored if code in known.labels}
    if not codes:
        return
    by_text = {gap: stored.get(code) for gap, code in codes.items()}
    cells = [by_text.get(shown, value) for shown, value in zip(text, variable.cells, strict=True)]
    dtype = pl.Object if program == "Stata" else pl.String if is_text else pl.Float64
    variable.cells = pl.Series(cells, dtype=dtype, strict=False)


def _as_tags(codes: list[Any]) -> dict[Any, str | None]:
    """None for the codes past the 26 that Stata has."""
    tags = ["." + letter for letter in string.ascii_lowercase]
    free = iter(tag for tag in tags if tag not in codes)
    return {code: code if code in tags else next(free, None) for code in codes}


def _as_unused_numbers(tags: list[Any], variable: _StoredVariable) -> dict[Any, Any]:
    """-101, -102 and so on, or -1001 and so on if a value is that low."""
    lowest = min([0.0, *variable.labels, *variable.cells.drop_nulls().bottom_k(1)])
    base = 10 ** max(2, len(str(int(-lowest))))
    return {tag: -float(base + place) for place, tag in enumerate(tags, start=1)}


def legal_names(names: list[str], longest: int) -> dict[str, str]:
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
