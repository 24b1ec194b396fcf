"""Load the templates of our pages, in which a user's text stays text."""

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from reticent.core import printable


def template(path: str) -> Template:
    """`path` is relative to the package, as are those that a template includes."""
    environment = Environment(
        loader=PackageLoader("reticent", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template(path)
