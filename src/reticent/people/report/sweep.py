"""Loss against risk for several values of k, for the steward to choose from."""

from collections.abc import Iterator, Mapping
from typing import Any

from reticent.core.findings import Axis, Block, Findings, Grid, Plot, Section, Trace
from reticent.core.messages import Option
from reticent.core.words import joined, percent

_KEYS = ("k", "groups", "loss", "highest_risk", "average_risk", "nsil", "revealed_edges", "sensitive")
_BAR = 20


def compare(runs: Mapping[int, Findings]) -> Findings:
    """`runs` has the findings for each k that was asked for, in rising order."""
    first = next(iter(runs.values()))
    entries = [{"asked": k} | {key: run.figures.get(key) for key in _KEYS} for k, run in runs.items()]
    losses, risks = ([float(run.figures[key]) for run in runs.values()] for key in ("loss", "highest_risk"))
    averages = [float(run.figures["average_risk"]) for run in runs.values()]
    rows = [
        [
            f"{k:,}",
            f"{run.figures['groups']:,}",
            percent(average),
            percent(risk),
            _bar(risk, risks),
            percent(loss),
            _bar(loss, losses),
        ]
        for (k, run), average, risk, loss in zip(runs.items(), averages, risks, losses, strict=True)
    ]
    header = ["k", "Groups", "Average risk", "Highest risk", "", "Loss", ""]
    for title, cells in _further_columns(entries):
        header, rows = [*header, title], [[*row, cell] for row, cell in zip(rows, cells, strict=True)]
    grid = Grid(header, rows, (0, 1, 2, 3, 5, *range(7, len(header))))
    plots: list[Block] = [
        Plot(
            f"Loss against the {name} risk",
            Axis(f"{name.capitalize()} risk of picking out a row"),
            Axis("Information loss"),
            [Trace("", xs, losses, "line", labels=[f"k = {k}" for k in runs])],
        )
        for name, xs in (("highest", risks), ("average", averages))
    ]
    low, high = min(runs), max(runs)
    return Findings(
        "anonymize",
        "Choosing k",
        first.subject,
        f"From k = {low} to {high}, the highest risk goes from {percent(risks[0])} to {percent(risks[-1])}, and the "
        f"loss from {percent(losses[0])} to {percent(losses[-1])}.",
        details=[
            *(f"At each k: {check.promise}." for check in first.checks if ":" in check.name),
            f"No table was written. Choose {joined(list(map(str, runs)), 'or')} or any other k, and run again with "
            f"{Option('output')}.",
            "Send one release only: two with different k can be combined.",
        ],
        figures={"rows": first.figures["rows"], "k": None, "groups": None, "loss": None, "sweep": entries},
        warnings=[warning for warning in first.warnings if all(warning in run.warnings for run in runs.values())],
        reading=first.reading,
        limits=first.limits,
        summary=[Section("Loss against risk", [grid])],
        sections=lambda: [Section("Loss against risk", [*plots, grid])],
    )


def _further_columns(entries: list[dict[str, Any]]) -> Iterator[tuple[str, list[str]]]:
    if entries[0]["nsil"] is not None:
        yield "NSIL", [f"{entry['nsil']:.3g}" for entry in entries]
        yield "Edges revealed", [f"{entry['revealed_edges']:,}" for entry in entries]
    for place, one in enumerate(entries[0]["sensitive"] or []):
        yield f"{one['column']} read off", [f"{entry['sensitive'][place]['read_off']:,}" for entry in entries]


def _bar(value: float, among: list[float]) -> str:
    return "\N{FULL BLOCK}" * round(_BAR * value / (max(among) or 1))
