"""Declare an option once. Its flag, its keyword's check and help, its key in a plan and its page all come from that.

The command line imports each feature's `options.py` for its help, so those modules import nothing heavy.
"""

import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, ValidationError, WrapValidator
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from reticent.core.errors import InputError
from reticent.core.files import as_path
from reticent.core.messages import Option, filled
from reticent.core.words import listed, shortened

# The headings under which the help lists options.
MAIN, COLUMNS, RUNNING, OUTPUT = "Options", "Columns (comma-separated, or the flag repeated)", "Running", "Output"
READING = "Reading the table (each is detected unless given)"


@dataclass(frozen=True)
class Form:
    """How a type of value is described, typed in a shell and written in a plan."""

    words: str
    metavar: str
    toml_types: tuple[type, ...] = (str,)
    from_shell: Callable[[Any], Any] = str  # it gets a list of texts if the flag repeats
    repeats: bool = False
    heading: str = MAIN
    names_columns: bool = False  # a plan stores such a value in the table's own spelling


def _whole_from_text(text: str) -> int | str:
    """A text that is no such number is left for the declaration to refuse."""
    found = re.fullmatch(r"\s*([+-]?[0-9]+(?:_[0-9]+)*)(?:\.0*)?\s*", text)
    return int(found[1]) if found else text


def _number_from_text(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _whole(value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise ValueError(value)
    return operator.index(value)


def _number(value: Any, within_bounds: Callable[[float], float]) -> Any:
    """A whole number stays one, as it is written in manifests and salts a shuffle."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(value)
    within_bounds(float(value))
    return value


def _column(value: Any) -> str:
    return str(value[0] if isinstance(value, list | tuple) and len(value) == 1 else value)


def _path(value: Any) -> Path:
    try:
        return as_path("", value)
    except InputError:
        raise ValueError(value) from None


_COLUMNS = Form("columns' names", "COLS", (str, list), list, repeats=True, heading=COLUMNS, names_columns=True)
_SHARE = Form("a share from 0 to 1, such as 0.05 for 5%", "X", (int, float), _number_from_text)

Flag = Annotated[bool, PlainValidator(bool), Form("true or false", "", (bool,))]
Whole = Annotated[int, BeforeValidator(_whole), Form("a whole number", "N", (int,), _whole_from_text)]
Number = Annotated[float, WrapValidator(_number), Form("a number", "X", (int, float), _number_from_text)]
Share = Annotated[float, Field(ge=0, le=1), WrapValidator(_number), _SHARE]
File = Annotated[Path, PlainValidator(_path), Form("a path", "FILE")]
Folder = Annotated[Path, PlainValidator(_path), Form("a path", "DIR")]
Column = Annotated[str, PlainValidator(_column), Form("a column's name", "COL", heading=COLUMNS, names_columns=True)]
# These are taken as they come. Only the table can tell which commas part names, and which belong to one.
Columns = Annotated[Any, _COLUMNS]
ByColumn = Annotated[Any, Form("a value for each column", "COL=VALUE", (dict,), list, repeats=True, heading=COLUMNS)]
Text = Annotated[Any, Form("a text", "TEXT")]
Texts = Annotated[Any, Form("a text, or a list", "TEXT", (str, list), list, repeats=True)]
TableSource = Annotated[Any, Form("a path, or a Polars or pandas frame", "TABLE")]


@dataclass(frozen=True)
class Presentation:
    """What `option` takes beside the default and the range."""

    heading: str = ""  # in place of the form's
    metavar: str = ""  # likewise. One that ends in "..." takes several words after one flag
    is_positional: bool = False
    is_required_in_shell: bool = False
    takes_hyphen: bool = False  # a value that starts with one is no flag


def option(help: str, default: Any = PydanticUndefined, **more: Any) -> Any:
    """`more` has the bounds `ge`, `gt` and `le`, and the fields of `Presentation`. `help` may name an `{@option}`."""
    bounds = {name: more.pop(name) for name in ("ge", "gt", "le") if name in more}
    declared = Field(default, description=help, **bounds)
    declared.metadata.append(Presentation(**more))
    return declared


@dataclass(frozen=True)
class Declaration:
    """One option, as the help, the plan and the reference page need it."""

    name: str
    field: FieldInfo

    @property
    def shown(self) -> Presentation:
        return next(item for item in reversed(self.field.metadata) if isinstance(item, Presentation))

    @property
    def form(self) -> Form:
        for part in (*self.field.metadata, *_within(self.field.annotation)):
            if isinstance(part, Form):
                return part
            if get_origin(part) is Literal:
                return Form(listed(get_args(part), "or"), "|".join(get_args(part)))
        raise TypeError(f"The option {self.name} needs one of the types in core/options.py, or a Literal.")

    @property
    def metavar(self) -> str:
        return self.shown.metavar or self.form.metavar

    @property
    def is_switch(self) -> bool:
        return self.form.toml_types == (bool,)

    @property
    def expected(self) -> str:
        """Its type and range, in words."""
        least, above, most = (self._bound(name) for name in ("ge", "gt", "le"))
        words = self.form.words
        if self.form is _SHARE:
            return words
        if least is not None:
            return f"{words} of {least:,} or more" if most is None else f"{words} from {least:,} to {most:,}"
        if above is not None:
            return f"{words} above {above:,}" if most is None else f"{words} above {above:,}, and at most {most:,}"
        return words

    def _bound(self, name: str) -> Any:
        return next((getattr(item, name) for item in self.field.metadata if hasattr(item, name)), None)

    @property
    def help(self) -> str:
        text, default = filled(self.field.description or "", {}), self.field.default
        if self.field.is_required() or default in (None, ()) or self.is_switch:
            return text
        return f"{text} The default is {','.join(map(str, default)) if isinstance(default, list) else default}."


def _within(annotation: Any) -> Iterator[Any]:
    yield annotation
    for part in get_args(annotation):
        yield from _within(part)


class Options(BaseModel):
    """A set of declared options. A rule that ties several together is a `model_validator` that raises `InputError`."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, protected_namespaces=())

    @classmethod
    def declarations(cls) -> dict[str, Declaration]:
        return {name: Declaration(name, field) for name, field in cls.model_fields.items()}

    @classmethod
    def checked(cls, arguments: Mapping[str, Any]) -> Self:
        """From a verb's `locals()`, or any such mapping. None stands for the default, but for false in a switch."""
        arguments = {**arguments, **arguments.get("reading", {})}
        given = {
            name: arguments[name]
            for name, field in cls.model_fields.items()
            if name in arguments and (arguments[name] is not None or field.is_required() or field.default is True)
        }
        try:
            return cls(**given)
        except ValidationError as failure:
            raise cls._in_our_words(failure.errors()[0], given) from None

    @classmethod
    def _in_our_words(cls, problem: Any, given: Mapping[str, Any]) -> InputError:
        if isinstance(cause := problem.get("ctx", {}).get("error"), InputError):
            return cause
        name = problem["loc"][0]
        if name not in given:
            return InputError("option_required", option=Option(name))
        return invalid_option(name, cls.declarations()[name].expected, given[name])

    def given(self, *names: str) -> list[Option]:
        """Those of these options that the user set."""
        return [Option(name) for name in names if name in self.model_fields_set]


def invalid_option(name: str, expected: str | Sequence[str], value: object) -> InputError:
    """`expected` is a description, or a list of the choices."""
    words = expected if isinstance(expected, str) else listed(expected, "or")
    return InputError("invalid_option", option=Option(name), expected=words, value=shortened(repr(value), 80))


class VerbOptions(Options):
    """What every verb takes."""

    overwrite: Flag = option("Replace existing output files.", False, heading=OUTPUT)
    quiet: Flag = option("Print nothing but warnings and errors.", False, heading=OUTPUT)

    def check_for_shell(self) -> None:
        """Refuse what makes sense only in Python, where a result is of use without a file."""


def output_option(help: str) -> Any:
    return option(help, None, heading=OUTPUT, is_required_in_shell=True)


# Options that several verbs share.
Report = Annotated[File | None, option("Write a report for the table's owner.", heading=OUTPUT, metavar="FILE.html")]
FormulaGuard = Annotated[
    Flag, option("Put an apostrophe before CSV cells that a spreadsheet would run.", heading=OUTPUT)
]
Seed = Annotated[Whole | None, option("Make the result repeatable.", ge=0, heading=RUNNING)]
Jobs = Annotated[Whole | None, option("Threads, or local workers. The default is one a core.", ge=1, heading=RUNNING)]
Scheduler = Annotated[
    Text,
    option(
        "Work on Dask's workers, which see the raw rows: local, an address, or in Python a client.",
        heading=RUNNING,
        metavar="local|ADDRESS",
    ),
]
Target = Annotated[Column, option("The column of classes.")]
Drop = Annotated[Columns, option("Leave these out.")]
Keep = Annotated[Columns, option("Pass these on although they look identifying.")]
Effort = Literal["fast", "normal", "best"]
