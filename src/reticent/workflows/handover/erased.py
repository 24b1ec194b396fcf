"""The rows that a ledger keeps out of a release. Nobody may read a monthly run's warnings, so in doubt a row goes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core.errors import InputError
from reticent.core.words import counted, listed, quoted
from reticent.erasure.finding import Found, find, ids_of
from reticent.erasure.ledger import Ledger
from reticent.tables.ids import exact_ids
from reticent.tables.table import Table


@dataclass(frozen=True)
class Erased:
    rows: NDArray[np.bool_]
    doubts: list[str]  # why someone may not have been found
    notes: list[str]
    renamed: NDArray[np.bool_]  # the rows that stay, and whose id is an erased one with another prefix
    why_renamed: str


def erased_in(table: Table, asked: Mapping[str, Any], person: str | None, ledger: Ledger) -> Erased:
    """`asked` has the keys of a plan's [erase]. The default `id` is the column that the ledger's latest came from."""
    column = table.find("--id", asked["id"] or (ledger.batches[-1].column if ledger.batches else ""))
    found = find(table, column, ledger)
    elsewhere = found.others | found.unsure
    own = found.ids.is_in([*found.erased, *found.near]).to_numpy()
    rows, near, notes = own, list(found.near), []
    for name, other in elsewhere.items():
        if (more := (other.rows | other.ids.is_in(other.near).to_numpy()) & ~rows).any():
            rows, near = rows | more, near + other.near
            notes.append(f"{counted(int(more.sum()), 'more row')} matched the ledger's entries from {quoted(name)}.")
    if near:
        notes.append(
            f"Only leading zeros or punctuation tell {listed(near, most=5)} from an erased id. A release counts "
            "such an id as erased too."
        )
    if not own.any() and not ledger.of_column(column).batches:
        _need_nobody(column, elsewhere)
    if not rows.any():
        notes.append(
            f"None of the ledger's {counted(len(ledger.people), 'person', 'people')} is in {table.origin.name}. That "
            "is right if they have left it, and wrong if their ids are now written differently."
        )
    if person:
        name = table.find("--person", person)
        owners = ids_of(table, name).set(table.column(name).values.is_null(), None)
        rows = rows | owners.is_in(owners.filter(rows).implode()).fill_null(False).to_numpy()

    cleared = exact_ids(pl.Series(list(map(str, asked.get("other_people", ()))), dtype=pl.String)).to_list()
    renamed, suspects = np.zeros(len(table), bool), []
    for one in (found, *found.others.values()):
        theirs = one.ids.is_in([suspect for suspect in one.renamed if suspect not in cleared]).to_numpy() & ~rows
        renamed |= theirs
        suspects += one.ids.filter(theirs).unique(maintain_order=True).to_list()
    why = (
        f"Only a prefix tells {listed(suspects, most=5)} from an erased id, so the export may write its ids in a new "
        "way. If they are the erased people, erase these ids too. If not, list them as other_people under [erase]."
    )
    doubts = replace(found, near=[], renamed=[], others={}, unsure={}).doubts(ledger, column)
    return Erased(rows, [*doubts, why] if suspects else doubts, notes, renamed, why)


def _need_nobody(column: str, elsewhere: dict[str, Found]) -> None:
    for name, other in elsewhere.items():
        if count := len(other.erased):
            raise InputError(
                f"--id is {quoted(column)}, where the ledger finds nobody. Its ids came from {quoted(name)}, where "
                f"it finds {counted(count, 'person', 'people')}. Name that column."
            )
