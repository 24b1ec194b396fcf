"""What the owner declares to be public: the columns' values and bounds, and the rules that every row obeys."""

import re
import tomllib
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Literal

import polars as pl
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from reticent.core import InputError, Option, read_bytes
from reticent.core.arrays import Mask
from reticent.tables.column import Column
from reticent.tables.options import Kind
from reticent.tables.table import Table

_FORMAT, _MOST_BYTES = 1, 4 * 2**20
_READS_A_FILE = re.compile(r"(?i)read_(csv|parquet|ipc|json)")  # the table functions of Polars
Bound = FiniteFloat | datetime | date | None


class PublicDomain(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    values: Annotated[list[str | bool | int | FiniteFloat], Field(min_length=1)] | None = None
    min: Bound = None
    max: Bound = None
    decimals: Annotated[int, Field(ge=-9, le=15)] | None = None
    gaps: bool | None = None  # None leaves that to be found out, with noise


class _SchemaFile(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    format: Literal[1] = 1
    rules: list[str] = []
    columns: dict[str, PublicDomain] = {}


@dataclass(frozen=True)
class Schema:
    domains: dict[str, PublicDomain] = field(default_factory=dict)
    rules: list[str] = field(default_factory=list)

    def of(self, name: str) -> PublicDomain:
        return self.domains.get(name) or PublicDomain()


def read_schema(path: Path | None, table: Table, columns: list[str]) -> Schema:
    """`columns` are those that are synthesized."""
    if path is None:
        return Schema()
    if len(content := read_bytes(path, most=_MOST_BYTES + 1)) > _MOST_BYTES:
        raise InputError("invalid_schema", path=path, cause="it is larger than 4 MB")
    try:
        stored = tomllib.loads(content.decode("utf-8-sig"))
        if isinstance(version := stored.get("format"), int) and version > _FORMAT:
            raise InputError("newer_format", path=path, kind="schema", version=version)
        given = _SchemaFile.model_validate(stored)
    except (UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError("invalid_schema", path=path, cause=str(error)) from None
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(
            "invalid_schema", path=path, cause=f"at {'.'.join(map(str, problem['loc'][:3]))}: {problem['msg']}"
        ) from None
    domains = {table.find(Option("schema"), name): domain for name, domain in given.columns.items()}
    for name in (name for name in domains if name in columns):
        if fault := _fault(domains[name], table.column(name)):
            raise InputError("invalid_schema", path=path, cause=f"{name} {fault}")
    blank = pl.DataFrame({name: table.column(name).known.clear(1) for name in columns})
    for rule in given.rules:
        obeying(blank, [rule])
        dates = {name for name in pl.sql_expr(rule).meta.root_names() if table.column(name).kind is Kind.DATE}
        if len(dates) > 1 and "-" in re.sub("'.*?'|\".*?\"", "", rule) and "interval" not in rule.lower():
            raise InputError("invalid_schema_rule", rule=rule, cause="write a span of time as INTERVAL '10 days'")
    return Schema(domains, given.rules)


def _fault(domain: PublicDomain, column: Column) -> str | None:
    bounds = [bound for bound in (domain.min, domain.max) if bound is not None]
    if len(bounds) == 1 or (bounds and domain.values):
        return "needs either values, or both min and max"
    if not column.is_ordered and (bounds or domain.decimals is not None):
        return "holds categories, so it takes values and no bounds or decimals"
    if column.kind is Kind.DATE and (
        domain.values or domain.decimals is not None or not all(isinstance(b, date) for b in bounds)
    ):
        return "holds dates, so it takes min and max, written without quotes as in 2020-01-31"
    if column.kind is Kind.NUMBER and not all(type(each) in (int, float) for each in domain.values or bounds):
        return "holds numbers, which are written without quotes"
    low, high = (str(each) if isinstance(each, date) else each for each in bounds or (0, 0))
    return "has a min above its max" if low > high else None  # type: ignore[operator]


def obeying(values: pl.DataFrame, rules: list[str]) -> Mask:
    """Each rule is a condition in SQL. As in a database's CHECK, a row passes where a gap leaves it undecided."""
    passes = pl.repeat(True, values.height, eager=True)
    for rule in rules:
        if _READS_A_FILE.search(rule):
            raise InputError("invalid_schema_rule", rule=rule, cause="it may not read other tables")
        try:
            holds = values.with_columns(pl.sql_expr(rule).alias("\0rule"))["\0rule"]
        except pl.exceptions.PolarsError as error:
            raise InputError("invalid_schema_rule", rule=rule, cause=str(error).splitlines()[0]) from None
        if holds.dtype != pl.Boolean:
            raise InputError("invalid_schema_rule", rule=rule, cause="it is neither true nor false")
        passes &= holds.fill_null(True)
    return passes.to_numpy()
