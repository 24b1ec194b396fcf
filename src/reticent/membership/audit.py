"""The verb `audit`."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Unpack

from reticent.core import progress
from reticent.core.cluster import connected
from reticent.core.errors import InputError, need_choice, need_share, need_whole
from reticent.core.files import PathLike
from reticent.core.randomness import generator
from reticent.learners.named import NAMED, model_list
from reticent.learners.recipes import Recipe, without_warnings
from reticent.membership.choosing import encoded, files_among, recipe_for
from reticent.membership.comparison import differences, doubt_on_split
from reticent.membership.encoders import METHODS
from reticent.membership.footprint import Footprint
from reticent.membership.predictions import audit_predictions
from reticent.membership.report.audit import describe
from reticent.membership.study import Study, read_study
from reticent.membership.training import Bench, bench, need_references
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.tables.options import Names, ReadOptions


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

    Args:
        table: A path, or a Polars or pandas frame. With `test`, these are exactly the training rows.
        target: The column that the model predicts.
        model: A name such as "random-forest", a skops file or a scikit-learn classifier, or a list of them. The default
            is all eight names. A fitted model needs `test`, and is never changed.
        test: Rows that the model never saw. Without it, `table` is split four to one.
        predictions: In place of `model`: its probabilities for the rows of `table`, as a path, frame or array.
        test_predictions: The same for the rows of `test`.
        reference_predictions: The same for each reference model, over `table` and then `test`, with a column `member`.
        obfuscate: "hamming" or "lsh", to measure each model on encoded rows as well.
        max_leak: The result is not `ok` if a leak's interval reaches above this share, or a leak can't be measured.
        references: The number of reference models, which is even. The default is 8, or 48 for a single decision
            tree. With 0, only the weak loss test runs.
        person: The column that tells whose row it is. A person's rows stay on one side of every split.
        drop: Columns that are no features.
        keep: Columns that are features although they look identifying.
        report: The HTML report to write, whether `max_leak` is met or not.
        seed: Makes the result repeatable, whatever `jobs` is.
        jobs: How many models are trained at once. The default is one a core.
        scheduler: "local", a Dask scheduler's address, or a Dask client, to train on its workers.
        overwrite: Whether `report` may replace an existing file.
        quiet: Print nothing on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: A table, a model or an option can't be used.
    """
    if obfuscate is not None:
        need_choice("--obfuscate", obfuscate, METHODS)
    if max_leak is not None:
        need_share("--max-leak", max_leak)
    if jobs is not None:
        need_whole("--jobs", jobs, 1)
    need_references(references)
    models, rng = model_list(model), generator(seed)
    others = reference_predictions if isinstance(reference_predictions, list | tuple) else [reference_predictions]
    answers = [predictions, test_predictions, *(given for given in others if given is not None)]
    if by_predictions := any(given is not None for given in answers):
        _need_predictions_alone(predictions, test_predictions, test, models, obfuscate)
    where = destination(None, report, overwrite, [table, test, *files_among(models), *answers])
    with progress.quiet_if(quiet), connected(scheduler, jobs) as on_the_wire, without_warnings():
        study = read_study(table, test, target, person, drop, keep, reading)
        split, warnings = study.split(rng), [*on_the_wire, *study.warnings]
        if by_predictions:
            found = [audit_predictions(predictions, test_predictions, answers[2:], study, split)]
        else:
            place, model_seed = bench(study, split, references, rng, jobs), int(rng.integers(2**31))
            recipes = _recipes(models, study, model_seed, warnings)
            found = [each for recipe in recipes for each in _measured(recipe, place, obfuscate, model_seed)]
        if study.has_test_table:
            warnings += differences(study, split.members)
        if doubt := doubt_on_split(study, split.members):
            found = [replace(each, doubt=doubt) for each in found]
        findings = describe(study, split, found, None if max_leak is None else float(max_leak), warnings)
        where.write(findings)
    return Result(findings, where.inputs)


def _need_predictions_alone(training: Any, unseen: Any, test: Any, models: list[Any], obfuscate: str | None) -> None:
    if training is None or unseen is None or test is None:
        raise InputError(
            "An audit of predictions needs --predictions for the training table, --test with rows that the model "
            "never saw, and --test-predictions for those."
        )
    if models or obfuscate:
        raise InputError("--predictions stands in for the model, so it can't go with --model or --obfuscate.")


def _recipes(models: list[Any], study: Study, seed: int, warnings: list[str]) -> list[Recipe]:
    if not models:
        models = [name for name in NAMED if name != "xgboost" or find_spec("xgboost")]
        if "xgboost" not in models:
            warnings.append('xgboost was skipped. To include it, run in a clone of Reticent: pip install ".[models]"')
    recipes: list[Recipe] = []
    for model in models:
        recipe = recipe_for(model, study, seed)
        if recipe.fitted is not None and not study.has_test_table:
            raise InputError(
                f"{recipe.name} is already fitted. Give its exact training rows as the table, and rows that it never "
                "saw in --test. To audit its settings on a fresh split instead, pass an unfitted copy."
            )
        if twins := sum(other.name.partition(" #")[0] == recipe.name for other in recipes):
            recipe = replace(recipe, name=f"{recipe.name} #{twins + 1}")
        recipes.append(recipe)
        warnings += recipe.notes
    return recipes


def _measured(recipe: Recipe, place: Bench, method: str | None, seed: int) -> list[Footprint]:
    plain = place.measure(recipe)
    if method is None:
        return [plain]
    hidden = place.measure(encoded(recipe, method, seed))
    hidden.extra = {"obfuscates": plain.name, "vulnerability_change": None, "tradeoff": None}
    if (before := plain.performance.vulnerability) and (after := hidden.performance.vulnerability):
        hidden.extra |= {
            "vulnerability_change": (before.value - after.value) / before.value,
            "tradeoff": before.value / after.value * hidden.performance.test_score / plain.performance.test_score,
        }
    return [plain, hidden]
