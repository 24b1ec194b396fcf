"""The two sections of a plan that belong to no protection."""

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
