"""From what the user gave as `model` to a recipe."""

from dataclasses import replace
from typing import Any

from reticent.core import InputError
from reticent.learners.categories import KnownCategories
from reticent.learners.features import RowReader
from reticent.learners.given import opened
from reticent.learners.inspection import parts, with_last_step
from reticent.learners.named import on_raw_rows
from reticent.learners.own_models import own_recipe
from reticent.learners.recipes import Recipe, named_recipe
from reticent.membership.encoders import encoder_for
from reticent.membership.study import Study


def recipe_for(model: Any, study: Study, seed: int) -> Recipe:
    chosen = opened(model)
    if isinstance(chosen, str):
        return named_recipe(chosen, study.table, study.features, study.target, seed)
    return own_recipe(chosen.name, chosen.model, study.table, study.features, study.target, seed)


def takes_encodings(recipe: Recipe) -> bool:
    """The encoders take numbers only, and these steps hand categories on."""
    return not any(isinstance(part, KnownCategories | RowReader) for part in parts(recipe.template).values())


def encoded(recipe: Recipe, method: str, seed: int) -> Recipe:
    """The same model, trained on encoded rows and asked about encoded rows."""
    if recipe.template is None:
        raise InputError("obfuscation_needs_retraining", model=recipe.name)
    if any(isinstance(part, RowReader) for part in parts(recipe.template).values()):
        rows, model = recipe.template[0], recipe.template[-1]
        recipe = replace(recipe, template=on_raw_rows(model, rows.columns, scale=False))
    encoder = encoder_for(method, None, seed)
    template = with_last_step(recipe.template, lambda last: [("obfuscation", encoder), ("model", last)])
    return replace(recipe, name=f"{recipe.name}+{method}", template=template, fitted=None, notes=())
