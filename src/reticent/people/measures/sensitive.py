"""Sensitive columns: the demands on them, whether any grouping can meet those, and what a grouping gives away."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from reticent.core import InputError, Message, quoted
from reticent.core.arrays import Ints, Mask
from reticent.core.findings import Check
from reticent.people.measures.exposure import combine
from reticent.people.measures.lookalikes import folded
from reticent.people.options import DemandOptions
from reticent.people.privacy import MODELS
from reticent.people.privacy.holders import Holders
from reticent.people.privacy.model import ROUNDING, PrivacyModel, Tally
from reticent.people.privacy.recursive import Recursive
from reticent.tables.column import Column


def asked_models(demands: DemandOptions, has_columns: bool) -> list[PrivacyModel]:
    models = [model for kind in MODELS if (model := kind.asked(demands))]
    if models and not has_columns:
        raise InputError("demand_without_sensitive", demand=models[0].as_option())
    if has_columns and not models:
        raise InputError("sensitive_without_demand")
    return models


@dataclass(frozen=True)
class ValueDistribution:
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
        repeats = 1 if self.repeats is None else pl.Series(self.repeats)
        rows = rows.with_columns(rows=repeats).filter(pl.col("code") >= 0)
        return rows if self.owners is None else rows.unique(maintain_order=True)

    def _tally(self, codes: Ints) -> Tally:
        weight = pl.col("rows").cast(pl.Float64) if self.owners is None else 1 / pl.len().over("member")
        entries = self._held(codes).with_columns(weight=weight).group_by("group", "code").agg(pl.col("weight").sum())
        groups, values, weights = (column.to_numpy() for column in entries.sort("group", "code"))
        values = np.unique(values, return_inverse=True)[1]
        count, is_ordered = int(self.groups.max()) + 1 - self.is_part, self.column.is_ordered
        own = groups < count
        return Tally(groups[own], values[own], weights[own], count, is_ordered, weights[~own] if self.is_part else None)

    def demands(self, models: Sequence[PrivacyModel]) -> list[tuple[PrivacyModel, list[Tally]]]:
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

    def failing(self, models: Sequence[PrivacyModel]) -> Mask:
        """For each group, whether it breaks a demand."""
        fails = np.zeros(self.tallies[0].count, bool)
        for model, tallies in self.demands(models):
            for figures in map(model.measure, tallies):
                fails |= figures < model.limit - ROUNDING if model.more_is_safer else figures > model.limit + ROUNDING
        return fails

    def read_off(self) -> int:
        """The people in groups where everyone who has a known value has one and the same."""
        held = self._held(self._known).filter(pl.col("group") < self.tallies[0].count)
        if self.owners is None:
            return int(held.filter(pl.col("code").n_unique().over("group") == 1)["rows"].sum())
        shared = held.filter(pl.len().over("group", "code") == pl.col("member").n_unique().over("group"))
        return len(np.unique(self.owners[np.isin(self._members, shared["member"].to_numpy())]))

    def figures(self, asked: Sequence[PrivacyModel] = ()) -> dict[str, Any]:
        models = {kind: kind() for kind in MODELS} | {type(model): model for model in asked}
        found = {model.name: _figure(model.worst(self.tallies)) for model in models.values()}
        recursive = models[Recursive]
        assert isinstance(recursive, Recursive)
        return {"column": self.column.name, **found, "recursive_l": recursive.rank, "read_off": self.read_off()}

    def checks(self, models: Sequence[PrivacyModel]) -> list[Check]:
        checks = []
        for model, tallies in self.demands(models):
            figure, name = model.worst(tallies), self.column.name
            promise = model.promise(quoted(name), self.column.is_ordered)
            required = _figure(model.limit) or 0
            checks.append(Check(f"{model.name}:{name}", required, _figure(figure), model.holds(figure), promise))
        return checks


def part_of_whole(
    column: Column, codes: Ints, groups: Ints, totals: Ints, repeats: Ints | None = None
) -> ValueDistribution:
    """Some groups of a larger table, which has `totals` rows for each code, and then for a gap."""
    every = np.append(np.arange(len(totals) - 1), -1)[totals > 0]
    repeats = np.append(np.ones(len(codes), np.int64) if repeats is None else repeats, totals[totals > 0])
    groups = np.append(groups, np.full(len(every), groups.max() + 1))
    return ValueDistribution(column, np.append(codes, every), groups, None, repeats, is_part=True)


def _figure(value: float) -> float | None:
    value = round(float(value), 10)
    return None if math.isinf(value) else int(value) if value.is_integer() else value


def need_reachable(whole: ValueDistribution, models: Sequence[PrivacyModel]) -> None:
    """`whole` has the table as one group."""
    column, owners = whole.column, whole.owners
    if not len(column.known) or not (column.is_ordered or folded(column.known).count()):
        raise InputError("empty_sensitive_column", column=column.name)
    tallies = whole.tallies
    for model in models:
        if model.holds(model.worst(tallies)):
            continue
        if strongest := model.strongest(tallies):
            advice = Message("strongest_demand", demand=strongest.as_option())
        else:
            advice = Message("use_t_or_beta" if len(tallies[0].codes) > 1 else "membership_discloses_value")
        raise InputError(
            "unreachable_demand",
            demand=model.as_option(),
            column=column.name,
            values=len(tallies[-1].codes),
            gaps=", apart from gaps" if whole.codes.min() < 0 else "",
            share=float(tallies[0].overall.max()),
            unit="rows" if owners is None else "people",
            advice=advice,
        )
