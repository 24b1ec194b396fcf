"""What `disguise` tells its user."""

from functools import partial
from typing import Any

import numpy as np

from reticent.camouflage.analyses import (
    CENTROID,
    K_MEANS,
    PARTNER,
    ROUTINE,
    Analysis,
    ari,
    matched,
    overlap,
    rate_of_change,
)
from reticent.camouflage.checks import Inspection, Phase
from reticent.camouflage.decoys import recovered
from reticent.camouflage.leaks import MOST_BLOCKS, determined, share_linked, telling_columns
from reticent.camouflage.pictures import overlap_grid, scatter
from reticent.camouflage.task import Decoys, Task
from reticent.core.findings import Check, Findings, Grid, Section, Tile
from reticent.core.words import counted, listed, percent, quoted
from reticent.tables.account import how_it_was_read, reading_warnings

_TELLING, _GIANT, _UNSTEADY, _FEW_MOVED, _WEAK = 0.3, 0.9, 0.8, 0.5, 0.01
_RESTARTS = 6
_LIMITS = [
    "This misleads a routine analysis. It is neither encryption nor anonymity: the real columns are in the release, "
    "close to their true values.",
    "An analyst who suspects decoys can look for the real columns by their correlations, "
    "names, units or known values, and then finds the true clusters.",
    "Whoever knows a person's values can find their row. Only anonymize protects against that.",
    "Other methods and numbers of clusters were not checked. Two releases of one table give the real columns away.",
    "A lost inner key can't be made again. Keep the original, or a backup of both keys.",
]
_DETERMINED = {
    "more_clusters": "Asking for three times the clusters, and merging them in the best way",
    "two_blocks": "Splitting the columns into two correlated blocks, and taking the better",
    "more_blocks": f"Splitting them into up to {MOST_BLOCKS} blocks, and taking the best",
    "least_correlated": "Keeping only the least correlated columns, as many as are real",
}


def failed(task: Task, check: Check) -> Findings:
    return Findings("disguise", "Disguised table", task.table.origin.name, "", "bad", checks=[check])


def describe(task: Task, found: Inspection, made: dict[str, Any]) -> Findings:
    """`made` has the figures that only the making knows: the strength, the decoys, q and whether the bytes return."""
    is_default = isinstance(task.settings, Decoys)
    main = K_MEANS if is_default else CENTROID
    truth, telling = task.truth(main), telling_columns(task)
    figures = {
        "rows": len(task.table),
        "method": "decoys" if is_default else "single",
        "clusters": task.clusters,
        "sizes": np.bincount(truth).tolist(),
        **made,
        "changed": float(np.mean(list(found.changed.values()))),
        "outer": _agreement(task, found.perturbed, _partners(main)),
        "released": _agreement(task, found.released, main),
        "linked": share_linked(task, found.perturbed.cloud),
        "determined": determined(task, found.released.cloud),
        "disguised": list(task.real),
        "unprotected": task.passed,
        "telling": [name for name, score in telling.items() if score >= _TELLING],
    }
    routine = max(entry["ari"] for entry in figures["released"]["analyses"] if entry["method"] != "centroid")
    grids = [Section("Overlap of the clusters", _overlaps(task, found, main))]
    return Findings(
        "disguise",
        "Disguised table",
        task.table.origin.name,
        _verdict(task, figures, routine),
        "good" if is_default and not figures["telling"] else "neutral",
        _details(task, figures),
        _tiles(figures, routine),
        found.checks,
        "Each promise was tested on the finished table as it reads back, with the keys as they load from their files. "
        "ARI is 1 for the same clusters and about 0 for unrelated ones. RC is the share of rows that change cluster.",
        _remedy(task, found.checks, figures),
        figures,
        reading_warnings(task.table, list(task.real), task.passed) + _warnings(task, found, figures, telling, routine),
        how_it_was_read(task.table),
        _LIMITS,
        [] if is_default else grids,
        partial(_sections, task, found, figures, main),
    )


def _partners(main: Analysis) -> Analysis:
    return PARTNER[0] if main == K_MEANS else main


def _agreement(task: Task, phase: Phase, main: Analysis) -> dict[str, Any]:
    def scores(analysis: Analysis) -> dict[str, float]:
        labels = phase.labels[analysis]
        return {"ari": recovered(task, analysis, labels), "rc": rate_of_change(task.truth(analysis), labels)}

    analyses = [{"method": analysis.method, "view": analysis.view} | scores(analysis) for analysis in phase.labels]
    return scores(main) | {"overlap": overlap(task.truth(main), phase.labels[main]).tolist(), "analyses": analyses}


def _score(value: float) -> str:
    return f"{max(value, 0):.2f}"


def _verdict(task: Task, figures: dict[str, Any], routine: float) -> str:
    columns = f"{counted(len(task.real), 'column')} and {counted(figures['decoys'], 'decoy')}"
    if figures["method"] == "single":
        return (
            f"Centroid linkage of the {columns} moves {percent(figures['released']['rc'])} of rows to another cluster."
        )
    verdict = f"A routine clustering of the {columns} agrees with the true clusters by at most {_score(routine)} of 1"
    return verdict + (f", but {listed(figures['telling'], most=3)} can give them away." if figures["telling"] else ".")


def _details(task: Task, figures: dict[str, Any]) -> list[str]:
    details = [
        f"A determined analyst recovers up to {_score(max(figures['determined'].values()))}, and "
        f"{percent(figures['linked'])} of rows are nearest to their own original.",
        "outer.key removes the decoys, for a partner. With inner.key as well, restore gives the original back"
        + (", byte for byte." if figures["same_bytes"] else ", cell for cell."),
    ]
    if task.passed:
        details.append(f"Passed on unchanged: {listed(task.passed)}.")
    if task.dropped:
        details.append(f"Left out of the release, and kept in inner.key: {listed(task.dropped)}.")
    return details


def _tiles(figures: dict[str, Any], routine: float) -> list[Tile]:
    outer, released = figures["outer"], figures["released"]
    if figures["method"] == "single":
        tiles = [
            Tile("RC'', the release", percent(released["rc"])),
            Tile("RC', after the outer key", percent(outer["rc"])),
        ]
    else:
        tiles = [
            Tile("ARI of the release, at most", _score(routine)),
            Tile("ARI after the outer key", _score(min(entry["ari"] for entry in outer["analyses"]))),
        ]
    return [
        *tiles,
        Tile("Values moved", percent(figures["changed"])),
        Tile("Strength r'", f"{figures['strength']:.3g}"),
    ]


def _remedy(task: Task, checks: list[Check], figures: dict[str, Any]) -> str:
    remedies = {
        "ari_released": f"Ask for more decoys than {figures['decoys']:,}, or raise --max-ari.",
        "ari_outer": "k-means finds no steady clusters here. Try another --clusters, or lower --min-ari.",
        "rc_released": "Widen the noise column with --q, raise --tt, lower --tr2, or use --method decoys.",
        "rc_outer": "Lower --r, or raise --tt or --tr1.",
        "restores": "Write CSV or Parquet, which hold any cell.",
    }
    advice = [remedies[check.name] for check in checks if not check.passed and check.name in remedies]
    advice += ["The noise is new in each run, so another may pass."] * (bool(advice) and figures["method"] == "single")
    return " ".join(_giant(task, figures) + advice) or "This is a fault in Reticent: please report it."


def _giant(task: Task, figures: dict[str, Any]) -> list[str]:
    share = max(figures["sizes"]) / len(task.table)
    text = f"One giant cluster holds {percent(share)} of the original's rows. The other clusters are only outliers."
    return [text] * (share > _GIANT)


def _warnings(
    task: Task, found: Inspection, figures: dict[str, Any], telling: dict[str, float], routine: float
) -> list[str]:
    warnings = _giant(task, figures)
    if gappy := [name for name in figures["telling"] if name in task.real]:
        warnings.append(f"The gaps in {listed(gappy)} give the true clusters away, and gaps are kept. Fill them first.")
    for name in [name for name in figures["telling"] if name not in task.real]:
        warnings.append(
            f"{quoted(name)} is passed on, and gives the true clusters away (ARI {_score(telling[name])}). Name it in "
            f"--drop{' or --columns' * (task.table.column(name).kind == 'number')}."
        )
    if figures["method"] == "single" and routine > Decoys.max_ari:
        warnings.append(
            f"One noise column is easy to get past: k-means or Ward recovers {_score(routine)} (ARI), for example "
            "after standardising. --method decoys withstands that."
        )
    if figures["strength"] < _WEAK and figures["changed"] >= _FEW_MOVED:
        warnings.append(
            f"The clusters change easily, so no value moved by more than {percent(figures['strength'])} of its "
            "column's range, or by one last decimal. The outer key gives nearly the true values."
        )
    if figures["changed"] < _FEW_MOVED:
        warnings.append(
            f"Only {percent(figures['changed'])} of values could move without changing the clusters. The outer key "
            "gives the others exactly, or after rounding."
        )
    elif still := [
        name for name, share in found.changed.items() if share < 0.1 and len(task.table.column(name).known) > 1
    ]:
        warnings.append(f"Over 90% of the values of {listed(still)} did not move. The outer key gives them away.")
    if figures["method"] == "decoys":
        runs = (K_MEANS.labels(task.cloud, task.clusters, task.seed + restart) for restart in range(_RESTARTS))
        if (worst := min(ari(task.truth(PARTNER[0]), labels) for labels in runs)) < _UNSTEADY:
            warnings.append(
                f"Even on the original, k-means with ten starts can agree with its best answer by only "
                f"{_score(worst)}. A partner needs about {12 * task.clusters} starts. Or try another --clusters."
            )
    return warnings


def _overlaps(task: Task, found: Inspection, main: Analysis) -> list[str | Grid]:
    return [
        f"After the outer key (phase I), by {main.name}:",
        overlap_grid(task.truth(_partners(main)), found.perturbed.labels[_partners(main)], "Found"),
        "In the release (phase II):",
        overlap_grid(task.truth(main), found.released.labels[main], "False"),
    ]


def _sections(task: Task, found: Inspection, figures: dict[str, Any], main: Analysis) -> list[Section]:
    truth = task.truth(_partners(main))
    false, kept = matched(truth, found.released.labels[main]), matched(truth, found.perturbed.labels[_partners(main)])
    plots = [
        scatter("The original, with its true clusters", task.cloud, truth, "True"),
        scatter("The release, with the clusters found there", found.released.cloud, false, "False"),
        scatter("After the outer key", found.perturbed.cloud, kept, "Found"),
        scatter("The original, coloured by the release's clusters", task.cloud, false, "False"),
    ]
    scores = [
        [title, Analysis(entry["method"], entry["view"]).name, _score(entry["ari"]), percent(entry["rc"])]
        for title, phase in (("I, after the outer key", "outer"), ("II, the release", "released"))
        for entry in figures[phase]["analyses"]
    ]
    attacks = [[_DETERMINED[name], _score(score)] for name, score in figures["determined"].items()]
    return [
        Section("True and false clusters", plots),
        Section(
            "Each phase against the original",
            [
                f"Each analysis asks for {task.clusters} clusters, and is compared with the same analysis of the "
                f"original. The {len(ROUTINE)} forms of k-means and Ward are the routine ones.",
                Grid(["Phase", "Analysis", "ARI", "RC"], scores, (2, 3)),
                *_overlaps(task, found, main),
            ],
        ),
        Section(
            "What still gets through",
            [
                f"For {percent(figures['linked'])} of rows, the nearest original in the real columns is their own. "
                "Someone who has the originals and finds the real columns can link those rows.",
                Grid(["A determined analyst, with k-means", "ARI"], attacks, (1,)),
            ],
        ),
    ]
