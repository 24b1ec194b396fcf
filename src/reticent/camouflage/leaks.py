"""What still gets through a disguise: rows that link to their originals, determined analyses, and telling columns."""

from collections.abc import Iterable

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, squareform
from sklearn.neighbors import NearestNeighbors

from reticent.camouflage.analyses import ROUTINE, FeatureMatrix, ari, contingency, cut, each_on_a_thread, sample_of
from reticent.camouflage.task import DisguiseTask
from reticent.core.arrays import Floats, Ints
from reticent.tables.column import Column

MOST_BLOCKS, _MOST_SQUARES = 4, 6
_LINKED, _STUDIED, _JUDGED = 1000, 2500, 50_000  # rows
_PAIRS = 10**8  # of rows, whose distance is taken
_BINS_A_CLUSTER, _FOLDS = 4, 5
_PLAIN = ROUTINE[:2]


def share_linked(task: DisguiseTask, perturbed: FeatureMatrix) -> float:
    """The share of rows to which no original is nearer than their own, in the standardised real columns."""
    rows = sample_of(len(perturbed), min(_LINKED, max(_PAIRS // len(perturbed), 100)), task.seed)
    asked, originals = perturbed.points[rows], task.matrix.points
    nearest = NearestNeighbors(n_neighbors=1, algorithm="brute").fit(originals).kneighbors(asked)[1][:, 0]
    own, best = (((asked - originals[which]) ** 2).sum(axis=1) for which in (rows, nearest))
    return float((own <= best + 1e-12).mean())


def determined(task: DisguiseTask, released: FeatureMatrix) -> dict[str, float]:
    """The best ARI of k-means, as released or standardised, for an analyst who is then told which result to take."""
    rows = sample_of(len(released), _STUDIED, task.seed)
    matrix, varied = released.rows(rows), released.varied
    truths = {analysis: task.truth(analysis)[rows] for analysis in _PLAIN}
    finer = {analysis: analysis.labels(matrix, 3 * task.options.clusters, task.seed) for analysis in _PLAIN}
    more = max(ari(truths[a], contingency(labels, truths[a]).argmax(axis=1)[labels]) for a, labels in finer.items())

    def recovered_from(part: FeatureMatrix) -> float:
        return max(ari(truth, task.labels(analysis, part)) for analysis, truth in truths.items())

    distances = squareform(np.clip(1 - released.correlations(), 0, None), checks=False)
    trees = [linkage(distances, method) for method in ("average", "ward")] if len(varied) > 1 else []

    def blocks(*counts: int) -> set[tuple[int, ...]]:
        cuts = (cut(tree, count) for tree in trees for count in counts)
        return {tuple(varied[labels == label]) for labels in cuts for label in set(labels)}

    several = blocks(*range(2, MOST_BLOCKS + 1))
    every = list(several | _heat_map_blocks(trees[0], varied)) if trees else []
    found = each_on_a_thread(lambda block: recovered_from(matrix.columns(np.array(block))), every)
    scores = dict(zip(every, found, strict=True))

    def best(some: Iterable[tuple[int, ...]]) -> float:
        return max(scores[block] for block in some) if trees else recovered_from(matrix)

    least_correlated = matrix.columns(varied[released.correlations().sum(axis=0).argsort()[: len(task.real)]])
    return {
        "more_clusters": more,
        "two_blocks": best(blocks(2)),
        "more_blocks": best(several),
        "least_correlated": recovered_from(least_correlated),
        "heat_map": best(every),
    }


def _heat_map_blocks(tree: Floats, columns: Ints) -> set[tuple[int, ...]]:
    """In a sorted heat map of correlations, decoys form bright squares. These are what is left as each is taken out."""
    blocks: set[tuple[int, ...]] = set()
    for count in range(2, min(_MOST_SQUARES, len(columns)) + 1):
        labels = cut(tree, count)
        by_size = sorted(set(labels), key=lambda label: -np.sum(labels == label))
        blocks |= {tuple(columns[np.isin(labels, by_size[gone:])]) for gone in range(1, min(count, MOST_BLOCKS))}
    return blocks


def from_centres(task: DisguiseTask, released: FeatureMatrix) -> float:
    """The best ARI of putting the true rows to the centres that k-means finds in a shuffled release.

    The recipient has no true rows, but with such centres they know the segments, and can place anyone whom they meet.
    """
    rows, found = sample_of(len(released), _STUDIED, task.seed), []
    shuffled = released.rows(rows)
    for analysis in _PLAIN:
        labels, weights = task.labels(analysis, shuffled), task.matrix.weights(analysis.view)
        centres = np.stack([shuffled.points[labels == label].mean(axis=0) for label in np.unique(labels)])
        nearest = cdist(task.matrix.points[rows] * weights, centres * weights).argmin(axis=1)
        found.append(ari(task.truth(analysis)[rows], nearest))
    return max(found)


def showing_alone(task: DisguiseTask) -> dict[str, float]:
    """For each real column, the best ARI of k-means on it alone. A shuffle keeps all that one column shows."""
    rows = sample_of(len(task.table), _STUDIED, task.seed)
    matrix, truths = task.matrix.rows(rows), [task.truth(analysis)[rows] for analysis in _PLAIN]
    alone = (task.labels(_PLAIN[0], matrix.columns(np.array([place]))) for place in range(len(task.real)))
    return {name: max(ari(truth, labels) for truth in truths) for name, labels in zip(task.real, alone, strict=True)}


def telling_columns(task: DisguiseTask) -> dict[str, float]:
    """For each column, the best ARI of guessing the true clusters from it alone: from its gaps if it is disguised."""
    rows = np.random.default_rng(task.seed).permutation(len(task.table))[:_JUDGED]
    truths = [task.truth(analysis)[rows] for analysis in ROUTINE if analysis.view != "dropped"]
    bins = _BINS_A_CLUSTER * task.options.clusters
    clues = {name: _coarse(task.table.column(name), rows, bins) for name in task.passed}
    if task.options.method != "shuffle":  # which moves the gaps too
        gappy = {name: real.steps.gaps for name, real in task.real.items() if real.steps.gaps.any()}
        clues |= {name: gaps[rows].astype(np.int64) for name, gaps in gappy.items()}
    return {
        name: max(max(ari(truth, values), ari(truth, _guessed(values, truth))) for truth in truths)
        for name, values in clues.items()
    }


def _coarse(column: Column, rows: Ints, bins: int) -> Ints:
    codes = column.codes[rows]
    # Texts that seldom repeat go by their sorted order, which brings ids with one prefix together.
    if len(column.known) > (bins if column.is_ordered else max(bins, len(rows) // 4)):
        codes = np.where(codes < 0, -1, np.searchsorted(np.quantile(codes, np.arange(1, bins) / bins), codes))
    return np.unique(codes, return_inverse=True)[1]


def _guessed(values: Ints, truth: Ints) -> Ints:
    """Each row's guess is its value's commonest cluster in the other folds, so unique values tell nothing.

    Leaving out just the row itself would not do: among clusters of equal size, the guess would mirror its own.
    """
    guesses, folds = np.zeros(len(truth), np.int64), np.arange(len(truth)) % _FOLDS
    votes = contingency(values, truth) + np.bincount(truth) / (2 * len(truth))
    for rows in (folds == fold for fold in range(_FOLDS)):
        others = votes.copy()
        np.subtract.at(others, (values[rows], truth[rows]), 1)
        guesses[rows] = others.argmax(axis=1)[values[rows]]
    return guesses
