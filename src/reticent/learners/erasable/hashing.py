"""The hash behind every choice. Saved forests send categories down their trees by it, so it can't change."""

from typing import Any

from numba import types

from reticent.core.arrays import Ints, Mask
from reticent.core.jit import compiled_as, inlined, kernel

LARGEST = 2**63 - 1


def _product_code(_: Any, first: Any, second: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.and_(builder.mul(*args), args[0].type(LARGEST))

    return types.int64(types.int64, types.int64), generate


@compiled_as(_product_code)
def _product(first: int, second: int) -> int:
    """Its lowest 63 bits."""
    return int(first) * int(second) & LARGEST


@inlined
def mixed(salt: int, value: int) -> int:
    """From 0 to `LARGEST`."""
    bits = salt ^ value
    bits = _product(bits ^ (bits >> 32), 0x3F58476D1CE4E5B9)
    bits = _product(bits ^ (bits >> 29), 0x14D049BB133111EB)
    return bits ^ (bits >> 32)


@inlined
def is_in_tree(key: int, tree: int, trees: int, share: float) -> bool:
    """Each row is in at least one."""
    return key % trees == tree or mixed(key, tree) <= share * LARGEST


@kernel
def mix_into(hashes: Ints, values: Ints) -> None:
    for row in range(len(hashes)):
        hashes[row] = mixed(hashes[row], values[row])


@kernel
def mark_members(keys: Ints, tree: int, trees: int, share: float, members: Mask) -> None:
    for row in range(len(keys)):
        members[row] = is_in_tree(keys[row], tree, trees, share)
