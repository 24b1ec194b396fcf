"""The clusterings that an analyst would run, and how far two of them agree. Large tables are fitted on a sample."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import ThreadpoolController

from reticent.core.arrays import Floats, Ints
from reticent.core.parallel import in_threads

T = TypeVar("T")
R = TypeVar("R")

SAMPLES = {"k-means": 6_000, "ward": 2_000, "centroid": 3_000}
_CHUNK, _WORK = 8192, 20_000_000


@dataclass(frozen=True)
class FeatureMatrix:
    """Standardised columns, with their means in the gaps, and each one's spread as a share of the largest."""

    points: Floats
    spreads: Floats

    @classmethod
    def of(cls, columns: Iterable[Floats], rows: int, count: int) -> "FeatureMatrix":
        """From columns with NaN for a gap. Even values near the largest float don't overflow."""
        points, sizes = np.zeros((rows, count), order="F"), np.full(count, -np.inf)
        for place, values in enumerate(columns):
            known = ~np.isnan(values)
            if known.any() and values[known].min() < values[known].max():
                largest = np.abs(values[known]).max()
                points[known, place] = (scaled := values[known] / largest) - scaled.mean()
                if spread := points[:, place].std():
                    points[:, place] /= spread
                    sizes[place] = np.log(largest) + np.log(spread)
        return cls(points, np.exp(sizes - sizes.max()) if np.isfinite(sizes).any() else np.zeros(count))

    def __len__(self) -> int:
        return len(self.points)

    def rows(self, rows: Ints) -> "FeatureMatrix":
        return FeatureMatrix(self.points[rows], self.spreads)

    def columns(self, columns: Ints) -> "FeatureMatrix":
        return FeatureMatrix(self.points[:, columns], self.spreads[columns] / (self.spreads[columns].max() or 1))

    @property
    def varied(self) -> Ints:
        return np.flatnonzero(self.points.any(axis=0))

    def correlations(self) -> Floats:
        """Their sizes, between the `varied` columns."""
        varied = self.varied
        return np.abs((self.points.T @ self.points)[np.ix_(varied, varied)]) / len(self)

    def weights(self, view: str) -> Floats:
        if view == "standardised":
            return np.ones_like(self.spreads)
        weights = self.spreads.copy()
        if view == "dropped" and len(varied := self.varied) > 1:
            weights[varied[self.correlations().sum(axis=0).argmin()]] = 0
        return weights / (weights.max() or 1)


@dataclass(frozen=True)
class Analysis:
    method: str
    view: str = "released"
    is_thorough: bool = False  # with more starts of k-means, so that luck in those counts for little

    @property
    def name(self) -> str:
        how = {"released": "as released", "standardised": "standardised", "dropped": "least correlated column dropped"}
        return f"{self.method.replace('ward', 'Ward').replace('centroid', 'centroid linkage')}, {how[self.view]}"

    def labels(self, matrix: FeatureMatrix, clusters: int, seed: int) -> Ints:
        weights, rows = matrix.weights(self.view), sample_of(len(matrix), SAMPLES[self.method], seed)
        sample = np.ascontiguousarray(matrix.points[rows] * weights)
        if self.method == "k-means":
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # too few different rows
                starts = max(10, min(12 * clusters, _WORK // (sample.size * clusters))) if self.is_thorough else 10
                found = KMeans(min(clusters, len(rows)), n_init=starts, random_state=seed).fit_predict(sample)
        else:
            found = cut(linkage(sample, self.method), clusters)
        found = np.unique(found, return_inverse=True)[1]
        if len(rows) == len(matrix):
            return found
        centres = np.stack([sample[found == label].mean(axis=0) for label in range(found.max() + 1)])
        pulls, sizes = (centres * weights).T, (centres**2).sum(axis=1) / 2
        chunks = (matrix.points[start : start + _CHUNK] for start in range(0, len(matrix), _CHUNK))
        labels = np.concatenate([(sizes - chunk @ pulls).argmin(axis=1) for chunk in chunks])
        labels[rows] = found
        return labels


ROUTINE = [Analysis(method, view) for method in ("k-means", "ward") for view in ("released", "standardised", "dropped")]
PARTNER = [Analysis("k-means", view, is_thorough=True) for view in ("released", "standardised")]
K_MEANS, CENTROID = ROUTINE[0], Analysis("centroid")


def each_on_a_thread(work: Callable[[T], R], pieces: Iterable[T]) -> list[R]:
    """For small fits, which gain nothing from threads of their own."""
    controller = _thread_pools()

    def alone(piece: T) -> R:
        with controller.limit(limits=1, user_api="openmp"):
            return work(piece)

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the threads share these filters
        return in_threads(alone, pieces, None)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def k_means_from(labels: Ints, matrix: FeatureMatrix, view: str) -> Ints:
    """Where k-means ends if it starts from these clusters."""
    points = np.ascontiguousarray(matrix.points * matrix.weights(view))
    centres = np.stack([points[labels == label].mean(axis=0) for label in np.unique(labels)])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.asarray(KMeans(len(centres), init=centres).fit_predict(points), np.int64)


def sample_of(rows: int, most: int, seed: int) -> Ints:
    return np.arange(rows) if rows <= most else np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def cut(merges: Floats, clusters: int) -> Ints:
    """The clusters before the last merges. A cut by height would fail where centroid linkage merges downwards."""
    count = len(merges) + 1
    roots = np.arange(2 * count - 1)
    for step in range(count - clusters - 1, -1, -1):
        roots[merges[step, :2].astype(int)] = roots[count + step]
    return roots[:count]


def ari(first: Ints, second: Ints) -> float:
    """The adjusted Rand index: 1 for the same clusters, and about 0 for unrelated ones."""
    counts = contingency(first, second).astype(np.float64)
    both, one, other, every = (
        (sizes * (sizes - 1)).sum() for sizes in (counts, counts.sum(1), counts.sum(0), counts.sum())
    )
    if both == one == other:
        return 1.0
    by_chance = one * other / every
    return float((both - by_chance) / ((one + other) / 2 - by_chance))


def contingency(first: Ints, second: Ints) -> Ints:
    width = int(second.max()) + 1
    return np.bincount(first * width + second, minlength=(int(first.max()) + 1) * width).reshape(-1, width)


def matched(first: Ints, second: Ints) -> Ints:
    """The second clustering, with each cluster numbered as its best match in the first."""
    return np.asarray(np.argsort(linear_sum_assignment(_square(first, second), maximize=True)[1])[second])


def _square(first: Ints, second: Ints) -> Ints:
    counts = contingency(first, second)
    return np.pad(counts, [(0, max(counts.shape) - length) for length in counts.shape])


def overlap(first: Ints, second: Ints) -> Ints:
    """The rows that each pair of clusters shares, with the best matching on the diagonal."""
    return _square(first, matched(first, second))


def rate_of_change(first: Ints, second: Ints) -> float:
    """The paper's RC, as a share: the rows that leave their cluster under the best matching."""
    return (len(first) - int(overlap(first, second).trace())) / len(first)
