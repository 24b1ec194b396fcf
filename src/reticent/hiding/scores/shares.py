"""Give each class its share back, by relabelling rows outside the rules that could well have had that class."""

from collections.abc import Sequence

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.hiding.scores.models import FeatureEncoding, side_by_side, trained, weighted_sample
from reticent.hiding.sensitive import SensitiveRule, meeting
from reticent.learners.dataset import Dataset

_MOST_CANDIDATES = 200_000


def with_counts_of(
    original: Dataset,
    edited: Dataset,
    secrets: Sequence[SensitiveRule],
    encode: FeatureEncoding,
    rng: np.random.Generator,
) -> Ints:
    """The edited rows' classes, as often each as in the original, if there are enough rows outside the rules."""
    labels, classes = edited.labels.copy(), len(original.classes)
    surplus = np.bincount(labels, minlength=classes) - np.bincount(original.labels, minlength=classes)
    is_inside = np.any([meeting(s.rule.conditions, edited.features, edited.values) for s in secrets], axis=0)
    candidates = rng.permutation(np.flatnonzero(~is_inside & (surplus[labels] > 0)))[:_MOST_CANDIDATES]
    if not len(candidates):
        return labels
    (sample, weights), seed = weighted_sample([is_inside], rng), int(rng.integers(2**31))
    halves = rng.integers(2, size=len(labels))

    def beliefs_of(half: int) -> Floats:
        """A forest is sure of its own rows, so each half is asked about the other."""
        rows = halves[sample] != half
        training = encode(edited.values[:, sample[rows]]), labels[sample[rows]], weights[rows]
        asked = encode(edited.values[:, candidates[halves[candidates] == half]])
        return trained("random-forest", *training, classes, seed)(asked)

    beliefs = np.empty((len(candidates), classes))
    for half, answers in enumerate(side_by_side(beliefs_of, (0, 1), "Keeping the classes' shares")):
        beliefs[halves[candidates] == half] = answers
    for label in np.flatnonzero(surplus < 0):
        keys = 2 * np.log(beliefs[:, label] + 1e-4) + rng.gumbel(size=len(candidates))
        for row in candidates[np.argsort(-keys)]:
            if surplus[label] == 0:
                break
            if surplus[labels[row]] > 0:
                surplus[labels[row]] -= 1
                surplus[label] += 1
                labels[row] = label
    return labels
