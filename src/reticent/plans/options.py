"""Sections of a plan that belong to no protection."""

from reticent.core.forms import Column, File, Text
from reticent.core.options import Options, option
from reticent.tables.options import ReadingOptions


class TableSection(ReadingOptions):
    path: File | None = option("The table.", None)
    release_as: Text = option("The release's format, as an extension.", "csv")
    target: Column | None = option("The column of classes, for rules, a model and the cost in accuracy.", None)
    person: Column | None = option("Whose row it is, so that k counts people.", None)


class TokensSection(Options):
    key: File = option("The tokens' key, created on first use. Without one, each release gets a new key.")


class AboutSection(Options):
    """For the first page of the owner's report. None of it reaches the recipient."""

    purpose: Text = option("Why the data are shared.", None)
    recipient: Text = option("Who gets them.", None)
    legal_basis: Text = option("What allows that.", None)
    retention: Text = option("How long the recipient may keep them.", None)
    context: Text = option("What else protects them, such as a contract or a closed system.", None)
    approver: Text = option("Who approves the release, and signs the report.", None)
