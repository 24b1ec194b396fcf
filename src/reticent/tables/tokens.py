"""Replace identifiers by keyed tokens. One key gives one person the same token in any column of any file.

A token is a stem, which stands for the id, and a seal, which shows whose key made it. Without the seal, a table under
another key would look just like one that holds none of the people we search for.
"""

import base64
from collections.abc import Iterable

import polars as pl

from reticent.core.keys import Key
from reticent.tables.column import Column
from reticent.tables.ids import column_ids

SHAPE = "^p[a-z2-7]{24}$"
_STEM, _SEAL = 12, 3  # bytes. With 96 bits, no two people will ever share a stem


def stems(ids: Iterable[str], key: Key) -> list[bytes]:
    """Of ids in their normal form."""
    return [digest[:_STEM] for digest in key.digests("pseudonym", ids)]


def _sealed(some: list[bytes], key: Key) -> list[bytes]:
    seals = key.digests("seal", (stem.hex() for stem in some))
    return [stem + seal[:_SEAL] for stem, seal in zip(some, seals, strict=True)]


def tokens(column: Column, key: Key) -> pl.Series:
    """Each row's token, or an empty cell for a gap. The leading letter keeps any reader from taking it for a number."""
    ids = column_ids(column)
    distinct = ids.drop_nulls().unique()
    made = ["p" + base64.b32encode(token).decode().lower() for token in _sealed(stems(distinct, key), key)]
    return ids.replace_strict(distinct, pl.Series(made, dtype=pl.String), default="", return_dtype=pl.String)


def opened(texts: pl.Series, key: Key) -> list[bytes | None]:
    """The stem of each text of a token's shape, or None if this key did not make it."""
    joined, size = base64.b32decode(texts.str.slice(1).str.join("").item(), casefold=True), _STEM + _SEAL
    given = [joined[at : at + size] for at in range(0, len(joined), size)]
    expected = _sealed([token[:_STEM] for token in given], key)
    return [token[:_STEM] if token == right else None for token, right in zip(given, expected, strict=True)]
