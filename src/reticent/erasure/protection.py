"""A plan's [erase]: the people in a ledger stay out of the release."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from reticent.core import InputError, Message, counted
from reticent.core.arrays import Mask
from reticent.core.findings import Check, none_allowed
from reticent.erasure.everywhere import entries_for_people, holding_erased, mentions_in_events
from reticent.erasure.excluding import ErasedRows, erased_in
from reticent.erasure.ledger import Ledger, open_ledger
from reticent.erasure.options import EraseSection
from reticent.plans.plan import Plan
from reticent.plans.protection import Protection, Stage
from reticent.plans.records import Draft, Evidence, ManifestPart, ReportPart
from reticent.plans.tables import PlannedTable
from reticent.tables.spellings import plain


class Erasure(Protection[EraseSection]):
    section, section_options, stage = "erase", EraseSection, Stage.SELECT
    needs_original = False  # a later erasure must fail the release, even once the original has lost that person
    figures_if_absent: ClassVar = {"erased_rows": 0}

    doubts: Sequence[Message] = ()  # of the check: why an erased person may have been missed

    @classmethod
    def for_verify(cls, plan: Plan, given: Mapping[str, Any]) -> Plan:
        if "ledger" not in given:
            return plan
        return plan.changed(cls.section, ledger=given["ledger"], key=given["key"], id=given.get("id", ""))

    @cached_property
    def ledger(self) -> Ledger:
        return open_ledger(self.options.ledger, self.options.key, may_be_new=False)

    @cached_property
    def erased(self) -> ErasedRows:
        return erased_in(self.context.original, self.options, self.plan, self.ledger)

    def restate(self, record: Mapping[str, Any] | None) -> None:
        """The ledger may have grown since the release, so `verify` goes by the record."""
        if record is None:
            self.context.clear_links(self._links_to_erased(self.erased.rows))
            for events in self.context.events.values():
                events.left_out["erased"] = self._holding_erased(events, str(events.options.person), self.erased.rows)

    def _holding_erased(self, planned: PlannedTable, name: str, erased: Mask) -> Mask:
        ledger = entries_for_people(self.ledger, self.options.id, str(self.plan.table.person))
        return holding_erased(self.context, planned.original, name, ledger, erased)

    def _links_to_erased(self, erased: Mask) -> dict[str, dict[str, list[int]]]:
        """The rows, by table and column."""
        found: dict[str, dict[str, list[int]]] = {}
        for planned in self.context.tables:
            for name in (name for name in planned.links if planned.columns[name] != "drop"):
                if rows := np.flatnonzero(self._holding_erased(planned, name, erased)).tolist():
                    found.setdefault(planned.name, {})[name] = rows
        return found

    def _links_left(self, evidence: Evidence) -> int:
        released = {"": (evidence.originals, evidence.cells), **evidence.events}
        left = 0
        for table, links in self._links_to_erased(self.erased.rows).items():
            rows, cells = released[table]
            for name, erased in links.items():
                shown = cells[name].filter(np.isin(rows, erased))
                left += int((plain(shown) != "").sum())
        return left

    def validate(self) -> None:
        if self.erased.renamed.any():
            raise InputError(self.erased.why_renamed)
        if self.erased.rows.all():
            raise InputError("everyone_is_erased")

    def apply(self, draft: Draft) -> None:
        draft.sources = draft.sources[~self.erased.rows[draft.sources]]
        self.context.record["ledger_dates"] = [batch.date for batch in self.ledger.batches]

    def check(self, evidence: Evidence) -> list[Check]:
        checks, known = [], evidence.record["ledger_dates"]
        dates = [batch.date for batch in self.ledger.batches]
        if known and ("ledger" not in evidence.given or dates[:1] == known[:1]):
            lost = (Counter(known) - Counter(dates)).total()
            checks.append(none_allowed("ledger", lost, "The ledger still has every entry that it had then"))
        added = [batch for place, batch in enumerate(self.ledger.batches) if known[place : place + 1] != [batch.date]]
        later = [batch for batch in added if batch.date >= evidence.record["made"]]
        present = since = evidence.share.figures["erased_since"] = sum(len(batch.people) for batch in later)
        if evidence.is_original:
            present = int((self.erased.rows | self.erased.renamed)[evidence.used].sum())
            self.doubts = self.erased.doubts
            self.doubts = [*self.doubts, *mentions_in_events(self.context, self.erased.rows, evidence)]
            evidence.warnings += [*self.doubts, *self.erased.notes]
            if any(planned.links for planned in self.context.tables):
                left = self._links_left(evidence)
                checks.append(none_allowed("erased_links", left, "No column of links holds an erased person's id"))
        if later:
            what = "The table and the model are" if evidence.share.manifest["model"] else "The table is"
            how = "continue its series without them" if "lineage" in evidence.record else "make it again"
            advice = f"Withdraw the release, and {how}." if present else "None of them was found in it."
            last = later[-1].date[:10]
            predates = Message("release_predates_erasure", what=what, people=since, date=last, advice=advice)
            evidence.warnings.append(predates)
        promise = "No released row's own id is in the ledger, or much like one there"
        return [*checks, none_allowed("erasure", present, promise)]

    def manifest(self, names: Mapping[str, str]) -> ManifestPart:
        return ManifestPart()  # that somebody asked to be erased is no business of the recipient's

    def report(self, draft: Draft, checked: Self, failed: set[str]) -> ReportPart:
        rows = int(self.erased.rows.sum())
        details = [f"Left out for the ledger: {counted(rows, 'row')}."]
        if "cleared_links" in self.context.record and rows:
            details.append(
                "The ids of erased people are blanked in the links of others. Such a gap can show that somebody was "
                "left out, and a matched person shows what they were like. To hide that, drop the column."
            )
        if checked.doubts:
            details.append("An erased person may have been missed: see the warnings.")
        return ReportPart(is_good=not checked.doubts, details=details, figures={"erased_rows": rows})
