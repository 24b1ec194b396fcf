"""A sample's weights and households, read from their columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reticent.core import InputError, Message
from reticent.core.arrays import Floats, Ints
from reticent.people.measures.exposure import combine, text_codes
from reticent.tables.ids import column_ids
from reticent.tables.options import Kind
from reticent.tables.table import Table

_MEAN_OF_SCALED_WEIGHTS = 1.05  # or less. They may have been rounded, or some rows left out since


@dataclass(frozen=True)
class Design:
    """Each array has an item for each row."""

    people: Ints  # its person, numbered from 0
    weights: Floats  # all 1 if none were named
    households: Ints | None = None  # numbered from 0

    @cached_property
    def first_rows(self) -> Ints:
        """Of each person."""
        return first_places(self.people)

    @property
    def has_one_row_each(self) -> bool:
        return len(self.first_rows) == len(self.people)

    @cached_property
    def household_sizes(self) -> Ints:
        """In people."""
        assert self.households is not None
        return np.bincount(self.households[self.first_rows])

    def of_rows(self, rows: Ints) -> "Design":
        """In another order. Every row must be there."""
        return Design(self.people[rows], self.weights[rows], None if self.households is None else self.households[rows])


def first_places(labels: Ints) -> Ints:
    """Where each label from 0 is first found."""
    places = np.zeros(labels.max() + 1, np.int64)
    places[labels[::-1]] = np.arange(len(labels))[::-1]
    return places


def is_constant_within(parts: Ints, codes: Ints) -> bool:
    return bool((codes[first_places(parts)][parts] == codes).all())


def design_of(table: Table, weight: str | None, household: str | None, owners: Ints | None) -> Design:
    people = np.arange(len(table)) if owners is None else owners
    households = households_of(table, household) if household else None
    if households is not None and not is_constant_within(people, households):
        raise InputError("person_in_several_households", column=household)
    return Design(people, sampling_weights(table, weight) if weight else np.ones(len(table)), households)


def households_of(table: Table, name: str) -> Ints:
    """Numbered in order of appearance, so that a seed gives the same release each time."""
    ids = column_ids(table.column(name))
    if ids.has_nulls():
        where = table.origin.where(ids.is_null().arg_true()[0])
        raise InputError("row_without_household", where=where, column=name, rows=ids.null_count())
    codes = text_codes(ids)
    return combine([first_places(codes)[codes]])


def sampling_weights(table: Table, name: str) -> Floats:
    column = table.column(name).settled()
    if column.kind is not Kind.NUMBER and len(column.known):
        raise InputError("weights_are_not_numbers", column=name)
    values = column.values.cast(pl.Float64)
    for fault, is_faulty in (("weights_missing", values.is_null()), ("weights_not_positive", values <= 0)):
        if rows := int(is_faulty.sum()):
            raise InputError(fault, where=table.origin.where(is_faulty.arg_true()[0]), column=name, rows=rows)
    weights = values.to_numpy()
    if weights.mean() <= _MEAN_OF_SCALED_WEIGHTS and weights.min() < 1:
        raise InputError("weights_are_scaled", column=name, mean=f"{weights.mean():.3g}")
    if not weights.max() < 1e15:
        raise InputError("weights_too_large", column=name)
    return weights


def weight_warnings(name: str | None, design: Design) -> list[Message]:
    if name and (design.weights == 1).all():
        return [Message("weights_are_all_one", column=name)]
    if rows := int((design.weights < 1).sum()):
        return [Message("weights_under_one", column=name, rows=rows)]
    return []
