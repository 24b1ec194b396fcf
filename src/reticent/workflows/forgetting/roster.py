"""Who trained a model, as the keyed hashes that a ledger holds, and which of them a ledger names."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from reticent.core import InputError, Message
from reticent.core.arrays import Floats
from reticent.core.keys import Key
from reticent.erasure.finding import LedgerMatches, find
from reticent.erasure.hashing import as_tails, hashes
from reticent.erasure.ledger import Ledger
from reticent.erasure.prefixes import cut_likenesses
from reticent.tables import names
from reticent.tables.ids import normal_ids, unpadded
from reticent.tables.table import Table
from reticent.tables.tokens import SHAPE


@dataclass(frozen=True)
class Erased:
    """People, by the hashes of their ids."""

    people: pl.Series
    alike: int  # how many of them the ledger spells in another way
    warnings: list[Message]


@dataclass(frozen=True)
class Roster:
    """Both frames are sorted by their hashes, so they keep no trace of the table's order."""

    people: pl.DataFrame  # each `person` with the number of their `rows`, and a keyed `digest` of those
    aliases: pl.DataFrame  # each `person` with the `hash` of each `form` of their id in each `column`

    def without(self, people: pl.Series) -> "Roster":
        stays = ~pl.col("person").is_in(people.implode())
        return Roster(self.people.filter(stays), self.aliases.filter(stays))

    def rows_of(self, people: pl.Series) -> int:
        return int(self.people.filter(pl.col("person").is_in(people.implode()))["rows"].sum())

    def erased(self, ledger: Ledger, columns: Sequence[str]) -> Erased:
        """The whole ledger is looked for in the first column, and each entry also in the column that it came from.

        No one can read the ids to settle a near miss, so one counts: P-007 is forgotten for p7, and for 7.
        """
        found = []
        for column in columns:
            own = ledger.of_column(column)
            searched = ledger if column == columns[0] else own
            found.append(_matches(self.aliases.filter(column=column), searched, own if own.batches else searched))
        matches = pl.concat(found).group_by("person").agg(pl.col("is_exact", "is_alike", "is_renamed").any())
        erased, warnings = matches.filter(pl.col("is_exact") | pl.col("is_alike")), []
        if renamed := matches.filter("is_renamed", ~pl.col("is_exact"), ~pl.col("is_alike")).height:
            warnings.append(Message("trainers_with_other_prefix", people=renamed))
        known = set(map(names.key, columns))
        if others := sorted({batch.column for batch in ledger.batches if names.key(batch.column) not in known}):
            warnings.append(Message("ledger_has_other_ids", earlier=others, column=columns[0]))
        return Erased(erased["person"].sort(), int((~erased["is_exact"]).sum()), warnings)


def _matches(aliases: pl.DataFrame, ledger: Ledger, for_prefixes: Ledger) -> pl.DataFrame:
    def among(texts: list[str], of: pl.Series) -> pl.Series:
        return of.is_in(pl.Series(texts, dtype=pl.String).implode())

    forms, own = aliases["form"], aliases["hash"]
    is_tail_there = among(for_prefixes.likenesses, as_tails(own, ledger.key))
    has_lost_prefix = (forms == "loose") & is_tail_there
    has_gained_prefix = (forms == "tail") & among(for_prefixes.likenesses, own)
    return aliases.select(
        "person",
        is_exact=(forms == "exact") & among(ledger.people, own),
        is_alike=((forms == "loose") & among(ledger.likenesses, own)) | has_lost_prefix | has_gained_prefix,
        is_renamed=(forms == "tail") & is_tail_there,
    )


def owners_of(table: Table, column: str, key: Key) -> pl.Series:
    """The hash of each row's id."""
    found = _ids_in(table, column, key)
    if (nameless := found.has_no_id.arg_true()).len():
        raise InputError("trainer_without_id", where=table.origin.where(nameless[0]), column=column, rows=len(nameless))
    return found.ids.replace_strict(found.people["id"], found.people["hash"]).alias("person")


def roster_of(table: Table, owners: pl.Series, columns: Sequence[str], contents: Floats, key: Key) -> Roster:
    """`columns` hold ids, and `contents` has a row of numbers for each of the table's."""
    secret = key.digests("training rows", [""])[0]
    digests = b"".join(
        hashlib.blake2b(row, digest_size=8, key=secret).digest() for row in contents.astype("<f8", order="C")
    )
    rows = pl.DataFrame({"person": owners, "digest": np.frombuffer(digests, "<u8") >> 20})  # so that the sums fit
    people = rows.group_by("person").agg(pl.len().alias("rows"), pl.col("digest").sum())
    return Roster(people.sort("person"), aliases_of(table, owners, columns, key))


def aliases_of(table: Table, owners: pl.Series, columns: Sequence[str], key: Key) -> pl.DataFrame:
    parts = []
    for column in columns:
        found = _ids_in(table, column, key)
        ids = found.people["id"]
        plain = ids.filter(~ids.str.contains(SHAPE))
        forms = [("exact", ids, found.people["hash"]), ("loose", ids, found.people["likeness"])]
        tails = cut_likenesses(ids, key)
        forms.append(("tail", tails["id"], tails["likeness"]))
        if table.declared_for(column).is_zero_padded:
            forms.append(("exact", plain, hashes(unpadded(plain), key, column)))
        decimals = plain.filter(plain.str.contains(r"\.000$"))
        forms.append(("loose", decimals, hashes(normal_ids(decimals), key, column)))
        holders = pl.DataFrame({"person": owners, "id": found.ids}).filter(~found.has_no_id).unique()
        for form, some, hashed in forms:
            joined = holders.join(pl.DataFrame({"id": some, "hash": hashed}), on="id")
            parts.append(joined.select("person", column=pl.lit(column), form=pl.lit(form), hash="hash"))
    return pl.concat(parts).unique().sort(pl.all())


def can_hold_ids(table: Table, column: str, key: Key) -> bool:
    try:
        _ids_in(table, column, key)
    except InputError:
        return False
    return True


def _ids_in(table: Table, column: str, key: Key) -> LedgerMatches:
    return find(table, column, Ledger(Path(), key))
