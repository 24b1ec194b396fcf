"""One regression on both tables, and how far its intervals overlap."""

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from reticent.core import InputError, progress
from reticent.core.arrays import Floats, Ints
from reticent.tables.options import Kind
from reticent.workflows.assessment.tabulation import Tabulated
from reticent.workflows.assessment.usefulness.fitting import Coefficients, fit
from reticent.workflows.assessment.usefulness.formulas import Formula
from reticent.workflows.assessment.usefulness.weights import Weights

_MOST_TERMS, _CHUNK, _DAY = 500, 100_000, 86_400e6


@dataclass(frozen=True)
class Regression:
    formula: str
    positive: str | None  # the outcome whose odds a logistic regression gives; None for a linear one
    terms: list[str]
    spreads: Floats  # each number term's standard deviation in the original, and 1 for the others
    original: Coefficients
    released: Coefficients

    @property
    def overlaps(self) -> Floats:
        """The shared part of two intervals, as a mean of its shares in each (Karr and others, 2006)."""
        one, other = self.original, self.released
        shared = (np.minimum(one.highs, other.highs) - np.maximum(one.lows, other.lows)).clip(0)
        with np.errstate(all="ignore"):
            return np.asarray(shared / (one.highs - one.lows) / 2 + shared / (other.highs - other.lows) / 2)

    @property
    def inside(self) -> int:
        """The release's coefficients that lie in the original's intervals."""
        return int(((self.original.lows <= self.released.values) & (self.released.values <= self.original.highs)).sum())

    @property
    def estimated(self) -> int:
        return int(np.isfinite(self.original.values).sum())


def need_fittable(formula: Formula, columns: dict[str, Tabulated]) -> None:
    for name in (name for name in (formula.outcome, *formula.predictors) if name not in columns):
        raise InputError("formula_column_not_shared", formula=formula.text, column=name)
    outcome = columns[formula.outcome]
    values = len(_levels(outcome))
    if values < 2 or (values > 2 and not outcome.column.is_ordered):
        raise InputError("unfittable_outcome", formula=formula.text, column=outcome.name, values=values)
    widths = {n: 1 if columns[n].column.is_ordered else len(_levels(columns[n])) for n in formula.predictors}
    if (terms := sum(math.prod(widths[name] for name in term) for term in formula.terms)) > _MOST_TERMS:
        raise InputError("formula_too_large", formula=formula.text, terms=terms, most=_MOST_TERMS)


def regression_of(formula: Formula, columns: dict[str, Tabulated], weights: Weights) -> Regression:
    """An outcome with two values makes it logistic. Rows with a gap in any of its columns are left out."""
    progress.current().step("Fitting the regressions")
    outcome, predictors = columns[formula.outcome], [columns[name] for name in formula.predictors]
    levels = _levels(outcome)
    is_logistic = len(levels) == 2
    values = [_chances(outcome, levels) if is_logistic else _values(outcome), *map(_values, predictors)]
    complete = [np.flatnonzero(~np.any([np.isnan(pair[side]) for pair in values], axis=0)) for side in (0, 1)]
    if not len(complete[0]):
        raise InputError("no_complete_rows", formula=formula.text)
    # The categories are those of the original's complete rows, and the first is the reference.
    categories = [
        None if c.column.is_ordered else np.unique(p[0][complete[0]])
        for c, p in zip(predictors, values[1:], strict=True)
    ]
    fits, terms, spreads = [], list[str](), np.zeros(0)
    for side, (rows, own) in enumerate(zip(complete, (weights.original, weights.released), strict=True)):
        for pair, known in zip(values[1:], categories, strict=True):
            rows = rows if known is None else rows[np.isin(pair[side][rows], known)]
        rows = rows[own[rows] > 0]
        if not len(rows):
            nothing = np.full(len(terms), np.nan)
            fits.append(Coefficients(nothing, nothing, nothing, rows=0))
            continue
        design, terms = _design(formula, [pair[side][rows] for pair in values[1:]], categories)
        fits.append(fit(design, values[0][side][rows], own[rows] if weights.column else None, is_logistic))
        spreads = spreads if side else _spreads(design)
    positive = _spelt(outcome, int(levels[1])) if is_logistic else None
    return Regression(formula.text, positive, [_named(term, predictors) for term in terms], spreads, *fits)


def _levels(column: Tabulated) -> Ints:
    """The original's codes."""
    return np.flatnonzero(np.bincount(column.column.original, minlength=column.column.gap + 1)[:-1])


def _values(column: Tabulated) -> tuple[Floats, Floats]:
    """Numbers, dates in days since 1970, or the codes of categories."""
    if not column.column.is_ordered:
        return _codes(column)
    before, after = column.numbers()
    return (before / _DAY, after / _DAY) if column.column.source.kind is Kind.DATE else (before, after)


def _codes(column: Tabulated) -> tuple[Floats, Floats]:
    before, after = column.column.original, column.released_ranks
    return np.where(before == column.column.gap, np.nan, before), np.where(after == column.column.gap, np.nan, after)


def _chances(column: Tabulated, levels: Ints) -> tuple[Floats, Floats]:
    before, after = (np.select([codes == levels[0], codes == levels[1]], [0, 1], np.nan) for codes in _codes(column))
    return before, after


def _design(formula: Formula, values: list[Floats], categories: list[Floats | None]) -> tuple[Any, list[str]]:
    """Formulaic gets the names x0, x1 and so on, and codes for the categories."""
    import pandas as pd
    from formulaic import model_matrix
    from scipy import sparse

    names = {name: f"x{place}" for place, name in enumerate(formula.predictors)}
    columns = zip(names.values(), values, categories, strict=True)
    frame = pd.DataFrame(
        {
            name: own if known is None else pd.Categorical(own.astype(int), known.astype(int))
            for name, own, known in columns
        }
    )
    terms = " + ".join(":".join(map(names.__getitem__, term)) for term in formula.terms)
    blocks = []
    for start in range(0, len(frame), _CHUNK):
        block = model_matrix(terms, frame.iloc[start : start + _CHUNK], output="sparse", context={})
        blocks.append(sparse.csr_array(block.__wrapped__))
    return sparse.vstack(blocks, format="csr"), list(block.model_spec.column_names)


def _spreads(design: Any) -> Floats:
    head = design[:_CHUNK]
    means, squares = head.mean(axis=0), head.power(2).mean(axis=0)
    return np.where(means == squares, 1.0, np.sqrt((squares - means**2).clip(0)))


def _named(term: str, predictors: list[Tabulated]) -> str:
    """As statsmodels names it, such as `age:sex[T.Male]`."""

    def factor(found: re.Match[str]) -> str:
        column = predictors[int(found[1])]
        return column.name if found[3] is None else f"{column.name}[{found[2]}{_spelt(column, int(found[3]))}]"

    return re.sub(r"x(\d+)(?:\[((?:T\.)?)(\d+)\])?", factor, term)


def _spelt(column: Tabulated, code: int) -> str:
    source = column.column.source
    return str(source.spell(source.known[code : code + 1])[0])
