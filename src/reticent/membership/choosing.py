"""From what the user gave as `model` to a recipe."""

from dataclasses import replace
from typing import Any

from reticent.core import InputError
from reticent.learners.inspection import with_last_step
from reticent.learners.model_files import name_and_model
from reticent.learners.named import NAMED
from reticent.learners.own_models import own_recipe
from reticent.learners.recipes import Recipe, named_recipe
from reticent.membership.encoders import encoder_for
from reticent.membership.study import Study


def recipe_for(model: Any, study: Study, seed: int) -> Recipe:
    if isinstance(model, str) and model in NAMED:
        return named_recipe(model, study.table, study.features, study.target, seed)
    if isinstance(model, type):
        raise InputError("model_is_a_class", name=model.__name__)
    return own_recipe(*name_and_model(model), study.table, study.features, study.target, seed)


def encoded(recipe: Recipe, method: str, seed: int) -> Recipe:
    """The same model, trained on encoded rows and asked about encoded rows."""
    if recipe.template is None:
        raise InputError("obfuscation_needs_retraining", model=recipe.name)
    encoder = encoder_for(method, None, seed)
    template = with_last_step(recipe.template, lambda last: [("obfuscation", encoder), ("model", last)])
    return replace(recipe, name=f"{recipe.name}+{method}", template=template, fitted=None, notes=())
