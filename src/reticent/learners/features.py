"""Turn raw rows into the numbers that a model takes.

Saved models name both classes by their module and hold their attributes, so neither may change.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from reticent.core import InputError
from reticent.core.arrays import Floats, Ints
from reticent.learners.target import loose
from reticent.tables.frames import from_frame
from reticent.tables.interpret import tidy, usual_gaps
from reticent.tables.options import Kind, Reading
from reticent.tables.table import Table

MOST_CATEGORIES = 64
LEAST_ROWS = 5  # a rarer value is not named in the model, where it would point to its rows
_DAY = 86_400e6  # microseconds


def column_specs(table: Table, names: Sequence[str]) -> list[dict[str, Any]]:
    """How each column was read, so that new rows are read the same way. It holds no value but the marks for gaps."""
    specs = []
    for column in (table.column(name).settled() for name in names):
        marks = {*column.lexicon.filter(pl.col("value").is_null())["text"], *(table.reading.missing or ())}
        order = column.notation.date_order or table.reading.date_order
        kind = column.kind.value if column.is_ordered else "category"
        gaps = sorted({mark.strip() for mark in marks} - {""})
        decimal = column.notation.decimal
        specs.append({"name": column.name, "kind": kind, "gaps": gaps, "decimal": decimal, "date_order": order})
    return specs


def steady_column_specs(table: Table, names: Sequence[str]) -> list[dict[str, Any]]:
    """With all the usual marks for gaps, so that it does not show which of them some row had."""
    specs = column_specs(table, names)
    for spec, column in zip(specs, map(table.column, names), strict=True):
        if table.reading.missing is None:
            usual = set(usual_gaps(column.is_ordered)) - {"", *column.lexicon.drop_nulls("value")["text"]}
            spec["gaps"] = sorted({*spec["gaps"], *usual})
    return specs


def value_frame(table: Table, names: Sequence[str]) -> pl.DataFrame:
    """The columns as numbers, dates and tidy text, which `RowEncoder` takes without parsing."""
    return pl.DataFrame({name: table.column(name).values for name in names})


class RowEncoder(TransformerMixin, BaseEstimator):
    """Raw rows, as a pandas or Polars frame, to a matrix with NaN for gaps.

    A number stays, and a date counts days. A column of either kind that has gaps gets a flag for them too. A category
    with two values is one column, and any other gets one for each common value. Columns are found by name, and others
    are ignored.
    """

    def __init__(self, columns: Sequence[Mapping[str, Any]] = ()) -> None:
        self.columns = columns

    def fit(self, X: Any, y: Any = None) -> Self:
        table = self._table(X)
        self.categories_: list[list[str]] = []
        self.flags_: list[bool] = []  # of a category: it is one column. Of a number: it has a flag for gaps
        for spec in self.columns:
            if spec["kind"] == "category":
                texts = _texts(table, spec)
                counts = texts.drop_nulls().alias("text").value_counts(name="rows")
                common = counts.filter(pl.col("rows") >= LEAST_ROWS).sort(["rows", "text"], descending=[True, False])
                self.categories_.append(sorted(common["text"].head(MOST_CATEGORIES)))
                self.flags_.append(common.height == counts.height == 2)
            else:
                self.categories_.append([])
                self.flags_.append(bool(np.isnan(_numbers(table, spec)).any()))
        if not len(self.get_feature_names_out()):
            raise InputError("nothing_to_learn_from", rows=LEAST_ROWS)
        return self

    def transform(self, X: Any) -> Floats:
        check_is_fitted(self)
        table = self._table(X)
        parts: list[NDArray[Any]] = []
        for spec, categories, flag in zip(self.columns, self.categories_, self.flags_, strict=True):
            if spec["kind"] != "category":
                numbers = _numbers(table, spec)
                parts += [numbers, np.isnan(numbers)] if flag else [numbers]
            elif categories:
                codes = _codes(_texts(table, spec), categories)
                parts += [np.where(codes < 0, np.nan, codes)] if flag else [codes == c for c in range(len(categories))]
        return np.column_stack(parts).astype(np.float64, copy=False)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        names = []
        for spec, categories, flag in zip(self.columns, self.categories_, self.flags_, strict=True):
            if spec["kind"] == "category":
                names += [f"{spec['name']}={value}" for value in (categories[1:] if flag else categories)]
            else:
                names += [spec["name"], f"{spec['name']} is missing"] if flag else [spec["name"]]
        return np.array(names, dtype=object)

    def _table(self, X: Any) -> Table:
        if isinstance(X, Table):
            return X
        if not hasattr(X, "columns"):
            X = self._frame(list(X))
        return from_frame(X, Reading())

    def _frame(self, rows: list[Any]) -> pl.DataFrame:
        """From dictionaries, or from lists in the order of the columns."""
        names = [spec["name"] for spec in self.columns]
        if rows and not isinstance(rows[0], Mapping):
            if any(np.ndim(row) != 1 or len(row) != len(names) for row in rows):
                raise InputError("wrong_row_length", count=len(names))
            rows = [dict(zip(names, row, strict=True)) for row in rows]
        present = dict.fromkeys(name for row in rows for name in row)
        return pl.DataFrame({str(name): pl.Series([row.get(name) for row in rows], strict=False) for name in present})


class RowReader(RowEncoder):
    """Raw rows to a frame of numbers and texts, for a model that takes categories and gaps. It learns nothing."""

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> Any:
        table = self._table(X)
        read = {"category": _texts, "number": _numbers, "date": _numbers}
        return pl.DataFrame({spec["name"]: read[spec["kind"]](table, spec) for spec in self.columns})

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        return np.array([spec["name"] for spec in self.columns], dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return True


def _texts(table: Table, spec: Mapping[str, Any]) -> pl.Series:
    texts = tidy(table.text(table.find("The model", spec["name"])))
    return texts.set(texts.is_in(["", *spec["gaps"]]), None)


def _codes(texts: pl.Series, categories: list[str]) -> Ints:
    """Each text's place among the categories, or -1. Another reader may have made 2134 of 02134, or true of True."""
    exact = {value: place for place, value in enumerate(categories)}
    alike = {loose(value): place for place, value in enumerate(categories) if loose(value)[-1].isdigit()}
    seen = texts.drop_nulls().unique().to_list()
    places = [exact[text] if text in exact else alike.get(loose(text), -1) for text in seen]
    return texts.replace_strict(seen, places, default=-1, return_dtype=pl.Int64).fill_null(-1).to_numpy()


def _numbers(table: Table, spec: Mapping[str, Any]) -> Floats:
    name = table.find("The model", spec["name"])
    values = table.cells(name)
    if spec["kind"] == "number" and values.dtype.is_numeric():
        marks = pl.Series(spec["gaps"], dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls().to_numpy()
        numbers = values.cast(pl.Float64).to_numpy()
        return np.where(np.isfinite(numbers) & ~np.isin(numbers, marks), numbers, np.nan)
    if not values.dtype.is_temporal():
        texts = _texts(table, spec)
        if not texts.count():
            return np.full(len(texts), np.nan)
        reading = Reading(decimal=spec["decimal"], date_order=spec["date_order"], kinds={name: Kind(spec["kind"])})
        try:
            values = Table(pl.DataFrame({name: texts}), table.origin, reading).column(name).settled().values
        except InputError as error:  # these advise options, which whoever asks a model does not have
            if error.id == "cell_does_not_fit_type":
                raise InputError("unreadable_model_input", problem=error.values["problem"]) from None
            if error.id in ("ambiguous_date_order", "mixed_date_orders"):
                raise InputError("model_input_has_unclear_dates", cell=error.values["cell"]) from None
            raise
    if spec["kind"] == "date":
        return (values.dt.epoch("us") / _DAY).to_numpy()
    return values.cast(pl.Float64).to_numpy()
