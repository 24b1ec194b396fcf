"""Check a folder, as `verify` does and as `release` does before it lets one appear."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from reticent.core.errors import InputError
from reticent.core.files import read_bytes
from reticent.core.findings import Check
from reticent.core.words import counted
from reticent.erasure.ledger import open_ledger
from reticent.tables.files import read_table
from reticent.tables.options import EDITION
from reticent.tables.table import Table
from reticent.workflows.handover.erased import erased_in
from reticent.workflows.handover.ground import Ground
from reticent.workflows.handover.manifest import MANIFEST
from reticent.workflows.handover.owner_checks import Owned, check_owned
from reticent.workflows.handover.plan import Plan, read_plan
from reticent.workflows.handover.record import PLAN, RECORD, read_trail, table_digest
from reticent.workflows.handover.sealed import digest, unseal
from reticent.workflows.handover.share_checks import Shared, check_share


@dataclass
class Inspection:
    shared: Shared
    owned: Owned | None = None
    more: list[Check] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # the warnings that an erased person may have been missed

    @property
    def checks(self) -> list[Check]:
        """Where both sides have a check, the owner's counts people. The recipient's stands only if it fails."""
        owned = {check.name: check for check in (self.owned.checks if self.owned else [])}
        both = [owned.pop(c.name) if c.name in owned and c.passed else c for c in self.shared.checks]
        return [*both, *self.more, *(c for c in owned.values() if c.name not in {c.name for c in both})]


def inspect_whole(folder: Path, table: Any, erasure: dict[str, Any], jobs: int | None) -> Inspection:
    """`erasure` has a ledger, key and id to use in place of the plan's."""
    found, private = Inspection(check_share(folder / "share")), folder / "private"
    record, differing = unseal("record", private / RECORD)
    differing = [f"private/{name}" for name in differing]
    if record and found.shared.manifest and record["manifest"] != digest(read_bytes(folder / "share" / MANIFEST)):
        differing.append(f"share/{MANIFEST}")
    found.shared.figures["differing"] = sorted({*differing, *(f"share/{n}" for n in found.shared.figures["differing"])})
    found.more.append(
        Check("record", 0, len(differing), not differing, "The owner's files and the manifest are as written")
    )
    if found.shared.figures["differing"] or found.shared.table is None:
        return found

    plan, trail = read_plan(private / PLAN), read_trail(private)
    edition = record.get("reader", 1)
    original = _original(plan, table, edition)
    is_same = table_digest(original) == record["original"]
    found.more.append(Check("original", 0, int(not is_same), is_same, "The original is the table that was released"))
    if not is_same:
        found.warnings.append(
            f"{original.origin.name} is not the table that was released, so most promises can't be checked."
            + " If that is elsewhere, name it in --table." * (table is None)
        )
    if is_same and edition < EDITION:
        _on_todays_reading(found, plan, table, original)
    if erasure or "erase" in plan:
        asked = dict(plan["erase"]) | erasure | {"person": plan["table"].get("person")}
        _on_erasures(found, asked, not erasure, record, original if is_same else None, trail.originals)
    if is_same:
        ground = Ground(plan, original, np.unique(trail.originals), record.get("features"))
        lost = abs(len(found.shared.table) - len(ground.rows)) + abs(
            len(original) - len(ground.rows) - record["erased"]
        )
        found.more.append(Check("all_rows", 0, lost, not lost, "Every row that was not erased is there, once"))
        if not lost:
            found.owned = check_owned(ground, trail, found.shared.table, record["columns"], folder, jobs)
            found.shared.figures |= found.owned.figures
    return found


def _on_todays_reading(found: Inspection, plan: Plan, table: Any, original: Table) -> None:
    """A release is judged as its own version read the original. But rows that are no people never counted towards k."""
    try:
        today = _original(plan, table, EDITION)
    except InputError as error:
        found.warnings.append(f"This version would not release {original.origin.name} as it is. {error}")
        return
    if extra := len(original) - len(today):
        found.more.append(Check("header_rows", 0, extra, False, "No header row was counted as a person"))
    if table_digest(today) != table_digest(original):
        found.warnings.append(
            f"This version reads {original.origin.name} better than the one that made the release, which may have "
            "missed dates, codes or header rows in it. Run the plan again to see."
        )


def _original(plan: Plan, table: Any, edition: int) -> Table:
    path = plan["table"].get("path")
    if table is None and not (path and path.is_file()):
        raise InputError(
            f"The original table is not {f'at {path}' if path else 'named in the plan'}. Name it in --table, or verify "
            "the share folder alone."
        )
    return read_table(path if table is None else table, plan.reading, edition)


def _on_erasures(
    found: Inspection, asked: dict[str, Any], is_own: bool, record: dict[str, Any], original: Table | None, rows: Any
) -> None:
    ledger = open_ledger(asked["ledger"], asked["key"], may_be_new=False)
    known, dates = record["ledger_dates"], [batch.date for batch in ledger.batches]
    if known and (is_own or dates[:1] == known[:1]):
        lost = (Counter(known) - Counter(dates)).total()
        found.more.append(Check("ledger", 0, lost, not lost, "The ledger still has every entry that it had then"))
    later = [
        b for place, b in enumerate(ledger.batches) if b.date >= record["made"] and known[place : place + 1] != [b.date]
    ]
    since = sum(len(batch.people) for batch in later)
    present = since
    if original is not None:
        erased = erased_in(original, asked, asked["person"], ledger)
        present, found.doubts = int((erased.rows | erased.renamed)[rows].sum()), erased.doubts
        found.warnings += erased.doubts + erased.notes
    found.more.append(
        Check("erasure", 0, present, not present, "No released row has an id that is in the ledger, or much like one")
    )
    found.shared.figures["erased_since"] = since
    if later:
        what = "The table and the model are" if found.shared.manifest["model"] else "The table is"
        fate = "Withdraw the release, and make it again." if present else "None of them was found in it."
        found.warnings.append(
            f"{what} older than the erasure of {counted(since, 'person', 'people')}, "
            f"up to {later[-1].date[:10]}. {fate}"
        )
