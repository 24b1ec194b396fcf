"""Sections of a plan that belong to no protection."""

from typing import Literal

from reticent.core.common import Task
from reticent.core.forms import Column, Columns, File, TablePlace, Text, Whole
from reticent.core.options import Options, option
from reticent.tables.options import ReadingOptions

_LINKS = "Other columns with ids of people, such as a matched case's. An erased person's id is blanked there."


class TableSection(ReadingOptions):
    path: TablePlace | None = option("The table. Beside tables of events, it has a row for each person.", None)
    name: Text = option("Beside tables of events, its name in the share folder. The default is its file's.", None)
    release_as: Text = option("The release's format, as an extension.", "csv")
    target: Column | None = option("The column to predict, for rules, a model and the cost in accuracy.", None)
    task: Task = None
    person: Column | None = option("Whose row it is, so that k counts people.", None)
    links: Columns = option(_LINKS, None)


class EventsSection(ReadingOptions):
    """One [events.NAME]. The roles of its columns stand under [events.NAME.columns]."""

    path: TablePlace | None = option("A table with any number of rows for each person.", None)
    person: Column = option("Whose row it is, by the ids of the table of people.")
    links: Columns = option(_LINKS, None)
    orphans: Literal["stop", "drop"] = option("What to do at a row whose person is not in that table.", "stop")
    rare: Columns = option("Replace the values that fewer than k people have, by a hierarchy's label or by *.", None)
    max_rows: Whole | None = option("Keep at most so many of a person's rows, chosen at random.", None, ge=1)


class TokensSection(Options):
    key: File = option(
        "The key of the tokens and the date shifts, created on first use. Without one, each release gets a new key."
    )


class AboutSection(Options):
    """For the first page of the owner's report. None of it reaches the recipient."""

    purpose: Text = option("Why the data are shared.", None)
    recipient: Text = option("Who gets them.", None)
    legal_basis: Text = option("What allows that.", None)
    retention: Text = option("How long the recipient may keep them.", None)
    context: Text = option("What else protects them, such as a contract or a closed system.", None)
    approver: Text = option("Who approves the release, and signs the report.", None)
