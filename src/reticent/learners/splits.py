"""Random splits that keep the classes' shares, and keep each person's rows together."""

import numpy as np

from reticent.core.arrays import Ints, Mask


def folds(codes: Ints, owners: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Deal the rows into `count` folds of about equal numbers of people. A person goes by their rarest class."""
    people = np.unique(owners, return_inverse=True)[1]
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))
    kinds = np.full(people.max() + 1, len(rarity))
    np.minimum.at(kinds, people, rarity[codes])
    shuffled = rng.permutation(len(kinds))
    dealt = np.empty(len(kinds), np.int64)
    dealt[shuffled[np.argsort(kinds[shuffled], kind="stable")]] = (np.arange(len(kinds)) + rng.integers(count)) % count
    return dealt[people]


def halves(codes: Ints, owners: Ints, count: int, rng: np.random.Generator) -> Mask:
    """`count` masks in complementary pairs, so that each row is in exactly half of them."""
    sides = [folds(codes, owners, 2, rng) for _ in range(count // 2)]
    return np.array([side == half for side in sides for half in (0, 1)], bool).reshape(count, len(codes))
