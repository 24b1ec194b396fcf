"""Whose row is whose: from the column that the user names, or as a suspicion where they name none."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from reticent.core.errors import InputError
from reticent.core.words import counted, quoted
from reticent.tables import names
from reticent.tables.identifying import Sign, suspicion
from reticent.tables.ids import column_ids, normal_ids
from reticent.tables.table import Table

_NOBODY = ["unknown", "missing", "none", "null", "nan", "n/a", "-", "--", "."]
_NOT_PEOPLE = names.vocabulary(
    "order visit admission encounter product item store shop site hospital clinic ward doctor physician provider "
    "school class session transaction invoice region branch department group category household row record"
)


def owners_of(table: Table, person: str) -> NDArray[np.int64]:
    """Each row's person, numbered from 0 in order of appearance."""
    ids = column_ids(table.column(person))
    ids = ids.set(ids.is_in(_NOBODY).fill_null(False), None)
    if ids.has_nulls():
        place = table.origin.place(ids.is_null().arg_true()[0])
        raise InputError(
            f"{table.origin.name}, {place}: {quoted(person)}, which --person names, has no value "
            f"({counted(ids.null_count(), 'row')} in all), so people can't be counted. Fill in or remove those rows."
        )
    first = ids.to_frame("id").with_row_index("row").select(pl.col("row").first().over("id")).to_series()
    return np.unique(first.to_numpy(), return_inverse=True)[1]


def repeating_people(table: Table, among: Sequence[str]) -> dict[str, Sign]:
    """The columns that seem to name a person, and name some of them more than once."""
    signs = {
        name: found.sign
        for name in among
        if not names.words(name) & _NOT_PEOPLE and (found := suspicion(table.column(name)))
    }
    ids = [name for name, sign in signs.items() if sign in (Sign.ID, Sign.EMAIL, Sign.PHONE)]
    if repeating := [name for name in ids if _share_distinct(table, name) < 1]:
        return {name: signs[name] for name in repeating}
    # A bare id may number the rows. Failing a better one, go by names, which different people do sometimes share.
    if any(names.words(name) != {"id"} for name in ids):
        return {}
    return {name: sign for name, sign in signs.items() if sign is Sign.NAME and _share_distinct(table, name) < 0.8}


def _share_distinct(table: Table, name: str) -> float:
    known = table.column(name).lexicon.drop_nulls("value")
    return normal_ids(known["text"]).n_unique() / int(known["rows"].sum())
