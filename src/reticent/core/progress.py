"""Where long work says how far it is. The command line installs a listener that draws it."""

import getpass
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar


class Progress:
    """The listener that draws nothing, and the base of the others."""

    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet

    def step(self, what: str, done: float | None = None) -> None:
        """Name the work in hand, with the share of it that is done if that is known."""

    def notice(self, text: str) -> None:
        """Explain a wait that the user would not expect."""
        if not self.quiet:
            print(text, file=sys.stderr, flush=True)

    def ask_secret(self, prompt: str) -> str:
        """Read a line without showing it. Empty where there is nobody to ask."""
        if not (sys.stdin and sys.stdin.isatty()) and "ipykernel" not in sys.modules:
            return ""
        try:
            return getpass.getpass(prompt)
        except EOFError:
            return ""


_listener: ContextVar[Progress | None] = ContextVar("progress", default=None)


def current() -> Progress:
    return _listener.get() or Progress()


@contextmanager
def reporting_to(listener: Progress) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


class _OnlyNotices(Progress):
    def __init__(self, outer: Progress) -> None:
        super().__init__(outer.quiet)
        self.notice = outer.notice  # type: ignore[method-assign]


def only_notices() -> AbstractContextManager[None]:
    """For work that is one part of a step, and whose own steps would hide how far the whole is."""
    return reporting_to(_OnlyNotices(current()))


@contextmanager
def quiet_if(quiet: bool) -> Iterator[None]:
    with reporting_to(Progress(quiet=True) if quiet else current()):
        yield
