"""Test what `erase` promises, on the table as it reads back and the ledger as it loads."""

import polars as pl

from reticent.core.findings import Check, none_allowed
from reticent.erasure.finding import LedgerMatches, ids_of
from reticent.erasure.hashing import hashes
from reticent.erasure.ledger import Ledger
from reticent.erasure.subjects import SUBJECTS
from reticent.outcome.readback import Cells
from reticent.tables.table import Table

_GONE = "No row has the id of a person in the ledger"


def nobody_present(found: LedgerMatches) -> Check:
    """For a table that is only looked at."""
    return none_allowed("erased", int(found.rows.sum()), _GONE)


def verify(
    source: Table, column: str, ledger: Ledger, subjects: pl.Series, found: LedgerMatches, cells: Cells
) -> list[Check]:
    """`ledger` is as it loads from its file's bytes. Only ids that the input lacks are hashed again."""
    recorded = pl.Series(ledger.people, dtype=pl.String).implode()
    left = ids_of(source, column, cells[column])
    fresh = left.filter(~left.is_in(found.people["id"].implode()) & (left != "")).unique()
    newly_hashed = pl.DataFrame({"id": fresh, "hash": hashes(fresh, ledger.key, column)})
    hashed = pl.concat([found.people.select("id", "hash"), newly_hashed])
    banned = pl.concat([hashed.filter(pl.col("hash").is_in(recorded))["id"], subjects]).implode()
    stays, present = ~ids_of(source, column).is_in(banned), left.is_in(banned)
    for name, other in found.others.items():
        stays &= ~ids_of(source, name).is_in(other.erased.implode())
        present |= ids_of(source, name, cells[name]).is_in(other.erased.implode())
    differences = (int((cells[name] != source.text(name).filter(stays)).sum()) for name in source.names)
    changed = abs(int(stays.sum()) - len(left)) or sum(differences)
    unrecorded = int((~hashes(subjects, ledger.key, SUBJECTS).is_in(recorded)).sum())
    return [
        none_allowed("erased", int(present.sum()), _GONE),
        none_allowed("others", changed, "Every other row is there, unchanged and in its order"),
        none_allowed("recorded", unrecorded, "The ledger holds every subject"),
    ]
