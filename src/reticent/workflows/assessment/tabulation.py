"""A column of both tables as an analyst would take it, with one value in each cell."""

from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Floats, Ints
from reticent.tables.decoding import is_whole
from reticent.workflows.assessment.columns import CellKind, ComparedColumn, compact

DECODING = (
    "For tables of counts and for classifiers, a range or a band is spread evenly over its width. For means, "
    "correlations and regressions it counts as its middle. A set, a label or a prefix is one of its values, drawn "
    "evenly. A star is a gap."
)
_MOST_UNBINNED = 10


@dataclass(frozen=True)
class Tabulated:
    """Numbers and dates are binned by the original's deciles, unless they have ten values or fewer."""

    column: ComparedColumn
    count: int  # of bins. The last two are for gaps, and for labels that nothing explains
    bins: Ints  # of the original's rows and the holdout's
    released_bins: Ints
    is_binned: bool
    released_ranks: Ints  # the nearest code. A classifier learns as much from that as from the value

    @property
    def name(self) -> str:
        return self.column.name

    def feature(self, rows: Ints) -> Ints:
        return self.column.codes[rows]

    def released_feature(self, rows: Ints) -> Ints:
        return self.released_ranks[rows]

    def numbers(self) -> tuple[Floats, Floats]:
        """Of an ordered column, in the original and in the release. NaN is a gap."""
        column = self.column
        return column.values[column.original], (column.meanings.lows / 2 + column.meanings.highs / 2)[column.cells]


def tabulated(column: ComparedColumn, rng: np.random.Generator) -> Tabulated:
    kinds, gap = column.meanings.kinds[column.cells], column.gap
    draws = rng.random(len(column.cells))
    if not column.is_ordered:
        choices = [some or [gap] for some in column.meanings.members]
        counts = np.array(list(map(len, choices)))
        places = (counts.cumsum() - counts)[column.cells] + (draws * counts[column.cells]).astype(np.int64)
        codes = np.array([code for some in choices for code in some], np.int32)[places]
        return Tabulated(
            column, gap + 2, column.codes, np.where(kinds == CellKind.UNKNOWN, gap + 1, codes), False, codes
        )

    known, lows, highs = column.values[:-1], column.meanings.lows[column.cells], column.meanings.highs[column.cells]
    if is_whole(column.source):
        spread = np.floor(np.ceil(lows) * (1 - draws) + (np.floor(highs) + 1) * draws)
    else:
        spread = lows * (1 - draws) + highs * draws
    values = np.where(lows < highs, spread, lows)
    midway = known[1:] / 2 + known[:-1] / 2
    own = column.values[column.original[column.original != gap]]
    is_binned = len(np.unique(own)) > _MOST_UNBINNED
    edges = np.unique(np.quantile(own / 2, np.arange(1, 10) / 10) * 2) if is_binned else midway
    count = len(edges) + 3
    bins = compact(np.append(edges.searchsorted(known), count - 2))
    released = np.select(
        [kinds == CellKind.UNKNOWN, np.isnan(values)], [count - 1, count - 2], edges.searchsorted(values)
    )
    ranks = compact(np.where(np.isnan(values), gap, midway.searchsorted(values)))
    return Tabulated(column, count, bins[column.codes], compact(released), is_binned, ranks)
