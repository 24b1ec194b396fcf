"""Parquet."""

import io
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from reticent.core import InputError, Message
from reticent.tables import limits
from reticent.tables.declared import Declared
from reticent.tables.formats.written import Written
from reticent.tables.options import EDITION, Reading
from reticent.tables.plain_types import is_infinite, with_plain_types
from reticent.tables.stored import Origin
from reticent.tables.table import Table
from reticent.tables.typed import typed_frame

# Without these, Polars panics at a time zone such as +05:30, and at a database's intervals.
_SETTINGS = ("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "POLARS_IMPORT_INTERVAL_AS_STRUCT")
_TITLES = "variable_labels"  # a key of the file's own metadata
_INTERVAL = pl.Struct({"months": pl.Int32, "days": pl.Int32, "nanoseconds": pl.Duration("ns")})


def read(data: bytes, origin: Origin, reading: Reading) -> Table:
    rows, schema = shape(data, origin.name)
    limits.need_size(origin.name, rows, len(schema), origin.stored_bytes)
    frame, warnings = rows_of(data, origin.name, 0, rows, reading.edition)
    index = [name for name in frame.columns if name.startswith("__index_level_")]  # as pandas saves an unnamed one
    return Table(frame, replace(origin, how=["Parquet"], warnings=warnings, index=index), reading, _titles(data, frame))


def _titles(data: bytes, frame: pl.DataFrame) -> dict[str, Declared]:
    """Another program may have put anything under that key."""
    try:
        titles = dict(json.loads(pl.read_parquet_metadata(io.BytesIO(data)).get(_TITLES, "{}")))
    except (ValueError, TypeError, RecursionError):
        return {}
    return {name: Declared(title=titles[name]) for name in frame.columns if isinstance(titles.get(name), str)}


def shape(source: bytes | Path, name: str) -> tuple[int, pl.Schema]:
    """The number of rows, and the columns as they are stored."""
    with _reading(name):
        scan = pl.scan_parquet(source, glob=False)
        return scan.select(pl.len()).collect().item(), scan.collect_schema()


def rows_of(
    source: bytes | Path, name: str, start: int, length: int, edition: int = EDITION
) -> tuple[pl.DataFrame, list[Message]]:
    """Some rows in plain types, and the warnings. A path stands for one piece of a larger table."""
    with _reading(name):
        scan = pl.scan_parquet(source, glob=False)
        for column, dtype in scan.collect_schema().items():
            if dtype == _INTERVAL:
                try:
                    scan.select(pl.selectors.by_name(column)).head(1).collect()
                except pl.exceptions.PolarsError:
                    raise InputError("unreadable_intervals", column=column, table=name) from None
        frame = scan.slice(start, length).collect()
        # Polars reads Spark's INT96 times as nanoseconds, which end in 2262. The pieces of a table must agree in type.
        fine = [cells for cells in frame.iter_columns() if cells.dtype == pl.Datetime("ns")]
        if fine and (isinstance(source, Path) or any(is_infinite(cells).any() for cells in fine)):
            wider = frame.schema | {cells.name: pl.Datetime("us") for cells in fine}
            with suppress(pl.exceptions.SchemaError):  # they are stored as nanoseconds
                frame = pl.scan_parquet(source, glob=False, schema=wider).slice(start, length).collect()
        return with_plain_types(frame, name, edition)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    added = [setting for setting in _SETTINGS if setting not in os.environ]
    os.environ.update(dict.fromkeys(added, "1"))
    pl.Config.reload_env_vars()
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError("damaged_parquet", table=name, cause=str(error).partition("\n")[0]) from None
    finally:
        for setting in added:
            os.environ.pop(setting, None)
        pl.Config.reload_env_vars()


def write(table: Table) -> Written:
    buffer = io.BytesIO()
    declared = {name: table.declared_for(name) for name in table.names}
    labels = {
        _TITLES: {name: known.title for name, known in declared.items() if known.title},
        "value_labels": {
            name: {str(code).removesuffix(".0"): label for code, label in known.labels.items()}
            for name, known in declared.items()
            if known.labels
        },
    }
    typed_frame(table).write_parquet(buffer, metadata={key: json.dumps(some) for key, some in labels.items() if some})
    return Written(buffer.getvalue())
