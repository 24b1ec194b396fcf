"""Look for released rows whose columns no longer agree with each other, as an analyst would."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arrays import Floats
from reticent.hiding.edits import as_cells
from reticent.learners.dataset import Dataset

_MOST_ROWS = 20_000
_ROUNDING = 0.01  # of a column's standard deviation: what a formula may leave unexplained


@dataclass(frozen=True)
class Mismatch:
    columns: list[str]
    rows: int


def mismatches(
    original: Dataset, release: Dataset, pairs: Sequence[tuple[int, int]], names: Sequence[str]
) -> list[Mismatch]:
    before, after = as_cells(original), as_cells(release)
    found = {}
    for pair in {(min(pair), max(pair)) for pair in pairs}:
        known, seen = (pl.DataFrame(list(cells[list(pair)])) for cells in (before, after))
        found[frozenset(pair)] = seen.join(known, on=known.columns, how="anti").height
    numbers = [place for place, feature in enumerate(original.features) if feature.kind != "category"]
    for places, rows in _broken_formulas(before[numbers], after[numbers]):
        found.setdefault(frozenset(numbers[place] for place in places), rows)
    ordered = sorted((-rows, sorted(places)) for places, rows in found.items() if rows)
    return [Mismatch([names[place] for place in places], -rows) for rows, places in ordered]


def _broken_formulas(before: Floats, after: Floats) -> list[tuple[list[int], int]]:
    """Columns of which one is a weighted sum of the others, such as a total, with the rows where it no longer is."""
    usable = np.flatnonzero(np.isnan(before).mean(axis=1) < 0.1)
    whole = before[usable][:, ~np.isnan(before[usable]).any(axis=0)]
    if whole.shape[1] < 2 * len(usable) + 20:
        return []
    varies = np.ptp(whole, axis=1) > 0
    usable, whole = usable[varies], whole[varies]
    if len(usable) < 3:
        return []
    centre, spread = whole.mean(axis=1, keepdims=True), whole.std(axis=1, keepdims=True)
    known, seen = (whole - centre) / spread, (after[usable] - centre) / spread
    sample = known[:, :: -(-known.shape[1] // _MOST_ROWS)]
    precision = np.linalg.inv(sample @ sample.T / sample.shape[1] + 1e-9 * np.eye(len(usable)))
    found = []
    for place in np.flatnonzero(np.diag(precision) > _ROUNDING**-2):
        weights = precision[place] / precision[place, place]  # they give what the other columns leave of this one
        most = max(2 * abs(weights @ known).max(), 1e-6)
        parts = usable[abs(weights) > _ROUNDING].tolist()
        found.append((parts, int((abs(weights @ seen) > most).sum())))
    return found
