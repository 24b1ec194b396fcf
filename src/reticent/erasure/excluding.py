"""The rows that a ledger keeps out of a release. Nobody may read a monthly run's warnings, so in doubt a row goes."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from reticent.core import InputError, Message, Option
from reticent.core.arrays import Mask
from reticent.erasure.finding import find, ids_of
from reticent.erasure.ledger import Ledger
from reticent.erasure.mentions import mentions
from reticent.erasure.options import EraseSection
from reticent.plans.plan import Plan
from reticent.tables.ids import exact_ids
from reticent.tables.table import Table


@dataclass(frozen=True)
class ErasedRows:
    rows: Mask
    doubts: list[Message]  # why someone may not have been found
    notes: list[Message]
    renamed: Mask  # the rows that stay, and whose id is an erased one with another prefix
    why_renamed: Message


def erased_in(table: Table, options: EraseSection, plan: Plan, ledger: Ledger) -> ErasedRows:
    """An empty `id` stands for the column that the ledger's latest entries came from."""
    column = table.find(Option("id"), options.id or (ledger.batches[-1].column if ledger.batches else ""))
    found = find(table, column, ledger)
    elsewhere = found.others | found.unsure
    own = found.ids.is_in([*found.erased, *found.near]).to_numpy()
    rows, near, notes = own, list(found.near), []
    for name, other in elsewhere.items():
        if (more := (other.rows | other.ids.is_in(other.near).to_numpy()) & ~rows).any():
            rows, near = rows | more, near + other.near
            notes.append(Message("erased_by_other_column", rows=int(more.sum()), column=name))
    if near:
        notes.append(Message("near_misses_left_out", ids=near))
    if not own.any() and not ledger.of_column(column).batches:
        for name, other in elsewhere.items():
            if count := len(other.erased):
                raise InputError("ledger_is_of_other_column", column=column, other=name, people=count)
    if not rows.any():
        notes.append(Message("nobody_to_leave_out", people=len(ledger.people), table=table.origin.name))
    if plan.table.person:
        name = table.find(Option("person"), plan.table.person)
        owners = ids_of(table, name).set(table.column(name).values.is_null(), None)
        if (more := owners.is_in(owners.filter(rows).implode()).fill_null(False).to_numpy() & ~rows).any():
            rows = rows | more
            notes.append(Message("erased_by_person", rows=int(more.sum()), column=name))

    cleared = exact_ids(pl.Series(list(map(str, options.other_people)), dtype=pl.String)).to_list()
    renamed, suspects = np.zeros(len(table), bool), []
    for one in (found, *found.others.values()):
        theirs = one.ids.is_in([suspect for suspect in one.renamed if suspect not in cleared]).to_numpy() & ~rows
        renamed |= theirs
        suspects += one.ids.filter(theirs).unique(maintain_order=True).to_list()
    why = Message("ids_may_be_renamed", ids=suspects)
    doubts = replace(found, near=[], renamed=[], others={}, unsure={}).doubts(ledger, column)
    handled = [column, *(plan.table.links or ())]
    released = [name for name in table.names if name not in handled and plan.columns.get(name) != "drop"]
    if pointing := mentions(table, released, found.erased, ~rows):
        doubts.append(Message("erased_ids_are_released", columns=list(pointing)))
    return ErasedRows(rows, [*doubts, why] if suspects else doubts, notes, renamed, why)
