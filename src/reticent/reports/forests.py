"""Draw a forest plot: a line for each term, with each series' estimate and interval on it."""

import numpy as np
from matplotlib.figure import Figure

from reticent.core import printable, shortened
from reticent.core.findings import Forest

_STYLES = (("#5b6675", "o"), ("#d55e00", "s"))
_LINE = 0.2  # inches


def forest_figure(forest: Forest, width: float, rule: str) -> Figure:
    labels = [shortened(printable(label), 48) for label in forest.labels]
    height, left = 0.8 + _LINE * len(labels), 0.2 + 0.068 * max(map(len, labels))
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((left / width, 0.5 / height, 1 - (left + 0.25) / width, 1 - 0.8 / height))
    places = np.arange(len(labels))
    for order, (name, (values, lows, highs)) in enumerate(forest.series.items()):
        colour, marker = _STYLES[order]
        line = places + 0.36 * order - 0.18
        axes.hlines(line, lows, highs, color=colour, linewidth=1.1)
        axes.plot(values, line, color=colour, linestyle="", marker=marker, markersize=3.4, label=name)
    axes.axvline(0, color="#39424e", linewidth=0.8, linestyle="dashed")
    axes.set_yticks(places, labels)
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=forest.axis, axisbelow=True)
    axes.grid(color=rule)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.legend(loc="upper right", ncols=2, frameon=False, borderaxespad=0)
    return figure
