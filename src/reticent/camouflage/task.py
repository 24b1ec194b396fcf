"""What the user asked of `disguise`, checked against the table before any work is done."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from reticent.camouflage.analyses import Analysis, FeatureMatrix
from reticent.camouflage.forms import type_name
from reticent.camouflage.options import DisguiseOptions
from reticent.camouflage.steps import DIGITS, SHORT_DIGITS, Scale, StepCounts, decimals_of, fit_steps, spelt_like
from reticent.core import InputError, Message, Option
from reticent.core.arrays import Floats, Ints
from reticent.core.parallel import by_column
from reticent.core.randomness import generator
from reticent.tables.column import Column
from reticent.tables.options import Kind, items
from reticent.tables.roles import guard, need_one_role_each
from reticent.tables.table import Table


@dataclass(frozen=True)
class ScaledColumn:
    """A column of the release, real or decoy."""

    scale: Scale
    steps: StepCounts
    type: str

    @property
    def values(self) -> Floats:
        return self.scale.values(self.steps)


@dataclass(frozen=True)
class DisguiseTask:
    table: Table
    real: dict[str, ScaledColumn]  # in the table's order
    passed: list[str]
    dropped: list[str]
    decoy_names: list[str]
    options: DisguiseOptions
    seed: int  # of the analyses
    _truths: dict[Analysis, Ints] = field(default_factory=dict)

    @property
    def as_spelt(self) -> list[str]:
        """The columns whose very cells are released."""
        return [*self.passed, *self.real] if self.options.method == "shuffle" else self.passed

    def values(self, name: str) -> Floats:
        return self.table.column(name).values.to_numpy()

    @cached_property
    def matrix(self) -> FeatureMatrix:
        return FeatureMatrix.of(map(self.values, self.real), len(self.table), len(self.real))

    def labels(self, analysis: Analysis, matrix: FeatureMatrix) -> Ints:
        return analysis.labels(matrix, self.options.clusters, self.seed)

    def truth(self, analysis: Analysis) -> Ints:
        """What an analysis finds in the original."""
        if analysis not in self._truths:
            self._truths[analysis] = self.labels(analysis, self.matrix)
        return self._truths[analysis]


def matrix_of(columns: list[ScaledColumn]) -> FeatureMatrix:
    return FeatureMatrix.of((column.values for column in columns), len(columns[0].steps.counts), len(columns))


def define_task(table: Table, options: DisguiseOptions) -> DisguiseTask:
    seed = int(generator(options.seed).integers(2**30))  # from which the analyses start
    roles = {Option(name): table.find_all(Option(name), getattr(options, name)) for name in ("columns", "drop", "keep")}
    need_one_role_each(roles)
    columns, drop, keep = roles.values()
    if not (real := [name for name in table.names if name in columns]):
        raise InputError("no_columns_to_disguise")
    table = as_numbers(table, real)
    dropped = list(dict.fromkeys(drop + [name for name in table.origin.index if name not in (*real, *keep)]))
    passed = [name for name in table.names if name not in (*real, *dropped)]
    guard(table, [name for name in passed if name not in keep], {})
    names = _decoy_names(table, options)
    scaled = by_column(lambda name: _scaled(table, table.column(name).settled()), real, len(table))
    numbers = dict(zip(real, scaled, strict=True))
    sample = pl.DataFrame([column.steps.counts for column in numbers.values()], orient="col")
    least = 2 * options.clusters
    if sample.head(10_000).n_unique() < least and (rows := sample.n_unique()) < least:
        have, asked = "has" if len(real) == 1 else "have", Option("clusters", options.clusters)
        raise InputError("too_few_rows_for_clusters", columns=real, have=have, rows=rows, asked=asked, least=least)
    return DisguiseTask(table, numbers, passed=passed, dropped=dropped, decoy_names=names, options=options, seed=seed)


def as_numbers(table: Table, names: list[str]) -> Table:
    """Naming a column says that it holds quantities, even if some are spelt 007 or have twenty digits."""
    columns = by_column(table.column, names, len(table))
    if doubtful := [column.name for column in columns if column.kind is not Kind.NUMBER]:
        kinds = dict.fromkeys(doubtful, Kind.NUMBER) | dict(table.reading.kinds)
        table = replace(table, reading=replace(table.reading, kinds=kinds))
    for name in doubtful:
        try:
            kind = table.column(name).kind
        except InputError as error:
            cause = error.message
            if error.id == "cell_does_not_fit_type":  # its advice is about an option that the user did not give
                cause = Message("cell_is_no_number", problem=error.values["problem"])
            raise InputError("disguised_column_not_numeric", column=name, cause=cause) from None
        if kind is not Kind.NUMBER:
            raise InputError("disguised_column_not_numeric", column=name, cause=Message("typed_as_other", kind=kind))
    return table


def _scaled(table: Table, column: Column) -> ScaledColumn:
    if not len(column.known):
        raise InputError("disguised_column_empty", column=column.name)
    stored = table.without_gap_codes([column.name]).cells(column.name).dtype  # tags such as .d make it text
    digits = SHORT_DIGITS if stored == pl.Float32 else DIGITS
    scale, steps = fit_steps(np.asarray(column.values.to_numpy(), float), decimals_of(column.known), digits)
    if stored.is_numeric():
        return ScaledColumn(replace(scale, shown=int(stored.is_float())), steps, type_name(stored))
    return ScaledColumn(spelt_like(scale, steps, column.text, column.notation.decimal == ","), steps, "text")


def _decoy_names(table: Table, options: DisguiseOptions) -> list[str]:
    names = [name.strip() for item in items(options.decoy_names) for name in item.split(",")]
    taken = [name.casefold() for name in [*table.names, *names]]
    for name in names:
        if not name or taken.count(name.casefold()) > 1:
            raise InputError("unusable_decoy_name", name=name)
    count = 1 if options.method == "single" else options.decoys
    if names and count not in (None, len(names)):
        raise InputError("wrong_number_of_decoy_names", names=len(names), decoys=count)
    return names
