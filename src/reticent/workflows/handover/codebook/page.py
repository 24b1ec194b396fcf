"""The codebook as one page that needs no other file, no script and no network."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from markupsafe import Markup, escape

from reticent.core.findings import Grid
from reticent.reports.templates import template
from reticent.workflows.handover.codebook.commands import reading_commands
from reticent.workflows.handover.codebook.variables import Codebook

_TYPES = {"integer": "Whole number", "number": "Number", "date": "Date", "datetime": "Date and time", "string": "Text"}


def codebook_page(books: Sequence[Codebook], notes: Sequence[str], grids: Mapping[str, Grid]) -> bytes:
    """The table of people comes first. `notes` are our own sentences, in which backticks mark code."""
    stems = [
        re.sub(r"\W", "_", PurePath(book.manifest["table"].removesuffix(".gz")).stem, flags=re.ASCII) for book in books
    ]
    variables = [f"table_{stem}" for stem in stems] if len(books) > 1 else ["release"]
    page = template("workflows/handover/codebook/codebook.html").render(
        books=books,
        notes=[Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(note)))) for note in notes],
        commands=[
            {name: escape(text) for name, text in reading_commands(book, variable).items()}
            for book, variable in zip(books, variables, strict=True)
        ],
        grids=grids,
        types=_TYPES,
    )
    return page.encode()
