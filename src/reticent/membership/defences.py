"""The ways to make a model leak less. Each is a series of candidates, from the mildest to the strongest."""

from dataclasses import dataclass, replace
from typing import Any, get_args

from sklearn.base import clone, is_classifier

from reticent.core.arrays import Ints
from reticent.learners.categories import KnownCategories
from reticent.learners.features import LEAST_ROWS
from reticent.learners.inspection import is_xgboost, parts, with_settings
from reticent.learners.recipes import Recipe, taken
from reticent.membership.choosing import encoded
from reticent.membership.microaggregation import microaggregated
from reticent.membership.options import Encoding
from reticent.membership.study import Study
from reticent.membership.training import RowTransform

Settings = dict[str, Any]

_GROUP_SIZES = (3, 5, 10, 25)
_XGBOOST_DEFAULTS = {"max_depth": 6, "min_child_weight": 1, "gamma": 0, "n_estimators": 100, "learning_rate": 0.3}


@dataclass(frozen=True)
class Candidate:
    defence: str
    settings: Settings
    recipe: Recipe
    transform: RowTransform | None = None


def candidate_series(recipe: Recipe, study: Study, seed: int, jobs: int | None) -> list[list[Candidate]]:
    found = []
    for kind, by_defence in {type(part): _stronger_settings(part) for part in parts(recipe.template).values()}.items():
        found += [[_tuned(recipe, kind, name, step) for step in steps] for name, steps in by_defence.items() if steps]
    if _known_categories(recipe) is None:  # the encoders take numbers only
        for method in get_args(Encoding):
            found.append([Candidate("encoding", {"method": method}, encoded(recipe, method, seed))])
    return [*found, [_grouped(recipe, study, size, seed, jobs) for size in _GROUP_SIZES]]


def with_rare_categories_pooled(recipe: Recipe) -> Candidate | None:
    """For a booster that lists its categories: no regularisation takes a rare one off that list."""
    if _known_categories(recipe) is None:
        return None
    return _tuned(recipe, KnownCategories, "rare categories", {"least_rows": LEAST_ROWS})


def _known_categories(recipe: Recipe) -> KnownCategories | None:
    return next((part for part in parts(recipe.template).values() if isinstance(part, KnownCategories)), None)


def _grouped(recipe: Recipe, study: Study, size: int, seed: int, jobs: int | None) -> Candidate:
    def transform(given: Recipe, rows: Ints) -> Any:
        """Rare categories go first: as the mode of a group, one would seem common."""
        if step := _known_categories(given):
            given = replace(given, rows=clone(step).fit(taken(given.rows, rows)).transform(given.rows))
        return microaggregated(study, size, seed, jobs, given, rows)

    named = replace(recipe, name=f"{recipe.name}, groups of {size}")
    return Candidate("microaggregation", {"group_size": size}, named, transform)


def _tuned(recipe: Recipe, kind: type, defence: str, settings: Settings) -> Candidate:
    template = with_settings(recipe.template, lambda part: settings if type(part) is kind else {})
    name = ", ".join([recipe.name, *(f"{key}={value:g}" for key, value in settings.items())])
    return Candidate(defence, settings, replace(recipe, name=name, template=template))


def _stronger_settings(part: Any) -> dict[str, list[Settings]]:
    """The regularisation that this estimator has, as far as it is stronger than what the estimator already uses."""
    if not is_classifier(part):
        return {}
    now = part.get_params(deep=False)
    if is_xgboost(part):
        now = now | {key: value for key, value in _XGBOOST_DEFAULTS.items() if now.get(key) is None}

    def up(key: str, *values: float) -> list[Settings]:
        return [{key: value} for value in values if key in now and (now[key] is None or value > now[key])]

    def down(key: str, *values: float) -> list[Settings]:
        return [{key: value} for value in values if key in now and (now[key] is None or value < now[key])]

    def scaled(key: str, *factors: float) -> list[Settings]:
        old = now.get(key)
        if not isinstance(old, int | float) or not old:
            return []
        is_count = key.startswith(("n_", "max_"))
        values = (max(1, round(old * factor)) if is_count else float(f"{old * factor:.3g}") for factor in factors)
        return [{key: value} for value in dict.fromkeys(values) if value != old]

    is_boosted = "learning_rate" in now and "eta0" not in now
    rounds = "n_estimators" if "n_estimators" in now else "max_iter"
    leaf = "min_leaf" if "min_leaf" in now else "min_samples_leaf"
    settings = {
        "depth": down("max_depth", 16, 12, 10, 8, 7, 6, 5, 4, 3, 2, 1),
        "leaf size": up(leaf, 5, 10, 20, 30, 45, 70, 100, 150, 250, 500),
        "early stopping": scaled(rounds, 0.6, 0.4, 0.25, 0.15, 0.1, 0.05, 0.02) if is_boosted else [],
        "pruning": up("ccp_alpha", 1e-4, 2e-4, 4e-4, 7e-4, 1e-3, 1.5e-3, 2.5e-3, 5e-3, 1e-2),
        "neighbours": scaled("n_neighbors", 2, 4, 8, 14, 24, 40),
        "penalty": scaled("C", 0.3, 0.1, 0.03, 0.01, 1e-3, 1e-4) or scaled("alpha", 3, 10, 100, 1e3, 1e4, 1e5),
    }
    if now.get("bootstrap") and "max_samples" in now and not isinstance(now["max_samples"], int):
        settings["subsampling"] = down("max_samples", 0.5, 0.3, 0.2, 0.1, 0.05, 0.03, 0.015)
    if is_xgboost(part):
        gains = up("gamma", 1, 2, 3, 4, 5, 6.5, 8, 11, 16, 30)
        slowly = {"subsample": min(0.5, now["subsample"] or 1), "learning_rate": round(now["learning_rate"] / 2, 4)}
        settings |= {
            "leaf size": up("min_child_weight", 5, 15, 30, 60, 100, 150, 200, 300, 500),
            "pruning": gains,
            "subsampling": [slowly | gain for gain in gains],
            "penalty": [slowly | {"reg_lambda": max(30, now["reg_lambda"] or 1)} | gain for gain in gains],
        }
    return settings
