"""Replace identifiers by keyed tokens. One key gives one person the same token in any column of any file."""

import base64

import polars as pl

from reticent.core.keys import Key
from reticent.tables.column import Column
from reticent.tables.ids import column_ids

_PURPOSE = "pseudonym"
_BYTES = 15  # 120 bits: no two people will ever share a token


def tokens(column: Column, key: Key) -> pl.Series:
    """Each row's token, or an empty cell for a gap. The leading letter keeps any reader from taking it for a number."""
    ids = column_ids(column)
    distinct = ids.drop_nulls().unique()
    made = ["p" + base64.b32encode(digest[:_BYTES]).decode().lower() for digest in key.digests(_PURPOSE, distinct)]
    return ids.replace_strict(distinct, pl.Series(made, dtype=pl.String), default="", return_dtype=pl.String)
