"""The options of `impact`."""

from typing import Self

from pydantic import model_validator

from reticent.core import InputError
from reticent.core.common import Effort
from reticent.core.forms import Column, Columns, File, Flag, TableSource, Text, Whole
from reticent.core.options import option
from reticent.membership.options import Models, TrainingOptions, Trust
from reticent.people.options import Hierarchies, Method, Publish, ValuesOfK
from reticent.tables.options import items

_ERASURE, _ANONYMIZATION = "Erasure", "Anonymization"


class ImpactOptions(TrainingOptions):
    positive: Text = option(
        "The outcome of interest. The default is the rarest class.", None, metavar="LABEL", takes_hyphen=True
    )
    model: Models = option(
        "As for audit. The default is gradient-boosting, random-forest, and logistic and linear-svc or ridge.", None
    )
    trust: Trust = None
    released: TableSource = option("A release of this table to score. Its labels need {@hierarchies}.", None)
    max_rows: Whole = option("A larger table is sampled down to about this.", 50_000, ge=100)
    erasure: Flag = option("Erase rows with the most telling values, which takes most time.", True, heading=_ERASURE)
    ledger: File | None = option("Score its erasures. The table must still hold those people.", None, heading=_ERASURE)
    key: File | None = option("The ledger's key.", None, heading=_ERASURE)
    id: Column | None = option("The column with the ledger's ids.", None, heading=_ERASURE)
    quasi: Columns = option("The columns to anonymize.", None, heading=_ANONYMIZATION)
    k: ValuesOfK = option("The values to try.", [3, 7, 11, 15, 19], heading=_ANONYMIZATION)
    prefer: Columns = option("Each gets a series of its own, with a weight of 0.88.", None, heading=_ANONYMIZATION)
    hierarchies: Hierarchies = None
    publish: Publish = "ranges"
    method: Method = "refined"
    effort: Effort = option("More effort loses less.", "fast", heading="Search")

    @model_validator(mode="after")
    def _options_that_go_together(self) -> Self:
        if not items(self.quasi) and (self.given("k") or items(self.prefer)):
            raise InputError("anonymizing_needs_quasi")
        if len(self.given("ledger", "key", "id")) not in (0, 3):
            raise InputError("incomplete_ledger_options")
        return self
