"""What the ends of a study say of a shift: no true date lies outside them (Hripcsak and others, 2016)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from reticent.core.arrays import Ints, Mask
from reticent.people.options import ShiftSection
from reticent.people.shifting.moving import DatedTable

_LEAST_IN_A_PILE, _SHARE_OF_A_PILE, _TIMES_THE_USUAL = 10, 0.05, 5


@dataclass(frozen=True)
class StudyWindow:
    """The first and the last true date, as days from 1970."""

    first: float
    last: float

    def outside_the_middle(self, shifted_days: np.ndarray, largest_shift: int) -> Mask:
        """A date in the middle could come from any shift. Only the shifted date decides, so trimming shows nothing."""
        return np.asarray((shifted_days < self.first + largest_shift) | (shifted_days > self.last - largest_shift))


@dataclass(frozen=True)
class Pile:
    """A date that many people share, such as the end of follow-up. Whoever knows it reads their shifts off it."""

    column: str
    day: date
    people: int


def as_date(days: float) -> date:
    return date(1970, 1, 1) + timedelta(days)


def window_of(tables: Sequence[DatedTable]) -> StudyWindow | None:
    columns = [each.table.column(name).known for each in tables for name in each.study_dates]
    days = [day for known in columns if len(known) for day in known.gather([0, -1]).dt.date().to_physical()]
    return StudyWindow(min(days), max(days)) if days else None


class PossibleShifts:
    """For each person, the least and the greatest shift that their released dates leave open."""

    def __init__(self, shifts: Ints, options: ShiftSection) -> None:
        self.shifts, self.step = shifts, options.step
        self.low, self.high = (np.full(len(shifts), side * float(options.largest_shift)) for side in (-1, 1))

    def narrow(self, people: Ints, true_days: np.ndarray, window: StudyWindow) -> None:
        shifted = true_days + self.shifts[people]
        np.maximum.at(self.low, people, shifted - window.last)
        np.minimum.at(self.high, people, shifted - window.first)

    def counts(self) -> Ints:
        low, high = np.ceil(self.low / self.step), np.floor(self.high / self.step)
        return np.asarray(high - low + 1 - ((low <= 0) & (high >= 0)), np.int64)


def piles_in(name: str, people: Ints, true_days: np.ndarray) -> Iterator[Pile]:
    if not len(people):
        return
    first = true_days.min()
    rows = np.bincount((true_days - first).astype(np.int64))
    day = first + int(rows.argmax())
    count = len(np.unique(people[true_days == day]))
    is_unusual = len(rows) == 1 or rows.max() >= _TIMES_THE_USUAL * rows.mean()
    if is_unusual and count >= max(_LEAST_IN_A_PILE, _SHARE_OF_A_PILE * np.count_nonzero(np.bincount(people))):
        yield Pile(name, as_date(day), count)
