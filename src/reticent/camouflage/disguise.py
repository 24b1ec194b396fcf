"""The verb `disguise`."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from threadpoolctl import threadpool_limits

from reticent.camouflage.assembly import KeySecrets, assemble, make_keys
from reticent.camouflage.checks import DisguiseEvaluation, evaluate, verify
from reticent.camouflage.decoys import best_decoys
from reticent.camouflage.file_edits import as_it_was, is_original
from reticent.camouflage.forms import losing_their_type, plainly_written
from reticent.camouflage.key_files import LAYERS, Layer, new_passphrase, sealed, unsealed
from reticent.camouflage.noise import keyed_numbers
from reticent.camouflage.options import DisguiseOptions
from reticent.camouflage.perturbing import Perturbation, strongest
from reticent.camouflage.report import describe
from reticent.camouflage.single import first_phase, second_phase
from reticent.camouflage.task import DisguiseTask, ScaledColumn, define_task
from reticent.core import InputError, Message, PathLike, Pending, progress
from reticent.core.files import private_folder
from reticent.core.findings import Findings
from reticent.core.verbs import verb
from reticent.outcome.delivery import Release, destination, need_promises_kept
from reticent.outcome.readback import read_back
from reticent.outcome.result import Result
from reticent.tables.files import read_table
from reticent.tables.options import Names, ReadOptions
from reticent.tables.table import Table


@verb(DisguiseOptions)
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

    The keys are written even without `output`; then take the result's `table` or call its `save`. Unless they are
    asked for, their passphrases come from the environment, if they are set there.

    >>> reticent.disguise("patients.csv", columns="age", clusters=2, keys="keys").figures["unprotected"]
    ['job', 'illness', 'sex']

    Raises:
        InputError: The table or an option can't be used. Nothing is written.
        PromiseError: The result failed a check. Nothing is written.
    """
    options = DisguiseOptions.checked(locals())
    where, folder = destination(options.output, options.report, options.overwrite, [options.table]), options.keys
    _need_free_folder(folder)
    with threadpool_limits(1):  # small fits are quicker on one thread, and far quicker on a busy machine
        task = define_task(read_table(options.table, options.reading), options)
        passphrases = {layer: new_passphrase(layer, options.ask_passphrase) for layer in LAYERS}
        secrets = KeySecrets()
        perturbed, added, q_used = _both_phases(task, secrets)
        made = assemble(task, perturbed, added, secrets)
        figures = {"strength": perturbed.strength, "decoys": len(added), "q": q_used}

        progress.current().step("Checking the result")
        seen = read_back(made.table, where.output, options.formula_guard)
        pair = make_keys(task, perturbed, made, secrets, seen.cells.table, folder)
        files = {key.layer: Pending(key.path, sealed(key, passphrases[key.layer]), private=True) for key in pair}
        outer, inner = (unsealed(file.content, file.path, passphrases[layer]) for layer, file in files.items())
        release = Release(made.table, partial(verify, task, outer, inner), options.formula_guard)
        del perturbed, added, made, pair
        found = evaluate(task, outer, inner, seen.cells)
        if isinstance(found, DisguiseEvaluation):
            form = inner.content["file"]
            figures["same_bytes"] = is_original(form, as_it_was(form, plainly_written(found.restored)))
            findings = describe(task, found, figures)
        else:
            findings = Findings("disguise", "Disguised table", task.table.origin.name, "", "bad", checks=[found])
        findings.figures["locked"] = [layer for layer in LAYERS if passphrases[layer]]
        findings.details += [f"{layer}.key is locked by its passphrase." for layer in findings.figures["locked"]]
        findings.warnings += [*seen.warnings, *_warnings(task, seen.cells.table, passphrases)]
        need_promises_kept(findings)
        with private_folder(folder):
            where.deliver(findings, seen.content, beside=list(files.values()))
    return Result(findings, (*where.inputs, outer.path, inner.path), release)


def _need_free_folder(folder: Path) -> None:
    if os.path.lexists(folder) and not os.path.isdir(folder):  # noqa: PTH112 - Path's raises for a name too long
        raise InputError("keys_folder_is_file", path=folder)
    for path in (folder / f"{layer}.key" for layer in LAYERS):
        if os.path.lexists(path):
            raise InputError("disguise_key_exists", path=path)


def _both_phases(task: DisguiseTask, secrets: KeySecrets) -> tuple[Perturbation, list[ScaledColumn], float | None]:
    rng = np.random.default_rng(keyed_numbers(secrets.outer, "decoys", 4))  # no decoy is ever drawn again
    if task.options.method == "shuffle":
        return strongest(task, secrets.inner), [], None
    if task.options.method == "decoys":
        perturbed = strongest(task, secrets.inner)
        return perturbed, best_decoys(task, perturbed.columns, rng), None
    perturbed = first_phase(task, secrets.inner)
    noise, width = second_phase(task, perturbed, rng)
    return perturbed, [noise], width


def _warnings(task: DisguiseTask, seen: Table, passphrases: dict[Layer, str]) -> Iterator[Message]:
    """`seen` is the release as it reads back. Where it holds a column in its own type, that type comes back."""
    options, there = task.options, seen.frame.schema
    index: Any = getattr(options.table, "index", None)
    if hasattr(index, "names") and (index.names != [None] or index.tolist() != list(range(len(index)))):
        yield Message("index_not_restored")
    passed = [name for name in task.as_spelt if there.get(name) != task.table.cells(name).dtype]
    if names := losing_their_type(task.table, [*task.dropped, *passed]):
        yield Message("keys_lose_type", columns=names)
    if isinstance(options.output, Path) and os.path.realpath(options.output.parent) == os.path.realpath(options.keys):
        yield Message("keys_beside_output", name=options.output.name)
    if passphrases["outer"] and not passphrases["inner"]:
        yield Message("inner_key_unlocked")
    if passphrases["outer"] and passphrases["outer"] == passphrases["inner"]:
        yield Message("same_passphrase_for_both_keys")
