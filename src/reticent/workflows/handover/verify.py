"""The verb `verify`."""

import os
from pathlib import Path
from typing import Any

from reticent.core import progress
from reticent.core.errors import InputError, need_whole
from reticent.core.files import PathLike, as_path
from reticent.core.findings import Findings
from reticent.core.folders import recover
from reticent.core.words import listed
from reticent.outcome.delivery import destination
from reticent.outcome.result import Result
from reticent.workflows.handover.manifest import MANIFEST
from reticent.workflows.handover.share_checks import check_share

_HASHES = "Hashes catch accidents, not a forger who rewrites the manifest."


def verify(
    folder: PathLike,
    *,
    table: Any = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
    id: str | None = None,
    report: PathLike | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    quiet: bool = False,
) -> Result:
    """Check a release again. The result is not `ok` if a promise fails or a file was edited.

    Args:
        folder: A release's `share` folder, for what its recipient can check; or the whole release, for everything.
        table: The original, as a path or a frame, if it is no longer where the plan says.
        ledger: A ledger to check the release against, in place of the plan's.
        key: That ledger's key.
        id: The column with that ledger's ids. The default is the one that they came from.
        report: The HTML report to write.
        jobs: The threads to use. The default is one a core.
        overwrite: Whether `report` may replace an existing file.
        quiet: Print nothing on standard error.

    Raises:
        InputError: The folder is no release, or the original or the ledger can't be opened.
    """
    path = as_path("The folder", folder)
    if not os.path.lexists(path):  # a release that was being replaced when its run was killed
        recover((path.parent if path.name == "share" else path).parent)
    if jobs is not None:
        need_whole("--jobs", jobs, 1)
    if (ledger is None) != (key is None) or (id is not None and ledger is None):
        raise InputError("--ledger and --key go together, and --id with them.")
    where, is_whole = destination(None, report, overwrite, [table, ledger, key]), (path / "private").is_dir()
    share = path / "share" if (path / "share").is_dir() else path
    if where.report and any(
        where.report.resolve().is_relative_to(part.resolve()) for part in (share, path / "private")
    ):
        raise InputError(
            f"--report {where.report} would add a file to the release, which then fails. Put it elsewhere."
        )
    if not (share / MANIFEST).is_file() and not (share.is_dir() and share.name == "share"):
        raise InputError(f"{share} has no {MANIFEST}. Name the folder of a release, or its share folder.")
    if not is_whole and (table is not None or ledger is not None):
        raise InputError(f"{path} has no private folder, and --table and --ledger need the whole release.")
    with progress.quiet_if(quiet):
        if is_whole:
            from reticent.workflows.handover.inspection import inspect_whole  # a recipient needs no learners

            erasure = {}
            if ledger is not None:
                erasure = {"ledger": as_path("--ledger", ledger), "key": as_path("--key", key), "id": id}
            found = inspect_whole(path, table, erasure, jobs)
            shared, checks, warnings = found.shared, found.checks, found.warnings
        else:
            shared = check_share(share)
            checks, warnings = shared.checks, shared.warnings
            warnings += [f"{path} has no private folder, so only its share folder was checked."] * (share != path)
        findings = Findings("verify", "Verification", path.name, "", checks=checks, warnings=warnings, limits=[_HASHES])
        findings.figures = shared.figures | {"scope": "all" if is_whole else "share"}
        _conclude(findings, path, is_whole, bool(shared.manifest.get("model")))
        where.write(findings)
    return Result(findings, where.inputs)


def _conclude(findings: Findings, path: Path, is_whole: bool, has_model: bool) -> None:
    failed, count = sum(not check.passed for check in findings.checks), len(findings.checks)
    findings.checking = "Each figure was counted again from the files. None was taken from the manifest."
    findings.tone = "bad" if failed else "good"
    findings.verdict = (
        f"{failed} of {count} checks of {path} failed." if failed else f"All {count} checks of {path} pass."
    )
    if differing := findings.figures["differing"]:
        findings.details.append(f"Edited, added or missing: {listed(differing)}.")
    if not is_whole:
        leak = ", the model's leak," * has_model
        findings.details.append(
            f"Whether the cells are true{leak} and whether erased people are left out can be checked only with the "
            "original and the private folder."
        )
