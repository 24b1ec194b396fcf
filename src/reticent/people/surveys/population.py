"""The population that a sample was drawn from, as a count for each combination of quasi-identifiers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reticent.core import InputError, Message, Option, quoted
from reticent.core.arrays import Floats, Ints, sums
from reticent.people.columns.coarsen import coarsen, fitted
from reticent.people.columns.policies import Coarsening
from reticent.people.measures.exposure import Exposure, combine
from reticent.people.surveys.design import first_places
from reticent.tables import names
from reticent.tables.column import Column, pick
from reticent.tables.files import read_table
from reticent.tables.options import Kind, ReadOptions
from reticent.tables.table import Table

UNSAMPLED = -2  # the code of a value that the sample lacks. That of a gap is -1
_COUNTS = names.vocabulary("count counts n freq frequency population pop total people persons")


@dataclass(frozen=True)
class Population:
    """A kind is a combination of values. Each array but the last has an item for each kind."""

    name: str
    count_column: str | None
    counts: Floats
    codes: dict[str, Ints]  # as in the sample's column
    places: dict[str, Floats]  # for numbers and dates: the value as a plain number, or NaN
    sampled: Ints  # its people in the sample
    kinds: Ints  # of each row of the sample

    @property
    def presence(self) -> Floats:
        return self.sampled / self.counts


def read_population(given: Any, sample: Table, quasi: Sequence[str], count: str | None) -> tuple[Table, str | None]:
    """Its cells are read as the sample's are. Also gives the column of counts, if it has one."""
    own = sample.reading
    reading = ReadOptions(missing=own.missing, decimal=own.decimal, date_order=own.date_order)
    reading["type"] = {name: kind.value for name, kind in own.kinds.items() if name in quasi} or None
    table = read_table(given, reading).without_gap_codes()
    used = [table.find(Option("population"), name) for name in quasi]
    if count:
        return table, table.find(Option("population_count"), count)
    in_sample = set(map(names.key, sample.names))
    others = [name for name in table.names if name not in used and names.key(name) not in in_sample]
    named = [name for name in others if names.key(name) in _COUNTS]
    if len(named) > 1:
        raise InputError("several_counts", table=table.origin.name, columns=named)
    return table, next(iter(named), None)


def matched(
    table: Table,
    count: str | None,
    sample: Sequence[Column],
    owners: Ints | None,
    policies: Mapping[str, Coarsening],
    hierarchies: Path | None = None,
) -> Population:
    """`sample` has the quasi-identifiers after their `policies`, which the population's get too."""
    counts = _counts(table, count) if count else np.ones(len(table))
    rows = np.flatnonzero(counts)
    theirs = [_like(table, column, policies.get(column.name), hierarchies) for column in sample]
    same = [_codes_in(ours, column) for ours, column in zip(sample, theirs, strict=True)]
    kind_of = combine(column.codes[rows] for column in theirs)
    examples, counts = rows[first_places(kind_of)], sums(kind_of, counts[rows])
    codes = {ours.name: own[column.codes[examples]] for ours, column, own in zip(sample, theirs, same, strict=True)}
    both = combine(np.concatenate([codes[column.name], column.codes]) + 1 for column in sample)
    found = np.full(both.max() + 1, -1)
    found[both[: len(counts)]] = np.arange(len(counts))
    groups = both[len(counts) :]
    kinds, sizes = found[groups], Exposure(groups, owners).sizes[groups]
    if (is_lacking := sizes > np.append(counts, 0)[kinds]).any():
        raise _lack(table, count, sample, codes, np.flatnonzero(is_lacking), kinds)
    sampled = np.zeros(len(counts), np.int64)
    sampled[kinds] = sizes
    places = {
        ours.name: pick(column.known.to_physical().cast(pl.Float64), column.codes[examples]).to_numpy()
        for ours, column in zip(sample, theirs, strict=True)
        if ours.is_ordered and column.is_ordered
    }
    return Population(table.origin.name, count, counts, codes, places, sampled, kinds)


def _counts(table: Table, name: str) -> Floats:
    column = table.column(name).settled()
    if column.kind is not Kind.NUMBER:
        raise InputError("counts_are_not_numbers", table=table.origin.name, column=name)
    counts = column.values.to_numpy()
    if len(wrong := np.flatnonzero(~(counts >= 0))) or not counts.any():
        raise InputError("unusable_count", where=table.origin.where(int(wrong[0]) if len(wrong) else 0), column=name)
    return counts


def _like(table: Table, ours: Column, policy: Coarsening | None, hierarchies: Path | None) -> Column:
    column = table.column(table.find(Option("population"), ours.name)).settled()
    if policy:
        if policy.hierarchy:  # it must hold the population's values too
            policy = fitted(policy, column, None, hierarchies, table.reading.encoding)
        column = coarsen(column, policy)
    if (
        len(column.known)
        and len(ours.known)
        and column.kind is not ours.kind
        and (column.is_ordered or ours.is_ordered)
    ):
        kinds = {"ours": ours.kind, "theirs": column.kind, "option": Option("type", {ours.name: "category"})}
        raise InputError("population_has_other_type", table=table.origin.name, column=ours.name, **kinds)
    return column


def _codes_in(ours: Column, theirs: Column) -> Ints:
    """The sample's code for each of the population's, and last that of a gap."""
    if not len(ours.known) or not len(theirs.known):
        return np.append(np.full(len(theirs.known), UNSAMPLED), -1)
    codes = theirs.known.replace_strict(ours.known, pl.int_range(len(ours.known), eager=True), default=UNSAMPLED)
    return np.append(codes.to_numpy(), -1)


def _lack(
    table: Table, count: str | None, sample: Sequence[Column], codes: dict[str, Ints], rows: Ints, kinds: Ints
) -> InputError:
    """The likeliest reason why the population has too few people like these rows of the sample."""
    cause = Message(
        "population_may_hold_counts" if (kinds[rows] >= 0).all() and not count else "population_is_too_small"
    )
    row = int(rows[0])
    for column in sample:
        if len(strange := rows[~np.isin(column.codes[rows], codes[column.name])]):
            row = int(strange[0])
            fault = "population_lacks_gap" if column.codes[row] < 0 else "population_lacks_value"
            cause = Message(fault, column=column.name)
            break
    example = ", ".join(f"{column.name} = {quoted(column.text[row])}" for column in sample[:8])
    return InputError("population_lacks_rows", table=table.origin.name, rows=len(rows), example=example, cause=cause)
