"""What every group must meet beyond its size, in a form that the kernels can test without knowing the privacy model.

A *view* is a sensitive column as codes, with each unit's weight on each code. A *demand* is a compiled function of one
view's tally in a group. It gives 0 if the group passes, and otherwise more the further off the group is. The kernels
call it by its address, so a new model changes nothing here. A union of groups that pass must pass too.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from llvmlite import ir
from numba import types

from reticent.core.arrays import Floats, Ints
from reticent.core.jit import CALLBACKS, compiled_as, helper, inlined, kernel

NONE: Any = np.int64(-1)  # a plain -1 would make Numba compile each function that it reaches once more
# The codes present, in rising order; their weights; how many there are; and the demand's own parameters.
SIGNATURE = "float64(CPointer(int64), CPointer(float64), int64, CPointer(float64))"
_NOTHING = 1e-9  # of a weight that is left by rounding


@dataclass(frozen=True)
class View:
    """Entries sorted by unit, and then by code."""

    units: Ints
    codes: Ints
    weights: Floats


@dataclass(frozen=True)
class Demand:
    view: int
    address: int  # of a function with `SIGNATURE`
    parameters: Floats


class Tallies(NamedTuple):
    """The demands, with room for a block's groups."""

    who: Ints  # the place in the whole table of each of the block's units
    kinds: Ints  # of the block's units; equal for those with equal entries
    starts: Ints  # for each view, where each unit's entries begin
    codes: Ints
    weights: Floats
    calls: Ints  # for each demand, its view and its address
    parameters: Floats  # a row for each demand
    held_counts: Ints  # for each group and view. The last group is one to work in
    held_codes: Ints
    held_weights: Floats


class Demands:
    def __init__(self, count: int, views: Sequence[View], demands: Sequence[Demand]) -> None:
        offsets = np.cumsum([0, *(len(view.units) for view in views)])
        self.starts = np.stack([at + v.units.searchsorted(np.arange(count + 1)) for at, v in zip(offsets, views)])  # noqa: B905
        self.codes = np.concatenate([view.codes for view in views]).astype(np.int64)
        self.weights = np.concatenate([view.weights for view in views]).astype(np.float64)
        self.calls = np.array([(demand.view, demand.address) for demand in demands], np.int64)
        width = max(len(demand.parameters) for demand in demands)
        self.parameters = np.array([np.pad(d.parameters, (0, width - len(d.parameters))) for d in demands], np.float64)
        self.values = int(self.codes.max()) + 1
        self.most_entries = int(np.diff(self.starts).max())
        self.kinds = _kinds(count, views)

    def tallies(self, chosen: Ints, groups: int, size: int) -> Tallies:
        """Empty, for `groups` of up to `size` of the `chosen` units."""
        shape = (groups + 1, len(self.starts), min(self.values, size * self.most_entries))
        kinds = np.unique(self.kinds[chosen], return_inverse=True)[1]
        held = np.zeros(shape[:2], np.int64), np.zeros(shape, np.int64), np.zeros(shape)
        return Tallies(chosen, kinds, self.starts, self.codes, self.weights, self.calls, self.parameters, *held)

    def entries(self, chosen: Ints, view: int) -> tuple[Ints, Ints, Floats]:
        """The chosen units' entries: each one's place in `chosen`, its code and its weight."""
        begins = self.starts[view, chosen]
        counts = self.starts[view, chosen + 1] - begins
        owners = np.repeat(np.arange(len(chosen)), counts)
        at = np.arange(len(owners)) + (begins - np.cumsum(counts) + counts)[owners]
        return owners, self.codes[at], self.weights[at]

    def allow(self, chosen: Ints) -> bool:
        """Whether these units would pass as one group."""
        tallies = self.tallies(chosen[:0], 0, len(chosen))
        for view in range(len(self.starts)):
            _, codes, weights = self.entries(chosen, view)
            present, which = np.unique(codes, return_inverse=True)
            tallies.held_counts[0, view] = len(present)
            tallies.held_codes[0, view, : len(present)] = present
            tallies.held_weights[0, view, : len(present)] = np.bincount(which, weights)
        return _judge_now(tallies) == 0


def _kinds(count: int, views: Sequence[View]) -> Ints:
    """Numbered in the order of the values. A unit with several entries in a view is a kind of its own."""
    columns = []
    for view in views:
        codes = np.full(count, -1.0)
        codes[view.units] = view.codes
        apart = np.where(np.bincount(view.units, minlength=count) > 1, np.arange(1, count + 1) / (count + 1), 0)
        columns += [codes + apart, np.bincount(view.units, view.weights, count)]
    return pl.DataFrame(columns, orient="col").to_struct().rank("dense").to_numpy().astype(np.int64) - 1


def _call_code(_: Any, address: Any, codes: Any, weights: Any, count: Any, parameters: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        given = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args[1:], args[1:], strict=True)
        ]
        function = ir.FunctionType(ir.DoubleType(), [argument.type for argument in given])
        return builder.call(builder.inttoptr(args[0], function.as_pointer()), given)

    return types.float64(address, codes, weights, count, parameters), generate


@compiled_as(_call_code)
def _call(address: int, codes: Ints, weights: Floats, count: int, parameters: Floats) -> Any:
    return CALLBACKS[address](codes, weights, count, parameters)


@inlined
def _judge(t: Tallies) -> float:
    total, last = 0.0, len(t.held_counts) - 1
    for demand in range(len(t.calls)):
        view, address = t.calls[demand, 0], t.calls[demand, 1]
        codes, weights, count = t.held_codes[last, view], t.held_weights[last, view], t.held_counts[last, view]
        total += _call(address, codes, weights, count, t.parameters[demand])
    return total


@kernel
def _judge_now(t: Tallies) -> float:
    return _judge(t)


@helper
def _merge(t: Tallies, group: int, plus: int, minus: int) -> bool:
    """Tally the group with one unit more and one less, into the last group. False if there is no room."""
    work, end = len(t.held_counts) - 1, 2**62
    for view in range(len(t.starts)):
        own, own_end, made = 0, t.held_counts[group, view], 0
        more = more_end = less = less_end = 0
        if plus >= 0:
            more, more_end = t.starts[view, t.who[plus]], t.starts[view, t.who[plus] + 1]
        if minus >= 0:
            less, less_end = t.starts[view, t.who[minus]], t.starts[view, t.who[minus] + 1]
        while own < own_end or more < more_end:
            ours = t.held_codes[group, view, own] if own < own_end else end
            theirs = t.codes[more] if more < more_end else end
            code, weight = min(ours, theirs), 0.0
            if ours == code:
                weight += t.held_weights[group, view, own]
                own += 1
            if theirs == code:
                weight += t.weights[more]
                more += 1
            if less < less_end and t.codes[less] == code:
                weight -= t.weights[less]
                less += 1
            if weight > _NOTHING:
                if made == t.held_codes.shape[2]:
                    return False
                t.held_codes[work, view, made], t.held_weights[work, view, made] = code, weight
                made += 1
        t.held_counts[work, view] = made
    return True


# Where there are no demands, `t` is None, and each of these compiles to nothing.


@inlined
def lack(t: Tallies | None, group: int, plus: int, minus: int) -> float:
    """How far the group would be from its demands with `plus` and without `minus`. Either may be `NONE`."""
    if t is None:
        return 0.0
    return _judge(t) if _merge(t, group, plus, minus) else np.inf


@inlined
def retally(t: Tallies | None, group: int, plus: int, minus: int) -> None:
    if t is not None:
        _merge(t, group, plus, minus)
        for view in range(len(t.starts)):
            t.held_counts[group, view] = t.held_counts[-1, view]
            for place in range(t.held_counts[-1, view]):
                t.held_codes[group, view, place] = t.held_codes[-1, view, place]
                t.held_weights[group, view, place] = t.held_weights[-1, view, place]


@inlined
def kind_of(t: Tallies | None, unit: int) -> int:
    if t is None:
        return 0
    return t.kinds[unit]  # type: ignore[no-any-return]


@inlined
def may_swap(t: Tallies | None, first: int, goes: int, second: int, comes: int) -> bool:
    """Whether two groups still pass if the first gives `goes` for the second's `comes`. Either may be `NONE`."""
    if t is None:
        return True
    if goes >= 0 and comes >= 0 and t.kinds[goes] == t.kinds[comes]:
        return True
    return lack(t, first, comes, goes) == 0 and lack(t, second, goes, comes) == 0
