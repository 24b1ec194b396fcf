"""Loss against risk for several values of k, for the steward to choose from."""

from collections.abc import Mapping
from typing import Any

from reticent.core import Option, joined, percent
from reticent.core.findings import Axis, Block, Findings, Grid, Plot, Section, Trace

_KEYS = ("k", "groups", "loss", "highest_risk", "average_risk", "nsil", "revealed_edges", "sensitive")
_BAR = 20


def compare(runs: Mapping[int, Findings]) -> Findings:
    """`runs` has the findings for each k that was asked for, in rising order."""
    first = next(iter(runs.values()))
    entries: list[Any] = [{"asked": k, **{key: run.figures.get(key) for key in _KEYS}} for k, run in runs.items()]
    keys = ("loss", "highest_risk", "average_risk")
    losses, risks, averages = ([float(entry[key]) for entry in entries] for key in keys)
    columns = [
        ("k", [f"{k:,}" for k in runs]),
        ("Groups", [f"{entry['groups']:,}" for entry in entries]),
        ("Average risk", list(map(percent, averages))),
        ("Highest risk", list(map(percent, risks))),
        ("", _bars(risks)),
        ("Loss", list(map(percent, losses))),
        ("", _bars(losses)),
    ]
    if entries[0]["nsil"] is not None:
        columns.append(("NSIL", [f"{entry['nsil']:.3g}" for entry in entries]))
        columns.append(("Edges revealed", [f"{entry['revealed_edges']:,}" for entry in entries]))
    for place, one in enumerate(entries[0]["sensitive"] or []):
        counts = [f"{entry['sensitive'][place]['read_off']:,}" for entry in entries]
        columns.append((f"{one['column']} read off", counts))
    header, cells = zip(*columns, strict=True)
    grid = Grid(header, list(zip(*cells, strict=True)), [place for place, title in enumerate(header) if title])
    plots: list[Block] = []
    for name, xs in (("highest", risks), ("average", averages)):
        axis = Axis(f"{name.capitalize()} risk of picking out a row")
        line = Trace("", xs, losses, "line", labels=[f"k = {k}" for k in runs])
        plots.append(Plot(f"Loss against the {name} risk", axis, Axis("Information loss"), [line]))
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


def _bars(values: list[float]) -> list[str]:
    return ["\N{FULL BLOCK}" * round(_BAR * value / (max(values) or 1)) for value in values]
