"""Edit, retrain and retry, for the table that passes with the fewest side effects and then the fewest changed cells."""

from dataclasses import dataclass, field

import numpy as np

from reticent.core import progress
from reticent.core.arrays import Floats, Ints, Mask
from reticent.hiding.edits import differing
from reticent.hiding.sanitization.editor import RuleEditor
from reticent.hiding.sanitization.evaluation import Attempt, EditEvaluator
from reticent.hiding.sanitization.repairs import RuleRepairer

EFFORTS = {"fast": 0.2, "normal": 1.0, "best": 5.0}
_FITS, _LEAST_FITS, _LEAST_SECONDS, _MOST_SECONDS = 2500, 40, 6.0, 40.0
_OPENED, _REPAIRED = 0.25, 0.8  # the shares of the budget by which those two stages end
_STARTS, _PRESSES, _PATIENCE = 8, 10, 25
_FALLBACKS = 6
_LEAST_EFFECTS = 1.1  # some rule must take the secret's place
_LEAST_SPARE_CELLS = 40


@dataclass
class SanitizationSearch:
    evaluator: EditEvaluator
    is_free: Mask
    effort: str
    rng: np.random.Generator
    passed: list[Attempt] = field(default_factory=list)  # the best first

    def __post_init__(self) -> None:
        evaluator, goal = self.evaluator, self.evaluator.goal
        self.counts_cells = not evaluator.is_rebuilt
        is_strict = goal.level == "prediction"
        self.editors = [RuleEditor(evaluator.original, s, self.is_free, is_strict, self.rng) for s in goal.secrets]
        self.repairer = RuleRepairer(evaluator, self.is_free, self.rng)
        seconds = min(max(_FITS * evaluator.cost, _LEAST_SECONDS), _MOST_SECONDS) * EFFORTS[self.effort]
        self.budget = max(seconds, _LEAST_FITS * evaluator.cost)
        self.nearest = evaluator.completed(evaluator.attempt(evaluator.start))
        self._complete(self.nearest)

    def run(self) -> list[Floats]:
        """The best tables that pass, or else the nearest attempt."""
        if self.passed and self.counts_cells:
            return [self.evaluator.start]
        starts = self._open(_OPENED)
        for again in (0.6, 1.0, 1.6):
            starts = starts or self._open(again)
        while starts and self._repairs_on(self.passed[0], _REPAIRED):
            # Each round has half of what is left, and keeps the better half of the starts.
            begun = self.evaluator.spent / self.budget
            share = (_REPAIRED - begun) / (2 if len(starts) > 1 else 1) / len(starts)
            climbed = [self._climb(start, begun + share * (place + 1)) for place, start in enumerate(starts)]
            starts = sorted(climbed, key=lambda attempt: attempt.rank)[: max(len(starts) // 2, 1)]
        if self.passed and self.counts_cells:
            self._shrink(max(1.0, self.evaluator.spent / self.budget + 0.1))
        return [attempt.cells for attempt in self.passed or [self.nearest]]

    def _goes_on(self, until: float, what: str) -> bool:
        progress.current().step(what, min(self.evaluator.spent / self.budget, 1))
        return self.evaluator.spent < until * self.budget

    def _repairs_on(self, best: Attempt, until: float) -> bool:
        return self._goes_on(until, "Bringing back other rules") and best.side_effects > _LEAST_EFFECTS

    def _complete(self, attempt: Attempt) -> Attempt:
        attempt = self.evaluator.completed(attempt)
        if attempt.passes:
            self.passed = sorted([*self.passed, attempt], key=lambda each: each.rank)[:_FALLBACKS]
        elif attempt.rank < self.nearest.rank:
            self.nearest = attempt
        return attempt

    def _open(self, until: float) -> list[Attempt]:
        """Try many first edits on the rule's own learner, and press the best on until they pass with every learner."""
        evaluator, best = self.evaluator, {"": self.evaluator.attempt(self.evaluator.start)}
        halfway = until if not evaluator.others else (evaluator.spent / self.budget + until) / 2
        while self._goes_on(halfway, "Trying edits"):
            cells = evaluator.start.copy()
            kinds = [editor.open(cells) for editor in self.editors]
            kind, found = f"{kinds[0]} {self.rng.integers(3 if evaluator.others else 1)}", evaluator.attempt(cells)
            best[kind] = min(best.get(kind, found), found, key=lambda each: each.rank)
            if self.counts_cells and not evaluator.others and found.rank <= (0, 1 + _LEAST_EFFECTS, 1):
                break
        starts: list[Attempt] = []
        for place, opening in enumerate(sorted(best.values(), key=lambda each: each.rank)):
            latest = until if starts else until + 0.2
            if len(starts) == _STARTS or (place and not self._goes_on(latest, "Trying other learners")):
                break
            if (pressed := self._pressed(opening)).passes:
                starts.append(pressed)
        return starts

    def _pressed(self, attempt: Attempt) -> Attempt:
        attempt = self._complete(attempt)
        for _ in range(_PRESSES):
            if attempt.passes or self.evaluator.spent > 2 * self.budget:
                break
            choices = []
            for _ in range(3):
                cells = attempt.cells.copy()
                for place in np.flatnonzero(attempt.shortfalls):
                    self.editors[place].press(cells)
                choices.append(self.evaluator.attempt(cells))
            attempt = self._complete(min(choices, key=lambda each: each.rank))
        return attempt

    def _climb(self, start: Attempt, until: float) -> Attempt:
        """Walk on through equal results, since one rival gives way to the next. Go back if that leads nowhere."""
        best = current = start
        most, idle = np.inf, 0
        if self.counts_cells:
            most = max(2 * start.changed, start.changed + _LEAST_SPARE_CELLS, start.cells.shape[1] // 8)
        while self._repairs_on(best, until):
            cells, way, idle = current.cells.copy(), self.rng.random(), idle + 1
            if way < 0.8:
                self.repairer.repair(cells, current.model)
            elif way < 0.9:
                self._undo(cells, int(np.exp(self.rng.uniform(0, np.log(current.changed / 8 + 2)))))
            else:
                self.editors[self.rng.integers(len(self.editors))].press(cells)
            if not differing(cells, current.cells).any():
                self.evaluator.spent += self.evaluator.cost / 3
            elif (found := self.evaluator.attempt(cells)).passes and found.changed <= most:
                if found.side_effects < best.side_effects:
                    if self._complete(found).passes:
                        best, current, idle = found, found, 0
                elif way < 0.8 and found.side_effects <= current.side_effects + (self.rng.random() < 0.2):
                    current = found
            if idle > _PATIENCE:
                current, idle = best, 0
        return best

    def _edited(self, cells: Floats) -> Ints:
        """Without the cells that only follow another column."""
        return np.flatnonzero(differing(cells, self.evaluator.start) & self.is_free[:, None])

    def _undo(self, cells: Floats, count: int) -> None:
        changed = self._edited(cells)
        chosen = self.rng.permutation(changed)[:count]
        cells.flat[chosen] = self.evaluator.start.flat[chosen]

    def _shrink(self, until: float) -> None:
        """Take edits back, in ever smaller runs, while the result stays as good."""
        best = self.passed[0]
        size = max(best.changed // 4, 1)
        while size:
            changed, before = self._edited(best.cells), best
            runs = [changed[start : start + size] for start in range(0, len(changed), size)]
            for place in self.rng.permutation(len(runs)):
                if not self._goes_on(until, "Taking back needless edits"):
                    return
                cells = best.cells.copy()
                cells.flat[runs[place]] = self.evaluator.start.flat[runs[place]]
                if (found := self.evaluator.attempt(cells)).rank < best.rank and self._complete(found).passes:
                    best = found
            size = size // 2 if size > 1 or best is before else 1
