"""Optional dependencies."""

from importlib import import_module
from types import ModuleType

from reticent.core.errors import InputError


def need_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'{purpose} need the extra "{extra}". In a clone of Reticent, run: pip install ".[{extra}]"'
        ) from None
