"""The verb `release`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from reticent.core import progress
from reticent.core.errors import need_whole
from reticent.core.files import PathLike, as_path, commit
from reticent.core.findings import Check
from reticent.outcome.delivery import Release
from reticent.outcome.readback import Cells
from reticent.outcome.result import Result
from reticent.tables.table import Table
from reticent.workflows.handover.folder import staged
from reticent.workflows.handover.making import Finished, make
from reticent.workflows.handover.plan import in_the_plans_terms, read_plan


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

    Args:
        plan: A TOML file, as `init` drafts it.
        output: The folder to make. Its `share` is for the recipient, and its `private` for you.
        table: A path, or a Polars or pandas frame, in place of the plan's table.
        seed: Makes the table repeatable, given the same keys and no disguise. It replaces the plan's.
        jobs: The threads to use. The default is one a core.
        overwrite: Whether an earlier release in `output` may be replaced. One that holds keys never is.
        quiet: Print nothing on standard error.

    Raises:
        InputError: The plan or the table can't be used. Nothing is written.
        PromiseError: A promise failed, even after repairs. Nothing is written.
    """
    for option, value, least in (("--seed", seed, 0), ("--jobs", jobs, 1)):
        if value is not None:
            need_whole(option, value, least)
    asked, folder = read_plan(as_path("The plan", plan)), as_path("-o", output)
    asked = asked if seed is None else replace(asked, seed=int(seed) % 2**63)
    inputs = [asked.path, *(v for keys in asked.sections.values() for v in keys.values() if isinstance(v, Path))]
    inputs += [as_path("--table", table)] if isinstance(table, str) or hasattr(table, "__fspath__") else []
    with progress.quiet_if(quiet), staged(folder, overwrite, inputs) as staging, in_the_plans_terms(asked):
        finished = make(asked, table, staging, jobs)
        finished.write_report(staging)
        commit(finished.new_keys, overwrite=False)
    finished.findings.written = [
        *(str(file.path) for file in finished.new_keys),
        str(folder / "share"),
        str(folder / "private"),
    ]
    return result_of(finished, inputs)


def result_of(finished: Finished, inputs: list[Path]) -> Result:
    table = finished.made.table
    return Result(
        finished.findings, tuple(inputs), Release(table, partial(_unchanged, table)), encoder=finished.made.encoder
    )


def _unchanged(table: Table, cells: Cells) -> list[Check]:
    wrong = sum(int((cells[name] != table.text(name)).sum()) for name in table.names)
    return [Check("cells", 0, wrong, not wrong, "Every cell is that of the checked release")]
