"""One column of the original beside the release's, with what each released cell says of the value behind it."""

from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core.arrays import Floats, Ints, Mask
from reticent.tables.cells import ANY
from reticent.tables.column import Column, places_in
from reticent.tables.decoding import ends, members
from reticent.tables.hierarchies import Hierarchy
from reticent.tables.interpret import GAPS
from reticent.tables.options import Kind
from reticent.tables.spellings import plain

_STARS, _CLOSED_RANGE = r"^\s*\*+\s*$", r"^\[[^ ]+, [^ ]+\]$"


def compact(codes: Ints) -> Ints:
    """In half the memory. Widen them before any product that could pass two billion."""
    return cast(Ints, codes.astype(np.int32))


class CellKind(IntEnum):
    VALUE = 0
    GAP = 1
    TIGHT = 2  # a closed range or a set, whose ends or members may be real values
    WIDE = 3  # a band, a label or a prefix
    ANYTHING = 4
    UNKNOWN = 5  # a label that nothing explains. It could be anything too


@dataclass(frozen=True)
class Meanings:
    """For each distinct cell. A value's code is its place among the column's known values, and a gap's comes last."""

    kinds: NDArray[np.int8]
    members: list[list[int]]  # of categories: the codes that it may stand for
    lows: Floats  # of numbers and dates
    highs: Floats


@dataclass(frozen=True)
class ComparedColumn:
    source: Column  # the original's rows, followed by those of any holdout
    rows: int  # of the original
    texts: pl.Series  # the distinct released cells
    cells: Ints  # each released row's place among those
    meanings: Meanings
    has_learned_labels: bool = False

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def is_ordered(self) -> bool:
        return self.source.is_ordered

    @property
    def gap(self) -> int:
        return len(self.source.known)

    @cached_property
    def codes(self) -> Ints:
        """Of the original's rows and the holdout's."""
        return compact(np.where(self.source.codes < 0, self.gap, self.source.codes))

    @property
    def original(self) -> Ints:
        return self.codes[: self.rows]

    @cached_property
    def values(self) -> Floats:
        """Of an ordered column: the number of each code, with NaN for a gap."""
        return np.append(self.source.known.to_physical().cast(pl.Float64).to_numpy(), np.nan)

    @cached_property
    def spans(self) -> tuple[Ints, Ints]:
        """The first and the last code within each cell. In a cell that holds no known value the last is the lower."""
        if self.is_ordered:
            known, meanings = self.values[:-1], self.meanings
            first, last = known.searchsorted(meanings.lows), known.searchsorted(meanings.highs, side="right") - 1
        else:
            first, last = np.array([(some[0], some[-1]) if some else (0, -1) for some in self.meanings.members]).T
        is_gap = self.meanings.kinds == CellKind.GAP
        return np.where(is_gap, self.gap, first), np.where(is_gap, self.gap, last)

    @cached_property
    def shown(self) -> Ints:
        """The code that each released row shows. It is -1 for a generalised cell, and for a value that is new."""
        first, last = self.spans
        return compact(np.where((self.meanings.kinds <= CellKind.GAP) & (first == last), first, -1))[self.cells]

    @cached_property
    def is_unchanged(self) -> bool:
        """It holds the original's cells, or some of them, in whatever order."""
        if self.shown.min() < 0:
            return False
        before, after = (np.bincount(codes, minlength=self.gap + 1) for codes in (self.original, self.shown))
        return bool((after <= before).all())

    def share_of(self, *kinds: CellKind) -> float:
        """Of the released rows."""
        return float(np.isin(self.meanings.kinds, kinds)[self.cells].mean())

    @cached_property
    def has_suppressed_cells(self) -> bool:
        """The release has more gaps than the original, so a gap may stand for any value."""
        return self.share_of(CellKind.GAP) > float((self.original == self.gap).mean()) + 1e-12

    def holds(self, cells: Ints, codes: Ints) -> Mask:
        """Whether each of these cells is true of the value beside it."""
        kinds, (first, last) = self.meanings.kinds[cells], self.spans
        if self.is_ordered:
            is_inside = (first[cells] <= codes) & (codes <= last[cells])
        else:
            width = self.gap + 1
            pairs = [cell * width + code for cell, some in enumerate(self.meanings.members) for code in some]
            is_inside = np.isin(cells.astype(np.int64) * width + codes, pairs)
        is_open = (kinds >= CellKind.ANYTHING) | ((kinds == CellKind.GAP) & self.has_suppressed_cells)
        return np.asarray(is_inside | is_open)

    def with_labels_learned(self, sources: Ints) -> "ComparedColumn":
        """A recipient understands a label such as "Europe". We take it for the values of the rows that show it."""
        rows = np.flatnonzero((self.meanings.kinds == CellKind.UNKNOWN)[self.cells] & (sources >= 0))
        pairs = pl.DataFrame({"cell": self.cells[rows], "code": self.original[sources[rows]]})
        pairs = pairs.filter(pl.col("code") != self.gap).unique().sort("code")
        if pairs.is_empty():
            return self
        old = self.meanings
        new = Meanings(old.kinds.copy(), list(old.members), old.lows.copy(), old.highs.copy())
        for cell, codes in pairs.group_by("cell").agg("code").iter_rows():
            new.kinds[cell] = CellKind.WIDE
            if self.is_ordered:
                new.lows[cell], new.highs[cell] = self.values[codes[0]], self.values[codes[-1]]
            else:
                new.members[cell] = codes
        return replace(self, meanings=new, has_learned_labels=True)


def compared(source: Column, rows: int, released: Column, hierarchy: Hierarchy | None) -> ComparedColumn:
    lexicon = released.lexicon.sort("text")
    texts, hierarchy = lexicon["text"], hierarchy and hierarchy.with_loners(source.spell(source.known))
    own = source.lexicon
    # A text of the original stands for itself, unless the release has marked that one with a backslash.
    is_own = texts.is_in(own["text"].implode()) & ~("\\" + texts).is_in(texts.implode())
    is_gap = texts.is_in(own.filter(pl.col("value").is_null())["text"].implode())
    is_gap |= ~is_own & (lexicon["value"].is_null() | texts.str.strip_chars().is_in(GAPS))
    if source.is_ordered:
        meanings = _of_ordered(source, released, lexicon, hierarchy)
    else:
        meanings = _of_categories(source, texts, is_own, hierarchy)
    meanings.kinds[(texts.str.contains(_STARS) & ~is_own).to_numpy()] = CellKind.ANYTHING
    meanings.kinds[is_gap.to_numpy()] = CellKind.GAP
    has_no_value = np.isin(meanings.kinds, [CellKind.GAP, CellKind.ANYTHING])
    if source.is_ordered:
        meanings.lows[has_no_value] = meanings.highs[has_no_value] = np.nan
    else:
        for cell in np.flatnonzero(has_no_value):
            meanings.members[cell] = [len(source.known)] if meanings.kinds[cell] == CellKind.GAP else []
    return ComparedColumn(source, rows, texts, places_in(texts, released.text).astype(np.int32), meanings)


def _of_ordered(source: Column, released: Column, lexicon: pl.DataFrame, hierarchy: Hierarchy | None) -> Meanings:
    texts = lexicon["text"]
    lows, highs = ends(texts, source, hierarchy)
    if released.kind is source.kind and not released.doubt:  # its own reader knows how it spells a value
        is_new = ~texts.is_in(source.lexicon["text"].implode()).to_numpy() & (lows == highs)
        is_theirs = np.isnan(lows) | (is_new & (source.kind is Kind.NUMBER))
        lows[is_theirs] = highs[is_theirs] = lexicon["value"].to_physical().cast(pl.Float64).to_numpy()[is_theirs]
    is_closed = texts.str.contains(_CLOSED_RANGE).to_numpy()
    conditions = [~(np.isfinite(lows) & np.isfinite(highs)), lows == highs, is_closed]
    kinds = np.select(conditions, [CellKind.UNKNOWN, CellKind.VALUE, CellKind.TIGHT], CellKind.WIDE)
    lows[conditions[0]] = highs[conditions[0]] = np.nan
    return Meanings(kinds.astype(np.int8), [], lows, highs)


def _of_categories(source: Column, texts: pl.Series, is_own: pl.Series, hierarchy: Hierarchy | None) -> Meanings:
    """A value that another format has respelt, as 1.0 for 1, is still that value."""
    respelt = dict(zip(plain(source.lexicon["text"]), source.codes_of(source.lexicon["text"]).tolist(), strict=True))
    labels = {label for path in hierarchy.paths.values() for label in path[1:]} - {ANY} if hierarchy else set()
    found, kinds = members(texts.to_list(), source, hierarchy), np.zeros(len(texts), np.int8)
    own_codes, lists = source.codes_of(texts).tolist(), []
    for cell, (text, bare, codes, is_value) in enumerate(zip(texts, plain(texts), found, is_own, strict=True)):
        if is_value and text not in labels:
            codes = [own_codes[cell]]
        elif codes is None and bare in respelt:
            codes = [respelt[bare]]
        codes = sorted({code for code in codes or () if code >= 0})
        if not codes:
            kinds[cell] = CellKind.UNKNOWN
        elif len(codes) > 1:
            kinds[cell] = CellKind.TIGHT if text.startswith("{") else CellKind.WIDE
        elif not is_value and (text in labels or text.endswith(ANY)):
            kinds[cell] = CellKind.WIDE
        lists.append(codes)
    return Meanings(kinds, lists, np.zeros(0), np.zeros(0))
