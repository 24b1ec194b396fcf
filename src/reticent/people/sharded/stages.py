"""What the workers do to anonymize: route the rows to partitions, group each, shuffle all, and write them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from reticent.core import Message
from reticent.core.findings import Check
from reticent.core.randomness import secret_order
from reticent.outcome.readback import Cells, read_back
from reticent.people.checks.release import judged, verify
from reticent.people.checks.split import rejoined
from reticent.people.generalisation.search import find_groups
from reticent.people.publishing import generalised, released_table
from reticent.people.report.suppression import Suppression, suppression_in
from reticent.people.sharded.column_types import Types, in_types, with_open_types
from reticent.people.sharded.counting import send_tallies
from reticent.people.sharded.routing import Router
from reticent.people.sharded.spill import SpillFile, put, receive, send
from reticent.people.sharded.survey import Survey
from reticent.people.task import Task
from reticent.tables.pieces import Piece, Source
from reticent.tables.table import Table


@dataclass(frozen=True)
class Routed:
    spill: SpillFile
    values: list[pl.DataFrame]  # for each sensitive column: `address`, `code` and `len`


@dataclass(frozen=True)
class Grouped:
    spill: SpillFile
    checks: list[Check]
    losses: dict[str, float]  # summed over the rows
    checksum: int
    secret: bytes
    types: Types
    gap_mark: str  # for the first column of a text file, if one of its rows would be empty
    suppression: Suppression | None


@dataclass(frozen=True)
class PartFormat:
    """What all the parts of a release must do alike."""

    suffix: str
    types: Types
    gap_mark: str


@dataclass(frozen=True)
class WrittenPart:
    path: Path
    tallies: SpillFile
    changed: int  # cells that read back otherwise
    checksum: int
    warnings: Sequence[Message]


@dataclass(frozen=True)
class Job:
    source: Source
    survey: Survey
    task: Task  # for the first rows, and so the pattern for any others
    folder: Path
    count: int  # of partitions, and of the release's parts
    seed: int

    def task_for(self, table: Table) -> Task:
        return replace(self.task, original=table, table=self.survey.whole(table))

    def _stream(self, stage: int, place: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, stage, place])

    def route(self, router: Router, piece: tuple[int, Piece]) -> Routed:
        task = self.task_for(self.source.read(piece[1]))
        addresses = router.addresses(task, self._stream(0, piece[0]))
        spill = send(self.folder / f"routed-{piece[0]}", task.original.frame, addresses, self.count)
        columns = map(task.table.column, task.roles.sensitive)
        values = (pl.DataFrame({"address": addresses, "code": column.codes}) for column in columns)
        return Routed(spill, [frame.group_by("address", "code").len() for frame in values])

    def group(self, spills: Sequence[SpillFile], addresses: list[int]) -> Grouped:
        frame, rng = receive(spills, addresses), self._stream(1, addresses[0])
        task = self.task_for(self.source.holding(frame))
        made = generalised(task, find_groups(task, rng), rng)
        sources, table = made.sources, released_table(task, made, made.parts)
        cells = rejoined(task, Cells({name: table.text(name) for name in table.names}, table))
        verdicts = judged(task, sources, made.covering or cells)
        # k and the demands are counted at the end, over the whole release.
        alone = replace(task, roles=replace(task.roles, sensitive=[]))
        checks = verify(alone, sources, cells, None if made.covering else verdicts)
        frame, types = with_open_types(task, table)
        quasi = list(map(task.table.column, task.roles.quasi))
        shuffled = (np.arange(len(table)) + rng.integers(self.count)) % self.count  # the rows are in a secret order
        return Grouped(
            spill=send(self.folder / f"grouped-{addresses[0]}", frame, shuffled, self.count),
            checks=[check for check in checks if check.name not in ("k", "rows")],
            losses={name: one.loss * len(table) for name, one in verdicts.items()},
            checksum=_checksum(frame),
            types=types,
            gap_mark=table.origin.gap_mark if np.all([table.text(n) == "" for n in table.names], axis=0).any() else "",
            suppression=suppression_in(quasi, verdicts) if task.suppresses else None,
            secret=hashlib.sha256(sources.tobytes()).digest(),
        )

    def write(self, spills: Sequence[SpillFile], secret: bytes, form: PartFormat, address: int) -> WrittenPart:
        """Each part of a text file has a header, and ends its last line."""
        frame, roles, suffix = receive(spills, [address]), self.task.roles, form.suffix
        frame = frame[secret_order(frame.height, self._stream(2, address), secret)]
        origin = self.source.head.origin
        dialect = origin.dialect and replace(origin.dialect, final_line_end=True)
        # A Parquet part gets the types that suit all the parts, since parts that typed their text alone would differ.
        origin = replace(origin, dialect=dialect, is_typed=origin.is_typed or suffix == ".parquet")
        table = Table(in_types(frame, form.types) if suffix == ".parquet" else frame, origin)
        if form.gap_mark and suffix != ".parquet":
            first = table.text(table.names[0]).replace("", form.gap_mark).alias(table.names[0])
            table = Table(frame.clone().replace_column(0, first), origin)
        seen = read_back(table, Path("part" + suffix), self.task.options.formula_guard)
        put(path := self.folder / f"part-{address}", seen.content)
        there = dict(zip(table.names, seen.cells.table.names, strict=True))
        codes = [self.task.table.column(name).codes_of(seen.cells[name]) for name in roles.sensitive]
        quasi = [seen.cells.table.cells(there[name]) for name in self.task.published_quasi]
        changed = sum(int((seen.cells[name] != table.text(name)).sum()) for name in table.names)
        tallies = send_tallies(self.folder / f"tallies-{address}", quasi, codes, self.count)
        return WrittenPart(path, tallies, changed=changed, checksum=_checksum(frame), warnings=seen.warnings)


def _checksum(frame: pl.DataFrame) -> int:
    """Equal for the same rows in any order."""
    return int(frame.hash_rows(3).to_numpy().sum(dtype=np.uint64))
