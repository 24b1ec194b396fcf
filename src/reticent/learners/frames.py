"""Read a frame by its types alone, as an estimator must: a number is a number, and all else is a category."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from reticent.core import InputError
from reticent.core.arrays import Floats
from reticent.learners.dataset import Feature
from reticent.learners.rule_text import plain_number
from reticent.learners.target import loose


def validated_columns(estimator: Any, X: Any, reset: bool) -> dict[str, Any]:
    """As `frame_columns`, after scikit-learn's checks of the columns' names and number."""
    from sklearn.utils.validation import validate_data  # the verb `rules` does without scikit-learn

    if hasattr(X, "collect"):
        raise InputError("x_is_lazy")
    if isinstance(X, pl.DataFrame) and all(X.shape):  # scikit-learn 1.7 does not see its columns' names
        import pandas

        validate_data(estimator, pandas.DataFrame(columns=X.columns), reset=reset, skip_check_array=True)
        return frame_columns(X)
    if hasattr(X, "columns") and all(X.shape):
        return frame_columns(validate_data(estimator, X, reset=reset, skip_check_array=True))
    if isinstance(X, list) and np.asarray(X, object).ndim == 2 and np.asarray(X).dtype.kind == "U":
        X = np.asarray(X, object)  # or NumPy would make text of the numbers beside it
    return frame_columns(validate_data(estimator, X, reset=reset, dtype=None, ensure_all_finite=False))


def frame_columns(rows: Any) -> dict[str, Any]:
    """The columns of an array are called x0, x1 and so on."""
    if isinstance(rows, pl.DataFrame):
        return {column.name: column for column in rows.iter_columns()}
    if hasattr(rows, "iloc"):
        columns = {str(name): column for name, column in rows.items()}
        if len(columns) < rows.shape[1]:
            raise InputError("repeated_feature_name")
        return columns
    return {f"x{place}": column for place, column in enumerate(np.asarray(rows).T)}


def read_column(name: str, column: Any, as_category: bool = False) -> tuple[Feature, Floats]:
    kind = "category" if as_category else kind_of(column)
    if kind == "category":
        values, codes = _categories(column)
        return Feature(name, "category", tuple(values)), codes
    if kind == "date":
        moments = _moments(column)
        return Feature(name, "date", is_daily=not np.nansum(moments % 86_400e6)), moments
    numbers = _numbers(column)
    if np.isinf(numbers).any():
        raise InputError("infinite_feature", column=name)
    return Feature(name, "category" if np.isnan(numbers).all() else "number"), numbers


def read_like(feature: Feature, column: Any) -> Floats:
    """New rows' values, in the terms of a training column. A category that it never had is -1."""
    found, values = read_column(feature.name, column, feature.kind == "category")
    if feature.kind == "category":
        places = {value: place for place, value in enumerate(feature.values)}
        alike = {loose(value): place for value, place in places.items() if loose(value)[-1:].isdigit()}  # True is 1
        known = np.array([*(places.get(v, alike.get(loose(v), -1)) for v in found.values), np.nan], np.float64)
        return known[np.nan_to_num(values, nan=-1).astype(np.int64)]
    if found.kind != feature.kind and not np.isnan(values).all():
        raise InputError("feature_changed_kind", column=feature.name, trained=feature.kind, found=found.kind)
    return values


def kind_of(column: Any) -> str:
    if isinstance(column, pl.Series):
        is_date = column.dtype == pl.Date or isinstance(column.dtype, pl.Datetime)
        return "number" if column.dtype.is_numeric() else "date" if is_date else "category"
    if column.dtype == object:  # as in an array made from a frame of mixed types
        if all(_is_number(cell) or _is_gap(cell) for cell in column):
            return "number"
        return "date" if all(isinstance(cell, date) or _is_gap(cell) for cell in column) else "category"
    return {"i": "number", "u": "number", "f": "number", "M": "date"}.get(column.dtype.kind, "category")


def _numbers(column: Any) -> Floats:
    if isinstance(column, pl.Series):
        return column.cast(pl.Float64).to_numpy()
    if column.dtype == object:
        return np.array([np.nan if _is_gap(cell) else cell for cell in column], np.float64)
    return np.asarray(column.to_numpy(np.float64, na_value=np.nan) if hasattr(column, "iloc") else column, np.float64)


def _moments(column: Any) -> Floats:
    if isinstance(column, pl.Series):
        return column.dt.epoch("us").cast(pl.Float64).to_numpy()
    if column.dtype == object:
        column = [None if _is_gap(cell) else cell for cell in column]
    moments = np.asarray(getattr(column, "values", column)).astype("datetime64[us]")
    return np.where(np.isnat(moments), np.nan, moments.astype(np.int64))


def _categories(column: Any) -> tuple[Sequence[str], Floats]:
    """In the order that the type declares, or else sorted."""
    if isinstance(column, pl.Series):
        if not isinstance(column.dtype, pl.Enum):
            if column.dtype != pl.String:
                seen = column.drop_nulls().unique().sort()
                texts = [None if _is_gap(value) else _text(value) for value in seen]
                column = column.replace_strict(seen, texts, default=None, return_dtype=pl.String)
            column = column.cast(pl.Enum(column.drop_nulls().unique().sort()))
        return column.dtype.categories.to_list(), column.to_physical().cast(pl.Float64).to_numpy()
    if hasattr(column, "cat"):
        codes = column.cat.codes.to_numpy()
        return [_text(value) for value in column.cat.categories], np.where(codes < 0, np.nan, codes)
    codes, seen = column.factorize() if hasattr(column, "factorize") else (np.arange(len(column)), column)
    texts = [None if _is_gap(value) else _text(value) for value in seen]
    places = {text: place for place, text in enumerate(sorted({text for text in texts if text is not None}))}
    recoded = np.array([np.nan if text is None else places[text] for text in [*texts, None]], np.float64)
    return list(places), recoded[codes]


def _text(value: Any) -> str:
    """A gap turns a column's whole numbers into floats, and that must not change what they are called."""
    return str(plain_number(float(value)) if isinstance(value, float | np.floating) else value)


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def _is_gap(cell: Any) -> bool:
    return cell is None or type(cell).__name__ in ("NAType", "NaTType") or (_is_number(cell) and cell != cell)
