"""The verb `disguise`."""

import os
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from threadpoolctl import threadpool_limits

from reticent.camouflage.assembly import Secrets, assemble, make_keys
from reticent.camouflage.checks import Inspection, inspect, verify
from reticent.camouflage.decoys import best_decoys
from reticent.camouflage.file_edits import as_it_was, is_original
from reticent.camouflage.forms import losing_their_type, plainly_written
from reticent.camouflage.key_files import LAYERS, KeyFile, new_passphrase, sealed, unsealed
from reticent.camouflage.noise import keyed_numbers
from reticent.camouflage.perturbing import Perturbed, strongest
from reticent.camouflage.report import describe, failed
from reticent.camouflage.single import first_phase, second_phase
from reticent.camouflage.task import Decoys, Numbers, Task, define_task, settings_for
from reticent.core import progress
from reticent.core.errors import InputError
from reticent.core.files import PathLike, Pending, as_path, private_folder
from reticent.core.randomness import generator
from reticent.core.words import listed
from reticent.outcome.delivery import Release, destination, need_promises_kept
from reticent.outcome.readback import read_back
from reticent.outcome.result import Result
from reticent.tables.files import read_table
from reticent.tables.options import Names, ReadOptions
from reticent.tables.table import Table


def disguise(
    table: Any,
    *,
    columns: Names,
    clusters: int,
    keys: PathLike,
    output: PathLike | None = None,
    method: str = "decoys",
    max_ari: float | None = None,
    min_ari: float | None = None,
    decoys: int | None = None,
    decoy_names: Names = None,
    r: float | None = None,
    q: float | None = None,
    tt: int | None = None,
    tr1: float | None = None,
    tr2: float | None = None,
    ask_passphrase: bool = False,
    drop: Names = None,
    keep: Names = None,
    report: PathLike | None = None,
    seed: int | None = None,
    overwrite: bool = False,
    formula_guard: bool = True,
    quiet: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Give a table false clusters, and write the two keys with which `restore` undoes that.

    Args:
        table: A path, or a Polars or pandas frame.
        columns: The columns of numbers whose clusters are the secret.
        clusters: The number of clusters that an analyst would ask for.
        keys: The folder for outer.key and inner.key. They are written even without `output`, and never replace a file.
        output: The file to write. Without it, take the result's `table` or call its `save`.
        method: "decoys", or "single" for the paper's one noise column.
        max_ari: For "decoys", the most that a routine analysis may recover. The default is 0.45.
        min_ari: For "decoys", the least that k-means must recover after the outer key. The default is 0.8.
        decoys: The number of decoy columns. The default is three for each real one, or more if that is too few.
        decoy_names: A name for each new column. The real columns then keep theirs.
        r: For "single", the first strength, and the factor by which it shrinks. The default is 0.5.
        q: For "single", the first width of the noise column. The default is the range of all values.
        tt: For "single", the attempts in each phase. The default is 10.
        tr1: For "single", the share that RC' must be under. The default is 0.05.
        tr2: For "single", the share that RC'' must be over. The default is 0.5.
        ask_passphrase: Ask for a passphrase for each key. Otherwise they come from the environment, if set there.
        drop: Columns to leave out. The inner key holds them.
        keep: Columns to pass on although they look identifying.
        report: The HTML report to write.
        seed: Fixes the starts of the analyses. The keys, and so the release, are new in every run.
        overwrite: Whether `output` and `report` may replace existing files.
        formula_guard: Whether a CSV cell that a spreadsheet would run gets a leading apostrophe.
        quiet: Print nothing on standard error.
        **reading: How to read the table: encoding, separator, header, names, sheet, missing, decimal, date_order, type.

    Raises:
        InputError: The table or an option can't be used. Nothing is written.
        PromiseError: The result failed a check. Nothing is written.
    """
    given = {"max_ari": max_ari, "min_ari": min_ari, "decoys": decoys, "r": r, "q": q, "tt": tt, "tr1": tr1, "tr2": tr2}
    settings, start = settings_for(method, clusters, given), int(generator(seed).integers(2**30))
    where, folder = destination(output, report, overwrite, [table]), _free_folder(keys)
    # Small fits are quicker on one thread, and far quicker on a busy machine.
    with progress.quiet_if(quiet), threadpool_limits(1):
        source = read_table(table, reading)
        task = define_task(source, columns, drop, keep, decoy_names, clusters, settings, start)
        passphrases = {layer: new_passphrase(layer, ask_passphrase) for layer in LAYERS}
        secrets = Secrets()
        perturbed, added, q_used = _both_phases(task, secrets)
        made = assemble(task, perturbed, added, secrets)
        figures = {"strength": perturbed.strength, "decoys": len(added), "q": q_used}

        progress.current().step("Checking the result")
        seen = read_back(made.table, where.output, formula_guard)
        pair = make_keys(task, perturbed, made, secrets, seen.cells.table, folder)
        files = {key.layer: Pending(key.path, sealed(key, passphrases[key.layer]), private=True) for key in pair}
        outer, inner = (unsealed(file.content, file.path, passphrases[layer]) for layer, file in files.items())
        release = Release(made.table, partial(verify, task, outer, inner), formula_guard)
        del perturbed, added, made, pair
        found = inspect(task, outer, inner, seen.cells)
        if isinstance(found, Inspection):
            findings = describe(task, found, figures | {"same_bytes": _has_same_bytes(found, inner)})
        else:
            findings = failed(task, found)
        findings.figures["locked"] = [layer for layer in LAYERS if passphrases[layer]]
        findings.details += [f"{layer}.key is locked by its passphrase." for layer in findings.figures["locked"]]
        findings.warnings += [
            *seen.warnings,
            *_index_warnings(table),
            *_type_warnings(task, seen.cells.table),
            *_key_warnings(folder, where.output, passphrases["outer"], passphrases["inner"]),
        ]
        need_promises_kept(findings)
        with private_folder(folder):
            where.deliver(findings, seen.content, beside=list(files.values()))
    return Result(findings, (*where.inputs, outer.path, inner.path), release)


def _free_folder(given: PathLike) -> Path:
    folder = as_path("--keys", given)
    if os.path.lexists(folder) and not os.path.isdir(folder):  # noqa: PTH112 - Path's raises for a name too long
        raise InputError(f"--keys {folder} is a file. Name a folder for outer.key and inner.key.")
    for path in (folder / f"{layer}.key" for layer in LAYERS):
        if os.path.lexists(path):
            raise InputError(
                f"{path} already exists, and a key is never overwritten, even with --overwrite: an earlier release may "
                "depend on it. Name another folder in --keys."
            )
    return folder


def _both_phases(task: Task, secrets: Secrets) -> tuple[Perturbed, list[Numbers], float | None]:
    rng = np.random.default_rng(keyed_numbers(secrets.outer, "decoys", 4))  # no decoy is ever drawn again
    if isinstance(task.settings, Decoys):
        perturbed = strongest(task, secrets.inner, task.settings.min_ari)
        return perturbed, best_decoys(task, perturbed.columns, task.settings, rng), None
    perturbed = first_phase(task, secrets.inner, task.settings)
    noise, width = second_phase(task, perturbed, task.settings, rng)
    return perturbed, [noise], width


def _has_same_bytes(found: Inspection, inner: KeyFile) -> bool:
    file = inner.content["file"]
    return is_original(file, as_it_was(file, plainly_written(found.restored)))


def _type_warnings(task: Task, seen: Table) -> list[str]:
    """`seen` is the release as it reads back. Where it holds a column in its own type, that type comes back."""
    there = seen.frame.schema
    passed = [name for name in task.passed if there.get(name) != task.table.cells(name).dtype]
    names = losing_their_type(task.table, [*task.dropped, *passed])
    return [f"The keys hold the text of {listed(names)}, but not the type: restore will give text."] * bool(names)


def _index_warnings(table: Any) -> list[str]:
    index: Any = getattr(table, "index", None)
    if not hasattr(index, "names") or (index.names == [None] and index.tolist() == list(range(len(index)))):
        return []
    return ["restore gives the frame a fresh index. A named index comes back as a column, and an unnamed one is lost."]


def _key_warnings(folder: Path, output: Path | None, outer: str, inner: str) -> list[str]:
    warnings = []
    if output and os.path.realpath(output.parent) == os.path.realpath(folder):
        warnings.append(f"The keys lie beside {output.name}. Don't send that folder: send the table alone.")
    if outer and not inner:
        warnings.append("inner.key has no passphrase, though it opens more than outer.key does.")
    if outer and outer == inner:
        warnings.append("Both keys have the same passphrase, so a partner who is told it could open inner.key too.")
    return warnings
