"""The verb `hide`."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Unpack

import numpy as np

from reticent.core import InputError, Message, Option, PathLike, Pending, PromiseError, check_targets, progress
from reticent.core.arrays import Ints
from reticent.core.jit import announcing_compiles
from reticent.core.randomness import generator, secret_order
from reticent.core.verbs import verb
from reticent.hiding.checks import assess, promised_checks
from reticent.hiding.edits import changed_cells
from reticent.hiding.ldh import NodeGains, ldh
from reticent.hiding.options import HideOptions
from reticent.hiding.reconstruction import reconstructed
from reticent.hiding.report.figures import HidingOutcome
from reticent.hiding.report.hide import describe
from reticent.hiding.task import HidingTask, define_task
from reticent.learners.trees.choice import Learner
from reticent.outcome.delivery import Release, destination
from reticent.outcome.readback import read_back
from reticent.outcome.result import Result
from reticent.tables.changes import changes_file
from reticent.tables.files import read_table
from reticent.tables.options import Names, ReadOptions
from reticent.tables.reading_summary import reading_warnings
from reticent.tables.table import Table


@verb(HideOptions)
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
    keep_shares: bool = False,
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

    The rows are shuffled, and the promises are checked by retraining before anything is written or returned. The
    level "rule" promises that the learner no longer yields a rule. "prediction" also promises that no learner in
    `against` predicts its class there, and keeps to `max_confidence` and `max_lift`. "score" promises instead
    that a forest, boosting and a logistic model score its rows as if it did not exist. A `rule` may also be a `Rule`.
    Names, ids and the like in `keep` are never edited. `effort` counts only for the methods "search" and "rebuild".
    Without `output`, take the result's `table` or call its `save`.

    Raises:
        InputError: The table or an option can't be used, or a rule is unknown or covers no row. Nothing is written.
        PromiseError: A rule could not be hidden. Only the `report` is written, and it shows the nearest attempt.

    >>> rule = "illness = flu AND age > 60 THEN F"
    >>> reticent.hide("patients.csv", target="sex", rule=rule, against="c45", effort="fast", seed=0).ok
    True
    """
    options = HideOptions.checked(locals())
    # For the salt, as they came: the repr of NumPy's 1 is not that of Python's, and a seed must keep its table.
    given_learner = Learner(options.learner, binary, min_leaf, unpruned, 0 if seed is None else seed)
    where = destination(options.output, options.report, options.overwrite, [options.table])
    named = {Option("output"): where.output, Option("report"): where.report, Option("changes"): options.changes}
    check_targets({option: path for option, path in named.items() if path}, where.inputs, options.overwrite)
    with announcing_compiles():
        task, rng = define_task(read_table(options.table, options.reading), options), generator(options.seed)
        if task.frozen and options.makes_new_rows:
            raise InputError("identifiers_on_new_rows", method=Option("method", options.method), columns=task.frozen)
        source = task.source
        order = secret_order(len(source.table), rng, _salt(task, given_learner))
        fixed = {name: source.table.text(name).gather(order) for name in task.frozen}
        origins = None if options.makes_new_rows else source.in_order(order)

        for release, gains in _releases(task, order, rng):
            progress.current().step("Checking the result")
            seen = read_back(release, where.output, options.formula_guard)
            outcome = HidingOutcome(task, assess(task, fixed, origins, seen.cells), gains, origins=origins)
            if outcome.assessment.passes:
                break
        if not options.makes_new_rows:
            outcome.changes = changed_cells(source.table, release, order)
        findings = describe(outcome)
        findings.warnings += reading_warnings(source.table, source.names)
        if unlabelled := len(source.table) - len(source.rows):
            fate = "unlabelled_rows_left_out" if options.makes_new_rows else "unlabelled_rows_kept"
            findings.warnings.append(Message(fate, rows=unlabelled, target=source.target))
        findings.warnings += seen.warnings
        if not findings.ok:
            where.write(findings)
            details = " ".join(map(str, findings.details))
            raise PromiseError(Message("rules_not_hidden", verdict=findings.verdict, details=details), findings)
        beside = []
        if options.changes:
            beside.append(Pending(options.changes, changes_file(outcome.changes or []), private=True, replaces=True))
        where.deliver(findings, seen.content, beside=beside)
    verify = partial(promised_checks, task, fixed, origins)
    return Result(findings, where.inputs, Release(release, verify, options.formula_guard))


def _salt(task: HidingTask, learner: Learner) -> bytes:
    """The original's values and every choice that shapes the release. Any change to this changes every shuffle."""
    options, rules = task.options, [secret.rule.text for secret in task.goal.secrets]
    choices = [task.source.names, rules, task.frozen, options.method, options.effort, learner]
    promises = [options.against, options.promised_level, options.max_confidence, options.max_lift]
    promises += ["keep_shares"] if options.keep_shares else []
    return task.source.data.values.tobytes() + repr([*choices, *promises]).encode()


def _releases(task: HidingTask, order: Ints, rng: np.random.Generator) -> Iterator[tuple[Table, list[NodeGains]]]:
    """The best first. The others are for the case that the output's format changes what a learner finds."""
    source, method, shuffle = task.source, task.options.method, task.source.in_order(order)
    if method == "search":
        for cells in task.edits(shuffle, rng):
            yield source.edited(cells, order), []
    elif task.options.makes_new_rows:
        made = reconstructed(task, rng)
        for cells in task.sanitized(made, rng) if method == "rebuild" else [made]:
            yield source.made(cells), []
    else:
        cells, gains = ldh(source.data, task.model, task.goal.secrets, task.is_free, method == "ldh-strong")
        yield source.edited(task.with_shares_kept(cells[:, shuffle], rng), order), gains
