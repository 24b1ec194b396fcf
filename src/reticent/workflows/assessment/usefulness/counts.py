"""How far the release's tables of one and two columns are from the original's, as total-variation distances."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from reticent.core import progress
from reticent.core.arrays import Floats, Ints
from reticent.people.measures.exposure import combine
from reticent.workflows.assessment.tabulation import Tabulated
from reticent.workflows.assessment.usefulness.weights import Weights

_MOST_WORK, _MOST_PAIRS, _LEAST_PAIRS = 3e8, 20_000, 50  # the first in rows times pairs
_MOST_CELLS = 2**20


@dataclass(frozen=True)
class CountErrors:
    tables: list[tuple[list[str], float]]  # each one's columns and error, the worst first
    control: float  # the mean error that another sample of the release's size would have
    is_sample: bool  # of the possible tables

    @property
    def mean(self) -> float:
        return float(np.mean([error for _, error in self.tables]))


def count_errors(
    columns: Sequence[Tabulated], ways: int, weights: Weights, rng: np.random.Generator
) -> CountErrors | None:
    """None if there are too few columns."""
    if len(columns) < ways:
        return None
    most = int(np.clip(_MOST_WORK / (len(weights.original) + len(weights.released)), _LEAST_PAIRS, _MOST_PAIRS))
    is_sample = ways == 2 and len(columns) * (len(columns) - 1) / 2 > most
    choices = list(combinations(range(len(columns)), ways)) if not is_sample else _some_pairs(len(columns), most, rng)
    noise = float((weights.released**2).sum())
    tables, controls = [], []
    for done, choice in enumerate(choices):
        progress.current().step("Comparing tables of counts", done / len(choices))
        before, after = _shares([columns[place] for place in choice], weights)
        tables.append(([columns[place].name for place in choice], float(np.abs(before - after).sum() / 2)))
        # A count's mean absolute error is about 0.8 of its standard error, and at most twice the count.
        controls.append(np.minimum(np.sqrt(2 / np.pi * before * (1 - before).clip(0) * noise), 2 * before).sum() / 2)
    return CountErrors(sorted(tables, key=lambda table: -table[1]), float(np.mean(controls)), is_sample)


def _some_pairs(columns: int, count: int, rng: np.random.Generator) -> list[tuple[int, ...]]:
    return sorted({tuple(sorted(rng.choice(columns, 2, replace=False).tolist())) for _ in range(count)})


def _shares(columns: Sequence[Tabulated], weights: Weights) -> tuple[Floats, Floats]:
    rows = len(weights.original)
    before: Ints = columns[0].bins[:rows]
    after, cells = columns[0].released_bins, columns[0].count
    for column in columns[1:]:
        if cells * column.count > _MOST_CELLS:
            both = combine([np.append(before, after), np.append(column.bins[:rows], column.released_bins)])
            before, after, cells = both[:rows], both[rows:], int(both.max()) + 1
        else:
            before, after = before * column.count + column.bins[:rows], after * column.count + column.released_bins
            cells *= column.count
    shares = np.bincount(before, weights.original, cells), np.bincount(after, weights.released, cells)
    return np.asarray(shares[0], float), np.asarray(shares[1], float)
