"""SQLite. A cell there has a type of its own, so a column's is worked out from its cells and its declaration."""

import re
import sqlite3
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from reticent.core import InputError, Message, suggestion
from reticent.core.addresses import Address
from reticent.tables.databases.database import Database, SqlTypes, identifier
from reticent.tables.texts import as_text, as_typed

_SECONDS_TO_WAIT = 20  # for another program's lock
_ROWS_AT_ONCE = 100_000
_TYPE_NAME = re.compile(r"[A-Za-z0-9_ ]+(?:\([0-9, ]+\))?")
_TYPES = {pl.Boolean: "BOOLEAN", pl.Binary: "BLOB", pl.Date: "DATE", pl.Datetime: "TIMESTAMP"}


class SQLite(Database):
    def __init__(self, address: Address, is_writing: bool) -> None:
        super().__init__(address)
        self._path = Path(address.database)
        self._is_new = not self._path.exists()
        if self._is_new and not is_writing:
            raise InputError("no_sqlite_file", path=self._path)
        with self._refusals():
            uri = f"{self._path.absolute().as_uri()}?mode={'rwc' if is_writing else 'ro'}"
            self._connection = sqlite3.connect(uri, timeout=_SECONDS_TO_WAIT, isolation_level=None, uri=True)
        try:
            self._rows("pragma secure_delete = on")  # or a replaced table's rows would stay in the file
            self._rows("begin immediate" if is_writing else "begin")
        except InputError:
            self.close()
            raise

    def read(self, table: str) -> tuple[pl.DataFrame, SqlTypes]:
        if not self.identity(table):
            known = [name for (name,) in self._rows("select name from sqlite_master where type in ('table', 'view')")]
            advice = suggestion(table, known) if known else ""
            raise InputError("no_database_table", database=self._path, table=table, advice=advice)
        types = dict(self._rows("select name, type from pragma_table_xinfo(?) where hidden != 1", table))
        pieces: list[list[pl.Series]] = [[] for _ in types]
        with self._refusals():
            cursor = self._connection.execute(f"select {', '.join(map(identifier, types))} from {identifier(table)}")
            while rows := cursor.fetchmany(_ROWS_AT_ONCE):
                for column, cells in zip(pieces, zip(*rows, strict=True), strict=True):
                    column.append(_series(cells))
        return pl.DataFrame({name: _column(some, types[name]) for name, some in zip(types, pieces, strict=True)}), types

    def identity(self, table: str) -> Hashable | None:
        found = self._rows(
            "select name from sqlite_master where type in ('table', 'view') and name = ? collate nocase", table
        )
        status = self._path.stat()
        return (status.st_dev, status.st_ino, found[0][0]) if found else None

    def foundations(self, table: str) -> set[Hashable]:
        """SQLite lets a table go although a view stands on it."""
        read = {table}

        def note(action: int, name: str | None, *_: object) -> int:
            if action == sqlite3.SQLITE_READ and name:
                read.add(name)
            return sqlite3.SQLITE_OK

        if self.identity(table):
            self._connection.set_authorizer(note)
            self._rows(f"select * from {identifier(table)} limit 0")
            self._connection.set_authorizer(None)
        return set(map(self.identity, read))

    def warnings_on_writing(self, tables: Sequence[str]) -> list[Message]:
        """A recipient is sent the whole file."""
        known = self._rows("select name from sqlite_master where type = 'table' and name not like 'sqlite%'")
        others = [name for (name,) in known if name.lower() not in map(str.lower, tables)]
        what = [Message("other_tables", count=len(others), names=others)] if others else []
        if self._rows("pragma freelist_count")[0][0]:
            what.append(Message("deleted_pages"))
        return [Message("sqlite_file_holds_more", path=self._path, what=what)] if what else []

    def write(self, table: str, frame: pl.DataFrame, types: SqlTypes) -> None:
        name, columns = identifier(table), frame.get_columns()
        fields = [f"{identifier(cells.name)} {_type_of(cells.dtype, types.get(cells.name))}" for cells in columns]
        self._rows(f"drop table if exists {name}")
        self._rows(f"create table {name} ({', '.join(fields)})")
        sent = [as_text(cells).set(cells.is_null(), None) if cells.dtype.is_temporal() else cells for cells in columns]
        with self._refusals():
            rows = pl.DataFrame(sent).iter_rows(buffer_size=_ROWS_AT_ONCE)
            self._connection.executemany(f"insert into {name} values ({', '.join('?' for _ in columns)})", rows)

    def commit(self) -> None:
        self._rows("commit")
        self._is_new = False
        self._rows("pragma wal_checkpoint(truncate)")  # or the file itself could still hold the replaced rows

    def close(self) -> None:
        self._connection.close()
        if self._is_new and not self._path.stat().st_size:
            self._path.unlink()

    def _rows(self, statement: str, *values: str) -> list[Any]:
        with self._refusals():
            return self._connection.execute(statement, values).fetchall()

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, ValueError) as error:
            raise InputError("database_refused", database=self._path, cause=str(error).rstrip(".")) from None


def _series(cells: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) <= 1:
        return pl.Series(cells)
    if kinds == {int, float} and all(abs(cell) < 2**53 for cell in cells if isinstance(cell, int)):
        return pl.Series(cells, dtype=pl.Float64, strict=False)
    return pl.Series([cell if cell is None else cell.hex() if type(cell) is bytes else str(cell) for cell in cells])


def _column(pieces: list[pl.Series], declared: str) -> pl.Series:
    dtypes = {piece.dtype for piece in pieces} - {pl.Null}
    if len(dtypes) == 1:
        cells = pl.concat([piece.cast(next(iter(dtypes))) for piece in pieces], rechunk=True)
    elif dtypes:
        cells = as_typed(pl.concat([as_text(piece).set(piece.is_null(), None) for piece in pieces], rechunk=True))
    else:
        cells = pl.repeat(None, sum(map(len, pieces)), dtype=pl.String, eager=True)
    if cells.dtype == pl.Int64 and "BOOL" in declared.upper() and cells.is_between(0, 1).all():
        return cells.cast(pl.Boolean)
    if cells.dtype == pl.String and re.search("DATE|TIMESTAMP", declared.upper()):
        return as_typed(cells)
    return cells


def _type_of(dtype: pl.DataType, earlier: str | None) -> str:
    if earlier and _TYPE_NAME.fullmatch(earlier):
        return earlier
    if dtype.is_numeric():
        return "INTEGER" if dtype.is_integer() else "REAL"
    return _TYPES.get(dtype.base_type(), "TEXT")
