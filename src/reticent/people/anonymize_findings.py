"""Describe a release of `anonymize`: the verdict, the figures, and the sections of the report."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from reticent.core.findings import Block, Chart, Check, Findings, Grid, Section, Tile
from reticent.core.words import counted, listed, percent, quoted
from reticent.outcome.readback import Cells, ReadBack
from reticent.people.distributions import distribution
from reticent.people.exposure import Exposure, Ints, combine, text_codes
from reticent.people.meanings import Verdicts, judge
from reticent.people.task import Task
from reticent.tables.account import how_it_was_read
from reticent.tables.identifying import suspicion

_MOST_CHARTS = 30
_MOST_UNIFORM = 12


def describe(
    task: Task, covering: dict[str, pl.Series], sources: Ints, seen: ReadBack, checks: list[Check], method: str
) -> Findings:
    """`covering` has the ranges, sets and labels in the input's order. They give the loss even if not published."""
    story = _Story(task, covering, sources, seen.cells, method)
    roles, before, after = task.roles, story.before, story.after
    loss = float(np.mean([verdicts.loss for verdicts in story.verdicts.values()]))
    figures = {
        "rows": len(after.groups),
        "people": task.people if roles.person else None,
        **after.figures(),
        "loss": loss,
        "loss_by_column": {name: verdicts.loss for name, verdicts in story.verdicts.items()},
        "k_with_unprotected": story.with_unprotected.k,
        "unprotected": roles.passed,
        "quasi": roles.quasi,
        "before": before.figures(),
    }
    tiles = [
        Tile("Smallest group (k)", f"{after.k:,}", f"{before.k:,}"),
        Tile("Unique rows", f"{after.unique_rows:,}", f"{before.unique_rows:,}"),
        Tile("Highest risk", percent(1 / after.k), percent(1 / before.k)),
        Tile("Average risk", percent(after.average_risk), percent(before.average_risk)),
        Tile("Information loss", percent(loss)),
    ]
    others = counted(after.k - 1, "other person", "other people") if roles.person else counted(after.k - 1, "other row")
    verdict = (
        f"The release is {after.k}-anonymous: each {'person' if roles.person else 'row'} looks the same as at least "
        f"{others} on {listed(roles.quasi)}."
    )
    return Findings(
        "anonymize",
        "Anonymization report",
        task.original.origin.name,
        verdict,
        tone="good",
        details=story.details(),
        tiles=tiles,
        checks=checks,
        figures=figures,
        warnings=[*task.warnings, *story.warnings(), *seen.warnings],
        reading=how_it_was_read(task.original),
        limits=_limits(task),
        sections=story.sections,
    )


@dataclass
class _Story:
    task: Task
    covering: dict[str, pl.Series]
    sources: Ints
    cells: Cells
    method: str

    @cached_property
    def before(self) -> Exposure:
        original = self.task.original
        return Exposure(combine([original.column(name).codes for name in self.task.roles.quasi]), self.task.owners)

    @cached_property
    def after(self) -> Exposure:
        owners = None if self.task.owners is None else self.task.owners[self.sources]
        return Exposure(combine([text_codes(self.cells[name]) for name in self.task.roles.quasi]), owners)

    @cached_property
    def with_unprotected(self) -> Exposure:
        others = [text_codes(self.cells[name]) for name in self.task.roles.passed]
        return Exposure(combine([self.after.groups, *others]), self.after.owners)

    @cached_property
    def verdicts(self) -> dict[str, Verdicts]:
        columns = map(self.task.table.column, self.covering)
        return {c.name: judge(self.covering[c.name], c.values, c, self.task.hierarchies.get(c.name)) for c in columns}

    def details(self) -> list[str]:
        roles, everything = self.task.roles, self.with_unprotected
        lines = []
        if roles.passed:
            lines.append(
                f"Unprotected, and passed on without grouping: {listed(roles.passed, most=40)}. With "
                f"{'that column' if len(roles.passed) == 1 else 'those columns'} counted too, k is {everything.k:,}"
                + (
                    f", and {counted(everything.unique_rows, 'row is', 'rows are')} unique."
                    if everything.k == 1
                    else "."
                )
            )
        if roles.dropped:
            lines.append(f"Removed: {listed(roles.dropped)}.")
        if roles.tokenised:
            lines.append(f"Replaced by keyed tokens: {listed(roles.tokenised)}.")
        if self.task.typical:
            lines.append("Those values are each group's median or mode, so most are not the person's own.")
        people = f" of {counted(self.task.people, 'person', 'people')}" if roles.person else ""
        groups = counted(len(self.after.sizes), "group")
        return [*lines, f"All {len(self.sources):,} rows{people} are kept, shuffled, in {groups}."]

    def warnings(self) -> list[str]:
        task, lines = self.task, []
        for name in task.roles.kept:
            if name not in task.roles.policies and (found := suspicion(task.original.column(name))):
                lines.append(f"{quoted(name)} is passed on as you asked, but {found.reason}. k does not cover it.")
        lines += self._undoing()
        if task.key and task.key.is_new:
            lines.append(
                f"{task.key.path} is a new key, so these tokens match no earlier ones. Back it up, and never send it "
                "with the table."
            )
        return lines

    def _undoing(self) -> list[str]:
        """A warning for each unprotected column that is a quasi-identifier under another name."""
        table, lines = self.task.table, []
        blurred = [table.column(name) for name, verdicts in self.verdicts.items() if verdicts.loss > 0]
        for other in map(table.column, self.task.roles.passed):
            values = len(other.known) + 1
            if 1 < len(other.known) <= len(table) / 10:
                for column in blurred:
                    implied = np.zeros(values, np.int64)
                    implied[other.codes] = column.codes
                    if (implied[other.codes] == column.codes).all():
                        lines.append(
                            f"{quoted(other.name)} is unprotected, and each of its values goes with one value of "
                            f"{quoted(column.name)}, so it undoes that column's grouping. Add it to --quasi or --drop."
                        )
        return lines

    def sections(self) -> list[Section]:
        return [self._risk(), self._columns(), self._distributions(), *self._uniform()]

    def _risk(self) -> Section:
        before, after = self.before.bands(self.task.k), self.after.bands(self.task.k)
        total, unit = len(self.sources), "People" if self.task.roles.person else "Rows"
        series = {"Before": [n / total for n in before.values()], "After": [n / total for n in after.values()]}
        ranked = sorted(self.verdicts.items(), key=lambda pair: -pair[1].loss)[:_MOST_CHARTS]
        return Section(
            "Risk and loss",
            [
                "A row's risk is the chance of picking it out of its group, for someone who knows the person's "
                "quasi-identifiers and that they are in the table. Loss is the detail given up for that: 0% for a cell "
                "that is unchanged, 100% for one that says nothing.",
                Chart(
                    "Share of rows, by the size of their group", list(before), series, "columns", f"{unit} in the group"
                ),
                Chart("Loss per column", [name for name, _ in ranked], {"Loss": [v.loss for _, v in ranked]}),
            ],
        )

    def _columns(self) -> Section:
        task, roles, rows = self.task, self.task.roles, []
        for name in task.original.names:
            policy = f"; {roles.policies[name].meaning}" if name in roles.policies else ""
            if verdicts := self.verdicts.get(name):
                weight = f"; weight {task.weights[name]:g}" if len(set(task.weights.values())) > 1 else ""
                row = [
                    "Quasi-identifier",
                    self._form(name) + policy + weight,
                    percent(verdicts.unchanged),
                    percent(verdicts.loss),
                ]
            elif name in roles.passed:
                row = ["Unprotected", policy[2:].capitalize() or "Unchanged", "", ""]
            else:
                row = ["Identifier", "Keyed tokens", "", ""] if name in roles.tokenised else ["Removed", "", "", ""]
            rows.append([name, *row])
        notes = f"Method: {self.method}."
        if roles.policies:
            notes += " Loss is counted from the values that the house policy leaves."
        if task.typical:
            notes += " Loss is that of the ranges and sets that these groups would have."
        return Section(
            "Each column", [Grid(["Column", "Role", "Published as", "Cells unchanged", "Loss"], rows, (3, 4)), notes]
        )

    def _form(self, name: str) -> str:
        hierarchy, is_ordered = self.task.hierarchies.get(name), self.task.table.column(name).is_ordered
        if self.task.typical:
            return "The group's median" if is_ordered else "The group's mode"
        if hierarchy:
            return f"Labels from {hierarchy.path.name}" if hierarchy.path else "Prefixes"
        return "Ranges" if is_ordered else "Sets of values"

    def _distributions(self) -> Section:
        blocks: list[Block] = ["The share of rows with each value."]
        if not self.task.typical:
            blocks = [
                "The share of rows with each value. A range counts at its middle; labels and sets have their own bar."
            ]
        for column in map(self.task.table.column, self.task.roles.quasi[:_MOST_CHARTS]):
            shown = judge(
                self.cells[column.name],
                column.values.gather(self.sources),
                column,
                self.task.hierarchies.get(column.name),
            )
            blocks.append(distribution(column, shown, self.task.k, self.task.typical))
        return Section("Distributions before and after", blocks)

    def _uniform(self) -> list[Section]:
        groups, rows = self.after.groups, []
        for name in self.task.roles.passed:
            pairs = combine([groups, self.task.table.column(name).codes[self.sources]])
            rows.append((int((np.bincount(pairs)[pairs] == self.after.rows[groups]).sum()), name))
        rows.sort(key=lambda row: -row[0])
        table = [[name, f"{count:,}", percent(count / len(groups))] for count, name in rows[:_MOST_UNIFORM]]
        text = (
            "Where everyone in a group has the same value, knowing a person's group is enough to learn it. "
            "That matters if the column is sensitive."
        )
        grid = Grid(["Column", "Rows in a group with one value", "Share of rows"], table, (1, 2))
        return [Section("Values that can be read off a group", [text, grid])] if rows else []


def _limits(task: Task) -> list[str]:
    limits = [
        "k-anonymity hides which row is a person's, not what their group has in common: if all its rows share a "
        "sensitive value, that value is disclosed. Nor does it hold across two releases of the same people.",
        "Two releases, even of one table with other settings, group people differently. Whoever holds both can "
        "intersect the groups, and may be left with one person.",
        "Only the quasi-identifiers are grouped. Someone who also knows an unprotected column may single a person out.",
        "The ends of a range and the members of a set are real values, so they show that somebody has them. "
        "Whether a person is in the table at all is not hidden.",
    ]
    if task.roles.person is None:
        limits.append("k counts rows. If one person has several, a group holds fewer people than k.")
    if task.roles.tokenised:
        limits.append(
            "Tokens link every file made with the same key, and whoever has the key can test whether a token is a "
            "given person's."
        )
    return [*limits, "These are measurements. Whether the release may lawfully be shared is a separate judgement."]
