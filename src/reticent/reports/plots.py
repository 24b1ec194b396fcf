"""Draw points and curves, with a legend below them."""

from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from reticent.core import printable, shortened
from reticent.core.findings import Plot, Trace

_COLOURS = ("#16697a", "#d55e00", "#56a0d8", "#b8860b", "#8e5ea2", "#3f9b54", "#c2457f", "#5b6675")
_MARKERS = "osD^vP<X>"
_FIELD = 2.5  # inches of height


def plot_figure(plot: Plot, width: float, rule: str) -> Figure:
    names = [shortened(printable(trace.name), 64) for trace in plot.traces if trace.shape != "shadow"]
    across = 2 if max(map(len, names)) <= 38 else 1
    below = 0.55 + 0.165 * -(-len(names) // across)
    height = _FIELD + below + 0.1
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0.62 / width, below / height, 1 - 0.87 / width, _FIELD / height))
    styles = zip(cycle(_COLOURS), cycle(_MARKERS))
    handles, style = [], ("#39424e", "*")
    for trace in plot.traces:
        if trace.shape == "shadow":
            axes.plot(trace.xs, trace.ys, color=style[0], linewidth=0.8, linestyle="dashed")
        else:
            style = ("#39424e", "*") if trace.shape in ("guide", "star") else next(styles)
            handles.append(_draw(axes, trace, *style))
    for axis, side, letter in ((plot.x, axes.xaxis, "x"), (plot.y, axes.yaxis, "y")):
        if axis.log:
            axes.set(**{f"{letter}scale": "log", f"{letter}lim": (axis.log[0], 1.05 * axis.log[1])})
            side.set_major_locator(LogLocator(subs=(1,) if axis.log[1] > 150 * axis.log[0] else (1, 2, 5)))
            side.set_minor_locator(NullLocator())
        else:
            side.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        side.set_major_formatter((lambda v, _: f"{100 * v:g}%") if axis.is_share else (lambda v, _: f"{v:g}"))
        side.set_label_text(axis.label)
        side.grid(color=rule)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if any(names):
        figure.legend(handles, names, loc="lower left", ncols=across, frameon=False, fontsize=7.5, columnspacing=1)
    return figure


def _draw(axes: Axes, trace: Trace, colour: str, marker: str) -> Artist:
    for label, x, y in zip(trace.labels, trace.xs, trace.ys, strict=False):
        axes.annotate(printable(label), (x, y), (3, 4), textcoords="offset points", fontsize=7.5)
    if trace.shape == "guide":
        return axes.plot(trace.xs, trace.ys, color=colour, linewidth=0.8, linestyle="dashed")[0]
    if trace.bands:
        axes.fill_between(trace.xs, *np.transpose(trace.bands), color=colour, alpha=0.1, linewidth=0)
    if trace.shape == "line":
        every = 0.2 if len(trace.xs) > 12 else None
        return axes.plot(trace.xs, trace.ys, color=colour, linewidth=1.3, marker=marker, markersize=3, markevery=every)[
            0
        ]
    if trace.shape == "dots":
        return axes.plot(trace.xs, trace.ys, marker, color=colour, markersize=2.6, markeredgewidth=0, alpha=0.8)[0]
    if trace.intervals:
        lows, highs = np.transpose(trace.intervals)
        axes.hlines(trace.ys, lows, highs, color=colour, linewidth=0.9, alpha=0.55)
    size = 11 if trace.shape == "star" else 4.5
    return axes.plot(trace.xs, trace.ys, color=colour, linestyle="", marker=marker, markersize=size)[0]
