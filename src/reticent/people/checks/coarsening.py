"""Test that a column keeps to its house policies, with other arithmetic than that which applied them."""

import math
import re
from fractions import Fraction

import polars as pl

from reticent.people.columns.policies import Coarsening, Policy
from reticent.people.task import Task
from reticent.tables.bands import MERGED
from reticent.tables.column import Column
from reticent.tables.options import Kind

_NUMBER = r"-?\d+(?:\.\d+)?"


def coarsening_faults(task: Task, name: str, cells: pl.Series) -> int:
    """The released cells that are finer than the policies allow, and the rows that the policies made untrue.

    Other checks hold the released cells against the coarsened ones. So a label needs no test in the release itself.
    """
    coarsening, column, faults = task.roles.policies[name], task.table.column(name), 0
    if not coarsening.has("band", "cuts", "level", "merge"):
        faults += sum(_finer_than(policy, coarsening, cells, column) for policy in coarsening.policies)
    if coarsening.has("band", "cuts", "round"):
        for label, least, most, rows in _originals_by_value(task.original.column(name), column):
            fits = _fits_band if coarsening.is_banding else _is_nearest
            faults += 0 if fits(coarsening, label, least, most) else rows
    if coarsening.has("level", "merge"):
        faults += _wrong_labels(task, name)
    return faults


def _finer_than(policy: Policy, coarsening: Coarsening, cells: pl.Series, column: Column) -> int:
    values = dict(column.lexicon.select("text", "value").iter_rows())
    finer = 0
    for cell, count in cells.to_frame("cell").group_by("cell").len().iter_rows():
        if cell in ("", "*") or values.get(cell, "") is None:
            continue
        ends = cell[1:-1].split(", ") if cell.startswith("[") else [cell]
        if policy.rule == "prefix":
            fits = len(cell.removeprefix("\\").rstrip("*")) <= int(policy.amount)
        elif policy.rule in ("year", "month"):
            fits = all(re.fullmatch(r"\d{1,4}" if policy.rule == "year" else r"\d{4}(-\d\d)?", end) for end in ends)
        else:
            numbers = ends if len(ends) > 1 else [str(values.get(cell, cell))]
            fits = all(re.fullmatch(r"[0-9e.+-]+", n) and _allows(policy, coarsening, Fraction(n)) for n in numbers)
        finer += 0 if fits else count
    return finer


def _allows(policy: Policy, coarsening: Coarsening, number: Fraction) -> bool:
    if policy.rule == "round":
        limits = [Fraction(limit) for limit in map(coarsening.amount, ("bottom", "top")) if limit]
        return number % Fraction(policy.amount) == 0 or number in limits
    return float(number) <= float(policy.amount) if policy.rule == "top" else float(number) >= float(policy.amount)


def _originals_by_value(original: Column, coarsened: Column) -> list[tuple[str, float, float, int]]:
    """Each coarsened value as text, with the least and the greatest original behind it, and its rows."""
    true = original.values.dt.year() if original.kind is Kind.DATE else original.values
    rows = pl.DataFrame({"label": coarsened.values.cast(pl.String), "true": true.cast(pl.Float64)}).drop_nulls("true")
    ends = rows.group_by("label").agg(least=pl.col("true").min(), most=pl.col("true").max(), rows=pl.len())
    return ends.with_columns(pl.col("label").fill_null("")).rows()


def _is_nearest(coarsening: Coarsening, label: str, least: float, most: float) -> bool:
    if not label:
        return False
    half, shown = Fraction(coarsening.amount("round")) / 2, Fraction(label)
    is_bottom, is_top = (bool(end) and Fraction(end) == shown for end in map(coarsening.amount, ("bottom", "top")))
    return (is_bottom or float(shown - half) <= least) and (is_top or most <= float(shown + half))


def _fits_band(coarsening: Coarsening, label: str, least: float, most: float) -> bool:
    """Whether the label is one band of the policy, or open where the policy opens it, and holds those values."""
    shape = re.sub(_NUMBER, "N", label).removeprefix("from ")
    numbers = list(map(Fraction, re.findall(_NUMBER, label)))
    if shape not in ("any", "under N", "N or more", "N to N", "N to under N"):
        return False
    low = numbers[0] if shape.startswith("N") else -math.inf
    end = numbers[-1] + (shape == "N to N") if shape.endswith("N") else math.inf
    bottom, top = (float(coarsening.amount(rule) or edge) for rule, edge in (("bottom", "-inf"), ("top", "inf")))
    if cuts := coarsening.amount("cuts"):
        is_on_grid = all(edge in set(map(Fraction, cuts.split(":"))) for edge in (low, end) if math.isfinite(edge))
    else:
        is_on_grid = all(edge % Fraction(coarsening.amount("band")) == 0 for edge in (low, end) if math.isfinite(edge))
    is_open_enough = (low == -math.inf or bottom < low <= top) and (end == math.inf or bottom < end <= top)
    holds = float(low) <= least and (most <= end - 1 if shape == "N to N" else most < float(end))
    return is_on_grid and is_open_enough and holds


def _wrong_labels(task: Task, name: str) -> int:
    """Rows whose label is neither their own nor the merged one, and those under a label that too few people have."""
    coarsening, original = task.roles.policies[name], task.original.column(name)
    own = original.spell(original.values)
    if coarsening.hierarchy:
        level = int(coarsening.amount("level"))
        own = own.replace_strict({value: path[level] for value, path in coarsening.hierarchy.paths.items()})
        own = own.replace("*", None)
    elif length := coarsening.amount("prefix"):
        own = original.text.str.strip_chars().str.normalize("NFC").str.slice(0, int(length)).set(own.is_null(), None)
    people = pl.int_range(len(own), eager=True) if task.owners is None else task.owners
    rows = pl.DataFrame({"shown": task.table.column(name).values, "own": own, "person": people})
    is_wrong = pl.col("shown").ne_missing(pl.col("own"))
    if least := coarsening.amount("merge"):
        is_rare = pl.col("person").n_unique().over("shown") < int(least)
        if task.is_part:  # the people were counted over the whole table
            is_rare = ~pl.col("shown").is_in(list(coarsening.common))
        is_wrong = (is_wrong | (is_rare & pl.col("shown").is_not_null())) & pl.col("shown").ne_missing(MERGED)
    return rows.filter(is_wrong).height
