"""How well an outsider tells the original's people from others, by how well the release fits each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from scipy.stats import rankdata

from reticent.core.arrays import Floats, Mask
from reticent.membership.rates import Estimate, Rates, rates_of
from reticent.workflows.assessment.columns import CellKind, ComparedColumn
from reticent.workflows.assessment.comparison import Comparison
from reticent.workflows.assessment.risks.matching import Fits
from reticent.workflows.assessment.risks.outsider import Attempts, Outsider

_MOST_TRIED = 20_000  # rows of each table, for a column by itself


@dataclass(frozen=True)
class Presence:
    """Each figure is that of the strongest test."""

    everyone: Rates
    rare: Rates | None
    control: float  # the AUC in a release whose columns were each shuffled
    rare_control: float | None
    members: int
    others: int


def presence_of(comparison: Comparison, outsider: Outsider) -> Presence:
    """Each test scores a person by a whole released row.

    The first takes the nearest row. The second takes the likeliest, if that fits in every column that was passed on.
    The third takes how much better the likeliest fits than it does after a shuffle. What a single column gives away is
    measured by `by_one_column`.
    """
    near, likely = outsider.nearest, outsider.likeliest
    assert near.controls
    assert likely.controls
    weights = likely.matcher.weights(likely.rows, likely.fits).round(9)
    anchored = np.where(likely.matcher.fit_where_unchanged(likely.rows, likely.fits), weights, weights.min() - 1)
    gain = (likely.controls.shortfalls - likely.fits.shortfalls).round(9)
    tests = [(near, _closeness(near, near.fits)), (likely, anchored), (likely, gain)]
    shuffled = _closeness(near, near.controls)

    def rates(whom: Callable[[Attempts], Mask]) -> tuple[Rates | None, float | None]:
        found = []
        for attempts, scores in tests:
            among = whom(attempts)
            is_member, owners = attempts.is_member[among], comparison.owners[attempts.rows[among]]
            if is_member.any() and not is_member.all():
                found.append(rates_of(scores[among], is_member, owners, rivals=len(tests)))
        if not found:
            return None, None
        return _surest(found), _auc(shuffled[whom(near)], near.is_member[whom(near)])

    (everyone, control), (rare, rare_control) = rates(attrgetter("is_typical")), rates(attrgetter("is_rare"))
    assert everyone is not None
    assert control is not None
    members = int((near.is_member & near.is_typical).sum())
    return Presence(everyone, rare, control, rare_control, members, int(near.is_typical.sum()) - members)


def _surest(tests: list[Rates]) -> Rates:
    """Each figure from the test that gives it the highest lower bound. A small sample may be high by chance."""
    best = max(tests, key=lambda test: test.auc.low)
    leak = max((test.leak for test in tests if test.leak), key=lambda estimate: estimate.low, default=None)
    return replace(best, leak=leak)


def _closeness(attempts: Attempts, fits: Fits) -> Floats:
    """A row that fits in every cell tells the more, the less likely that is by chance."""
    return np.where(fits.distances > 0, -fits.distances, attempts.matcher.weights(attempts.rows, fits)).round(9)


def _auc(scores: Floats, is_member: Mask) -> float:
    members = int(is_member.sum())
    return float((rankdata(scores)[is_member].mean() - (members + 1) / 2) / (len(scores) - members))


def by_one_column(comparison: Comparison, rng: np.random.Generator) -> tuple[str, Estimate]:
    """The column that tells most by itself: a rare value that the release shows is a member's, in whichever row."""
    rows, others = comparison.rows, len(comparison.owners) - comparison.rows
    tried = np.append(rng.permutation(rows)[:_MOST_TRIED], rows + rng.permutation(others)[:_MOST_TRIED])
    is_member = tried < rows
    best = max(comparison.columns.values(), key=lambda column: _auc(_is_shown(column)[column.codes[tried]], is_member))
    scores = _is_shown(best)[best.codes[tried]]
    return best.name, rates_of(scores, is_member, comparison.owners[tried], rivals=len(comparison.columns)).auc


def _is_shown(column: ComparedColumn) -> Floats:
    """For each value: whether it is a cell, the end of a closed range or the member of a set."""
    shown, kinds, (first, last) = np.zeros(column.gap + 1), column.meanings.kinds, column.spans
    is_naming = kinds <= CellKind.TIGHT
    if column.is_ordered:
        for codes, ends in ((first, column.meanings.lows), (last, column.meanings.highs)):
            shown[codes[is_naming & (column.values[codes] == ends)]] = 1
        shown[column.gap] = (kinds == CellKind.GAP).any()
    else:
        shown[[code for cell in np.flatnonzero(is_naming) for code in column.meanings.members[cell]]] = 1
    return shown
