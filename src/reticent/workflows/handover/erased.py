"""The rows that a ledger keeps out of a release. Nobody may read a monthly run's warnings, so in doubt a row goes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reticent.core.errors import InputError
from reticent.core.words import counted, listed, quoted
from reticent.erasure.finding import Found, find
from reticent.erasure.ledger import Ledger
from reticent.tables.ids import column_ids
from reticent.tables.table import Table


@dataclass(frozen=True)
class Erased:
    rows: NDArray[np.bool_]
    doubts: list[str]  # why someone may not have been found
    notes: list[str]


def erased_in(table: Table, wanted: str | None, person: str | None, ledger: Ledger) -> Erased:
    """`wanted` is the column of ids. The default is the one that the ledger's latest came from."""
    column = table.find("--id", wanted or (ledger.batches[-1].column if ledger.batches else ""))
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
        owners = column_ids(table.column(table.find("--person", person)))
        rows = rows | owners.is_in(owners.filter(rows).implode()).fill_null(False).to_numpy()
    return Erased(rows, replace(found, near=[], others={}, unsure={}).doubts(ledger, column), notes)


def _need_nobody(column: str, elsewhere: dict[str, Found]) -> None:
    for name, other in elsewhere.items():
        if count := len(other.erased):
            raise InputError(
                f"--id is {quoted(column)}, where the ledger finds nobody. Its ids came from {quoted(name)}, where "
                f"it finds {counted(count, 'person', 'people')}. Name that column."
            )
