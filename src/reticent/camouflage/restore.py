"""The verb `restore`."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Unpack

from reticent.camouflage.file_edits import as_it_was, is_original
from reticent.camouflage.key_files import KeyFile, Layer, open_key_file
from reticent.camouflage.patches import text_digest
from reticent.camouflage.undoing import Recognised, original_table, original_text, recognise, without_decoys
from reticent.core import progress
from reticent.core.errors import InputError
from reticent.core.files import PathLike, as_path
from reticent.core.findings import Check, Findings, Tile
from reticent.core.words import counted
from reticent.outcome.delivery import Release, destination
from reticent.outcome.readback import Cells
from reticent.outcome.result import Result
from reticent.tables.files import is_delimited, read_table
from reticent.tables.options import EDITION, ReadOptions, checked
from reticent.tables.table import Table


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
    """Undo `disguise`. The outer key removes the decoys, and both keys give the original back.

    A locked key takes its passphrase from the environment, or asks for it.

    Args:
        table: The release, as a path, or as a Polars or pandas frame.
        key: The path of outer.key, or those of both keys in either order.
        output: The file to write. Without it, take the result's `table` or call its `save`.
        report: The HTML report to write.
        overwrite: Whether `output` and `report` may replace existing files.
        quiet: Print nothing on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: A key is wrong, or the table was edited. Nothing is written.
        PromiseError: The output's format can't hold the cells. Nothing is written.
    """
    paths = [as_path("--key", path) for path in (key if isinstance(key, list | tuple) else [key])]
    where = destination(output, report, overwrite, [table, *paths])
    checked(reading)
    with progress.quiet_if(quiet):
        outer, inner = _open_keys(paths)
        found = _read_release(table, outer, reading)
        progress.current().step("Restoring")
        checks, file = [], inner.content["file"] if inner else {"edits": [], "digest": ""}
        if inner is None:
            restored = without_decoys(found)
        else:
            texts = original_text(found, inner)
            wrong = sum(text_digest(texts[c["name"]]) != c["digest"] for c in inner.content["columns"])
            checks = [Check("original", 0, wrong, not wrong, "Every column has the digest of the original's text.")]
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
            raise InputError(f"{first.path} and {opened.path} are both {opened.layer} keys. Give one of each at most.")
    if "outer" not in keys:
        alone = f"{keys['inner'].path} is an inner key, which does nothing alone. " if keys else ""
        raise InputError(f"{alone}Name outer.key in --key, and inner.key as well to get the original back.")
    if "inner" in keys and keys["inner"].run != keys["outer"].run:
        raise InputError(
            f"{keys['inner'].path} and {keys['outer'].path} come from different runs of disguise. Use the two keys "
            "that were written with the table. Nothing was written."
        )
    return keys["outer"], keys.get("inner")


def _read_release(given: Any, outer: KeyFile, reading: ReadOptions) -> Recognised:
    """As it was written. Failing that, as it seems to be: it may have been saved again with another separator."""
    attempts = [reading]
    if isinstance(given, str) or hasattr(given, "__fspath__"):
        path = as_path("The table", given)
        if not path.is_file():
            read_table(path, reading)  # which says what is wrong
        written: Any = outer.content["reading"] if is_delimited(path) else {"header": 1}
        attempts.insert(0, written | {name: value for name, value in reading.items() if value is not None})
    errors = []
    for edition, options in product(range(EDITION, 0, -1), attempts):  # a key does not say which reader it was made by
        try:
            table = read_table(given, options, edition)
        except InputError as error:
            errors.append(InputError(f"This is not the whole release that {outer.path} was made for. {error}"))
            continue
        try:
            return recognise(table, outer)
        except InputError as error:
            errors.append(error)
    raise errors[len(attempts) - 1]


def _verify(restored: Table, earlier: list[Check], cells: Cells) -> list[Check]:
    wrong = sum(int((cells[name] != restored.text(name)).sum()) for name in restored.names)
    return [
        *earlier,
        Check("written", 0, wrong, not wrong, "Every cell reads back from the output as it was restored."),
    ]


def _describe(found: Recognised, restored: Table, inner: KeyFile | None, same_bytes: bool) -> Findings:
    decoys = len(found.table.names) - len(found.real)
    if inner is None:
        verdict = f"{counted(decoys, 'decoy column')} removed: the table has its real columns again."
        details = [
            "The rows are still shuffled, and the values may be perturbed. The original takes the inner key too."
        ]
        limit = "The values are near the true ones, and many may be exact. Treat the table as you would the original."
    else:
        verdict = "The original is restored: every cell, and the order of rows and columns."
        details = ["The file has the very bytes of the original."] * same_bytes
        limit = "This is the original table, with no protection at all."
    return Findings(
        "restore",
        "Restored table",
        found.table.origin.name,
        verdict,
        "good",
        details,
        [
            Tile("Rows", f"{len(restored):,}"),
            Tile("Columns", f"{len(restored.names):,}", f"{len(found.table.names):,}"),
        ],
        checking="The release matched the digests in the outer key. The figure counts what differs.",
        remedy="Write CSV or Parquet, which hold any cell.",
        figures={
            "rows": len(restored),
            "decoys": decoys,
            "restored": "perturbed" if inner is None else "original",
            "same_bytes": same_bytes,
        },
        limits=[limit],
    )
