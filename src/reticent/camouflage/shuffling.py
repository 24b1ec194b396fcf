"""The method shuffle. Phase I swaps values within blocks of near ones, and phase II permutes each column by itself.

`swapped_rows` and `column_order` are part of the key format, and can't change.
"""

import base64
from typing import Any

import numpy as np

from reticent.camouflage.noise import PARTS, blocks_for, keyed_numbers, keyed_order
from reticent.camouflage.steps import StepCounts
from reticent.core.arrays import Ints

_FINE = 8  # from this width on, one step more or less makes no difference


def block_numbers(steps: StepCounts, strength: float, secret: bytes, place: int) -> Ints:
    """Each row's block. The key sets where the blocks begin, and the gaps have one of their own."""
    if steps.gaps.all():
        return np.zeros(len(steps.gaps), np.uint8)
    blocks, offset = blocks_for(steps, strength), int(keyed_numbers(secret, f"offset {place}", 1)[0])
    counts = steps.counts - blocks.low
    numbers = 2 * ((counts + offset % blocks.width) // blocks.width)
    if blocks.width < _FINE:
        is_wider = keyed_numbers(secret, f"wider {place}", len(counts)) % PARTS < blocks.wider
        numbers = np.where(is_wider, 2 * ((counts + offset % (blocks.width + 1)) // (blocks.width + 1)) + 1, numbers)
    numbers = np.where(steps.gaps, 0, numbers + 1)
    return numbers.astype(np.min_scalar_type(numbers.max()))


def swapped_rows(blocks: Ints, secret: bytes, place: int) -> Ints:
    """The row of its block from which each row takes its value, for the column at `place` in the original."""
    order, sources = keyed_order(secret, f"swaps {place}", len(blocks)), np.empty(len(blocks), np.int64)
    sources[np.argsort(blocks, kind="stable")] = order[np.argsort(blocks[order], kind="stable")]
    return sources


def column_order(secret: bytes, place: int, rows: int) -> Ints:
    """The row after phase I whose value each released row shows, for the column at `place` in the release."""
    return keyed_order(secret, f"shuffle {place}", rows)


def inverse(order: Ints) -> Ints:
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order))
    return places


def packed(blocks: Ints) -> dict[str, Any]:
    content = blocks.astype(f"<u{blocks.itemsize}").tobytes()
    return {"bytes": blocks.itemsize, "blocks": base64.b64encode(content).decode()}


def unpacked(stored: dict[str, Any]) -> Ints:
    return np.frombuffer(base64.b64decode(stored["blocks"]), f"<u{stored['bytes']}")
