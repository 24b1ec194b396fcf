"""Describe a release of `anonymize`: the verdict, the figures, and the sections of the report."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reticent.core.findings import Block, Chart, Check, Findings, Grid, Section, Tile
from reticent.core.words import counted, joined, listed, percent, quoted
from reticent.outcome.readback import Cells, ReadBack
from reticent.people.checks.cells import Verdicts, judge
from reticent.people.checks.release import groups_in
from reticent.people.columns.disclosures import loophole_warnings
from reticent.people.measures.exposure import Exposure, Ints, combine, text_codes
from reticent.people.measures.sensitive import Spread
from reticent.people.report.caveats import caveat_on_people
from reticent.people.report.distributions import distribution
from reticent.people.report.sensitive import add_sensitive
from reticent.people.task import Task
from reticent.tables import names
from reticent.tables.account import how_it_was_read
from reticent.tables.table import Table

_MOST_CHARTS = 30
_MOST_UNIFORM = 12
_RUINOUS_LOSS = 0.75


def describe(
    task: Task, verdicts: dict[str, Verdicts], sources: Ints, seen: ReadBack, checks: list[Check], method: str
) -> Findings:
    """`verdicts` are on the ranges, sets and labels. They give the loss even if not published."""
    story = _Story(task, verdicts, sources, seen.cells, method)
    roles, before, after = task.roles, story.before, story.after
    loss = float(np.mean([verdicts.loss for verdicts in story.verdicts.values()]))
    figures: dict[str, Any] = {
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
    if roles.passed:
        tiles.append(Tile("Unique with all columns", f"{story.with_unprotected.unique_rows:,}"))
    others = counted(after.k - 1, "other person", "other people") if roles.person else counted(after.k - 1, "other row")
    verdict = (
        f"The release is {after.k}-anonymous: each {'person' if roles.person else 'row'} looks the same as at least "
        f"{others} on {listed(roles.quasi)}."
    )
    findings = Findings(
        "anonymize",
        "Anonymization report",
        task.original.origin.name,
        verdict,
        tone="neutral" if story.caveat else "good",
        details=story.details(),
        tiles=tiles,
        checks=checks,
        figures=figures,
        warnings=[*story.warnings(), *seen.warnings],
        reading=how_it_was_read(task.original),
        limits=limits_of(task),
        sections=story.sections,
    )
    if roles.sensitive:
        was, now = story.sensitive(before, np.arange(len(sources))), story.sensitive(after, sources)
        figures["before"]["sensitive"] = was
        section = add_sensitive(findings, now, task.people, bool(roles.person), was)
        findings.verdict += f" {listed(roles.sensitive)} {'meets' if len(now) == 1 else 'meet'} {_demands(task)}."
        findings.sections = lambda: [section, *story.sections()]
    lead_with_ruin(findings, task.table, figures["loss_by_column"])
    return findings


def lead_with_ruin(findings: Findings, table: Table, losses: dict[str, float]) -> None:
    """A release that keeps its promises but is of no use says so before anything else, even under --quiet."""
    varied = [loss for name, loss in losses.items() if loss or table.column(name).lexicon["value"].n_unique() > 1]
    loss = float(np.mean(varied)) if varied else 0.0  # a column with one value has no detail to lose
    if loss < _RUINOUS_LOSS:
        return
    scope = " in those that vary" if len(varied) < len(losses) else ""
    ruin = f"Nearly all the detail of the quasi-identifiers is lost ({percent(loss)}{scope})."
    advice = "Lower k or the demands, name fewer quasi-identifiers, or look for columns that are mostly gaps."
    findings.verdict, findings.tone = f"{ruin} {findings.verdict}", "bad" if findings.tone == "bad" else "neutral"
    if findings.figures["rows"] >= 4:  # fewer make one group whatever the user does
        findings.warnings = list(dict.fromkeys([f"{ruin} {advice}", *findings.warnings]))


def _demands(task: Task) -> str:
    return joined([model.label for model in task.models])


@dataclass
class _Story:
    task: Task
    verdicts: dict[str, Verdicts]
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
        return Exposure(groups_in(self.task, self.cells), owners)

    @cached_property
    def with_unprotected(self) -> Exposure:
        others = [text_codes(self.cells[name]) for name in self.task.roles.passed]
        return Exposure(combine([self.after.groups, *others]), self.after.owners)

    def sensitive(self, exposure: Exposure, rows: Ints) -> list[dict[str, Any]]:
        columns = map(self.task.table.column, self.task.roles.sensitive)
        return [Spread(c, c.codes[rows], exposure.groups, exposure.owners).figures(self.task.models) for c in columns]

    def details(self) -> list[str]:
        roles, everything = self.task.roles, self.with_unprotected
        lines = list(self.caveat)
        if roles.passed:
            those = "that column" if len(roles.passed) == 1 else "those columns"
            unique = f", and {counted(everything.unique_rows, 'row is', 'rows are')} unique" * (everything.k == 1)
            how = "Passed on unchanged" if roles.sensitive else "Unprotected, and passed on without grouping"
            lines.append(
                f"{how}: {listed(roles.passed, most=40)}. With {those} counted too, k is {everything.k:,}{unique}."
            )
        private = {name: rows for name, rows in self.uniform.items() if rows and names.words(name) & names.SENSITIVE}
        if private:
            shares = [f"{quoted(name)} for {percent(rows / len(self.sources))}" for name, rows in private.items()]
            lines.append(
                f"Knowing a person's group is enough to learn {joined(shares, most=4)} of rows. See --sensitive."
            )
        if roles.dropped:
            lines.append(f"Removed: {listed(roles.dropped)}.")
        if roles.tokenised:
            lines.append(f"Replaced by keyed tokens: {listed(roles.tokenised)}.")
        for name, policy in roles.policies.items():
            if policy.rule == "top":
                lines.append(f"Tell the recipient that in {quoted(name)}, {policy.amount} means that or more.")
        if self.task.typical:
            lines.append("The quasi-identifiers show each group's median or mode, so many are not the person's own.")
        people = f" of {counted(self.task.people, 'person', 'people')}" if roles.person else ""
        groups = counted(len(self.after.sizes), "group")
        return [*lines, f"All {len(self.sources):,} rows{people} are kept, shuffled, in {groups}."]

    @cached_property
    def in_input_order(self) -> Exposure:
        groups = np.zeros_like(self.after.groups)
        groups[self.sources] = self.after.groups
        return Exposure(groups, self.task.owners)

    @cached_property
    def caveat(self) -> list[str]:
        roles = self.task.roles
        others = [*roles.tokenised, *roles.dropped, *roles.kept]
        return [] if roles.person else caveat_on_people(self.task.original, others, self.in_input_order.groups)

    @cached_property
    def uniform(self) -> dict[str, int]:
        """For each unprotected column, the rows whose whole group has one value there. The most come first."""
        groups, counts = self.after.groups, {}
        for name in [name for name in self.task.roles.passed if name not in self.task.roles.sensitive]:
            pairs = combine([groups, self.task.table.column(name).codes[self.sources]])
            counts[name] = int((np.bincount(pairs)[pairs] == self.after.rows[groups]).sum())
        return dict(sorted(counts.items(), key=lambda pair: -pair[1]))

    def warnings(self) -> list[str]:
        task = self.task
        blurred = [name for name, verdicts in self.verdicts.items() if verdicts.loss > 0]
        lines = [*task.warnings, *self.caveat, *loophole_warnings(task, self.in_input_order, blurred)]
        if task.key and task.key.is_new:
            lines.append(
                f"{task.key.path} is a new key, so these tokens match no earlier ones. Back it up, and never send it "
                "with the table."
            )
        return lines

    def sections(self) -> list[Section]:
        return [self._risk(), *self._uniform(), self._columns(), self._distributions()]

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
                row = [
                    "Sensitive" if name in roles.sensitive else "Unprotected",
                    policy[2:].capitalize() or "Unchanged",
                    "",
                    "",
                ]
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
                np.arange(len(self.sources)),
                column.codes[self.sources],
                column,
                self.task.hierarchies.get(column.name),
            )
            blocks.append(distribution(column, shown, self.task.k, self.task.typical))
        return Section("Distributions before and after", blocks)

    def _uniform(self) -> list[Section]:
        rows = list(self.uniform.items())[:_MOST_UNIFORM]
        table = [[name, f"{count:,}", percent(count / len(self.sources))] for name, count in rows]
        text = (
            "Where everyone in a group has the same value, knowing a person's group is enough to learn it. "
            "That matters if the column is sensitive."
        )
        grid = Grid(["Column", "Rows in a group with one value", "Share of rows"], table, (1, 2))
        return [Section("Values that can be read off a group", [text, grid])] if rows else []


def limits_of(task: Task) -> list[str]:
    limits = [
        "k-anonymity hides which row is a person's, not what their group has in common: if all its rows share a "
        "sensitive value, that value is disclosed. Two releases of the same people, even of one table, can be "
        "combined, and k then no longer holds.",
        "Only the quasi-identifiers are grouped. Someone who also knows an unprotected column may single a person out.",
        "The ends of a range and the members of a set are real values, so they show that somebody has them. "
        "Whether a person is in the table at all is not hidden.",
    ]
    if task.roles.sensitive:
        limits.insert(
            0,
            "A sensitive value can still be guessed at its share of the group, and different values may mean much the "
            "same. Whoever knows another column of a row, even a sensitive one, can get past the group. Two releases "
            "of the same people can be combined.",
        )
        del limits[1]
    if task.roles.person is None and not task.graph:
        limits.append("k counts rows. If one person has several, a group holds fewer people than k.")
    if task.roles.tokenised:
        limits.append(
            "Tokens link every file made with the same key, and whoever has the key can test whether a token is a "
            "given person's."
        )
    return [*limits, "These are measurements. Whether the release may lawfully be shared is a separate judgement."]
