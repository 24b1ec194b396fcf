"""What the user asked of `disguise`, checked against the table before any work is done."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real

import numpy as np
import polars as pl

from reticent.camouflage.analyses import Analysis, Cloud, cloud_of
from reticent.camouflage.forms import type_name
from reticent.camouflage.steps import (
    DIGITS,
    SHORT_DIGITS,
    Floats,
    Ints,
    Scale,
    Steps,
    decimals_of,
    fit_steps,
    spelt_like,
)
from reticent.core.errors import InputError, need_choice, need_share, need_whole
from reticent.core.words import counted, listed, percent, quoted
from reticent.tables.column import Column
from reticent.tables.options import Kind, Names, items
from reticent.tables.roles import guard, need_one_role_each
from reticent.tables.table import Table

_MOST_CLUSTERS, _MOST_DECOYS = 100, 5000


@dataclass(frozen=True)
class Decoys:
    """The settings of the default method."""

    max_ari: float = 0.45
    min_ari: float = 0.8
    decoys: int | None = None


@dataclass(frozen=True)
class Single:
    """The settings of the paper's method, with its defaults."""

    r: float = 0.5
    q: float | None = None
    tt: int = 10
    tr1: float = 0.05
    tr2: float = 0.5


@dataclass(frozen=True)
class Numbers:
    """A column of the release, real or decoy."""

    scale: Scale
    steps: Steps
    type: str

    @property
    def values(self) -> Floats:
        return self.scale.values(self.steps)


@dataclass(frozen=True)
class Task:
    table: Table
    real: dict[str, Numbers]  # in the table's order
    passed: list[str]
    dropped: list[str]
    decoy_names: list[str]
    clusters: int
    settings: Decoys | Single
    seed: int  # of the analyses
    _truths: dict[Analysis, Ints] = field(default_factory=dict)

    def values(self, name: str) -> Floats:
        return self.table.column(name).values.to_numpy()

    @cached_property
    def cloud(self) -> Cloud:
        return cloud_of(map(self.values, self.real), len(self.table), len(self.real))

    def labels(self, analysis: Analysis, cloud: Cloud) -> Ints:
        return analysis.labels(cloud, self.clusters, self.seed)

    def truth(self, analysis: Analysis) -> Ints:
        """What an analysis finds in the original."""
        if analysis not in self._truths:
            self._truths[analysis] = self.labels(analysis, self.cloud)
        return self._truths[analysis]


def cloud_from(columns: list[Numbers]) -> Cloud:
    return cloud_of((column.values for column in columns), len(columns[0].steps.counts), len(columns))


def settings_for(method: str, clusters: int, given: dict[str, float | None]) -> Decoys | Single:
    """`given` has the options of both methods, with None for those left out."""
    need_choice("--method", method, ("decoys", "single"))
    need_whole("--clusters", clusters, 2)
    if clusters > _MOST_CLUSTERS:
        raise InputError(f"--clusters can be at most {_MOST_CLUSTERS}, not {clusters:,}.")
    defaults = Decoys() if method == "decoys" else Single()
    chosen = {name: value for name, value in given.items() if value is not None}
    for name, value in chosen.items():
        flag = "--" + name.replace("_", "-")
        if not hasattr(defaults, name):
            raise InputError(f"{flag} is for --method {'single' if method == 'decoys' else 'decoys'} only.")
        if name in ("tt", "decoys"):
            need_whole(flag, value, 1)
        elif name != "q":
            need_share(flag, value)
        if name in ("r", "q", "tr1") and not (isinstance(value, Real) and 0 < value < math.inf):
            raise InputError(f"{flag} must be a number above 0, not {value!r}.")
    settings = replace(defaults, **chosen)  # type: ignore[arg-type]
    if isinstance(settings, Single) and settings.tr2 >= (most := (clusters - 1) / clusters):
        raise InputError(
            f"RC'' can't be above {percent(settings.tr2)}: with {clusters} clusters, the best matching always keeps "
            f"1 row in {clusters}, so at most {percent(most)} change. Pass a lower --tr2, such as {0.8 * most:.2f}, or "
            "use --method decoys."
        )
    return settings


def define_task(
    table: Table,
    columns: Names,
    drop: Names,
    keep: Names,
    decoy_names: Names,
    clusters: int,
    settings: Decoys | Single,
    seed: int,
) -> Task:
    given = {"--columns": columns, "--drop": drop, "--keep": keep}
    roles = {option: table.find_all(option, names) for option, names in given.items()}
    need_one_role_each(roles)
    if not (real := [name for name in table.names if name in roles["--columns"]]):
        raise InputError("--columns must name at least one column of numbers.")
    table = _as_numbers(table, real)
    dropped = roles["--drop"] + [name for name in table.origin.index if name not in (*real, *roles["--keep"])]
    passed = [name for name in table.names if name not in (*real, *dropped)]
    guard(table, [name for name in passed if name not in roles["--keep"]], {})
    names = _decoy_names(table, decoy_names, settings)
    numbers = {name: _numbers(table, table.column(name).settled()) for name in real}
    sample = pl.DataFrame([column.steps.counts for column in numbers.values()], orient="col")
    if sample.head(10_000).n_unique() < 2 * clusters > (different := sample.n_unique()):
        raise InputError(
            f"{listed(real, most=4)} {'has' if len(real) == 1 else 'have'} only {counted(different, 'different row')}, "
            f"and --clusters {clusters} needs {2 * clusters}. Name more columns, or fewer clusters."
        )
    return Task(table, numbers, passed, list(dict.fromkeys(dropped)), names, int(clusters), settings, seed)


def _as_numbers(table: Table, names: list[str]) -> Table:
    """Naming a column says that it holds quantities, even if some are spelt 007 or have twenty digits."""
    if doubtful := [name for name in names if table.column(name).kind is not Kind.NUMBER]:
        kinds = dict.fromkeys(doubtful, Kind.NUMBER) | dict(table.reading.kinds)
        table = replace(table, reading=replace(table.reading, kinds=kinds))
    for name in doubtful:
        try:
            if table.column(name).kind is not Kind.NUMBER:
                raise InputError(f"--type makes it a {table.column(name).kind}")
        except InputError as error:
            cause = str(error).partition(". Correct it")[0].rstrip(".")
            raise InputError(
                f"--columns takes numbers, and {quoted(name)} holds something else. {cause}. Leave the column out of "
                "--columns, or list its mark for a gap in --missing."
            ) from None
    return table


def _numbers(table: Table, column: Column) -> Numbers:
    if not len(column.known):
        raise InputError(f"--columns: {quoted(column.name)} is empty. Leave it out.")
    stored = table.without_gap_codes([column.name]).cells(column.name).dtype  # tags such as .d make it text
    digits = SHORT_DIGITS if stored == pl.Float32 else DIGITS
    scale, steps = fit_steps(np.asarray(column.values.to_numpy(), float), decimals_of(column.known), digits)
    if stored.is_numeric():
        return Numbers(replace(scale, shown=int(stored.is_float())), steps, type_name(stored))
    return Numbers(spelt_like(scale, steps, column.text, "comma" in column.style), steps, "text")


def _decoy_names(table: Table, given: Names, settings: Decoys | Single) -> list[str]:
    names = [name.strip() for item in items(given) for name in item.split(",")]
    taken = [name.casefold() for name in [*table.names, *names]]
    for name in names:
        if not name or taken.count(name.casefold()) > 1:
            raise InputError(f"--decoy-names: {quoted(name)} is empty, repeated, or the name of a column already.")
    count = settings.decoys if isinstance(settings, Decoys) else 1
    if names and count not in (None, len(names)):
        raise InputError(f"--decoy-names gives {counted(len(names), 'name')} for {counted(count or 0, 'new column')}.")
    if (count or 0) > _MOST_DECOYS:
        raise InputError(f"--decoys can be at most {_MOST_DECOYS:,}.")
    return names
