"""How often an outsider picks a person's own row. They take the class that fits best, and one of its rows at random."""

from dataclasses import dataclass, replace

import numpy as np

from reticent.core.arrays import Ints, Mask
from reticent.membership.rates import Estimate
from reticent.workflows.assessment.comparison import Comparison
from reticent.workflows.assessment.estimates import mean_chance
from reticent.workflows.assessment.risks.outsider import Attempts, Outsider


@dataclass(frozen=True)
class Linking:
    everyone: Estimate
    rare: Estimate | None
    control: float  # of a blind guess
    tried: int


def linking_of(comparison: Comparison, outsider: Outsider) -> Linking | None:
    """By the way of matching that is more surely the better. None where the rows can't be aligned."""
    if not (alignment := comparison.alignment):
        return None
    is_aligned, classes = alignment.sources >= 0, outsider.nearest.matcher.classes
    pairs = np.sort(classes[is_aligned] * comparison.rows + comparison.owners[alignment.sources[is_aligned]])
    ways = [_marked(comparison, each, pairs, alignment.is_known) for each in (outsider.nearest, outsider.likeliest)]
    if not (marked := [way for way in ways if way]):
        return None
    rare = max((way.rare for way in marked if way.rare), key=lambda estimate: estimate.low, default=None)
    return replace(max(marked, key=lambda way: way.everyone.low), rare=rare)


def _marked(comparison: Comparison, attempts: Attempts, pairs: Ints, is_known: Mask) -> Linking | None:
    """`pairs` has a sorted key for the class and the person of each released row."""
    is_judged = attempts.is_member.copy()
    is_judged[is_judged] = is_known[attempts.rows[is_judged]]
    owners, picked = comparison.owners[attempts.rows], attempts.fits.classes
    wanted = picked * comparison.rows + owners
    chances = (pairs.searchsorted(wanted, side="right") - pairs.searchsorted(wanted)) / attempts.matcher.sizes[picked]
    sample, rare = is_judged & attempts.is_typical, is_judged & attempts.is_rare
    if not (everyone := mean_chance(chances[sample], owners[sample])):
        return None
    rows_each = np.bincount(comparison.owners[: comparison.rows])[owners[sample]].mean()
    control = rows_each / len(comparison.released)
    return Linking(everyone, mean_chance(chances[rare], owners[rare]), min(float(control), 1.0), int(sample.sum()))
