"""From a draft to the files of a release, with the last steps on the way: obfuscation or disguise, and the model."""

import shutil
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from reticent.camouflage.disguise import disguise
from reticent.core.errors import InputError
from reticent.core.files import Pending, commit
from reticent.core.findings import Findings
from reticent.core.words import listed
from reticent.erasure.ledger import Ledger
from reticent.hiding.edits import changes_file
from reticent.membership.encoder_files import encoder_bytes
from reticent.membership.obfuscate import fitted_encoder, need_encoding
from reticent.outcome.result import findings_in, release_in
from reticent.tables.files import parse, render
from reticent.tables.options import EDITION, Reading
from reticent.tables.table import Table, Taken
from reticent.workflows.handover.ground import Ground
from reticent.workflows.handover.manifest import MANIFEST, MODEL, NOTE, manifest_of, note, with_files
from reticent.workflows.handover.models import lessons
from reticent.workflows.handover.record import (
    CHANGES,
    DISGUISE_KEYS,
    ENCODER,
    PLAN,
    RECORD,
    ROWS,
    rows_file,
    table_digest,
)
from reticent.workflows.handover.sealed import digest, hashes_in, seal
from reticent.workflows.handover.steps import Draft


@dataclass
class Made:
    table: Table
    record: dict[str, Any]
    warnings: list[str]
    encoder: Any = None
    disguise: Findings | None = None
    hardening: Findings | None = None


def write_files(
    ground: Ground, draft: Draft, ledger: Ledger | None, folder: Path, tightening: float, jobs: int | None
) -> Made:
    plan, share, private = ground.plan, folder / "share", folder / "private"
    shutil.rmtree(private / DISGUISE_KEYS, ignore_errors=True)  # of an earlier attempt, which nobody has seen
    share.mkdir(exist_ok=True)
    made = Made(draft.table, {}, [])
    owners = {
        PLAN: (
            "# The plan as it was run. It holds secrets: keep it out of git.\n" + plan.as_toml(private, folder)
        ).encode(),
        ROWS: rows_file(ground.rows[draft.sources], draft.is_held),
        CHANGES: changes_file(draft.changes),
    }
    if "obfuscate" in plan:
        made.table, made.encoder = _with_bits(ground, draft)
        owners[ENCODER] = encoder_bytes(made.encoder)
    if "disguise" in plan:
        others = [name for name in made.table.names if name not in plan["disguise"]["columns"]]
        options: dict[str, Any] = {"keys": private / DISGUISE_KEYS, "keep": others, "seed": plan.seed_for("disguise")}
        result = disguise(made.table, output=share / plan.table_name, overwrite=True, **options, **plan["disguise"])
        made.table, made.disguise = release_in(result).table, findings_in(result)
    written = render(made.table, share / plan.table_name)
    shared = {plan.table_name: written.content}
    if "harden" in plan:
        hardened = lessons(ground, draft.cells, draft.sources, draft.is_held).hardened(tightening, jobs)
        hardened.save(share / MODEL, overwrite=True)
        made.hardening = findings_in(hardened)

    reading = Reading(written.reading.encoding, written.reading.separator, written.reading.header)
    there = parse(written.content, share / plan.table_name, reading).names
    manifest = manifest_of(ground, dict(zip(made.table.names, there, strict=True)), reading, len(made.table))
    shared[NOTE] = note(manifest, "hide" in plan).encode()
    commit([Pending(share / name, content) for name, content in shared.items()], overwrite=True)
    sealed = seal("manifest", with_files(manifest, share))
    commit(
        [Pending(share / MANIFEST, sealed), *(owners_file(private / n, c) for n, c in owners.items())], overwrite=True
    )
    made.warnings = list(written.warnings)
    made.record = {
        "made": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "original": table_digest(ground.original),
        "erased": len(ground.original) - len(ground.rows),
        "ledger_dates": [batch.date for batch in ledger.batches] if ledger else [],
        "columns": made.table.names,
        "reader": EDITION,
        "features": ground.features if "target" in plan["table"] else [],
        "manifest": digest(sealed),
    }
    write_record(made, private)
    return made


def owners_file(path: Path, content: bytes) -> Pending:
    return Pending(path, content, private=True, replaces=True)


def write_record(made: Made, private: Path) -> None:
    content = seal("record", made.record | {"files": hashes_in(private, [RECORD])})
    commit([owners_file(private / RECORD, content)], overwrite=True)


def _with_bits(ground: Ground, draft: Draft) -> tuple[Table, Any]:
    asked, seed = ground.plan["obfuscate"], ground.plan.seed_for("obfuscate") % 2**31
    need_encoding(asked["method"], asked.get("bits"))
    encoder = fitted_encoder(ground.table, ground.encoded, asked["method"], asked.get("bits"), seed)
    bits = zip(map(str, encoder.get_feature_names_out()), encoder.transform(ground.table)[draft.sources].T, strict=True)
    parts: dict[str, Any] = {name: pl.Series(column, dtype=pl.Int64) for name, column in bits}
    if clash := [name for name in parts if name in draft.table.names]:
        raise InputError(f"The bits would repeat the name {listed(clash)}. Rename that column first.")
    return draft.table.rebuilt(dict.fromkeys(draft.table.names, Taken(np.arange(len(draft.table)))) | parts), encoder
