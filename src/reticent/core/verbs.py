"""What every verb does around its own work."""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from reticent.core import progress
from reticent.core.errors import suggestion
from reticent.core.findings import collecting_file_warnings
from reticent.core.options import VerbOptions
from reticent.core.words import quoted

P = ParamSpec("P")
R = TypeVar("R")


def verb(options: type[VerbOptions]) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Suggest the keyword that was meant, obey `quiet`, gather the reader's warnings, and document the `options`."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def run(*arguments: P.args, **keywords: P.kwargs) -> R:
            for name in keywords:
                if name not in options.model_fields:
                    advice = suggestion(name, options.model_fields)
                    raise TypeError(f"{function.__name__}() has no option {quoted(name)}. {advice}")
            with progress.quiet_if(bool(keywords.get("quiet"))), collecting_file_warnings():
                return function(*arguments, **keywords)

        run.__doc__ = f"{inspect.getdoc(function)}\n\nArgs:\n{_arguments(function, options)}"
        return run

    return decorate


def _arguments(function: Callable[..., object], options: type[VerbOptions]) -> str:
    declared = options.declarations()
    names = dict.fromkeys(name for name in [*inspect.signature(function).parameters, *declared] if name in declared)
    return textwrap.indent(
        "\n".join(f"{name} ({declared[name].expected}): {declared[name].help}" for name in names), "    "
    )
