"""Notice that an erased id has gained, lost or changed a prefix: 123 has become P-123, or P-123 has become 123.

An id is cut into a head and a tail after each of its first few words, and at its last colon or slash. The ledger holds
the tails of erased ids too.
"""

import polars as pl

from reticent.core.keys import Key
from reticent.erasure.hashing import as_tails, hashes
from reticent.erasure.ledger import Ledger
from reticent.tables.ids import loose_ids
from reticent.tables.tokens import SHAPE

_WORD = r"(?:\p{L}+[^\p{L}\p{N}]*|\p{N}+[^\p{L}\p{N}]+)"
_MOST_WORDS = 3
_MOST_TRIALS = 200_000


def _cuts(ids: pl.Series) -> pl.DataFrame:
    """Each `id` with a `head` and the `tail` after it. Names and e-mail addresses share tails, and are not cut."""
    ends = ids.to_frame("id").filter(pl.col("id").str.contains(r"[:/][^:/]+$"))  # of a URL or a URN
    parts = pl.col("id").str.extract_groups(r"(?s)^(?P<head>.*[:/])(?P<tail>[^:/]+)$").struct.unnest()
    ids = ids.filter(ids.str.contains(r"[0-9]|^\w+[_:-]\w{4,}$") & ~ids.str.contains(f"@|{SHAPE}|^[0-9.]+$"))
    rest, cuts = ids.to_frame("id").with_columns(head=pl.lit(""), tail="id"), [ends.with_columns(parts)]
    for _ in range(_MOST_WORDS):
        word = pl.col("tail").str.extract(f"^({_WORD})")
        rest = rest.with_columns(head=pl.col("head") + word, tail=pl.col("tail").str.strip_prefix(word))
        rest = rest.filter(pl.col("tail").str.contains(r"[0-9]|^\w{4,}$"))
        cuts.append(rest)
    return pl.concat(cuts).unique(maintain_order=True)


def _likenesses(texts: pl.Series, key: Key) -> pl.Series:
    loose = loose_ids(texts)
    distinct = loose.filter(~loose.str.contains(SHAPE)).unique()
    return loose.replace_strict(distinct, hashes(distinct, key, "An id"), default="0" * 32, return_dtype=pl.String)


def cut_likenesses(ids: pl.Series, key: Key) -> pl.DataFrame:
    """Each `id` with the `likeness` of each of its tails."""
    cuts = _cuts(ids)
    return cuts.select("id", likeness=_likenesses(cuts["tail"], key))


def tails_of(ids: pl.Series, key: Key) -> list[str]:
    """For the ledger to hold beside their likenesses."""
    return as_tails(cut_likenesses(ids, key)["likeness"], key).to_list()


def renamed_ids(people: pl.DataFrame, ledger: Ledger) -> list[str]:
    """The ids that stay, though only a prefix tells them from an erased one. `people` is as in `LedgerMatches`.

    B-17 beside an erased A-17 is someone else as long as the table has other ids that start with A-.
    """
    is_everyone_found = people["is_erased"].sum() == len(ledger.people)
    if not ledger.batches or (is_everyone_found and people["id"].str.replace("[0-9]+$", "").n_unique() == 1):
        return []
    known, key = pl.Series(ledger.likenesses, dtype=pl.String).implode(), ledger.key
    cuts = _cuts(people["id"])
    heads = cuts["head"].unique()
    cuts = cuts.with_columns(likeness=_likenesses(cuts["tail"], key))
    wholes = people.select("id", head=pl.lit(""), tail="id", likeness="likeness")
    candidates = pl.concat([cuts, wholes]).with_columns(gained=(pl.col("head") != "") & pl.col("likeness").is_in(known))
    candidates = candidates.filter(pl.col("gained") | as_tails(candidates["likeness"], key).is_in(known))
    staying = people.filter(~pl.col("is_erased") & ~pl.col("likeness").is_in(known))["id"]
    candidates = candidates.filter(pl.col("id").is_in(staying.implode()))
    if not candidates.height:
        return []

    # A tail is accounted for if the erased id had a head that is still in use.
    tails = candidates.select("tail").unique()
    trials = tails.join(heads.head(max(1, _MOST_TRIALS // tails.height)).to_frame(), how="cross")
    trials = trials.filter(_likenesses(trials["head"] + trials["tail"], key).is_in(known))
    found = people.filter(pl.col("likeness").is_in(known))["id"]
    is_another = pl.col("tail").is_in(pl.concat([trials["tail"], _cuts(found)["tail"]]).implode())
    is_another |= (pl.col("head") != "") & (pl.col("head").n_unique().over("tail") > 1)  # each series has that number
    return candidates.filter(pl.col("gained") | ~is_another)["id"].unique().sort().to_list()
