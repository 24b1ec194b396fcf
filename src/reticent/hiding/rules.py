"""The verb `rules`."""

from typing import Any, Unpack

from reticent.core import Message, Option, PathLike, progress
from reticent.core.jit import announcing_compiles
from reticent.core.verbs import verb
from reticent.hiding.learning import chosen_learner, identifiers_among, rule_columns
from reticent.hiding.options import RulesOptions
from reticent.hiding.report.rules import describe
from reticent.learners.dataset import from_table
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.tables.files import read_table
from reticent.tables.options import Names, ReadOptions
from reticent.tables.reading_summary import reading_warnings


@verb(RulesOptions)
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

    Rows that have no label are left out. `InputError` is raised if the table or an option can't be used.

    >>> result = reticent.rules("pupils.csv", target="result", min_leaf=50)
    >>> result.figures["rules"][0]["text"]
    'IF ... THEN ...'
    """
    options = RulesOptions.checked(locals())
    where = destination(None, options.report, options.overwrite, [options.table])
    with announcing_compiles():
        source = read_table(options.table, options.reading)
        features, target, kept = rule_columns(source, options)
        data, chosen = from_table(source, features, target), chosen_learner(options)
        progress.current().step(f"Learning with {chosen.title}")
        findings = describe(source, target, data, chosen, chosen.fit(data))
        findings.warnings += reading_warnings(source, [*features, target])
        for name, found in identifiers_among(source, [name for name in features if name not in kept]).items():
            remedy = Option("drop", name)
            findings.warnings.append(Message("rules_on_identifier", column=name, reason=found.reason, drop=remedy))
        if unlabelled := len(source) - len(data):
            findings.warnings.append(Message("unlabelled_rows_ignored", rows=unlabelled, target=target))
        where.write(findings)
    return Result(findings, where.inputs)
