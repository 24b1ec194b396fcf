"""Dates as people write them. The order of day and month comes from evidence or from the user, never from a guess."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

Precision = Literal["month", "day", "time", "zoned"]

_MONTHS = {
    spelling: str(number)
    for number, spellings in enumerate(
        (
            "jan january januar janvier", "feb february februar février", "mar march mär mrz märz mars",
            "apr april avril", "may mai", "jun june juni juin", "jul july juli juillet", "aug august août",
            "sep sept september septembre", "oct october okt oktober octobre", "nov november novembre",
            "dec december dez dezember décembre",
        ),
        start=1,
    )
    for spelling in spellings.split()
}  # fmt: skip
_YEAR = "(?P<y>[0-9]{4}|[0-9]{2})"
_DAY = r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th)?"
_NAME = r"(?P<m>\p{L}{3,9})\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = (
    r"(?:(?:t|,? +)(?P<h>[0-9]{1,2}):(?P<min>[0-9]{2})(?::(?P<s>[0-9]{2})(?:[.,](?P<f>[0-9]{1,9}))?)?"
    r" ?(?P<half>am|pm)? ?(?P<zone>z|utc|gmt|[+-][0-9]{2}(?::?[0-9]{2})?)?)?"
)
# In the form `either`, d and m are the first and second number until the order is settled.
_FORMS = {
    "iso": r"(?P<y>[0-9]{4})[-/.](?P<m>[0-9]{1,2})[-/.](?P<d>[0-9]{1,2})",
    "either": rf"(?P<d>[0-9]{{1,2}})(?:[-/]|\. ?)(?P<m>[0-9]{{1,2}})(?:[-/]|\. ?){_YEAR}",
    "day first": rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_NAME}[-/, ]*{_YEAR}",
    "name first": rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    "ideographs": r"(?P<y>[0-9]{4})年(?P<m>[0-9]{1,2})月(?P<d>[0-9]{1,2})日",
    "month": r"(?P<y>(?:1[89]|2[01])[0-9]{2})-(?P<m>0[1-9]|1[0-2])(?P<d>)",
    "month first": r"(?P<m>0?[1-9]|1[0-2]|\p{L}{3,9})[-/ ](?P<y>(?:1[89]|2[01])[0-9]{2})(?P<d>)",
    "compact": r"(?P<y>(?:1[89]|2[01])[0-9]{2})(?P<m>[0-9]{2})(?P<d>[0-9]{2})",
}
_YEAR_MAY_LEAD = r"^[0-9]{2}[-/](?:0[1-9]|1[0-2])[-/](?:0[1-9]|[12][0-9]|3[01])(?:$|[^0-9])"
CENTURY_RULE = "00 to 29 as 2000 to 2029, and 30 to 99 as 1930 to 1999"


@dataclass(frozen=True)
class Dates:
    values: pl.Series  # microseconds, in UTC if zoned; null where a text is no date
    precision: Precision = "day"
    order: str = ""  # dmy, mdy or ymd, if some text needed one
    doubt: str = ""  # a text that reads both ways, if nothing settles the order
    clash: tuple[str, str] | None = None  # two texts that need opposite orders
    short_years: bool = False


def read_dates(texts: pl.Series, order: str | None = None, compact: bool = False) -> Dates:
    """Read distinct texts. `compact` admits 19800131, which is otherwise a number."""
    if texts.str.contains("^[0-9]{4}-[0-9]{2}-[0-9]{2}$").all():
        return Dates(texts.str.to_date("%Y-%m-%d", strict=False).cast(pl.Datetime("us")))
    parts = _parts(texts, compact)
    numeric = parts.filter(pl.col("form") == "either")
    year_may_lead = len(numeric) > 0 and numeric["text"].str.contains(_YEAR_MAY_LEAD).all()
    if order == "ymd" or (order is None and year_may_lead and not numeric["d"].is_between(1, 31).all()):
        order, swap = "ymd", (pl.col("form") == "either") & (pl.col("y").str.len_chars() == 2)
        parts = parts.with_columns(
            y=pl.when(swap).then(pl.col("d").cast(pl.String).str.zfill(2)).when(pl.col("form") != "either").then("y"),
            d=pl.when(swap).then(pl.col("y").cast(pl.Int64)).otherwise("d"),
        )
    either = numeric if year_may_lead else numeric.filter(pl.col("d") != pl.col("m"))
    day_first = either.filter(pl.col("d").is_between(13, 31), pl.col("m") <= 12)["text"]
    month_first = either.filter(pl.col("m").is_between(13, 31), pl.col("d") <= 12)["text"]
    doubt, clash = "", None
    if order is None and len(day_first) and len(month_first):
        clash = day_first[0], month_first[0]
    elif order is None and len(either) and (year_may_lead or not len(day_first) + len(month_first)):
        doubt = either["text"][0]
    order = order or ("mdy" if len(month_first) > len(day_first) else "dmy")
    if order == "mdy":
        swap = pl.col("form") == "either"
        parts = parts.with_columns(d=pl.when(swap).then("m").otherwise("d"), m=pl.when(swap).then("d").otherwise("m"))
    values = texts.clear(len(texts)).cast(pl.Int64, strict=False).scatter(parts["row"], _moments(parts).cast(pl.Int64))
    values = values.cast(pl.Datetime("us"))
    short_years = bool((parts["y"].str.len_chars() == 2).any())
    return Dates(values, _precision(parts, values), order if len(either) else "", doubt, clash, short_years)


def _parts(texts: pl.Series, compact: bool) -> pl.DataFrame:
    rest = pl.DataFrame({"text": texts}).with_row_index("row").with_columns(lower=pl.col("text").str.to_lowercase())
    found = []
    for form, pattern in _FORMS.items():
        if form != "compact" or compact:
            fits = rest["lower"].str.contains(f"^{pattern}{_TIME}$")
            groups = pl.col("lower").str.extract_groups(f"^{pattern}{_TIME}$").struct.unnest()
            found.append(rest.filter(fits).select("row", "text", groups, form=pl.lit(form)))
            rest = rest.filter(~fits)
    return pl.concat(found, how="diagonal").with_columns(
        pl.col("m").replace(_MONTHS).cast(pl.Int64, strict=False),
        pl.col("d").cast(pl.Int64, strict=False).fill_null(1),
        pl.col("h", "min", "s").cast(pl.Int64).fill_null(0),
    )


def _moments(parts: pl.DataFrame) -> pl.Series:
    year = pl.col("y").cast(pl.Int64)
    year = pl.when(pl.col("y").str.len_chars() == 2).then(1930 + (year + 70) % 100).otherwise(year)
    day = pl.format("{}-{}-{}", year.cast(pl.String).str.zfill(4), "m", "d").str.to_date("%Y-%m-%d", strict=False)
    hour = pl.when(pl.col("half").is_null()).then("h").otherwise(pl.col("h") % 12 + 12 * (pl.col("half") == "pm"))
    zone = pl.col("zone").str.replace(":", "").str.pad_end(5, "0").cast(pl.Int64, strict=False).fill_null(0)
    ahead = zone.sign() * (zone.abs() // 100 * 60 + zone.abs() % 100)
    fraction = pl.col("f").str.pad_end(6, "0").str.slice(0, 6).cast(pl.Int64).fill_null(0)
    clock = pl.duration(hours=hour, minutes=pl.col("min") - ahead, seconds="s", microseconds=fraction, time_unit="us")
    valid = (pl.col("h") < 24) & (pl.col("min") < 60) & (pl.col("s") < 61)
    return parts.select(pl.when(valid).then(day.cast(pl.Datetime("us")) + clock)).to_series()


def _precision(parts: pl.DataFrame, values: pl.Series) -> Precision:
    if parts["zone"].count():
        return "zoned"
    if (values != values.dt.truncate("1d")).any():
        return "time"
    return "month" if parts["form"].str.starts_with("month").all() else "day"


def spreadsheet_dates(days: pl.Series) -> pl.Series:
    """From days since the end of 1899, to the second."""
    return (((days - 25_569) * 86_400).round().cast(pl.Int64) * 1_000_000).cast(pl.Datetime("us"))


def spell_dates(values: pl.Series, precision: Precision) -> pl.Series:
    """ISO 8601, to the column's precision."""
    layouts = {"month": "%Y-%m", "day": "%Y-%m-%d", "time": "%Y-%m-%dT%H:%M:%S%.f", "zoned": "%Y-%m-%dT%H:%M:%S%.fZ"}
    return values.dt.to_string(layouts[precision])
