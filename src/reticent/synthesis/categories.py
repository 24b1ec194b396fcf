"""The categories of a column: those of the schema, or those that enough rows have to pass a noisy threshold."""

from dataclasses import replace

import numpy as np
import polars as pl

from reticent.core.arrays import Ints
from reticent.synthesis.domain import Allowance, Domain, denoised, gap_mass
from reticent.synthesis.schema import PublicDomain
from reticent.tables.column import pick

KNOWN_COST, UNKNOWN_COST = 0.8, 2.0  # in allowances: a histogram over public cells, and a search for common ones
_LEAST_SHARE = 1 / 5000


def category_domain(values: pl.Series, public: PublicDomain, allowance: Allowance) -> tuple[Domain, Ints]:
    """Also gives each row's cell, which is private."""
    if public.values:
        known = pl.Series([_as_value(each, values.dtype) for each in public.values], dtype=values.dtype).unique(
            maintain_order=True
        )
        cells = _cells(values, known)
        noisy = allowance.accountant.counts(
            "values", np.bincount(cells[cells >= 0], minlength=len(known) + 1), KNOWN_COST * allowance.rho
        )
        masses = np.append(
            denoised(noisy.counts[:-1], noisy.sigma), gap_mass(noisy.counts[-1], noisy.sigma, public.gaps)
        )
        sigma, nothing = noisy.sigma, np.append(np.ones(len(known)), 0)
    else:
        found, sigma = replace(allowance, rho=UNKNOWN_COST * allowance.rho).common(
            "values", values.fill_null(""), _LEAST_SHARE
        )
        gaps = found.pop("", 0) * (public.gaps is not False)
        known, masses = pl.Series(list(found), dtype=pl.String), np.array([*found.values(), gaps], np.float64)
        cells, nothing = _cells(values, known), np.ones(1)
    is_guess = not masses.any()
    return Domain(nothing if is_guess else masses, sigma, False, lambda drawn, _: pick(known, drawn), is_guess), cells


def _as_value(given: str | bool | float, dtype: pl.DataType) -> str | float:
    if dtype != pl.String:
        return float(given)
    return str(given).lower() if isinstance(given, bool) else str(given)


def _cells(values: pl.Series, known: pl.Series) -> Ints:
    if not len(known):
        return np.where(values.is_null(), 0, -1)
    cells = values.replace_strict(known, pl.int_range(len(known), eager=True), default=-1).to_numpy()
    return np.where(values.is_null(), len(known), cells)
