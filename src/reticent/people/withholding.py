"""Leave the largest households out, whose size alone can single them out."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from reticent.core import InputError, Message
from reticent.core.arrays import Mask
from reticent.core.findings import Check
from reticent.people.checks.survey import largest_household_check
from reticent.people.options import AnonymizeSection
from reticent.people.surveys.design import design_of
from reticent.plans.plan import Plan
from reticent.plans.protection import Protection, Stage
from reticent.plans.records import Draft, Evidence, ManifestPart, ReportPart
from reticent.tables.changes import without
from reticent.tables.persons import owners_of
from reticent.tables.table import Table


def in_large_households(table: Table, household: str, person: str | None, most: int) -> Mask:
    design = design_of(table, None, household, owners_of(table, person) if person else None)
    assert design.households is not None
    if design.household_sizes.min() > most:
        raise InputError("every_household_is_larger", most=most)
    return design.household_sizes[design.households] > most


def without_rows(table: Table, gone: Mask) -> Table:
    """Messages still name the rows by their places in the input."""
    origin = table.origin
    if origin.lines is None:
        origin = replace(origin, lines=np.arange(1, len(table) + 1), line_word="row")
    return replace(without(table, gone), origin=replace(origin, lines=np.asarray(origin.lines)[~gone]))


def on_withheld(rows: int, most: int) -> Message:
    return Message("households_withheld", rows=rows, most=most) if rows else Message("no_household_withheld", most=most)


class LargeHouseholds(Protection[AnonymizeSection]):
    """The key `max_household`. It acts before the rest of [anonymize], as it settles which rows are released."""

    section, section_options, stage = "anonymize", AnonymizeSection, Stage.SELECT

    withheld = 0

    @classmethod
    def is_asked(cls, plan: Plan) -> bool:
        return "max_household" in plan[cls.section]

    @property
    def most(self) -> int:
        return self.options.max_household or 0

    def validate(self) -> None:
        """The rest of [anonymize] refuses what can't be used."""

    def apply(self, draft: Draft) -> None:
        self.context.select(draft.sources)
        gone = in_large_households(self.context.table, str(self.options.household), self.plan.table.person, self.most)
        draft.sources, self.withheld = draft.sources[~gone], int(gone.sum())
        self.context.record["withheld_for_household"] = self.withheld

    def check(self, evidence: Evidence) -> list[Check]:
        table, person = self.context.table, self.plan.table.person
        design = design_of(table, None, self.options.household, owners_of(table, person) if person else None)
        return [largest_household_check(self.most, design)]

    def manifest(self, names: Mapping[str, str]) -> ManifestPart:
        promise = f"Households of more than {self.most} people are left out. The weights do not make up for them."
        return ManifestPart(limits={"max_household": self.most}, promises=[promise])

    def report(self, draft: Draft, checked: Self, failed: set[str]) -> ReportPart:
        return ReportPart(
            details=[str(on_withheld(self.withheld, self.most))], figures={"withheld_rows": self.withheld}
        )
