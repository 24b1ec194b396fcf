"""AIM (McKenna, Mullins, Sheldon and Miklau, 2022): measure the marginal that the model has most wrong, and refit.

A round that teaches little makes the later ones larger and fewer. Unlike the paper, a candidate's score counts only
the errors that are larger than the noise would be, and the model's side of it comes from a sample.
"""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from reticent.core import progress
from reticent.core.arrays import Floats, Ints
from reticent.synthesis.counting import cross_counts
from reticent.synthesis.fitting import GraphicalModel, Marginal, fitted, reconciled
from reticent.synthesis.junction_tree import Bins, Clique, JunctionTree
from reticent.synthesis.noise import Accountant

MOST_CELLS, CELLS_A_COLUMN = 40_000, 2_000  # of the model
_MOST_IN_MARGINAL, _MOST_REMEMBERED = 6_000, 30_000_000  # cells
_ROUNDS_A_COLUMN, _MOST_ROUNDS = 3, 200
_FOR_SELECTION = 0.1  # of a round's budget
_SAMPLE, _MOST_CANDIDATES = 20_000, 2_500
_STEPS, _LAST_STEPS = 12, 120  # of the fit


def _first_step(accountant: Accountant, columns: int) -> float:
    return accountant.left / min(_ROUNDS_A_COLUMN * columns, _MOST_ROUNDS)


def first_sigma(accountant: Accountant, columns: int) -> float:
    """About the noise on the counts of a marginal."""
    return accountant.sigma_for(_first_step(accountant, columns))


def learned_model(
    bins: Bins, one_way: Sequence[Marginal], rows: float, accountant: Accountant, rng: np.random.Generator
) -> GraphicalModel:
    """`bins` is private, with a column in each line. `one_way` and `rows` are paid for. It spends all that is left."""
    search = _Rounds(bins, one_way, rows, accountant, rng)
    total, step = accountant.left, _first_step(accountant, len(one_way))
    while accountant.left > 1e-6 * total:
        progress.current().step("Measuring the table with noise", 1 - accountant.left / total)
        step = accountant.left if accountant.left < 1.5 * step else step
        candidates = search.candidates(accountant.sigma_for(step), 1 - (accountant.left - step) / total)
        if not candidates:
            break
        if not search.measure(search.selected(candidates, step), (1 - _FOR_SELECTION) * step):
            step *= 2
    search.refit(_LAST_STEPS)
    return search.model


class _Rounds:
    def __init__(
        self, bins: Bins, one_way: Sequence[Marginal], rows: float, accountant: Accountant, rng: np.random.Generator
    ) -> None:
        self.bins, self.rows, self.accountant, self.rng = bins, rows, accountant, rng
        self.sizes, self.marginals = [len(marginal.counts) for marginal in one_way], list(one_way)
        self.expected = {m.clique: m.counts / m.counts.sum() for m in one_way}
        start = {clique: np.log(shares) for clique, shares in self.expected.items()}
        self.model = GraphicalModel(JunctionTree(self.sizes, start), start)
        self._true: dict[Clique, Ints] = {}

    def candidates(self, sigma: float, spent: float) -> list[Clique]:
        """Pairs, and measured pairs with one more column, that fit the model. They follow from paid answers alone."""
        varied = [column for column, size in enumerate(self.sizes) if size > 1]
        pairs = {pair for marginal in self.marginals for pair in combinations(marginal.clique, 2)}
        triples = {tuple(sorted((*pair, column))) for pair in pairs for column in varied if column not in pair}
        most = min(_MOST_IN_MARGINAL, max(2 * self.rows / sigma, 16))
        found = []
        for some in (list(combinations(varied, 2)), sorted(triples)):
            small = [clique for clique in some if math.prod(self.sizes[column] for column in clique) <= most]
            found += [small[place] for place in self.rng.permutation(len(small))[:_MOST_CANDIDATES]]
        room = (MOST_CELLS + CELLS_A_COLUMN * len(varied)) * max(spent, 0.1)
        return [clique for clique in found if self.model.tree.cells_with(clique) <= max(room, self.model.tree.cells)]

    def _true_counts(self, cliques: Sequence[Clique]) -> Ints:
        if sum(map(len, self._true.values())) > _MOST_REMEMBERED:
            self._true.clear()
        if new := [clique for clique in cliques if clique not in self._true]:
            counts, starts = cross_counts(self.bins, self.sizes, new)
            self._true |= dict(zip(new, np.split(counts.astype(np.int32), starts[1:]), strict=True))
        return np.concatenate([self._true[clique] for clique in cliques])

    def selected(self, candidates: Sequence[Clique], step: float) -> Clique:
        """The scores are whole numbers, and one row changes one count of each by 1. So it changes each by 1 at most."""
        sample = self.model.tree.sample(self.model.conditionals(), _SAMPLE, self.rng, evenly=True)
        drawn, starts = cross_counts(sample, self.sizes, candidates)
        scale, sigma = self.rows / _SAMPLE, self.accountant.sigma_for((1 - _FOR_SELECTION) * step)
        # Errors within the noise can't be mended, and measuring adds some noise to each cell that has rows.
        allowance = np.rint(0.8 * np.sqrt(sigma**2 + drawn * scale**2)).astype(np.int64)
        errors = np.abs(self._true_counts(candidates) - np.rint(drawn * scale).astype(np.int64))
        scores = np.add.reduceat(np.maximum(errors - allowance, 0), starts)
        scores -= np.add.reduceat(np.rint(0.2 * np.minimum(sigma, drawn * scale)).astype(np.int64), starts)
        return candidates[self.accountant.best("choosing", scores, _FOR_SELECTION * step)]

    def measure(self, clique: Clique, rho: float) -> bool:
        """Whether that changed the model by more than the noise would have."""
        shape = [self.sizes[column] for column in clique]
        noisy = self.accountant.counts("marginals", self._true_counts([clique]).reshape(shape), rho)
        self.marginals.append(Marginal(clique, noisy.counts, noisy.sigma))
        potentials = {clique: np.zeros(shape)} | self.model.potentials
        self.model = GraphicalModel(JunctionTree(self.sizes, potentials, self.model.tree.order), potentials)
        before = self.model.marginals()[clique]
        self.expected.setdefault(clique, before)
        self.refit(_STEPS)
        change = np.abs(self.model.marginals()[clique] - before).sum() * self.rows
        return bool(change > 0.5 * np.minimum(noisy.sigma, before * self.rows).sum())

    def refit(self, steps: int) -> None:
        """Every marginal is given the same total, as the one-way counts have lost their rarest values."""
        agreed = reconciled([_with_total(marginal, self.rows) for marginal in self.marginals])[1]
        self.model = fitted(self.model, agreed, self.expected, self.rows, steps)


def _with_total(marginal: Marginal, rows: float) -> Marginal:
    counts: Floats = marginal.counts + (rows - marginal.counts.sum()) / marginal.counts.size
    return Marginal(marginal.clique, counts, marginal.sigma)
