"""What two releases of the same people give away side by side: who is left with few others of the same two cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from reticent.core import InputError, progress
from reticent.core.arrays import Ints, Mask
from reticent.people.measures.exposure import Exposure, combine, text_codes
from reticent.workflows.assessment.comparison import Comparison

_MOST_PAIRS, _PAIRS_AT_ONCE = 5 * 10**9, 2 * 10**7  # of a kind of person and a group
_MOST_MISFITS = 0.25  # of the people, whom no cell of a release is true of
_OUT, _UNKNOWN = -1, -2


@dataclass(frozen=True)
class PairRisk:
    k: int  # the smaller of the two releases' own
    people: int  # who could be placed in both, or are known to be left out of one
    history_k: int
    exposed_people: int  # who share their two cells with fewer than k - 1 others
    unique_people: int
    disclosed_people: dict[str, int]  # by sensitive column: the pair leaves one value, where neither release does
    is_exact: bool  # every row was tied to its person, and none was placed by its values

    def figures(self) -> dict[str, Any]:
        return dict(vars(self))


def pair_risk(later: Comparison, earlier: Comparison, ids: tuple[list[str], list[str]] | None = None) -> PairRisk:
    """Both are of one original, and have the same roles. `ids` names each row's person in the earlier and the later."""
    progress.current().step("Comparing the two releases")
    sides = [(each, combine(column.cells.astype(np.int64) for column in each.quasi)) for each in (earlier, later)]
    if ids:
        seen = [pl.DataFrame({"id": own, str(at): sides[at][1]}).unique() for at, own in enumerate(ids)]
        both = seen[0].join(seen[1], on="id", how="full", coalesce=True).fill_null(_OUT)
        first, second, owners, is_exact = both["0"].to_numpy(), both["1"].to_numpy(), text_codes(both["id"]), True
        k = min(int(np.bincount(each.to_series(1)).min()) for each in seen)
    else:
        first, second, owners, is_exact = _by_the_original(sides)
        k = min(Exposure(groups, each.released_owners).k for each, groups in sides)
    if not (in_both := (first >= 0) & (second >= 0)).any():
        raise InputError(
            "releases_share_nobody", earlier=earlier.released.origin.name, later=later.released.origin.name
        )
    histories = combine([first, second])
    crowds = Exposure(histories, np.unique(owners, return_inverse=True)[1]).sizes[histories]
    disclosed = {}
    for name in (name for name in later.roles.sensitive if name in earlier.columns):
        values = [(groups, each.columns[name].shown) for each, groups in sides]
        is_disclosed = _leaves_one_value(first, second, values) & in_both
        disclosed[name] = len(np.unique(owners[is_disclosed]))
    return PairRisk(
        k=k,
        people=len(np.unique(owners)),
        history_k=int(crowds.min()),
        exposed_people=len(np.unique(owners[crowds < k])),
        unique_people=len(np.unique(owners[crowds == 1])),
        disclosed_people=disclosed,
        is_exact=is_exact,
    )


def _by_the_original(sides: list[tuple[Comparison, Ints]]) -> tuple[Ints, Ints, Ints, bool]:
    """The group in each release and the person, for each row that is in either. Also gives whether all that is sure."""
    (first, is_first_exact), (second, is_second_exact) = (_group_of_each_row(*side) for side in sides)
    (earlier, groups), (later, _) = sides
    owners, is_exact = later.owners[: later.rows], is_first_exact and is_second_exact
    if not is_second_exact and (second < 0).mean() > _MOST_MISFITS:
        raise InputError("pair_needs_true_cells", table=later.released.origin.name)
    if is_first_exact and earlier.alignment:  # a row that is nobody's in the original is of somebody who has left
        left = groups[earlier.alignment.sources < 0]
        first, second = np.append(first, left), np.append(second, np.full(len(left), _OUT))
        owners = np.append(owners, owners.max() + 1 + np.arange(len(left)))
    is_in = (first >= 0) | (second >= 0)
    return first[is_in], second[is_in], owners[is_in], is_exact


def _group_of_each_row(comparison: Comparison, groups: Ints) -> tuple[Ints, bool]:
    """For the rows of the original. Also gives whether all of them are known for sure."""
    found, aligned = np.full(comparison.rows, _UNKNOWN), comparison.alignment
    if aligned:
        found[aligned.is_known] = _OUT
        found[aligned.sources[aligned.sources >= 0]] = groups[aligned.sources >= 0]
    if len(unknown := np.flatnonzero(found == _UNKNOWN)):
        found[unknown] = _narrowest_groups(comparison, groups, unknown)
    return found, not len(unknown)


def _narrowest_groups(comparison: Comparison, groups: Ints, rows: Ints) -> Ints:
    """An outsider's guess: of the groups whose cells are true of a row, the one that is true of the fewest."""
    kinds = combine(column.original.astype(np.int64) for column in comparison.quasi)
    examples, members = np.unique(kinds, return_index=True)[1], np.unique(groups, return_index=True)[1]
    if len(examples) * len(members) > _MOST_PAIRS:
        raise InputError("pair_needs_alignment", table=comparison.released.origin.name)
    people, best, fewest = np.bincount(kinds), np.full(len(examples), _OUT), np.full(len(examples), np.inf)
    for some in np.array_split(np.arange(len(members)), -(-len(examples) * len(members) // _PAIRS_AT_ONCE)):
        fits = np.ones((len(some), len(examples)), bool)
        for column in comparison.quasi:
            cells, at = np.unique(column.cells[members[some]], return_inverse=True)
            codes, of_kind = np.unique(column.original[examples], return_inverse=True)
            holds = column.holds(np.repeat(cells, len(codes)), np.tile(codes, len(cells))).reshape(len(cells), -1)
            fits &= holds[:, of_kind][at]
        for group, row in zip(some, fits, strict=True):
            covered = np.flatnonzero(row)
            better = covered[fewest[covered] > (width := people[covered].sum())]
            best[better], fewest[better] = group, width
    return np.asarray(best[kinds[rows]])


def _leaves_one_value(first: Ints, second: Ints, values: list[tuple[Ints, Ints]]) -> Mask:
    """`values` has the group and the sensitive code of each released row, for both releases."""
    people = pl.DataFrame({"0": first, "1": second})
    common = people.unique()
    for side, (groups, codes) in enumerate(values):
        shown = pl.DataFrame({str(side): groups, "code": codes}).unique().filter(pl.len().over(str(side)) > 1)
        common = common.join(shown, on=[str(side), "code"] if side else "0")
    left = people.join(common.group_by("0", "1").len(), on=["0", "1"], how="left", maintain_order="left")
    return (left["len"] == 1).fill_null(False).to_numpy()
