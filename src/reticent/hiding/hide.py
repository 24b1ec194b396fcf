"""The verb `hide`."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Unpack

import numpy as np

from reticent.core import progress
from reticent.core.errors import InputError, PromiseError, need_choice
from reticent.core.files import PathLike, Pending, as_path, check_targets
from reticent.core.jit import announcing_compiles
from reticent.core.randomness import generator, secret_order
from reticent.core.words import counted, listed, quoted
from reticent.hiding.checks import inspect, is_the_same
from reticent.hiding.edits import Source, changed_cells, changes_file
from reticent.hiding.ldh import NodeGains, ldh
from reticent.hiding.reconstruction import natwichai, rcrh, reshuffled
from reticent.hiding.report.figures import Outcome
from reticent.hiding.report.hide import describe
from reticent.hiding.search import EFFORTS, Search
from reticent.hiding.secret import Goal, Mask, is_part_of
from reticent.hiding.setting import setting_for
from reticent.hiding.trials import Judge, as_cells
from reticent.learners.kernels.arrays import Ints
from reticent.learners.trees.choice import Learner
from reticent.learners.trees.model import Model, rules_of
from reticent.outcome.delivery import Release, destination
from reticent.outcome.readback import read_back
from reticent.outcome.result import Result
from reticent.tables.account import reading_warnings
from reticent.tables.files import read_table
from reticent.tables.options import Names, ReadOptions, items
from reticent.tables.table import Table

_EDITING, _REBUILDING = ("search", "ldh", "ldh-strong"), ("rebuild", "rcrh", "natwichai")


def hide(
    table: Any,
    *,
    target: str,
    rule: Any,
    output: PathLike | None = None,
    method: str = "search",
    level: str | None = None,
    against: Names = None,
    max_confidence: float = 0.5,
    max_lift: float = 2.0,
    learner: str = "c45",
    binary: bool = False,
    min_leaf: int | None = None,
    unpruned: bool = False,
    freeze: Names = None,
    drop: Names = None,
    keep: Names = None,
    effort: str = "normal",
    changes: PathLike | None = None,
    report: PathLike | None = None,
    seed: int | None = None,
    overwrite: bool = False,
    formula_guard: bool = True,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Make a table from which some rules can't be learned, while the others still can.

    The rows are shuffled, and the promises are checked by retraining before anything is written or returned.

    Args:
        table: A path, or a Polars or pandas frame.
        target: The column that the rules predict.
        rule: An id from `rules`, a rule's text or a `Rule`, or a list of them.
        output: The file to write. Without it, take the result's `table` or call its `save`.
        method: "search", "ldh" or "ldh-strong" edit cells. "rebuild", "rcrh" or "natwichai" make new rows.
        level: "rule" promises that the learner no longer yields the rule. "prediction", the default for "search", also
            promises that no learner in `against` predicts its class there, and the two limits below.
        against: The learners to retrain. The default is the rule's own, "part" and "cart".
        max_confidence: The most that a rule's confidence may be in the release.
        max_lift: The most that this may be, as a multiple of its class's share of all rows.
        learner: As for `rules`. Ids hold only with the same learner, options and `drop`.
        binary: As for `rules`.
        min_leaf: As for `rules`.
        unpruned: As for `rules`.
        freeze: Columns that must not be edited. The target can be one.
        drop: Columns to leave out.
        keep: Columns to pass on although they look identifying. Names, ids and the like are never edited.
        effort: "fast", "normal" or "best", for "search" and "rebuild". More effort loses fewer other rules.
        changes: A CSV file to list the changed cells in, for the owner only.
        report: The HTML report to write, whether the rules could be hidden or not.
        seed: Makes the result repeatable.
        overwrite: Whether the files written may replace existing ones.
        formula_guard: Whether a CSV cell that a spreadsheet would run gets a leading apostrophe.
        quiet: Don't announce the first compile on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: The table or an option can't be used, or a rule is unknown or covers no row. Nothing is written.
        PromiseError: A rule could not be hidden. No table is written, and the message gives the nearest attempt.
    """
    level = level or ("prediction" if method == "search" else "rule")
    _need_options(method, level, effort, bool(items(freeze)) or changes is not None)
    chosen, rng = Learner(learner, binary, min_leaf, unpruned, 0 if seed is None else seed), generator(seed)
    where = destination(output, report, overwrite, [table])
    changes_path = None if changes is None else as_path("--changes", changes)
    named = {"-o": where.output, "--report": where.report, "--changes": changes_path}
    check_targets({option: path for option, path in named.items() if path}, where.inputs, overwrite)
    with progress.quiet_if(quiet), announcing_compiles():
        asked = drop, keep, freeze, rule, chosen, against, level, max_confidence, max_lift
        setting = setting_for(read_table(table, reading), target, *asked)
        source, frozen, model, goal = setting.source, setting.frozen, setting.model, setting.goal
        if frozen and method in _REBUILDING:
            raise InputError(
                f"--method {method} would put the real {listed(frozen)} on made-up rows. Use --drop instead."
            )
        choices = [source.names, [secret.rule.text for secret in goal.secrets], frozen, method, effort, chosen]
        order = secret_order(
            len(source.table), rng, source.data.values.tobytes() + repr([*choices, *asked[5:]]).encode()
        )
        fixed = {name: source.table.text(name).gather(order) for name in frozen if method in _EDITING}
        look = partial(inspect, source.table, source.names[-1], source.data, goal, fixed)

        for release, gains in _releases(source, model, goal, method, effort, setting.is_free, order, rng):
            progress.current().step("Checking the result")
            seen = read_back(release, where.output, formula_guard)
            edits = (
                (changed_cells(source.table, release, order), source.in_order(order))
                if method in _EDITING
                else (None, None)
            )
            outcome = Outcome(method, goal, model, look(seen.cells), gains, *edits)
            if all(check.passed for check in outcome.inspection.checks):
                break
        findings = describe(source, outcome, frozen, [*_warnings(source, method), *seen.warnings])
        if not findings.ok:
            where.write(findings)
            raise PromiseError(" ".join(["No table was written.", findings.verdict, *findings.details]), findings)
        private = (
            [Pending(changes_path, changes_file(outcome.changes or []), private=True, replaces=True)]
            if changes_path
            else []
        )
        where.deliver(findings, seen.content, beside=private)
    return Result(findings, where.inputs, Release(release, lambda cells: look(cells).checks, formula_guard))


def _need_options(method: str, level: str, effort: str, keeps_rows: bool) -> None:
    need_choice("--method", method, [*_EDITING, *_REBUILDING])
    need_choice("--level", level, ("prediction", "rule"))
    need_choice("--effort", effort, EFFORTS)
    if keeps_rows and method in _REBUILDING:
        raise InputError(f"--method {method} makes new rows, so it can't go with --freeze or --changes.")


def _releases(
    source: Source,
    model: Model,
    goal: Goal,
    method: str,
    effort: str,
    is_free: Mask,
    order: Ints,
    rng: np.random.Generator,
) -> Iterator[tuple[Table, list[NodeGains]]]:
    """The best first. The others are for the case that the output's format changes what a learner finds."""
    data, shuffle = source.data, source.in_order(order)
    if method == "search":
        judge = Judge(data, model, goal, np.ascontiguousarray(as_cells(data)[:, shuffle]))
        yield from ((source.edited(cells, order), []) for cells in Search(judge, is_free, effort, rng).run())
        return
    if method in _EDITING:
        cells, gains = ldh(data, model, goal.secrets, is_free, method == "ldh-strong")
        yield source.edited(cells[:, shuffle], order), gains
        return
    rules = rules_of(model.branches())
    kept = {
        rule
        for rule in rules
        if not any(is_the_same(rule, s, data.features, data.values) or is_part_of(rule, s, data) for s in goal.secrets)
    }
    if method == "rebuild":
        cells = reshuffled(data, rules, goal.secrets, rng)
    else:
        cells = rcrh(data, rules, kept) if method == "rcrh" else natwichai(data, rules, kept, rng)
    cells = np.ascontiguousarray(cells[:, secret_order(cells.shape[1], rng, data.values.tobytes() + cells.tobytes())])
    found = (
        Search(Judge(data, model, goal, cells, True), is_free, effort, rng).run() if method == "rebuild" else [cells]
    )
    yield from ((source.made(cells), []) for cells in found)


def _warnings(source: Source, method: str) -> list[str]:
    warnings = reading_warnings(source.table, source.names)
    if unlabelled := len(source.table) - len(source.rows):
        fate = "passed on unchanged" if method in _EDITING else "left out"
        warnings.append(
            f"{counted(unlabelled, 'row')} without a {quoted(source.names[-1])} did not count, and got {fate}."
        )
    return warnings
