"""The verb `harden`."""

from dataclasses import replace
from typing import Any, Unpack

from reticent.core import progress
from reticent.core.cluster import connected
from reticent.core.errors import InputError, PromiseError, need_share, need_whole
from reticent.core.files import PathLike
from reticent.core.randomness import generator
from reticent.learners.model_files import foreign_types, skops
from reticent.learners.named import model_list
from reticent.learners.plain_frames import plain_frame
from reticent.learners.recipes import Recipe, without_warnings
from reticent.membership.choosing import files_among, recipe_for
from reticent.membership.comparison import differences, doubt_on_split
from reticent.membership.defences import Candidate, ladders, with_rare_categories_pooled
from reticent.membership.report.harden import describe
from reticent.membership.search import Search, confirm, round_trip
from reticent.membership.study import Study, read_study
from reticent.membership.training import bench, need_references
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.tables.options import Names, ReadOptions


def harden(
    table: Any,
    *,
    target: str,
    model: Any,
    max_leak: float,
    output: PathLike | None = None,
    test: Any = None,
    references: int | None = None,
    person: str | None = None,
    drop: Names = None,
    keep: Names = None,
    report: PathLike | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    overwrite: bool = False,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Train the most accurate version of a model whose leak stays under a limit.

    The search never sees the test rows. Its choice is saved, loaded again and audited on them with fresh references.

    Args:
        table: A path, or a Polars or pandas frame.
        target: The column that the model predicts.
        model: A name such as "xgboost", a skops file, or a scikit-learn classifier or Pipeline. It is never changed.
        max_leak: The most that the upper end of the leak's interval may be, as a share.
        output: The skops file to write. Without it, take the result's `model` or call its `save`.
        test: Rows for the final audit, so that all of `table` trains the model. Without it, a fifth is held back.
        references: The number of reference models for each measurement, as for `audit`.
        person: The column that tells whose row it is. A person's rows stay on one side of every split.
        drop: Columns that are no features.
        keep: Columns that are features although they look identifying.
        report: The HTML report to write, whether a candidate qualifies or not.
        seed: Makes the result repeatable, whatever `jobs` is.
        jobs: How many models are trained at once. The default is one a core.
        scheduler: "local", a Dask scheduler's address, or a Dask client, to train on its workers.
        overwrite: Whether `output` and `report` may replace existing files.
        quiet: Print nothing on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: The table, the model or an option can't be used. Nothing is written.
        PromiseError: No candidate stays under the limit. No model is written, and the message gives the nearest.
    """
    need_share("--max-leak", max_leak)
    if references is not None:
        need_whole("--references", references, 2)
    need_references(references)
    if jobs is not None:
        need_whole("--jobs", jobs, 1)
    models, rng = model_list(model), generator(seed)
    if len(models) != 1:
        raise InputError(f"harden takes one --model, not {len(models)}. `reticent audit` compares several.")
    skops()
    where = destination(output, report, overwrite, [table, test, *files_among(models)], is_model=True)
    with progress.quiet_if(quiet), connected(scheduler, jobs) as on_the_wire, without_warnings():
        study = read_study(table, test, target, person, drop, keep, reading)
        split, model_seed = study.split(rng), int(rng.integers(2**31))
        recipe = _refittable(recipe_for(models[0], study, model_seed))
        warnings = [*on_the_wire, *study.warnings, *recipe.notes]
        if doubt := doubt_on_split(study, split.members):
            raise InputError(doubt)
        if study.has_test_table:
            warnings += differences(study, split.members)

        search = Search(bench(study, study.four_to_one(split.training, rng), references, rng, jobs), float(max_leak))
        if search.attempt(Candidate("none", {}, recipe)).found.upper_leak is not None:
            base = recipe
            if pooled := with_rare_categories_pooled(recipe):
                base = search.attempt(pooled).candidate.recipe
            for ladder in ladders(base, study, model_seed, jobs):
                search.climb(ladder)
        finals, saved = confirm(search, study, split, _raw_rows(recipe, study), rng)
        before = None
        if saved:
            is_plain = finals[-1].candidate.recipe is recipe
            before = finals[-1].found if is_plain else bench(study, split, references, rng, jobs).measure(recipe)
        needs = foreign_types(saved.content) if saved else []
        findings = describe(study, split, search, finals, before, warnings + search.failures, needs, where.output)
        if saved is None:
            where.write(findings)
            raise PromiseError(" ".join(["No model was written.", findings.verdict, *findings.details]), findings)
        where.deliver(findings, saved.content)
    return Result(findings, where.inputs, model=saved)


def _refittable(recipe: Recipe) -> Recipe:
    if recipe.template is None:
        raise InputError(f"harden has to train the model again. {recipe.notes[-1]}")
    round_trip(recipe.template)  # fail now, and not after the search
    return replace(recipe, fitted=None)


def _raw_rows(recipe: Recipe, study: Study) -> Any:
    """What the recipient will pass. Our own first step is otherwise given rows that are already parsed."""
    reads_raw_rows = type(getattr(recipe.template, "named_steps", {}).get("rows")).__name__ == "RowEncoder"
    return plain_frame(study.table, recipe.columns) if reads_raw_rows else recipe.rows
