"""A parsed command line: the Python function that it asks for, with its arguments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import reticent
from reticent.cli.options import Common


@dataclass(frozen=True)
class Call:
    verb: str
    keywords: dict[str, Any]
    common: Common

    @property
    def function(self) -> Callable[..., Any]:
        return getattr(reticent, self.verb)  # type: ignore[no-any-return]


def call(verb: str, given: dict[str, Any]) -> Call:
    """The flags have the names of the Python function's arguments."""
    keywords = dict(given)
    common, reading = keywords.pop("common"), keywords.pop("reading", None)
    return Call(verb, keywords | {"overwrite": common.overwrite} | (reading.keywords() if reading else {}), common)
