"""The forms in which people, databases and health systems write dates, as patterns over lower-case text."""

MONTHS = {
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

LONE_YEAR = "(?:1[89]|2[01])[0-9]{2}"
_YEAR = "(?P<y>[0-9]{4}|[0-9]{2})"
_FULL_YEAR = f"(?P<y>{LONE_YEAR})"
_DAY = r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th)?"
_NAME = r"(?P<m>\p{L}{3,9})\.?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
# A day or a month, as trials and MySQL write one that is not known.
_UNKNOWN = r"(?:00?|99|unk?n?|uk|nk|xx+|uu+|--|\?\?+)"
_ZONE = r"(?P<zone>z|utc|gmt|[+-][0-9]{2}(?::?[0-9]{2})?)?"
_CLOCK = r"(?P<h>[0-9]{1,2}):(?P<min>[0-9]{2})(?::(?P<s>[0-9]{2})(?:[.,](?P<f>[0-9]{1,9}))?)?"
_TIME = rf"(?:(?:t|,? +){_CLOCK} ?(?P<half>am|pm)? ?{_ZONE})?"
# SAS puts a colon before the time and DB2 a hyphen. Both Oracle and DB2 put points in it, and SQL Server a third colon.
_ANY_TIME = (
    r"(?:(?:t|,? +|[:-])(?P<h>[0-9]{1,2})(?:[:.](?P<min>[0-9]{2})(?:[:.](?P<s>[0-9]{2})(?:[.,:](?P<f>[0-9]{1,12}))?)?"
    rf"|$) ?(?P<half>am|pm)? ?{_ZONE}(?: utc|\[[\w/+-]+\])?)?"
)
_COMPACT = rf"{_FULL_YEAR}(?P<m>[0-9]{{2}})(?P<d>[0-9]{{2}})"
_COMPACT_TIME = rf"(?P<h>[0-9]{{2}})(?P<min>[0-9]{{2}})(?:(?P<s>[0-9]{{2}})(?:\.(?P<f>[0-9]{{1,9}}))?)?{_ZONE}"

# In the form `either`, d and m are the first and second number until the order is settled.
_DAYS = {
    "iso": r"(?P<y>[0-9]{4})[-/.](?P<m>[0-9]{1,2})[-/.](?P<d>[0-9]{1,2})",
    "either": rf"(?P<d>[0-9]{{1,2}})(?:[-/]|\. ?)(?P<m>[0-9]{{1,2}})(?:[-/]|\. ?){_YEAR}",
    "day first": rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_NAME}[-/, ]*{_YEAR}",
    "name first": rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    "ideographs": r"(?P<y>[0-9]{4})年(?P<m>[0-9]{1,2})月(?P<d>[0-9]{1,2})日",
}
_MONTHS = {
    "month": rf"{_FULL_YEAR}-(?P<m>0[1-9]|1[0-2])",
    "month first": rf"(?P<m>0?[1-9]|1[0-2]|\p{{L}}{{3,9}})[-/ ]{_FULL_YEAR}",
}
_UNKNOWN_PARTS = {
    "year": rf"{_FULL_YEAR}(?:[-/]{_UNKNOWN}(?:[-/](?:{_UNKNOWN}|[0-9]{{2}}))?|---[0-9]{{2}})?",
    "year last": rf"(?:{_UNKNOWN}[-/. ]?)?{_UNKNOWN}[-/. ]{_FULL_YEAR}",
    "year after letters": rf"un ?unk ?{_FULL_YEAR}",
    "month before day": rf"{_FULL_YEAR}[-/](?P<m>0[1-9]|1[0-2])[-/]{_UNKNOWN}",
    "month after day": rf"{_UNKNOWN}[-/. ]?(?P<m>[a-z]{{3}})[-/. ]?{_FULL_YEAR}",
    "month number after day": rf"{_UNKNOWN}[-/.](?P<m>0?[1-9]|1[0-2])[-/.]{_FULL_YEAR}",
    "month number before day": rf"(?P<m>0?[1-9]|1[0-2])/{_UNKNOWN}/{_FULL_YEAR}",
}
_EXPORTS = {
    "padded day": rf"{_WEEKDAY}{_NAME} +{_DAY} +{_YEAR}{_ANY_TIME}",
    "named iso": rf"{_FULL_YEAR}[-/ ]?{_NAME}[-/ ]?{_DAY}{_ANY_TIME}",
    "unix": rf"{_WEEKDAY}{_NAME} +{_DAY} {_CLOCK} (?:{_ZONE} )?{_FULL_YEAR}",
    "basic": rf"{_COMPACT}t{_COMPACT_TIME}",
    "hl7": rf"{_COMPACT}(?P<h>[0-9]{{2}})(?P<min>[0-9]{{2}})(?P<s>[0-9]{{2}})?(?P<zone>[+-][0-9]{{4}})",
    "month run on": rf"(?P<m>[a-z]{{3}}){_FULL_YEAR}",
    "month last": rf"{_FULL_YEAR}[-/ ]?(?P<m>[a-z]{{3}})",
    "month number last": rf"{_FULL_YEAR}[/m](?P<m>0?[1-9]|1[0-2])",
}


def forms(compact: bool, edition: int) -> dict[str, str]:
    """By name, in the order to try them. A name that starts with `month` or `year` tells the form's precision.

    `compact` admits those that are otherwise numbers, such as 19800131.
    """
    days = dict(_DAYS)
    if compact:
        days["compact"] = _COMPACT
    if edition == 1:
        return {name: pattern + _TIME for name, pattern in (days | _MONTHS).items()}
    found = _UNKNOWN_PARTS | {name: pattern + _ANY_TIME for name, pattern in days.items()} | _MONTHS | _EXPORTS
    if compact:
        found["compact time"] = _COMPACT + _COMPACT_TIME
        found["month compact"] = rf"{_FULL_YEAR}(?P<m>0[1-9]|1[0-2])"
    return found
