"""What a verb found, as plain data. Features fill it in, and the views draw it without knowing the feature."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from reticent.core.messages import Message

_file_warnings: ContextVar[list[Message]] = ContextVar("file_warnings")


@contextmanager
def collecting_file_warnings() -> Iterator[list[Message]]:
    """All `Findings` that are made within this block show what the reader noticed there, whichever file it was."""
    token = _file_warnings.set([])
    try:
        yield _file_warnings.get()
    finally:
        _file_warnings.reset(token)


def warn_of_file(warnings: Iterable[Message]) -> None:
    _file_warnings.get([]).extend(warnings)


@dataclass(frozen=True)
class Check:
    """One promise, and what an independent count gave. `name` is stable; `promise` is a sentence for people.

    >>> check = reticent.anonymize("patients.csv", quasi="age,sex", k=5, effort="fast").checks[0]
    >>> check.name, check.required, check.passed
    ('k', 5, True)
    """

    name: str
    required: float
    measured: float | None  # None if it could not be measured, which never passes
    passed: bool
    promise: str = ""


def none_allowed(name: str, faults: int, promise: str) -> Check:
    """The check of a promise that holds only if nothing was counted."""
    return Check(name, 0, faults, not faults, promise)


@dataclass(frozen=True)
class Tile:
    """A headline figure, with its value before the protection if there was one."""

    label: str
    value: str
    before: str = ""
    id: str = ""  # for another report to pick it by


@dataclass(frozen=True)
class Grid:
    """A small table. The columns at the positions in `numeric` align right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: Sequence[int] = ()


@dataclass(frozen=True)
class Chart:
    """Shares from 0 to 1 for each label, in one series or in two to compare."""

    title: str
    labels: Sequence[str]
    series: Mapping[str, Sequence[float]]
    shape: Literal["bars", "columns"] = "bars"
    axis: str = ""
    is_share: bool = True  # or else any numbers, in one series


@dataclass(frozen=True)
class Axis:
    label: str
    is_share: bool = True
    log: tuple[float, float] | None = None  # the ends of a logarithmic axis


@dataclass(frozen=True)
class Trace:
    """Points, each with an optional interval along x.

    Dots are many small points, a shadow is dashed in the colour of the trace before, a guide is dashed,
    and a star marks a choice.
    """

    name: str
    xs: Sequence[float]
    ys: Sequence[float]
    shape: Literal["points", "dots", "line", "shadow", "guide", "star"] = "points"
    intervals: Sequence[Sequence[float]] = ()
    bands: Sequence[Sequence[float]] = ()  # of a line: an interval along y for each point
    labels: Sequence[str] = ()  # written beside the points


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    traces: Sequence[Trace]


@dataclass(frozen=True)
class Web:
    """A network. Each node has a size and a shade from 0 to 1; each link two nodes' places and a strength."""

    title: str
    names: Sequence[str]
    sizes: Sequence[int]
    shades: Sequence[float]
    links: Sequence[tuple[int, int, int]]


@dataclass(frozen=True)
class Listing:
    """For the terminal: a grid of any length, one line a row, whose last column is never wrapped."""

    grid: Grid


@dataclass(frozen=True)
class Twig:
    """A node of a tree. One with a `label` gets the colour numbered `shade`, and its `cells` beside it."""

    depth: int
    text: str
    label: str = ""
    shade: int = 0
    cells: Sequence[str] = ()
    is_faint: bool = False
    mark: str = ""  # "secret", "lost" or "new"


@dataclass(frozen=True)
class Outline:
    """A tree, depth first."""

    header: Sequence[str]
    twigs: Sequence[Twig]


@dataclass(frozen=True)
class Command:
    """A command line to copy."""

    text: str


@dataclass(frozen=True)
class Forest:
    """A forest plot. Each of two series has the estimates, and the lower and the upper ends of their intervals."""

    title: str
    labels: Sequence[str]
    series: Mapping[str, Sequence[Sequence[float]]]
    axis: str


@dataclass(frozen=True)
class Answer:
    question: str
    word: str  # the answer in short, such as "Yes"
    text: str
    tone: str = "neutral"  # or "good", "warning" or "bad"


@dataclass(frozen=True)
class Facts:
    """Labels, each with its text."""

    pairs: Sequence[tuple[str, str]]
    is_code: bool = False


@dataclass(frozen=True)
class Signatures:
    """A line to sign for each role, with the signer's name if it is known."""

    signers: Sequence[tuple[str, str]]


Block = str | Grid | Chart | Plot | Web | Forest | Listing | Outline | Command | Answer | Facts | Signatures


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    id: str = ""  # for another report to pick it by


@dataclass
class Findings:
    verb: str
    title: str
    subject: str  # the table's name
    verdict: str
    tone: Literal["good", "neutral", "bad"] = "neutral"
    details: list[str | Message] = field(default_factory=list)  # the sentences that qualify the verdict
    tiles: list[Tile] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    checking: str = (
        "Each promise was tested on the finished table as it reads back, by code that is separate from the code that "
        "made it."
    )
    remedy: str = (  # for a check that fails where none should
        "If the format can't hold some of the cells, write CSV or Parquet instead. Otherwise this is a fault in "
        "Reticent: please report it."
    )
    figures: dict[str, Any] = field(default_factory=dict)
    warnings: list[Message] = field(default_factory=list)
    file_warnings: list[Message] = field(default_factory=lambda: _file_warnings.get([]))
    reading: str = ""  # how the input was read, in one line
    limits: list[str] = field(default_factory=list)  # what is not protected, the most important first
    summary: list[Section] = field(default_factory=list)  # for the terminal
    sections: Callable[[], list[Section]] = list  # for the report; worked out only if one is asked for
    cover: list[Section] = field(
        default_factory=list
    )  # a report's first page, which then has only these and the verdict
    closing: list[Section] = field(default_factory=list)  # after the limits
    lead: str = ""  # the verdict's first sentence, where a report that quotes this one must start with it too
    written: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return all(check.passed for check in self.checks)

    @property
    def all_warnings(self) -> list[Message]:
        return list(dict.fromkeys([*self.file_warnings, *self.warnings]))

    def __getstate__(self) -> dict[str, Any]:
        """A closure can't be pickled, so the sections are worked out now."""
        return vars(self) | {"sections": partial(list, self.sections())}
