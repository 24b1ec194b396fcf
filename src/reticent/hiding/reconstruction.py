"""Make a new table from the rules that are to be kept."""

from collections.abc import Iterator, Sequence

import numpy as np

from reticent.core import InputError
from reticent.core.arrays import Floats, Ints, Mask
from reticent.core.randomness import secret_order
from reticent.hiding.checks import is_the_same
from reticent.hiding.edits import as_cells
from reticent.hiding.sensitive import SensitiveRule, is_part_of, meeting
from reticent.hiding.task import HidingTask
from reticent.learners.dataset import Dataset
from reticent.learners.matching import holds
from reticent.learners.rule import Rule
from reticent.learners.trees.model import rules_of


def reconstructed(task: HidingTask, rng: np.random.Generator) -> Floats:
    """New rows by the task's method, in an order that tells nothing."""
    data, secrets, rules = task.source.data, task.goal.secrets, rules_of(task.model.branches())
    if task.options.method == "rebuild":
        cells = reshuffled(data, rules, secrets, task.families, rng)
    else:
        kept = {rule for rule in rules if not any(is_part_of(rule, secret, data) for secret in secrets)}
        kept = {rule for rule in kept if not any(is_the_same(rule, s, data.features, data.values) for s in secrets)}
        cells = rcrh(data, rules, kept) if task.options.method == "rcrh" else natwichai(data, rules, kept, rng)
    return cells[:, secret_order(cells.shape[1], rng, data.values.tobytes() + cells.tobytes())]


def rcrh(data: Dataset, rules: Sequence[Rule], kept: set[Rule]) -> Floats:
    """Algorithms 1 to 5 of the RCRH paper. Each rule gives one row, as often as its capability.

    The paper's tree has a path for each kept rule. Its order of tests does not affect the rows, so it is not built.
    """
    cells, rights = as_cells(data), [right for _, right in _capable(data, rules, kept)]
    return _joined([np.repeat(_filled(cells[:, right])[:, None], len(right), axis=1) for right in rights])


def natwichai(data: Dataset, rules: Sequence[Rule], kept: set[Rule], rng: np.random.Generator) -> Floats:
    """The same paths, with each cell drawn evenly from the column's values that the path allows."""
    levels, parts = [np.unique(values) for values in data.values], []
    for rule, right in _capable(data, rules, kept):
        part = np.full((len(levels) + 1, len(right)), float(data.classes.index(rule.label)))
        for place, (feature, allowed) in enumerate(zip(data.features, levels, strict=True)):
            for condition in rule.conditions:
                allowed = allowed[holds(condition, feature, allowed)] if condition.column == feature.name else allowed
            part[place] = rng.choice(allowed if np.isnan(allowed).all() else allowed[~np.isnan(allowed)], len(right))
        parts.append(part)
    return _joined(parts)


def reshuffled(
    data: Dataset,
    rules: Sequence[Rule],
    secrets: Sequence[SensitiveRule],
    families: Sequence[list[int]],
    rng: np.random.Generator,
) -> Floats:
    """New rows for all rules but the secrets: each column is shuffled among one class's rows under the same rules.

    That keeps each column's counts by class at every node, so the kept rules' tests have the gains that they had.
    The columns of a family stay together.
    """
    groups = data.labels.copy()
    for _, covered in _covers(data, rules):
        groups[covered] += groups.max() + 1
        groups = np.unique(groups, return_inverse=True)[1] if groups.max() > 2**40 else groups
    rows = np.flatnonzero(~np.any([secret.rows for secret in secrets], axis=0))
    cells = as_cells(data)
    orders = np.array([rows[np.lexsort((rng.random(len(rows)), groups[rows]))] for _ in cells])
    for family in families:
        orders[family] = orders[family[0]]
    return _joined([np.take_along_axis(cells, orders, axis=1)])


def _covers(data: Dataset, rules: Sequence[Rule]) -> Iterator[tuple[Rule, Mask]]:
    """An ordered rule gets only the rows that the earlier ones leave."""
    left = np.ones(len(data), bool)
    for rule in rules:
        rows = left & meeting(rule.conditions, data.features, data.values)
        left = left & ~rows if rule.order else left
        yield rule, rows


def _capable(data: Dataset, rules: Sequence[Rule], kept: set[Rule]) -> list[tuple[Rule, Ints]]:
    """Each kept rule with the rows that it gets right, whose number is its capability. The most capable comes first."""
    covers = ((rule, rows) for rule, rows in _covers(data, rules) if rule in kept)
    found = [(rule, np.flatnonzero(rows & (data.labels == data.classes.index(rule.label)))) for rule, rows in covers]
    return sorted((pair for pair in found if len(pair[1])), key=lambda pair: -len(pair[1]))


def _filled(rows: Floats) -> Floats:
    """Algorithm 5: fix the commonest value of any open column, keep the rows that have it, and repeat."""
    waiting = list(range(len(rows)))
    while waiting and rows.shape[1] > 1:
        tallies = {column: np.unique(rows[column][~np.isnan(rows[column])], return_counts=True) for column in waiting}
        column = max(waiting, key=lambda each: tallies[each][1].max(initial=0))
        levels, counts = tallies[column]
        rows = rows[:, rows[column] == levels[counts.argmax()]] if len(levels) else rows
        waiting.remove(column)
    return rows[:, 0]


def _joined(parts: list[Floats]) -> Floats:
    if not sum(part.shape[1] for part in parts):
        raise InputError("no_rows_to_rebuild")
    return np.hstack(parts)
