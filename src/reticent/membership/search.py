"""Find the most accurate candidate under a limit, and measure it again where the search could not flatter it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from reticent.core.errors import InputError
from reticent.learners.model_files import foreign_types, model_bytes, model_from
from reticent.learners.recipes import blaming
from reticent.membership.defences import Candidate
from reticent.membership.footprint import Footprint
from reticent.membership.rates import TAIL
from reticent.membership.study import Split, Study
from reticent.membership.training import Bench, bench
from reticent.outcome.delivery import SavedModel

_MOST_FINALISTS = 3


@dataclass(frozen=True)
class Trial:
    candidate: Candidate
    found: Footprint

    @property
    def upper_leak(self) -> float:
        return 2.0 if self.found.upper_leak is None else self.found.upper_leak

    @property
    def score(self) -> float:
        return self.found.performance.test_score


@dataclass
class Search:
    """It sees only the rows of its own bench."""

    bench: Bench
    limit: float
    trials: list[Trial] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def attempt(self, candidate: Candidate) -> Trial:
        self.trials.append(trial := _trial(candidate, self.bench))
        return trial

    def climb(self, ladder: list[Candidate]) -> None:
        """Bisect for the mildest rung under the limit. Then go on while the score rises, as it does if it overfits."""
        tried: dict[int, Trial] = {}

        def at(rung: int) -> Trial:
            if rung not in tried:
                tried[rung] = self.attempt(ladder[rung])
            return tried[rung]

        try:
            low, high = 0, len(ladder)
            while low < high:
                middle = (low + high) // 2
                low, high = (low, middle) if at(middle).upper_leak <= self.limit else (middle + 1, high)
            while low + 1 < len(ladder) and at(low + 1).score > at(low).score:
                low += 1
        except InputError as error:  # this defence does not suit the model, but others may
            self.failures.append(f"The defence by {ladder[0].defence} was given up: {error}")

    def next_finalist(self, failed: list[Trial]) -> Trial | None:
        """The most accurate under the limit. After a failure, one that leaks clearly less, or else the least."""
        untried = [trial for trial in self.trials if all(trial is not other for other in failed)]
        under = [trial for trial in untried if trial.upper_leak <= self.limit]
        ceiling = min((0.8 * (trial.found.rates.auc.value - 0.5) for trial in failed), default=1.0)
        if tighter := [trial for trial in under if trial.found.rates.auc.value - 0.5 <= ceiling]:
            return max(tighter, key=lambda trial: trial.score)
        # The final measurement has more rows, so it can pass where only the search's interval was too wide.
        near = [t for t in untried if (leak := t.found.rates.leak) and leak.value <= self.limit and not failed]
        return min(under or near, key=lambda trial: trial.upper_leak, default=None)


def confirm(
    search: Search, study: Study, split: Split, raw_rows: Any, rng: np.random.Generator
) -> tuple[list[Trial], SavedModel | None]:
    """Train finalists on all training rows, and audit each as it loads from its file, until one passes.

    Each further finalist gets half the tail of the one before, so that one of the three passes by luck less than 5% of
    the time.
    """
    failed: list[Trial] = []
    finals: list[Trial] = []
    while len(failed) < _MOST_FINALISTS and (finalist := search.next_finalist(failed)):
        saved: list[SavedModel] = []

        def hand_over(model: Any, saved: list[SavedModel] = saved) -> tuple[Any, Any]:
            saved.append(round_trip(model))
            return saved[0].loaded, raw_rows

        fresh = bench(study, split, search.bench.references, rng, search.bench.jobs, TAIL / 2 ** len(failed))
        finals.append(_trial(finalist.candidate, fresh, hand_over))
        if finals[-1].upper_leak <= search.limit:
            return finals, saved[0]
        failed.append(finalist)
    return finals, None


def round_trip(model: Any) -> SavedModel:
    """The types in it are those of the caller's own object, so they are trusted."""
    with blaming("The model can't be saved as a skops file. Define its functions and classes in a module"):
        content = model_bytes(model)
    try:
        return SavedModel(content, model_from(content, "The model's file", foreign_types(content)))
    except InputError as error:
        raise InputError(
            f"{error} Define the model's functions and classes in a module: a lambda can't be saved."
        ) from None


def _trial(candidate: Candidate, place: Bench, hand_over: Callable[[Any], tuple[Any, Any]] | None = None) -> Trial:
    found = place.measure(candidate.recipe, candidate.alter, hand_over)
    return Trial(candidate, replace(found, extra={"defence": candidate.defence, "settings": candidate.settings}))
