"""Draw the classes of a rule's rows again, from models that were trained on the rows outside it.

No feature changes, so the data keeps its shape. Rows that another rule explains keep their class.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import bdtr, logit

from reticent.core.arrays import Floats, Ints
from reticent.hiding.scores.models import TITLES, FeatureEncoding, side_by_side, trained, weighted_sample
from reticent.hiding.sensitive import SensitiveRule
from reticent.learners.dataset import Dataset

# For each attempt: the chance of so few rows of the class by luck alone, where the count is pressed down.
_TAILS = (0.08, 0.08, 0.04, 0.02, 0.02)
_PROMINENT = 0.3  # of a rule's rows, in a model's top fifth
_SURE = 0.9
_MOST_ASKED = 50_000


def redrawn_classes(
    data: Dataset, secrets: Sequence[SensitiveRule], encode: FeatureEncoding, rng: np.random.Generator
) -> Iterator[Ints]:
    """The classes of all rows. The first draw is the mildest, and the others are for when it fails."""
    is_inside = np.any([secret.rows for secret in secrets], axis=0)
    inside, (sample, weights) = np.flatnonzero(is_inside), weighted_sample([is_inside], rng)
    outside, weights, seed = sample[~is_inside[sample]], weights[~is_inside[sample]], int(rng.integers(2**31))
    rows, asked = encode(data.values[:, outside]), np.concatenate([inside, outside])

    def beliefs_of(name: str) -> Floats:
        model = trained(name, rows, data.labels[outside], weights, len(data.classes), seed)
        parts = np.array_split(asked, -(-len(asked) // _MOST_ASKED))
        return np.vstack([model(encode(data.values[:, part])) for part in parts])

    beliefs = np.array(side_by_side(beliefs_of, TITLES, "Learning from the rows outside the rules"))
    own, others = beliefs[:, : len(inside)], beliefs[:, len(inside) :]
    for attempt, tail in enumerate(_TAILS):
        labels = data.labels.copy()
        for secret in secrets:
            scores = own[:, secret.rows[inside], secret.label]
            if scores.mean(axis=1).min() >= _SURE:  # the other rows imply it, and an edit would only mark its place
                continue
            count = round(np.median(scores.sum(axis=1)))
            if len(outside) and (attempt or _is_prominent(scores, others[:, :, secret.label])):
                share = np.average(data.labels[outside] == secret.label, weights=weights)
                explained = int((scores[1] >= _SURE).sum()) if attempt < 2 else 0
                count = min(count, max(_fewest_plausible(scores, share, tail), explained))
            _keep_only(count, secret, own[:, secret.rows[inside]], labels, rng)
        yield labels


def _is_prominent(scores: Floats, others: Floats) -> bool:
    """A typed rule is seldom quite the true one. The rest lies just outside it, and lifts the scores inside."""
    return bool(((scores > np.quantile(others, 0.8, axis=1, keepdims=True)).mean(axis=1) > _PROMINENT).any())


def _fewest_plausible(scores: Floats, share: float, tail: float) -> int:
    """The fewest rows of the class that would surprise nobody who knows its share, or has one of the models."""
    size, means = scores.shape[1], scores.mean(axis=1)
    expected = max(means.min(), min(share, means.mean()))
    return int(np.searchsorted(bdtr(np.arange(size + 1), size, min(expected, 1.0)), tail))


def _keep_only(count: int, secret: SensitiveRule, beliefs: Floats, labels: Ints, rng: np.random.Generator) -> None:
    """Noise on the log odds makes this a draw from the two tree models, given the count."""
    rows, likely = np.flatnonzero(secret.rows), beliefs[:2].clip(1e-4, 1 - 1e-4)
    keys = logit(likely[:, :, secret.label]).mean(axis=0) + rng.logistic(size=len(rows))
    keys[beliefs[1, :, secret.label] >= _SURE] += 100
    holders = np.flatnonzero(labels[rows] == secret.label)
    losers = holders[np.argsort(-keys[holders])[count:]]
    choices = np.log(likely[:, losers].mean(axis=0)) + rng.gumbel(size=(len(losers), beliefs.shape[2]))
    choices[:, np.bincount(labels, minlength=beliefs.shape[2]) == 0] = -np.inf
    choices[:, secret.label] = -1e9
    labels[rows[losers]] = choices.argmax(axis=1)
