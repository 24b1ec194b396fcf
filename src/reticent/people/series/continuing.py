"""Who stays in which group. People with one history may part, but only into parts that each keep every promise."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arrays import Floats, Ints, Mask
from reticent.people.measures.exposure import combine
from reticent.people.series.cohort import Cohort

# How many more than k go along, try after try, where the demands allow no smaller part.
_EXTRA_PEOPLE = (0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 5, 8, 15, 40)


@dataclass(frozen=True)
class Continuation:
    """Arrays are for the people of the earlier release."""

    earlier: Cohort
    now: Cohort
    places: Ints  # among the people of today, or -1 for a leaver
    has_moved: Mask  # a quasi-identifier has another value
    is_eligible: Mask  # for the people of today: they may be released
    k: int
    rng: np.random.Generator

    def groups(self, histories: Ints, combinations: Ints, covers_leavers: bool) -> Ints:
        """Each one's group, or -1 for those who go. `combinations` are equal for today's people with equal values."""
        goes = self.places < 0
        if covers_leavers:
            goes = self._with_company(histories, goes, is_staying=False)
        parts = combine([histories, goes.astype(np.int64)])
        # Those who moved to the same values may be enough for a group. The others share a wider cell with a few more.
        alike = combine([parts, np.where(self.has_moved, combinations[self.places], -1)])
        is_settled = self.has_moved & ~goes & (np.bincount(alike)[alike] >= self.k)
        if is_settled.any():
            is_short = self._falling_short(combine([parts, np.where(is_settled, alike, -1)]), goes)
            is_settled &= np.bincount(parts, is_short)[parts] == 0
            parts = combine([parts, np.where(is_settled, alike, -1)])
        widening = self._with_company(parts, self.has_moved & ~goes & ~is_settled, is_staying=True, gone=goes)
        return np.where(goes, -1, 2 * parts + widening)

    def _with_company(self, parts: Ints, chosen: Mask, is_staying: bool, gone: Mask | None = None) -> Mask:
        """The `chosen` people, with the fewest others of their part that let both halves keep the promises."""
        parts, gone = combine([parts]), np.zeros(len(parts), bool) if gone is None else gone
        sizes, own = np.bincount(parts)[parts], np.bincount(parts, chosen)[parts]
        result, is_open = own > 0, own > 0
        for attempt, extra in enumerate(_EXTRA_PEOPLE if self.now.models else (0,)):
            wanted = np.maximum(own, self.k) + extra
            is_open &= sizes - wanted >= self.k
            if not is_open.any():
                break
            order = np.where(chosen, -np.inf, self._order(parts, chosen, attempt))
            ranks = pl.DataFrame({"part": parts, "order": order}).select(pl.col("order").rank("ordinal").over("part"))
            trial = np.where(is_open, ranks.to_series().to_numpy() <= wanted, result)
            is_short = self._falling_short(2 * parts + trial, gone if is_staying else trial)
            is_done = is_open & (np.bincount(parts, is_short)[parts] == 0)
            result, is_open = np.where(is_done, trial, result), is_open & ~is_done
        return np.asarray(result)

    def _order(self, parts: Ints, chosen: Mask, attempt: int) -> Floats:
        """In which people go along. Someone who has moved would widen a cell, so they come early.

        With demands, the values take turns, equally or by their shares. The chosen use up turns of their own values, so
        the mix that results says little of those.
        """
        order = self.rng.random(len(parts)) - self.has_moved - 2 * chosen
        if not self.earlier.sensitive or attempt % 3 == 2:
            return order
        values = combine([parts, *(column.codes[self.earlier.first_rows] for column in self.earlier.sensitive)])
        turns = pl.DataFrame({"value": values, "order": order}).select(pl.col("order").rank("ordinal").over("value"))
        order = turns.to_series().to_numpy() - self.rng.random(values.max() + 1)[values]
        is_by_share = all(model.more_is_safer for model in self.now.models) == bool(attempt % 3)
        return np.asarray(order / np.bincount(values)[values] if is_by_share else order)

    def _falling_short(self, parts: Ints, gone: Mask) -> Mask:
        """In the earlier release, which the difference shows part by part, or in today's."""
        is_short = self.earlier.falling_short(parts, self.k)
        today, here = np.where(self.is_eligible, parts.max() + 1, -1), self.places >= 0
        today[self.places[here]] = np.where(gone, -1, parts)[here]
        is_short[here] |= self.now.falling_short(today, self.k)[self.places[here]]
        return is_short
