"""The three vector operations that the search spends its time in, written as LLVM instructions.

Numba does not vectorise loops this short, and it sums floats in vector order only under `fastmath`, whose result
depends on the processor. These run eight lanes at a time and add in one fixed order everywhere.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numpy.typing import NDArray

from reticent.core.jit import compiled_as

Singles = NDArray[np.float32]

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def _vectors(context: Any, builder: Any, array_type: Any, array: Any, row: Any = None) -> tuple[Any, Any]:
    """A pointer to a flat array, or to one row of a matrix, as vectors; and how many there are."""
    view = context.make_array(array_type)(context, builder, array)
    width = builder.extract_value(view.shape, array_type.ndim - 1)
    start = view.data if row is None else builder.gep(view.data, [builder.mul(row, width)])
    return builder.bitcast(start, _VECTOR.as_pointer()), builder.udiv(width, width.type(LANES))


def _load(builder: Any, vectors: Any, index: Any) -> Any:
    return builder.load(builder.gep(vectors, [index]), align=4)


def _larger(builder: Any, first: Any, second: Any, index: Any) -> Any:
    x, y = _load(builder, first, index), _load(builder, second, index)
    return builder.select(builder.fcmp_ordered(">", x, y), x, y)


def _joint_span_code(_: Any, boxes: Any, a: Any, b: Any, weights: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first, _ = _vectors(context, builder, boxes, args[0], args[1])
        second, _ = _vectors(context, builder, boxes, args[0], args[2])
        scale, count = _vectors(context, builder, weights, args[3])
        one = _VECTOR([1.0] * LANES)
        total = cgutils.alloca_once_value(builder, _VECTOR([0.0] * LANES))
        with cgutils.for_range(builder, count) as loop:
            high = _larger(builder, first, second, loop.index)
            minus_low = _larger(builder, first, second, builder.add(loop.index, count))
            extent = builder.fadd(high, minus_low)
            capped = builder.select(builder.fcmp_ordered("<", extent, one), extent, one)
            weighted = builder.fmul(capped, _load(builder, scale, loop.index))
            builder.store(builder.fadd(builder.load(total), weighted), total)
        folded = builder.load(total)
        for half in (4, 2, 1):
            partners = ir.VectorType(ir.IntType(32), LANES)([lane ^ half for lane in range(LANES)])
            folded = builder.fadd(folded, builder.shuffle_vector(folded, folded, partners))
        return builder.extract_element(folded, ir.IntType(32)(0))

    return types.float32(boxes, types.intp, types.intp, weights), generate


@compiled_as(_joint_span_code)
def joint_span(boxes: Singles, a: int, b: int, weights: Singles) -> Any:
    """The sum over axes of weight * min(1, extent) for the box around rows `a` and `b` of `boxes`."""
    high, minus_low = np.maximum(boxes[a], boxes[b]).reshape(2, -1)
    total = (np.minimum(high + minus_low, 1) * weights).reshape(-1, LANES).sum(axis=0)
    for half in (4, 2, 1):
        total = total[:half] + total[half:]
    return total[0]


def _store_larger_code(_: Any, boxes: Any, target: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        out, count = _vectors(context, builder, boxes, args[0], args[1])
        first, _ = _vectors(context, builder, boxes, args[0], args[2])
        second, _ = _vectors(context, builder, boxes, args[0], args[3])
        with cgutils.for_range(builder, count) as loop:
            builder.store(_larger(builder, first, second, loop.index), builder.gep(out, [loop.index]), align=4)
        return context.get_dummy_value()

    return types.void(boxes, types.intp, types.intp, types.intp), generate


@compiled_as(_store_larger_code)
def store_larger(boxes: Singles, target: int, a: int, b: int) -> None:
    boxes[target] = np.maximum(boxes[a], boxes[b])


@compiled_as(lambda _, word: (types.int64(word), lambda _context, builder, _signature, args: builder.ctpop(args[0])))
def count_bits(word: int) -> int:
    return (int(word) % 2**64).bit_count()
