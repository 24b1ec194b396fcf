"""From a finished draft to the files of a release."""

from datetime import UTC, datetime

from reticent.core import Message, Pending, commit
from reticent.plans.protection import Stage
from reticent.plans.records import Draft
from reticent.tables.changes import changes_file
from reticent.tables.files import parse, render
from reticent.tables.options import EDITION, Reading
from reticent.workflows.handover.codebook.datapackage import datapackage
from reticent.workflows.handover.codebook.page import codebook_page
from reticent.workflows.handover.codebook.variables import codebook_of
from reticent.workflows.handover.files.manifest import (
    CODEBOOK,
    DATA_PACKAGE,
    MANIFEST,
    NOTE,
    manifest_of,
    note,
    notes_on_cells,
)
from reticent.workflows.handover.files.plan_file import as_toml
from reticent.workflows.handover.files.record import (
    CHANGES,
    PLAN,
    ROWS,
    owners_file,
    rows_file,
    table_digest,
    write_record,
)
from reticent.workflows.handover.files.sealed import digest, hashes_in, seal
from reticent.workflows.handover.protections import Protections

_PLAN_HEAD = "# The plan as it was run. It holds secrets: keep it out of git.\n"


def write_files(protections: Protections, draft: Draft) -> list[Message]:
    """Gives the warnings on what the table's format changed."""
    context, plan = protections.context, protections.context.plan
    share, private = context.folder / "share", context.folder / "private"
    written = render(draft.table, share / plan.table_name)
    reading = Reading(written.reading.encoding, written.reading.separator, written.reading.header)
    seen = parse(written.content, share / plan.table_name, reading)
    names = dict(zip(draft.table.names, seen.names, strict=True))
    parts = protections.each(lambda protection: protection.manifest(names))
    manifest = manifest_of(plan, parts, names, reading, len(draft.table))
    is_edited = bool(protections.at(Stage.EDIT))
    manifest["altered"] |= is_edited
    book, notes = codebook_of(manifest, draft.table, seen), notes_on_cells(manifest, parts, is_edited)
    shared = {
        plan.table_name: written.content,
        NOTE: note(manifest, parts, is_edited).encode(),
        CODEBOOK: codebook_page(book, notes),
        DATA_PACKAGE: datapackage(book, "\n\n".join(notes)),
    }
    commit([Pending(share / name, content) for name, content in shared.items()], overwrite=True)
    sealed = seal("manifest", manifest | {"files": hashes_in(share, [MANIFEST])})
    owners = draft.private_files | {
        PLAN: (_PLAN_HEAD + as_toml(plan, private, context.folder)).encode(),
        ROWS: rows_file(context.rows[draft.sources], context.is_held[draft.sources]),
        CHANGES: changes_file(draft.changes),
    }
    owners_files = [owners_file(private / name, content) for name, content in owners.items()]
    commit([Pending(share / MANIFEST, sealed), *owners_files], overwrite=True)
    draft.record = {
        "made": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "original": table_digest(context.original),
        "erased": len(context.original) - len(context.rows),
        "ledger_dates": [],
        "columns": draft.table.names,
        "reader": EDITION,
        "features": context.features if context.target else [],
        "manifest": digest(sealed),
    } | context.record
    write_record(draft.record, private)
    return list(written.warnings)
