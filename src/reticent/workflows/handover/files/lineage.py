"""Which release follows which: finding the earlier ones, and refusing a second follower of one.

A record names the release before it by the hash of its manifest. Two releases that follow the same one could be
compared, so a register beside the plan names the latest of each series, and the folders nearby are searched too.
"""

import json
import os
import secrets
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from reticent.core import InputError, Message, Pending, commit, read_bytes
from reticent.plans.earlier import EarlierRelease
from reticent.plans.plan import Plan
from reticent.workflows.handover.files.manifest import MANIFEST, read_shared
from reticent.workflows.handover.files.record import PLAN, RECORD
from reticent.workflows.handover.files.sealed import FORMAT, file_digest, unseal

_KIND = "reticent-register"


def open_earlier(folder: Path) -> tuple[EarlierRelease, dict[str, Any]]:
    """With its record."""
    if not (folder / "private" / RECORD).is_file():
        raise InputError("earlier_is_no_release", folder=folder)
    (manifest, shared), (record, private) = (
        unseal("manifest", folder / "share" / MANIFEST),
        unseal("record", folder / "private" / RECORD),
    )
    if shared or private or record["manifest"] != file_digest(folder / "share" / MANIFEST):
        raise InputError("earlier_was_edited", folder=folder, files=[*shared, *private] or [MANIFEST])
    if "lineage" not in record:
        raise InputError("earlier_has_no_series", folder=folder)
    table = read_shared(folder / "share", manifest, manifest["reader"])
    return EarlierRelease(folder, manifest, table, record["columns"]), record


def lineage_after(record: dict[str, Any] | None, earlier: Path | None, output: Path) -> dict[str, Any]:
    """The entry for the record of a release that follows the one with that `record`, or starts a series."""
    if record is None or earlier is None:
        return {"id": secrets.token_hex(8), "number": 1}
    place = Path(os.path.relpath(earlier.resolve(), output.resolve())).as_posix()
    return {
        "id": record["lineage"]["id"],
        "number": record["lineage"]["number"] + 1,
        "after": record["manifest"],
        "folder": place,
    }


def earlier_releases(folder: Path, record: dict[str, Any]) -> tuple[list[EarlierRelease], list[Message], int]:
    """As many as can be found, the oldest first. Also gives the warnings, and 1 if one of them was edited."""
    found: list[EarlierRelease] = []
    while wanted := record.get("lineage", {}).get("after"):
        places = [folder / record["lineage"]["folder"], *(each for each, _ in _records_beside(folder))]
        if not (match := next((each for each in places if _record_in(each).get("manifest") == wanted), None)):
            return found, [Message("earlier_not_found", number=record["lineage"]["number"] - 1)], 0
        try:
            release, record = open_earlier(folder := Path(os.path.realpath(match)))
        except InputError as error:
            return found, [error.message], 1
        found.insert(0, release)
    return found, [], 0


def _record_in(folder: Path) -> dict[str, Any]:
    """Unchecked, and empty where there is none."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / "private" / RECORD).read_bytes()))
    return {}


def _records_beside(*folders: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    for parent in dict.fromkeys(folder.resolve().parent for folder in folders):
        with suppress(OSError):
            near = sorted(path for path in parent.iterdir() if not path.name.startswith("."))
            yield from ((path, record) for path in near if (record := _record_in(path)))


def _register_of(plan: Plan) -> Path | None:
    """A plan as it was run lies in a private folder, to which no file may be added."""
    return None if plan.path.with_name(RECORD).exists() else plan.path.with_suffix(".series.json")


def _registered(plan: Plan) -> dict[str, Any]:
    if not (path := _register_of(plan)) or not path.exists():
        return {}
    try:
        stored = json.loads(read_bytes(path))
        if stored["format"] > FORMAT:
            raise InputError("newer_format", path=path, kind="register", version=stored["format"])
        return {id: {"number": int(each["number"]), "folder": each["folder"]} for id, each in stored["latest"].items()}
    except (KeyError, TypeError, AttributeError, json.JSONDecodeError, UnicodeDecodeError):
        raise InputError("damaged_register", path=path) from None


def need_latest(plan: Plan, earlier: Path, record: dict[str, Any], output: Path) -> None:
    own = record["lineage"]
    for folder, other in _records_beside(earlier, output, plan.path):
        theirs = other.get("lineage", {})
        if theirs.get("id") == own["id"] and theirs["number"] > own["number"]:
            raise InputError("earlier_is_not_latest", folder=earlier, later=folder, register=_register_of(plan) or "")
    if (latest := _registered(plan).get(own["id"])) and latest["number"] > own["number"]:
        raise InputError("earlier_is_not_latest", folder=earlier, later=latest["folder"], register=_register_of(plan))


def register(plan: Plan, lineage: dict[str, Any], output: Path) -> list[Message]:
    """Gives a warning if it can't be written."""
    if not (path := _register_of(plan)):
        return []
    latest = _registered(plan) | {lineage["id"]: {"number": lineage["number"], "folder": output.name}}
    content = json.dumps({"format": FORMAT, "kind": _KIND, "latest": latest}, indent=2) + "\n"
    try:
        commit([Pending(path, content.encode())], overwrite=True)
    except InputError as error:
        return [Message("register_not_written", cause=error.message)]
    return []


def rerun_warnings(plan: Plan, output: Path, is_series: bool) -> list[Message]:
    """Of the earlier releases that seem to be of the same people: they have this plan's columns."""
    found = [each["folder"] for each in _registered(plan).values()]
    for folder, _ in _records_beside(output, plan.path):
        with suppress(OSError, ValueError, KeyError):
            if tomllib.loads((folder / "private" / PLAN).read_text("utf-8"))["columns"].keys() == plan.columns.keys():
                found.append(folder.name)
    advice = Message("continue_the_series" if is_series else "start_a_series")
    return [Message("earlier_release_exists", folders=list(dict.fromkeys(found)), advice=advice)] if found else []
