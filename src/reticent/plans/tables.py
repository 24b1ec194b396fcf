"""One table of a plan, be it the table of people or one of their events, and what the protections make of its rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from reticent.core import ReticentError
from reticent.core.arrays import Mask
from reticent.core.messages import wording
from reticent.plans.options import EventsSection, TableSection
from reticent.plans.plan import ROLES
from reticent.tables.ids import column_ids
from reticent.tables.reading_summary import reading_summary
from reticent.tables.stored import Dialect
from reticent.tables.table import Table, Taken


@dataclass
class PlannedTable:
    name: str  # empty for the table under [table]
    original: Table
    columns: Mapping[str, str]  # the role of each
    options: TableSection | EventsSection

    # What `Protection.restate` sets.
    restated: dict[str, Taken | pl.Series] = field(default_factory=dict)  # new cells, for every row of the original
    left_out: dict[str, Mask] = field(default_factory=dict)  # rows of events, by the reason
    copied: dict[str, str] = field(default_factory=dict)  # columns of events, and the person's that stand in for them
    shifted: list[str] = field(default_factory=list)  # the dates among the restated columns

    def having(self, *roles: str) -> list[str]:
        return [name for name, role in self.columns.items() if role in roles]

    @property
    def links(self) -> list[str]:
        return list(self.options.links or ())

    @property
    def own_columns(self) -> list[str]:
        """Those of events that are released, and not taken from the person. A split range is copied as two."""
        released = [name for name, role in self.columns.items() if role != "drop"]
        return [name for name in released if name not in self.copied and f"{name}_min" not in self.copied]

    @cached_property
    def how_read(self) -> str:
        return reading_summary(self.original)

    @cached_property
    def ids(self) -> pl.Series:
        """Whose each row is."""
        return column_ids(self.original.column(str(self.options.person)))

    @cached_property
    def current(self) -> Table:
        """The original with its restated cells. Ask for it only once every protection has restated."""
        return self.original.with_cells(self.restated)

    def make_room(self) -> None:
        """Before millions of rows are written and read back."""
        _ = self.how_read
        self.original.forget_meanings()
        self.current.forget_meanings()

    @property
    def is_left_out(self) -> Mask:
        return np.asarray(np.logical_or.reduce([np.zeros(len(self.original), bool), *self.left_out.values()]))


@contextmanager
def in_the_words_of_events(name: str) -> Iterator[None]:
    """An error within this block names the keys of that table's section. An empty name leaves the words as they are."""
    if not name:
        yield
        return
    with wording(plan_keys={key: f"[events.{name}] {key}" for key in EventsSection.model_fields}, plan_roles=ROLES):
        try:
            yield
        except ReticentError as error:
            error.reword()
            raise


def without_its_file(table: Table) -> Table:
    """It no longer knows its file, of which nothing may reach a recipient, and it is written with a header."""
    dialect = replace(table.origin.dialect or Dialect(), has_header=True, sep_line=False)
    dialect = replace(dialect, separator=",") if dialect.separator == "\t" else dialect
    origin = replace(table.origin, path=None, address=None, dialect=dialect, headings={})
    return replace(table, origin=origin, pandas=None)
