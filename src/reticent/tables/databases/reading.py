"""Read tables from a database, several of them as they were at one moment."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from dataclasses import replace

import polars as pl

from reticent.core import InputError
from reticent.core.addresses import Address
from reticent.tables.databases.database import Database, SqlTypes
from reticent.tables.databases.postgresql import PostgreSQL
from reticent.tables.databases.sqlite import SQLite
from reticent.tables.declared import Declared
from reticent.tables.options import Reading
from reticent.tables.stored import Origin
from reticent.tables.table import Table

_SYSTEMS = {"postgresql": ("PostgreSQL", PostgreSQL), "sqlite": ("SQLite", SQLite)}
_snapshots: ContextVar[tuple[ExitStack, dict[Address, Database]]] = ContextVar("snapshots")


def connect(address: Address, is_writing: bool = False) -> closing[Database]:
    return closing(_SYSTEMS[address.system][1](address, is_writing))


@contextmanager
def one_snapshot() -> Iterator[None]:
    """Within this block, the tables of one database are read in one transaction."""
    if _snapshots.get(None):
        yield
        return
    with ExitStack() as connections:
        token = _snapshots.set((connections, {}))
        try:
            yield
        finally:
            _snapshots.reset(token)


def need_table_name(address: Address) -> None:
    if not address.table:
        raise InputError("address_lacks_table", address=address)


def read_from_database(address: Address, reading: Reading) -> Table:
    need_table_name(address)
    if reading.sheet is not None:
        raise InputError("sheet_without_workbook", table=address.table)
    with one_snapshot():
        (connections, opened), database = _snapshots.get(), address.with_table("")
        if database not in opened:
            opened[database] = connections.enter_context(connect(database))
        return as_table(*opened[database].read(address.table), address, reading)


def as_table(frame: pl.DataFrame, types: SqlTypes, address: Address, reading: Reading) -> Table:
    how = [f"a table of {_SYSTEMS[address.system][0]}"]
    declared = {name: Declared(sql_type=f"{address.system} {type}") for name, type in types.items() if type}
    return Table(frame, Origin(address.table, how, address=replace(address, secrets=())), reading, declared)
