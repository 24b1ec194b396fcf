"""The keyed hashes that a ledger holds in place of ids."""

import numpy as np
import polars as pl
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from reticent.core import InputError, Label
from reticent.core.keys import Key
from reticent.tables.ids import loose_ids
from reticent.tables.tokens import SHAPE, opened, stems


def hashes(ids: pl.Series, key: Key, subject: Label) -> pl.Series:
    """Of ids in their normal form. An id and its token have the same hash, and neither can be told from it."""
    is_token, made = ids.str.contains(SHAPE), np.zeros((len(ids), 16), np.uint8)
    theirs = opened(ids.filter(is_token), key)
    if None in theirs:
        raise InputError("tokens_of_other_key", subject=subject, tokens=theirs.count(None), key=key.path)
    for where, some in ((is_token, theirs), (~is_token, stems(ids.filter(~is_token), key))):
        made[where.to_numpy(), :12] = np.frombuffer(b"".join(filter(None, some)), np.uint8).reshape(-1, 12)
    return _encrypted(made.tobytes(), key, "erasure")


def as_tails(likenesses: pl.Series, key: Key) -> pl.Series:
    """The form in which a ledger holds what follows an id's prefix. It never equals the hash of a whole id."""
    return _encrypted(bytes.fromhex(likenesses.str.join("").item()), key, "tail")


def _encrypted(blocks: bytes, key: Key, purpose: str) -> pl.Series:
    cipher = Cipher(algorithms.AES(key.digests(purpose, [""])[0]), modes.ECB())  # one block each: a keyed function
    letters = cipher.encryptor().update(blocks).hex().encode()
    return pl.Series(np.frombuffer(letters, "S32")).cast(pl.String)


def with_hashes(ids: pl.Series, key: Key, subject: Label) -> pl.DataFrame:
    exact, loose = hashes(ids, key, subject), loose_ids(ids)
    differs = (loose != ids) & ~ids.str.contains(SHAPE) & ~loose.str.contains(SHAPE)
    likenesses = exact.clone().scatter(differs.arg_true(), hashes(loose.filter(differs), key, subject))
    return pl.DataFrame({"id": ids, "hash": exact, "likeness": likenesses})
