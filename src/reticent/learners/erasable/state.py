"""The private state of a forest: its rows, whose they are, and the trees as the kernels keep them."""

import hashlib
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.jit import announcing_compiles
from reticent.core.parallel import in_threads
from reticent.learners.erasable.arrays import (
    BINS,
    GONE,
    NEXT_NODE,
    NEXT_SLOT,
    NODE,
    ForestRows,
    GrowingTree,
    GrowthLimits,
    Histograms,
    Workspace,
)
from reticent.learners.erasable.growing import grow, remove
from reticent.learners.erasable.hashing import mark_members, mix_into
from reticent.learners.erasable.histograms import SEEN
from reticent.learners.erasable.trees import BareTrees, in_level_order

_TARGET_BITS = 30
_LEAST_KEPT = 32
_BYTES_FOR_HISTOGRAMS = 2**29


@dataclass(frozen=True)
class ForestSettings:
    trees: int
    max_depth: int
    min_leaf: int
    features: int  # that a node tries
    share: float
    seed: int

    def seed_for(self, purpose: str) -> int:
        return int.from_bytes(hashlib.sha256(f"{purpose} {self.seed}".encode()).digest()[:7])


@dataclass(frozen=True)
class TrainingRows:
    values: Floats  # a line for each feature
    is_category: Mask
    targets: Floats  # numbers, or the hashes of the labels
    ids: NDArray[Any]
    classes: Floats | None  # those hashes, in the order of the classes. None in a regression

    def taken(self, rows: Ints) -> "TrainingRows":
        return TrainingRows(
            self.values.take(rows, 1), self.is_category, self.targets[rows], self.ids[rows], self.classes
        )


def contents_of(values: Floats, targets: Floats) -> Ints:
    """A hash of each row."""
    hashes = np.zeros(len(targets), np.int64)
    for line in (*values, targets):
        mix_into(hashes, line.view(np.int64))
    return hashes


def keys_of(contents: Ints, copies: Ints, settings: ForestSettings) -> Ints:
    """Equal rows go into different trees, by their number among the `copies`. Whose rows they are has no effect."""
    keys = np.full(len(contents), settings.seed_for("rows"))
    mix_into(keys, contents)
    mix_into(keys, copies)
    return keys


def members_of(keys: Ints, tree: int, settings: ForestSettings) -> Mask:
    members = np.empty(len(keys), bool)
    mark_members(keys, tree, settings.trees, settings.share, members)
    return members


def fixed_point(targets: Floats) -> tuple[float, float]:
    """The origin and the unit in which a regression's targets are whole numbers. The unit is a power of two."""
    span = math.ldexp(1.0, math.frexp(targets.max() - targets.min())[1])
    return float(np.floor(targets.min() / span) * span + 0.0), span / 2**_TARGET_BITS


class ForestState:
    """The rows are sorted by their hashes, so equal rows lie in one run. Whichever is erased, the last of them goes."""

    def __init__(self, rows: TrainingRows, settings: ForestSettings) -> None:
        with announcing_compiles():
            contents = contents_of(rows.values, rows.targets)
        order = np.argsort(contents, kind="stable")
        rows, contents = rows.taken(order), contents[order]
        self.settings, self.targets, self.classes, self.size = settings, rows.targets, rows.classes, len(order)
        self.firsts = np.searchsorted(contents, contents)  # of each row's run
        self.copies = np.bincount(self.firsts, minlength=self.size)  # at the first of a run: how many are left of it
        keys = keys_of(contents, np.arange(self.size) - self.firsts, settings)
        owners, ids = pd.factorize(rows.ids)
        self.people: dict[Hashable, int] = dict(zip(ids.tolist(), range(len(ids)), strict=True))
        self.runs = self.firsts[np.argsort(owners, kind="stable")]  # person by person
        self.run_starts = np.concatenate([[0], np.bincount(owners).cumsum()])
        if self.classes is None:
            self.origin, self.unit = fixed_point(rows.targets)
            self.extremes = rows.targets.min(), rows.targets.max()
            columns, amounts = np.ones(self.size), np.rint((rows.targets - self.origin) / self.unit)
        else:
            self.origin, self.unit = 0.0, 1.0
            columns, amounts = 1 + pd.Index(self.classes).get_indexer(rows.targets), np.ones(self.size)
        self.class_sizes = np.bincount(columns.astype(np.int64))[1:]
        bits = rows.values.view(np.int64)
        self.data = ForestRows(
            rows.values, bits, rows.is_category, columns.astype(np.int32), amounts.astype(np.int64), keys
        )
        self._allocate()

    def _allocate(self) -> None:
        """For the largest trees that there can be. The system gives memory only for the part that is used."""
        settings, width = self.settings, 1 + len(self.class_sizes)
        with announcing_compiles():
            most = max(int(members_of(self.data.keys, tree, settings).sum()) for tree in range(settings.trees))
        slot_bytes = settings.features * (BINS + 1) * (20 + 8 * width)
        least_kept = max(_LEAST_KEPT, 4 * most * settings.trees * slot_bytes // _BYTES_FOR_HISTOGRAMS)
        nodes = settings.trees, min(2 * (most // settings.min_leaf) + 1, 2 ** min(settings.max_depth + 1, 40))
        slots = settings.trees, min(2 + 4 * most // least_kept, nodes[1] + 1), settings.features
        histograms = Histograms(
            features=np.zeros(slots, np.int32),
            sizes=np.zeros(slots, np.int32),
            drawn=np.zeros((*slots, BINS)),
            holders=np.zeros((*slots, BINS), np.int32),
            cuts=np.zeros((*slots, BINS)),
            totals=np.zeros((*slots, BINS + 1, width), np.int64),
        )
        order, spare = np.full((settings.trees, most), GONE, np.int32), np.zeros((settings.trees, 4), np.int64)
        self.forest = GrowingTree(np.zeros(nodes, NODE), np.zeros((*nodes, width), np.int64), order, spare, histograms)
        seed, is_regression = settings.seed_for("trees"), self.classes is None
        self.limits = GrowthLimits(
            settings.max_depth, settings.min_leaf, settings.share, seed, least_kept, is_regression
        )

    def _workspace(self) -> Workspace:
        most = self.forest.order.shape[1]
        return Workspace(
            rows=np.empty(most, np.int32),
            values=np.empty(most),
            features=np.empty(len(self.data.values), np.int64),
            ranks=np.empty(BINS, np.int64),
            seen=np.empty(SEEN, np.int64),
            left=np.empty(self.forest.totals.shape[2], np.int64),
            stack=np.empty(min(self.settings.max_depth, most) + 2, np.int64),
        )

    def grow(self, jobs: int, trees: Sequence[int] | None = None) -> None:
        def grow_one(tree: int) -> None:
            members = np.flatnonzero(members_of(self.data.keys, tree, self.settings))
            self.forest.order[tree, : len(members)] = members
            grow(self.forest, tree, len(members), self.data, self.limits, self._workspace())

        first, *others = range(self.settings.trees) if trees is None else trees
        with announcing_compiles():
            grow_one(first)
        in_threads(grow_one, others, jobs)

    @property
    def trees(self) -> BareTrees:
        """They share this state's memory, and so follow each erasure."""
        return BareTrees(list(self.forest.nodes), list(self.forest.totals), self.data.is_category)

    def without(self, ids: Sequence[Hashable], jobs: int) -> "ForestState":
        """Mostly this state itself. It is of no use afterwards if another is returned."""
        gone = []
        for person in map(self.people.pop, ids):
            runs = self.runs[self.run_starts[person] : self.run_starts[person + 1]]
            for first in runs.tolist():
                self.copies[first] -= 1
                gone.append(first + self.copies[first])
            runs[:] = GONE
        rows = np.array(gone, np.int64)
        self.size -= len(rows)
        if self.classes is None and np.isin(self.extremes, self.targets[rows]).any():
            left = self.targets[self._is_present()]
            self.extremes = left.min(), left.max()
            if fixed_point(left) != (self.origin, self.unit):  # every sum is in that unit
                fresh = ForestState(self.rows(), self.settings)
                fresh.grow(jobs)
                return fresh
        remove(self.forest, rows, self.data, self.limits, self._workspace())
        np.subtract.at(self.class_sizes, self.data.columns[rows] - 1, 1)
        self.data.values[:, rows] = self.targets[rows] = 0
        self.data.columns[rows] = self.data.amounts[rows] = self.data.keys[rows] = 0
        return self if self.class_sizes.all() else state_from(self.as_arrays(), self.settings)

    def _is_present(self) -> Mask:
        return np.asarray(np.arange(len(self.firsts)) - self.firsts < self.copies[self.firsts])

    def rows(self) -> TrainingRows:
        """Those that are left, in their order."""
        present = np.flatnonzero(self._is_present())
        ids = np.empty(len(self.run_starts) - 1, object)
        ids[list(self.people.values())] = np.fromiter(self.people, object, len(self.people))
        ids = np.repeat(ids, np.diff(self.run_starts))[self.runs != GONE]
        ids = ids[np.argsort(self.runs[self.runs != GONE], kind="stable")]
        classes = None if self.classes is None else self.classes[self.class_sizes > 0]
        return TrainingRows(
            self.data.values.take(present, 1), self.data.is_category, self.targets[present], ids, classes
        )

    def as_arrays(self) -> dict[str, NDArray[Any]]:
        """Without the holes that erased rows left, whose places would tell of their hashes."""
        rows, new_numbers = self.rows(), np.cumsum(self._is_present()) - 1
        columns = np.flatnonzero([True, *self.class_sizes])
        trees = []
        for nodes, totals, order in zip(self.forest.nodes, self.forest.totals, self.forest.order, strict=True):
            nodes, totals = in_level_order(nodes, totals)
            places = np.concatenate([[0], np.cumsum(order != GONE)])
            nodes["start"], nodes["stop"], nodes["slot"] = places[nodes["start"]], places[nodes["stop"]], 0
            leaves = np.bincount(nodes["start"], minlength=places[-1] + 1)[:-1].astype(bool).cumsum()
            order = np.sort(leaves << 32 | new_numbers[order[order != GONE]]).astype(np.int32)
            trees.append((nodes, totals[:, columns], order))
        every_node = np.concatenate([nodes for nodes, _, _ in trees])
        return {
            **{name: getattr(rows, name) for name in ("values", "is_category", "targets", "ids")},
            "classes": np.empty(0) if rows.classes is None else rows.classes,
            **{f"node_{name}": every_node[name] for name in NODE.names or ()},
            "totals": np.concatenate([totals for _, totals, _ in trees]),
            "order": np.concatenate([order for _, _, order in trees]),
            "sizes": np.array([(len(nodes), len(order)) for nodes, _, order in trees]),
        }


def state_from(arrays: Mapping[str, Any], settings: ForestSettings) -> ForestState:
    """The arrays must come from `as_arrays`: nothing checks them. Each histogram is tallied when it is first needed."""
    classes = arrays["classes"] if len(arrays["classes"]) else None
    rows = TrainingRows(arrays["values"], arrays["is_category"], arrays["targets"], arrays["ids"], classes)
    state, (node_counts, row_counts) = ForestState(rows, settings), arrays["sizes"].T
    forest = state.forest
    has_node = np.arange(forest.nodes.shape[1]) < node_counts[:, None]
    for name in NODE.names or ():
        forest.nodes[name][has_node] = arrays[f"node_{name}"]
    forest.totals[has_node] = arrays["totals"]
    forest.order[np.arange(forest.order.shape[1]) < row_counts[:, None]] = arrays["order"]
    forest.spare[:, NEXT_NODE], forest.spare[:, NEXT_SLOT] = node_counts, 1
    return state
