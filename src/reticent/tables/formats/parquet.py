"""Parquet."""

import io
from dataclasses import replace

import polars as pl

from reticent.core.errors import InputError
from reticent.tables import limits
from reticent.tables.formats.written import Written
from reticent.tables.options import Reading
from reticent.tables.table import Origin, Table
from reticent.tables.typed import typed_frame


def read(data: bytes, origin: Origin, reading: Reading) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        limits.need_cells(origin.name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()), len(data))
        frame = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{origin.name} is not a whole Parquet file ({cause}). Export it again.") from None
    index = [name for name in frame.columns if name.startswith("__index_level_")]  # as pandas saves an unnamed one
    return Table(frame, replace(origin, how=["Parquet"], index=index), reading)


def write(table: Table) -> Written:
    buffer = io.BytesIO()
    typed_frame(table).write_parquet(buffer)
    return Written(buffer.getvalue())
