"""What a recipient would do with a disguised table, in pandas, SciPy and scikit-learn. It shares nothing with us."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits


def blobs(count=120, columns=3, clusters=3, seed=0):
    """Clear clusters in columns called a, b, c and so on. `row` numbers the rows in no telling order."""
    rng = np.random.default_rng(seed)
    centres = np.column_stack([rng.permutation(clusters) for _ in range(columns)]) * 10.0
    points = centres[rng.integers(clusters, size=count)] + rng.normal(size=(count, columns))
    return pd.DataFrame(points.round(2), columns=list("abcdefghijklmnop")[:columns]).assign(row=range(count))


def k_means(frame, clusters, seed=7):
    with threadpool_limits(1):
        return KMeans(clusters, n_init=10, random_state=seed).fit_predict(frame.to_numpy(float))


def ward(frame, clusters):
    return fcluster(linkage(frame.to_numpy(float), "ward"), clusters, "maxclust")


def varied(frame):
    return frame.loc[:, frame.nunique() > 1]


def standardised(frame):
    return (varied(frame) - varied(frame).mean()) / varied(frame).std()


def least_correlated_dropped(frame):
    return frame.drop(columns=varied(frame).corr().abs().mean().idxmin())


def routine(original, release, clusters):
    """Six ARIs. Both frames hold numbers only, with the same rows in the same order."""
    return [
        adjusted_rand_score(method(view(original), clusters), method(view(release), clusters))
        for method in (k_means, ward)
        for view in (varied, standardised, least_correlated_dropped)
    ]


def partner(original, perturbed, clusters, view=varied):
    return adjusted_rand_score(k_means(view(original), clusters), k_means(view(perturbed), clusters))


def luck(original, clusters, seed):
    """How far k-means agrees with itself from other starts."""
    return adjusted_rand_score(k_means(original, clusters), k_means(original, clusters, 100 + seed))


def more_clusters(original, release, clusters):
    """Three times the clusters, each then given the true cluster that most of its rows have."""
    scores = []
    for view in (varied, standardised):
        truth = pd.Series(k_means(view(original), clusters))
        merged = truth.groupby(k_means(view(release), 3 * clusters)).transform(lambda part: part.mode()[0])
        scores.append(adjusted_rand_score(truth, merged))
    return max(scores)


def blocks(original, release, clusters, count):
    """The best of `count` blocks of correlated columns."""
    release = varied(release)
    distances = squareform(1 - release.corr().abs().to_numpy(), checks=False)
    labels = fcluster(linkage(distances, "average"), count, "maxclust")
    parts = [release.loc[:, labels == label] for label in set(labels)]
    return max(partner(original, part, clusters, view) for part in parts for view in (varied, standardised))
