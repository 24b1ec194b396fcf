"""The options of `erase`, and the keys of a plan's [erase]."""

from typing import Annotated, Any, Self

from pydantic import model_validator

from reticent.core import InputError
from reticent.core.common import Report
from reticent.core.forms import OUTPUT, Column, File, Flag, Form, TablePlace
from reticent.core.options import Options, option
from reticent.tables.options import TableOptions


class LedgerOptions(Options):
    """What `erase` and a plan both take."""

    id: Column = option("The column that tells whose row it is. It may hold tokens that {@key} made.")
    ledger: File = option("The record of everyone erased so far, as keyed hashes. All of them are removed.")
    key: File = option("The ledger's key. It is created with the ledger if it does not exist.")


class EraseSection(LedgerOptions):
    other_people: Annotated[Any, Form("a list", "", (list,))] = option("Ids that only look like erased ones.", ())


class EraseOptions(LedgerOptions, TableOptions):
    subjects: Annotated[Any, Form("a path, a frame or a list of ids", "FILE")] = option(
        "A list or table of ids to add to the ledger.", None
    )
    check: Flag = option("Only look, and fail if an erased person is present.", False)
    output: TablePlace | None = option("The table without them. Its extension picks the format.", None, heading=OUTPUT)
    report: Report = None

    @model_validator(mode="after")
    def _check_writes_nothing(self) -> Self:
        if self.check and self.output is not None:
            raise InputError("check_writes_no_table")
        return self

    def check_for_shell(self) -> None:
        if self.output is None and not self.check:
            raise InputError("erase_needs_output")
