"""The precision, the spikes, the bounds and the ranges of a column of numbers or dates, each found with noise.

Every histogram is over edges that are public, or that follow from answers which are paid for. Without public bounds,
the first has a cell for each order of magnitude, and each next one looks more closely where the rows are.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints
from reticent.synthesis.categories import KNOWN_COST
from reticent.synthesis.domain import CLEAR, Allowance, Domain, denoised, gap_mass
from reticent.synthesis.noise import NoisyCounts
from reticent.synthesis.scales import DateScale, NumberScale, Scale
from reticent.synthesis.schema import PublicDomain

PRECISION_COST, SPIKE_COST, ZOOM_COST, MOST_ZOOMS = 0.25, 0.4, 0.6, 3  # costs are shares of the allowance
_PUBLIC_RANGES, _MOST_CELLS = 32, 48
_LEAST_SPIKE = 1 / 400  # of the rows
_LIKELY = 3.3  # standard deviations, from which the largest count is worth a guess
_IN_A_TAIL = 1.1  # standard deviations in a cell
_CROWDED = 0.2  # of the rows, from which a range is looked at more closely


def number_domain(
    values: pl.Series, scales: Sequence[Scale], public: PublicDomain, allowance: Allowance
) -> tuple[Domain, Ints]:
    """Also gives each row's cell, which is private."""
    scale = NumberScale(public.decimals) if public.decimals is not None else _precision(values, scales, allowance)
    steps, is_guess = np.rint(scale.steps(values)), False
    if public.min is None:
        edges = scale.widest_edges()
        noisy = _histogram(steps, edges, allowance, ZOOM_COST)
        first, last, is_guess = _occupied(noisy, CLEAR + 0.7, edges.searchsorted(scale.usual_range()), longest=2)
        if is_guess and noisy.counts[first : last + 1].sum() < _LIKELY * noisy.sigma * np.sqrt(last - first + 1):
            nothing = Domain(np.ones(1), noisy.sigma, True, partial(_drawn, scale, edges[:1]), is_guess)
            return nothing, np.zeros(len(steps), np.int64)
        edges = _finer(edges[first : last + 2], noisy.counts[first : last + 1], noisy.sigma)
    else:
        low, high = (scale.steps(pl.Series([bound]))[0] for bound in (public.min, public.max))
        low, high = np.ceil(np.round(low, 6)), np.floor(np.round(high, 6))
        edges = np.unique([*np.ceil(np.linspace(low, max(low, high), _PUBLIC_RANGES + 1)[:-1]), max(low, high) + 1])
        steps = steps.clip(edges[0], edges[-1] - 1)
    if np.diff(edges).max() > 1:
        spikes = _spikes(steps, allowance)
        edges = np.unique([*edges, *spikes, *(spikes + 1)])
    for zoom in range(MOST_ZOOMS):
        noisy = _histogram(steps, edges, allowance, KNOWN_COST if public.min is not None else ZOOM_COST)
        counts, gaps = noisy.counts[:-1], noisy.counts[-1]
        if public.min is not None:
            break
        first, last, _ = _occupied(noisy, CLEAR - 1, np.array([0, len(counts)]), longest=8)
        edges, counts = edges[first : last + 2], counts[first : last + 1]
        is_crowded = (counts > max(_CROWDED * counts.sum(), 3 * CLEAR * noisy.sigma)) & (np.diff(edges) > 1)
        if zoom == MOST_ZOOMS - 1 or not is_crowded.any():
            break
        edges = _finer(edges, counts, noisy.sigma)
    masses = (
        counts.clip(min=0) if public.min is None and np.median(counts) > noisy.sigma else denoised(counts, noisy.sigma)
    )
    masses = np.append(masses, gap_mass(gaps, noisy.sigma, public.gaps))
    if is_guess and masses[-1]:  # it is empty, as far as can be told
        masses[:-1] = 0
    if not masses.any():
        masses[:-1], is_guess = 1, True
    return Domain(masses, noisy.sigma, True, partial(_drawn, scale, edges), is_guess), _cells(steps, edges)


def _precision(values: pl.Series, scales: Sequence[Scale], allowance: Allowance) -> Scale:
    """The finest that clearly many rows need. Each row counts for the coarsest scale that holds it, and 0 for none."""
    distinct, rows = values.drop_nulls().rename("value").value_counts()
    needed = np.full(len(distinct), len(scales) - 1)
    for place, scale in reversed(list(enumerate(scales))):
        needed[scale.holds(distinct)] = place
    counts = np.bincount(needed, rows.to_numpy() * (scales[-1].steps(distinct) != 0), len(scales)).astype(np.int64)
    noisy = allowance.accountant.counts("precision", counts, PRECISION_COST * allowance.rho)
    clear = np.flatnonzero(noisy.counts > max(CLEAR * noisy.sigma, 0.01 * noisy.counts.sum()))
    if len(clear):
        return scales[int(clear[-1])]
    likeliest = int(noisy.counts.argmax())
    whole = scales.index(NumberScale(0) if NumberScale(0) in scales else DateScale("D"))
    return scales[max(likeliest, whole) if noisy.counts[likeliest] > _LIKELY * noisy.sigma else whole]


def _spikes(steps: Floats, allowance: Allowance) -> Floats:
    keys = pl.Series(steps[~np.isnan(steps)] + 0.0).cast(pl.String)
    return np.array(
        list(map(float, replace(allowance, rho=SPIKE_COST * allowance.rho).common("spikes", keys, _LEAST_SPIKE)[0]))
    )


def _cells(steps: Floats, edges: Floats) -> Ints:
    """A value beyond the edges is in the nearest cell."""
    return np.where(np.isnan(steps), len(edges) - 1, (edges.searchsorted(steps, "right") - 1).clip(0, len(edges) - 2))


def _histogram(steps: Floats, edges: Floats, allowance: Allowance, cost: float) -> NoisyCounts:
    """Values beyond the edges are left out, so that they make no false end."""
    inside = steps[~((steps < edges[0]) | (steps >= edges[-1]))]
    return allowance.accountant.counts(
        "ranges", np.bincount(_cells(inside, edges), minlength=len(edges)), cost * allowance.rho
    )


def _occupied(noisy: NoisyCounts, clear: float, usual: Ints, longest: int) -> tuple[int, int, bool]:
    """The first and the last cell with rows, and whether those are only the likeliest among the `usual` ones.

    A tail of `longest` cells at most may follow those that are `clear`.
    """
    counts = noisy.counts[:-1] / noisy.sigma
    found = np.flatnonzero(counts > clear)
    if is_guess := not len(found):
        near = counts + 0.5 * (np.append(counts[1:], 0) + np.append(0, counts[:-1]))
        found = usual[:1] + near[usual[0] : usual[1]].argmax()
    first, last = int(found[0]), int(found[-1])
    return first - _tail(counts[:first][::-1][:longest]), last + _tail(counts[last + 1 :][:longest]), is_guess


def _tail(counts: Floats) -> int:
    """How many of the next cells seem to hold rows, taken together. `counts` is in standard deviations."""
    evidence = np.append(0, (counts - _IN_A_TAIL).cumsum())
    return int(evidence.argmax()) if evidence.max() > _IN_A_TAIL / 2 else 0


def _finer(edges: Floats, counts: Floats, sigma: float) -> Floats:
    """Each cell is cut into as many as its rows can fill above the noise. A tail's rows lie near its inner end."""
    if edges[-1] - edges[0] <= min(_MOST_CELLS, counts.sum() / sigma / 3):
        return np.arange(edges[0], edges[-1] + 1)
    pieces = (counts / max(CLEAR * sigma, counts.sum() / _MOST_CELLS)).clip(1, _MOST_CELLS).round().astype(int)
    cuts = [np.linspace(low, high, count + 1) for low, high, count in zip(edges[:-1], edges[1:], pieces, strict=True)]
    if len(counts) > 1:
        for inner, outer, count in ((edges[1], edges[0], pieces[0]), (edges[-2], edges[-1], pieces[-1])):
            cuts += [inner + (outer - inner) * np.array([0.125, 0.25, 0.5])] if count < 4 else []
    return np.unique(np.rint(np.concatenate(cuts)))


def _drawn(scale: Scale, edges: Floats, cells: Ints, rng: np.random.Generator) -> pl.Series:
    lows, widths = np.append(edges[:-1], np.nan)[cells], np.append(np.diff(edges), 0)[cells]
    return scale.values(lows + np.floor(rng.random(len(cells)) * widths))
