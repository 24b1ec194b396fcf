"""The verb `harden`."""

from dataclasses import replace
from typing import Any, Unpack

from reticent.core import InputError, Message, PathLike, PromiseError
from reticent.core.cluster import connected
from reticent.core.randomness import generator
from reticent.core.verbs import verb
from reticent.learners.given import opened_models
from reticent.learners.model_files import skops
from reticent.learners.named import model_list
from reticent.learners.recipes import without_warnings
from reticent.membership.choosing import recipe_for
from reticent.membership.comparison import differences, doubt_on_split
from reticent.membership.defences import Candidate, candidate_series, with_rare_categories_pooled
from reticent.membership.metrics import chosen_metric
from reticent.membership.options import HardenOptions
from reticent.membership.report.harden import describe
from reticent.membership.search import DefenceSearch, confirm, round_trip
from reticent.membership.study import read_study
from reticent.membership.training import draw_references
from reticent.membership.twins import doubt_on_recipe
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.tables.options import Names, ReadOptions


@verb(HardenOptions)
def harden(
    table: Any,
    *,
    target: str,
    model: Any,
    max_leak: float,
    output: PathLike | None = None,
    metric: Any = None,
    positive: object = None,
    task: str | None = None,
    sample_weight: str | None = None,
    trust: Names = None,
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
    """Train the best version of a model whose leak stays under a limit.

    The search never sees the test rows. Its choice is saved, loaded again and audited on them with fresh references.
    `model` may be a scikit-learn estimator or a booster, which is never changed, and `metric` a scorer. Without
    `output`, take the result's `model` or call its `save`. The report is written whether a candidate qualifies or not.

    >>> import polars as pl
    >>> rows = pl.DataFrame({"hours": range(1000), "result": ["fail"] * 500 + ["pass"] * 500})
    >>> result = reticent.harden(rows, target="result", model="naive-bayes", max_leak=0.2, references=2, seed=0)
    >>> result.model.predict([{"hours": 900}]).tolist()
    ['pass']

    Raises:
        InputError: The table, the model or an option can't be used. Nothing is written.
        PromiseError: No candidate stays under the limit. No model is written, and the message gives the nearest.
    """
    options = HardenOptions.checked(locals())
    models, rng = model_list(options.model), generator(options.seed)
    if len(models) != 1:
        raise InputError("harden_takes_one_model", count=len(models))
    skops()
    inputs = [options.table, options.test, *models]
    where = destination(options.output, options.report, options.overwrite, inputs, is_model=True)
    with connected(options.scheduler, options.jobs) as cluster_warnings, without_warnings():
        models = opened_models(models, options.trust)
        study = read_study(options, models)
        study = replace(study, chosen_metric=chosen_metric(options.metric, options.positive, study.target))
        split, model_seed = study.split(rng), int(rng.integers(2**31))
        given = recipe_for(models[0], study, model_seed)
        recipe = replace(given, fitted=None)
        if recipe.template is None:
            raise InputError("harden_needs_retraining", cause=recipe.notes[-1])
        round_trip(recipe.template)  # fail now, and not after the search
        warnings = [*cluster_warnings, *study.warnings, *recipe.notes]
        if doubt := doubt_on_split(study, split.members):
            raise InputError(doubt)
        if study.has_test_table:
            warnings += differences(study, split.members)
            if given.fitted is not None and doubt_on_recipe(given, split.training):
                warnings.append(Message("retrained_model_differs", model=given.name))

        halves = draw_references(study, study.four_to_one(split.training, rng), options, rng)
        search = DefenceSearch(halves, float(options.max_leak))
        if search.evaluate(Candidate("none", {}, recipe)).found.upper_leak is not None:
            base = recipe
            if pooled := with_rare_categories_pooled(recipe):
                base = search.evaluate(pooled).candidate.recipe
            search.explore(base, lambda recipe: candidate_series(recipe, study, model_seed, options.jobs))
        final = confirm(search, split, recipe, rng)
        findings = describe(search, final, warnings + search.failures, options.output)
        if final.saved is None:
            where.write(findings)
            reasons = " ".join(map(str, [findings.verdict, *findings.details]))
            raise PromiseError(Message("no_model_under_limit", findings=reasons), findings)
        where.deliver(findings, final.saved.content)
    return Result(findings, where.inputs, model=final.saved)
