"""What was asked of `synthesize`, checked against the table before any of the budget is spent."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from reticent.core import InputError, Message
from reticent.core.arrays import Ints
from reticent.synthesis.options import SynthesizeSection
from reticent.synthesis.schema import PublicDomain, Schema, read_schema
from reticent.tables.identifying import DIRECT, suspicion
from reticent.tables.persons import owners_of
from reticent.tables.roles import guard
from reticent.tables.table import Table

MOST_COLUMNS = 200


@dataclass(frozen=True)
class SynthesisTask:
    table: Table
    columns: list[str]  # that are synthesized
    faked: list[str]
    person: str | None
    owners: Ints | None
    schema: Schema
    options: SynthesizeSection
    coded_gaps: list[str]  # the columns whose reasons for a gap were in use

    def public(self, name: str) -> PublicDomain:
        """A type of true and false has no other values."""
        domain = self.schema.of(name)
        if self.table.cells(name).dtype == pl.Boolean and not domain.values and not self.table.column(name).is_ordered:
            return domain.model_copy(update={"values": [False, True]})
        return domain


def synthesis_task(
    table: Table,
    options: SynthesizeSection,
    person: str | None,
    *,
    faked: Sequence[str],
    dropped: Sequence[str],
    kept: Sequence[str],
) -> SynthesisTask:
    """Dates and places need no consent: they come out as noisy ranges and common values, like any other column."""
    columns = [name for name in table.names if name not in (*faked, *dropped)]
    if not 0 < len(columns) <= MOST_COLUMNS:
        raise InputError("synthesis_columns", columns=len(columns), most=MOST_COLUMNS)
    schema = read_schema(options.schema, table, columns)
    unknown = [name for name in columns if name not in kept and not schema.of(name).values]
    naming = [name for name in unknown if (found := suspicion(table.column(name))) and found.sign in DIRECT]
    guard(table, naming, dict.fromkeys(DIRECT, Message("fake_or_drop_it")), "as their common values")
    coded = [name for name in columns if (gaps := table.declared_for(name).gaps) and table.text(name).is_in(gaps).any()]
    table = table.without_gap_codes()
    for name in columns:
        table.column(name).settled()
    return SynthesisTask(
        table, columns, list(faked), person, owners_of(table, person) if person else None, schema, options, coded
    )
