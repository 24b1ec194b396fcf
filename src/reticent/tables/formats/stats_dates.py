"""The date and time formats of SPSS, Stata and SAS. Each program stores a number, and its format tells what it counts.

pyreadstat converts only some formats, so its conversion stays off and a format is known by its family.
"""

import re
from datetime import date, datetime

import polars as pl

from reticent.tables.dates import SPSS_DAY_ZERO, STATA_DAY_ZERO

_FAMILIES = {  # of each program: what a format's numbers count. The first match holds
    "SPSS": {
        "seconds": r"(?:DATETIME|YMDHMS|[AEJS]?DATE|QYR|MOYR|WKYR)[0-9.]*",
        "duration": r"[DM]?TIME[0-9.]*",
    },
    "Stata": {
        "duration": r"%-?t[cC][HhMmSsAa:._]+",
        "milliseconds": r"%-?tc.*",
        "leap milliseconds": r"%-?tC.*",
        "days": r"%-?t?d.*",
        "weeks": r"%-?tw.*",
        "months": r"%-?tm.*",
        "quarters": r"%-?tq.*",
        "half years": r"%-?th.*",
        "years": r"%-?ty.*",
        "business days": r"%-?tb.*",
    },
    "SAS": {
        "seconds": r"(?:DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)|NLDATM[A-Z]*|[A-Z]{3}DFDT"
        r"|(?:[BE]|IS)8601(?:D[NTXZ]|LX))[0-9.]*",
        "duration": r"(?:TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIM[A-Z]*|(?:[BE]|IS)8601(?:T[MXZ]|LZ))[0-9.]*",
        "days": r"(?:DATE|DAY|DOWNAME|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|JULDAY|JULIAN|PDJUL[GI]|MONNAME"
        r"|MONTH|MONYY|YYMON|YEAR|QTRR?|WEEKDAT[EX]|WEEKDAY|(?:YY)?WEEK[UVW]|WORDDAT[EX]|NENGO|MINGUO|H(?:EB)?DATE"
        r"|JDATE[A-Z]+|JNENGO[A-Z]*|NLDATE[A-Z]*|[A-Z]{3}DF(?:D[DEN]|DWN|M[NY]|W[DK]X)|(?:[BE]|IS)8601DA)[0-9.]*",
    },
}
_MONTHS_IN = {"months": 1, "quarters": 3, "half years": 6, "years": 12}
_MICROSECONDS_IN = {"days": 86_400_000_000, "seconds": 1_000_000, "milliseconds": 1000, "leap milliseconds": 1000}
_AFTER_LEAP_SECONDS = sorted(
    [date(year, 1, 1) for year in (*range(1973, 1981), 1988, 1990, 1991, 1996, 1999, 2006, 2009, 2017)]
    + [date(year, 7, 1) for year in (1972, 1981, 1982, 1983, 1985, 1992, 1993, 1994, 1997, 2012, 2015)]
)
DAY_ZERO = {"SPSS": SPSS_DAY_ZERO, "Stata": STATA_DAY_ZERO, "SAS": STATA_DAY_ZERO}
# The same, in microseconds from 1970.
_ZERO = {program: (day - date(1970, 1, 1)).days * _MICROSECONDS_IN["days"] for program, day in DAY_ZERO.items()}
PERIODS = ("weeks", *_MONTHS_IN)


def unit_of(program: str, display_format: str) -> str | None:
    """What the numbers count, if this is the format of a date, a time or a duration."""
    spelt = display_format if program == "Stata" else display_format.upper()
    return next((unit for unit, family in _FAMILIES[program].items() if re.fullmatch(family, spelt)), None)


def to_dates(numbers: pl.Series, program: str, unit: str) -> pl.Series | None:
    """A period becomes its first day. None if the numbers give no dates of the years 1 to 9999."""
    numbers = numbers.cast(pl.Float64)
    if unit == "business days":  # the calendar is in a file of its own
        return None
    if unit in PERIODS:
        whole = numbers.floor().clip(-1e6, 1e6).cast(pl.Int64) - (1960 if unit == "years" else 0)
        months = whole // 52 * 12 if unit == "weeks" else whole * _MONTHS_IN[unit]
        if not (months // 12 + 1960).is_between(1, 9999).all():
            return None
        first = months.to_frame("months").select(pl.date(pl.col("months") // 12 + 1960, pl.col("months") % 12 + 1, 1))
        days = first.to_series().cast(pl.Int64) + (whole % 52 * 7 if unit == "weeks" else 0)
        return days.cast(pl.Date)
    if unit == "leap milliseconds":
        for day in _AFTER_LEAP_SECONDS:
            numbers = numbers - 1000 * (numbers >= (day - STATA_DAY_ZERO).days * 86_400_000).cast(pl.Int64)
    step = 1 if (program, unit) == ("SAS", "seconds") else 1000  # SPSS's larger numbers hold no exact microseconds
    steps = (numbers * (_MICROSECONDS_IN[unit] / step)).round()
    earliest, latest = ((end - datetime(1970, 1, 1)).total_seconds() * 1e6 for end in (datetime.min, datetime.max))
    if not (steps * step + _ZERO[program]).is_between(earliest, latest).all():
        return None
    moments = (steps.cast(pl.Int64) * step + _ZERO[program]).cast(pl.Datetime("us"))
    return moments.cast(pl.Date) if (moments == moments.dt.truncate("1d")).all() else moments


def to_numbers(dates: pl.Series, program: str, unit: str) -> pl.Series:
    if unit in PERIODS:
        years = dates.dt.year().cast(pl.Int64) - (0 if unit == "years" else 1960)
        if unit == "weeks":
            return years * 52 + ((dates.dt.ordinal_day() - 1) // 7).clip(upper_bound=51)
        return (years * 12 + dates.dt.month() - 1) // _MONTHS_IN[unit]
    milliseconds = (dates.cast(pl.Datetime("us")).cast(pl.Int64) - _ZERO[program]) // 1000
    return pl.Series(milliseconds.to_numpy() / (_MICROSECONDS_IN[unit] // 1000), nan_to_null=True)


def to_clock(numbers: pl.Series, program: str) -> pl.Series:
    """Times and durations as text such as 26:30:00, whose hours do not end at 24."""
    total = (numbers.cast(pl.Float64).abs() * (1 if program == "Stata" else 1000)).round().cast(pl.Int64)
    hours, minutes, seconds = (
        part.cast(pl.String).str.zfill(2) for part in (total // 3_600_000, total // 60_000 % 60, total // 1000 % 60)
    )
    fraction = ("." + (total % 1000).cast(pl.String).str.zfill(3)).replace(".000", "")
    clock = hours + ":" + minutes + ":" + seconds + fraction
    return ("-" + clock).zip_with((numbers < 0).fill_null(False), clock)


def from_clock(texts: pl.Series, program: str) -> pl.Series:
    """Null for a text that is no time."""
    sign, hours, minutes, seconds = texts.str.extract_groups(r"^(-?)(\d+):(\d\d):(\d\d(?:\.\d{3})?)$").struct.unnest()
    total = hours.cast(pl.Float64) * 3600 + minutes.cast(pl.Float64) * 60 + seconds.cast(pl.Float64)
    total = total * (1 - 2 * (sign == "-").cast(pl.Int64))
    return (total * 1000).round() if program == "Stata" else total
