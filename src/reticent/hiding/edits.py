"""An edited table is one matrix of cells: a row for each feature, and a last one for the class.

On the way back to a table, each cell is taken from a row that holds its value, as spelt there.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core import Message, PromiseError
from reticent.core.arrays import Floats, Ints
from reticent.learners.dataset import Dataset, table_column
from reticent.tables.changes import Change
from reticent.tables.table import Table, Taken


def as_cells(data: Dataset) -> Floats:
    return np.vstack([data.values, data.labels])


def as_dataset(like: Dataset, cells: Floats) -> Dataset:
    return Dataset(like.features, cells[:-1], like.classes, cells[-1].astype(np.int64))


def differing(first: Floats, second: Floats) -> np.ndarray:
    return np.asarray((first != second) & ~(np.isnan(first) & np.isnan(second)))


@dataclass(frozen=True)
class OriginalTable:
    table: Table
    names: Sequence[str]  # the features, and then the target
    data: Dataset
    rows: Ints  # the table's row for each of the dataset's

    @property
    def target(self) -> str:
        return self.names[-1]

    def edited(self, cells: Floats, order: Ints) -> Table:
        """`cells` has the labelled rows as they come in `order`, a shuffle of all the table's rows."""
        places = np.flatnonzero(np.isin(order, self.rows))
        changed, parts = differing(cells, as_cells(self.data)[:, np.searchsorted(self.rows, order[places])]), {}
        for column, name in enumerate(self.names):
            parts[name] = order.copy()
            parts[name][places[changed[column]]] = self._donors(column, cells[column, changed[column]])
        return self._table(parts)

    def made(self, cells: Floats) -> Table:
        return self._table({name: self._donors(column, cells[column]) for column, name in enumerate(self.names)})

    def reread(self, edited: Table) -> Dataset:
        """The labelled rows of a table in which each cell has a text that its column holds in the original."""
        return self.in_own_terms({name: edited.text(name) for name in self.names})

    def in_own_terms(self, texts: Mapping[str, pl.Series]) -> Dataset:
        columns = []
        for name in self.names:
            numbers = table_column(self.table, name, as_category=name == self.target)[1]
            known = pl.DataFrame({"text": self.table.text(name), "value": numbers}).unique("text")
            if not texts[name].is_in(known["text"].implode()).all():
                raise PromiseError(Message("reads_back_with_new_values", column=name))
            columns.append(texts[name].replace_strict(known["text"], known["value"]).to_numpy())
        cells = np.array(columns)
        return as_dataset(self.data, np.ascontiguousarray(cells[:, ~np.isnan(cells[-1])]))

    def in_order(self, order: Ints) -> Ints:
        """The dataset's rows as they come in a shuffle of the table's."""
        return np.searchsorted(self.rows, order[np.isin(order, self.rows)])

    def _donors(self, column: int, values: Floats) -> Ints:
        own = self.data.values[column] if column < len(self.data.values) else self.data.labels
        levels, firsts = np.unique(own, return_index=True)
        return np.asarray(self.rows[firsts[np.searchsorted(levels, values)]])

    def _table(self, parts: dict[str, Ints]) -> Table:
        return self.table.rebuilt({name: Taken(parts[name]) for name in self.table.names if name in parts})


def changed_cells(source: Table, release: Table, order: Ints) -> list[Change]:
    changes = []
    for name in release.names:
        before, after = source.text(name).gather(order), release.text(name)
        changes += [(int(order[at]) + 1, name, before[at], after[at]) for at in (before != after).arg_true()]
    return sorted(changes, key=lambda change: change[0])
