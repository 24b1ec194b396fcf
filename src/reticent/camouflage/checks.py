"""Test a release as it reads back, with the keys as they load from their files' bytes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.camouflage.analyses import (
    CENTROID,
    PARTNER,
    ROUTINE,
    Analysis,
    FeatureMatrix,
    ari,
    each_on_a_thread,
    rate_of_change,
    sample_of,
)
from reticent.camouflage.decoys import recovered
from reticent.camouflage.forms import exact_text
from reticent.camouflage.key_files import KeyFile
from reticent.camouflage.task import DisguiseTask, as_numbers
from reticent.camouflage.undoing import RecognisedRelease, original_rows, original_table, original_text, recognise
from reticent.core import InputError, percent
from reticent.core.arrays import Floats, Ints
from reticent.core.findings import Check, none_allowed
from reticent.core.parallel import by_column
from reticent.outcome.readback import Cells
from reticent.tables.table import Table

_COMPARED = 100_000  # rows
_ROUND_TRIP = "Both keys give back every cell's text, and the order of rows and columns."


@dataclass(frozen=True)
class PhaseClusters:
    """The numbers that a reader has after a phase, in the original's order, and the clusters that are found there."""

    matrix: FeatureMatrix
    labels: dict[Analysis, Ints]
    main: Analysis  # the one that the report shows


@dataclass(frozen=True)
class DisguiseEvaluation:
    checks: list[Check]
    perturbed: PhaseClusters
    released: PhaseClusters
    changed: dict[str, float]  # the share of each column's values that moved
    restored: Table


def verify(task: DisguiseTask, outer: KeyFile, inner: KeyFile, cells: Cells) -> list[Check]:
    found = evaluate(task, outer, inner, cells)
    return found.checks if isinstance(found, DisguiseEvaluation) else [found]


def evaluate(task: DisguiseTask, outer: KeyFile, inner: KeyFile, cells: Cells) -> DisguiseEvaluation | Check:
    """The failed check alone, if the keys don't even recognise the table."""
    try:
        release = recognise(cells.table, outer)
    except InputError:
        return none_allowed("restores", len(task.table) * len(task.table.names), _ROUND_TRIP)
    restored = original_table(release, inner, original_text(release, inner))
    wrong = sum(int((exact_text(restored, n) != exact_text(task.table, n)).sum()) for n in task.table.names)
    wrong += restored.names != task.table.names

    rows = original_rows(inner, len(task.table))
    if task.options.method == "shuffle":
        whole, real = _shuffled_values(task, release, rows)
        invalid = sum(_lost_values(task.values(name), values) for name, values in real.items())
        valid = "Each column has exactly the values that it had."
    else:
        real = {name: _floats(cells.table, release.real[name].name)[rows] for name in task.real}
        names = [there for name, there in zip(cells, cells.table.names, strict=True) if name not in task.passed]
        whole = FeatureMatrix.of((_floats(cells.table, name)[rows] for name in names), len(rows), len(names))
        invalid = sum(_invalid_values(task, name, values, release) for name, values in real.items())
        valid = "Values keep their column's range and decimals, and gaps stay gaps."
    moved = by_column(lambda name: _share_moved(task.values(name), real[name]), real, len(rows))
    changed = dict(zip(real, moved, strict=True))
    released = _phase(task, whole, ROUTINE)
    perturbed = _phase(task, FeatureMatrix.of(real.values(), len(rows), len(real)), PARTNER)
    checks = [
        *_clustering_checks(task, perturbed, released),
        none_allowed("values", invalid, valid),
        none_allowed("restores", wrong, _ROUND_TRIP),
    ]
    return DisguiseEvaluation(checks, perturbed, released, changed, restored)


def _shuffled_values(
    task: DisguiseTask, release: RecognisedRelease, rows: Ints
) -> tuple[FeatureMatrix, dict[str, Floats]]:
    """As released, and after the outer key. The cells are spelt as the original's were, so they need its reader."""
    found = {name: release.real[name] for name in task.real}
    names = [column.name for column in found.values()]
    table = as_numbers(release.table, names)
    seen = dict(zip(found, by_column(lambda name: table.column(name).values, names, len(rows)), strict=True))
    whole = FeatureMatrix.of((values.to_numpy()[rows] for values in seen.values()), len(rows), len(seen))
    return whole, {name: found[name].gather(values).to_numpy()[rows] for name, values in seen.items()}


def _lost_values(before: Floats, after: Floats) -> int:
    """A spreadsheet keeps 15 digits."""
    return int((~np.isclose(np.sort(before), np.sort(after), rtol=1e-14, atol=0, equal_nan=True)).sum())


def _floats(table: Table, name: str) -> Floats:
    text = table.text(name).str.replace(",", ".", literal=True)
    return np.asarray(text.cast(pl.Float64, strict=False).to_numpy(), float)


def _invalid_values(task: DisguiseTask, name: str, after: Floats, release: RecognisedRelease) -> int:
    """`recognise` has refused any value with too many decimals."""
    before, scale = task.values(name), release.real[name].scale
    low, high = np.nanmin(before), np.nanmax(before)
    # Values that differ only past the digits that are kept have no step between them.
    slack = step if scale and high / 2 - low / 2 < (step := 10.0**-scale.decimals) / 2.5 else 0
    return int(((after < low - slack) | (after > high + slack) | (np.isnan(after) != np.isnan(before))).sum())


def _share_moved(before: Floats, after: Floats) -> float:
    """A value that is still nearest to its old one, among the column's values, has not moved: rounding finds it."""
    values, rows = np.unique(before[~np.isnan(before)]), np.flatnonzero(~np.isnan(before))
    rows = rows[sample_of(len(rows), _COMPARED, 0)]
    return float(
        ((values[:-1] / 2 + values[1:] / 2).searchsorted(after[rows]) != values.searchsorted(before[rows])).mean()
    )


def _phase(task: DisguiseTask, matrix: FeatureMatrix, analyses: list[Analysis]) -> PhaseClusters:
    main = CENTROID if task.options.method == "single" else analyses[0]
    asked = list(dict.fromkeys([*analyses, main]))
    labels = each_on_a_thread(lambda one: task.labels(one, matrix), asked)
    each_on_a_thread(task.truth, asked)
    return PhaseClusters(matrix, dict(zip(asked, labels, strict=True)), main)


def _clustering_checks(task: DisguiseTask, perturbed: PhaseClusters, released: PhaseClusters) -> list[Check]:
    limits = task.options
    if limits.method != "single":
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
