"""Draw a small network, with linked nodes near each other."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from reticent.core import printable
from reticent.core.arrays import Floats
from reticent.core.findings import Web

_STEPS = 300
_LINKS_A_NODE = 6  # the strongest that are drawn, on average


def web_figure(web: Web, width: float, colour: str) -> Figure:
    figure = Figure(figsize=(width, 0.6 * width))
    axes = figure.add_axes((0.04, 0.05, 0.92, 0.9))
    links = sorted(web.links, key=lambda link: -link[2])[: _LINKS_A_NODE * len(web.names)]
    places, strongest = _layout(len(web.names), links), max((link[2] for link in links), default=1)
    strengths = np.array([link[2] / strongest for link in links])
    if links:
        lines = [places[list(link[:2])] for link in links]
        axes.add_collection(
            LineCollection(lines, linewidths=0.3 + 3 * strengths, colors="#5b6675", alpha=0.1 + 0.5 * strengths)
        )
    areas = 330 * (np.array(web.sizes) / np.median(web.sizes)).clip(max=6)
    shades = LinearSegmentedColormap.from_list("", ["#eef5f6", colour])
    axes.scatter(
        places[:, 0], places[:, 1], areas, shades(np.array(web.shades)), edgecolors=colour, zorder=2, clip_on=False
    )
    for name, (x, y), shade in zip(web.names, places, web.shades, strict=True):
        ink = "white" if shade > 0.55 else "#39424e"
        axes.text(x, y, printable(name), ha="center", va="center", fontsize=6.5, color=ink)
    axes.set_axis_off()
    return figure


def _layout(count: int, links: list[tuple[int, int, int]]) -> Floats:
    """Fruchterman and Reingold's springs, with a pull to the middle that keeps loose nodes in view."""
    pulls = np.zeros((count, count))
    for first, second, strength in links:
        pulls[first, second] = pulls[second, first] = strength
    pulls /= pulls.sum() / count or 1
    places = np.random.default_rng(0).normal(size=(count, 2))
    for step in range(_STEPS):
        offsets = places[:, None] - places
        distances = np.linalg.norm(offsets, axis=2).clip(0.01)
        forces = (offsets * (1 / distances**2 + 0.5 / distances**4 - 2 * pulls)[..., None]).sum(axis=1) - 0.7 * places
        places += forces / np.linalg.norm(forces, axis=1, keepdims=True).clip(1) * 0.4 * (1 - step / _STEPS)
    return places
