"""The report's sections on what an outsider can do. Each figure has its interval and its control."""

from reticent.core import Option, counted, listed, percent
from reticent.core.findings import Axis, Block, Grid, Plot, Section, Trace
from reticent.workflows.assessment.measuring import Assessment
from reticent.workflows.assessment.report.wording import (
    auc,
    auc_interval,
    points,
    points_interval,
    share,
    share_interval,
)

_HEADER = ["Test", "Found", "95% interval", "Control", "The control is"]
_ALIGNED = {
    "record": "the release's own record",
    "id": "their ids",
    "order": "their order, which the release has kept",
    "unchanged columns": "the columns that were passed on unchanged, wherever those tell rows apart",
}


def risk_sections(found: Assessment) -> list[Section]:
    return [_singling_out(found), _inference(found), *_presence(found)]


def risk_grid(found: Assessment) -> Grid:
    """All of them, for the terminal."""
    rows = [*_singling_out_rows(found), *_inference_rows(found), *_presence_rows(found)]
    return Grid(_HEADER[:4], [row[:4] for row in rows], (1, 2, 3))


def _singling_out(found: Assessment) -> Section:
    comparison = found.comparison
    text = (
        f"The outsider knows {listed(comparison.roles.quasi)} of a person, or their whole row. They take the released "
        "rows that fit best, and pick one. The rarest tenth are the people with the least common values."
    )
    if alignment := comparison.alignment:
        tried = (
            f" {counted(min(each.tried for each in found.linking.values()), 'row was', 'rows were')} looked up."
            if found.linking
            else ""
        )
        text += f" To mark the picks, rows were tied to the original's by {_ALIGNED[alignment.how]}.{tried}"
    else:
        text += f" The rows could not be tied to the original's. If they are real people's, {Option('id')} does that."
    return Section("Singling out and linking", [text, Grid(_HEADER, _singling_out_rows(found), (1, 2, 3))])


def _singling_out_rows(found: Assessment) -> list[list[str]]:
    copies, readable, has_holdout = found.copies, found.readable, found.comparison.holdout is not None
    rows = [
        [
            f"Rows that equal a unique original row: {copies.rows:,}",
            share(copies.share),
            share_interval(copies.share),
            percent(copies.control),
            "The holdout" if has_holdout else "Another sample",
        ],
        [
            f"People whose quasi-identifiers can be read off: {readable.people:,}",
            share(readable.share),
            share_interval(readable.share),
            percent(readable.control),
            "The holdout" if has_holdout else "Shuffled columns",
        ],
    ]
    for knows, linking in found.linking.items():
        for whom, estimate in (("", linking.everyone), (", rarest tenth", linking.rare)):
            if estimate:
                figures = [share(estimate), share_interval(estimate), percent(linking.control)]
                rows.append([f"Right row by the {knows}{whom}", *figures, "A blind guess"])
    return rows


def _inference(found: Assessment) -> Section:
    text = (
        "The outsider knows a person's quasi-identifiers. They take the commonest value of the rows that fit, or "
        "train a forest on the release, whichever does better. A guess of a number is right if it is in the same "
        "tenth. "
    )
    if found.comparison.holdout is None:
        text += (
            "Without a holdout, what the release teaches about everyone can't be told from what leaks about members."
        )
    else:
        text += "What they get right for the holdout's people is true of everyone. Only the rest leaks about members."
    blocks: list[Block] = [text, Grid(_HEADER, _inference_rows(found), (1, 2, 3))]
    return Section("Inference", blocks if found.inferences else ["No shared column is left to guess."])


def _inference_rows(found: Assessment) -> list[list[str]]:
    rows = []
    for each in found.inferences:
        right = [share(each.members), share_interval(each.members), share(each.baseline)]
        rows.append([f"{each.column}: guessed rightly", *right, "The commonest value"])
        if found.groups.k > 1:
            uniform = [share(each.unanimous), share_interval(each.unanimous), percent(each.unanimous_control)]
            rows.append([f"{each.column}: shown by the person's whole group", *uniform, "Values dealt at random"])
        if each.others and each.leak:
            right = [share(each.others), share_interval(each.others), share(each.baseline)]
            rows.append([f"{each.column}: the same for the holdout", *right, "The commonest value"])
            leak = [points(each.leak.value), points_interval(each.leak), points(0)]
            rows.append([f"{each.column}: points gained on members alone", *leak, "No leak"])
    for each in found.informed_inferences:
        right, label = (
            [share(each.members), share_interval(each.members)],
            f"{each.column}: with the other columns known too",
        )
        rows.append(
            [
                label,
                *right,
                share(each.others or each.baseline),
                "The holdout" if each.others else "The commonest value",
            ]
        )
    return rows


def _presence(found: Assessment) -> list[Section]:
    if not (strongest := found.strongest_presence):
        return []
    text = (
        f"The outsider scores {strongest.members:,} rows of members and {strongest.others:,} of the holdout by how "
        "well the release fits them. The AUC is the chance that a member scores above a non-member. Shuffling each "
        "column of the release leaves its values, but nobody's row. If that control is far from 0.5, single values "
        "give members away, or the holdout is not like the original."
    )
    traces = [Trace("Chance", [0.001, 1], [0.001, 1], "guide")]
    for knows, each in found.presence.items():
        for whom, rates in (("", each.everyone), (", rarest tenth", each.rare)):
            if rates:
                traces.append(Trace(f"By the {knows}{whom}", rates.curve[0].tolist(), rates.curve[1].tolist(), "line"))
    axes = Axis("Non-members falsely taken for members", log=(0.001, 1)), Axis("Members found", log=(0.001, 1))
    grid = Grid(_HEADER, _presence_rows(found), (1, 2, 3))
    return [Section("Presence", [text, grid, Plot("Members found against false alarms", *axes, traces)])]


def _presence_rows(found: Assessment) -> list[list[str]]:
    rows = []
    for knows, each in found.presence.items():
        for whom, rates, control in (
            ("", each.everyone, each.control),
            (", rarest tenth", each.rare, each.rare_control),
        ):
            if rates:
                figures = [auc(rates.auc.value), auc_interval(rates.auc), auc(control)]
                rows.append([f"Presence by the {knows}{whom}: AUC", *figures, "Shuffled columns"])
                figures = [share(rates.leak), share_interval(rates.leak), "1%"]
                rows.append(["… members found at 1% false alarms", *figures, "A blind guess"])
    if found.telling_column:
        name, estimate = found.telling_column
        figures = [auc(estimate.value), auc_interval(estimate), auc(0.5)]
        rows.append([f"Presence by the values of {name} alone: AUC", *figures, "A blind guess"])
    return rows
