"""PostgreSQL, through its ADBC driver, which moves whole columns in the server's binary format."""

import re
import secrets
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import quote

import polars as pl

from reticent.core import InputError, Message, suggestion
from reticent.core.addresses import Address
from reticent.core.extras import need_extra
from reticent.tables.databases.database import Database, SqlTypes, identifier
from reticent.tables.texts import as_typed

_LONGEST_NAME = 63  # bytes. The server would cut a longer one short
_SECONDS_TO_CONNECT = 20
# The driver's own form of any other type is lossy or opaque, so the server is asked for its text.
_BINARY = {"bool", "int2", "int4", "int8", "float4", "float8", "bytea", "text", "date", "timestamp", "timestamptz"}
_TYPES = {
    pl.Boolean: "boolean",
    pl.Int16: "smallint",
    pl.Int32: "integer",
    pl.Int64: "bigint",
    pl.Float32: "real",
    pl.Float64: "double precision",
    pl.Binary: "bytea",
    pl.Date: "date",
    pl.Time: "time",
}
# Without the last two, two readings of one table could give its rows in different orders.
_SETTINGS = (
    "DateStyle = ISO",
    "IntervalStyle = iso_8601",
    "TimeZone = UTC",
    "lock_timeout = '10s'",
    "row_security = off",  # a policy that would hide rows then gives an error
    "synchronize_seqscans = off",
    "max_parallel_workers_per_gather = 0",
)
_TYPE_NAME = re.compile(r'[\w ."]+(?:\([0-9]+(?:,-?[0-9]+)?\))?[a-z ]*(?:\[\])?')
_COLUMNS = """
    select a.attname::text as name, base.typname::text as family,
        format_type(base.oid, case when t.typtype = 'd' then t.typtypmod else a.atttypmod end) as type
    from pg_attribute a join pg_type t on t.oid = a.atttypid
    join pg_type base on base.oid = case when t.typtype = 'd' then t.typbasetype else t.oid end
    where a.attrelid = to_regclass($1) and a.attnum > 0 and not a.attisdropped order by a.attnum"""
_TABLES = """
    select case when pg_table_is_visible(c.oid) then '' else nspname || '.' end || relname
    from pg_class c join pg_namespace n on n.oid = relnamespace
    where relkind in ('r', 'v', 'm', 'p', 'f') and nspname !~ '^pg_|^information_schema$' order by 1"""


class PostgreSQL(Database):
    def __init__(self, address: Address, is_writing: bool) -> None:
        super().__init__(address)
        self._driver = need_extra("adbc_driver_postgresql.dbapi", "databases", "PostgreSQL's tables")
        try:
            self._connection = self._driver.connect(_with_settings(address), autocommit=True)
        except self._driver.Error as error:
            cause = self._cause(error)
            advice = Message("where_passwords_go" if "password" in cause else "check_address")
            raise InputError("no_connection", database=address.database, cause=cause, advice=advice) from None
        try:
            self._run("begin" if is_writing else "begin isolation level repeatable read read only")
            for setting in _SETTINGS:
                self._run(f"set local {setting}")
        except InputError:
            self.close()
            raise

    def read(self, table: str) -> tuple[pl.DataFrame, SqlTypes]:
        name = self._qualified(table)
        columns = self._rows(_COLUMNS, name)
        if not columns.height:
            known = self._rows(_TABLES).to_series().to_list()
            advice = suggestion(table, known) if known else ""
            raise InputError("no_database_table", database=self.address.database, table=table, advice=advice)
        as_text = {column for column, family, _ in columns.iter_rows() if family not in _BINARY}
        frame = self._select(name, columns["name"].to_list(), as_text)
        if endless := {cells.name for cells in frame.iter_columns() if _is_past_the_calendar(cells)}:
            frame = self._select(name, frame.columns, as_text | endless)
        typed = {column: _typed(frame.get_column(column), family, type) for column, family, type in columns.iter_rows()}
        return pl.DataFrame(typed), dict(zip(columns["name"], columns["type"], strict=True))

    def _select(self, name: str, columns: list[str], as_text: set[str]) -> pl.DataFrame:
        fields = [identifier(column) + ("::text" if column in as_text else "") for column in columns]
        return self._rows(f"select {', '.join(fields)} from {name}").rechunk()

    def identity(self, table: str) -> Hashable | None:
        query = "select pg_postmaster_start_time()::text, current_database()::text, to_regclass($1)::oid::text"
        found = self._rows(query, self._qualified(table)).row(0)
        return found if found[2] else None

    def write(self, table: str, frame: pl.DataFrame, types: SqlTypes) -> None:
        for long in (name for name in frame.columns if len(name.encode()) > _LONGEST_NAME):
            raise InputError("name_too_long_for_database", name=long, most=_LONGEST_NAME)
        name, draft = self._qualified(table), f"reticent_{secrets.token_hex(8)}"
        if self._rows("select 1 from pg_inherits where to_regclass($1) in (inhrelid, inhparent)", name).height:
            raise InputError("table_is_part_of_another", table=table)
        sent = pl.DataFrame({f"c{place}": _as_sent(cells) for place, cells in enumerate(frame.iter_columns())})
        with self._cursor() as cursor:
            cursor.adbc_ingest(draft, _PlainArrow(sent), mode="create", temporary=True)
        fields = [
            f"c{place}::{self._type_of(cells.dtype, types.get(cells.name))} as {identifier(cells.name)}"
            for place, cells in enumerate(frame.iter_columns())
        ]
        if (schema := self.address.schema) and not self._has_schema(schema):
            self._run(f"create schema {identifier(schema)}")
        if self.identity(table):
            self._run(f"drop table {name}")  # which fails if a view or a foreign key depends on it
        self._run(f"create table {name} as select {', '.join(fields)} from pg_temp.{draft}")
        self._run(f"drop table pg_temp.{draft}")

    def _type_of(self, dtype: pl.DataType, earlier: str | None) -> str:
        """The earlier type, if this server knows it. It may come from a key's file, so it must be a type alone."""
        if earlier and _TYPE_NAME.fullmatch(earlier) and self._rows("select to_regtype($1)::text", earlier).item():
            return earlier
        if isinstance(dtype, pl.Datetime):
            return "timestamptz" if dtype.time_zone else "timestamp"
        return "numeric" if isinstance(dtype, pl.Decimal) else _TYPES.get(dtype.base_type(), "text")

    def _qualified(self, table: str) -> str:
        """A dot parts a schema from a table only where there is such a schema."""
        schema, _, rest = table.partition(".")
        parts = [self.address.schema, table] if self.address.schema else [table]
        if not self.address.schema and schema and rest and self._has_schema(schema):
            if self._rows("select to_regclass($1)::text", identifier(table)).item():
                raise InputError("ambiguous_table_name", table=table, schema=schema)
            parts = [schema, rest]
        for long in (part for part in parts if len(part.encode()) > _LONGEST_NAME):
            raise InputError("name_too_long_for_database", name=long, most=_LONGEST_NAME)
        return ".".join(map(identifier, parts))

    def _has_schema(self, name: str) -> bool:
        return bool(self._rows("select to_regnamespace($1)::text", identifier(name)).item())

    def commit(self) -> None:
        self._run("commit")

    def close(self) -> None:
        with suppress(self._driver.Error):
            self._connection.close()

    def _run(self, statement: str) -> None:
        with self._cursor() as cursor:
            cursor.adbc_statement.set_sql_query(statement)
            cursor.adbc_statement.execute_update()

    def _rows(self, query: str, *values: str) -> pl.DataFrame:
        with self._cursor() as cursor:
            cursor.execute(query, values or None)
            return pl.DataFrame(cursor.fetch_arrow())

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except (self._driver.Error, pl.exceptions.ComputeError, OSError) as error:
            cause = self._cause(error)
            if re.search("server closed|terminating connection|connection to server|no connection|SSL SYSCALL", cause):
                raise InputError("connection_lost", database=self.address.database) from None
            if "row-level security" in cause:
                raise InputError("rows_hidden_by_policy", database=self.address.database, cause=cause) from None
            raise InputError("database_refused", database=self.address.database, cause=cause) from None

    def _cause(self, error: Exception) -> str:
        """The server's or libpq's own first line."""
        text = str(error)
        for _, secret in self.address.secrets:
            text = text.replace(quote(secret, safe=""), "***").replace(secret, "***") if len(secret) > 3 else text
        line = re.sub(r"^.*?(?:ERROR: +|Failed to connect: )", "", text.strip().partition("\n")[0])
        return " ".join(line.split()).rstrip(".")


class _PlainArrow:
    """A frame as an Arrow stream, which the driver takes without pyarrow."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self.__arrow_c_stream__ = frame.__arrow_c_stream__


def _with_settings(address: Address) -> str:
    settings = [("client_encoding", "UTF8"), *address.secrets]
    if "connect_timeout=" not in address.database:
        settings.append(("connect_timeout", str(_SECONDS_TO_CONNECT)))
    query = "&".join(f"{key}={quote(value, safe='')}" for key, value in settings)
    return address.database + ("&" if "?" in address.database else "?") + query


def _is_past_the_calendar(cells: pl.Series) -> bool:
    """The driver turns an infinite date into one that is merely far away."""
    if cells.dtype != pl.Date and not isinstance(cells.dtype, pl.Datetime):
        return False
    days = cells.to_physical() if cells.dtype == pl.Date else cells.to_physical() // 86_400_000_000
    return not days.is_between(-719_162, 2_932_896).all()


def _typed(cells: pl.Series, family: str, type: str) -> pl.Series:
    """What came as text, in the type that holds it exactly if there is one."""
    if family == "time":
        typed = cells.str.to_time("%H:%M:%S%.f", strict=False)
    elif family != "numeric":
        return cells
    elif (size := re.fullmatch(r"numeric\(([0-9]+),([0-9]+)\)", type)) and int(size[2]) <= int(size[1]) <= 38:
        typed = cells.cast(pl.Decimal(int(size[1]), int(size[2])), strict=False)
    else:
        return as_typed(cells)
    return typed if typed.null_count() == cells.null_count() else cells


def _as_sent(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Time:
        return cells.dt.to_string("%H:%M:%S%.f")
    return cells.cast(pl.String) if isinstance(cells.dtype, pl.Decimal) else cells
