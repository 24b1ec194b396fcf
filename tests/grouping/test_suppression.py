"""The search for few blanks, against every way of grouping a small table."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest

from reticent.grouping import suppression


def paid(codes, prices, rows):
    return sum(prices[column, rows].sum() for column in range(len(codes)) if len(set(codes[column, rows])) > 1)


def least_possible(codes, prices, k):
    @cache
    def best(rows):
        if not rows:
            return 0
        groups = ((rows[0], *rest) for size in range(k - 1, 2 * k - 1) for rest in combinations(rows[1:], size))
        costs = (paid(codes, prices, list(g)) + best(tuple(row for row in rows if row not in g)) for g in groups)
        return min(costs, default=np.inf)

    return best(tuple(range(codes.shape[1])))


def found(codes, prices, k, jobs=1):
    labels = suppression.fewest_blanks(codes, prices, k, "normal", np.random.default_rng(0), jobs)
    assert np.bincount(labels).min() >= k
    return labels, sum(paid(codes, prices, np.flatnonzero(labels == label)) for label in set(labels))


def test_small_tables_get_nearly_the_fewest_blanks_possible():
    rng, ours, best = np.random.default_rng(0), 0, 0
    for trial in range(30):
        codes, k = rng.choice([-1, 0, 1, 2], (3, 9), p=[0.1, 0.5, 0.3, 0.1]), 2 + trial % 3
        prices = rng.integers(1, 4, (3, 1)) * (codes >= 0).astype(float)
        ours, best = ours + found(codes, prices, k)[1], best + least_possible(codes, prices, k)
    assert best <= ours <= 1.06 * best


@pytest.mark.parametrize("k", [3, 40])
def test_blocks_keep_k_and_threads_change_nothing(monkeypatch, k):
    monkeypatch.setattr(suppression, "_BLOCK_WORK", 2**11)
    codes = np.random.default_rng(0).integers(6, size=(4, 900))
    one, two = (found(codes, np.ones(codes.shape), k, jobs)[0] for jobs in (1, 2))
    assert (one == two).all()
