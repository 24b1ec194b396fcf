"""The verb `anonymize`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from reticent.core import progress
from reticent.core.errors import InputError, need_choice, need_whole
from reticent.core.files import PathLike, as_path, check_targets
from reticent.core.randomness import generator
from reticent.grouping.search import EFFORTS
from reticent.outcome.delivery import Destination, companion, destination, need_promises_kept
from reticent.outcome.result import Result
from reticent.people.columns.disclosures import refuse_loopholes
from reticent.people.generalisation.publishing import published
from reticent.people.generalisation.search import find_groups
from reticent.people.measures.sensitive import asked_models
from reticent.people.network.masked import EDGES, GRAPHML, GROUPS
from reticent.people.report.sweep import compare
from reticent.people.task import bare_task, define_task, guarded_roles, need_network_options, values_of_k
from reticent.tables.files import read_table
from reticent.tables.memory import need_room
from reticent.tables.options import Names, ReadOptions, Settings, items


def anonymize(
    table: Any,
    *,
    quasi: Names,
    k: int | Sequence[int],
    output: PathLike | None = None,
    person: str | None = None,
    drop: Names = None,
    keep: Names = None,
    pseudonymize: Names = None,
    key: PathLike | None = None,
    coarsen: Settings = None,
    sensitive: Names = None,
    l: int | None = None,  # noqa: E741 - the literature's name
    entropy_l: float | None = None,
    recursive_c: float | None = None,
    recursive_l: int | None = None,
    t: float | None = None,
    beta: float | None = None,
    edges: Any = None,
    id: str | None = None,
    alpha: float | None = None,
    hierarchies: PathLike | None = None,
    weight: Settings = None,
    method: str = "refined",
    effort: str = "normal",
    publish: str = "ranges",
    report: PathLike | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    spill: PathLike | None = None,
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
        k: The least number of rows, or of people with `person`, in a group. Several values give no table, but loss
            and risk for each.
        output: The file to write. Without it, take the result's `table` or call its `save`.
        person: The column that tells whose row it is. It is dropped unless pseudonymized or kept.
        drop: Columns to leave out.
        keep: Columns to pass on although they look identifying. One that is in `quasi` too is still grouped.
        pseudonymize: Columns to replace by keyed tokens.
        key: The key file for those tokens. It is created if it does not exist.
        coarsen: For each column a policy to apply first: "year", "month", "prefix:N" or "top:N".
        sensitive: Columns whose values must not be read off a group. Each must meet every demand that follows.
        l: The least number of different values in a group.
        entropy_l: A group's values must be as varied as this many equally common ones.
        recursive_c: A group's commonest value must be under this many times its rarer ones together.
        recursive_l: The rank, from the commonest, at which those rarer values start.
        t: The most that a group's values may differ from the table's, from 0 to 1.
        beta: The most by which a group may raise a value's share, as a multiple of its share of the table.
        edges: A network's edges, as a path or a frame with two columns of ids. They are published as counts.
        id: The column with those ids. It is left out.
        alpha: The weight of the attributes against the network's structure, from 0 to 1. The default is 0.5.
        hierarchies: A folder of ARX hierarchy files, named `<column>.csv`.
        weight: How much each column's detail matters. The default is 1.
        method: "refined", or "sangreea" for the greedy clustering alone.
        effort: "fast", "normal" or "best", for the refined method.
        publish: "ranges", or "typical" for each group's median or mode.
        report: The HTML report to write.
        seed: Makes the result repeatable, whatever `jobs` is.
        jobs: The threads for the search. The default is one a core.
        scheduler: "local", a Dask scheduler's address, or a Dask client. `table` is then a CSV file or Parquet files,
            `output` a file or a folder, and the result has no `table`.
        spill: A folder that every worker sees, for rows on their way between them. The default is that of `output`.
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
    need_network_options(edges, id, alpha, person)
    demands = {
        "l": l,
        "entropy_l": entropy_l,
        "recursive_c": recursive_c,
        "recursive_l": recursive_l,
        "t": t,
        "beta": beta,
    }
    models, sizes, rng = asked_models(demands, bool(items(sensitive))), values_of_k(k), generator(seed)
    if len(sizes) > 1 and output is not None:
        raise InputError("Several values of --k are for choosing one, and write no table. Leave out -o, or give one k.")
    if scheduler is not None:
        from reticent.people.sharded.anonymizing import Request, anonymize_on_workers

        for option, is_given in (("--person", person), ("--edges", edges is not None), ("several k", sizes[1:])):
            if is_given:
                raise InputError(f"--scheduler can't go with {option}.")
        if output is None:
            raise InputError("With a scheduler the release can't be held in memory. Name a file or folder in `output`.")
        roles_in = partial(
            guarded_roles,
            quasi=quasi,
            person=None,
            pseudonymize=pseudonymize,
            drop=drop,
            keep=keep,
            policies=coarsen,
            sensitive=sensitive,
        )
        task_in = partial(bare_task, sizes[0], hierarchies, weight, key, publish == "typical", models)
        target = destination(None, report, overwrite, [table, key])
        with progress.quiet_if(quiet):
            request = Request(roles_in, task_in, method, effort, as_path("-o", output), formula_guard)
            findings = anonymize_on_workers(table, reading, request, target, scheduler, jobs, spill, rng)
        return Result(findings, target.inputs)
    need_room(table, copies=4)
    target = _destination(output, report, overwrite, [table, key, edges], edges is not None)
    with progress.quiet_if(quiet):
        source = read_table(table, reading)
        roles = guarded_roles(source, quasi, person, pseudonymize, drop, keep, coarsen, sensitive, id)
        typical = publish == "typical"
        task = define_task(source, roles, sizes[-1], hierarchies, weight, key, typical, models, edges, alpha)
        refuse_loopholes(task)
        target = target.guarding(task.files)
        search = partial(find_groups, method=method, effort=effort, rng=rng, jobs=jobs)
        how = method if method == "sangreea" else f"{method}, {effort} effort"
        if len(sizes) > 1:
            runs = {}
            for trial in (replace(task, k=size, key=task.key and replace(task.key, is_new=False)) for size in sizes):
                runs[trial.k] = published(trial, search(trial), rng, None, formula_guard, how).findings
                need_promises_kept(runs[trial.k])
            target.write(findings := compare(runs))
            return Result(findings, target.inputs)
        made = published(task, search(task), rng, target.output, formula_guard, how)
        beside = made.release.beside(target.output)
        check_targets({file.path.name: file.path for file in beside}, target.inputs, overwrite)
        target.deliver(made.findings, made.content, task.key, beside)
    return Result(made.findings, target.inputs, made.release, network=made.network)


def _destination(
    output: PathLike | None, report: PathLike | None, overwrite: bool, inputs: list[Any], is_network: bool
) -> Destination:
    """A network's files share the table's stem, so the GraphML's name will do for -o."""
    if is_network and output is not None and (path := as_path("-o", output)).suffix == GRAPHML:
        output = path.with_suffix(".csv")
    target = destination(output, report, overwrite, inputs)
    if is_network and target.output:
        paths = [companion(target.output, ending) for ending in (GROUPS, EDGES, GRAPHML)]
        check_targets(
            dict(zip(("The groups' file", "The edges' file", "The GraphML file"), paths, strict=True)),
            target.inputs,
            overwrite,
        )
    return target
