"""The verb `audit`."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Unpack

from reticent.core import InputError, Message, PathLike
from reticent.core.cluster import connected
from reticent.core.randomness import generator
from reticent.core.verbs import verb
from reticent.learners.given import opened_models
from reticent.learners.named import model_list, usual_names
from reticent.learners.recipes import Recipe, without_warnings
from reticent.membership.choosing import encoded, recipe_for
from reticent.membership.comparison import differences, doubt_on_split
from reticent.membership.defences import GROUP_SIZE, grouping
from reticent.membership.footprint import Footprint
from reticent.membership.options import AuditOptions, as_list
from reticent.membership.predictions import audit_predictions
from reticent.membership.report.audit import describe
from reticent.membership.study import Study, read_study
from reticent.membership.training import ReferenceModels, draw_references
from reticent.membership.twins import doubt_on_recipe
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.tables.options import Names, ReadOptions


@verb(AuditOptions)
def audit(
    table: Any,
    *,
    target: str,
    model: Any = None,
    task: str | None = None,
    sample_weight: str | None = None,
    trust: Names = None,
    test: Any = None,
    predictions: Any = None,
    test_predictions: Any = None,
    reference_predictions: Sequence[Any] | None = None,
    obfuscate: str | None = None,
    max_leak: float | None = None,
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
    """Measure whether someone could tell which rows a model was trained on.

    `model` may also be a scikit-learn estimator or a booster, which is never changed, or a list of models. Predictions
    may be arrays. The report is written whether `max_leak` is met or not.

    >>> reticent.audit("pupils.csv", target="result", model="naive-bayes", max_leak=0.3, seed=0).ok
    True

    Raises:
        InputError: A table, a model or an option can't be used.
    """
    return run_audit(AuditOptions.checked(locals()))


def run_audit(options: AuditOptions, is_recipe_known: bool = False) -> Result:
    """A plan knows how its own model was trained."""
    given, rng = model_list(options.model), generator(options.seed)
    answers = [options.predictions, options.test_predictions, *as_list(options.reference_predictions)]
    where = destination(None, options.report, options.overwrite, [options.table, options.test, *answers, *given])
    with connected(options.scheduler, options.jobs) as cluster_warnings, without_warnings():
        models = opened_models(given, options.trust)
        study = read_study(options, models)
        split, warnings = study.split(rng), [*cluster_warnings, *study.warnings]
        if options.predictions is not None:
            found = [audit_predictions(options, study, split)]
        else:
            halves, model_seed = draw_references(study, split, options, rng), int(rng.integers(2**31))
            recipes = _recipes(models, study, model_seed, warnings)
            found = []
            for recipe in recipes:
                found.append(_measured(recipe, halves, model_seed, is_recipe_known))
                found += (
                    [_obfuscated(recipe, found[-1], halves, options.obfuscate, model_seed)] if options.obfuscate else []
                )
        if study.has_test_table:
            warnings += differences(study, split.members)
        if doubt := doubt_on_split(study, split.members):
            found = [replace(each, doubt=doubt) for each in found]
        limit = None if options.max_leak is None else float(options.max_leak)
        findings = describe(study, split, found, limit, warnings)
        where.write(findings)
    return Result(findings, where.inputs)


def _recipes(models: list[Any], study: Study, seed: int, warnings: list[Message]) -> list[Recipe]:
    if not models:
        models = [name for name in usual_names(study.target) if name != "xgboost" or find_spec("xgboost")]
        if "xgboost" not in models:
            warnings.append(Message("xgboost_skipped"))
        if study.target.weights is not None:
            models.remove("knn")  # it takes no weights
    recipes: list[Recipe] = []
    for model in models:
        recipe = recipe_for(model, study, seed)
        if recipe.fitted is not None and not study.has_test_table:
            raise InputError("fitted_model_needs_test", model=recipe.name)
        if namesakes := sum(other.name.partition(" #")[0] == recipe.name for other in recipes):
            recipe = replace(recipe, name=f"{recipe.name} #{namesakes + 1}")
        recipes.append(recipe)
        warnings += recipe.notes
    return recipes


def _measured(recipe: Recipe, references: ReferenceModels, seed: int, is_recipe_known: bool) -> Footprint:
    if size := getattr(recipe.fitted, GROUP_SIZE, None):
        return references.measure(recipe, grouping(references.study, size, seed, references.options.jobs))
    found = references.measure(recipe)
    if recipe.fitted is not None and not is_recipe_known:
        found.recipe_doubt = doubt_on_recipe(recipe, references.split.training)
    return found


def _obfuscated(recipe: Recipe, plain: Footprint, references: ReferenceModels, method: str, seed: int) -> Footprint:
    hidden = references.measure(encoded(recipe, method, seed))
    hidden.extra = {"obfuscates": plain.name, "vulnerability_change": None, "tradeoff": None}
    if (before := plain.performance.vulnerability) and (after := hidden.performance.vulnerability):
        hidden.extra |= {
            "vulnerability_change": (before.value - after.value) / before.value,
            "tradeoff": before.value / after.value * hidden.performance.test_score / plain.performance.test_score,
        }
    return hidden
