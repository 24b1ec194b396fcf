"""The verb `erase`."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core import progress
from reticent.core.errors import InputError
from reticent.core.files import PathLike, as_path, check_targets, commit
from reticent.core.findings import Check
from reticent.erasure.finding import Found, find, ids_of, rows_left_behind
from reticent.erasure.hashing import hashes, with_hashes
from reticent.erasure.ledger import Ledger, locked, open_ledger, parsed
from reticent.erasure.prefixes import tails_of
from reticent.erasure.report import Receipt
from reticent.erasure.subjects import other_spellings, read_subjects
from reticent.outcome.delivery import Release, destination, need_promises_kept
from reticent.outcome.readback import Cells
from reticent.outcome.result import Result
from reticent.tables.files import read_table
from reticent.tables.nested import inner_types
from reticent.tables.options import ReadOptions
from reticent.tables.table import Table, Taken

_GONE = "No row has the id of a person in the ledger"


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

    Args:
        table: A path, or a Polars or pandas frame.
        id: The column that tells whose row it is. It may hold tokens that `key` made.
        ledger: The file of keyed hashes. With `subjects` it is created or added to, even without `output`.
        key: The ledger's key. It is created with the ledger if it does not exist.
        subjects: The people to erase: a path, a frame, or a list of ids.
        output: The file to write. Without it, take the result's `table` or call its `save`.
        check: Only look. Nothing is recorded or removed, and the result is not `ok` if an erased person is present.
        report: The HTML receipt to write.
        overwrite: Whether `output` and `report` may replace existing files.
        quiet: Print nothing on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: The table, the ledger or the key can't be used. Nothing is written.
        PromiseError: The result failed a check. Nothing is written.
    """
    if check and output is not None:
        raise InputError("--check only looks, and writes no table. Leave out one of --check and -o.")
    ledger_path, key_path = as_path("--ledger", ledger), as_path("--key", key)
    where = destination(output, report, overwrite, [table, subjects, ledger, key])
    given = destination(None, None, False, [table, subjects]).inputs
    check_targets({"--ledger": ledger_path, "--key": key_path}, given, overwrite=True)
    records = subjects is not None and not check
    with progress.quiet_if(quiet):
        source = read_table(table, reading)
        column = source.find("--id", str(id))
        ids, warnings = (
            (pl.Series(dtype=pl.String), []) if subjects is None else read_subjects(subjects, source, column)
        )
        with locked(ledger_path) if records else nullcontext():
            progress.current().step("Finding the people")
            before = open_ledger(ledger_path, key_path, may_be_new=records)
            asked = with_hashes(ids, before.key, "--subjects")
            people = [*asked["hash"], *hashes(other_spellings(ids, source, column), before.key, "--subjects")]
            after = before.with_batch(column, people, [*asked["likeness"], *tails_of(ids, before.key)])
            found = find(source, column, after)
            if left_behind := rows_left_behind(source, column, found):
                if where.output:  # that file would take the input's place, with nothing left to find those rows by
                    raise InputError(f"{left_behind} Nobody was erased or recorded.")
                warnings.append(left_behind)
            findings = Receipt(source, column, before, after, found, asked, check).findings()
            findings.warnings += warnings
            if check:
                findings.checks = [Check("erased", 0, int(found.rows.sum()), not found.rows.any(), _GONE)]
                where.write(findings)
                return Result(findings, where.inputs)
            files = [after.key.as_file()] * after.key.is_new + [after.as_file()] * (after is not before)
            stored = parsed(files[-1].content, ledger_path, after.key) if files else after
            release = Release(
                without(source, found.rows, table), partial(_verify, source, column, stored, ids, found), False
            )
            seen, findings.checks = release.checked(where.output)
            findings.warnings += seen.warnings
            need_promises_kept(findings)
            commit(files, overwrite=True)  # first: a request must not be lost, whatever becomes of the table
        where.deliver(findings, seen.content)
        findings.written[:0] = [str(key_path)] * after.key.is_new + [str(ledger_path)] * (after is not before)
    return Result(findings, where.inputs, release)


def without(table: Table, gone: NDArray[np.bool_], given: Any = None) -> Table:
    """The other rows. A list of a column's values, as ARFF and SPSS keep, loses those that only erased rows had."""
    rows, parts = np.flatnonzero(~gone), {}
    for name in table.names:
        has_enum = any(isinstance(dtype, pl.Enum) for dtype in inner_types(table.cells(name).dtype))
        is_listed = name in table.declared or table.pandas is not None or has_enum
        text = table.text(name)
        parts[name] = Taken(rows, whole=not is_listed or text.gather(rows).n_unique() == text.n_unique())
    kept = table.rebuilt(parts)
    if given is not None:  # it goes back to its owner
        kept = replace(kept, origin=replace(kept.origin, writes_label_rows=True))
    if kept.pandas is None or given is None:
        return kept
    index = given.index[rows]
    return replace(
        kept,
        pandas=replace(
            kept.pandas, index=getattr(index, "remove_unused_levels", index.copy)(), levels=table.origin.index
        ),
    )


def _verify(source: Table, column: str, ledger: Ledger, subjects: pl.Series, found: Found, cells: Cells) -> list[Check]:
    """`ledger` is as it loads from its file's bytes. Only ids that the input lacks are hashed again."""
    recorded = pl.Series(ledger.people, dtype=pl.String).implode()
    left = ids_of(source, column, cells[column])
    fresh = left.filter(~left.is_in(found.people["id"].implode()) & (left != "")).unique()
    hashed = pl.concat(
        [found.people.select("id", "hash"), pl.DataFrame({"id": fresh, "hash": hashes(fresh, ledger.key, column)})]
    )
    banned = pl.concat([hashed.filter(pl.col("hash").is_in(recorded))["id"], subjects]).implode()
    stays, present = ~ids_of(source, column).is_in(banned), left.is_in(banned)
    for name, other in found.others.items():
        stays &= ~ids_of(source, name).is_in(other.erased.implode())
        present |= ids_of(source, name, cells[name]).is_in(other.erased.implode())
    changed = abs(int(stays.sum()) - len(left)) or sum(
        int((cells[name] != source.text(name).filter(stays)).sum()) for name in source.names
    )
    counts = {
        "erased": (int(present.sum()), _GONE),
        "others": (changed, "Every other row is there, unchanged and in its order"),
        "recorded": (
            int((~hashes(subjects, ledger.key, "--subjects").is_in(recorded)).sum()),
            "The ledger holds every subject",
        ),
    }
    return [Check(name, 0, wrong, not wrong, promise) for name, (wrong, promise) in counts.items()]
