"""What only the owner can check, from the final files, the original and the plan as run."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from reticent.camouflage import checks as camouflage
from reticent.camouflage.key_files import LAYERS, open_key_file
from reticent.camouflage.patches import plain
from reticent.camouflage.task import define_task, settings_for
from reticent.camouflage.undoing import original_rows, original_table, original_text, recognise
from reticent.core import progress
from reticent.core.findings import Check, Findings
from reticent.core.keys import open_key
from reticent.core.randomness import generator
from reticent.hiding.checks import Standing, hiding_checks
from reticent.learners.model_files import load_model
from reticent.learners.splits import Ints
from reticent.membership.encoder_files import load_encoder
from reticent.outcome.readback import Cells
from reticent.people.checks.release import groups_in, verify
from reticent.people.measures.exposure import Exposure
from reticent.people.measures.sensitive import Spread
from reticent.people.task import Task
from reticent.tables.table import Table
from reticent.tables.tokens import tokens
from reticent.workflows.handover.ground import Ground
from reticent.workflows.handover.manifest import MODEL
from reticent.workflows.handover.models import lessons
from reticent.workflows.handover.recipient import Texts, decodings, rules_left
from reticent.workflows.handover.record import DISGUISE_KEYS, ENCODER, Trail


@dataclass
class Owned:
    checks: list[Check] = field(default_factory=list)
    standings: list[Standing] = field(default_factory=list)
    by_model: list[float] = field(default_factory=list)  # the share of each secret that the model predicts
    audit: Findings | None = None
    figures: dict[str, Any] = field(default_factory=dict)  # those that only the owner can count in people


def check_owned(ground: Ground, trail: Trail, shared: Table, names: list[str], folder: Path, jobs: int | None) -> Owned:
    """`names` are ours for the shared table's columns, which a format may have changed."""
    plan, found = ground.plan, Owned()
    edited, sources = ground.edited(trail.changes), ground.rows.searchsorted(trail.originals)
    progress.current().step("Checking the release against the original")
    if "disguise" in plan:
        found.checks, shared, perturbed = _undisguised(ground, shared, folder / "private" / DISGUISE_KEYS)
        names = shared.names
    texts = {name: shared.text(there) for name, there in zip(names, shared.names, strict=True)}
    if "obfuscate" in plan:
        encoder = load_encoder(folder / "private" / ENCODER)
        bits = np.column_stack([texts.pop(str(name)).to_numpy() for name in encoder.get_feature_names_out()])
        wrong = int((bits != encoder.transform(edited)[sources].astype(str)).sum())
        found.checks.append(Check("bits", 0, wrong, not wrong, "The saved encoder gives these very bits"))
    cells = _on_people(found, ground, edited, sources, Cells(texts, shared))
    if "hide" in plan:
        progress.current().step("Learning from the release as its recipient would")
        views: list[Texts] = [cells, *([{**cells, **perturbed}] if "disguise" in plan else [])]
        found.standings = rules_left(ground, [one for view in views for one in decodings(ground, view, "check")])
        found.checks += [replace(c, name=f"hide:{c.name}") for c in hiding_checks(ground.hiding.goal, found.standings)]
        if frozen := ground.table.find_all("--freeze", plan["hide"].get("freeze")):
            edits = sum(change[1] in frozen for change in trail.changes)
            found.checks.append(Check("hide:frozen", 0, edits, not edits, "No cell of a frozen column has changed"))
    if "harden" in plan:
        taught = lessons(ground, cells, sources, trail.is_held)
        checks, found.audit, found.by_model = taught.checks(load_model(folder / "share" / MODEL), jobs)
        found.checks += checks
    return found


def _on_people(found: Owned, ground: Ground, edited: Table, sources: Ints, seen: Cells) -> Cells:
    """Also gives the cells in our spelling."""
    plan = ground.plan
    task = ground.task(edited) if "anonymize" in plan else None
    expected, wanted = (
        task.table if task else edited,
        plan.having("pseudonymize", "quasi", "sensitive", "other", "keep"),
    )
    marks = ["", "?", *(gap for known in seen.table.declared.values() for gap in known.gaps)]
    cells = Cells({}, seen.table)
    for name, text in seen.items():
        cells[name] = _respelt(text, expected, name, sources, plan.columns.get(name), text.is_in(marks))
    wrong = len(set(cells) ^ (set(wanted) - set(ground.encoded)))
    for name in plan.having("pseudonymize"):
        wrong += int(
            (cells[name] != tokens(edited.column(name), open_key(plan["tokens"]["key"])).gather(sources)).sum()
        )
    found.checks.append(Check("identifiers", 0, wrong, not wrong, "Dropped columns are gone, and tokens are the key's"))
    if task:
        checks = [check for check in verify(task, sources, cells) if check.name not in ("identifiers", "rows")]
        if task.owners is not None:
            found.figures = _in_people(task, sources, cells)
    else:
        passed = [name for name in plan.having("other", "keep") if name not in ground.encoded]
        changed = sum(int((cells[name] != edited.text(name).gather(sources)).sum()) for name in passed)
        checks = [Check("other_columns", 0, changed, not changed, "No cell of the other columns has changed")]
    listed = ", apart from the listed changes" * ("hide" in plan)
    found.checks += [
        replace(c, promise=c.promise + listed * (c.name in ("other_columns", "true_values"))) for c in checks
    ]
    return cells


def _in_people(task: Task, sources: Ints, cells: Cells) -> dict[str, Any]:
    assert task.owners is not None
    groups, owners = groups_in(task, cells), task.owners[sources]
    columns = map(task.table.column, task.roles.sensitive)
    spreads = [Spread(column, column.codes_of(cells[column.name]), groups, owners) for column in columns]
    return {"k": Exposure(groups, owners).k, "sensitive": [spread.figures(task.models) for spread in spreads]}


def _respelt(
    text: pl.Series, expected: Table, name: str, sources: Ints, role: str | None, is_gap: pl.Series
) -> pl.Series:
    """A format may write 1.5 for 1.50, guard a formula, or have its own missing codes.

    Equal cells of a quasi-identifier stay equal.
    """
    if role in ("sensitive", "other", "keep"):
        own = expected.text(name).gather(sources)
        is_missing_code = own.is_in(expected.column(name).declared.gaps)
        return own.zip_with((plain(own) == plain(text)) | (is_missing_code & is_gap), text)
    if role != "quasi":
        return text
    known = expected.column(name).lexicon.sort("rows", "text")["text"]
    ours = dict(zip(plain(known), known, strict=True))
    odd = text.filter(~text.is_in(known.implode())).unique()
    return text.replace(
        {cell: ours.get(bare, cell.removeprefix("'")) for cell, bare in zip(odd, plain(odd), strict=True)}
    )


def _undisguised(ground: Ground, shared: Table, keys: Path) -> tuple[list[Check], Table, Texts]:
    """The disguise's checks, the table beneath it, and the perturbed columns as the outer key gives them."""
    outer, inner = (open_key_file(keys / f"{layer}.key") for layer in LAYERS)
    release, asked = recognise(shared, outer), dict(ground.plan["disguise"])
    beneath = original_table(release, inner, original_text(release, inner))
    beneath = replace(beneath, reading=replace(ground.table.reading, kinds={}))
    columns, clusters = asked.pop("columns"), asked.pop("clusters")
    others, seed = [name for name in beneath.names if name not in columns], ground.plan.seed_for("disguise")
    settings = settings_for("decoys", clusters, asked)
    task = define_task(beneath, columns, None, others, None, clusters, settings, int(generator(seed).integers(2**30)))
    ours = {found.name: name for name, found in release.real.items() if name in others}
    with threadpool_limits(1):
        checks = camouflage.verify(
            task, outer, inner, Cells({ours.get(n, n): shared.text(n) for n in shared.names}, shared)
        )
    rows = original_rows(inner, len(shared))
    perturbed = {name: shared.text(release.real[name].name).gather(rows) for name in columns}
    return [replace(c, name=f"disguise:{c.name}") for c in checks if c.name != "restores"], beneath, perturbed
