"""The terminal view. Every string goes in as `Text`, so nothing in a table is read as markup or as a control code."""

import io

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reticent.core import joined, printable
from reticent.core.findings import Answer, Block, Command, Findings, Grid, Listing

_TONES = {"good": "bold green", "neutral": "bold", "bad": "bold red"}


def show(findings: Findings, console: Console) -> None:
    def say(text: str = "", style: str = "") -> None:
        _say(console, text, style)

    if findings.reading and findings.tone != "bad":  # bad news comes first
        say(findings.reading, "dim")
        say()
    say(findings.verdict, _TONES[findings.tone])
    if findings.reading and findings.tone == "bad":
        say(findings.reading, "dim")
    for detail in findings.details:
        say(str(detail))
    if findings.tiles:
        say()
    width = max((len(tile.label) for tile in findings.tiles), default=0)
    for tile in findings.tiles:
        say(f"  {tile.label:<{width}}  {tile.value}" + (f"  (was {tile.before})" if tile.before else ""))
    if findings.checks:
        say()
    for check in findings.checks:
        console.print(
            Text.assemble(
                ("  passed  ", "green") if check.passed else ("  FAILED  ", "bold red"),
                printable(check.promise.removesuffix(".")),
            ),
            soft_wrap=True,
        )
    for section in findings.summary:
        say()
        say(section.title, "bold")
        for block in section.blocks:
            _show_block(block, console)
    if findings.all_warnings:
        say()
        show_warnings(findings, console)
    if findings.limits:
        say()
        say(findings.limits[0], "dim")
    if findings.written:
        say()
        say(f"Wrote {joined(findings.written)}.")


def show_warnings(findings: Findings, console: Console) -> None:
    for warning in findings.all_warnings:
        _say(console, f"Warning: {warning}", "yellow")


def as_text(findings: Findings) -> str:
    buffer = io.StringIO()
    show(findings, Console(file=buffer, width=120, color_system=None, force_jupyter=False))
    return buffer.getvalue().rstrip()


def _say(console: Console, text: str, style: str = "", whole: bool = False) -> None:
    """A pipe gets each sentence on one line, for the sake of whatever searches it."""
    console.print(Text(printable(text), style), soft_wrap=whole or not console.is_terminal)


def _show_block(block: Block, console: Console) -> None:
    if isinstance(block, str):
        _say(console, block)
    elif isinstance(block, Answer):
        _say(console, f"  {block.question} {block.word + '. ' if block.word else ''}{block.text}")
    elif isinstance(block, Command):
        _say(console, f"  {block.text}", "cyan", whole=True)
    elif isinstance(block, Listing):
        rows = [block.grid.header, *block.grid.rows]
        widths = [max(len(row[place]) for row in rows) for place in range(len(rows[0]) - 1)]
        lines = ["  ".join([*map(str.rjust, row, widths), printable(row[-1])]) for row in rows]
        _say(console, lines[0], "dim", whole=True)
        console.file.write("".join(line + "\n" for line in lines[1:]))
    elif isinstance(block, Grid):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, header_style="dim")
        for place, heading in enumerate(block.header):
            table.add_column(Text(heading), justify="right" if place in block.numeric else "left", overflow="fold")
        for row in block.rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        console.print(table)
