"""Lay the real and the false columns out as a release, and write down in two keys what undoes it."""

import secrets
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from reticent.camouflage.forms import column_form, exact_text, file_form, typed
from reticent.camouflage.key_files import KeyFile
from reticent.camouflage.noise import keyed_numbers, keyed_order
from reticent.camouflage.perturbing import Perturbation
from reticent.camouflage.shuffling import column_order, inverse, packed
from reticent.camouflage.steps import steps_digest
from reticent.camouflage.task import DisguiseTask, ScaledColumn
from reticent.core.arrays import Ints
from reticent.core.parallel import by_column
from reticent.tables.spellings import patches_between, plain, text_digest
from reticent.tables.table import Table, Taken


@dataclass(frozen=True)
class KeySecrets:
    """Independent of each other, and of any seed."""

    outer: bytes = field(default_factory=partial(AESGCM.generate_key, 256), repr=False)
    inner: bytes = field(default_factory=partial(AESGCM.generate_key, 256), repr=False)


@dataclass(frozen=True)
class DisguisedTable:
    table: Table
    numbers: dict[str, ScaledColumn]  # by their names in the release, with their rows in the original's order
    real_names: dict[str, str]  # the original's name of each real one among them
    sources: dict[str, Ints]  # the original's row in each place, for each column of the release


def assemble(
    task: DisguiseTask, perturbed: Perturbation, decoys: list[ScaledColumn], keys: KeySecrets
) -> DisguisedTable:
    if task.options.method == "shuffle":
        return _shuffled(task, perturbed, keys)
    columns, count = [*perturbed.columns, *decoys], len(task.real)
    if task.options.method == "single":
        order = list(range(count))
        order.insert(int(keyed_numbers(keys.outer, "columns", 1)[0] % (count + 1)), count)
    else:
        order = keyed_order(keys.outer, "columns", len(columns)).tolist()
    own = [*task.real, *task.decoy_names]
    names = [own[place] for place in order] if task.decoy_names else _neutral_names(len(order), task.table.names)
    numbers = {name: columns[place] for name, place in zip(names, order, strict=True)}
    sources = keyed_order(keys.inner, "rows", len(task.table))

    parts: dict[str, Taken | pl.Series] = {}
    for name in task.table.names:
        if name in task.passed:
            parts[name] = Taken(sources)
        elif name == own[0]:
            parts |= {new: typed(c.scale.spell(c.steps[sources]), c.type) for new, c in numbers.items()}
    table = _with_header(task.table.rebuilt(parts))
    # Nothing but the key may tell a real column from a decoy.
    table = replace(table, declared={name: known for name, known in table.declared.items() if name not in numbers})
    real_names = {name: own[place] for name, place in zip(names, order, strict=True) if place < count}
    return DisguisedTable(table, numbers, real_names, dict.fromkeys(table.names, sources))


def _shuffled(task: DisguiseTask, perturbed: Perturbation, keys: KeySecrets) -> DisguisedTable:
    names, count = [name for name in task.table.names if name not in task.dropped], len(task.table)
    rows = keyed_order(keys.inner, "rows", count)

    def sources_of(name: str) -> Ints:
        if name in task.passed:
            return rows
        return perturbed.swaps[name].sources[rows[column_order(keys.outer, names.index(name), count)]]

    sources = dict(zip(names, by_column(sources_of, names, count), strict=True))
    table = task.table.rebuilt({name: Taken(own) for name, own in sources.items()})
    return DisguisedTable(_with_header(table), {}, {}, sources)


def _with_header(table: Table) -> Table:
    dialect = table.origin.dialect and replace(table.origin.dialect, has_header=True)
    return replace(table, origin=replace(table.origin, dialect=dialect, headings={}))


def _neutral_names(count: int, taken: list[str]) -> list[str]:
    stem, folded = "x", {name.casefold() for name in taken}
    while not folded.isdisjoint(names := [f"{stem}{place:0{len(str(count))}}" for place in range(1, count + 1)]):
        stem += "x"
    return names


def make_keys(
    task: DisguiseTask, perturbed: Perturbation, made: DisguisedTable, keys: KeySecrets, seen: Table, folder: Path
) -> tuple[KeyFile, KeyFile]:
    """`seen` is the release as it reads back, so that the keys also undo whatever its format changed."""
    run, there = secrets.token_hex(16), dict(zip(made.table.names, seen.names, strict=True))
    texts = by_column(lambda name: plain(seen.text(there[name])), task.as_spelt, len(seen))
    plains, version = dict(zip(task.as_spelt, texts, strict=True)), 2 if perturbed.swaps else 1
    reading = {}
    if dialect := seen.origin.dialect:
        reading = {"encoding": dialect.encoding, "separator": dialect.separator, "header": 1 + dialect.sep_line}
    outer = {
        "secret": keys.outer.hex(),
        "rows": len(task.table),
        "reading": reading,
        "columns": [{"name": there[name]} | _outer_column(name, made, plains) for name in made.table.names],
        "order": [name for name in task.table.names if name not in task.dropped],
    }
    if perturbed.swaps:
        outer["shuffled"] = list(perturbed.swaps)

    def inner_column(name: str) -> dict[str, Any]:
        base = plains[name].gather(inverse(made.sources[name])) if name in plains else None
        return _inner_column(task, perturbed, name, base)

    inner = {
        "secret": keys.inner.hex(),
        "file": file_form(task.table),
        "columns": by_column(inner_column, task.table.names, len(seen)),
    }
    return KeyFile(folder / "outer.key", "outer", run, outer, version), KeyFile(
        folder / "inner.key", "inner", run, inner, version
    )


def _outer_column(name: str, made: DisguisedTable, plains: dict[str, pl.Series]) -> dict[str, Any]:
    if name in plains:
        return {"was": name, "scale": None, "digest": text_digest(plains[name])}
    column = made.numbers[name]
    digest = steps_digest(column.steps[made.sources[name]])
    return {"was": made.real_names.get(name), "scale": asdict(column.scale), "digest": digest}


def _inner_column(task: DisguiseTask, perturbed: Perturbation, name: str, base: pl.Series | None) -> dict[str, Any]:
    text, real = exact_text(task.table, name), task.real.get(name)
    if base is None:
        base = real.scale.spell(real.steps) if real else pl.repeat("", len(text), dtype=pl.String, eager=True)
    return {
        "name": name,
        "blocks": asdict(perturbed.blocks[name]) if name in perturbed.blocks else None,
        **({"swaps": packed(perturbed.swaps[name].blocks)} if name in perturbed.swaps else {}),
        "patches": patches_between(base, text),
        "digest": text_digest(text),
        "form": column_form(task.table, name),
    }
