"""Random streams: from the operating system, or from the user's seed."""

import hashlib

import numpy as np

from reticent.core.arrays import Ints


def generator(seed: int | None) -> np.random.Generator:
    return np.random.default_rng(seed)


def secret_order(count: int, rng: np.random.Generator, secret: bytes) -> Ints:
    """A shuffle of `count` rows that can't be undone by guessing a seed such as 1.

    It also depends on `secret`: data that the recipient does not get, and every choice that shapes the release, so
    that two releases made with one seed can't be laid side by side.
    """
    digest = hashlib.sha256(rng.bytes(32) + secret).digest()
    return np.random.default_rng(int.from_bytes(digest)).permutation(count)
