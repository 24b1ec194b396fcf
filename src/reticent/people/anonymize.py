"""The verb `anonymize`."""

from functools import partial
from typing import Any, Unpack

import numpy as np
import polars as pl

from reticent.core import progress
from reticent.core.errors import need_choice, need_whole
from reticent.core.files import PathLike
from reticent.core.randomness import generator, secret_order
from reticent.grouping.search import EFFORTS, refined, sangreea
from reticent.grouping.space import summarise
from reticent.outcome.delivery import Release, destination
from reticent.outcome.result import Result
from reticent.people.anonymize_findings import describe
from reticent.people.exposure import Ints
from reticent.people.generalise import Groups, attribute
from reticent.people.loopholes import refuse_loopholes
from reticent.people.promises import verify
from reticent.people.pseudonyms import tokens
from reticent.people.task import Task, assign_roles, define_task
from reticent.tables.files import read_table
from reticent.tables.options import Names, ReadOptions, Settings
from reticent.tables.table import Table, Taken


def anonymize(
    table: Any,
    *,
    quasi: Names,
    k: int,
    output: PathLike | None = None,
    person: str | None = None,
    drop: Names = None,
    keep: Names = None,
    pseudonymize: Names = None,
    key: PathLike | None = None,
    coarsen: Settings = None,
    hierarchies: PathLike | None = None,
    weight: Settings = None,
    method: str = "refined",
    effort: str = "normal",
    publish: str = "ranges",
    report: PathLike | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    formula_guard: bool = True,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Make a table k-anonymous: every row shares its quasi-identifiers with at least k - 1 others.

    No row is dropped, the rows are shuffled, and the promises are checked before anything is written or returned.

    Args:
        table: A path, or a Polars or pandas frame.
        quasi: The columns that someone could know of a person, such as age and postcode.
        k: The least number of rows, or of people with `person`, in a group.
        output: The file to write. Without it, take the result's `table` or call its `save`.
        person: The column that tells whose row it is. It is dropped unless pseudonymized or kept.
        drop: Columns to leave out.
        keep: Columns to pass on although they look identifying.
        pseudonymize: Columns to replace by keyed tokens.
        key: The key file for those tokens. It is created if it does not exist.
        coarsen: For each column a policy to apply first: "year", "month", "prefix:N" or "top:N".
        hierarchies: A folder of ARX hierarchy files, named `<column>.csv`.
        weight: How much each column's detail matters. The default is 1.
        method: "refined", or "sangreea" for the greedy clustering alone.
        effort: "fast", "normal" or "best", for the refined method.
        publish: "ranges", or "typical" for each group's median or mode.
        report: The HTML report to write.
        seed: Makes the result repeatable, whatever `jobs` is.
        jobs: The threads for the search. The default is one a core.
        overwrite: Whether `output` and `report` may replace existing files.
        formula_guard: Whether a CSV cell that a spreadsheet would run gets a leading apostrophe.
        quiet: Don't announce the first compile on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: The table or an option can't be used. Nothing is written.
        PromiseError: The result failed a check. Nothing is written.
    """
    need_choice("--method", method, ("refined", "sangreea"))
    need_choice("--effort", effort, EFFORTS)
    need_choice("--publish", publish, ("ranges", "typical"))
    if jobs is not None:
        need_whole("--jobs", jobs, 1)
    rng = generator(seed)
    target = destination(output, report, overwrite, [table, key])
    with progress.quiet_if(quiet):
        source = read_table(table, reading)
        roles = assign_roles(source, quasi, person, pseudonymize, drop, keep, coarsen)
        task = define_task(source, roles, k, hierarchies, weight, key, publish == "typical")
        refuse_loopholes(task)
        target = target.guarding(task.files)

        columns = [task.table.column(name) for name in roles.quasi]
        units = summarise(
            [attribute(c, task.hierarchies.get(c.name), task.weights[c.name]) for c in columns], task.owners
        )
        if method == "sangreea":
            labels = sangreea(units, task.k, rng, jobs)
        else:
            labels = refined(units, task.k, EFFORTS[effort], rng, jobs)
        groups = Groups(labels if task.owners is None else labels[task.owners])
        covering = {c.name: groups.covering_cells(c, task.hierarchies.get(c.name)) for c in columns}
        sources = secret_order(len(source), rng, np.stack([column.codes for column in columns]).tobytes())

        release = Release(_assemble(task, groups, covering, sources), partial(verify, task, sources), formula_guard)
        seen, checks = release.checked(target.output)
        findings = describe(
            task, covering, sources, seen, checks, method if method == "sangreea" else f"{method}, {effort} effort"
        )
        target.deliver(findings, seen.content, task.key)
    return Result(findings, target.inputs, release)


def _assemble(task: Task, groups: Groups, covering: dict[str, pl.Series], sources: Ints) -> Table:
    """The release, with the input row `sources[i]` in place i."""
    parts: dict[str, Taken | pl.Series] = {}
    for name in task.table.names:
        if name in covering and task.typical:
            parts[name] = Taken(groups.typical_rows(task.table.column(name))[sources], whole=False)
        elif name in covering:
            parts[name] = covering[name].gather(sources)
        elif task.key and name in task.roles.tokenised:
            parts[name] = tokens(task.table.column(name), task.key).gather(sources)
        elif name in task.roles.passed:
            parts[name] = Taken(sources)
    return task.table.rebuilt(parts)
