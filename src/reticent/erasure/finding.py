"""Find a ledger's people in a table, whether it holds their ids or their tokens."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from numpy.typing import NDArray

from reticent.core.errors import InputError
from reticent.core.keys import Key
from reticent.core.words import counted, listed, quoted
from reticent.erasure.ledger import Ledger
from reticent.tables.cells import holds_published_cells
from reticent.tables.ids import normal_ids
from reticent.tables.table import Table
from reticent.tables.tokens import SHAPE, opened, stems


def loose_ids(ids: pl.Series) -> pl.Series:
    """Without punctuation, spaces and the zeros that lead a number. Ledgers hold its hashes, so it can't change."""
    bare = ids.str.replace_all(r"[^\p{L}\p{N}]", "").str.replace_all(r"(^|\p{L})0+([0-9])", "${1}${2}")
    return bare.zip_with(bare != "", ids)


def hashes(ids: pl.Series, key: Key, subject: str) -> pl.Series:
    """Of ids in their normal form. An id and its token have the same hash, and neither can be told from it."""
    is_token, made = ids.str.contains(SHAPE), np.zeros((len(ids), 16), np.uint8)
    theirs = opened(ids.filter(is_token), key)
    if None in theirs:
        raise InputError(
            f"{subject} holds {counted(theirs.count(None), 'token')} that {key.path} did not make, so nobody could be "
            "found among them. Name the key that pseudonymized them in --key, with a ledger made with that key, or "
            "erase from the original table and make the release again."
        )
    for where, some in ((is_token, theirs), (~is_token, stems(ids.filter(~is_token), key))):
        made[where.to_numpy(), :12] = np.frombuffer(b"".join(filter(None, some)), np.uint8).reshape(-1, 12)
    cipher = Cipher(algorithms.AES(key.digests("erasure", [""])[0]), modes.ECB())  # one block each: a keyed function
    letters = cipher.encryptor().update(made.tobytes()).hex().encode()
    return pl.Series(np.frombuffer(letters, "S32")).cast(pl.String)


@dataclass(frozen=True)
class Found:
    ids: pl.Series  # of each row, in their normal form
    people: pl.DataFrame  # each distinct `id` with its `hash`, the `likeness` of its loose form, and if it `is_erased`
    rows: NDArray[np.bool_]  # those of erased people
    near: list[str]  # ids that stay, though they are much like an erased one

    @property
    def erased(self) -> pl.Series:
        return self.people.filter("is_erased")["id"]

    def on_near_misses(self) -> list[str]:
        warning = (
            f"{listed(self.near, most=5)} in the table differs from an erased id only in leading zeros or punctuation, "
            "and was not taken for it. If it is the same person, erase that id too."
        )
        return [warning] * bool(self.near)


def with_hashes(ids: pl.Series, key: Key, subject: str) -> pl.DataFrame:
    exact, loose = hashes(ids, key, subject), loose_ids(ids)
    differs = (loose != ids) & ~ids.str.contains(SHAPE) & ~loose.str.contains(SHAPE)
    likenesses = exact.clone().scatter(differs.arg_true(), hashes(loose.filter(differs), key, subject))
    return pl.DataFrame({"id": ids, "hash": exact, "likeness": likenesses})


def find(table: Table, column: str, ledger: Ledger) -> Found:
    ids, subject = normal_ids(table.text(column)), f"{quoted(column)} of {table.origin.name}"
    distinct = ids.filter(ids != "").unique()
    if holds_published_cells(distinct.filter(~distinct.str.ends_with("*"))):
        raise InputError(f"{subject} holds ranges or sets, so nobody could be found in it. Erase from the original.")
    people = with_hashes(distinct, ledger.key, subject).with_columns(
        is_erased=pl.col("hash").is_in(pl.Series(ledger.people, dtype=pl.String).implode())
    )
    near = people.filter(
        ~pl.col("is_erased") & pl.col("likeness").is_in(pl.Series(ledger.likenesses, dtype=pl.String).implode())
    )
    rows = ids.is_in(people.filter("is_erased")["id"].implode()).to_numpy()
    return Found(ids, people, rows, near["id"].sort().to_list())
