"""Write tables to a database, all of them or none.

A table's promises are checked on its parcel: the very cells that the database is to hold, packed as Parquet. The
transaction that stores them reads them back, and is undone if one differs.
"""

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import polars as pl

from reticent.core import InputError, Message, PromiseError
from reticent.core.addresses import Address
from reticent.core.findings import warn_of_file
from reticent.tables.databases.database import Database, SqlTypes
from reticent.tables.databases.reading import as_table, connect, need_table_name
from reticent.tables.formats.written import Written
from reticent.tables.options import Reading
from reticent.tables.spellings import plain
from reticent.tables.table import Table
from reticent.tables.texts import as_text
from reticent.tables.typed import portable, typed_frame

_TYPES = "sql_types"  # a key of the parcel's metadata
_HELD_AS_THEY_ARE = (pl.Boolean, pl.Int16, pl.Int32, pl.Int64, pl.Float64, pl.String, pl.Binary, pl.Date)


def pack(table: Table, address: Address) -> Written:
    typed, buffer = typed_frame(table), io.BytesIO()
    frame = pl.DataFrame({name: _storable(table, name, typed.get_column(name), address) for name in table.names})
    earlier = {name: table.declared_for(name).sql_type.partition(" ") for name in table.names}
    types = {name: type for name, (system, _, type) in earlier.items() if system == address.system}
    frame.write_parquet(buffer, compression="lz4", metadata={_TYPES: json.dumps(types)})
    return Written(buffer.getvalue())


def _storable(table: Table, name: str, cells: pl.Series, address: Address) -> pl.Series:
    dtype = cells.dtype
    if dtype in _HELD_AS_THEY_ARE:
        return cells
    if address.system == "postgresql" and dtype in (pl.Float32, pl.Decimal, pl.Time):
        return cells
    if address.system == "postgresql" and isinstance(dtype, pl.Datetime):
        return cells.dt.cast_time_unit("us").dt.convert_time_zone("UTC") if dtype.time_zone else _in_microseconds(cells)
    if dtype.is_integer() and not (whole := cells.cast(pl.Int64, strict=False)).null_count() - cells.null_count():
        return whole
    cells = portable(table, name)
    return cells.replace("", None) if cells.dtype == pl.String else _in_microseconds(cells)


def _in_microseconds(cells: pl.Series) -> pl.Series:
    return cells.dt.cast_time_unit("us") if isinstance(cells.dtype, pl.Datetime) else cells


def _opened(parcel: bytes) -> tuple[pl.DataFrame, SqlTypes]:
    return pl.read_parquet(io.BytesIO(parcel)), json.loads(pl.read_parquet_metadata(io.BytesIO(parcel))[_TYPES])


def unpack(parcel: bytes, address: Address, reading: Reading) -> Table:
    return as_table(*_opened(parcel), address, reading)


def need_free_tables(targets: Sequence[Address], inputs: Sequence[object], overwrite: bool) -> None:
    """Before any work is done. All `targets` are in one database."""
    for target in targets:
        need_table_name(target)
    if (file := targets[0].file) and not file.exists():
        if not file.parent.is_dir():
            raise InputError("no_sqlite_folder", path=file, folder=file.parent)
        return
    with connect(targets[0]) as database:
        _need_free(database, targets, inputs, overwrite)
        warn_of_file(database.warnings_on_writing([target.table for target in targets]))


def _need_free(database: Database, targets: Sequence[Address], inputs: Sequence[object], overwrite: bool) -> None:
    existing = {target: found for target in targets if (found := database.identity(target.table))}
    sources = [each for each in inputs if isinstance(each, Address) and each.system == targets[0].system]
    for source in sources if existing else ():
        need_table_name(source)
        with connect(source) as other:
            foundations = other.foundations(source.table)
        for target in (target for target, found in existing.items() if found in foundations):
            raise InputError("table_is_input", address=target)
    if existing and not overwrite:
        raise InputError("output_exists", path=next(iter(existing)))


@contextmanager
def storing(parcels: Mapping[Address, bytes], inputs: Sequence[object], overwrite: bool) -> Iterator[None]:
    """The tables appear when the block ends well. All are in one database."""
    if not parcels:
        yield
        return
    with connect(next(iter(parcels)), is_writing=True) as database:
        _need_free(database, list(parcels), inputs, overwrite)
        for address, parcel in parcels.items():
            frame, types = _opened(parcel)
            database.write(address.table, frame, types)
            if changed := _changed_columns(frame, database.read(address.table)[0]):
                raise PromiseError(Message("database_changes_cells", address=address, columns=changed))
        yield
        database.commit()


def _changed_columns(sent: pl.DataFrame, stored: pl.DataFrame) -> list[str]:
    """A table in SQL has no order of rows, and may spell a number in its own way."""
    if sent.shape != stored.shape or sent.columns != stored.columns:
        return sent.columns
    pairs = {name: (sent.get_column(name), stored.get_column(name)) for name in sent.columns}
    return [name for name, (ours, theirs) in pairs.items() if not ours.equals(theirs) and _differ(ours, theirs)]


def _differ(ours: pl.Series, theirs: pl.Series) -> bool:
    if ours.dtype.is_float() and theirs.dtype.is_numeric():  # SQLite has no NaN, which is a gap to us too
        return not ours.fill_nan(None).sort().equals(theirs.cast(ours.dtype).fill_nan(None).sort())
    first, second = (as_text(cells).alias("text").value_counts(name="rows") for cells in (ours, theirs))
    plainly = [counts.with_columns(text=plain(counts["text"])).sort("text", "rows") for counts in (first, second)]
    return not plainly[0].equals(plainly[1])
