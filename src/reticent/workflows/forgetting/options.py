"""The options of `train` and `forget`."""

from typing import Annotated, Any, Self

from pydantic import model_validator

from reticent.core import InputError
from reticent.core.common import Jobs, Report, Seed, Target, Task
from reticent.core.forms import OUTPUT, Column, Columns, File, Flag, Folder, Form, TableSource
from reticent.core.options import VerbOptions, option
from reticent.membership.options import NAMES, SampleWeight
from reticent.tables.options import ReadingOptions, TableOptions

_FOLDER = "The folder to make: share holds the model to ship, and private the record."


class TrainOptions(TableOptions):
    target: Target
    id: Column = option("Whose row it is, by the ids that people are erased by. It is no feature.")
    key: File = option("The key of your ledger of erased people. It is created if it does not exist.")
    model: Annotated[Any, Form("a model's name", "NAME")] = option(f"{NAMES}. Only the last forgets without a refit.")
    output: Folder = option(_FOLDER, heading=OUTPUT)
    task: Task = None
    sample_weight: SampleWeight = None
    drop: Columns = option("Columns that are no features.", None)
    keep: Columns = option("Features that look identifying, but are meant.", None)
    seed: Seed = None
    jobs: Jobs = None
    report: Report = None


class ForgetOptions(ReadingOptions, VerbOptions):
    folder: Folder = option("A folder that train or forget wrote. It is never changed.", is_positional=True)
    ledger: File = option("The record of everyone erased so far.")
    key: File = option("The ledger's key, which the model was trained with.")
    table: TableSource = option("The training table, to refit from. The erased people may be gone from it.", None)
    check: Flag = option("Only look, and fail if anyone in the ledger trained the model.", False)
    output: Folder | None = option(_FOLDER, None, heading=OUTPUT)
    jobs: Jobs = None
    report: Report = None

    @model_validator(mode="after")
    def _check_or_output(self) -> Self:
        if self.check == (self.output is not None):
            raise InputError("forget_checks_or_writes")
        return self
