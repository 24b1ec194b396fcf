"""The verb `release`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from reticent.core import Option, PathLike, as_path, commit
from reticent.core.findings import Check, none_allowed
from reticent.core.verbs import verb
from reticent.outcome.delivery import Release
from reticent.outcome.readback import Cells
from reticent.outcome.result import Result
from reticent.tables.table import Table
from reticent.workflows.handover.files.folder import staged
from reticent.workflows.handover.files.plan_file import read_plan
from reticent.workflows.handover.making.pipeline import CheckedRelease, make
from reticent.workflows.handover.options import ReleaseOptions


@verb(ReleaseOptions)
def release(
    plan: PathLike,
    *,
    output: PathLike,
    table: Any = None,
    seed: int | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> Result:
    """Run a plan, check every promise again on the final files, and only then let the folder appear.

    A seed replaces the plan's, and makes the table repeatable given the same keys and no disguise. An earlier release
    that holds keys is never replaced.

    >>> _ = reticent.init("patients.csv", output="plan.toml")
    >>> reticent.release("plan.toml", output="december").figures["k"] >= 5
    True

    Raises:
        InputError: The plan or the table can't be used. Nothing is written.
        PromiseError: A promise failed, even after repairs. Nothing is written.
    """
    options = ReleaseOptions.checked(locals())
    asked, folder = read_plan(options.plan), options.output
    if options.seed is not None:
        asked = replace(asked, seed=options.seed % 2**63)
    inputs = [asked.path, *(v for keys in asked.sections.values() for v in keys.values() if isinstance(v, Path))]
    if isinstance(table, str) or hasattr(table, "__fspath__"):
        inputs.append(as_path(Option("table"), table))
    with staged(folder, options.overwrite, inputs) as staging:
        made = make(asked, table, staging, options.jobs)
        made.write_report(staging)
        commit(made.new_keys, overwrite=False)
    made.findings.written = [*(str(key.path) for key in made.new_keys), str(folder / "share"), str(folder / "private")]
    return result_of(made, inputs)


def result_of(made: CheckedRelease, inputs: list[Path]) -> Result:
    table = made.draft.table
    return Result(made.findings, tuple(inputs), Release(table, partial(_unchanged, table)), encoder=made.draft.encoder)


def _unchanged(table: Table, cells: Cells) -> list[Check]:
    wrong = sum(int((cells[name] != table.text(name)).sum()) for name in table.names)
    return [none_allowed("cells", wrong, "Every cell is that of the checked release")]
