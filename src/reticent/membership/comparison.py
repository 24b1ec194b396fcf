"""Whether the user's test rows are a fair stand-in for rows that the model never saw."""

import numpy as np
import polars as pl
from scipy.stats import chi2, chi2_contingency

from reticent.core import Message, Option
from reticent.core.arrays import Ints, Mask
from reticent.membership.rates import effective_count
from reticent.membership.study import Study
from reticent.tables.column import Column

_BINS = 10
_MOST_CATEGORIES = 30
_CHANCE = 0.001  # of a false warning, over all columns


def differences(study: Study, members: Mask) -> list[Message]:
    """A warning if some column is distributed differently in the two tables."""
    names = [*study.features, study.target.name]
    worth = effective_count(study.owners) / len(members)
    chances = {name: _chance(study.table.column(name), members, worth) for name in names}
    shifted = sorted((name for name in names if chances[name] < _CHANCE / len(names)), key=chances.__getitem__)
    return [Message("test_rows_differ", columns=shifted)] if shifted else []


def doubt_on_split(study: Study, members: Mask) -> Message | None:
    """Training rows or people among the test rows count as false alarms, and so hide the leak."""
    for name in study.repeating:
        codes = study.table.column(name).codes
        if np.isin(codes[~members], codes[members & (codes >= 0)]).mean() > 0.01:
            return Message("undeclared_person", column=name, person=Option("person", name))
    return _doubt_on_copies(study, members) if study.has_test_table else None


def _doubt_on_copies(study: Study, members: Mask) -> Message | None:
    names = [*study.features, study.target.name]
    codes = pl.DataFrame({str(place): study.table.column(name).codes for place, name in enumerate(names)})
    kinds = codes.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy()
    in_training = np.bincount(kinds[members], minlength=kinds.max() + 1)
    copied = float((in_training[kinds[~members]] > 0).mean())
    usual = float((in_training[kinds[members]] > 1).mean())  # how often a row has a twin there by chance
    if copied <= usual + 0.005 + 4 * np.sqrt(usual * (1 - usual) / (~members).sum()) or copied * (~members).sum() < 3:
        return None
    return Message("test_rows_in_training", share=copied)


def _chance(column: Column, members: Mask, worth: float) -> float:
    """The p-value of a chi-squared test on deciles or common values."""
    bins = _bins(column)
    counts = np.array([np.bincount(bins[side], minlength=bins.max() + 1) for side in (members, ~members)])
    is_rare = counts.sum(axis=0) * counts.sum(axis=1).min() < 5 * counts.sum()
    counts = np.column_stack([counts[:, ~is_rare], counts[:, is_rare].sum(axis=1)])
    counts = counts[:, counts.sum(axis=0) * counts.sum(axis=1).min() >= 3 * counts.sum()]
    if counts.shape[1] < 2 or not counts.sum(axis=1).all():
        return 1.0
    test = chi2_contingency(counts)
    return float(chi2.sf(test.statistic * worth, test.dof))


def _bins(column: Column) -> Ints:
    codes = column.codes
    if column.is_ordered and len(column.known) > _BINS:
        edges = np.quantile(codes[codes >= 0], np.linspace(0, 1, _BINS + 1)[1:-1])
        return np.where(codes < 0, 0, 1 + np.searchsorted(edges, codes))
    ranks = np.argsort(np.argsort(-np.bincount(codes + 1), kind="stable"))
    return np.minimum(ranks[codes + 1], _MOST_CATEGORIES)
