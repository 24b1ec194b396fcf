"""The largest inputs that are read. They stand far above real tables, and stop a small file from filling the memory."""

from reticent.core import InputError

MOST_COLUMNS = 20_000
MOST_CELL = 5_000_000  # characters
MOST_LINE = 32_000_000  # characters
EXCEL_ROWS = 1_048_576
_ALWAYS_UNPACKED = 256 * 2**20  # bytes
_ALWAYS_CELLS = 25_000_000
_ALWAYS_ROWS = 5_000_000
_MOST_ROWS_A_BYTE = 20
_MOST_RATIO = 100  # unpacked bytes, or cells, for each byte of the file


def most_unpacked(packed: int) -> int:
    return max(_ALWAYS_UNPACKED, _MOST_RATIO * packed)


def need_unpacked(name: str, unpacked: int, packed: int) -> None:
    if unpacked > most_unpacked(packed):
        raise InputError("unpacks_too_large", table=name, limit=f"{most_unpacked(packed) // 2**20:,} MB")


def need_columns(name: str, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError("too_many_columns", table=name, columns=columns, most=MOST_COLUMNS)


def need_size(name: str, rows: int, columns: int, packed: int) -> None:
    need_columns(name, columns)
    need_cells(name, rows * columns, packed)
    need_rows(name, rows, packed)


def need_cells(name: str, cells: int, packed: int) -> None:
    if cells > (most := max(_ALWAYS_CELLS, _MOST_RATIO * packed)):
        raise InputError("unpacks_too_large", table=name, limit=f"{most:,} cells")


def need_rows(name: str, rows: int, packed: int) -> None:
    if rows > (most := max(_ALWAYS_ROWS, _MOST_ROWS_A_BYTE * packed)):
        raise InputError("unpacks_too_large", table=name, limit=f"{most:,} rows")
