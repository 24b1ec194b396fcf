"""The rows of a release as its shared model sees them: it learns from those alone, and is tested on them."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from reticent.core import InputError
from reticent.core.arrays import Ints, Mask
from reticent.core.findings import Findings
from reticent.learners.features import value_frame
from reticent.learners.given import OwnModel, opened, opened_models, task_of
from reticent.learners.inspection import stores_rows
from reticent.learners.recipes import blaming, taken, without_warnings
from reticent.learners.target import is_regression
from reticent.membership.audit import run_audit
from reticent.membership.choosing import recipe_for
from reticent.membership.harden import harden
from reticent.membership.metrics import chosen_metric
from reticent.membership.options import AuditOptions, HardenSection, TrainingOptions
from reticent.membership.study import Study, read_study
from reticent.outcome.result import Result, findings_in
from reticent.plans.context import PlanContext
from reticent.plans.decoding import drawn_codes, middles, nearest_codes
from reticent.plans.records import Predictor, Texts
from reticent.tables.column import pick
from reticent.tables.options import Kind


class ReleasedRows:
    def __init__(
        self, context: PlanContext, options: HardenSection, cells: Texts, sources: Ints, is_held: Mask
    ) -> None:
        self.context, self.options = context, options
        self.models = opened_models(options.model, options.trust)
        self.task = _task(context, self.models)
        rows, person = _decoded(context, cells, self.task), context.plan.table.person
        if context.owners is not None:
            rows = rows.with_columns(("p" + context.owners.gather(sources).cast(pl.String)).alias(str(person)))
        is_labelled = rows.get_column(context.target).is_not_null().to_numpy()
        self.training, self.test = rows.filter(is_labelled & ~is_held), rows.filter(is_labelled & is_held)
        self.arguments = {"test": self.test, "person": person, "jobs": context.jobs, **_columns(context, self.task)}

    def trial_model(self) -> Predictor:
        """Not yet hardened, and quick to train. It shows early what the hardened one would predict."""
        study = _study(self.context, self.training.select(pl.nth(range(len(self.context.features) + 1))), self.task)
        recipe = recipe_for(self.models[0], study, 0)
        with without_warnings(), blaming(f"{recipe.name} can't be trained on the released rows"):
            model = recipe.trained(clone(recipe.template), np.arange(len(study.table)))
        chosen_metric(self.options.metric, self.options.positive, study.target)
        if stores_rows(model):
            raise InputError("shared_model_stores_rows", model=recipe.name)
        return predictor(self.context, model)

    def hardened(self, tightening: float) -> Result:
        asked: dict[str, Any] = dict(self.options) | {"max_leak": self.options.max_leak * tightening}
        return harden(self.training, seed=self.context.plan.seed_for(f"harden {tightening}"), **asked, **self.arguments)

    def audited(self, model: Any) -> Findings:
        asked = {"model": model, "max_leak": self.options.max_leak, "references": self.options.references}
        asked |= {"table": self.training, "seed": self.context.plan.seed_for("audit"), **self.arguments}
        return findings_in(run_audit(AuditOptions.checked(asked), is_recipe_known=True))


def predictor(context: PlanContext, model: Any) -> Predictor:
    """It answers for the original's rows, as they were before any protection."""

    @cache
    def originals() -> tuple[Ints, Any]:
        table, target = context.table, context.target
        labelled = np.flatnonzero(table.column(target).codes >= 0)
        task = _task(context, [opened(model)])
        outcomes = table.column(target).values if task == "regression" else table.text(target)
        rows = value_frame(table, context.features).with_columns(outcomes.alias(target))[labelled]
        return labelled, recipe_for(model, _study(context, rows, task), 0).rows

    def predict(rows: Ints) -> Sequence[object]:
        labelled, encoded = originals()
        with without_warnings(), blaming("The model can't predict for the original rows"):
            return list(model.predict(taken(encoded, labelled.searchsorted(rows))))

    return predict


def _task(context: PlanContext, models: Sequence[str | OwnModel]) -> str | None:
    """It goes by the original's values: a release may have fewer."""
    column = context.table.column(context.target)
    task = task_of(models, context.plan.table.task, column)
    return "regression" if is_regression(column, task) else task


def _columns(context: PlanContext, task: str | None) -> dict[str, Any]:
    """The options that tell the verbs how to take the decoded columns."""
    kinds = {name: "category" for name in context.features if not context.table.column(name).is_ordered}
    return {"target": context.target, "keep": context.features, "type": kinds, "task": task}


def _study(context: PlanContext, rows: pl.DataFrame, task: str | None) -> Study:
    return read_study(TrainingOptions.checked({"table": rows, **_columns(context, task)}))


def _decoded(context: PlanContext, cells: Texts, task: str | None) -> pl.DataFrame:
    """The features as numbers, dates and categories, and the target."""
    rng, columns = np.random.default_rng(context.plan.seed_for("model rows")), {}
    for column in map(context.table.column, context.features):
        if not column.is_ordered:  # a value that the groups hide must not turn up in the model
            columns[column.name] = pick(column.known, drawn_codes(context, cells[column.name], column, rng, context.k))
            continue
        numbers = pl.Series(middles(context, cells[column.name], column), nan_to_null=True)
        columns[column.name] = numbers.cast(pl.Int64).cast(pl.Datetime("us")) if column.kind is Kind.DATE else numbers
    target = context.table.column(context.target)
    if task == "regression" and target.kind is Kind.NUMBER:
        return pl.DataFrame(columns | {target.name: middles(context, cells[target.name], target)}, nan_to_null=True)
    codes = nearest_codes(context, cells[target.name], target, np.random.default_rng(0))
    return pl.DataFrame(columns | {target.name: pick(target.spell(target.known), codes)})
