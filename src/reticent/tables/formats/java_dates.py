"""Java's date patterns, in which ARFF declares its dates."""

import re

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
