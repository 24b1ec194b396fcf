"""Edit, retrain and retry, for the table that passes with the fewest side effects and then the fewest changed cells."""

from dataclasses import dataclass, field

import numpy as np

from reticent.core import progress
from reticent.hiding.repairs import Repairer
from reticent.hiding.secret import Mask
from reticent.hiding.strikes import Striker
from reticent.hiding.trials import Attempt, Judge, differing
from reticent.learners.kernels.arrays import Floats

EFFORTS = {"fast": 0.2, "normal": 1.0, "best": 5.0}
_FITS, _LEAST_FITS, _LEAST_SECONDS, _MOST_SECONDS = 2500, 40, 6.0, 40.0
_OPENED, _REPAIRED = 0.25, 0.8  # the shares of the budget by which those two stages end
_STARTS, _PRESSES, _PATIENCE = 8, 10, 25
_FALLBACKS = 6
_LEAST_EFFECTS = 1.1  # some rule must take the secret's place
_LEAST_SPARE_CELLS = 40


@dataclass
class Search:
    judge: Judge
    is_free: Mask
    effort: str
    rng: np.random.Generator
    passed: list[Attempt] = field(default_factory=list)  # the best first

    def __post_init__(self) -> None:
        judge, goal = self.judge, self.judge.goal
        self.counts_cells = not judge.is_rebuilt
        self.strikers = [
            Striker(judge.original, s, self.is_free, goal.level == "prediction", self.rng) for s in goal.secrets
        ]
        self.repairer = Repairer(judge, self.is_free, self.rng)
        seconds = min(max(_FITS * judge.cost, _LEAST_SECONDS), _MOST_SECONDS) * EFFORTS[self.effort]
        self.budget = max(seconds, _LEAST_FITS * judge.cost)
        self.nearest = judge.completed(judge.attempt(judge.start))
        self._complete(self.nearest)

    def run(self) -> list[Floats]:
        """The best tables that pass, or else the nearest attempt."""
        if self.passed and self.counts_cells:
            return [self.judge.start]
        starts = self._open(_OPENED)
        for again in (0.6, 1.0, 1.6):
            starts = starts or self._open(again)
        while (
            starts
            and self._goes_on(_REPAIRED, "Bringing back other rules")
            and self.passed[0].side_effects > _LEAST_EFFECTS
        ):
            # Each round has half of what is left, and keeps the better half of the starts.
            begun = self.judge.spent / self.budget
            share = (_REPAIRED - begun) / (1 + (len(starts) > 1)) / len(starts)
            climbed = [self._climb(start, begun + share * (place + 1)) for place, start in enumerate(starts)]
            starts = sorted(climbed, key=lambda attempt: attempt.rank)[: max(len(starts) // 2, 1)]
        if self.passed and self.counts_cells:
            self._shrink(max(1.0, self.judge.spent / self.budget + 0.1))
        return [attempt.cells for attempt in self.passed or [self.nearest]]

    def _goes_on(self, until: float, what: str) -> bool:
        progress.current().step(what, min(self.judge.spent / self.budget, 1))
        return self.judge.spent < until * self.budget

    def _complete(self, attempt: Attempt) -> Attempt:
        attempt = self.judge.completed(attempt)
        if attempt.passes:
            self.passed = sorted([*self.passed, attempt], key=lambda each: each.rank)[:_FALLBACKS]
        elif attempt.rank < self.nearest.rank:
            self.nearest = attempt
        return attempt

    def _open(self, until: float) -> list[Attempt]:
        """Try many first edits on the rule's own learner, and press the best on until they pass with every learner."""
        judge, best = self.judge, {"": self.judge.attempt(self.judge.start)}
        halfway = until if not judge.others else (judge.spent / self.budget + until) / 2
        while self._goes_on(halfway, "Trying edits"):
            cells = judge.start.copy()
            kinds = [striker.open(cells) for striker in self.strikers]
            kind, found = f"{kinds[0]} {self.rng.integers(1 + 2 * bool(judge.others))}", judge.attempt(cells)
            best[kind] = min(best.get(kind, found), found, key=lambda each: each.rank)
            if self.counts_cells and not judge.others and found.rank <= (0, 1 + _LEAST_EFFECTS, 1):
                break
        starts: list[Attempt] = []
        for place, opening in enumerate(sorted(best.values(), key=lambda each: each.rank)):
            if len(starts) == _STARTS or (
                place and not self._goes_on(until + 0.2 * (not starts), "Trying other learners")
            ):
                break
            if (pressed := self._pressed(opening)).passes:
                starts.append(pressed)
        return starts

    def _pressed(self, attempt: Attempt) -> Attempt:
        attempt = self._complete(attempt)
        for _ in range(_PRESSES):
            if attempt.passes or self.judge.spent > 2 * self.budget:
                break
            choices = []
            for _ in range(3):
                cells = attempt.cells.copy()
                for place in np.flatnonzero(attempt.shortfalls):
                    self.strikers[place].press(cells)
                choices.append(self.judge.attempt(cells))
            attempt = self._complete(min(choices, key=lambda each: each.rank))
        return attempt

    def _climb(self, start: Attempt, until: float) -> Attempt:
        """Walk on through equal results, since one rival gives way to the next. Go back if that leads nowhere."""
        best = current = start
        most = (
            max(2 * start.changed, start.changed + _LEAST_SPARE_CELLS, start.cells.shape[1] // 8)
            if self.counts_cells
            else np.inf
        )
        idle = 0
        while self._goes_on(until, "Bringing back other rules") and best.side_effects > _LEAST_EFFECTS:
            cells, way, idle = current.cells.copy(), self.rng.random(), idle + 1
            if way < 0.8:
                self.repairer.repair(cells, current.model)
            elif way < 0.9:
                self._undo(cells, int(np.exp(self.rng.uniform(0, np.log(current.changed / 8 + 2)))))
            else:
                self.strikers[self.rng.integers(len(self.strikers))].press(cells)
            if not differing(cells, current.cells).any():
                self.judge.spent += self.judge.cost / 3
            elif (found := self.judge.attempt(cells)).passes and found.changed <= most:
                if found.side_effects < best.side_effects:
                    if self._complete(found).passes:
                        best, current, idle = found, found, 0
                elif way < 0.8 and found.side_effects <= current.side_effects + (self.rng.random() < 0.2):
                    current = found
            if idle > _PATIENCE:
                current, idle = best, 0
        return best

    def _undo(self, cells: Floats, count: int) -> None:
        changed = np.flatnonzero(differing(cells, self.judge.start))
        chosen = self.rng.permutation(changed)[:count]
        cells.flat[chosen] = self.judge.start.flat[chosen]

    def _shrink(self, until: float) -> None:
        """Take edits back, in ever smaller runs, while the result stays as good."""
        best = self.passed[0]
        size = max(best.changed // 4, 1)
        while size:
            changed, before = np.flatnonzero(differing(best.cells, self.judge.start)), best
            runs = [changed[start : start + size] for start in range(0, len(changed), size)]
            for place in self.rng.permutation(len(runs)):
                if not self._goes_on(until, "Taking back needless edits"):
                    return
                cells = best.cells.copy()
                cells.flat[runs[place]] = self.judge.start.flat[runs[place]]
                if (found := self.judge.attempt(cells)).rank < best.rank and self._complete(found).passes:
                    best = found
            size = size // 2 if size > 1 or best is before else 1
