"""The search of the trie, against a look at every released row."""

import math
import re

import numpy as np
import pytest

import reticent
from reticent.tables.files import read_table
from reticent.workflows.assessment.comparison import ComparisonRoles, compare
from reticent.workflows.assessment.risks.matching import Matcher

QUASI = ["age", "job", "town"]


def fit(cell, value, everyone):
    """A cell's distance from a value, and its weight."""
    if isinstance(value, str):
        inside = np.isin(everyone, re.findall(r"\w+", cell))
        if value not in everyone[inside]:
            return 1, -2
        is_named = cell.startswith("{")
    else:
        low, *_, high = [*map(int, re.findall(r"\d+", cell))] * 2
        inside, is_named = (low <= everyone) & (everyone <= high), cell.startswith("[") and value in (low, high)
        if not low <= value <= high:
            between = ((value < everyone) & (everyone < low)) | ((high < everyone) & (everyone < value))
            distance = between.mean() + (everyone == value).mean() / 2
            return distance, max(-0.3 - 8 * distance, -4)
    return 0, max(-math.log(inside.mean()), math.log(0.2 / (everyone == value).mean()) if is_named else -1)


@pytest.mark.parametrize("form", ["ranges", "typical"])
def test_the_best_class_is_found(original, holdout, form):
    original, holdout = original[QUASI][:150], holdout[QUASI][:40]
    released = reticent.anonymize(original, quasi=QUASI, k=3, publish=form, effort="fast", seed=1).table
    tables = [read_table(frame, {}) for frame in (original, released, holdout)]
    matcher = Matcher(compare(*tables[:2], ComparisonRoles(quasi=QUASI), tables[2]).quasi)
    is_passed = [sorted(released[name].astype(str)) == sorted(original[name].astype(str)) for name in QUASI]
    rows, classes = np.arange(120, 190), list(released.astype(str).drop_duplicates().itertuples(index=False))
    everyone = [np.append(original[name].to_numpy(), holdout[name].to_numpy()) for name in QUASI]
    (nearest, _), (likeliest, _) = matcher.best(rows, by_weight=False), matcher.best(rows, by_weight=True)
    near_weights, best_weights = matcher.weights(rows, nearest), matcher.weights(rows, likeliest)
    for place, row in enumerate(rows):
        fits = np.array(
            [[fit(cell, own[row], own) for cell, own in zip(cells, everyone, strict=True)] for cells in classes]
        )
        fits[:, :, 1] -= 5 * (fits[:, :, 0] > 0) * is_passed
        sums = fits.sum(axis=1)
        distance, weight = min(sums, key=lambda pair: (round(pair[0], 9), -pair[1]))
        assert (nearest.distances[place], near_weights[place]) == pytest.approx((distance, weight))
        assert best_weights[place] == pytest.approx(max(weight for _, weight in sums))
