"""Between typed cells and text, with nothing lost either way."""

from collections.abc import Iterator

import polars as pl

from reticent.tables.numbers import spell_numbers


def as_text(series: pl.Series) -> pl.Series:
    """The text of each cell, empty for a null or a NaN."""
    dtype = series.dtype
    if dtype.is_float():
        series = series.fill_nan(None)
        text = spell_numbers(series) if (series == series.round()).all() else series.cast(pl.String)
    elif isinstance(dtype, pl.Datetime):
        midnights = not dtype.time_zone and (series == series.dt.truncate("1d")).all()
        zone = "%:z" if dtype.time_zone else ""
        text = series.dt.to_string("%Y-%m-%d" if midnights else f"%Y-%m-%d %H:%M:%S%.f{zone}")
    elif isinstance(dtype, pl.Duration):
        text = series.dt.to_string("iso")
    elif dtype == pl.Binary:
        text = series.bin.encode("hex")
    elif dtype.is_nested() or dtype == pl.Object:
        text = pl.Series([None if cell is None else str(cell) for cell in series.to_list()], dtype=pl.String)
    else:
        text = series.cast(pl.String)
    return text.fill_null("") if text.has_nulls() else text


def as_typed(text: pl.Series) -> pl.Series:
    """Numbers or ISO dates as such, if every cell's text can be had back from them. Otherwise the text itself."""
    for typed in _attempts(text):
        if typed.null_count() == text.null_count():
            if not typed.dtype.is_float():
                if (as_text(typed) == text).all():
                    return typed
            elif typed.is_finite().all() and ((typed.cast(pl.String) == text) | (spell_numbers(typed) == text)).all():
                return typed
    return text


def _attempts(text: pl.Series) -> Iterator[pl.Series]:
    yield text.cast(pl.Int64, strict=False)
    yield text.cast(pl.Float64, strict=False)
    if decimals := text.drop_nulls().head(1).str.extract(r"\.([0-9]{1,15})$").str.len_chars().sum():
        yield text.cast(pl.Decimal(38, int(decimals)), strict=False)  # 12.50 keeps its zero
    yield text.str.to_date("%Y-%m-%d", strict=False)
    yield text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)
