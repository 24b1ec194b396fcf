"""Take the user's own model, fitted or not, and find out how it wants its rows and labels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, clone, is_classifier

from reticent.core import InputError, Message, quoted
from reticent.core.arrays import Ints
from reticent.learners.categories import as_the_model_knows_them, behind_known_categories
from reticent.learners.features import column_specs, value_frame
from reticent.learners.inspection import is_fitted, is_xgboost, last_step, parts, with_last_step, with_settings
from reticent.learners.labels import AnyLabels
from reticent.learners.named import on_raw_rows
from reticent.learners.plain_frames import plain_frame, with_categories
from reticent.learners.recipes import Recipe, blaming, seeded, taken
from reticent.learners.target import Target
from reticent.tables.table import Table

_INTERPRETABILITY = {
    "high": ("linear_model", "naive_bayes", "discriminant_analysis", "tree", "dummy"),
    "medium": ("neighbors", "ensemble._weight_boosting"),
}
_FOR_UNKNOWN_VALUES: dict[str, dict[str, Any]] = {
    "OneHotEncoder": {"handle_unknown": "ignore"},
    "OrdinalEncoder": {"handle_unknown": "use_encoded_value", "unknown_value": -1},
}


def own_recipe(name: str, model: Any, table: Table, features: Sequence[str], target: Target, seed: int) -> Recipe:
    if not isinstance(model, BaseEstimator) or not is_classifier(model):
        raise InputError("not_a_classifier", name=name)
    with blaming(Message("model_not_clonable", name=name)):
        template = seeded(_refittable(model), seed)
    level = _interpretability(template)
    recipe = Recipe(name, template, rows=None, columns=features, labels=target.labels, interpretability=level)
    return _fitted(recipe, model, table, target) if is_fitted(model) else _unfitted(recipe, table, target)


def _unfitted(recipe: Recipe, table: Table, target: Target) -> Recipe:
    frame, sample = plain_frame(table, recipe.columns), _sample(table, recipe.columns, target)
    with_steps = replace(
        recipe,
        template=on_raw_rows(recipe.template, column_specs(table, recipe.columns), scale=False),
        rows=value_frame(table, recipe.columns),
        notes=[Message("rows_encoded_for_model", name=recipe.name)],
    )
    return _first_that_works(
        [_on(recipe, frame), _on(recipe, with_categories(frame)), with_steps],
        lambda choice: _try_training(choice, sample, target),
        Message("model_fails_on_table", name=recipe.name, table=table.origin.name),
    )


def _fitted(recipe: Recipe, model: Any, table: Table, target: Target) -> Recipe:
    columns, other_columns = recipe.columns, Message("model_has_other_columns", name=recipe.name)
    if (wanted := getattr(model, "feature_names_in_", None)) is not None:
        columns = [table.find(other_columns, str(name)) for name in wanted]
    elif reader := next((part for part in parts(model).values() if type(part).__name__ == "RowEncoder"), None):
        columns = [table.find(other_columns, c["name"]) for c in reader.columns]
    elif (width := getattr(model, "n_features_in_", len(columns))) != len(columns):
        raise InputError("model_has_other_width", name=recipe.name, trained=width, found=len(columns))
    frame, sample = plain_frame(table, columns), _sample(table, columns, target)
    if wanted is not None and hasattr(frame, "iloc"):
        frame.columns = wanted
    labels, notes = _labels(recipe.name, model, target)
    recipe = replace(recipe, fitted=model, columns=columns, labels=labels, notes=notes)
    forms = as_the_model_knows_them(model, frame), with_categories(frame), frame.to_numpy()
    recipe = _first_that_works(
        [_on(recipe, rows) for rows in forms],
        lambda choice: model.predict(taken(choice.rows, sample)),
        Message("model_rejects_rows", name=recipe.name),
    )
    try:
        if any(is_classifier(part) and is_fitted(part) for part in parts(clone(model)).values()):
            raise InputError("model_is_frozen")
        with blaming("Training failed"):
            _try_training(recipe, sample, target)
    except InputError as error:
        note = Message("model_not_retrainable", name=recipe.name, cause=error.message)
        return replace(recipe, template=None, notes=[*notes, note])
    return recipe


def _on(recipe: Recipe, rows: Any) -> Recipe:
    return replace(recipe, rows=rows, template=behind_known_categories(recipe.template, rows))


def _first_that_works(choices: list[Recipe], attempt: Callable[[Recipe], object], failure: Message) -> Recipe:
    """If none does, the first one's reason is the one that the user can act on."""
    errors = []
    for choice in choices:
        try:
            with blaming(failure):
                attempt(choice)
            return choice
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _try_training(recipe: Recipe, sample: Ints, target: Target) -> None:
    rows = taken(recipe.rows, sample)
    clone(recipe.template).fit(rows, recipe.labels[target.codes[sample]]).predict(rows)


def _sample(table: Table, columns: Sequence[str], target: Target) -> Ints:
    """A few hundred rows, among them some of every class and a gap from each column that has one."""
    spread = np.linspace(0, len(table) - 1, 400).astype(np.int64)
    of_classes = [np.flatnonzero(target.codes == code)[:20] for code in range(len(target.classes))]
    with_gaps = [np.flatnonzero(table.column(name).codes < 0)[:1] for name in columns]
    return np.unique(np.concatenate([spread, *of_classes, *with_gaps]))


def _labels(name: str, model: Any, target: Target) -> tuple[NDArray[Any], list[Message]]:
    """What the fitted model calls each of the table's classes."""
    own, classes = np.asarray(model.classes_), target.classes
    places, codes = target.places(own.tolist()) or [], list(range(len(classes)))
    if set(places) >= set(codes):
        return own[[places.index(code) for code in codes]], []
    if own.tolist() == codes:
        order = np.argsort(np.argsort(target.labels, kind="stable"))
        meaning = ", ".join(f"{number} for {quoted(label)}" for number, label in enumerate(np.sort(target.labels)[:6]))
        return order, [Message("model_numbers_its_classes", name=name, meaning=meaning)]
    raise InputError("model_has_other_classes", name=name, known=own.tolist(), column=target.name, classes=classes)


def _refittable(model: Any) -> Any:
    """An unfitted copy that `fit(rows, labels)` trains on any subset, silently and on one core."""
    copy = with_settings(_as_trained(model), _for_subsets)
    inner = [last_step(copy), *parts(last_step(copy)).values()]
    if isinstance(inner[0], AnyLabels) or not any(map(is_xgboost, inner)):
        return copy
    return with_last_step(copy, lambda last: [("model", AnyLabels(last))])


def _as_trained(model: Any) -> Any:
    """With the settings that a search or early stopping arrived at."""
    if hasattr(model, "best_estimator_"):
        return _as_trained(model.best_estimator_)
    if last_step(model) is not model:
        return with_last_step(model, lambda last: [("model", _as_trained(last))])
    if is_xgboost(model) and is_fitted(model) and hasattr(model, "best_iteration"):
        return clone(model).set_params(n_estimators=model.best_iteration + 1)
    return model


def _for_subsets(part: Any) -> dict[str, Any]:
    settings, kind = part.get_params(deep=False), type(part).__name__
    chosen: dict[str, Any] = {"n_jobs": 1} if settings.get("n_jobs") not in (None, 1) else {}
    if (settings.get("verbose") or 0) > 0:  # for LightGBM, -1 is silence
        chosen["verbose"] = type(settings["verbose"])(0)
    if is_xgboost(part):  # its early stopping needs rows of its own
        chosen |= {"early_stopping_rounds": None, "callbacks": None}
    if settings.get("handle_unknown") == "error":  # a subset lacks some rare values
        chosen |= _FOR_UNKNOWN_VALUES.get(kind, {})
    return chosen


def _interpretability(model: Any) -> str:
    last = last_step(model)
    module = type(last.estimator if type(last).__name__ == "OneVsRestClassifier" else last).__module__
    found = (word for word, homes in _INTERPRETABILITY.items() if module.removeprefix("sklearn.").startswith(homes))
    return next(found, "low")
