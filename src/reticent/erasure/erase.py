"""The verb `erase`."""

from contextlib import nullcontext
from functools import partial
from typing import Any, Unpack

from reticent.core import InputError, Option, PathLike, check_targets, commit, progress
from reticent.core.locks import locked
from reticent.core.verbs import verb
from reticent.erasure.checks import nobody_present, verify
from reticent.erasure.finding import find, rows_left_behind
from reticent.erasure.hashing import hashes, with_hashes
from reticent.erasure.ledger import open_ledger, parsed
from reticent.erasure.options import EraseOptions
from reticent.erasure.prefixes import tails_of
from reticent.erasure.report import Receipt
from reticent.erasure.subjects import SUBJECTS, other_spellings, read_subjects
from reticent.outcome.delivery import Release, destination, need_promises_kept
from reticent.outcome.result import Result
from reticent.tables.changes import without
from reticent.tables.files import read_table
from reticent.tables.options import ReadOptions


@verb(EraseOptions)
def erase(
    table: Any,
    *,
    id: str,
    ledger: PathLike,
    key: PathLike,
    subjects: Any = None,
    output: PathLike | None = None,
    check: bool = False,
    report: PathLike | None = None,
    overwrite: bool = False,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Remove every row of the people in a ledger, after adding `subjects` to it. All else stays as it was.

    The subjects are recorded even without `output`; then take the result's `table` or call its `save`. With `check`
    nothing is recorded or removed, and the result is not `ok` if an erased person is present.

    >>> import polars as pl
    >>> people = pl.DataFrame({"name": ["Ann", "Bo"], "age": [34, 51]})
    >>> reticent.erase(people, id="name", subjects=["Ann"], ledger="erased.ledger", key="erased.key").table.rows()
    [('Bo', 51)]

    Raises:
        InputError: The table, the ledger or the key can't be used. Nothing is written.
        PromiseError: The result failed a check. Nothing is written.
    """
    options = EraseOptions.checked(locals())
    inputs = [options.table, options.subjects]
    own_files = {Option("ledger"): options.ledger, Option("key"): options.key}
    where = destination(options.output, options.report, options.overwrite, [*inputs, *own_files.values()])
    check_targets(own_files, destination(None, None, False, inputs).inputs, overwrite=True)
    source = read_table(options.table, options.reading)
    column = source.find(Option("id"), options.id)
    ids, warnings = read_subjects(options.subjects, source, column)
    is_recording = options.subjects is not None and not options.check
    with locked(Option("ledger"), options.ledger) if is_recording else nullcontext():
        progress.current().step("Finding the people")
        before = open_ledger(options.ledger, options.key, may_be_new=is_recording)
        asked = with_hashes(ids, before.key, SUBJECTS)
        people = [*asked["hash"], *hashes(other_spellings(ids, source, column), before.key, SUBJECTS)]
        after = before.with_batch(column, people, [*asked["likeness"], *tails_of(ids, before.key)])
        found = find(source, column, after)
        if left_behind := rows_left_behind(source, column, found):
            if where.output:  # that file would take the input's place, with nothing left to find those rows by
                raise InputError("erasure_would_be_partial", cause=left_behind)
            warnings.append(left_behind)
        receipt = Receipt(source, column, found, before=before, after=after, subjects=asked, is_check=options.check)
        findings = receipt.findings()
        findings.warnings += warnings
        if options.check:
            findings.checks = [nobody_present(found)]
            where.write(findings)
            return Result(findings, where.inputs)
        files = {options.key: after.key.as_file()} if after.key.is_new else {}
        if after is not before:
            files[options.ledger] = after.as_file()
        stored = parsed(files[options.ledger].content, options.ledger, after.key) if files else after
        kept = without(source, found.rows, options.table)
        release = Release(kept, partial(verify, source, column, stored, ids, found), formula_guard=False)
        seen, findings.checks = release.checked(where.output)
        findings.warnings += seen.warnings
        need_promises_kept(findings)
        commit(list(files.values()), overwrite=True)  # first: a request must not be lost, whatever becomes of the table
    where.deliver(findings, seen.content)
    findings.written[:0] = map(str, files)
    return Result(findings, where.inputs, release)
