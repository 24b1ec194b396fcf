"""Compile kernels with Numba, cache them, and say when a first compile makes the user wait."""

import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from reticent.core import progress

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code here never allocates, so it can run without reference counting. That count is an atomic operation per
# array per call, and would take longer than the arithmetic.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_is_announcing = ContextVar("announcing", default=False)


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and its caller allocates every array."""
    # Numba notices edits to a kernel's own file only. It names its cache after this, so edits beside it count too.
    sources = sorted(Path(function.__code__.co_filename).parent.glob("*.py"))
    function.__qualname__ += f"_{zlib.crc32(b''.join(path.read_bytes() for path in sources)):08x}"
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no folder to cache in: compile on every run
        return cast(F, numba.njit(**_OPTIONS)(function))


def helper(function: F) -> F:
    """Compile a function that only kernels call. Calling it from Python would crash the interpreter."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: F) -> F:
    """Like `helper`, for a few instructions that belong inside their caller's loop."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def pasted(function: F) -> F:
    """Like `helper`, for a function with one caller. Compiled on its own, all that it calls would be compiled again."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


@cache
def _callback(function: Callable[..., Any], signature: str) -> Any:
    try:
        return numba.cfunc(signature, cache=True, error_model="numpy")(function)
    except RuntimeError:
        return numba.cfunc(signature, error_model="numpy")(function)


def address_of(function: Callable[..., Any], signature: str) -> int:
    """Compile a function that kernels call through a pointer. The code stays for the life of the process."""
    return int(_callback(function, signature).address)


@kernel
def _nothing() -> None:
    pass


@contextmanager
def warming_up() -> Iterator[None]:
    """The first call of any kernel takes Numba a third of a second. Spend that beside the work in this block."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(_nothing)
        yield


class _Announcer(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self.say: Callable[[str], None] | None = progress.current().notice

    def on_start(self, _: object) -> None:
        say, self.say = self.say, None
        if say:
            say("Compiling for this machine. This takes some seconds, on the first run only.")

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def announcing_compiles() -> Iterator[None]:
    """Tell the user, once, if anything has to be compiled inside this block or those within it."""
    if _is_announcing.get():
        yield
        return
    token = _is_announcing.set(True)
    try:
        with event.install_listener("numba:compile", _Announcer()):
            yield
    finally:
        _is_announcing.reset(token)
