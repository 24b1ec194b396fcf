"""The people of one table, and which parts of them would break a demand."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from reticent.core.arrays import Ints, Mask
from reticent.people.measures.sensitive import ValueDistribution
from reticent.people.privacy.model import PrivacyModel
from reticent.tables.column import Column


@dataclass(frozen=True)
class Cohort:
    ids: pl.Series  # keyed, for each person
    first_rows: Ints  # of each person
    owners: Ints  # of each row
    sensitive: Sequence[Column]
    models: Sequence[PrivacyModel]

    @classmethod
    def of(cls, row_ids: pl.Series, sensitive: Sequence[Column], models: Sequence[PrivacyModel]) -> "Cohort":
        firsts = row_ids.to_frame("id").with_row_index("row").select(pl.col("row").first().over("id")).to_series()
        first_rows, owners = np.unique(firsts.to_numpy().astype(np.int64), return_inverse=True)
        return cls(row_ids.gather(first_rows), first_rows, owners, sensitive, models)

    def __len__(self) -> int:
        return len(self.ids)

    def falling_short(self, parts: Ints, k: int) -> Mask:
        """For each person, whether their part has fewer than k people or breaks a demand. -1 is outside the table."""
        inside, is_short = parts >= 0, np.zeros(len(self), bool)
        if not inside.any():
            return is_short
        labels = np.full(len(self), -1)
        labels[inside] = np.unique(parts[inside], return_inverse=True)[1]
        fails, rows = np.bincount(labels[inside]) < k, np.flatnonzero(inside[self.owners])
        owners = self.owners[rows] if len(self.owners) > len(self) else None
        for column in self.sensitive:
            values = ValueDistribution(column, column.codes[rows], labels[self.owners[rows]], owners)
            fails |= values.failing(self.models)
        is_short[inside] = fails[labels[inside]]
        return is_short
