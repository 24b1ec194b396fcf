"""The ways to make a model leak less. Each is a series of candidates, from the mildest to the strongest."""

from dataclasses import dataclass, replace
from typing import Any, get_args

from sklearn.base import clone

from reticent.core.arrays import Ints
from reticent.learners.categories import KnownCategories
from reticent.learners.features import LEAST_ROWS
from reticent.learners.inspection import parts, with_settings
from reticent.learners.recipes import Recipe, taken
from reticent.membership.choosing import encoded, takes_encodings
from reticent.membership.microaggregation import microaggregated
from reticent.membership.options import Encoding
from reticent.membership.regularisation import Settings, stronger_settings
from reticent.membership.study import Study
from reticent.membership.training import RowTransform

GROUP_SIZE = "reticent_group_size_"  # marks a model trained on groups, so that an audit trains its references so too
_GROUP_SIZES = (3, 5, 10, 25)


@dataclass(frozen=True)
class Candidate:
    defence: str
    settings: Settings
    recipe: Recipe
    transform: RowTransform | None = None


def candidate_series(recipe: Recipe, study: Study, seed: int, jobs: int | None) -> list[list[Candidate]]:
    found, unit = [], 1.0 if study.target.values is None else float(study.target.values.var())
    for kind, by_defence in {type(p): stronger_settings(p, unit) for p in parts(recipe.template).values()}.items():
        found += [[_tuned(recipe, kind, name, step) for step in steps] for name, steps in by_defence.items() if steps]
    if takes_encodings(recipe):
        for method in get_args(Encoding):
            found.append([Candidate("encoding", {"method": method}, encoded(recipe, method, seed))])
    return [*found, [_grouped(recipe, study, size, seed, jobs) for size in _GROUP_SIZES]]


def combined(first: Candidate, series: list[Candidate]) -> list[Candidate]:
    """`series` was made from the first's recipe."""
    return [
        replace(each, defence=f"{first.defence} and {each.defence}", settings=first.settings | each.settings)
        for each in series
    ]


def with_rare_categories_pooled(recipe: Recipe) -> Candidate | None:
    """For a booster that lists its categories: no regularisation takes a rare one off that list."""
    if _known_categories(recipe) is None:
        return None
    return _tuned(recipe, KnownCategories, "rare categories", {"least_rows": LEAST_ROWS})


def _known_categories(recipe: Recipe) -> KnownCategories | None:
    return next((part for part in parts(recipe.template).values() if isinstance(part, KnownCategories)), None)


def grouping(study: Study, size: int, seed: int, jobs: int | None) -> RowTransform:
    def transform(given: Recipe, rows: Ints) -> Any:
        """Rare categories go first: as the mode of a group, one would seem common."""
        if step := _known_categories(given):
            given = replace(given, rows=clone(step).fit(taken(given.rows, rows)).transform(given.rows))
        return microaggregated(study, size, seed, jobs, given, rows)

    return transform


def _grouped(recipe: Recipe, study: Study, size: int, seed: int, jobs: int | None) -> Candidate:
    named = replace(recipe, name=f"{recipe.name}, groups of {size}")
    return Candidate("microaggregation", {"group_size": size}, named, grouping(study, size, seed, jobs))


def _tuned(recipe: Recipe, kind: type, defence: str, settings: Settings) -> Candidate:
    template = with_settings(recipe.template, lambda part: settings if type(part) is kind else {})
    name = ", ".join([recipe.name, *(f"{key}={value:g}" for key, value in settings.items())])
    return Candidate(defence, settings, replace(recipe, name=name, template=template))
