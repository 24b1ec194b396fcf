"""Fit a named model on a table, and make the record of who trained it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core import Message, progress
from reticent.core.arrays import Floats
from reticent.core.findings import Check, none_allowed
from reticent.core.keys import Key
from reticent.core.parallel import cores
from reticent.learners.erasable.encoding import as_matrix
from reticent.learners.erasable.storage import miscounted_trees, stored_forest
from reticent.learners.features import RowReader, steady_column_specs
from reticent.learners.model_files import model_bytes, model_from
from reticent.learners.named import ERASABLE
from reticent.learners.recipes import blaming, named_recipe, without_warnings
from reticent.learners.target import read_target
from reticent.learners.weights import read_weights
from reticent.outcome.delivery import SavedModel
from reticent.tables.table import Table
from reticent.workflows.forgetting.folder import TrainedModel, Training
from reticent.workflows.forgetting.roster import Roster, owners_of, roster_of

_ASKED = 2000


@dataclass(frozen=True)
class FittedModel:
    trained: TrainedModel
    saved: SavedModel
    state: dict[str, NDArray[Any]] | None  # of an erasable forest
    checks: list[Check]


def fit_model(table: Table, training: Training, key: Key, jobs: int | None) -> FittedModel:
    """How the columns are read is taken from this table, whatever `training` says of that."""
    owners, weight = owners_of(table, training.ids[0], key), training.sample_weight
    target = read_target(table, training.target, least=1, task=training.task)
    target = replace(target, weights=None if weight is None else read_weights(table, weight))
    used = [*training.features, training.target, *([weight] if weight and weight not in training.features else [])]
    training = replace(training, columns=steady_column_specs(table, used))
    roster = roster_of(table, owners, training.ids, contents(table, training), key)
    recipe, rows = named_recipe(training.model, table, training.features, target, training.seed), np.arange(len(table))
    model, is_erasable = recipe.template, training.model == ERASABLE
    progress.current().step(f"Training {training.model}")
    with without_warnings(), blaming(Message("model_fails_on_table", name=training.model, table=table.origin.name)):
        has_threads = is_erasable or training.model == "random-forest"
        model.set_params(**{"model__n_jobs": jobs or cores()} if has_threads else {})
        if is_erasable and weight is None:
            model.fit(recipe.rows, recipe.outcomes(rows), model__ids=owners.to_numpy())
        else:
            recipe.trained(model, rows)
        model.set_params(**{"model__n_jobs": None} if has_threads else {})
    return saved(model, training, roster, recipe.rows[:_ASKED])


def saved(model: Any, training: Training, roster: Roster, asked: pl.DataFrame | None = None) -> FittedModel:
    """With the checks of the model as it loads from its file."""
    progress.current().step("Saving the model")
    content = model_bytes(model)
    loaded, checks, forest, state = model_from(content, "The model's file"), [], None, None
    if asked is not None:
        differing = int((loaded.predict(asked) != model.predict(asked)).sum())
        checks.append(none_allowed("predictions", differing, "The model's file predicts as the trained model does"))
    if training.model == ERASABLE:
        forest, state = stored_forest(model[-1])
        strangers = set(state["ids"].astype(str)) ^ set(roster.people["person"])
        checks += [
            none_allowed("state", len(strangers), "The private state holds the people of the record, and no others"),
            none_allowed(
                "trees", miscounted_trees(loaded[-1], state), "The shipped trees count no rows but those people's"
            ),
        ]
    return FittedModel(TrainedModel(training, roster, content, forest), SavedModel(content, loaded), state, checks)


def contents(table: Table, training: Training) -> Floats:
    """The rows as numbers that are the same whatever format the table is saved in."""
    rows = RowReader(training.columns).transform(table)
    return as_matrix({column.name: column for column in rows})[0].T
