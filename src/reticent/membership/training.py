"""Train a model and its reference models, and gather their answers. No reference outlives its answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

from reticent.core.cluster import is_connected, spread
from reticent.core.errors import InputError, need_whole
from reticent.learners.anatomy import last_step, stores_rows
from reticent.learners.recipes import Recipe, blaming, one_thread, one_thread_each, taken
from reticent.learners.splits import Ints, halves
from reticent.membership.answers import ask, is_forest, predicted_codes
from reticent.membership.footprint import Evidence, Footprint, doubt_on_training_rows, footprint
from reticent.membership.lookup import lookup_scores, stored_values
from reticent.membership.rates import TAIL
from reticent.membership.study import Mask, Split, Study

# A forest is the mean of its trees, and the tests average the references again. Half the trees lose 0.01 of AUC.
_LEAST_REFERENCE_TREES = 50
USUAL_REFERENCES = 8
# A single tree answers in a few steps, so eight leave ties that hide half its leak. It is cheap to train.
_REFERENCES_FOR_A_TREE = 48

Alteration = Callable[[Recipe, Ints], Any]  # gives what the model is trained on in place of these rows
Handover = Callable[[Any], tuple[Any, Any]]  # gives the model, and all rows, as its recipient will have them


def need_references(references: int | None) -> None:
    if references is None:
        return
    need_whole("--references", references, 0)
    if references % 2:
        raise InputError(f"--references must be even, since they are trained on pairs of halves, not {references}.")


@dataclass(frozen=True)
class Bench:
    """One split with its reference halves. Every model measured on it meets the same rows, so they compare fairly."""

    study: Study
    split: Split
    inside: Mask
    references: int | None  # None leaves the number to the kind of model
    jobs: int | None
    tail: float = TAIL

    def measure(self, recipe: Recipe, alter: Alteration | None = None, hand_over: Handover | None = None) -> Footprint:
        rows, codes = self.split.rows, self.study.target.codes
        inside = self.inside[: self._references_for(recipe)]
        subsets = [self.split.training, *(rows[half] for half in inside)]
        altered = [alter(recipe, subset) for subset in subsets] if alter else None
        asked = taken(recipe.rows, rows)

        def train(place: int) -> Any:
            model = _reference(recipe.template) if place else clone(recipe.template)
            given = altered[place] if altered else taken(recipe.rows, subsets[place])
            with blaming(f"{recipe.name} can't be trained on {len(subsets[place]):,} of the rows"):
                return model.fit(given, recipe.labels[codes[subsets[place]]])

        def work(place: int) -> Any:
            with one_thread(), blaming(f"{recipe.name} can't predict for all the rows"):
                if place:
                    return ask(train(place), asked, recipe.labels, codes[rows])[1]
                model, queries = train(0) if recipe.fitted is None else recipe.fitted, asked
                if hand_over:
                    model, every_row = hand_over(model)
                    queries = taken(every_row, rows)
                beliefs, signal = ask(model, queries, recipe.labels, codes[rows])
                return beliefs, predicted_codes(model, queries, recipe.labels), signal, model

        with one_thread_each():
            here = [work(0)] if hand_over and is_connected() else []  # its model must be the very one that is saved
            places = range(len(here), len(subsets))
            first, *references = here + spread(work, places, self.jobs, f"Training {recipe.name}")
        beliefs, predicted, signal, model = first
        lookup, stored_columns = lookup_scores(stored_values(model), self.study, recipe.columns, rows)
        evidence = Evidence(beliefs, predicted, signal, references, inside, lookup)
        found = footprint(recipe.name, evidence, self.study, self.split, self.tail)
        found.interpretability, found.stores_rows = recipe.interpretability, stores_rows(model)
        found.stored_columns = stored_columns if lookup is not None and found.tests["lookup"].auc.low > 0.5 else []
        if recipe.fitted is not None:
            found.doubt = doubt_on_training_rows(found, evidence)
        return found

    def _references_for(self, recipe: Recipe) -> int:
        if recipe.template is None:
            return 0
        if self.references is not None:
            return self.references
        return (
            _REFERENCES_FOR_A_TREE
            if isinstance(last_step(recipe.template), DecisionTreeClassifier)
            else USUAL_REFERENCES
        )


def bench(
    study: Study, split: Split, references: int | None, rng: np.random.Generator, jobs: int | None, tail: float = TAIL
) -> Bench:
    count = _REFERENCES_FOR_A_TREE if references is None else references
    inside = halves(study.target.codes[split.rows], study.owners[split.rows], count, rng)
    return Bench(study, split, inside, references, jobs, tail)


def _reference(template: Any) -> Any:
    model = clone(template)
    if is_forest(forest := last_step(model)) and forest.n_estimators > _LEAST_REFERENCE_TREES:
        forest.set_params(n_estimators=max(_LEAST_REFERENCE_TREES, forest.n_estimators // 2), oob_score=False)
    return model
