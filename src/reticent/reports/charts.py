"""Draw a chart as inline SVG. Its text stays text, so the browser finds a font for any script."""

import io
import warnings

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from reticent.core import printable, shortened
from reticent.core.findings import Chart, Forest, Plot, Web
from reticent.reports.forests import forest_figure
from reticent.reports.plots import plot_figure
from reticent.reports.webs import web_figure

_BEFORE, _AFTER, _INK, _RULE = "#b4bcc6", "#16697a", "#39424e", "#e3e7ec"
_WIDTH = 4.5  # inches; two fit side by side
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "reticent",
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 8.5,
    "text.color": _INK,
    "axes.labelcolor": _INK,
    "xtick.color": _INK,
    "ytick.color": _INK,
}


def svg(chart: Chart | Forest | Plot | Web) -> str:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        warnings.filterwarnings("ignore", "Matplotlib currently does not support")
        if isinstance(chart, Web):
            figure = web_figure(chart, 2 * _WIDTH, _AFTER)
        elif isinstance(chart, Forest):
            figure = forest_figure(chart, 2 * _WIDTH, _RULE)
        else:
            figure = _bar_figure(chart) if isinstance(chart, Chart) else plot_figure(chart, _WIDTH, _RULE)
        buffer = io.StringIO()
        figure.savefig(
            buffer, format="svg", transparent=True, metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    text = buffer.getvalue()
    return text[text.index("<svg") :]


def _bar_figure(chart: Chart) -> Figure:
    labels = [shortened(printable(label), 26) for label in chart.labels]
    lying = chart.shape == "bars"
    height = 0.55 + len(labels) * (0.1 + 0.085 * len(chart.series)) if lying else 2.25
    figure = Figure(figsize=(_WIDTH, height))
    left = 0.2 + 0.068 * max(map(len, labels)) if lying else 0.55
    bottom = 0.45 if chart.axis else 0.25
    top = 0.25 if len(chart.series) > 1 else 0.08
    axes = figure.add_axes((left / _WIDTH, bottom / height, 1 - (left + 0.25) / _WIDTH, 1 - (bottom + top) / height))
    _draw(axes, chart, labels, lying)
    if len(chart.series) > 1:
        figure.legend(loc="upper right", ncols=2, frameon=False, borderaxespad=0, handlelength=1, handleheight=1)
    return figure


def _draw(axes: Axes, chart: Chart, labels: list[str], lying: bool) -> None:
    places, thickness = np.arange(len(labels)), 0.78 / len(chart.series)
    colours = [_BEFORE, _AFTER][-len(chart.series) :]
    for order, (name, shares) in enumerate(chart.series.items()):
        offset = (order + 0.5) * thickness - 0.39
        (axes.barh if lying else axes.bar)(places + offset, shares, thickness, color=colours[order], label=name)
    names, scale = (axes.yaxis, axes.xaxis) if lying else (axes.xaxis, axes.yaxis)
    every = 1 if lying else max(1, -(-len(labels) * (max(map(len, labels)) + 1) // 58))
    shown = places[::-1][::every][::-1]  # the last label always shows: it may be that of the gaps
    names.set_ticks(shown, [labels[place] for place in shown])
    scale.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    scale.set_major_formatter(lambda share, _: f"{100 * share:g}%" if chart.is_share else f"{share:g}")
    scale.grid(color=_RULE)
    highest = 1.05 * max(0.01, *(max(shares) for shares in chart.series.values()))
    if lying:
        axes.set(
            xlim=(1.05 * min(0, *(min(shares) for shares in chart.series.values())), highest),
            ylim=(len(labels) - 0.5, -0.5),
        )
    else:
        axes.set(ylim=(0, highest))
    axes.set(xlabel=chart.axis, axisbelow=True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
