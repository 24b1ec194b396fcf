"""What a release keeps in its private folder, for the next of its series. It holds no id and no value but keyed."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from reticent.core import InputError, read_bytes
from reticent.core.keys import Key
from reticent.tables.column import Column, pick
from reticent.tables.ids import loose_ids

STATE, SERIES_KEY = "series.json", "series.key"
_FORMAT, _KIND = 1, "reticent-series"


@dataclass(frozen=True, kw_only=True)
class SeriesState:
    number: int  # of the release, from 1
    key: str  # the checksum of the series' own key
    terms: dict[str, Any]  # what no later plan may change
    # For each row of the shared table:
    people: list[str]  # its keyed id
    before: list[int]  # equal for equal histories up to the release before, and -1 for a newcomer
    tags: list[str]  # four hexadecimal digits for each quasi-identifier, which change with its value
    likenesses: list[str]  # its keyed id without punctuation, or empty if that is the same
    gone: list[str]  # the keyed ids that were released once, and never may be again
    fewest_gone: int | None  # the fewest people with one history among those
    exposed_gone: int  # those of them who went with fewer than k
    fresh: dict[str, float]  # the `loss` of the latest search from scratch, and its `people`

    def as_bytes(self) -> bytes:
        return json.dumps({"format": _FORMAT, "kind": _KIND, **vars(self)}).encode()


def read_state(folder: Path) -> SeriesState:
    """Of a release whose files have their hashes."""
    path = folder / "private" / STATE
    stored = json.loads(read_bytes(path))
    if (version := stored.pop("format")) > _FORMAT:
        raise InputError("newer_format", path=path, kind="series", version=version)
    del stored["kind"]
    return SeriesState(**stored)


def keyed_ids(ids: pl.Series, key: Key) -> pl.Series:
    """Of ids in their normal form."""
    distinct = ids.unique()
    made = pl.Series([digest[:12].hex() for digest in key.digests("series", distinct)], dtype=pl.String)
    return ids.replace_strict(distinct, made, return_dtype=pl.String)


def likenesses(ids: pl.Series, key: Key) -> pl.Series:
    differing = ((loose := loose_ids(ids)) != ids).arg_true()
    return pl.repeat("", len(ids), eager=True).scatter(differing, keyed_ids(loose.gather(differing), key))


def value_tags(columns: list[Column], key: Key) -> pl.Series:
    tags: list[pl.Series] = []
    for column in columns:
        texts = [*column.spell(column.known), ""]
        made = pl.Series([digest[:2].hex() for digest in key.digests(f"series {column.name}", texts)])
        tags.append(pick(made.head(-1), column.codes).fill_null(made[-1]).alias(str(len(tags))))
    return pl.DataFrame(tags).select(pl.concat_str(pl.all())).to_series()
