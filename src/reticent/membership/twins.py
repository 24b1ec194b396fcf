"""Whether the references are trained as a fitted model was. If so, a twin trained on its very rows answers as it does.

Training has its luck, so the twin may differ from the model by as much as twins differ among themselves.
"""

from itertools import combinations
from typing import Any

import numpy as np

from reticent.core import Message
from reticent.core.arrays import Floats, Ints
from reticent.learners.inspection import with_settings
from reticent.learners.recipes import Recipe, blaming, taken
from reticent.membership.answers import ask

_MOST_TWINS, _MOST_ASKED = 4, 5000
_ROOM = 1.5  # times the largest difference between twins
_NEGLIGIBLE = 0.005  # in probability, or in standard deviations of the target
_LEFT_OUT = 0.01  # of the rows, so that even a training without chance varies a little


def doubt_on_recipe(recipe: Recipe, training: Ints) -> Message | None:
    if recipe.template is None:
        return recipe.notes[-1]
    rng = np.random.default_rng(0)
    asked = rng.permutation(training)[:_MOST_ASKED]
    unit = 2 if recipe.target.values is None else recipe.target.values.std()

    def answers(model: Any) -> Floats:
        return np.asarray(ask(model, taken(recipe.rows, asked), recipe, asked)[0] / unit)

    with blaming(Message("training_twin_failed", model=recipe.name)):
        own, twins = answers(recipe.fitted), []
        for number in range(_MOST_TWINS):
            rows = rng.permutation(training)[int(_LEFT_OUT * len(training)) :] if number else training
            twins.append(answers(recipe.trained(_twin(recipe.template, number), rows)))
            usual = max((_distance(*pair) for pair in combinations(twins, 2)), default=0.0)
            if (nearest := min(_distance(own, twin) for twin in twins)) <= _ROOM * usual + _NEGLIGIBLE:
                return None
    return Message("recipe_not_recovered", model=recipe.name, difference=nearest, usual=usual)


def _twin(template: Any, number: int) -> Any:
    """The first keeps the model's own seed."""
    return with_settings(
        template,
        lambda part: {"random_state": number} if number and "random_state" in part.get_params(deep=False) else {},
    )


def _distance(one: Floats, other: Floats) -> float:
    return float(abs(one - other).sum(axis=1).mean())
