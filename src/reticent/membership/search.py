"""Find the best candidate under a limit, and measure it again where the search could not flatter it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice, permutations
from typing import Any

import numpy as np

from reticent.core import InputError, Message
from reticent.learners.features import RowEncoder
from reticent.learners.model_files import foreign_types, model_bytes, model_from
from reticent.learners.plain_frames import plain_frame
from reticent.learners.recipes import Recipe, blaming
from reticent.membership.defences import GROUP_SIZE, Candidate, combined
from reticent.membership.footprint import Footprint
from reticent.membership.rates import TAIL
from reticent.membership.study import Split, Study
from reticent.membership.training import ReferenceModels, Reload, draw_references
from reticent.outcome.delivery import SavedModel

_MOST_FINALISTS = 3
_MOST_COMBINED, _MOST_PAIRS = 3, 3
_ONLY_LAST = ("encoding", "microaggregation")  # of a pair


@dataclass(frozen=True)
class Evaluation:
    candidate: Candidate
    found: Footprint
    merit: float  # its score, turned so that more is better

    @property
    def upper_leak(self) -> float:
        return 2.0 if self.found.upper_leak is None else self.found.upper_leak

    @property
    def score(self) -> float:
        return self.found.performance.test_score


@dataclass(frozen=True)
class _SeriesResult:
    defence: str
    rank: tuple[float, float]  # those under the limit first, by merit, and then the nearest
    too_mild: Candidate | None  # a step that is over the limit by itself


@dataclass
class DefenceSearch:
    """It sees only the rows of its own `references`."""

    references: ReferenceModels
    limit: float
    evaluations: list[Evaluation] = field(default_factory=list)
    failures: list[Message] = field(default_factory=list)

    def evaluate(self, candidate: Candidate) -> Evaluation:
        self.evaluations.append(_evaluate(candidate, self.references))
        return self.evaluations[-1]

    def explore(self, base: Recipe, series_for: Callable[[Recipe], list[list[Candidate]]]) -> None:
        """Each defence alone. Then the most promising in pairs: a step of one that falls short, with the other."""
        ranked = sorted(filter(None, map(self._bisect, series_for(base))), key=lambda each: each.rank)
        for first, second in islice(permutations(ranked[:_MOST_COMBINED], 2), _MOST_PAIRS):
            if first.too_mild is not None and first.too_mild.defence not in _ONLY_LAST:
                for series in series_for(first.too_mild.recipe):
                    if series[0].defence == second.defence != first.defence:
                        self._bisect(combined(first.too_mild, series))

    def _bisect(self, series: list[Candidate]) -> _SeriesResult | None:
        """Bisect for the mildest one under the limit. Then go on while the score rises, as it does if it overfits."""
        tried: dict[int, Evaluation] = {}

        def at(place: int) -> Evaluation:
            if place not in tried:
                tried[place] = self.evaluate(series[place])
            return tried[place]

        try:
            low, high = 0, len(series)
            while low < high:
                middle = (low + high) // 2
                low, high = (low, middle) if at(middle).upper_leak <= self.limit else (middle + 1, high)
            too_mild = series[2 * (low - 1) // 3 if low < len(series) else -1] if low else None
            while low + 1 < len(series) and at(low + 1).merit > at(low).merit:
                low += 1
        except InputError as error:  # this defence does not suit the model, but others may
            self.failures.append(Message("defence_given_up", defence=series[0].defence, cause=error.message))
            return None
        rank = min((max(each.upper_leak, self.limit), -each.merit) for each in tried.values())
        return _SeriesResult(series[0].defence, rank, too_mild)

    def next_finalist(self, failed: list[Evaluation]) -> Evaluation | None:
        """The best under the limit. After a failure, one that leaks clearly less, or else the least."""
        untried = [each for each in self.evaluations if all(each is not other for other in failed)]
        under = [each for each in untried if each.upper_leak <= self.limit]
        ceiling = min((0.8 * (each.found.rates.auc.value - 0.5) for each in failed), default=1.0)
        if tighter := [each for each in under if each.found.rates.auc.value - 0.5 <= ceiling]:
            return max(tighter, key=lambda each: each.merit)
        # The final measurement has more rows, so it can pass where only the search's interval was too wide.
        near = [each for each in untried if (leak := each.found.rates.leak) and leak.value <= self.limit and not failed]
        return min(under or near, key=lambda each: each.upper_leak, default=None)


@dataclass(frozen=True)
class FinalAudit:
    split: Split
    finalists: list[Evaluation]  # as measured on `split`. The last is the saved one, if any passed
    saved: SavedModel | None = None
    before: Footprint | None = None  # with `saved`: the unchanged model on `split`


def confirm(search: DefenceSearch, split: Split, recipe: Recipe, rng: np.random.Generator) -> FinalAudit:
    """Train finalists on all training rows, and audit each as it loads from its file, until one passes.

    Each further finalist gets half the tail of the one before, so that one of the three passes by luck less than 5% of
    the time.
    """
    study, options = search.references.study, search.references.options
    raw_rows = _raw_rows(recipe, study)
    failed: list[Evaluation] = []
    finals: list[Evaluation] = []
    while len(failed) < _MOST_FINALISTS and (finalist := search.next_finalist(failed)):
        saved: list[SavedModel] = []

        def reload(model: Any, saved: list[SavedModel] = saved, of: Evaluation = finalist) -> tuple[Any, Any]:
            if size := of.candidate.settings.get("group_size"):
                setattr(model, GROUP_SIZE, size)
            saved.append(round_trip(model))
            return saved[0].loaded, raw_rows

        fresh = draw_references(study, split, options, rng, TAIL / 2 ** len(failed))
        finals.append(final := _evaluate(finalist.candidate, fresh, reload))
        if final.upper_leak <= search.limit:
            is_unchanged = final.candidate.recipe is recipe
            before = final.found if is_unchanged else draw_references(study, split, options, rng).measure(recipe)
            return FinalAudit(split, finals, saved[0], before)
        failed.append(finalist)
    return FinalAudit(split, finals)


def _raw_rows(recipe: Recipe, study: Study) -> Any:
    """What the recipient will pass. Our own first step is otherwise given rows that are already parsed."""
    reads_raw_rows = isinstance(getattr(recipe.template, "named_steps", {}).get("rows"), RowEncoder)
    return plain_frame(study.table, recipe.columns) if reads_raw_rows else recipe.rows


def round_trip(model: Any) -> SavedModel:
    """The types in it are those of the caller's own object, so they are trusted."""
    with blaming(Message("saving_model_failed")):
        content = model_bytes(model)
    try:
        return SavedModel(content, model_from(content, "The model's file", foreign_types(content)))
    except InputError as error:
        raise InputError("saved_model_does_not_load", cause=error.message) from None


def _evaluate(candidate: Candidate, references: ReferenceModels, reload: Reload | None = None) -> Evaluation:
    found = references.measure(candidate.recipe, candidate.transform, reload)
    found.extra = {"defence": candidate.defence, "settings": candidate.settings}
    return Evaluation(candidate, found, references.study.metric.sign * found.performance.test_score)
