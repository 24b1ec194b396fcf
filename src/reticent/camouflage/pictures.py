"""True and false clusters, side by side."""

import numpy as np

from reticent.camouflage.analyses import FeatureMatrix, overlap, sample_of
from reticent.core.arrays import Ints
from reticent.core.findings import Axis, Grid, Plot, Trace

_POINTS = 700
_MOST_SHOWN = 12  # clusters in a grid or a legend


def scatter(title: str, matrix: FeatureMatrix, labels: Ints, word: str) -> Plot:
    """A sample of the rows along the two directions in which they vary most."""
    rows = sample_of(len(matrix), _POINTS, 0)
    points = matrix.points[rows] * matrix.spreads
    directions = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[2][:2]
    flat = points @ directions.T
    if flat.shape[1] == 1:
        flat = np.column_stack([flat, np.random.default_rng(0).random(len(rows))])
    sizes, shown = np.bincount(labels), np.minimum(labels, _MOST_SHOWN)
    traces = []
    for label in np.unique(shown):
        name = f"{word} {label + 1}: {sizes[label]:,} rows" if label < _MOST_SHOWN else "All others"
        xs, ys = flat[shown[rows] == label].T.tolist()
        traces.append(Trace(name, xs, ys, "dots"))
    return Plot(title, Axis("First principal component", False), Axis("Second", False), traces)


def overlap_grid(truth: Ints, found: Ints, word: str) -> Grid:
    counts = overlap(truth, found)
    shown = range(min(len(counts), _MOST_SHOWN))
    rows = [[f"True {i + 1}", f"{counts[i].sum():,}", *(f"{counts[i, j]:,}" for j in shown)] for i in shown]
    return Grid(["Cluster", "Rows", *(f"{word} {j + 1}" for j in shown)], rows, range(1, len(shown) + 2))
