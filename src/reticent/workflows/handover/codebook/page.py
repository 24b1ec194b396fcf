"""The codebook as one page that needs no other file, no script and no network."""

import re
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from reticent.core import printable
from reticent.workflows.handover.codebook.commands import reading_commands
from reticent.workflows.handover.codebook.variables import Codebook

_TYPES = {"integer": "Whole number", "number": "Number", "date": "Date", "datetime": "Date and time", "string": "Text"}


def codebook_page(book: Codebook, notes: Sequence[str]) -> bytes:
    """`notes` are our own sentences, in which backticks mark code."""
    environment = Environment(
        loader=PackageLoader("reticent", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    page = environment.get_template("workflows/handover/codebook/codebook.html").render(
        book=book,
        notes=[Markup(re.sub("`(.+?)`", r"<code>\1</code>", escape(note))) for note in notes],
        commands={program: escape(command) for program, command in reading_commands(book).items()},
        types=_TYPES,
    )
    return page.encode()
