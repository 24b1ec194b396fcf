"""XGBoost and LightGBM list the values of each categorical column in the model's file, for anyone to read.

Saved models name `KnownCategories` by its module and hold its attributes, so neither may change.
"""

import json
from itertools import pairwise
from typing import Any, Self

import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline

from reticent.learners.inspection import contents, parts

STEP = "categories"


class KnownCategories(TransformerMixin, BaseEstimator):
    """Make some columns categorical, with only the values that `least_rows` training rows share. Others become gaps.

    A frame's type can list values that its rows don't hold, such as those of rows that were held out.
    """

    def __init__(self, columns: Any = (), least_rows: int = 1) -> None:
        self.columns, self.least_rows = columns, least_rows

    def fit(self, X: Any, y: Any = None) -> Self:
        self.categories_ = []
        for name in self.columns:
            counts = pl.Series("value", _values(X, name), strict=False).drop_nulls().value_counts(name="rows")
            self.categories_.append(counts.filter(pl.col("rows") >= self.least_rows)["value"].sort().to_list())
        return self

    def transform(self, X: Any) -> Any:
        return with_these_categories(X, dict(zip(self.columns, self.categories_, strict=True)))


def _values(frame: Any, name: Any) -> list[Any]:
    if isinstance(frame, pl.DataFrame):
        return frame.get_column(name).cast(pl.String).to_list()
    return frame[name].astype(object).where(frame[name].notna(), None).tolist()  # type: ignore[no-any-return]


def with_these_categories(frame: Any, categories: dict[Any, list[Any]]) -> Any:
    """A copy, in which any other value of those columns is a gap. XGBoost takes no empty list, so one gets a filler."""
    frame = frame.clone() if isinstance(frame, pl.DataFrame) else frame.copy()
    for name, values in categories.items():
        if isinstance(frame, pl.DataFrame):
            kind = pl.Enum(list(map(str, values)) or ["(none)"])
            frame = frame.with_columns(frame.get_column(name).cast(pl.String).cast(kind, strict=False))
        else:
            frame[name] = frame[name].astype("category").cat.set_categories(values or ["(none)"])
    return frame


def categorical_columns(rows: Any) -> list[Any]:
    if isinstance(rows, pl.DataFrame):
        return [name for name, dtype in rows.schema.items() if dtype in (pl.Categorical, pl.Enum)]
    return [name for name, dtype in rows.dtypes.items() if dtype == "category"] if hasattr(rows, "iloc") else []


def lists_categories(model: Any) -> bool:
    kinds = (kind for part in parts(model).values() for kind in type(part).__mro__)
    return any(kind.__module__.startswith(("xgboost.", "lightgbm.")) for kind in kinds)


def behind_known_categories(model: Any, rows: Any) -> Any:
    """An unfitted model that will list no values but those of the rows that it is trained on."""
    columns = categorical_columns(rows)
    if not columns or not lists_categories(model) or STEP in getattr(model, "named_steps", {}):
        return model
    steps = model.steps if isinstance(model, Pipeline) else [("model", model)]
    return Pipeline([(STEP, KnownCategories(columns)), *steps])


def listed_categories(model: Any) -> list[list[Any]]:
    """The values that the boosters in a fitted model list, for each of their categorical columns in turn."""
    found: list[list[Any]] = []
    for item in contents(model):
        if type(item).__name__ == "Booster" and type(item).__module__.startswith("lightgbm."):
            found += item.pandas_categorical or []
        elif type(item).__name__ == "Booster" and type(item).__module__.startswith("xgboost."):
            booster = json.loads(item.save_raw("json"))["learner"]["gradient_booster"]
            columns = booster.get("gbtree", booster)["model"].get("cats", {}).get("enc", ())
            found += [_xgboost_values(column) for column in columns if column["values"]]
    return found


def _xgboost_values(column: dict[str, Any]) -> list[Any]:
    """Numbers as they are, or texts as one run of bytes with offsets. In some versions the offsets count letters."""
    if not column.get("offsets"):
        return list(column["values"])
    content, spans = bytes(byte % 256 for byte in column["values"]), list(pairwise(column["offsets"]))
    text = content.decode(errors="ignore")
    by_bytes = [content[start:end].decode(errors="replace") for start, end in spans]
    return by_bytes if text.isascii() else [*by_bytes, *(text[start:end] for start, end in spans)]


def as_the_model_knows_them(model: Any, frame: Any) -> Any:
    """The rows for a fitted booster, with its categorical columns as such, and gaps for values that it never met."""
    listed = listed_categories(model)
    if not listed or isinstance(model, Pipeline):
        return frame
    kinds = next((item.feature_types for item in contents(model) if getattr(item, "feature_types", None)), None)
    waiting, categories = list(listed), {}
    for place, name in enumerate(frame.columns):
        values = set(_values(frame, name))
        is_text = any(isinstance(value, str) for value in values)
        if waiting and (kinds[place] == "c" if kinds else is_text or _is_among(waiting[0], values)):
            categories[name] = [value for value in dict.fromkeys(waiting.pop(0)) if value in values]
    return with_these_categories(frame, categories)


def _is_among(listed: list[Any], values: set[Any]) -> bool:
    """Whether a column of numbers is the one whose training values are listed."""
    return set(listed) <= values and 2 * len(listed) >= len(values - {None})
