"""Put a learner's rules into words, a table and a drawing."""

from collections.abc import Iterator, Sequence

import numpy as np

from reticent.core import Option, counted, percent, quoted
from reticent.core.arrays import Ints
from reticent.core.findings import Findings, Grid, Listing, Outline, Section, Tile, Twig
from reticent.learners.dataset import Dataset
from reticent.learners.rule import Rule, as_object
from reticent.learners.trees.choice import Learner
from reticent.learners.trees.model import Branch, Model, first_best, rules_of
from reticent.tables.reading_summary import reading_summary
from reticent.tables.table import Table

_MOST_IN_A_REPORT = 5000
_HOW_TO_READ = {
    "part": "The first rule that a row meets decides. So each rule's figures leave out the rows of earlier rules.",
    "adtree": "A row collects the score of every rule that it meets, and the class with the highest sum wins.",
}
_FIGURES = "Rows are those that meet a rule's conditions, and confidence is the share of them that have its class."
_GAPS = " A row with a gap in a tested column counts for no rule there, though the learner shares it out."
_ROUNDS = " The number in brackets is the round of boosting that added a test."
_LIMITS = [
    "These are one learner's rules. A recipient with another learner, or other settings, will find others.",
    "Accuracy and confidence are measured on the training rows, and overstate how well a rule holds elsewhere.",
    "A rule that few rows meet can describe a single person, so keep this list as private as the table.",
]


def describe(table: Table, target: str, data: Dataset, learner: Learner, model: Model) -> Findings:
    branches, title = model.branches(), learner.title
    found = rules_of(branches)
    accuracy, kappa = agreement(data.labels, first_best(model.beliefs(data.values)))
    base = float(np.bincount(data.labels).max() / len(data))
    used = [rule for rule in found if rule.weight]
    verdict = (
        f"{title} learns {counted(len(found), 'rule')} for {quoted(target)}, right on {percent(accuracy)} of the rows."
        if any(rule.conditions for rule in found)
        else f"{title} learns no rule for {quoted(target)} that beats always naming {quoted(found[0].label)}."
    )
    heading = "Rules" if len(used) == len(found) else "Rules, without the empty ones"
    return Findings(
        "rules",
        f"Rules by {title}",
        table.origin.name,
        verdict,
        details=list(_details(found, data, learner)),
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
        reading=reading_summary(table),
        limits=_LIMITS,
        summary=[Section(heading, [Listing(_grid(used, learner.name))])],
        sections=lambda: _sections(branches, data, learner.name),
    )


def _details(found: Sequence[Rule], data: Dataset, learner: Learner) -> Iterator[str]:
    if learner.name in _HOW_TO_READ:
        yield _HOW_TO_READ[learner.name]
    if any((rule.score or 0) < 0 for rule in found):
        yield "A negative score is a vote against the rule's class."
    if learner.name in ("c45", "bftree", "cart") and (lost := len(data) - sum(rule.support or 0 for rule in found)):
        fate = "sends them down one side" if learner.name == "cart" else "shares them out"
        yield f"{counted(lost, 'row has', 'rows have')} a gap on the way, and met no rule. {learner.title} {fate}."
    elif learner.name == "part" and data.has_gaps.any():
        yield "A row with a gap meets no condition on that column, though PART shares it out."
    if empty := sum(not rule.weight for rule in found):
        yield f"{counted(empty, 'of them is', 'of them are')} for values that no row has at that point."


def agreement(truth: Ints, predicted: Ints) -> tuple[float, float]:
    """Accuracy, and Cohen's kappa: how far it goes from chance to perfect."""
    size = max(truth.max(), predicted.max()) + 1
    accuracy = float((truth == predicted).mean())
    chance = float(np.bincount(truth, minlength=size) @ np.bincount(predicted, minlength=size)) / len(truth) ** 2
    return accuracy, (accuracy - chance) / (1 - chance)


def _sections(branches: Sequence[Branch], data: Dataset, learner: str) -> list[Section]:
    found, meaning = rules_of(branches), _FIGURES
    if learner == "adtree":
        meaning += _ROUNDS
    elif data.has_gaps.any():
        meaning += _GAPS
    if learner == "part":
        return [Section("The rules, in order", [meaning, _grid(found[:_MOST_IN_A_REPORT], learner), *_if_cut(found)])]
    twigs = [twig_of(branch, data.classes) for branch in branches[:_MOST_IN_A_REPORT]]
    found.sort(key=lambda rule: -rule.score if rule.score is not None else -(rule.support or 0))
    order = "the strongest first" if learner == "adtree" else "the largest first"
    return [
        Section("The tree", [meaning, Outline(outline_header(learner), twigs), *_if_cut(branches)]),
        Section(f"The rules, {order}", [_grid(found[:_MOST_IN_A_REPORT], learner), *_if_cut(found)]),
    ]


def _if_cut(lines: Sequence[object]) -> list[str]:
    more = f"The JSON output has them all, and {Option('min_leaf')} gives fewer."
    return [f"Only the first {_MOST_IN_A_REPORT:,} are shown. {more}"] if len(lines) > _MOST_IN_A_REPORT else []


def outline_header(learner: str) -> list[str]:
    return ["Score", "Rows", "Confidence", "Id"] if learner == "adtree" else ["Rows", "Confidence", "Id"]


def twig_of(branch: Branch, classes: Sequence[str]) -> Twig:
    if not (rule := branch.rule):
        return Twig(branch.depth, branch.text)
    label = f"against {rule.label}" if (rule.score or 0) < 0 else rule.label
    shade, cells = classes.index(rule.label), [*_measures(rule), rule.id]
    return Twig(branch.depth, branch.text, label, shade=shade, cells=cells, is_faint=not rule.weight)


def _measures(rule: Rule) -> list[str]:
    score = [] if rule.score is None else [f"{rule.score:+.3f}"]
    return [*score, f"{rule.support:,}", percent(rule.confidence or 0) if rule.support else "-"]


def _grid(found: Sequence[Rule], learner: str) -> Grid:
    own_columns = {"part": ["Order"], "adtree": ["Score"]}.get(learner, [])
    header, rows = ["Id", *own_columns, "Rows", "Confidence", "Rule"], []
    for rule in found:
        order = [str(rule.order)] if learner == "part" else []
        rows.append([rule.id, *order, *_measures(rule), rule.text])
    return Grid(header, rows, range(1, len(header) - 1))
