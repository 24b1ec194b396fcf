"""When two spellings of an identifier name the same person."""

import polars as pl

from reticent.tables.column import Column

THOUSANDS = r"^[1-9][0-9]{0,2}\.000$"


def normal_ids(texts: pl.Series) -> pl.Series:
    """NFKC, lower case, single inner spaces and no outer ones, and 123.0 as 123. Leading zeros stay.

    Tokens are computed from this form, so changing it would change every token that users have handed out.
    """
    folded = texts.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()
    return folded.str.replace(r"^(-?[0-9]+)\.0*$", "$1")


def exact_ids(texts: pl.Series) -> pl.Series:
    """For erasure: the normal form, except that 1.000, which may well be a thousand, is not taken for 1."""
    ids = normal_ids(texts)
    short = (ids.str.len_bytes() <= 3).arg_true()
    spelt = texts.gather(short).str.normalize("NFKC").str.strip_chars()
    is_thousand = spelt.str.contains(THOUSANDS)
    return ids.scatter(short.filter(is_thousand), spelt.filter(is_thousand))


def loose_ids(ids: pl.Series) -> pl.Series:
    """Without punctuation, spaces and the zeros that lead a number. Ledgers hold its hashes, so it can't change."""
    bare = ids.str.replace_all(r"[^\p{L}\p{N}]", "").str.replace_all(r"(^|\p{L})0+([0-9])", "${1}${2}")
    return bare.zip_with(bare != "", ids)


def unpadded(ids: pl.Series) -> pl.Series:
    """Where SPSS, Stata or SAS only shows zeros before a number, the id is the number, and keeps its token."""
    return ids.str.replace("^0+([0-9]+)$", "$1")


def column_ids(column: Column) -> pl.Series:
    """Each row's identifier in its normal form, or null for a gap."""
    known = column.lexicon.drop_nulls("value")["text"]
    ids = unpadded(known) if column.declared.is_zero_padded else normal_ids(known)
    return column.text.replace_strict(known, ids, default=None, return_dtype=pl.String)
