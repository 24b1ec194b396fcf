"""Errors, plain result data, keys, files, randomness and compilation: what every floor may use.

Nearly every module needs the names below, so it imports them from here. They load nothing heavy.
"""

from reticent.core.errors import InputError, PromiseError, ReticentError, suggestion
from reticent.core.files import PathLike, Pending, as_path, check_targets, commit, read_bytes
from reticent.core.messages import Label, Message, Option
from reticent.core.words import counted, joined, listed, percent, printable, quoted, shortened

__all__ = [
    "InputError",
    "Label",
    "Message",
    "Option",
    "PathLike",
    "Pending",
    "PromiseError",
    "ReticentError",
    "as_path",
    "check_targets",
    "commit",
    "counted",
    "joined",
    "listed",
    "percent",
    "printable",
    "quoted",
    "read_bytes",
    "shortened",
    "suggestion",
]  # fmt: skip
