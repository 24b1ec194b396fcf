"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

from reticent.core.errors import InputError
from reticent.core.messages import Label


def need_extra(module: str, extra: str, purpose: Label) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError("missing_extra", purpose=purpose, extra=extra) from None
