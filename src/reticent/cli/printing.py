"""Results go to standard output; progress and errors go to standard error."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from reticent.core import ReticentError, printable
from reticent.core.errors import findings_of
from reticent.core.progress import Progress, reporting_to
from reticent.reports import data

if TYPE_CHECKING:
    from reticent.outcome.result import Result


def print_result(result: "Result", as_json: bool, quiet: bool) -> None:
    if as_json:
        sys.stdout.write(data.as_json(result.to_dict()))
        return
    from rich.console import Console

    from reticent.outcome.result import findings_in
    from reticent.reports import terminal

    if quiet:
        terminal.show_warnings(findings_in(result), Console(stderr=True))
        if not result.ok:
            print(printable(findings_in(result).verdict), file=sys.stderr)
    else:
        terminal.show(findings_in(result), Console(width=None if sys.stdout.isatty() else 120))


def print_failure(verb: str, error: ReticentError, as_json: bool) -> None:
    print("Error:", "\n".join(map(printable, str(error).split("\n"))), file=sys.stderr)
    if as_json:
        sys.stdout.write(data.as_json(data.as_failure(verb, error.message, findings_of(error))))


class _Bar(Progress):
    def __init__(self, display: Any) -> None:
        super().__init__()
        self.display, self.task = display, display.add_task("Starting", total=1.0)

    def step(self, what: str, done: float | None = None) -> None:
        self.display.update(self.task, description=printable(what) + ("" if done is None else f" {done:.0%}"))

    def notice(self, text: str) -> None:
        self.display.console.print(text, markup=False)

    def ask_secret(self, prompt: str) -> str:
        self.display.stop()
        try:
            return super().ask_secret(printable(prompt))
        finally:
            self.display.start()


@contextmanager
def showing_progress(quiet: bool) -> Iterator[None]:
    """A spinner with the step in hand, on a terminal only."""
    if quiet or not sys.stderr.isatty():
        with reporting_to(Progress(quiet)):
            yield
        return
    from rich import progress
    from rich.console import Console

    columns = progress.SpinnerColumn(), progress.TextColumn("{task.description}", markup=False)
    with (
        progress.Progress(*columns, console=Console(stderr=True), transient=True) as display,
        reporting_to(_Bar(display)),
    ):
        yield
