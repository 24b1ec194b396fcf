"""The curves of a study: the score against the share erased and against k, each scored both ways."""

from collections.abc import Sequence

from reticent.core.findings import Axis, Block, Plot, Trace
from reticent.workflows.impact.costs import of_kind
from reticent.workflows.impact.markers import Marker
from reticent.workflows.impact.scoring import WAYS, Scored, interval


def erasure_curves(scored: Sequence[Scored], markers: Sequence[Marker], score: str) -> list[Block]:
    plots: list[Block] = []
    for marker in markers:
        erased, control = ([scored[0], *of_kind(scored, kind, value=marker.text)] for kind in ("erasure", "control"))
        shares = [one.about.get("share", 0.0) for one in erased]
        plots += _pair(marker.text, Axis("Share of those rows erased"), score, shares, erased, control)
    return plots


def anonymization_curves(scored: Sequence[Scored], score: str) -> list[Block]:
    plots: list[Block] = []
    for prefer in dict.fromkeys(one.about["prefer"] for one in of_kind(scored, "anonymization")):
        series = [scored[0], *of_kind(scored, "anonymization", prefer=prefer)]
        title = f"{prefer} preferred" if prefer else "Equal weights"
        plots += _pair(title, Axis("k", is_share=False), score, [one.about.get("k", 1) for one in series], series, [])
    return plots


def _pair(
    title: str, axis: Axis, score: str, xs: list[float], series: Sequence[Scored], control: Sequence[Scored]
) -> list[Block]:
    plots: list[Block] = []
    for way in WAYS:
        traces = []
        for name in series[0].scores[way]:
            lines = [one.scores[way][name][2] for one in series]
            bands = [interval(line) or [line[0], line[0]] for line in lines]
            traces.append(Trace(name, xs, [line[0] for line in lines], "line", bands=bands))
            if control:
                traces.append(Trace("", xs, [one.scores[way][name][2][0] for one in control], "shadow"))
        plots.append(Plot(f"{title}, tested on {way} rows", axis, Axis(score), traces))
    return plots
