"""How `risk` and `anonymize` show what their groups give away of the sensitive columns."""

from typing import Any

from reticent.core.findings import Findings, Grid, Section, Tile
from reticent.core.words import counted, joined, percent, quoted
from reticent.people.privacy import MODELS

_MEANING = (
    "Each figure is that of the worst group. A higher l is safer, and so is a lower c, t or beta. A value is read off "
    "where everyone in a group has it, so that knowing the group is enough."
)


def add_sensitive(
    findings: Findings,
    now: list[dict[str, Any]],
    people: int,
    is_people: bool,
    before: list[dict[str, Any]] | None = None,
) -> Section:
    """Takes the `Spread.figures` of each column, and gives the section for them."""
    findings.figures["sensitive"] = now
    word = ("person", "people") if is_people else ("row", "rows")
    shares = [
        f"{quoted(one['column'])} for {counted(one['read_off'], *word)} ({percent(one['read_off'] / people)})"
        for one in now
        if one["read_off"]
    ]
    if shares:
        findings.details.insert(0, f"Knowing a person's group is enough to learn {joined(shares, most=4)}.")
        findings.tone = "neutral" if before else "bad"
    most, was = (max(one["read_off"] for one in some) for some in (now, before or now))
    findings.tiles.append(Tile("Sensitive values read off", f"{most:,}", f"{was:,}" if before else ""))
    rows = [_row(one, "") for one in now]
    if before:
        rows = [row for pair in zip(before, now, strict=True) for row in map(_row, pair, (", before", ", after"))]
    titles = [kind.title + f" for l = {now[0]['recursive_l']}" * (kind.name == "recursive_c") for kind in MODELS]
    return Section(
        "Sensitive columns", [_MEANING, Grid(["Column", *titles, "Read off"], rows, range(1, len(MODELS) + 2))]
    )


def _row(figures: dict[str, Any], when: str) -> list[str]:
    measures = (figures[kind.name] for kind in MODELS)
    shown = ["none holds" if value is None else f"{round(value, 3):,}" for value in measures]
    return [figures["column"] + when, *shown, f"{figures['read_off']:,}"]
