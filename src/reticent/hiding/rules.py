"""The verb `rules`."""

from typing import Any, Unpack

from reticent.core import progress
from reticent.core.files import PathLike
from reticent.core.jit import announcing_compiles
from reticent.core.words import counted, quoted
from reticent.hiding.columns import rule_columns
from reticent.hiding.report.rules import describe
from reticent.learners.dataset import from_table
from reticent.learners.trees.choice import TITLES, Learner
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.tables.account import reading_warnings
from reticent.tables.files import read_table
from reticent.tables.identifying import DIRECT, suspicion
from reticent.tables.options import Names, ReadOptions
from reticent.tables.table import Table


def rules(
    table: Any,
    *,
    target: str,
    learner: str = "c45",
    binary: bool = False,
    min_leaf: int | None = None,
    unpruned: bool = False,
    drop: Names = None,
    keep: Names = None,
    report: PathLike | None = None,
    seed: int | None = None,
    overwrite: bool = False,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """List the rules that a recipient would learn from a table.

    Args:
        table: A path, or a Polars or pandas frame.
        target: The column that the rules predict. Rows that have no label are left out.
        learner: "c45", "part", "bftree", "adtree" or "cart".
        binary: Test a category for one value against the rest, rather than branch on each value.
        min_leaf: The least number of rows in a leaf. The default is 2, or 1 for "cart".
        unpruned: Keep the whole tree.
        drop: Columns to leave out.
        keep: Columns to learn from although they look identifying, without a warning.
        report: The HTML report to write.
        seed: For "bftree" and "cart". The default is 0, so that the same table always gives the same ids.
        overwrite: Whether `report` may replace an existing file.
        quiet: Don't announce the first compile on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: The table or an option can't be used.
    """
    chosen = Learner(learner, binary, min_leaf, unpruned, 0 if seed is None else seed)
    where = destination(None, report, overwrite, [table])
    with progress.quiet_if(quiet), announcing_compiles():
        source = read_table(table, reading)
        features, outcome, kept = rule_columns(source, target, drop, keep)
        data = from_table(source, features, outcome)
        progress.current().step(f"Learning with {TITLES[learner]}")
        model = chosen.fit(data)
        warnings = reading_warnings(source, [*features, outcome]) + _on_identifiers(source, features, kept)
        if unlabelled := len(source) - len(data):
            warnings.append(f"{counted(unlabelled, 'row has', 'rows have')} no {quoted(outcome)}, and did not count.")
        findings = describe(source, outcome, data, chosen, model, warnings)
        where.write(findings)
    return Result(findings, where.inputs)


def _on_identifiers(table: Table, features: list[str], kept: list[str]) -> list[str]:
    return [
        f"{quoted(name)} may be an identifier: {found.reason}. Rules on it describe single rows, and can crowd out the "
        f"real ones. Leave it out with --drop {quoted(name)}, or name it in --keep."
        for name in features
        if name not in kept and (found := suspicion(table.column(name))) and found.sign in DIRECT
    ]
