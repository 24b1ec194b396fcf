"""The forms in which a release shows its groups, and what its owner and its recipient are told of each."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReleaseForm:
    is_ordinary: bool = True  # every cell is a value of the column's own type, or a gap
    alters: bool = False  # a cell may be another member's value
    keeps_categories: bool = False  # labelled categories stay ordered in a frame and in Parquet
    meaning: str  # of a quasi-identifier, for the recipient
    legend: str = ""  # how to read the cells and how to analyse them, in Markdown
    detail: str = ""  # for the owner's verdict
    presence: str  # what the cells show of who is in the table


_VALUES_ARE_REAL = "Each published value is one that a member of the group has, so it shows that somebody has it."

FORMS = {
    "ranges": ReleaseForm(
        is_ordinary=False,
        meaning="Generalised: the value, or a range, set or label that covers it.",
        legend=(
            "`[20, 29]` is a range that holds the true value, ends included. `{a|b}` is one of those values, `410**` "
            "is a code that starts so, and `*` could be anything. A leading backslash marks a value that only looks "
            "like one of these."
        ),
        presence="The ends of a range and the members of a set are real values, so they show that somebody has them.",
    ),
    "typical": ReleaseForm(
        alters=True,
        meaning="The median or the commonest value of the row's group.",
        detail="The quasi-identifiers show each group's median or mode, so many are not the person's own.",
        presence=_VALUES_ARE_REAL,
    ),
    "balanced": ReleaseForm(
        alters=True,
        keeps_categories=True,
        meaning="A value of someone in the row's group, and not always the person's own.",
        legend=(
            "Similar people form small groups, and each group shows the values of some of its members. They were "
            "chosen so that tables of one or two columns come out close to the original's. Tables of three or more "
            "columns, and small categories, are less exact. Standard errors do not include that error. The other "
            "columns are each row's own, so a row may hold a combination that nobody has."
        ),
        detail=(
            "The cells of the quasi-identifiers are no longer each person's own. Each group shows values of its "
            "members, chosen so that the counts in one and two columns stay close to the original's."
        ),
        presence=_VALUES_ARE_REAL,
    ),
    "suppressed": ReleaseForm(
        keeps_categories=True,
        meaning="The person's own value, or missing where that was suppressed.",
        legend=(
            "A suppressed cell looks like any other missing value. Cells were suppressed where a combination of "
            "values is rare, so they are not missing at random: small groups lose the most, and their counts are too "
            "low. An analysis that drops the rows with gaps leaves out unusual people."
        ),
        presence="A gap shows that the person's values are unusual, and in a column of two values it may be guessed.",
    ),
}
