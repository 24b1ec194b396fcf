"""How a sample's cells differ from those of any other table: whose rows they span, and the columns that are redrawn."""

from collections.abc import Callable
from dataclasses import replace
from hashlib import sha256

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.people.generalisation.cells import Groups, rows_holding
from reticent.people.generalisation.presence import Companions, with_codes
from reticent.people.generalisation.unnamed import without_telling_values
from reticent.people.measures.exposure import combine
from reticent.people.surveys.design import first_places
from reticent.people.surveys.pram import randomised_codes
from reticent.people.task import Task
from reticent.tables.column import Column
from reticent.tables.table import Taken
from reticent.tables.texts import as_typed


def linked_by_households(labels: Ints, households: Ints) -> Ints:
    """For each row, the least set of whole groups and whole households that holds it."""
    from scipy.sparse import coo_array, csgraph

    heads = labels[first_places(households)][households]
    links = coo_array((np.ones(len(labels), bool), (labels, heads)), shape=(labels.max() + 1,) * 2)
    return np.asarray(csgraph.connected_components(links, directed=False)[1], np.int64)[labels]


def spanned(task: Task, groups: Groups, companions: Companions | None) -> list[tuple[Groups, Column]]:
    """For each quasi-identifier, the rows that one cell must cover, and their values. The table's own come first."""
    columns = list(map(task.table.column, task.roles.quasi))
    if companions:
        wider = Groups(np.concatenate([groups.labels, companions.labels]))
        columns = [with_codes(c, np.concatenate([c.codes, companions.codes[c.name]])) for c in columns]
        return [(wider, c) if task.form.is_ordinary else without_telling_values(task, wider, c) for c in columns]
    if not task.household_quasi:
        return [(groups, column) for column in columns]
    strata = Groups(_strata(task, groups.labels))
    return [(strata if column.name in task.household_quasi else groups, column) for column in columns]


def _strata(task: Task, labels: Ints) -> Ints:
    assert task.design.households is not None
    return linked_by_households(labels, task.design.households)


def donors_by_level(task: Task, labels: Ints, choose: Callable[[Task, Ints], dict[str, Ints]]) -> dict[str, Ints]:
    """A household's columns get one value for each stratum, and the others one for each group."""
    shared = task.household_quasi
    donors: dict[str, Ints] = {}
    own = [name for name in task.roles.quasi if name not in shared]
    for names, parts in ((shared, _strata(task, labels)), (own, labels)):
        if names:
            families = [family for family in task.families if family[0] in names]
            donors |= choose(replace(task, roles=replace(task.roles, quasi=names), families=families), parts)
    return donors


def redrawn_parts(task: Task, sources: Ints, alike: Ints) -> dict[str, Taken | pl.Series]:
    """The randomised columns and the mean weights. The draws are as secret as the order of the rows."""
    parts: dict[str, Taken | pl.Series] = {}
    for name, keep in task.roles.randomised.items():
        column, secret = task.table.column(name), sha256(sources.tobytes() + f"{name} {keep}".encode()).digest()
        codes = randomised_codes(
            column, keep, drawn_together(task, name), np.random.default_rng(int.from_bytes(secret))
        )
        parts[name] = Taken(rows_holding(column, codes)[sources], whole=False)
    if task.options.mean_weights:
        name = str(task.roles.sampling_weight)
        means = np.bincount(alike, task.design.weights) / np.bincount(alike)
        text = pl.Series([np.format_float_positional(m, 12, fractional=False, trim="-") for m in means]).gather(
            alike[sources]
        )
        mark = task.table.column(name).notation.decimal
        parts[name] = as_typed(text) if task.table.origin.is_typed else text.str.replace(".", mark, literal=True)
    return parts


def drawn_together(task: Task, name: str) -> Ints:
    """A value that a household or a person has in all their rows stays one value."""
    design = task.design
    if design.households is not None and name in task.of_households:
        return design.households
    return combine([design.people, task.table.column(name).codes])
