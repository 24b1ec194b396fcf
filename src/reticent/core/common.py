"""The options that several verbs declare alike."""

from typing import Annotated, Any, Literal

from reticent.core.forms import OUTPUT, RUNNING, Column, Columns, File, Flag, Text, Whole
from reticent.core.options import option


def output_option(help: str) -> Any:
    return option(help, None, heading=OUTPUT, is_required_in_shell=True)


Report = Annotated[File | None, option("Write a report for the table's owner.", heading=OUTPUT, metavar="FILE.html")]
FormulaGuard = Annotated[
    Flag, option("Put an apostrophe before CSV cells that a spreadsheet would run.", heading=OUTPUT)
]
Seed = Annotated[Whole | None, option("Make the result repeatable.", ge=0, heading=RUNNING)]
Jobs = Annotated[Whole | None, option("Threads, or local workers. The default is one a core.", ge=1, heading=RUNNING)]
Scheduler = Annotated[
    Text,
    option(
        "Work on Dask's workers, which see the raw rows: local, an address, or in Python a client.",
        heading=RUNNING,
        metavar="local|ADDRESS",
    ),
]
Target = Annotated[Column, option("The column to predict.")]
Task = Annotated[
    Literal["classification", "regression"] | None,
    option("Whether the target has classes or amounts. The default goes by its values, or by the model."),
]
Drop = Annotated[Columns, option("Leave these out.")]
Keep = Annotated[Columns, option("Pass these on although they look identifying.")]
Effort = Literal["fast", "normal", "best"]
