"""Replace the values that fewer than k people have, by the nearest label of a hierarchy that k have, or else by `*`."""

from pathlib import Path

import polars as pl

from reticent.core.arrays import Ints
from reticent.tables.cells import ANY
from reticent.tables.column import Column
from reticent.tables.hierarchies import hierarchy_files, read_hierarchy


def parents_of(column: Column, folder: Path | None) -> dict[str, tuple[str, ...]]:
    """For each text of the column, the labels above it, without the root. Empty where it has no hierarchy's file."""
    if folder is None or not (files := hierarchy_files(folder, [column.name])):
        return {}
    paths, known = read_hierarchy(files[column.name], column).paths, column.lexicon.drop_nulls("value")
    return {text: paths[value][1:-1] for text, value in zip(known["text"], column.spell(known["value"]), strict=True)}


def without_rare_values(column: Column, rows: Ints, people: Ints, k: int, folder: Path | None) -> pl.Series:
    """The text of those `rows`, whose people are `people`. A spelling of its own is a value of its own."""
    text, parents = column.text.gather(rows), parents_of(column, folder)
    pairs = pl.DataFrame({"text": text, "person": people}).filter(column.codes[rows] >= 0).unique()
    pairs = pairs.with_columns(label=pl.col("text"))
    is_rare = pl.col("person").n_unique().over("label") < k
    for level in range(max(map(len, parents.values()), default=0)):
        parent = pl.col("text").replace_strict({text: above[level] for text, above in parents.items()})
        pairs = pairs.with_columns(label=pl.when(is_rare).then(parent).otherwise("label"))
    pairs = pairs.with_columns(label=pl.when(is_rare).then(pl.lit(ANY)).otherwise("label"))
    changed = pairs.filter(pl.col("label") != pl.col("text")).unique("text")
    return text.replace(changed["text"], changed["label"])
