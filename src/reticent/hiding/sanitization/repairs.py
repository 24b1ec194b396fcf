"""The edits that bring lost rules back.

Where the new tree first departs from the old, some rival test has won. Editing the rival's column weakens it. If each
row stays in its old leaf, the old tree's own counts do not change at all.
"""

from dataclasses import dataclass, replace

import numpy as np

from reticent.core.arrays import Floats, Ints, Mask
from reticent.hiding.sanitization.evaluation import EditEvaluator, test_at
from reticent.hiding.sensitive import meeting
from reticent.learners.kernels.arrays import BRANCHES, COLUMN, FIRST
from reticent.learners.trees.model import Model, first_best
from reticent.learners.trees.tree import Tree, step_at

_MOST_ROWS = 400  # in one repair


@dataclass
class RuleRepairer:
    evaluator: EditEvaluator
    is_free: Mask
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.old = old = self.evaluator.model
        if isinstance(old, Tree):
            self.links = old.routes.links.tolist()
            marks = self.rng.random((len(self.links), 1))  # a tree that answers with a number for each leaf
            self.marker = replace(old, classes=[""], routes=old.routes._replace(beliefs=marks))

    def repair(self, cells: Floats, new: Model) -> None:
        if not isinstance(self.old, Tree) or not isinstance(new, Tree):
            self._relabel(cells, np.arange(cells.shape[1]), new)
        elif departures := self._departures(self.old, new):
            own, rival = departures[self.rng.integers(len(departures))]
            rows, link = self.old.rows_at(own, cells), new.routes.links[rival]
            if len(rows) and link[BRANCHES] and self.rng.random() < 0.85 and self.is_free[link[COLUMN]]:
                self._weaken(cells, rows, new, rival)
            else:
                self._relabel(cells, rows)

    def _departures(self, old: Tree, new: Tree) -> list[tuple[int, int]]:
        """The topmost pairs of an old node and a new one that differ."""
        links, found, waiting = new.routes.links.tolist(), [], [(0, 0)]
        labels = first_best(old.routes.beliefs), first_best(new.routes.beliefs)
        while waiting:
            own, other = waiting.pop()
            count = links[other][BRANCHES]
            is_relabelled = not count and labels[0][own] != labels[1][other]
            if is_relabelled or test_at(old, self.links, own) != test_at(new, links, other):
                found.append((own, other))
            else:
                waiting += [(self.links[own][FIRST] + b, links[other][FIRST] + b) for b in range(count)]
        return found

    def _amount(self, most: float) -> int:
        return int(np.exp(self.rng.uniform(0, np.log(min(max(most, 2), _MOST_ROWS) + 1))))

    def _weaken(self, cells: Floats, rows: Ints, new: Tree, node: int) -> None:
        """Move rows from the branches in which their class is too common to those in which it is too rare."""
        link, routes = new.routes.links[node], new.routes
        column, branches = link[COLUMN], np.full(len(rows), -1)
        for branch in range(link[BRANCHES]):
            branches[step_at(link, routes.pool, routes.thresholds[node], branch).takes(cells[column, rows])] = branch
        rows, branches = rows[branches >= 0], branches[branches >= 0]
        if not len(rows):
            return
        labels, counts = cells[-1, rows].astype(np.int64), np.zeros((link[BRANCHES], len(new.classes)))
        np.add.at(counts, (branches, labels), 1)
        odds = np.log((counts + 0.5) / (np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(rows) + 0.5))
        movers, donors = self.rng.integers(len(rows), size=(2, min(12 * len(rows), 4000)))
        falls = odds[branches[movers], labels[movers]] - odds[branches[donors], labels[movers]]
        order = np.argsort(-falls * self.rng.uniform(0.5, 1, len(falls)), kind="stable")[: (falls > 0).sum()]
        movers, values = rows[movers[order]], cells[column, rows[donors[order]]]
        moved = np.ascontiguousarray(cells[:-1, movers])
        before = self.marker.beliefs(moved)
        moved[column] = values
        stays = np.flatnonzero(before == self.marker.beliefs(moved))
        chosen = stays[np.sort(np.unique(movers[stays], return_index=True)[1])][: self._amount(len(rows) / 12)]
        cells[column, movers[chosen]] = values[chosen]

    def _relabel(self, cells: Floats, rows: Ints, new: Model | None = None) -> None:
        """Give some rows the class that the old model has for them. With `new`, only where that model disagrees."""
        if not self.is_free[-1] or not len(rows):
            return
        values = np.ascontiguousarray(cells[:-1, rows])
        wanted = first_best(self.old.beliefs(values))
        is_wrong = wanted != cells[-1, rows]
        if new is not None:
            is_wrong &= wanted != first_best(new.beliefs(values))
        for secret in self.evaluator.goal.secrets:
            is_wrong &= ~meeting(secret.rule.conditions, self.evaluator.original.features, values)
        chosen = self.rng.permutation(np.flatnonzero(is_wrong))[: self._amount(is_wrong.sum() / 2)]
        cells[-1, rows[chosen]] = wanted[chosen]
