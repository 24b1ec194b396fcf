"""Parse the arguments, and turn each way that a run can end into an exit code."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from cyclopts import App, CycloptsError, Parameter

from reticent import __version__
from reticent.cli.calls import Call
from reticent.cli.verbs import VERBS

PROMISE_FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def _app() -> App:
    app = App(
        name="reticent",
        help="Find what a table gives away, protect it, and check the result before it leaves your hands.",
        version=__version__,
        help_format="plaintext",
        # A column may well be called [1] or {a}, so nothing is read as JSON.
        default_parameter=Parameter(negative=(), json_list=False, json_dict=False),
    )
    for place, verb in enumerate(VERBS):
        app.command(verb, sort_key=place)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run one command, and give its exit code."""
    app = _app()
    try:
        command, bound, _ = app.parse_args(list(arguments), print_error=False, exit_on_error=False)
        call = command(*bound.args, **bound.kwargs)
    except CycloptsError as error:
        from reticent.cli.printing import print_failure

        verb = arguments[0] if arguments and arguments[0] in [verb.__name__ for verb in VERBS] else ""
        hint = " ".join(filter(None, ["reticent", verb, "--help"]))
        message = str(error).replace("requires an argument", "is required, with a value")
        print_failure(verb, f"{message} See `{hint}`.", None, as_json="--json" in arguments)
        return BAD_INPUT
    return _perform(call) if isinstance(call, Call) else 0


def _perform(call: Call) -> int:
    from reticent.cli.printing import print_failure, print_result, showing_progress
    from reticent.core.errors import PromiseError, ReticentError, findings_of

    try:
        with showing_progress(call.common.quiet):
            result = call.function(**call.keywords)
    except ReticentError as error:
        print_failure(call.verb, str(error), findings_of(error), call.common.json)
        return PROMISE_FAILED if isinstance(error, PromiseError) else BAD_INPUT
    except MemoryError:
        print_failure(call.verb, "The table does not fit in memory. Nothing was written.", None, call.common.json)
        return BAD_INPUT
    print_result(result, call.common)
    return 0 if result.ok else PROMISE_FAILED


def main() -> NoReturn:
    gc.set_threshold(200_000)  # collections during the imports would take a tenth of a short run
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP"):  # unwind as for Ctrl-C, so that drafts are removed
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("Interrupted. No partial file was left.", file=sys.stderr, flush=True)
        os._exit(INTERRUPTED)  # a kernel may still be running, and can't be interrupted
    except BrokenPipeError:  # as with `| head`
        os._exit(128 + 13)
    gc.freeze()  # and so would the one on the way out
    sys.exit(code)
