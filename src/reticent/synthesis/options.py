"""The options of `synthesize`, and the keys of a plan's [synthesize]."""

import warnings
from typing import Annotated, Self

from pydantic import model_validator

from reticent.core import InputError, Option
from reticent.core.common import Drop, FormulaGuard, Report, output_option
from reticent.core.forms import RUNNING, Column, Columns, File, Number, TablePlace, Whole
from reticent.core.options import Options, option
from reticent.tables.options import TableOptions

_PRIVACY = "Privacy"

# The name is that of a method which pydantic has deprecated, and which nothing here calls.
warnings.filterwarnings("ignore", 'Field name "schema"', UserWarning)

SchemaPath = Annotated[
    File | None, option("Public values and bounds of the columns, and rules for every row, in TOML.")
]


class SynthesizeSection(Options):
    """What `synthesize` and a plan both take."""

    epsilon: Number = option(
        "How much one person may change the result. 1 is strong, and 10 weak.", ge=0.001, heading=_PRIVACY
    )
    delta: Number = option("The chance that this bound fails.", 1e-9, ge=1e-12, le=0.01, heading=_PRIVACY)
    max_rows: Whole | None = option(
        "With {@person}: use at most so many rows of each. The default is found with noise.",
        None,
        ge=1,
        le=1000,
        heading=_PRIVACY,
    )
    budget: File | None = option(
        "A ledger of what has been spent on this table, created on first use.", None, heading=_PRIVACY
    )
    total_epsilon: Number | None = option(
        "What a new ledger allows in all. The default is this run's epsilon.", None, ge=0.001, heading=_PRIVACY
    )
    schema: SchemaPath = None  # type: ignore[assignment]
    rows: Whole | None = option(
        "How many to make. The default is the table's number, with noise.", None, ge=1, le=10_000_000
    )
    fake_ids: Columns = option("Fill these with plainly fake ids.", None)

    @model_validator(mode="after")
    def _need_budget_for_total(self) -> Self:
        if self.total_epsilon and not self.budget:
            raise InputError("synthesis_option_needs", option=Option("total_epsilon"), other=Option("budget"))
        return self


class SynthesizeOptions(SynthesizeSection, TableOptions):
    output: TablePlace | None = output_option("The synthetic table. Its extension picks the format.")
    person: Column | None = option("Whose row it is, so that the promise is for people. It gets fake ids.", None)
    schema: SchemaPath = None  # type: ignore[assignment]  # or an older pydantic would inherit its own method
    drop: Drop = None
    keep: Columns = option("Synthesize these although they look identifying.", None)
    seed: Whole | None = option("It does not fix the noise, so no run can be repeated.", None, ge=0, heading=RUNNING)
    report: Report = None
    formula_guard: FormulaGuard = True

    @model_validator(mode="after")
    def _need_person_for_bound(self) -> Self:
        if self.max_rows and not self.person:
            raise InputError("synthesis_option_needs", option=Option("max_rows"), other=Option("person"))
        return self
