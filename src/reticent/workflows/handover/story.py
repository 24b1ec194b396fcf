"""The owner's report: the verdict, each secret before and after, the cost in accuracy, and the limits."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from reticent.core.findings import Block, Findings, Grid, Section, Tile
from reticent.core.words import counted, joined, listed, percent, quoted
from reticent.hiding.checks import strength
from reticent.learners.trees.choice import TITLES
from reticent.people.report.anonymize import lead_with_ruin
from reticent.people.report.caveats import ROWS_NOT_PEOPLE
from reticent.tables.account import how_it_was_read, reading_warnings
from reticent.workflows.handover.ground import Ground
from reticent.workflows.handover.inspection import Inspection
from reticent.workflows.handover.steps import Draft, Steps
from reticent.workflows.handover.writing import Made

CHECKING = (
    "Every promise was tested again on the final files, by the code that reticent verify runs. Rules are learned from "
    "the decoded cells: ranges as midpoints, and sets and labels as members drawn at random."
)

_ACROSS = "k does not hold across releases of the same people: two releases can be combined"
_REMEDIES = {
    "hide:": "Another seed may pass. Or let the target be edited if it is frozen, lower k, or hide a wider rule.",
    "model:prediction": "Choose a model that can leave a small region out, such as xgboost, or share no model.",
    "model:leak": "Raise max_leak, or choose a simpler model.",
}


@dataclass(frozen=True)
class Story:
    steps: Steps
    draft: Draft
    made: Made
    found: Inspection
    accuracy: dict[str, Any] | None
    is_linked: bool

    @property
    def ground(self) -> Ground:
        return self.steps.ground

    def findings(self) -> Findings:
        ground, grouping, checks = self.ground, self.draft.grouping, self.found.checks
        failed = [check for check in checks if not check.passed]
        parts = [part for part in (grouping, self.made.disguise, self.made.hardening) if part]
        warnings = [] if grouping else reading_warnings(ground.original, [], ground.plan.having("other", "keep"))
        warnings += [*ground.original.origin.warnings, *(text for part in parts for text in part.warnings)]
        findings = Findings(
            "release",
            "Release report",
            ground.original.origin.name,
            f"{len(failed)} of the plan's {len(checks)} promises failed." if failed else self._verdict(),
            "bad"
            if failed
            else "good"
            if grouping
            and not self.found.doubts
            and not self._on_damage()
            and all(part.tone == "good" for part in parts)
            else "neutral",
            self._details(),
            self._tiles(),
            checks,
            CHECKING,
            figures=self._figures(),
            warnings=list(dict.fromkeys([*warnings, *self._on_damage(), *self.made.warnings, *self.found.warnings])),
            reading=how_it_was_read(ground.original),
            limits=self._limits(parts),
            sections=self._sections,
        )
        remedies = [text for start, text in _REMEDIES.items() if any(check.name.startswith(start) for check in failed)]
        findings.remedy = " ".join(remedies) or findings.remedy
        if grouping and not failed:
            lead_with_ruin(findings, ground.table, grouping.figures["loss_by_column"])
        return findings

    def _verdict(self) -> str:
        plan, figures = self.ground.plan, self.found.shared.figures
        claims = [f"is {plan['anonymize']['k']}-anonymous"] if "anonymize" in plan else []
        claims += [f"keeps its demands on {listed(plan.having('sensitive'))}"] * bool(plan.having("sensitive"))
        claims += (
            [f"hides {counted(len(self.found.owned.standings), 'rule')}"] if "hide" in plan and self.found.owned else []
        )
        claims += [f"has {counted(len(self.ground.encoded), 'column')} as bits"] * ("obfuscate" in plan)
        claims += ["shows false clusters"] * ("disguise" in plan)
        claims += (
            [f"comes with a model whose leak is under {percent(plan['harden']['max_leak'])}"]
            if "harden" in plan
            else []
        )
        claims = claims or ["has its identifiers removed, and no more"]
        return f"The release of {counted(figures['rows'], 'row')} {joined(claims)}."

    def _details(self) -> list[str]:
        plan, grouping = self.ground.plan, self.draft.grouping
        tokens = ""
        if plan.having("pseudonymize"):
            tokens = ", and their tokens link them" if self.is_linked else ", though their tokens differ"
        if grouping:
            exposure = ("Unprotected", "Passed on", "Knowing a person's group")
            lines = [f"{_ACROSS}{tokens}.", *(line for line in grouping.details if line.startswith(exposure))]
            lines[:0] = [line for line in grouping.details if ROWS_NOT_PEOPLE in line]
            lines = [line.replace("Passed on unchanged", "Passed on, and not generalised") for line in lines]
        else:
            lines = ["The plan does not anonymize, so people can be found by their values, here and across releases."]
        if "erase" in plan:
            lines.append(f"Left out for the ledger: {counted(self.made.record['erased'], 'row')}.")
            lines += ["An erased person may have been missed: see the warnings."] * bool(self.found.doubts)
        if "hide" in plan:
            repairs = f", after {counted(self.steps.repairs, 'repair')} of what the later steps undid" * bool(
                self.steps.repairs
            )
            lines.append(f"{counted(len(self.draft.changes), 'cell')} changed to hide the rules{repairs}.")
        return [*lines, "Send the share folder, and nothing else."]

    def _tiles(self) -> list[Tile]:
        grouping, owned = self.draft.grouping, self.found.owned
        shown = ("Smallest group (k)", "Unique rows", "Information loss", "Sensitive values read off")
        tiles = [tile for tile in grouping.tiles if tile.label in shown] if grouping else []
        tiles += [Tile("Cells changed", f"{len(self.draft.changes):,}")] * ("hide" in self.ground.plan)
        if owned and owned.audit and (leak := owned.audit.figures["models"][0]["leak"]) is not None:
            tiles.append(Tile("The model's leak", percent(leak)))
        if self.accuracy:
            tiles.append(
                Tile(
                    "Accuracy" + " beneath the disguise" * bool(self.made.disguise),
                    percent(self.accuracy["after"]),
                    percent(self.accuracy["before"]),
                )
            )
        return tiles

    def _figures(self) -> dict[str, Any]:
        parts = {"anonymize": self.draft.grouping, "disguise": self.made.disguise, "harden": self.made.hardening}
        return {
            "rows": len(self.draft.sources),
            "k": self.found.shared.figures["k"],
            "erased_rows": self.made.record["erased"],
            "cells_changed": len(self.draft.changes),
            "repairs": self.steps.repairs,
            "linked": self.is_linked,
            "rules": self._rules(),
            "accuracy": self.accuracy,
            **{name: part and part.figures for name, part in parts.items()},
        }

    def _rules(self) -> list[dict[str, Any]]:
        owned, entries = self.found.owned, []
        for place, standing in enumerate(owned.standings if owned else []):
            rule, by_model = standing.secret.rule, {"model": owned.by_model[place]} if owned and owned.by_model else {}
            before = strength(rule.conditions, standing.secret.label, self.ground.hiding.source.data)
            entry = {"text": rule.text, "learned": standing.is_learned, "predicted": standing.predicted | by_model}
            entries.append(entry | vars(standing.strength) | {"before": vars(before)})
        return entries

    def _sections(self) -> list[Section]:
        sections, owned = [], self.found.owned
        if grouping := self.draft.grouping:
            wanted = ("Risk and loss", "Sensitive columns", "Each column")
            by_title = {section.title: section for section in grouping.sections()}
            sections += [Section(f"People: {t.lower()}", self._amended(by_title[t])) for t in wanted if t in by_title]
        if rules := self._rules():
            sections.append(Section("Rules, before and after", self._rule_blocks(rules)))
        if disguise := self.made.disguise:
            clusters, _, leaks = disguise.sections()
            sections.append(Section("Clusters, before and after", [disguise.verdict, *clusters.blocks, *leaks.blocks]))
        if self.made.hardening and owned and owned.audit:
            sections.append(Section("The model, before and after", _model_blocks(self.made.hardening, owned.audit)))
        return [*sections, Section("The cost in accuracy", self._accuracy_blocks())]

    def _amended(self, section: Section) -> list[Block]:
        """The grouping knows nothing of the other steps."""
        grid, *notes = section.blocks
        if section.title != "Each column" or not isinstance(grid, Grid):
            return list(section.blocks)
        changed = Counter(change[1] for change in self.draft.changes)
        fates = dict.fromkeys(self.ground.encoded, "Bits") | dict.fromkeys(
            self.ground.plan["disguise"].get("columns", ()), "Perturbed, among decoys"
        )
        rows = []
        for name, role, form, *figures in grid.rows:
            edits = f"{counted(changed[name], 'cell')} changed" * bool(changed[name])
            forms = [fates.get(name, form * (form != "Unchanged" or not edits)), edits]
            rows.append([name, "Unprotected" if name in fates else role, "; ".join(filter(None, forms)), *figures])
        return [Grid(grid.header, rows, grid.numeric), *notes]

    def _on_damage(self) -> list[str]:
        """Repairs can relabel far more rows than a small rule has."""
        if "hide" not in self.ground.plan:
            return []
        before = Counter(self.ground.table.text(self.ground.target))
        after, rows = Counter(self.draft.cells[self.ground.target]), len(self.draft.sources)
        label = max(before, key=lambda label: abs(after[label] - before[label]) / (before[label] + 20))
        warning = (
            f"Hiding moved the share of {quoted(label)} in {quoted(self.ground.target)} from "
            f"{percent(before[label] / rows)} to {percent(after[label] / rows)}, which a recipient will take for real. "
            "A wider rule, or a smaller k, may cost less."
        )
        return [warning] * (abs(after[label] - before[label]) > 0.05 * (before[label] + 20))

    def _rule_blocks(self, rules: list[dict[str, Any]]) -> list[Block]:
        names = [TITLES.get(name, "the model") for name in rules[0]["predicted"]]
        rows = [
            [
                rule["text"],
                *(f"{show(rule['before'][key])} \N{RIGHTWARDS ARROW} {show(rule[key])}" for key, show in _MEASURES),
                *map(percent, rule["predicted"].values()),
            ]
            for rule in rules
        ]
        header = ["Rule", "Rows", "Confidence", "Lift", *(f"Predicted by {name}" for name in names)]
        columns = Counter(change[1] for change in self.draft.changes).most_common()
        changed = joined([f"{count:,} in {name}" for name, count in columns]) or "none"
        return [
            "Each figure is the worst over the decodings. A learner's figure is the share of the rule's own rows for "
            "which it still names the rule's class.",
            Grid(header, rows, range(1, len(header))),
            f"Cells changed: {changed}. changes.csv lists them.",
        ]

    def _accuracy_blocks(self) -> list[Block]:
        if not (found := self.accuracy):
            return ["It was not measured. That takes a column of classes, as target under [table], and 50 rows."]
        rows = [[name, percent(found[key])] for name, key in (("The original", "before"), ("The release", "after"))]
        return [
            f"Gradient boosting predicts {self.ground.target} for {found['test_rows']:,} original rows that it was not "
            f"trained on. The difference is good to about {100 * found['margin']:.1f} points. The held-out rows were "
            "grouped with the others; reticent impact measures more strictly."
            + " A disguise is left out of this."
            * bool(self.made.disguise),
            Grid(
                ["Trained on", "Accuracy"], [*rows, ["Nothing: the commonest class", percent(found["baseline"])]], (1,)
            ),
        ]

    def _limits(self, parts: list[Findings]) -> list[str]:
        limits = [limit for part in parts for limit in part.limits[:2]]
        if "hide" in self.ground.plan:
            limits.append(
                "A rule is hidden only from the learners and the decodings that were checked. A wider rule may still "
                "point the same way, and whoever knows some original rows can find the changes."
            )
        if "obfuscate" in self.ground.plan:
            limits.append("Bits are coarser than values, but they are not anonymous, and k does not cover them.")
        return [
            *limits,
            "Hashes catch accidents, not a forger who rewrites the manifest.",
            "These are measurements. Whether the release may lawfully be shared is a separate judgement.",
        ]


_MEASURES: list[tuple[str, Any]] = [("support", "{:,}".format), ("confidence", percent), ("lift", "{:.1f}".format)]


def _model_blocks(hardening: Findings, audit: Findings) -> list[Block]:
    entries = {"Unchanged": hardening.figures["before"], "Hardened, from its final file": audit.figures["models"][0]}
    rows = [
        [
            name,
            percent(entry["accuracy"]),
            f"{entry['auc']:.2f}",
            "not measured" if entry["leak"] is None else percent(entry["leak"]),
        ]
        for name, entry in entries.items()
    ]
    return [
        f"The model is {hardening.figures['chosen']['name']}. It learned from four fifths of the decoded rows, "
        "and is scored on the rest. Its leak is the share of its training rows that a test finds at 1% false alarms.",
        Grid(["Model", "Accuracy", "The test's AUC", "Leak"], rows, (1, 2, 3)),
    ]
