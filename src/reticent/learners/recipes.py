"""A model together with the form in which it takes a table's rows and labels, so that it can be trained again."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from reticent.core import InputError, Label, Message, ReticentError, shortened
from reticent.core.arrays import Ints
from reticent.learners.features import value_frame
from reticent.learners.inspection import with_settings
from reticent.learners.named import KNOWN, named_model
from reticent.learners.target import Target
from reticent.learners.weights import fit_weighted
from reticent.tables.table import Table


@dataclass(frozen=True)
class Recipe:
    name: str
    template: Any  # unfitted and seeded; None if the model can't be trained again
    rows: Any  # all of the table's, as a frame or an array
    columns: Sequence[str]  # the table's name for each column of `rows`
    target: Target
    labels: NDArray[Any]  # what the model calls each class
    interpretability: str
    fitted: Any = None  # the user's model, if it came trained
    notes: Sequence[Message] = ()  # what the user should know about how it was taken

    def outcomes(self, chosen: Ints) -> NDArray[Any]:
        """What the model is to answer for these rows."""
        values = self.target.values
        return self.labels[self.target.codes[chosen]] if values is None else values[chosen]

    def trained(self, model: Any, chosen: Ints, rows: Any = None) -> Any:
        """The model, fitted on these rows of the table. `rows` stand in for their features."""
        weights = None if self.target.weights is None else self.target.weights[chosen]
        return fit_weighted(model, taken(self.rows, chosen) if rows is None else rows, self.outcomes(chosen), weights)


def named_recipe(name: str, table: Table, features: Sequence[str], target: Target, seed: int) -> Recipe:
    template, rows = seeded(named_model(name, table, features, target), seed), value_frame(table, features)
    return Recipe(name, template, rows, features, target, target.labels, KNOWN[name].interpretability)


def seeded(model: Any, seed: int) -> Any:
    """An unfitted copy with a seed wherever it had none. All its fits share that, as the model's file gives it away."""
    return with_settings(
        model, lambda part: {"random_state": seed} if part.get_params(deep=False).get("random_state", 0) is None else {}
    )


def taken(rows: Any, chosen: Ints) -> Any:
    return rows.iloc[chosen] if hasattr(rows, "iloc") else rows[chosen]


def taken_by_column(rows: Any, chosen: Sequence[Ints]) -> Any:
    """New rows, whose cells come from other rows in each column."""
    if isinstance(rows, pl.DataFrame):
        return pl.DataFrame([column.gather(some) for column, some in zip(rows.iter_columns(), chosen, strict=True)])
    if isinstance(rows, np.ndarray):
        return np.take_along_axis(rows, np.column_stack(chosen), axis=0)
    mixed = rows.iloc[chosen[0]].reset_index(drop=True)
    for place, some in enumerate(chosen):
        mixed.isetitem(place, rows.iloc[some, place].reset_index(drop=True))
    return mixed


@contextmanager
def blaming(what: Label) -> Iterator[None]:
    """A model is the user's code, and may fail in any way. Say `what` failed, with the model's own reason."""
    try:
        yield
    except (ReticentError, MemoryError):
        raise
    except Exception as error:
        reason = shortened(" ".join(str(error).split()), 400)
        raise InputError("model_raised_error", what=what, kind=type(error).__name__, cause=reason) from error


@contextmanager
def without_warnings() -> Iterator[None]:
    """Many fits on subsets would repeat each warning many times. Enter this outside any threads."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


@cache
def _pools() -> Any:
    return ThreadpoolController()


def one_thread_each() -> Any:
    """The fits already fill the cores. BLAS has one limit for the process: enter this outside any threads."""
    _pools.cache_clear()  # a library may have been loaded since
    return _pools().limit(limits=1, user_api="blas")


def one_thread() -> Any:
    """OpenMP has a limit for each thread. On a worker, this is the only place to limit BLAS too."""
    is_limited = all(pool["num_threads"] == 1 for pool in _pools().select(user_api="blas").info())
    return _pools().limit(limits=1, user_api="openmp" if is_limited else None)
