"""Test a release as it reads back, with the keys as they load from their files' bytes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.camouflage.analyses import CENTROID, PARTNER, ROUTINE, Analysis, Cloud, ari, cloud_of, rate_of_change
from reticent.camouflage.decoys import recovered
from reticent.camouflage.forms import exact_text
from reticent.camouflage.key_files import KeyFile
from reticent.camouflage.steps import Floats, Ints
from reticent.camouflage.task import Decoys, Task
from reticent.camouflage.undoing import Recognised, original_rows, original_table, original_text, recognise
from reticent.core.errors import InputError
from reticent.core.findings import Check
from reticent.core.words import percent
from reticent.outcome.readback import Cells
from reticent.tables.table import Table

_ROUND_TRIP = "Both keys give back every cell's text, and the order of rows and columns."


@dataclass(frozen=True)
class Phase:
    """The numbers that a reader has after a phase, in the original's order, and the clusters that are found there."""

    cloud: Cloud
    labels: dict[Analysis, Ints]


@dataclass(frozen=True)
class Inspection:
    checks: list[Check]
    perturbed: Phase
    released: Phase
    changed: dict[str, float]  # the share of each column's values that moved
    restored: Table


def verify(task: Task, outer: KeyFile, inner: KeyFile, cells: Cells) -> list[Check]:
    found = inspect(task, outer, inner, cells)
    return found.checks if isinstance(found, Inspection) else [found]


def inspect(task: Task, outer: KeyFile, inner: KeyFile, cells: Cells) -> Inspection | Check:
    """The failed check alone, if the keys don't even recognise the table."""
    try:
        release = recognise(cells.table, outer)
    except InputError:
        return Check("restores", 0, len(task.table) * len(task.table.names), False, _ROUND_TRIP)
    restored = original_table(release, inner, original_text(release, inner))
    wrong = sum(int((exact_text(restored, n) != exact_text(task.table, n)).sum()) for n in task.table.names)
    wrong += restored.names != task.table.names

    rows = original_rows(inner, len(task.table))
    real = {name: _floats(cells.table, release.real[name].name)[rows] for name in task.real}
    strays = sum(_strays(task, name, values, release) for name, values in real.items())
    changed = {name: _share_moved(task.values(name), values) for name, values in real.items()}
    names = [there for name, there in zip(cells, cells.table.names, strict=True) if name not in task.passed]
    released = _phase(task, cloud_of((_floats(cells.table, name)[rows] for name in names), len(rows), len(names)), True)
    perturbed = _phase(task, cloud_of(real.values(), len(rows), len(real)), False)
    checks = [
        *_clustering_checks(task, perturbed, released),
        Check("values", 0, strays, not strays, "Values keep their column's range and decimals, and gaps stay gaps."),
        Check("restores", 0, wrong, not wrong, _ROUND_TRIP),
    ]
    return Inspection(checks, perturbed, released, changed, restored)


def _floats(table: Table, name: str) -> Floats:
    text = table.text(name).str.replace(",", ".", literal=True)
    return np.asarray(text.cast(pl.Float64, strict=False).to_numpy(), float)


def _strays(task: Task, name: str, after: Floats, release: Recognised) -> int:
    """`recognise` has refused any value with too many decimals."""
    before, scale = task.values(name), release.real[name].scale
    low, high = np.nanmin(before), np.nanmax(before)
    # Values that differ only past the digits that are kept have no step between them.
    slack = step if scale and high / 2 - low / 2 < (step := 10.0**-scale.decimals) / 2.5 else 0
    return int(((after < low - slack) | (after > high + slack) | (np.isnan(after) != np.isnan(before))).sum())


def _share_moved(before: Floats, after: Floats) -> float:
    """A value that is still nearest to its old one, among the column's values, has not moved: rounding finds it."""
    known = ~np.isnan(before)
    values, own = np.unique(before[known], return_inverse=True)
    return float(((values[:-1] / 2 + values[1:] / 2).searchsorted(after[known]) != own).mean())


def _phase(task: Task, cloud: Cloud, is_release: bool) -> Phase:
    analyses = (ROUTINE if is_release else PARTNER) + [CENTROID] * (not isinstance(task.settings, Decoys))
    return Phase(cloud, {analysis: task.labels(analysis, cloud) for analysis in analyses})


def _clustering_checks(task: Task, perturbed: Phase, released: Phase) -> list[Check]:
    limits = task.settings
    if isinstance(limits, Decoys):
        most = max(recovered(task, analysis, released.labels[analysis]) for analysis in ROUTINE)
        least = min(ari(task.truth(analysis), perturbed.labels[analysis]) for analysis in PARTNER)
        misled = f"Six routine forms of k-means and Ward recover at most {limits.max_ari:g} of the clusters (ARI)."
        kept = f"After the outer key, k-means recovers at least {limits.min_ari:g} of the clusters (ARI)."
        return [
            Check("ari_released", limits.max_ari, most, most <= limits.max_ari, misled),
            Check("ari_outer", limits.min_ari, least, least >= limits.min_ari, kept),
        ]
    first, second = (rate_of_change(task.truth(CENTROID), phase.labels[CENTROID]) for phase in (perturbed, released))
    misled = f"In the release, over {percent(limits.tr2)} of rows change their cluster (RC'', by centroid linkage)."
    kept = f"After the outer key, under {percent(limits.tr1)} of rows change their cluster (RC')."
    return [
        Check("rc_released", limits.tr2, second, second > limits.tr2, misled),
        Check("rc_outer", limits.tr1, first, first < limits.tr1, kept),
    ]
