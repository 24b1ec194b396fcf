"""The edits that work against a secret. Each changes the cells in place, at random, to values that the column holds."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy  # it loads `optimize` on first use, which spares a recipient's `verify` a third of a second

from reticent.core.arrays import Floats, Ints, Mask
from reticent.hiding.sensitive import SensitiveRule, meeting
from reticent.learners.dataset import Dataset
from reticent.learners.matching import Condition

_MOST_COMPARED = 24  # of the secret's rows, when looking for the rows nearest to them


@dataclass
class RuleEditor:
    original: Dataset
    secret: SensitiveRule
    is_free: Mask  # each feature, and last the class
    is_strict: bool  # the class must no longer be predicted there
    rng: np.random.Generator

    def __post_init__(self) -> None:
        data, conditions = self.original, self.secret.rule.conditions
        self.places = {feature.name: place for place, feature in enumerate(data.features)}
        # Dropping a leaf's last test adds the fewest rows: those of its siblings.
        self.siblings = [
            self._meeting(conditions[:n] + conditions[n + 1 :], data.values) & ~self.secret.rows
            for n in range(len(conditions))
        ]
        weights = np.array([1 / rows.sum() if rows.any() else 1e-9 for rows in self.siblings])
        self.chances = weights / weights.sum()
        self.spreads = np.array([np.nanstd(v) or 1.0 if not np.isnan(v).all() else 1.0 for v in data.values])
        self.is_category = np.array([feature.kind == "category" for feature in data.features])

    def open(self, cells: Floats) -> str:
        """A first attempt. Gives its kind, so that the search can follow up the best of each."""
        label = self._other_label()
        if not self.is_strict and self.rng.random() < 0.6:
            return self._merge(cells) if len(self._supporters(cells)) else self._sprinkle(cells, label)
        share = self.rng.choice([1.0, self.rng.uniform(0.5 if self.is_strict else 0.05, 1)])
        rows = self._some(self._supporters(cells), share, cells)
        if self.is_free[-1] and self.rng.random() < 0.55:
            kind, cells[-1, rows] = "relabel", label
        else:
            kind = "move"
            self._move_out(cells, rows, self._pick())
        if len(rows) and self.rng.random() > (0.5 if self.is_strict else 0.1):
            return kind
        self._plant(cells, self._amount(max(int(self.secret.rows.sum()), 4)), label)
        return f"{kind} and plant"

    def press(self, cells: Floats) -> None:
        """More of the same, where the secret still shows."""
        rows, label = self._supporters(cells), self._other_label()
        if len(rows) and self.rng.random() < 0.7:
            rows = self._some(rows, self.rng.uniform(0.1, 1), cells)
            if self.is_free[-1]:
                cells[-1, rows] = label
            else:
                self._move_out(cells, rows, self._pick())
        else:
            self._plant(cells, self._amount(max(int(self.secret.rows.sum()), 6)), label)

    def _meeting(self, conditions: tuple[Condition, ...], values: Floats) -> Mask:
        return meeting(conditions, self.original.features, values)

    def _inside(self, cells: Floats) -> Mask:
        return self._meeting(self.secret.rule.conditions, cells[:-1])

    def _supporters(self, cells: Floats) -> Ints:
        return np.flatnonzero(self._inside(cells) & (cells[-1] == self.secret.label))

    def _amount(self, most: int) -> int:
        return int(np.exp(self.rng.uniform(0, np.log(most + 1))))

    def _pick(self) -> int:
        """A condition, most likely the last test."""
        return int(self.rng.choice(len(self.chances), p=self.chances if self.rng.random() < 0.7 else None))

    def _other_label(self) -> int:
        """Most likely one that is common nearby."""
        near = self.siblings[self._pick()] | self.secret.rows
        count = len(self.original.classes)
        is_present = np.bincount(self.original.labels, minlength=count) > 0
        weights = np.bincount(self.original.labels[near], minlength=count) + 0.3 * is_present
        weights[self.secret.label] = 0
        return int(self.rng.choice(count, p=weights / weights.sum()))

    def _some(self, rows: Ints, share: float, cells: Floats) -> Ints:
        """At random, or from one end of a column, so that a learner can follow with one test."""
        rows = self.rng.permutation(rows)
        if self.rng.random() < 0.4:
            along = cells[self.rng.integers(len(cells) - 1), rows] * self.rng.choice([-1, 1])
            rows = rows[np.argsort(along, kind="stable")]
        return rows[: int(np.ceil(share * len(rows)))]

    def _move_out(self, cells: Floats, rows: Ints, place: int) -> None:
        """Break one condition, with the values of rows that break only that one."""
        condition = self.secret.rule.conditions[place]
        values = self.original.values[column := self.places[condition.column]]
        breaks = ~self._meeting((condition,), self.original.values) & ~np.isnan(values)
        donors = values[breaks & self.siblings[place]] if (breaks & self.siblings[place]).any() else values[breaks]
        if self.is_free[column] and len(donors):
            is_one = self.is_category[column] and self.rng.random() < 0.5  # a pile on one number would stand out
            cells[column, rows] = self.rng.choice(donors, 1 if is_one else len(rows))

    def _distances(self, cells: Floats, models: Floats) -> Floats:
        """From each row to each of the `models`. A frozen column can't be made to agree, and counts more."""
        total = np.zeros((cells.shape[1], models.shape[1]))
        for column, weight in enumerate(np.where(self.is_free[:-1], 1, 3)):
            unit = 1e-9 if self.is_category[column] else self.spreads[column]
            gaps = abs(cells[column, :, None] - models[column]) / unit
            total += weight * np.minimum(np.nan_to_num(gaps, nan=0.5), 1)
        return total

    def _plant(self, cells: Floats, count: int, label: int) -> None:
        """Put rows of another class where the secret's rows were: the nearest, moved inside or made their copies."""
        choices = self.secret.right
        right = choices[int(self.rng.integers(len(choices)))] if choices else np.flatnonzero(self.secret.rows)
        models = self.original.values[:, self.rng.permutation(right)]
        distances = self._distances(cells, models[:, :_MOST_COMPARED]).min(axis=1) + self.rng.random(cells.shape[1])
        is_other = cells[-1] != self.secret.label
        distances += np.where(is_other, 0, self.rng.choice([1, 99]) if self.is_free[-1] else np.inf)
        way = self.rng.random()
        distances[self._inside(cells) & (is_other if way < 0.9 else False)] = np.inf
        rows = np.argsort(distances, kind="stable")[: min(count, int(np.isfinite(distances).sum()))]
        cells[-1, rows[~is_other[rows]]] = label
        copies = models[:, np.arange(len(rows)) % models.shape[1]]
        if way < 0.45:
            for condition in self.secret.rule.conditions:
                if self.is_free[column := self.places[condition.column]]:
                    wrong = ~self._meeting((condition,), cells[:-1, rows])
                    cells[column, rows[wrong]] = copies[column, wrong]
        elif way < 0.8 or not self.is_free[-1]:
            free = np.flatnonzero(self.is_free[:-1])
            cells[free[:, None], rows] = copies[free]

    def _sprinkle(self, cells: Floats, label: int) -> str:
        """Where the secret's rows are gone, put a few made-up ones of both classes, which one column tells apart."""
        if not self.secret.right or not self.is_free.all():
            return "none"
        own, others = self.rng.integers(2, 9), self.rng.integers(2, 6)
        rows, column = self.rng.permutation(cells.shape[1])[: own + others], self.rng.integers(len(cells) - 1)
        donors = self.rng.choice(self.secret.right[0], (len(cells) - 1, len(rows)))
        donors[column, own:] = self.rng.integers(len(self.original))
        cells[:-1, rows] = np.take_along_axis(self.original.values, donors, axis=1)
        cells[-1, rows] = np.where(np.arange(len(rows)) < own, self.secret.label, label)
        return "sprinkle"

    def _merge(self, cells: Floats) -> str:
        """Leave the last test nothing to tell apart: one side leaves, joins the other, or becomes its twin."""
        conditions, place = self.secret.rule.conditions, self._pick()
        rows = np.flatnonzero(self._meeting(conditions[:place] + conditions[place + 1 :], cells[:-1]))
        is_own, inside = cells[-1, rows] == self.secret.label, self._inside(cells)[rows]
        is_whole, is_reversed = self.rng.random() < 0.3, self.rng.random() < 0.4
        sides = rows[inside & (is_own | is_whole)], rows[~inside & (~is_own | is_whole)]
        losers, winners = (self.rng.permutation(side) for side in sorted(sides, key=len, reverse=is_reversed))
        if not len(losers) or not len(winners):
            return "none"
        if len(conditions) > 1 and self.rng.random() < (0.6 if is_reversed else 0.2):
            others = [other for other in range(len(conditions)) if other != place]
            above = max(others, key=lambda other: self.chances[other] ** 0.5 * self.rng.random())
            staying = self.rng.choice([0, int(self.rng.integers(min(len(winners), len(losers)) + 1))])
            self._move_out(cells, losers[staying:], above)
            self._make_twins(cells, losers[:staying], winners, range(len(cells) - 1))
            return f"leave, {is_reversed}"
        kind = str(self.rng.choice(["join", "cross", "twin", "twin"]))
        columns = {"join": [-1], "cross": [self.places[conditions[place].column]], "twin": range(len(cells) - 1)}[kind]
        self._make_twins(cells, losers[: self.rng.choice([len(losers), self._amount(len(losers))])], winners, columns)
        return f"{kind}, {is_reversed}"

    def _make_twins(self, cells: Floats, rows: Ints, others: Ints, columns: Iterable[int]) -> None:
        """Each row takes the cells of a near one among the `others`, and of one of its own if there are enough."""
        others = others[: 8 * _MOST_COMPARED]
        distances = self._distances(cells[:, rows], cells[:, others])
        distances += 1.5 * self.rng.random(distances.shape)
        twins, (some, own) = distances.argmin(axis=1), scipy.optimize.linear_sum_assignment(distances)
        twins[some] = own
        is_mutual = self.rng.random() < 0.3  # for each column, either may take the other's value
        for column in columns:
            if self.is_free[column] and is_mutual and column >= 0 and self.rng.random() < 0.5:
                cells[column, others[twins]] = cells[column, rows]
            elif self.is_free[column]:
                cells[column, rows] = cells[column, others[twins]]
