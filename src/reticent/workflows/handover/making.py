"""Make a release in a folder: the steps, the files, the check, and again where the check fails."""

import secrets
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from reticent.core import progress
from reticent.core.errors import InputError, need_share
from reticent.core.files import Pending, commit
from reticent.core.findings import Findings
from reticent.core.jit import announcing_compiles
from reticent.core.keys import open_key
from reticent.erasure.ledger import Ledger, open_ledger
from reticent.hiding.secret import MOST_PREDICTED
from reticent.learners.model_files import skops
from reticent.outcome.delivery import need_promises_kept, report_page
from reticent.tables.files import need_writable, read_table
from reticent.tables.table import Table
from reticent.workflows.handover.accuracy import accuracy_of
from reticent.workflows.handover.erased import erased_in
from reticent.workflows.handover.ground import Ground
from reticent.workflows.handover.inspection import inspect_whole
from reticent.workflows.handover.plan import Plan, without_flags
from reticent.workflows.handover.record import REPORT, TOKEN_KEY
from reticent.workflows.handover.sense import fitted
from reticent.workflows.handover.steps import Steps
from reticent.workflows.handover.story import Story
from reticent.workflows.handover.writing import Made, owners_file, write_files, write_record

_ATTEMPTS = 3
_TIGHTER = 0.8  # of the limit on the leak, after a final audit that fails


@dataclass(frozen=True)
class Finished:
    findings: Findings
    made: Made
    new_keys: list[Pending]  # to write before the folder appears

    def write_report(self, folder: Path) -> None:
        progress.current().step("Drawing the report")
        commit([owners_file(folder / "private" / REPORT, report_page(self.findings).encode())], overwrite=True)
        write_record(self.made, folder / "private")


def make(plan: Plan, table: Any, folder: Path, jobs: int | None) -> Finished:
    """Into an empty folder. It has passed every check, and lacks only its report."""
    try:
        need_writable(Path(plan.table_name))
    except InputError as error:
        raise InputError(f"release_as in [table]: {error}") from None
    if "harden" in plan:
        skops()
        need_share("--max-leak", plan["harden"]["max_leak"])
    if table is None and "path" not in plan["table"]:
        raise InputError("[table] has no path. Add one, or name the table in --table.")
    original = read_table(plan["table"]["path"] if table is None else table, plan.reading)
    plan = fitted(replace(plan, seed=secrets.randbits(63) if plan.seed is None else plan.seed), original)
    plan, is_linked = plan.changed("table", path=original.origin.path), "tokens" in plan
    (folder / "private").mkdir(0o700)
    plan, new_keys = _with_token_key(plan, folder / "private" / TOKEN_KEY)
    ledger, rows = _erasing(plan, original)
    steps, suspects, tightening = Steps(Ground(plan, original, rows), jobs), [], 1.0  # type: ignore[var-annotated]
    with announcing_compiles():
        steps.need_workable()
        steps.hide()
        for _ in range(_ATTEMPTS):
            draft = steps.settled(suspects)
            made = write_files(steps.ground, draft, ledger, folder, tightening, jobs)
            found = inspect_whole(folder, original, {}, jobs)
            failed = {check.name for check in found.checks if not check.passed}
            if not failed or not found.owned or not all(name.startswith(("hide:", "model:")) for name in failed):
                break
            tightening *= _TIGHTER if "model:leak" in failed else 1
            shares = found.owned.by_model or [0.0] * len(found.owned.standings)
            suspects = [
                standing.secret
                for standing, share in zip(found.owned.standings, shares, strict=True)
                if share > MOST_PREDICTED or steps.fails(standing, 1.0)
            ]
    accuracy = None if failed else accuracy_of(steps.ground, draft, made.encoder)
    findings = Story(steps, draft, made, found, accuracy, is_linked).findings()
    findings.warnings = list(map(without_flags, findings.warnings))
    findings.details = list(map(without_flags, findings.details))
    findings.warnings += [f"{file.path} is a new key. Back it up: later releases link by it." for file in new_keys]
    need_promises_kept(findings)
    return Finished(findings, made, new_keys)


def _with_token_key(plan: Plan, own: Path) -> tuple[Plan, list[Pending]]:
    """The release keeps a copy of its key, fresh unless the plan names one, and the plan as run points to that."""
    if not plan.having("pseudonymize"):
        return plan, []
    key = open_key(plan["tokens"].get("key", own))
    commit([replace(key, path=own).as_file()], overwrite=False)
    return plan.changed("tokens", key=own), [key.as_file()] if key.is_new and key.path != own else []


def _erasing(plan: Plan, original: Table) -> tuple[Ledger | None, Any]:
    if "erase" not in plan:
        return None, np.arange(len(original))
    ledger = open_ledger(plan["erase"]["ledger"], plan["erase"]["key"], may_be_new=False)
    found = erased_in(original, plan["erase"], plan["table"].get("person"), ledger)
    if found.renamed.any():
        raise InputError(found.why_renamed)
    if found.rows.all():
        raise InputError("Everyone in the table is in the ledger, so there is nothing to release.")
    return ledger, np.flatnonzero(~found.rows)
