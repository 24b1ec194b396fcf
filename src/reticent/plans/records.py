"""What `release` and `verify` hand to a protection, and what they get back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from reticent.core import Message
from reticent.core.arrays import Ints, Mask
from reticent.core.findings import Answer, Check, Grid, Section, Tile
from reticent.outcome.readback import Cells
from reticent.tables.changes import Change
from reticent.tables.table import Table

Texts = Mapping[str, pl.Series]
Predictor = Callable[[Ints], Sequence[object]]  # a shared model's classes, for labelled rows of the context's table


def texts_of(table: Table) -> dict[str, pl.Series]:
    return {name: table.text(name) for name in table.names}


@dataclass(frozen=True)
class DraftEvents:
    table: Callable[[], Table]  # made anew for each use, since millions of rows should not be held twice
    rows: Ints  # the original's row in each place
    names: Sequence[str]  # of its columns
    capped: int  # the rows that were past a person's limit
    replaced: Mapping[str, int]  # the rare cells of each column


@dataclass
class Draft:
    """A release in the making. Each protection's `apply` changes it in turn."""

    table: Table
    sources: Ints  # the row of the context's table in each place
    changes: list[Change] = field(default_factory=list)
    is_shuffled: bool = False  # and its identifiers are dropped or pseudonymized
    plain: Table | None = None  # the table after the stage GROUP, with one column for each of the original's
    encoder: Any = None  # turns the original's rows into the columns that stand in for the replaced ones
    regroup: Callable[[], None] | None = None  # has the next draft drawn with other groups
    events: dict[str, DraftEvents] = field(default_factory=dict)
    private_files: dict[str, bytes] = field(default_factory=dict)
    record: dict[str, Any] = field(default_factory=dict)  # the owner's, once the files are written

    def plain_texts(self) -> dict[str, pl.Series]:
        assert self.plain is not None
        return texts_of(self.plain)


@dataclass
class Share:
    """A share folder as its recipient reads it, and what was counted there."""

    manifest: dict[str, Any]
    table: Table | None = None
    events: dict[str, Table] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    warnings: list[Message] = field(default_factory=list)


@dataclass
class Evidence:
    """A finished release as its owner reads it back. It holds nothing of any search."""

    share: Share
    record: dict[str, Any]
    originals: Ints  # the original's row in each place
    used: Ints  # the original's rows that went in. They are `originals`, unless those number synthetic rows
    is_held: Mask
    changes: list[Change]
    cells: Cells  # under our names. `unpack` takes the recodings off, and `check` gets them in our spelling
    is_original: bool  # whether the context's original is the table that was released
    given: Mapping[str, Any]  # the options that the user gave to `verify`
    edited: Table = field(init=False)  # the context's table with the changes. Like `sources`, it needs the original
    sources: Ints = field(init=False)  # the row of that table in each place
    events: dict[str, tuple[Ints, Cells]] = field(default_factory=dict)  # as `originals` and `cells`, by table
    views: list[Texts] = field(default_factory=list)  # other forms of some columns, which a recipient may learn from
    models: list[Predictor] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)


@dataclass(frozen=True)
class EventsPart:
    """What a recipient is told of one table of events. Columns go by our names."""

    person: str
    columns: Mapping[str, tuple[str, str]]  # a role and a meaning
    repeated: Mapping[str, str]  # the person's column for each that repeats one
    rare: Sequence[str]
    entries: Mapping[str, Any]


@dataclass(frozen=True)
class ManifestPart:
    """What a recipient is told of one protection. It must hold no figure of the original."""

    entries: Mapping[str, Any] = field(default_factory=dict)  # keys of manifest.json that are its alone
    limits: Mapping[str, float] = field(default_factory=dict)  # for the manifest's "promises", which all share
    columns: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # a role and a meaning, by our name
    remarks: Mapping[str, str] = field(default_factory=dict)  # go after a column's meaning, whoever gives that
    types: Mapping[str, str] = field(default_factory=dict)  # of the columns that the recipient's checks must read alike
    promises: Sequence[str] = ()  # sentences for the README, in Markdown
    events: Mapping[str, EventsPart] = field(default_factory=dict)
    legend: str = ""  # how to read its cells
    grids: Mapping[str, Grid] = field(default_factory=dict)  # for the codebook, by their titles
    alters: bool = False  # a cell can be untrue of its row. At the stage EDIT that goes without saying


@dataclass
class ReportPart:
    """What the owner is told of one protection."""

    claims: list[str] = field(default_factory=list)  # each goes on from "The release of 100 rows"
    lead: str = ""  # a sentence that must stand before the verdict
    closing: str = ""  # and one that must follow it
    subject: str = ""  # in place of "The release of", where the claims hold for a part of it alone
    answers: list[Answer] = field(default_factory=list)  # on all tables together, for the first page
    is_good: bool = True  # nothing calls for a second look
    details: list[str] = field(default_factory=list)
    tiles: list[Tile] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    warnings: list[Message] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    treatments: dict[str, str] = field(default_factory=dict)  # what it did to each column, for the first page
    unprotected: list[str] = field(default_factory=list)  # sentences for the first page
    remedies: list[str] = field(default_factory=list)  # for its checks that failed
    unmeasured: str = ""  # what the cost in accuracy leaves out, such as "disguise"
