"""What a recipient can check. The manifest gives the claims, and every figure is counted again from the files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reticent.core.errors import InputError
from reticent.core.findings import Check
from reticent.core.words import joined, listed
from reticent.people.measures.exposure import Exposure, combine, text_codes
from reticent.people.measures.sensitive import Spread, asked_models
from reticent.people.privacy.distinct import Distinct
from reticent.tables.files import read_table
from reticent.tables.ids import normal_ids
from reticent.tables.table import Table
from reticent.workflows.handover.ground import DEMANDS
from reticent.workflows.handover.manifest import MANIFEST
from reticent.workflows.handover.sealed import unseal


@dataclass
class Shared:
    manifest: dict[str, Any]
    table: Table | None = None
    checks: list[Check] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def check_share(folder: Path) -> Shared:
    manifest, differing = unseal("manifest", folder / MANIFEST)
    found = Shared(manifest, figures={"differing": differing, "rows": None, "k": None, "k_in_rows": None})
    found.checks.append(Check("files", 0, len(differing), not differing, "The shared files are those of the manifest"))
    if manifest:
        try:
            _count(found, folder)
        except (InputError, KeyError, TypeError, ValueError) as error:
            found.table = None
            found.checks.append(Check("table", 0, None, False, "The table reads, with the columns of the manifest"))
            found.warnings.append(str(error) if isinstance(error, InputError) else f"{MANIFEST} is damaged.")
    return found


def _count(found: Shared, folder: Path) -> None:
    manifest = found.manifest
    path = folder / Path(manifest["table"]).name
    found.table = table = read_table(path, manifest["reading"], manifest.get("reader", 1))
    if table.names != (told := [column["name"] for column in manifest["columns"]]):
        raise InputError(f"{table.origin.name} has the columns {listed(table.names)}, and not {listed(told)}.")
    rows, promised = manifest["rows"], manifest["promises"]
    found.checks.append(Check("rows", rows, len(table), len(table) == rows, f"The table has its {rows:,} rows"))
    found.figures["rows"] = len(table)
    quasi, sensitive = ([c["name"] for c in manifest["columns"] if c["role"] == r] for r in ("quasi", "sensitive"))
    if "k" not in promised:
        return
    owners = text_codes(normal_ids(table.text(manifest["person"]))) if manifest["person"] else None
    is_countable = manifest["counts"] == "rows" or owners is not None
    exposure, k = Exposure(combine([text_codes(table.text(name)) for name in quasi]), owners), promised["k"]
    promise = (
        f"Every combination of quasi-identifiers is shared by {k} {'rows' if owners is None else 'people'} or more"
    )
    found.checks.append(Check("k", k, exposure.k, exposure.k >= k, promise))
    models = asked_models({name: promised.get(name) for name in DEMANDS}, bool(sensitive))
    if not is_countable:
        unchecked = ["k in people", *(model.label for model in models if not isinstance(model, Distinct))]
        found.warnings.append(
            f"The table does not show whose row is whose, so only its owner can check {joined(unchecked)}."
        )
        models = [model for model in models if isinstance(model, Distinct)]
    spreads = [Spread(column, column.codes, exposure.groups, owners) for column in map(table.column, sensitive)]
    found.checks += [check for spread in spreads for check in spread.checks(models)]
    found.figures |= {"k": exposure.k if is_countable else None, "k_in_rows": int(exposure.rows.min())}
    found.figures |= {"sensitive": [spread.figures(models) for spread in spreads]}
