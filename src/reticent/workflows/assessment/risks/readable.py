"""People whose every quasi-identifier can be read off the release.

The ends of a closed range and the members of a set are real values. So where all the other cells of a row are plain,
the row spells out somebody's quasi-identifiers in full. Where two cells are generalised, it does not say which values
go together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reticent.core.arrays import Ints, Mask
from reticent.membership.rates import Estimate
from reticent.people.measures.exposure import combine
from reticent.workflows.assessment.columns import CellKind, ComparedColumn
from reticent.workflows.assessment.comparison import Comparison
from reticent.workflows.assessment.estimates import share_of


@dataclass(frozen=True)
class Readable:
    people: int  # whose quasi-identifiers nobody else in the original has, and the release spells out
    share: Estimate  # of the original's people
    control: float  # the same for the holdout's people, or else in a release whose columns were each shuffled


def readable_people(comparison: Comparison, rng: np.random.Generator) -> Readable:
    rows, columns, owners = comparison.rows, comparison.quasi, comparison.owners
    groups = combine(column.codes for column in columns)
    holders = np.zeros(groups.max() + 1, np.int64)
    sizes = np.bincount(groups[np.unique(combine([groups[:rows], owners[:rows]]), return_index=True)[1]])
    holders[: len(sizes)] = sizes
    is_alone = holders[groups] == (np.arange(len(groups)) < rows)  # no other member has these values

    def found(cells: Sequence[Ints], among: slice) -> tuple[int, int]:
        is_found = is_alone & _is_spelt_out(columns, cells)
        return len(np.unique(owners[among][is_found[among]])), len(np.unique(owners[among]))

    cells = [column.cells for column in columns]
    people, everyone = found(cells, slice(rows))
    if comparison.holdout is None:
        by_chance, others = found([rng.permutation(some) for some in cells], slice(rows))
    else:
        by_chance, others = found(cells, slice(rows, None))
    return Readable(people, share_of(people, everyone), by_chance / others)


def _is_spelt_out(columns: Sequence[ComparedColumn], cells: Sequence[Ints]) -> Mask:
    """For each row of the original and the holdout."""
    plain = np.column_stack([_plain_codes(column)[some] for column, some in zip(columns, cells, strict=True)])
    is_open = plain < 0
    readings, has_one = [plain[~is_open.any(axis=1)]], is_open.sum(axis=1) == 1
    for place, column in enumerate(columns):
        rows = np.flatnonzero(has_one & is_open[:, place] & (column.meanings.kinds == CellKind.TIGHT)[cells[place]])
        if len(rows):
            rows = rows[np.unique(combine([*plain[rows].T, cells[place][rows]]), return_index=True)[1]]
            named = [_named_codes(column, cell) for cell in cells[place][rows]]
            readings.append(np.repeat(plain[rows], list(map(len, named)), axis=0))
            readings[-1][:, place] = [code for some in named for code in some]
    spelt = np.concatenate(readings)
    keys = combine(np.concatenate([column.codes, spelt[:, place]]) for place, column in enumerate(columns))
    return np.isin(keys[: len(columns[0].codes)], keys[len(columns[0].codes) :])


def _plain_codes(column: ComparedColumn) -> Ints:
    """For each cell, or -1. A gap that may have been suppressed says nothing."""
    kinds, (first, last) = column.meanings.kinds, column.spans
    is_plain = (kinds == CellKind.VALUE) | ((kinds == CellKind.GAP) & (not column.has_suppressed_cells))
    return np.where(is_plain & (first == last), first, -1).astype(np.int32)


def _named_codes(column: ComparedColumn, cell: int) -> list[int]:
    if not column.is_ordered:
        return column.meanings.members[cell]
    ends = zip(column.spans, (column.meanings.lows, column.meanings.highs), strict=True)
    return [codes[cell] for codes, values in ends if column.values[codes[cell]] == values[cell]]
