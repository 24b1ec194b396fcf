from decimal import Decimal
from typing import ClassVar

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.findings import none_allowed
from reticent.plans.protection import Protection, Stage
from reticent.plans.records import ManifestPart, ReportPart
from reticent.tables.options import Kind
from reticent.tables.table import Taken
from rounding.options import RoundSection


class Rounding(Protection[RoundSection]):
    section, section_options, stage = "round", RoundSection, Stage.RECODE
    conflicts: ClassVar = dict.fromkeys(
        ["hide", "harden", "obfuscate", "disguise"], "that needs the column's own values"
    )

    def __init__(self, context):
        super().__init__(context)
        self.column, self.step = self.options.column, self.options.step
        context.replaced.append(self.column)  # so no draft ever holds its true values
        context.fates[self.column] = f"Rounded to {self.step}"

    def validate(self):
        if self.plan.columns[self.column] != "other" or self.context.table.column(self.column).kind is not Kind.NUMBER:
            raise InputError("cannot_round", column=self.column)

    def apply(self, draft):
        values = self.context.table.column(self.column).values.gather(draft.sources)
        columns = dict.fromkeys(draft.table.names, Taken(np.arange(len(draft.table))))
        draft.table = draft.table.rebuilt(columns | {self.column: self.rounded(values).cast(pl.Int64)})

    def rounded(self, values):
        return (values / self.step).round() * self.step

    def unpack(self, evidence):
        self.released = evidence.cells.pop(self.column)
        return []

    def check(self, evidence):
        wrong = 0
        for cell, true in zip(self.released, evidence.edited.text(self.column).gather(evidence.sources), strict=True):
            wrong += Decimal(cell) % self.step != 0 or 2 * abs(Decimal(cell) - Decimal(true)) > self.step
        return [none_allowed("round", wrong, f"Every value is the nearest multiple of {self.step}")]

    def manifest(self, names):
        return ManifestPart(columns={self.column: ("other", f"Rounded to {self.step}.")}, alters=True)

    def report(self, draft, checked, failed):
        return ReportPart(claims=[f"has {self.column} rounded"], figures={"round": {"step": self.step}})
