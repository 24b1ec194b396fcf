"""Train a model and its reference models, and gather their answers. No reference outlives its answers."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.tree import BaseDecisionTree

from reticent.core import Message
from reticent.core.arrays import Ints, Mask
from reticent.core.cluster import is_connected, spread
from reticent.learners.inspection import last_step, stores_rows
from reticent.learners.recipes import Recipe, blaming, one_thread, one_thread_each, taken
from reticent.learners.splits import halves
from reticent.membership.answers import ask, is_forest, predicted_codes
from reticent.membership.footprint import Footprint, ModelAnswers, doubt_on_training_rows, footprint
from reticent.membership.lookup import lookup_scores, stored_values
from reticent.membership.options import AuditOptions, HardenOptions
from reticent.membership.rates import TAIL
from reticent.membership.study import Split, Study

# A forest is the mean of its trees, and the tests average the references again. Half the trees lose 0.01 of AUC.
_LEAST_REFERENCE_TREES = 50
USUAL_REFERENCES = 8
# A single tree answers in a few steps, so eight leave ties that hide half its leak. It is cheap to train.
_REFERENCES_FOR_A_TREE = 48

RowTransform = Callable[[Recipe, Ints], Any]  # gives what the model is trained on in place of these rows
Reload = Callable[[Any], tuple[Any, Any]]  # gives the model, and all rows, as its recipient will have them


@dataclass(frozen=True)
class ReferenceModels:
    """The rows of a split that train each reference model. All models meet the same rows, so they compare fairly."""

    study: Study
    split: Split
    inside: Mask
    options: AuditOptions | HardenOptions
    tail: float

    def measure(self, recipe: Recipe, transform: RowTransform | None = None, reload: Reload | None = None) -> Footprint:
        rows, inside, metric = self.split.rows, self.inside[: self._references_for(recipe)], self.study.metric
        subsets = [self.split.training, *(rows[half] for half in inside)]
        transformed = [transform(recipe, subset) for subset in subsets] if transform else None
        asked = taken(recipe.rows, rows)
        sides = self.split.training, self.split.test  # `work` goes to workers, and `self` holds their client

        def train(place: int) -> Any:
            model = _reference(recipe.template) if place else clone(recipe.template)
            with blaming(Message("training_on_subset_failed", model=recipe.name, rows=len(subsets[place]))):
                return recipe.trained(model, subsets[place], transformed[place] if transformed else None)

        def work(place: int) -> Any:
            with one_thread(), blaming(Message("predicting_failed", model=recipe.name)):
                if place:
                    return ask(train(place), asked, recipe, rows)[1]
                model, every_row = train(0) if recipe.fitted is None else recipe.fitted, recipe.rows
                if reload:
                    model, every_row = reload(model)
                queries = taken(every_row, rows)
                beliefs, signal = ask(model, queries, recipe, rows)
                predicted = rows[:0] if recipe.target.is_regression else predicted_codes(model, queries, recipe.labels)
                scores = [metric.of(model, recipe, every_row, side) for side in sides] if metric.measure else None
                return beliefs, predicted, signal, model, scores

        with one_thread_each():
            here = [work(0)] if reload and is_connected() else []  # its model must be the very one that is saved
            places = range(len(here), len(subsets))
            first, *references = here + spread(work, places, self.options.jobs, f"Training {recipe.name}")
        beliefs, predicted, signal, model, scores = first
        lookup, stored_columns = lookup_scores(stored_values(model), self.study, recipe.columns, rows)
        answers = ModelAnswers(beliefs, predicted, signal, references, inside, lookup)
        found = footprint(recipe.name, answers, self.study, self.split, self.tail)
        if scores:
            found.performance = replace(found.performance, train_score=scores[0], test_score=scores[1])
        found.interpretability, found.stores_rows = recipe.interpretability, stores_rows(model)
        found.stored_columns = stored_columns if lookup is not None and found.tests["lookup"].auc.low > 0.5 else []
        if recipe.fitted is not None:
            found.doubt = doubt_on_training_rows(found, answers)
        return found

    def _references_for(self, recipe: Recipe) -> int:
        if recipe.template is None:
            return 0
        if self.options.references is not None:
            return self.options.references
        is_tree = isinstance(last_step(recipe.template), BaseDecisionTree)
        return _REFERENCES_FOR_A_TREE if is_tree else USUAL_REFERENCES


def draw_references(
    study: Study, split: Split, options: AuditOptions | HardenOptions, rng: np.random.Generator, tail: float = TAIL
) -> ReferenceModels:
    count = _REFERENCES_FOR_A_TREE if options.references is None else options.references
    inside = halves(study.target.codes[split.rows], study.owners[split.rows], count, rng)
    return ReferenceModels(study, split, inside, options, tail)


def _reference(template: Any) -> Any:
    model = clone(template)
    if is_forest(forest := last_step(model)) and forest.n_estimators > _LEAST_REFERENCE_TREES:
        forest.set_params(n_estimators=max(_LEAST_REFERENCE_TREES, forest.n_estimators // 2), oob_score=False)
    return model
