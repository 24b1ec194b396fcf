"""Numbers and dates as whole numbers of steps, such as cents or days. The step is the column's precision."""

from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Mask

_MOST_DOUBLINGS = 110


@dataclass(frozen=True)
class NumberScale:
    decimals: int

    def steps(self, values: pl.Series) -> Floats:
        """Not rounded. NaN for a gap."""
        with np.errstate(over="ignore"):
            return np.asarray(values.cast(pl.Float64).to_numpy() * 10.0**self.decimals).clip(
                -(2.0**_MOST_DOUBLINGS), 2.0**_MOST_DOUBLINGS
            )

    def holds(self, values: pl.Series) -> Mask:
        steps = self.steps(values)
        return np.asarray(np.abs(steps - np.rint(steps)) <= 1e-14 * np.abs(steps))

    def values(self, steps: Floats) -> pl.Series:
        numbers = steps / 10.0**self.decimals if self.decimals > 0 else steps * 10.0**-self.decimals
        return pl.Series(numbers + 0.0, nan_to_null=True)

    def widest_edges(self) -> Floats:
        """A cell for 0, and one for each doubling on either side."""
        powers = 2.0 ** np.arange(_MOST_DOUBLINGS)
        return np.concatenate([1 - powers[:0:-1], [0], powers])

    def usual_range(self) -> Floats:
        return self.steps(pl.Series([0.0, 1e5]))


@dataclass(frozen=True)
class DateScale:
    unit: str  # one of NumPy's

    def steps(self, values: pl.Series) -> Floats:
        steps = values.cast(pl.Datetime("us")).to_numpy().astype(f"datetime64[{self.unit}]").astype(np.int64)
        return np.where(values.is_null(), np.nan, steps)

    def holds(self, values: pl.Series) -> Mask:
        return (self.values(self.steps(values)) == values.dt.truncate("1s")).to_numpy()

    def values(self, steps: Floats) -> pl.Series:
        moments = np.nan_to_num(steps).astype(np.int64).astype(f"datetime64[{self.unit}]").astype("datetime64[us]")
        return pl.Series(moments).set(pl.Series(np.isnan(steps)), None)

    def widest_edges(self) -> Floats:
        return self.steps(pl.Series([date(year, 1, 1) for year in range(1700, 2261, 5)]))

    def usual_range(self) -> Floats:
        return self.steps(pl.Series([datetime(1940, 1, 1), datetime(2030, 1, 1)]))


Scale = NumberScale | DateScale


def number_scales(is_whole: bool) -> list[Scale]:
    """From the coarsest to the finest."""
    return [NumberScale(decimals) for decimals in (-3, -2, -1, 0, *(() if is_whole else (*range(1, 10), 15)))]


def date_scales(is_whole: bool) -> list[Scale]:
    return [DateScale(unit) for unit in ("MD" if is_whole else "MDhms")]
