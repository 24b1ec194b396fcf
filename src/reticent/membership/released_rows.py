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
from reticent.learners.inspection import stores_rows
from reticent.learners.named import model_list
from reticent.learners.recipes import blaming, taken, without_warnings
from reticent.membership.audit import audit
from reticent.membership.choosing import recipe_for
from reticent.membership.harden import harden
from reticent.membership.options import HardenSection, TrainingOptions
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
        rows, person = _decoded(context, cells), context.plan.table.person
        if context.owners is not None:
            rows = rows.with_columns(("p" + context.owners.gather(sources).cast(pl.String)).alias(str(person)))
        is_labelled = rows.get_column(context.target).is_not_null().to_numpy()
        self.training, self.test = rows.filter(is_labelled & ~is_held), rows.filter(is_labelled & is_held)
        self.arguments = {"test": self.test, "person": person, "jobs": context.jobs, **_columns(context)}

    def trial_model(self) -> Predictor:
        """Not yet hardened, and quick to train. It shows early what the hardened one would predict."""
        study = _study(self.context, self.training.select(pl.nth(range(len(self.context.features) + 1))))
        recipe = recipe_for(model_list(self.options.model)[0], study, 0)
        with without_warnings(), blaming(f"{recipe.name} can't be trained on the released rows"):
            model = clone(recipe.template).fit(recipe.rows, recipe.labels[study.target.codes])
        if stores_rows(model):
            raise InputError("shared_model_stores_rows", model=recipe.name)
        return predictor(self.context, model)

    def hardened(self, tightening: float) -> Result:
        asked: dict[str, Any] = dict(self.options) | {"max_leak": self.options.max_leak * tightening}
        return harden(self.training, seed=self.context.plan.seed_for(f"harden {tightening}"), **asked, **self.arguments)

    def audited(self, model: Any) -> Findings:
        asked = {"model": model, "max_leak": self.options.max_leak, "references": self.options.references}
        return findings_in(audit(self.training, seed=self.context.plan.seed_for("audit"), **asked, **self.arguments))


def predictor(context: PlanContext, model: Any) -> Predictor:
    """It answers for the original's rows, as they were before any protection."""

    @cache
    def originals() -> tuple[Ints, Any]:
        table, target = context.table, context.target
        labelled = np.flatnonzero(table.column(target).codes >= 0)
        rows = value_frame(table, context.features).with_columns(table.text(target).alias(target))[labelled]
        return labelled, recipe_for(model, _study(context, rows), 0).rows

    def predict(rows: Ints) -> Sequence[object]:
        labelled, encoded = originals()
        with without_warnings(), blaming("The model can't predict for the original rows"):
            return list(model.predict(taken(encoded, labelled.searchsorted(rows))))

    return predict


def _columns(context: PlanContext) -> dict[str, Any]:
    """The options that tell the verbs how to take the decoded columns."""
    kinds = {name: "category" for name in context.features if not context.table.column(name).is_ordered}
    return {"target": context.target, "keep": context.features, "type": kinds}


def _study(context: PlanContext, rows: pl.DataFrame) -> Study:
    return read_study(TrainingOptions.checked({"table": rows, **_columns(context)}))


def _decoded(context: PlanContext, cells: Texts) -> pl.DataFrame:
    """The features as numbers, dates and categories, and the target."""
    rng, columns = np.random.default_rng(context.plan.seed_for("model rows")), {}
    for column in map(context.table.column, context.features):
        if not column.is_ordered:  # a value that the groups hide must not turn up in the model
            columns[column.name] = pick(column.known, drawn_codes(context, cells[column.name], column, rng, context.k))
            continue
        numbers = pl.Series(middles(context, cells[column.name], column), nan_to_null=True)
        columns[column.name] = numbers.cast(pl.Int64).cast(pl.Datetime("us")) if column.kind is Kind.DATE else numbers
    target = context.table.column(context.target)
    codes = nearest_codes(context, cells[target.name], target, np.random.default_rng(0))
    return pl.DataFrame(columns | {target.name: pick(target.spell(target.known), codes)})
