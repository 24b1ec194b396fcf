"""Fit a junction tree to noisy marginals. Nothing here sees the data.

The marginals are first made to agree, by least squares. The model is then the one of most entropy that comes near them:
as near as each count's noise warrants. A small cell that the noise could explain is left to the other marginals.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from reticent.core.arrays import Floats
from reticent.synthesis.junction_tree import Clique, JunctionTree

_SPREAD = 1.0  # that is expected of a cell's potential, in logarithms
_LEAST_RIDGE = 0.003  # of a cell's share, which keeps the potentials finite


@dataclass(frozen=True)
class Marginal:
    clique: Clique
    counts: Floats
    sigma: float


@dataclass(frozen=True)
class GraphicalModel:
    tree: JunctionTree
    potentials: dict[Clique, Floats]

    def conditionals(self) -> list[Floats]:
        return self.tree.conditionals(self.potentials)[0]

    def marginals(self) -> dict[Clique, Floats]:
        return self.tree.marginals(self.conditionals())


def _interactions(marginal: Marginal) -> Iterator[tuple[Clique, Floats, float]]:
    """Its independent parts, as in an analysis of variance, each with its precision. The first is the total."""
    axes = range(len(marginal.clique))
    for kept in (some for size in range(len(axes) + 1) for some in combinations(axes, size)):
        part = np.asarray(marginal.counts.sum(axis=tuple(axis for axis in axes if axis not in kept)))
        for axis in range(part.ndim):
            part = part - part.mean(axis=axis, keepdims=True)
        yield tuple(marginal.clique[axis] for axis in kept), part, part.size / marginal.counts.size / marginal.sigma**2


def reconciled(marginals: Sequence[Marginal]) -> tuple[float, list[Marginal]]:
    """The number of rows, and one marginal for each clique, such that they agree wherever they overlap."""
    sums: dict[Clique, Floats] = defaultdict(lambda: np.zeros(()))
    precisions: dict[Clique, float] = defaultdict(float)
    for marginal in marginals:
        for columns, part, precision in _interactions(marginal):
            sums[columns] = sums[columns] + precision * part
            precisions[columns] += precision
    agreed = []
    for clique, shape in {marginal.clique: marginal.counts.shape for marginal in marginals}.items():
        counts = np.zeros(shape)
        for columns in (some for size in range(len(clique) + 1) for some in combinations(clique, size)):
            spread = [size if column in columns else 1 for column, size in zip(clique, shape, strict=True)]
            counts += (sums[columns] / precisions[columns]).reshape(spread) * sums[columns].size / counts.size
        agreed.append(Marginal(clique, counts, precisions[clique] ** -0.5))
    return float(sums[()] / precisions[()]), agreed


def fitted(
    start: GraphicalModel, marginals: Sequence[Marginal], expected: Mapping[Clique, Floats], rows: float, steps: int
) -> GraphicalModel:
    """`marginals` agree with each other. `expected` has their shares as the model had them before measuring."""
    from scipy import optimize

    cliques, tree = [marginal.clique for marginal in marginals], start.tree
    ends = np.cumsum([marginal.counts.size for marginal in marginals])

    def flat(tables: Mapping[Clique, Floats]) -> Floats:
        return np.concatenate([tables[clique].ravel() for clique in cliques])

    def unflat(values: Floats) -> dict[Clique, Floats]:
        return {
            m.clique: part.reshape(m.counts.shape)
            for m, part in zip(marginals, np.split(values, ends[:-1]), strict=True)
        }

    targets = np.concatenate([marginal.counts.ravel() for marginal in marginals]) / rows
    noise = (
        np.concatenate([np.full(m.counts.size, m.sigma * (1 if len(m.clique) > 1 else 0.3)) for m in marginals]) / rows
    )
    shares = np.maximum.reduce([flat(expected), targets - 2 * noise, noise / 20])
    ridges = (noise / _SPREAD) ** 2 / shares + _LEAST_RIDGE * shares
    scales = (shares + ridges) ** -0.5  # so that every direction has about the same curvature

    def objective(scaled: Floats) -> tuple[float, Floats]:
        potentials = scaled * scales
        conditionals, log_constant = tree.conditionals(unflat(potentials))
        slopes = flat(tree.marginals(conditionals)) - targets + ridges * potentials
        return log_constant + float((potentials * (ridges * potentials / 2 - targets)).sum()), slopes * scales

    options = {"maxiter": steps, "maxfun": 2 * steps, "ftol": 1e-9, "gtol": 0}
    found = optimize.minimize(objective, flat(start.potentials) / scales, jac=True, method="L-BFGS-B", options=options)
    return GraphicalModel(tree, unflat(found.x * scales))
