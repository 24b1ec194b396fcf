"""Put a learner's rules into words, a table and a drawing."""

from collections.abc import Sequence

import numpy as np

from reticent.core.findings import Block, Findings, Grid, Listing, Outline, Section, Tile, Twig
from reticent.core.words import counted, percent, quoted
from reticent.learners.dataset import Dataset
from reticent.learners.kernels.arrays import Ints
from reticent.learners.rule import Rule, as_object
from reticent.learners.trees.choice import TITLES, Learner
from reticent.learners.trees.model import Branch, Model, first_best, rules_of
from reticent.tables.account import how_it_was_read
from reticent.tables.table import Table

_MOST_IN_A_REPORT = 5000
_HOW_TO_READ = {
    "part": "The first rule that a row meets decides. So each rule's figures leave out the rows of earlier rules.",
    "adtree": "A row collects the score of every rule that it meets, and the class with the highest sum wins.",
}
_FIGURES = "Rows are those that meet a rule's conditions, and confidence is the share of them that have its class."
_GAPS = " A row with a gap in a tested column counts for no rule there, though the learner shares it out."
_LIMITS = [
    "These are one learner's rules. A recipient with another learner, or other settings, will find others.",
    "Accuracy and confidence are measured on the training rows, and overstate how well a rule holds elsewhere.",
    "A rule that few rows meet can describe a single person, so keep this list as private as the table.",
]


def describe(table: Table, target: str, data: Dataset, learner: Learner, model: Model, warnings: list[str]) -> Findings:
    branches, title = model.branches(), TITLES[learner.name]
    found = rules_of(branches)
    accuracy, kappa = agreement(data.labels, first_best(model.beliefs(data.values)))
    base = float(np.bincount(data.labels).max() / len(data))
    used = [rule for rule in found if rule.weight]
    details = [_HOW_TO_READ[learner.name]] if learner.name in _HOW_TO_READ else []
    details += ["A negative score is a vote against the rule's class."] * any((rule.score or 0) < 0 for rule in found)
    if learner.name in ("c45", "bftree", "cart") and (lost := len(data) - sum(rule.support or 0 for rule in found)):
        fate = "sends them down one side" if learner.name == "cart" else "shares them out"
        details.append(f"{counted(lost, 'row has', 'rows have')} a gap on the way, and met no rule. {title} {fate}.")
    elif learner.name == "part" and data.has_gaps.any():
        details.append("A row with a gap meets no condition on that column, though PART shares it out.")
    if empty := len(found) - len(used):
        details.append(f"{counted(empty, 'of them is', 'of them are')} for values that no row has at that point.")
    verdict = (
        f"{title} learns {counted(len(found), 'rule')} for {quoted(target)}, right on {percent(accuracy)} of the rows."
        if any(rule.conditions for rule in found)
        else f"{title} learns no rule for {quoted(target)} that beats always naming {quoted(found[0].label)}."
    )
    grid = _grid(used, learner.name)
    return Findings(
        "rules",
        f"Rules by {title}",
        table.origin.name,
        verdict,
        details=details,
        tiles=[
            Tile("Rules", f"{len(found):,}"),
            Tile("Training accuracy", percent(accuracy)),
            Tile("Kappa", f"{kappa:.4f}"),
            Tile("Commonest class", percent(base)),
            Tile("Rows", f"{len(data):,}"),
        ],
        figures={
            "rows": len(data),
            "learner": learner.name,
            "target": target,
            "accuracy": accuracy,
            "kappa": kappa,
            "baseline": base,
            "rules": [as_object(rule) for rule in found],
        },
        warnings=warnings,
        reading=how_it_was_read(table),
        limits=_LIMITS,
        summary=[Section("Rules" + ", without the empty ones" * bool(empty), [Listing(grid)])],
        sections=lambda: _sections(branches, data, learner.name),
    )


def agreement(truth: Ints, predicted: Ints) -> tuple[float, float]:
    """Accuracy, and Cohen's kappa: how far it goes from chance to perfect."""
    size = max(truth.max(), predicted.max()) + 1
    accuracy = float((truth == predicted).mean())
    chance = float(np.bincount(truth, minlength=size) @ np.bincount(predicted, minlength=size)) / len(truth) ** 2
    return accuracy, (accuracy - chance) / (1 - chance)


def _sections(branches: Sequence[Branch], data: Dataset, learner: str) -> list[Section]:
    found, sections = rules_of(branches), []
    more = f"Only the first {_MOST_IN_A_REPORT:,} are shown. --json has them all, and --min-leaf gives fewer."
    meaning = _FIGURES + _GAPS * bool(data.has_gaps.any() and learner != "adtree")
    if learner != "part":
        twigs = [twig_of(branch, data.classes) for branch in branches[:_MOST_IN_A_REPORT]]
        rounds = " The number in brackets is the round of boosting that added a test." * (learner == "adtree")
        drawing: list[Block] = [meaning + rounds, Outline(outline_header(learner), twigs)]
        sections.append(Section("The tree", drawing + [more] * (len(branches) > len(twigs))))
        found = sorted(found, key=lambda rule: -rule.score if rule.score is not None else -(rule.support or 0))
    order = {"part": "in order", "adtree": "the strongest first"}.get(learner, "the largest first")
    blocks: list[Block] = [meaning] * (learner == "part")
    blocks += [_grid(found[:_MOST_IN_A_REPORT], learner), *[more] * (len(found) > _MOST_IN_A_REPORT)]
    return [*sections, Section(f"The rules, {order}", blocks)]


def outline_header(learner: str) -> list[str]:
    return ["Score"] * (learner == "adtree") + ["Rows", "Confidence", "Id"]


def twig_of(branch: Branch, classes: Sequence[str]) -> Twig:
    if not (rule := branch.rule):
        return Twig(branch.depth, branch.text)
    cells = [*_measures(rule), rule.id]
    return Twig(
        branch.depth,
        branch.text,
        "against " * ((rule.score or 0) < 0) + rule.label,
        classes.index(rule.label),
        cells,
        is_faint=not rule.weight,
    )


def _measures(rule: Rule) -> list[str]:
    score = [] if rule.score is None else [f"{rule.score:+.3f}"]
    return [*score, f"{rule.support:,}", percent(rule.confidence or 0) if rule.support else "-"]


def _grid(found: Sequence[Rule], learner: str) -> Grid:
    header = ["Id", *["Order"] * (learner == "part"), *["Score"] * (learner == "adtree"), "Rows", "Confidence", "Rule"]
    rows = [[rule.id, *[str(rule.order)] * (learner == "part"), *_measures(rule), rule.text] for rule in found]
    return Grid(header, rows, range(1, len(header) - 1))
