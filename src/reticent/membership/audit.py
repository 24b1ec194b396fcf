"""The verb `audit`."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Unpack

from reticent.core import InputError, Message, PathLike
from reticent.core.cluster import connected
from reticent.core.randomness import generator
from reticent.core.verbs import verb
from reticent.learners.named import NAMED, model_list
from reticent.learners.recipes import Recipe, without_warnings
from reticent.membership.choosing import encoded, recipe_for
from reticent.membership.comparison import differences, doubt_on_split
from reticent.membership.footprint import Footprint
from reticent.membership.options import AuditOptions, as_list
from reticent.membership.predictions import audit_predictions
from reticent.membership.report.audit import describe
from reticent.membership.study import Study, read_study
from reticent.membership.training import ReferenceModels, draw_references
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.tables.options import Names, ReadOptions


@verb(AuditOptions)
def audit(
    table: Any,
    *,
    target: str,
    model: Any = None,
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
    """Measure whether someone could tell which rows a classifier was trained on.

    `model` may also be a scikit-learn classifier, which is never changed, or a list of models. Predictions may be
    arrays. The report is written whether `max_leak` is met or not.

    >>> reticent.audit("pupils.csv", target="result", model="naive-bayes", max_leak=0.3, seed=0).ok
    True

    Raises:
        InputError: A table, a model or an option can't be used.
    """
    options = AuditOptions.checked(locals())
    models, rng = model_list(options.model), generator(options.seed)
    answers = [options.predictions, options.test_predictions, *as_list(options.reference_predictions)]
    where = destination(None, options.report, options.overwrite, [options.table, options.test, *answers, *models])
    with connected(options.scheduler, options.jobs) as cluster_warnings, without_warnings():
        study = read_study(options)
        split, warnings = study.split(rng), [*cluster_warnings, *study.warnings]
        if options.predictions is not None:
            found = [audit_predictions(options, study, split)]
        else:
            halves, model_seed = draw_references(study, split, options, rng), int(rng.integers(2**31))
            recipes = _recipes(models, study, model_seed, warnings)
            found = [each for recipe in recipes for each in _measured(recipe, halves, options.obfuscate, model_seed)]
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
        models = [name for name in NAMED if name != "xgboost" or find_spec("xgboost")]
        if "xgboost" not in models:
            warnings.append(Message("xgboost_skipped"))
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


def _measured(recipe: Recipe, references: ReferenceModels, method: str | None, seed: int) -> list[Footprint]:
    plain = references.measure(recipe)
    if method is None:
        return [plain]
    hidden = references.measure(encoded(recipe, method, seed))
    hidden.extra = {"obfuscates": plain.name, "vulnerability_change": None, "tradeoff": None}
    if (before := plain.performance.vulnerability) and (after := hidden.performance.vulnerability):
        hidden.extra |= {
            "vulnerability_change": (before.value - after.value) / before.value,
            "tradeoff": before.value / after.value * hidden.performance.test_score / plain.performance.test_score,
        }
    return [plain, hidden]
