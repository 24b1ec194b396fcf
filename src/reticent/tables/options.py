"""The options that tell every verb how to read a table, and the shapes in which options name columns."""

import codecs
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Any, Literal, TypedDict, cast

from reticent.core.errors import InputError, need_choice
from reticent.core.messages import Label
from reticent.core.options import READING, ByColumn, Form, Options, TableSource, Text, VerbOptions, option
from reticent.core.words import quoted

Names = str | Sequence[str] | None
Settings = str | Sequence[str] | Mapping[str, Any] | None
Marks = Annotated[Any, Form("a text, or a list", "MARKS", (str, list), ",".join, repeats=True)]
AllNames = Annotated[Any, Form("a text, or a list", "COLS", (str, list))]
Place = Annotated[Any, Form("a name or a number", "NAME", (int, str))]

# A release records the edition of the reader that made it, so that `verify` reads its files in the same way. Edition 1
# knows fewer forms of dates, codes and headers. Raise the number whenever a file would give other cells or values.
EDITION = 2

_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "bar": "|", "space": " "}


class Kind(StrEnum):
    """What a column holds. A code is a category whose leading characters name its family, as a postcode's do."""

    NUMBER = "number"
    DATE = "date"
    CATEGORY = "category"
    CODE = "code"


class ReadOptions(TypedDict, total=False):
    """The keyword arguments that every verb takes for reading its table."""

    encoding: str | None
    separator: str | None
    header: int | str | None
    names: Names
    sheet: str | int | None
    missing: Names
    decimal: str | None
    date_order: str | None
    type: Settings


@dataclass(frozen=True)
class Reading:
    """`ReadOptions`, checked. None leaves the choice to the reader."""

    encoding: str | None = None
    separator: str | None = None
    header: int | Literal["none"] | None = None
    names: tuple[str, ...] | None = None
    sheet: str | int | None = None
    missing: tuple[str, ...] | None = None
    decimal: str | None = None
    date_order: str | None = None
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    edition: int = EDITION


class ReadingOptions(Options):
    type: ByColumn = option("number, date, category or code.", None, heading=READING, metavar="COL=TYPE")
    missing: Marks = option("What marks a gap, beside an empty cell.", None, heading=READING, takes_hyphen=True)
    date_order: Literal["dmy", "mdy", "ymd"] | None = option("The order of a date's parts.", None, heading=READING)
    decimal: Literal[".", ","] | None = option("The decimal mark.", None, heading=READING, metavar="MARK")
    header: Place = option("The line with the column names, or 'none'.", None, heading=READING, metavar="LINE")
    names: AllNames = option("Names for all the columns, in order.", None, heading=READING)
    separator: Text = option("Such as ';' or 'tab'.", None, heading=READING, metavar="MARK")
    encoding: Text = option("Such as utf-8 or cp1252.", None, heading=READING, metavar="NAME")
    sheet: Place = option("The Excel sheet, by name or number.", None, heading=READING)

    @property
    def reading(self) -> ReadOptions:
        """Those that the user set."""
        given = {name: getattr(self, name) for name in ReadingOptions.model_fields if name in self.model_fields_set}
        return cast(ReadOptions, given)


class TableOptions(ReadingOptions, VerbOptions):
    """What every verb takes that reads a table."""

    table: TableSource = option("The table. It is never changed.", is_positional=True)


def checked(options: ReadOptions) -> Reading:
    declared = ReadingOptions.checked(options)
    decimal, date_order = declared.decimal, declared.date_order
    kinds = settings("--type", options.get("type"))
    for column, kind in kinds.items():
        need_choice(f"--type for {quoted(column)}", kind, [kind.value for kind in Kind])
    return Reading(
        encoding=_encoding(options.get("encoding")),
        separator=_separator(options.get("separator")),
        header=_header(options.get("header")),
        names=_split(options.get("names")),
        sheet=options.get("sheet"),
        missing=_split(options.get("missing")),
        decimal=decimal,
        date_order=date_order,
        kinds={column: Kind(kind) for column, kind in kinds.items()},
    )


def items(given: object) -> list[str]:
    """One value or several, as a list of text."""
    if given is None:
        return []
    return [str(item) for item in given] if isinstance(given, Iterable) and not isinstance(given, str) else [str(given)]


def settings(option: Label, given: Settings) -> dict[str, str]:
    """A mapping, or texts of the form COLUMN=VALUE, one to an item or several with commas between."""
    if isinstance(given, Mapping):
        return {str(column): str(value) for column, value in given.items()}
    found: dict[str, str] = {}
    for item in items(given):
        parts = item.split(",")
        for part in parts if all("=" in part for part in parts) else [item]:
            column, _, value = (piece.strip() for piece in part.rpartition("="))
            if not column or not value:
                raise InputError(f"{option} takes COLUMN=VALUE, not {quoted(part)}.")
            if found.setdefault(column, value) != value:
                raise InputError(f"{option} names {quoted(column)} twice. Give it one value.")
    return found


def _split(given: Names) -> tuple[str, ...] | None:
    if given is None:
        return None
    return tuple(part.strip() for part in (given.split(",") if isinstance(given, str) else items(given)))


def _encoding(name: str | None) -> str | None:
    if name is None:
        return None
    try:
        "a".encode(name)
    except (LookupError, TypeError, ValueError):
        raise InputError(f"--encoding {quoted(name)} is unknown. Try utf-8, utf-16, cp1252 or latin-1.") from None
    return codecs.lookup(name).name


def _separator(given: str | None) -> str | None:
    if given is None:
        return None
    separator = _SEPARATOR_WORDS.get(given, str(given))
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0' or separator.isalnum():
        raise InputError(f"--separator must be one punctuation mark, or 'tab', not {quoted(given)}.")
    return separator


def _header(given: int | str | None) -> int | Literal["none"] | None:
    if given is None:
        return None
    if str(given).lower() == "none":
        return "none"
    if not str(given).isdecimal() or int(given) < 1:
        raise InputError(f"--header must be a line number, counted from 1, or 'none', not {quoted(given)}.")
    return int(given)
