"""Erased people in a plan's other places: their events, and the columns that point at them from others' rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from reticent.core import Message
from reticent.core.arrays import Mask
from reticent.erasure.finding import find
from reticent.erasure.ledger import Ledger
from reticent.erasure.mentions import mentions
from reticent.plans.context import PlanContext
from reticent.plans.records import Evidence
from reticent.tables import names
from reticent.tables.ids import column_ids
from reticent.tables.persons import names_something_else
from reticent.tables.table import Table, Taken


def holding_erased(context: PlanContext, table: Table, name: str, ledger: Ledger | None, erased: Mask) -> Mask:
    """The rows in which a column holds the id of an erased person.

    `erased` marks their rows in the table of people. The `ledger` finds those who have left that table already.
    """
    column = table.column(name)
    rows = column_ids(column).is_in(context.main.ids.filter(erased).implode()).fill_null(False).to_numpy()
    if ledger is None or not len(column.known):
        return rows
    firsts = pl.DataFrame({"text": column.text, "row": np.arange(len(table))}).filter(column.codes >= 0).unique("text")
    distinct = replace(table, pandas=None).rebuilt({name: Taken(firsts["row"].to_numpy())})
    found = find(distinct, name, ledger)
    # An id that is still in the table of people has been judged there.
    is_stranger = ~column_ids(distinct.column(name)).is_in(context.main.ids.implode())
    is_erased = (pl.Series(found.rows) | found.ids.is_in(found.near)) & is_stranger
    return np.asarray(rows | column.text.is_in(firsts["text"].filter(is_erased).implode()).to_numpy())


def entries_for_people(ledger: Ledger, id: str, person: str) -> Ledger | None:
    """Those that hold the kind of id that `person` has. `id` is the column in which the whole ledger is looked for."""
    if not id or names.key(id) == names.key(person):
        return ledger
    own = ledger.of_column(person)
    return own if own.batches else None


def mentions_in_events(context: PlanContext, erased: Mask, evidence: Evidence) -> Iterator[Message]:
    """Of the released columns that seem to hold an erased person's id, though the plan does not call them links."""
    for name, (rows, _) in evidence.events.items() if erased.any() else ():
        events = context.events[name]
        others = [each for each in events.columns if each not in (events.options.person, *events.links)]
        others = [each for each in others if events.columns[each] != "drop" and not names_something_else(each)]
        is_released = np.bincount(rows, minlength=len(events.original)) > 0
        if pointing := mentions(events.original, others, context.main.ids.filter(erased), is_released):
            yield Message("erased_ids_are_released", columns=list(pointing))
