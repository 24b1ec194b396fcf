"""The classes that a release with suppressed cells could have.

A class is a pattern such as (30 to 39, female, blank). The rows that have its values may join it, and pay for the cells
that it blanks. Equal rows are listed once, as a *kind*.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from reticent.core.arrays import Floats, Ints, Mask


class Kinds(NamedTuple):
    codes: Ints  # a row for each column; -1 where the cell is blank in any case
    prices: Floats  # of blanking each of those cells
    counts: Ints  # the units of each kind


class Patterns(NamedTuple):
    """For each class, the kinds that may join it and what one unit of each would pay."""

    starts: Ints
    kinds: Ints
    costs: Floats


def patterns_of(kinds: Kinds, k: int, slack: Floats, rng: np.random.Generator) -> tuple[Patterns, Floats]:
    """The classes that k units could fill, and the least that each kind pays in one.

    A kind is left out of a class that costs it `slack` more than its cheapest.
    """
    columns, count = kinds.codes.shape
    hashes = np.stack([rng.integers(2**58, size=codes.max() + 2)[codes] for codes in kinds.codes])
    usual_prices, least = kinds.prices.mean(axis=1), np.full(count, np.inf)
    masks = sorted(map(np.array, product([False, True], repeat=columns)), key=lambda mask: usual_prices[mask].sum())
    members, costs, sizes = [], [], []
    for is_blank in masks:
        cost = kinds.prices[is_blank].sum(axis=0)
        is_near = (cost <= least + slack) & (kinds.codes[~is_blank] >= 0).all(axis=0)
        chosen = np.flatnonzero(is_near | is_blank.all())
        if not len(chosen):
            continue
        keys = hashes[:, chosen][~is_blank].sum(axis=0)
        order = np.argsort(keys, kind="stable")
        chosen, starts = chosen[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
        size = np.diff(starts, append=len(chosen))
        is_useful = np.add.reduceat(kinds.counts[chosen], starts) >= k
        if not is_blank.all():
            is_useful &= _blanks_no_more_than_needed(kinds.codes[:, chosen][is_blank], starts)
        chosen = chosen[np.repeat(is_useful, size)]
        least[chosen] = np.minimum(least[chosen], cost[chosen])
        members.append(chosen)
        costs.append(cost[chosen])
        sizes.append(size[is_useful])
    starts = np.concatenate([[0], *sizes]).cumsum()
    return Patterns(starts, np.concatenate(members), np.concatenate(costs)), least


def _blanks_no_more_than_needed(blanked: Ints, starts: Ints) -> Mask:
    """Where all the members have one value in a blanked column, the class that shows it is better."""
    low, high = (extreme.reduceat(blanked, starts, axis=1) for extreme in (np.minimum, np.maximum))
    return np.asarray(((low != high) | (high < 0)).all(axis=0))
