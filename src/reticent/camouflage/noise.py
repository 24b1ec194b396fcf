"""Phase I: move each value within a block whose place and turn come from a key.

All of this is part of the key format, and can't change. It uses AES and whole numbers, never a library's generator.
"""

from dataclasses import dataclass

import numpy as np
from cryptography.hazmat.primitives import hashes, hmac
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from reticent.camouflage.steps import StepCounts
from reticent.core.arrays import Ints

PARTS = 2**16
_SPREAD = 4  # standard deviations that a block spans at a strength of 1


def keyed_numbers(secret: bytes, purpose: str, count: int) -> Ints:
    """Whole numbers below 2^63. Those for one purpose say nothing of another's."""
    derivation = hmac.HMAC(secret, hashes.SHA256())
    derivation.update(purpose.encode())
    stream = Cipher(algorithms.AES(derivation.finalize()), modes.CTR(bytes(16))).encryptor().update(bytes(8 * count))
    return np.asarray(np.frombuffer(stream, "<u8") >> np.uint64(1), np.int64)


def keyed_order(secret: bytes, purpose: str, count: int) -> Ints:
    return stable_order(keyed_numbers(secret, purpose, count))


def stable_order(numbers: Ints) -> Ints:
    """A stable argsort of random numbers, five times as fast: each is sorted with its place in its lowest bits."""
    bits = len(numbers).bit_length()
    packed = np.sort(numbers >> bits << bits | np.arange(len(numbers)))
    order, tied = packed & (2**bits - 1), np.flatnonzero(np.diff(packed >> bits) == 0)
    tied = np.union1d(tied, tied + 1)
    order[tied] = order[tied][np.argsort(numbers[order[tied]], kind="stable")]
    return np.asarray(order)


def keyed_draws(secret: bytes, place: int, rows: int) -> Ints:
    """Three numbers for each row of the column at `place` in the original."""
    return keyed_numbers(secret, f"column {place}", 3 * rows).reshape(rows, 3)


@dataclass(frozen=True)
class NoiseBlocks:
    """Blocks of `width` steps, cut off at the column's ends. `wider` in 65,536 cells get one step more."""

    low: int
    high: int
    width: int
    wider: int

    def turned(self, steps: StepCounts, draws: Ints, backwards: bool = False) -> StepCounts:
        width = self.width + (draws[:, 0] % PARTS < self.wider)
        counts = np.where(steps.gaps, self.low, steps.counts)
        start = counts - (counts - self.low + draws[:, 1] % width) % width
        first, last = np.maximum(start, self.low), np.minimum(start + width - 1, self.high)
        size = last - first + 1
        turn = draws[:, 2] % size
        moved = first + (counts - first + (-turn if backwards else turn)) % size
        return StepCounts(np.where(steps.gaps, 0, moved), steps.gaps)


def blocks_for(steps: StepCounts, strength: float) -> NoiseBlocks:
    """A width between two whole numbers is a mix of both, so that even a scale of 1 to 5 can be moved a little."""
    known = steps.counts[~steps.gaps]
    low, high = int(known.min()), int(known.max())
    width = 1 + strength * min(high - low, _SPREAD * float(known.std()))
    return NoiseBlocks(low, high, int(width), int(width % 1 * PARTS))
