"""The rows that a ledger keeps out of a release. Nobody may read a monthly run's warnings, so in doubt a row goes."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reticent.core.errors import InputError
from reticent.core.words import counted, listed, quoted
from reticent.erasure.finding import find
from reticent.erasure.ledger import Ledger
from reticent.tables import names
from reticent.tables.table import Table


@dataclass(frozen=True)
class Erased:
    rows: NDArray[np.bool_]
    doubts: list[str]  # why someone may not have been found
    notes: list[str]


def erased_in(table: Table, wanted: str | None, ledger: Ledger) -> Erased:
    """`wanted` is the column of ids. The default is the one that the ledger's latest came from."""
    column = table.find("--id", wanted or (ledger.batches[-1].column if ledger.batches else ""))
    found = find(table, column, ledger)
    rows = found.rows | found.ids.is_in(found.near).to_numpy()
    doubts, notes = replace(found, near=[]).doubts(ledger, column), []
    if found.near:
        notes.append(
            f"Only leading zeros or punctuation tell {listed(found.near, most=5)} from an erased id. A release counts "
            "such an id as erased too."
        )
    if not rows.any():
        _need_right_column(table, column, ledger)
        notes.append(
            f"None of the ledger's {counted(len(ledger.people), 'person', 'people')} is in {table.origin.name}. That "
            "is right if they have left it, and wrong if their ids are now written differently."
        )
    return Erased(rows, doubts, notes)


def _need_right_column(table: Table, column: str, ledger: Ledger) -> None:
    sources = {names.key(batch.column) for batch in ledger.batches}
    if names.key(column) in sources:
        return
    for other in (name for name in table.names if names.key(name) in sources):
        if found := len(find(table, other, ledger).erased):
            raise InputError(
                f"--id is {quoted(column)}, where the ledger finds nobody. Its ids came from {quoted(other)}, where "
                f"it finds {counted(found, 'person', 'people')}. Name that column."
            )
