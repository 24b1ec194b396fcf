"""The HTML view: one page that needs no other file, no script and no network."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import groupby

from markupsafe import Markup

from reticent._version import VERSION
from reticent.core.findings import Block, Check, Findings, Twig
from reticent.reports.charts import svg
from reticent.reports.templates import template

_SHADES = ("#cfe8ec", "#fbdcc4", "#dcd3ee", "#d5ebcf", "#f6e8b1", "#f5d0e0", "#cddcf5", "#dfe2e6")


def page(findings: Findings) -> str:
    return template("reports/page.html").render(
        findings=findings,
        today=date.today().isoformat(),
        runs=_runs,
        version=VERSION,
        figures=_figures,
        drawn=_drawn,
        svg=lambda chart: Markup(svg(chart)),
    )


def _figures(check: Check) -> tuple[str, str]:
    """What is required, and what was measured. Two zeros would tell a reader nothing."""
    if check.required != 0:
        return _figure(check.required), _figure(check.measured)
    if check.measured == 0:
        return "No exception", "None found"
    return "No exception", _figure(check.measured) + (" found" if isinstance(check.measured, int) else "")


def _figure(value: float | None) -> str:
    if value is None:
        return "not measured"
    return f"{value:.4g}" if isinstance(value, float) else f"{value:,}"


def _drawn(twigs: Sequence[Twig]) -> Iterator[tuple[Twig, int, str]]:
    """Each with its colour, and the number of lines up to its parent."""
    latest: dict[int, int] = {}
    for line, twig in enumerate(twigs):
        latest[twig.depth] = line
        yield twig, line - latest.get(twig.depth - 1, line), _SHADES[twig.shade % len(_SHADES)]


def _runs(blocks: Sequence[Block]) -> Iterator[tuple[str, list[Block]]]:
    """Neighbouring blocks of one type, by its name, so that charts can stand side by side."""
    return ((name, list(run)) for name, run in groupby(blocks, lambda block: type(block).__name__))
