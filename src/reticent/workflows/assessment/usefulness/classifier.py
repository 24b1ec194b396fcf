"""How well gradient boosting tells decoded rows of the release from real ones. An AUC of 0.5 means not at all."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from reticent.core import progress
from reticent.core.arrays import Ints
from reticent.learners.recipes import one_thread
from reticent.membership.rates import Estimate, rates_of
from reticent.people.measures.exposure import combine
from reticent.workflows.assessment.comparison import Comparison
from reticent.workflows.assessment.tabulation import Tabulated
from reticent.workflows.assessment.usefulness.weights import Weights

_LEAST_ROWS, _MOST_ROWS, _MOST_COLUMNS = 50, 20_000, 100


def classifier_auc(
    comparison: Comparison, columns: Sequence[Tabulated], weights: Weights, rng: np.random.Generator
) -> Estimate | None:
    """It is trained on half of the rows and tested on the others. None for a table that is too small."""
    if min(comparison.rows, len(comparison.released)) < _LEAST_ROWS or not columns:
        return None
    progress.current().step("Telling released rows from real ones")
    real, released = (_sample(own, weights.column is not None, rng) for own in (weights.original, weights.released))
    features = [np.append(c.feature(real), c.released_feature(released)) for c in columns[:_MOST_COLUMNS]]
    is_released = np.arange(len(features[0])) >= len(real)
    # A row and its twin stay on one side. Or else the model would learn each test row under the opposite label.
    twins = combine(features)
    if comparison.alignment and comparison.alignment.sources.min() >= 0:
        twins = np.append(real, comparison.alignment.sources[released])
    if twins.max() < _LEAST_ROWS:  # a few kinds of row, of which the model must see all
        twins = np.arange(len(twins))
    is_test = (rng.random(twins.max() + 1) < 0.5)[twins]
    if len(set(zip(is_test.tolist(), is_released.tolist(), strict=True))) < 4:
        return None
    model = HistGradientBoostingClassifier(
        learning_rate=0.3, max_iter=30, max_leaf_nodes=16, early_stopping=False, random_state=0
    )
    matrix = np.column_stack(features)
    with one_thread():
        scores = model.fit(matrix[~is_test], is_released[~is_test]).decision_function(matrix[is_test])
    found = rates_of(scores, is_released[is_test], np.arange(len(scores))).auc
    return Estimate(*(max(figure, 0.5) for figure in (found.value, found.low, found.high)))


def _sample(weights: np.ndarray, is_weighted: bool, rng: np.random.Generator) -> Ints:
    if is_weighted:
        return rng.choice(len(weights), min(len(weights), _MOST_ROWS), p=weights)
    return rng.permutation(len(weights))[:_MOST_ROWS]
