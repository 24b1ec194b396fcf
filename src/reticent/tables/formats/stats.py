"""Read SPSS, Stata and SAS files, with their labels, dates and missing codes. Needs the `stats` extra."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from reticent.core import InputError, Message
from reticent.core.extras import need_extra
from reticent.tables import limits
from reticent.tables.declared import Declared
from reticent.tables.formats import stats_dates
from reticent.tables.options import Kind, Reading
from reticent.tables.stored import Origin
from reticent.tables.table import Table
from reticent.tables.texts import as_text

PROGRAMS = {"sav": "SPSS", "zsav": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xpt": "SAS"}
_READERS = {"zsav": "sav", "xpt": "xport"}
_ZERO_PADDED = {"SPSS": r"N([0-9]+)(?:\.0)?", "Stata": r"%0([0-9]+)\.0[fg]", "SAS": r"Z([0-9]+)\.?0?"}


def library() -> Any:
    return need_extra("pyreadstat", "stats", "SPSS, Stata and SAS files")


def read(form: str, data: bytes, origin: Origin, reading: Reading) -> Table:
    program, reader = PROGRAMS[form], getattr(library(), f"read_{_READERS.get(form, form)}")
    # As lists, since a column with tagged missing values mixes numbers and letters.
    options: dict[str, Any] = {"output_format": "dict", "encoding": reading.encoding}
    options["disable_datetime_conversion"] = reading.edition > 1
    if program == "SPSS" or (form != "xpt" and reading.edition > 1):
        options["user_missing"] = True  # keep the codes, so that they can be written back
    try:
        _, about = reader(io.BytesIO(data), metadataonly=True, **options)
        limits.need_size(origin.name, about.number_rows or 0, about.number_columns, origin.stored_bytes)
        frame, about = reader(io.BytesIO(data), **options)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # pyreadstat lets many kinds through for a damaged file
        raise InputError("damaged_stats_file", table=origin.name, program=program, cause=str(error)) from None
    cells, declared = {}, {}
    for name, stored in frame.items():
        cells[name], declared[name] = _VariableReader(name, stored, about, program).read(reading.edition)
    how = "SAS transport data" if form == "xpt" else f"{program} data"
    origin = replace(origin, how=[how], warnings=list(_warnings(declared)), day_zero=stats_dates.DAY_ZERO[program])
    return Table(pl.DataFrame(cells), origin, reading, declared)


def _warnings(declared: dict[str, Declared]) -> Iterator[Message]:
    for name, known in declared.items():
        if known.is_unread_date:
            yield Message("unreadable_date_numbers", column=name)
        elif stats_dates.unit_of("Stata", known.display_format) in stats_dates.PERIODS[:-1]:
            yield Message("periods_read_as_first_days", column=name, display_format=known.display_format)


class _VariableReader:
    """One column as the file stores it."""

    def __init__(self, name: str, stored: Any, about: Any, program: str) -> None:
        self.program = program
        self.display_format: str = about.original_variable_types.get(name) or ""
        self.title: str = about.column_names_to_labels.get(name) or ""
        self.ranges = tuple((span["lo"], span["hi"]) for span in about.missing_ranges.get(name, ()))
        stored_type, items = about.readstat_variable_types.get(name), list(stored)
        self.labels = dict(about.variable_value_labels.get(name, {}))
        self.tags = None  # each row's, such as .d, if the column has any
        if stored_type != "string":
            self.labels = {_tagged(code): label for code, label in self.labels.items()}
            if about.missing_user_values.get(name):
                self.tags = pl.Series([_tagged(item) if isinstance(item, str) else None for item in items])
                items = [None if isinstance(item, str) else item for item in items]
        self.values = _narrowest(pl.Series(items, strict=False), stored_type)

    def read(self, edition: int) -> tuple[pl.Series, Declared]:
        known = Declared(labels=self.labels, missing_ranges=self.ranges, title=self.title)
        distinct = self.values.drop_nulls().unique().sort()
        missing = [value for value in distinct if self._is_missing(value)] if self.ranges else []
        tags = [] if self.tags is None else self.tags.drop_nulls().unique().sort().to_list()
        if self._is_labelled(distinct, missing):
            return self._as_labels(known, distinct, [*missing, *tags])

        is_missing = self.values.is_in(pl.Series(missing, dtype=self.values.dtype).implode()).fill_null(False)
        shown = None
        if self.values.dtype.is_numeric() and edition > 1:
            shown, known = self._formatted(self.values.set(is_missing, None), known)
        code_texts = as_text(self.values).filter(is_missing).unique().sort().to_list()
        # 99.0 is spelt 99 once the rows with fractions have gone.
        gaps = [*code_texts, *(text.removesuffix(".0") for text in code_texts), *tags]
        known = replace(known, gaps=tuple(dict.fromkeys(gaps)))
        if shown is None and not tags:
            return self.values, known
        shown = self.values if shown is None else shown
        if not gaps:
            return shown, known
        cells = as_text(self.values).zip_with(is_missing, as_text(shown)).replace("", None)
        kind = Kind.NUMBER if shown.dtype.is_numeric() else Kind.DATE if shown.dtype in (pl.Date, pl.Datetime) else None
        return cells if self.tags is None else self.tags.fill_null(cells), replace(known, kind=kind)

    def _is_missing(self, value: Any) -> bool:
        return isinstance(value, str | int | float) and any(low <= value <= high for low, high in self.ranges)

    def _is_labelled(self, distinct: pl.Series, missing: list[Any]) -> bool:
        """Whether every value has a label of its own. Any other column keeps its codes."""
        if not self.labels or len(set(self.labels.values()) - {""}) < len(self.labels):
            return False
        return all(value in self.labels or value in missing or value == "" for value in distinct)

    def _as_labels(self, known: Declared, distinct: pl.Series, missing: list[Any]) -> tuple[pl.Series, Declared]:
        shown = {value: self.labels.get(value) or text for value, text in zip(distinct, as_text(distinct), strict=True)}
        cells = self.values.replace_strict(distinct, pl.Series(list(shown.values()), dtype=pl.String), default=None)
        if self.tags is not None:
            tag_labels = {code: label for code, label in self.labels.items() if isinstance(code, str)}
            cells = self.tags.replace(tag_labels).fill_null(cells)
        gaps = tuple(self.labels.get(code) or shown.get(code, code) for code in missing)
        codes = sorted(self.labels, key=lambda code: (isinstance(code, str), code))
        return cells, replace(known, kind=Kind.CATEGORY, order=tuple(self.labels[code] for code in codes), gaps=gaps)

    def _formatted(self, numbers: pl.Series, known: Declared) -> tuple[pl.Series | None, Declared]:
        """The numbers as their format shows them, if that is as dates, as times or with leading zeros."""
        kept = known if self.program == "SAS" else replace(known, display_format=self.display_format)
        unit = stats_dates.unit_of(self.program, self.display_format)
        a_year = 366 * 86_400 * (1000 if self.program == "Stata" else 1)
        if unit == "duration" and self.program != "SPSS" and (numbers.abs() > a_year).any():
            unit = "seconds" if self.program == "SAS" else "milliseconds"  # a whole date, of which the time is shown
        if unit == "duration" and (numbers.abs() < 1e12).all():
            clock = stats_dates.to_clock(numbers, self.program)
            times = clock.str.to_time("%H:%M:%S", strict=False)
            return times if times.count() == clock.count() else clock, kept
        if unit:
            dates = None if unit == "duration" else stats_dates.to_dates(numbers, self.program, unit)
            return dates, replace(kept, is_unread_date=dates is None)
        padding = re.fullmatch(_ZERO_PADDED[self.program], self.display_format)
        if padding and numbers.dtype.is_integer() and not self.labels and (numbers >= 0).all():
            digits = numbers.cast(pl.String)
            if (digits.str.len_bytes() < int(padding[1])).any():
                return digits.str.zfill(min(int(padding[1]), 40)), replace(kept, is_zero_padded=True)
        return None, known


def _tagged(code: Any) -> Any:
    """pyreadstat gives a tagged missing value as its bare letter."""
    return "." + code.lower() if isinstance(code, str) else code


def _narrowest(values: pl.Series, stored_type: str | None) -> pl.Series:
    if values.dtype == pl.Null:
        values = values.cast(pl.String if stored_type == "string" else pl.Float64)
    if stored_type == "float" and values.dtype.is_float():
        values = values.cast(pl.Float32)  # or 1.1 would read as 1.100000023841858
    if values.dtype.is_float():
        values = values.fill_nan(None)
        if ((values == values.round()) & (values.abs() < 2**53)).all():
            return values.cast(pl.Int64)
    return values
