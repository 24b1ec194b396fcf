"""Sensitive columns: the demands on them, whether any grouping can meet those, and what a grouping gives away."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from reticent.core.errors import InputError
from reticent.core.findings import Check
from reticent.core.words import counted, quoted
from reticent.people.measures.exposure import Ints, combine
from reticent.people.measures.lookalikes import folded
from reticent.people.privacy import MODELS
from reticent.people.privacy.holders import Holders
from reticent.people.privacy.model import Model, Tally
from reticent.people.privacy.recursive import Recursive
from reticent.tables.column import Column

_NO_WAY = ("Being in the table then gives the value away, whatever the groups.", "Use --t or --beta.")


def asked_models(options: Mapping[str, Any], has_columns: bool) -> list[Model]:
    models = [model for kind in MODELS if (model := kind.asked(options))]
    if models and not has_columns:
        raise InputError(f"{models[0].flags()} needs --sensitive, with the columns that it is to protect.")
    if has_columns and not models:
        raise InputError(
            "--sensitive needs a demand: --l, --entropy-l, --recursive-c with --recursive-l, --t or --beta. "
            "--l 2 is the mildest. `reticent risk --sensitive` measures them all."
        )
    return models


@dataclass(frozen=True)
class Spread:
    """How one column's values lie over some groups. All arrays have an item for each row."""

    column: Column
    codes: Ints  # places in the column's known values, or -1 for a gap
    groups: Ints
    owners: Ints | None
    repeats: Ints | None = None  # how many equal rows each stands for
    is_part: bool = False  # the last group is then the whole table, and only there to compare with

    @cached_property
    def _members(self) -> Ints:
        return np.arange(len(self.codes)) if self.owners is None else combine([self.groups, self.owners])

    @cached_property
    def _known(self) -> Ints:
        """Codes that don't tell `Flu` from `flu` or `7` from `07`, and that take `nan` for a gap."""
        if self.column.is_ordered or not len(self.column.known):
            return self.codes
        alike = folded(self.column.known)
        if alike.drop_nulls().n_unique() == len(alike):
            return self.codes
        return np.append(alike.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1, -1)[self.codes]

    @cached_property
    def tallies(self) -> list[Tally]:
        """With a gap as a value of its own, below all others; and if that differs, of the known values alone."""
        tallies = [self._tally(combine([self.codes]))]
        if (self._known >= 0).any() and (self.codes.min() < 0 or self._known is not self.codes):
            tallies.append(self._tally(self._known))
        return tallies

    def _held(self, codes: Ints) -> pl.DataFrame:
        rows = pl.DataFrame({"group": self.groups, "member": self._members, "code": codes})
        rows = rows.with_columns(rows=1 if self.repeats is None else pl.Series(self.repeats)).filter(
            pl.col("code") >= 0
        )
        return rows if self.owners is None else rows.unique(maintain_order=True)

    def _tally(self, codes: Ints) -> Tally:
        weight = pl.col("rows").cast(pl.Float64) if self.owners is None else 1 / pl.len().over("member")
        entries = self._held(codes).with_columns(weight=weight).group_by("group", "code").agg(pl.col("weight").sum())
        groups, values, weights = (column.to_numpy() for column in entries.sort("group", "code"))
        values = np.unique(values, return_inverse=True)[1]
        count, is_ordered = int(self.groups.max()) + 1 - self.is_part, self.column.is_ordered
        own = groups < count
        return Tally(groups[own], values[own], weights[own], count, is_ordered, weights[~own] if self.is_part else None)

    def demands(self, models: Sequence[Model]) -> list[tuple[Model, list[Tally]]]:
        """Each model with the tallies that must meet it."""
        held = self._held(self._known)
        found = [(model, self.tallies) for model in models]
        if self.owners is None or held["member"].is_unique().all():
            return found
        everyone = self._held(np.zeros(len(self.codes), np.int64))
        answering = held.unique("member")
        counted_in = [everyone, answering] if answering.height < everyone.height else [everyone]
        return [*found, (Holders(0, models), [self._holders(held, people) for people in counted_in])]

    def _holders(self, held: pl.DataFrame, people: pl.DataFrame) -> Tally:
        people = people.with_columns(code=pl.lit(int(self._known.max()) + 1))
        entries = pl.concat([held, people], how="vertical_relaxed").group_by("group", "code").len()
        groups, values, counts = (column.to_numpy() for column in entries.sort("group", "code"))
        values = np.unique(values, return_inverse=True)[1]
        return Tally(groups, values, counts.astype(float), self.tallies[0].count, self.column.is_ordered)

    def read_off(self) -> int:
        """The people in groups where everyone who has a known value has one and the same."""
        held = self._held(self._known).filter(pl.col("group") < self.tallies[0].count)
        if self.owners is None:
            return int(held.filter(pl.col("code").n_unique().over("group") == 1)["rows"].sum())
        shared = held.filter(pl.len().over("group", "code") == pl.col("member").n_unique().over("group"))
        return len(np.unique(self.owners[np.isin(self._members, shared["member"].to_numpy())]))

    def figures(self, asked: Sequence[Model] = ()) -> dict[str, Any]:
        models = {kind: kind() for kind in MODELS} | {type(model): model for model in asked}
        found = {model.name: _figure(model.worst(self.tallies)) for model in models.values()}
        recursive = models[Recursive]
        assert isinstance(recursive, Recursive)
        return {"column": self.column.name, **found, "recursive_l": recursive.rank, "read_off": self.read_off()}

    def checks(self, models: Sequence[Model]) -> list[Check]:
        checks = []
        for model, tallies in self.demands(models):
            figure, name = model.worst(tallies), self.column.name
            promise = model.promise(quoted(name), self.column.is_ordered)
            checks.append(
                Check(f"{model.name}:{name}", _figure(model.limit) or 0, _figure(figure), model.holds(figure), promise)
            )
        return checks


def part_of_whole(column: Column, codes: Ints, groups: Ints, totals: Ints, repeats: Ints | None = None) -> Spread:
    """Some groups of a larger table, which has `totals` rows for each code, and then for a gap."""
    every = np.append(np.arange(len(totals) - 1), -1)[totals > 0]
    repeats = np.append(np.ones(len(codes), np.int64) if repeats is None else repeats, totals[totals > 0])
    groups = np.append(groups, np.full(len(every), groups.max() + 1))
    return Spread(column, np.append(codes, every), groups, None, repeats, is_part=True)


def _figure(value: float) -> float | None:
    value = round(float(value), 10)
    return None if math.isinf(value) else int(value) if value.is_integer() else value


def need_reachable(whole: Spread, models: Sequence[Model]) -> None:
    """`whole` has the table as one group."""
    column, owners = whole.column, whole.owners
    if not len(column.known) or not (column.is_ordered or folded(column.known).count()):
        raise InputError(f"--sensitive: {quoted(column.name)} is empty. Leave it out.")
    tallies = whole.tallies
    for model in models:
        if not model.holds(model.worst(tallies)):
            strongest = model.strongest(tallies)
            advice = (
                f"The strongest that can be met is {strongest.flags()}."
                if strongest
                else _NO_WAY[len(tallies[0].codes) > 1]
            )
            values = counted(len(tallies[-1].codes), "different value")
            raise InputError(
                f"No grouping can meet {model.flags()} for {quoted(column.name)}, because even the whole table as one "
                f"group does not. It has {values}{', apart from gaps' * int(whole.codes.min() < 0)}, and the "
                f"commonest makes up {tallies[0].overall.max():.0%} of the {'rows' if owners is None else 'people'}. "
                + advice
            )
