"""Java's date patterns, in which ARFF declares its dates."""

import re
from contextlib import suppress
from datetime import datetime

ISO_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
_PART = re.compile(r"'[^']*'|([A-Za-z])\1*|.", re.DOTALL)
_EXACT = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"}
_BY_LETTER = dict(zip("yMdDHhmsSaEZXz", "%Y %m %d %j %H %I %M %S %f %p %a %z %z %Z".split(), strict=True))


def strftime_layout(pattern: str) -> str | None:
    """The same pattern for `strptime`, or None if it has a field without a counterpart."""
    layout = ""
    for part in (found[0] for found in _PART.finditer(pattern)):
        if part[0].isascii() and part[0].isalpha():
            if part[0] not in _BY_LETTER:
                return None
            layout += _EXACT.get(part) or _BY_LETTER[part[0]]
        else:
            layout += (part.strip("'") or "'").replace("%", "%%")
    return layout


def has_short_year(pattern: str) -> bool:
    return any(found[0] in ("y", "yy") for found in _PART.finditer(pattern))


def parse_date(text: str, pattern: str) -> datetime:
    """Under y or yy, Java puts a year of two digits into the hundred years that began 80 years ago.

    It takes a longer one as it stands.
    """
    layout = strftime_layout(pattern) or ""
    if has_short_year(pattern):
        with suppress(ValueError):
            moment, now = datetime.strptime(text, layout.replace("%Y", "%y")), datetime.now()
            year = now.year - 80 + (moment.year - (now.year - 80)) % 100
            is_before_the_start = (year, moment.month, moment.day) < (now.year - 80, now.month, now.day)
            return moment.replace(year=year + 100 if is_before_the_start else year)
    return datetime.strptime(text, layout.replace("%y", "%Y"))
