"""The shared model: it learns from the released rows alone, and is tested like the table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import clone

from reticent.core.errors import InputError
from reticent.core.findings import Check, Findings
from reticent.hiding.secret import MOST_PREDICTED
from reticent.learners.anatomy import stores_rows
from reticent.learners.features import value_frame
from reticent.learners.named import model_list
from reticent.learners.recipes import blaming, taken, without_warnings
from reticent.learners.splits import Ints
from reticent.learners.target import loose
from reticent.membership.audit import audit
from reticent.membership.choosing import recipe_for
from reticent.membership.harden import harden
from reticent.membership.study import Study, read_study
from reticent.outcome.result import Result, findings_in
from reticent.workflows.handover.ground import Ground
from reticent.workflows.handover.recipient import Texts, plain_rows


@dataclass(frozen=True)
class Lessons:
    """The released rows to train on and to test on, with the options that read them."""

    ground: Ground
    training: pl.DataFrame
    test: pl.DataFrame
    options: dict[str, Any]

    def study(self, rows: pl.DataFrame) -> Study:
        kinds = self.options["type"]
        return read_study(rows, None, self.ground.target, None, None, self.ground.features, {"type": kinds})

    def trial_model(self) -> Any:
        """Not yet hardened, and quick to train. It shows early what the hardened one would predict."""
        study = self.study(self.training.select(pl.nth(range(len(self.ground.features) + 1))))
        recipe = recipe_for(model_list(self.ground.plan["harden"]["model"])[0], study, 0)
        with without_warnings(), blaming(f"{recipe.name} can't be trained on the released rows"):
            model = clone(recipe.template).fit(recipe.rows, recipe.labels[study.target.codes])
        if stores_rows(model):
            raise InputError(f"{recipe.name} stores its training rows, and would show them. Choose another model.")
        return model

    def hardened(self, tightening: float, jobs: int | None) -> Result:
        asked, seed = dict(self.ground.plan["harden"]), self.ground.plan.seed_for(f"harden {tightening}")
        asked["max_leak"] *= tightening
        return harden(self.training, test=self.test, seed=seed, jobs=jobs, **asked, **self.options)

    def predicted(self, model: Any) -> list[float]:
        """For each secret, the share of the original rows that it got right for which the model names its class."""
        ground, setting = self.ground, self.ground.hiding
        labels = ground.table.text(ground.target).alias(ground.target)
        originals = value_frame(ground.table, ground.features).with_columns(labels)[setting.source.rows]
        recipe, shares = recipe_for(model, self.study(originals), 0), []
        for secret in setting.goal.secrets:
            with without_warnings(), blaming("The model can't predict for the original rows"):
                answers = [model.predict(taken(recipe.rows, rows)) for rows in secret.right]
            shares.append(
                max((np.mean([loose(a) == loose(secret.rule.label) for a in some]) for some in answers), default=0)
            )
        return list(map(float, shares))

    def checks(self, model: Any, jobs: int | None) -> tuple[list[Check], Findings, list[float]]:
        """Also gives the audit, and what `predicted` gives."""
        asked, seed = self.ground.plan["harden"], self.ground.plan.seed_for("audit")
        options = {"max_leak": asked["max_leak"], "references": asked.get("references"), **self.options}
        audited = findings_in(audit(self.training, model=model, test=self.test, seed=seed, jobs=jobs, **options))
        leak, keeps = audited.checks[0], int(stores_rows(model))
        checks = [
            Check(
                "model:leak",
                leak.required,
                leak.measured,
                audited.ok,
                f"The model's leak is at most {asked['max_leak']:.1%}",
            ),
            Check("model:rows", 0, keeps, not keeps, "The model stores none of its training rows"),
        ]
        shares = self.predicted(model) if "hide" in self.ground.plan else []
        if shares:
            promise = "The model predicts a hidden rule's class on at most half of the rows that the rule got right"
            checks.append(
                Check("model:prediction", MOST_PREDICTED, max(shares), max(shares) <= MOST_PREDICTED, promise)
            )
        return checks, audited, shares


def lessons(ground: Ground, cells: Texts, sources: Ints, is_held: NDArray[np.bool_]) -> Lessons:
    rows, owners = plain_rows(ground, cells), ground.owners()
    person = ground.plan["table"].get("person")
    if owners is not None:
        rows = rows.with_columns(("p" + owners.gather(sources).cast(pl.String)).alias(str(person)))
    is_labelled = rows.get_column(ground.target).is_not_null().to_numpy()
    kinds = {name: "category" for name in ground.features if not ground.table.column(name).is_ordered}
    options = {"target": ground.target, "person": person, "keep": ground.features, "type": kinds}
    return Lessons(ground, rows.filter(is_labelled & ~is_held), rows.filter(is_labelled & is_held), options)
