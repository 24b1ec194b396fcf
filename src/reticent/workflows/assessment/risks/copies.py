"""Released rows that are an original row, unchanged."""

from dataclasses import dataclass

import numpy as np

from reticent.core import InputError, Message
from reticent.membership.rates import Estimate
from reticent.people.measures.exposure import combine
from reticent.workflows.assessment.comparison import Comparison
from reticent.workflows.assessment.estimates import share_of


@dataclass(frozen=True)
class Copies:
    rows: int  # that equal, in all shared columns, a row that is unique in the original
    share: Estimate  # of the released rows
    control: float  # the share of other people's rows that do so by chance
    unique_rows: int  # of the release, with all its columns
    is_copy: bool


def copies_in(comparison: Comparison) -> Copies:
    """Without a holdout, the control is Good and Turing's: a new row repeats a unique one as often as pairs occur."""
    rows, released, columns = comparison.rows, len(comparison.released), comparison.columns.values()
    keys = combine(np.concatenate([column.codes, column.shown]) for column in columns)
    original, holdout, shown = np.split(keys, [rows, len(keys) - released])
    before, after = (np.bincount(part, minlength=keys.max() + 1) for part in (original, shown))
    copied, control = int((before[shown] == 1).sum()), float((before[original] == 2).mean())
    if len(holdout):
        repeated = share_of(int((before[holdout] == 1).sum()), len(holdout))
        if repeated.low > 1.5 * control + 0.05:
            name = comparison.holdout.origin.name if comparison.holdout else ""
            raise InputError("holdout_holds_members", table=name, share=repeated.value)
        control = repeated.value
    same, share = np.minimum(before, after).sum() / released, share_of(copied, released)
    # Where few people were rare, a sound release changes few rows too.
    is_grouped = np.bincount(combine(column.cells for column in comparison.quasi)).min() > 1
    is_near = same >= (1 if is_grouped else 0.99) and share.low > 1.5 * control + 0.05
    is_copy = is_near or (same == 1 and released == rows)
    unique = int((np.bincount(combine(column.cells for column in columns)) == 1).sum())
    return Copies(copied, share, control, unique, bool(is_copy))


def copy_warning(comparison: Comparison) -> Message:
    scope = "the original" if len(comparison.released) >= 0.99 * comparison.rows else "a part of the original"
    return Message("release_is_copy", scope=scope)
