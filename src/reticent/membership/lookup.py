"""The test that needs no prediction: look a row's rare values up in the model's file.

Encoders and categorical boosters list the categories that they met, vectorisers their words, and a quantile transformer
most of a small table's numbers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator

from reticent.core.arrays import Floats, Ints
from reticent.learners.categories import listed_categories
from reticent.learners.inspection import contents
from reticent.membership.study import Study
from reticent.tables.options import Kind

_VALUE_STORES = ("categories_", "quantiles_", "vocabulary_", "bin_edges_")
_MOST_PEOPLE = 3  # of a value that is rare


def stored_values(model: Any) -> set[str]:
    stores = [
        vars(part).get(name) for part in contents(model) if isinstance(part, BaseEstimator) for name in _VALUE_STORES
    ]
    stores += listed_categories(model)
    found = set()
    for item in contents(stores):
        if isinstance(item, list | dict | np.ndarray) and item is not stores:
            values = item.ravel().tolist() if isinstance(item, np.ndarray) else item
            found |= {_key(value) for value in values if isinstance(value, str | int | float)}
    return found


def lookup_scores(stored: set[str], study: Study, names: Sequence[str], rows: Ints) -> tuple[Floats | None, list[str]]:
    """The rarer a stored value, the more it counts. Also gives the columns whose rare values are stored."""
    scores, columns = np.zeros(len(rows)), []
    for column in map(study.table.column, names if stored else ()):
        codes = column.codes[rows]
        holders = pl.DataFrame({"code": codes, "owner": study.owners[rows]}).unique().filter(pl.col("code") >= 0)
        people = np.bincount(holders["code"].to_numpy(), minlength=len(column.known))
        rare = np.flatnonzero((people > 0) & (people <= _MOST_PEOPLE))
        values = column.known if column.kind is Kind.NUMBER else column.spellings
        found = rare[np.array([_key(value) in stored for value in values.gather(rare).to_list()], bool)]
        if len(found) >= max(3, 0.02 * len(rare)):
            worth = np.zeros(len(people) + 1)
            worth[found] = 1 / people[found]
            scores += worth[codes]
            columns.append(column.name)
    return scores if columns else None, columns


def _key(value: str | float) -> str:
    try:
        return f"{float(value):.12g}"
    except (ValueError, OverflowError):
        return str(value).strip().casefold()
