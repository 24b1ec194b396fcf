"""The verb `restore`."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Unpack

from reticent.camouflage.file_edits import as_it_was, is_original
from reticent.camouflage.key_files import KeyFile, Layer, open_key_file
from reticent.camouflage.options import RestoreOptions
from reticent.camouflage.undoing import RecognisedRelease, original_table, original_text, recognise, without_outer_layer
from reticent.core import InputError, Option, PathLike, as_path, counted, progress
from reticent.core.findings import Check, Findings, Tile, collecting_file_warnings, none_allowed, warn_of_file
from reticent.core.verbs import verb
from reticent.outcome.delivery import Release, destination
from reticent.outcome.readback import Cells
from reticent.outcome.result import Result
from reticent.tables.files import is_delimited, is_path, read_table
from reticent.tables.options import EDITION, ReadOptions, checked
from reticent.tables.spellings import text_digest
from reticent.tables.table import Table


@verb(RestoreOptions)
def restore(
    table: Any,
    *,
    key: PathLike | Sequence[PathLike],
    output: PathLike | None = None,
    report: PathLike | None = None,
    overwrite: bool = False,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Undo `disguise`. The outer key removes the decoys or the shuffle, and both keys give the original back.

    The table is the release, and the keys may come in either order. A locked key takes its passphrase from the
    environment, or asks for it. Without `output`, take the result's `table` or call its `save`.

    >>> release = reticent.disguise("patients.csv", columns="age", clusters=2, keys="keys").table
    >>> reticent.restore(release, key=["keys/outer.key", "keys/inner.key"]).table.columns
    ['age', 'job', 'illness', 'sex']

    Raises:
        InputError: A key is wrong, or the table was edited. Nothing is written.
        PromiseError: The output's format can't hold the cells. Nothing is written.
    """
    options = RestoreOptions.checked(locals())
    given = options.key if isinstance(options.key, list | tuple) else [options.key]
    paths = [as_path(Option("key"), path) for path in given]
    where = destination(options.output, options.report, options.overwrite, [options.table, *paths])
    checked(options.reading)
    outer, inner = _open_keys(paths)
    with collecting_file_warnings():  # those of a reading that was tried and given up would mislead
        found = _read_release(options.table, outer, options.reading)
    warn_of_file(found.table.origin.warnings)
    progress.current().step("Restoring")
    checks, file = [], inner.content["file"] if inner else {"edits": [], "digest": ""}
    if inner is None:
        restored = without_outer_layer(found)
    else:
        texts = original_text(found, inner)
        wrong = sum(text_digest(texts[c["name"]]) != c["digest"] for c in inner.content["columns"])
        checks = [none_allowed("original", wrong, "Every column has the digest of the original's text.")]
        restored = original_table(found, inner, texts)
    release = Release(restored, partial(_verify, restored, checks), False, partial(as_it_was, file))
    seen, checks = release.checked(where.output)
    findings = _describe(found, restored, inner, is_original(file, seen.content))
    findings.checks, findings.warnings = checks, list(seen.warnings)
    where.deliver(findings, seen.content)
    return Result(findings, where.inputs, release)


def _open_keys(paths: list[Path]) -> tuple[KeyFile, KeyFile | None]:
    keys: dict[Layer, KeyFile] = {}
    for opened in map(open_key_file, dict.fromkeys(paths)):
        if (first := keys.setdefault(opened.layer, opened)) is not opened:
            raise InputError("two_keys_of_one_layer", first=first.path, second=opened.path, layer=opened.layer)
    if "outer" not in keys:
        raise InputError("inner_key_alone", path=keys["inner"].path) if keys else InputError("no_outer_key")
    if "inner" in keys and keys["inner"].run != keys["outer"].run:
        raise InputError("keys_of_different_runs", inner=keys["inner"].path, outer=keys["outer"].path)
    return keys["outer"], keys.get("inner")


def _read_release(given: Any, outer: KeyFile, reading: ReadOptions) -> RecognisedRelease:
    """As it was written. Failing that, as it seems to be: it may have been saved again with another separator."""
    attempts = [reading]
    if is_path(given):
        path = as_path("The table", given)
        if not path.is_file():
            read_table(path, reading)  # which says what is wrong
        written: Any = outer.content["reading"] if is_delimited(path) else {"header": 1}
        attempts.insert(0, written | reading)
    errors = []
    for edition, options in product(range(EDITION, 0, -1), attempts):  # a key does not say which reader it was made by
        try:
            table = read_table(given, options, edition)
        except InputError as error:
            errors.append(InputError("unreadable_disguised_table", key=outer.path, cause=error.message))
            continue
        try:
            return recognise(table, outer)
        except InputError as error:
            errors.append(error)
    raise errors[len(attempts) - 1]


def _verify(restored: Table, earlier: list[Check], cells: Cells) -> list[Check]:
    wrong = sum(int((cells[name] != restored.text(name)).sum()) for name in restored.names)
    return [*earlier, none_allowed("written", wrong, "Every cell reads back from the output as it was restored.")]


def _describe(found: RecognisedRelease, restored: Table, inner: KeyFile | None, same_bytes: bool) -> Findings:
    rows, decoys = len(restored), len(found.table.names) - len(found.real)
    level = "perturbed" if inner is None else "original"
    if inner is None:
        verdict = f"{counted(decoys, 'decoy column')} removed: the table has its real columns again."
        if not decoys:
            verdict = "The shuffle is undone: each row's values belong together again."
        details = [
            "The rows are still shuffled, and the values may be perturbed. The original takes the inner key too."
        ]
        limit = "The values are near the true ones, and many may be exact. Treat the table as you would the original."
    else:
        verdict = "The original is restored: every cell, and the order of rows and columns."
        details = ["The file has the very bytes of the original."] if same_bytes else []
        limit = "This is the original table, with no protection at all."
    return Findings(
        verb="restore",
        title="Restored table",
        subject=found.table.origin.name,
        verdict=verdict,
        tone="good",
        details=list(details),
        tiles=[Tile("Rows", f"{rows:,}"), Tile("Columns", f"{len(restored.names):,}", f"{len(found.table.names):,}")],
        checking="The release matched the digests in the outer key. The figure counts what differs.",
        remedy="Write CSV or Parquet, which hold any cell.",
        figures={"rows": rows, "decoys": decoys, "restored": level, "same_bytes": same_bytes},
        limits=[limit],
    )
