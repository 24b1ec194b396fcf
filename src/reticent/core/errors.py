"""The errors that users meet. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from reticent.core.findings import Check, Findings
from reticent.core.messages import Message, templates
from reticent.core.words import listed


class ReticentError(Exception):
    """The base of every error that Reticent raises on purpose.

    Its `id` is stable, `option` is the option concerned or None, and `values` has what the sentence quotes.

    >>> try:
    ...     reticent.anonymize("patients.csv", quasi="sex", k=1)
    ... except reticent.ReticentError as error:
    ...     print(error.id, error.option)
    invalid_option k
    """

    def __init__(self, message: object = "", /, **values: Any) -> None:
        """Takes a `Message`, or an id with its values, or any other text."""
        if isinstance(message, Message):
            self.message = message
        elif values or (isinstance(message, str) and message.isidentifier() and message in templates()):
            self.message = Message(str(message), **values)
        else:
            self.message = Message("other", text=message)
        super().__init__(str(self.message))

    @property
    def id(self) -> str:
        return self.message.id

    @property
    def option(self) -> str | None:
        return self.message.option

    @property
    def values(self) -> dict[str, Any]:
        return dict(self.message.values)

    def reword(self, prefix: str = "") -> None:
        """Keep the words that it has in the present `wording` block."""
        self.message = self.message.as_worded_now(prefix)
        self.args = (str(self.message),)

    def __str__(self) -> str:
        return str(self.message)


class InputError(ReticentError, ValueError):
    """A table, file or option can't be used as given. The command line exits with 2.

    >>> reticent.risk("absent.csv")
    Traceback (most recent call last):
    reticent.core.errors.InputError: There is no file absent.csv. Check the name and the folder.
    """


class PromiseError(ReticentError):
    """A promise failed its check, so nothing was written. The command line exits with 1.

    >>> try:
    ...     reticent.harden("pupils.csv", target="result", model="naive-bayes", max_leak=0, references=2, seed=0)
    ... except reticent.PromiseError as error:
    ...     print([check.name for check in error.checks if not check.passed])
    ['leak']
    """

    def __init__(self, message: Message | str, findings: Findings | None = None) -> None:
        super().__init__(message)
        self._findings = findings

    @property
    def checks(self) -> tuple[Check, ...]:
        """Every check that ran, passed or not."""
        return tuple(self._findings.checks) if self._findings else ()

    @property
    def figures(self) -> dict[str, Any]:
        """What was measured on the result that failed."""
        return self._findings.figures if self._findings else {}


def findings_of(error: ReticentError) -> Findings | None:
    """What was found before a promise failed."""
    return error._findings if isinstance(error, PromiseError) else None


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence with the nearest of the `known` names, or with the first few if none is near."""
    by_key = {name.casefold(): name for name in known}
    if near := get_close_matches(wrong.casefold(), by_key, n=3, cutoff=0.6):
        return f"Did you mean {listed([by_key[key] for key in near], 'or')}?"
    return f"Choose from {listed(list(by_key.values()), 'or', most=20)}."
