"""A column of numbers as whole steps of its last decimal, so that moving a value and moving it back are both exact.

`Scale.read` and `Scale.spell` are part of the key format: docs/formats.md describes them, and they can't change.
"""

import hashlib
import math
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints, Mask

Flags = Mask

DIGITS, SHORT_DIGITS = 14, 6  # what every format keeps of a 64-bit float and of a 32-bit one, with room to round
_MOST_ZEROS = 30  # beyond which a number gets an exponent
_MOST_DECIMALS = 300


@dataclass(frozen=True)
class StepCounts:
    counts: Ints  # 0 in a gap
    gaps: Flags

    def __getitem__(self, rows: Ints | slice) -> "StepCounts":
        return StepCounts(self.counts[rows], self.gaps[rows])


@dataclass(frozen=True)
class Scale:
    """A step is 10 to the power of minus `decimals`."""

    decimals: int
    shown: int = 0  # the decimals that are written even if they are zeros
    mark: str = "."
    gap: str = ""

    def in_steps(self, values: Floats) -> Floats:
        return values * 10.0**self.decimals if self.decimals >= 0 else values / 10.0**-self.decimals

    def values(self, steps: StepCounts) -> Floats:
        counts = np.where(steps.gaps, np.nan, steps.counts)
        return counts / 10.0**self.decimals if self.decimals >= 0 else counts * 10.0**-self.decimals

    def read(self, text: pl.Series) -> StepCounts | None:
        """None if a cell is no whole number of steps, or is neither a number nor a gap."""
        values = text.cast(pl.Float64, strict=False)
        if values.has_nulls():
            text = text.str.strip_chars()
            values = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            if not text.filter(values.is_null()).is_in(["", "?", self.gap]).all():
                return None
        with np.errstate(over="ignore", invalid="ignore"):
            exact = self.in_steps(values.to_numpy())
            gaps = np.isnan(exact)
            exact = np.where(gaps, 0, exact)
            counts = np.rint(exact)
            is_whole = (np.abs(exact - counts) <= 1e-15 * np.abs(counts)) & (np.abs(counts) <= 10**DIGITS)
        return StepCounts(counts.astype(np.int64), gaps) if is_whole.all() else None

    def spell(self, steps: StepCounts) -> pl.Series:
        count = pl.col("count")
        digits = count.abs().cast(pl.String)
        if abs(self.decimals) > _MOST_ZEROS:
            number = digits + f"e{-self.decimals}"
        elif self.decimals <= 0:
            number = pl.when(count == 0).then(digits).otherwise(digits + "0" * -self.decimals)
            if self.shown:
                number = number + (self.mark + "0" * self.shown)
        else:
            digits = digits.str.zfill(self.decimals + 1)
            fraction = digits.str.tail(self.decimals).str.strip_chars_end("0").str.pad_end(self.shown, "0")
            number = (digits.str.head(-self.decimals) + self.mark + fraction).str.strip_suffix(self.mark)
        signed = pl.when(count < 0).then("-" + number).otherwise(number)
        cells = pl.LazyFrame({"count": steps.counts, "gap": steps.gaps})
        return cells.select(cells=pl.when("gap").then(pl.lit(self.gap)).otherwise(signed)).collect().to_series()


def fit_steps(values: Floats, decimals: int, digits: int = DIGITS) -> tuple[Scale, StepCounts]:
    """The steps of values with NaN for a gap. Digits that don't fit are cut, but no value leaves the column's range."""
    gaps = np.isnan(values)
    least, most = float(np.nanmin(values)), float(np.nanmax(values))
    most_decimals = digits - 1 - math.floor(math.log10(max(-least, most) or 1))
    scale = Scale(min(decimals, most_decimals, _MOST_DECIMALS))
    exact = scale.in_steps(np.where(gaps, 0, values))
    if scale.decimals == decimals:
        return scale, StepCounts(np.rint(exact).astype(np.int64), gaps)
    counts = np.trunc(exact).astype(np.int64)
    step = Decimal(1).scaleb(-scale.decimals)
    low, high = math.ceil(Decimal(repr(least)) / step), math.floor(Decimal(repr(most)) / step)
    return scale, StepCounts(np.where(gaps, 0, counts.clip(low, high)) if low <= high else counts, gaps)


def decimals_of(values: pl.Series) -> int:
    """The most decimals that any of the values needs."""
    if (values == values.round()).all():
        return 0
    parts = values.cast(pl.String).str.extract_groups(r"(?:\.([0-9]*?)0*)?(?:e([+-]?[0-9]+))?$").struct.unnest()
    written, exponent = parts.to_series(0).str.len_bytes().cast(pl.Int64), parts.to_series(1).cast(pl.Int64)
    return int((written.fill_null(0) - exponent.fill_null(0)).to_numpy().max())


def spelt_like(scale: Scale, steps: StepCounts, text: pl.Series, has_comma: bool) -> Scale:
    """The scale with the spelling that most of the cells have."""
    marks = text.filter(steps.gaps).str.strip_chars().mode().sort().to_list()
    gap = marks[0] if marks and not any(letter.isdigit() for letter in marks[0]) and "inf" not in marks[0] else ""
    rows = np.flatnonzero(~steps.gaps)[:2000]
    sample, mark = text.gather(rows), "," if has_comma else "."
    written = int(sample.str.extract(rf"[{mark}]([0-9]+)").str.len_bytes().fill_null(0).mode().sort()[-1])
    choices = [replace(scale, shown=shown, mark=mark, gap=gap) for shown in (0, 1, written)]
    choices = choices if scale.decimals <= written <= DIGITS else choices[:2]
    return max(choices, key=lambda choice: (choice.spell(steps[rows]) == sample).sum())


def steps_digest(steps: StepCounts) -> str:
    return hashlib.sha256(np.where(steps.gaps, -(2**63), steps.counts).astype("<i8").tobytes()).hexdigest()
