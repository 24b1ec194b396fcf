"""Compile kernels with Numba, cache them, and say when a first compile makes the user wait.

With NUMBA_DISABLE_JIT=1 they run as plain Python, with the same results, so that a debugger can step through them.
"""

import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba import extending, types
from numba.core import cgutils, event

from reticent.core import progress

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

# Numba does not document `no_cfunc_wrapper` and `no_cpython_wrapper`. They only save time in the first compile.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
CALLBACKS: dict[int, Callable[..., Any]] = {}  # by address


def _cached(decorator: Callable[..., Any], function: Callable[..., Any]) -> Any:
    try:
        return decorator(cache=True)(function)
    except RuntimeError:  # no folder to cache in: compile on every run
        return decorator(cache=False)(function)


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and its caller allocates every array."""
    # Numba notices edits to a kernel's own file only. It names its cache after this, so edits beside it count too.
    sources = sorted(Path(function.__code__.co_filename).parent.glob("*.py"))
    function.__qualname__ += f"_{zlib.crc32(b''.join(path.read_bytes() for path in sources)):08x}"
    return cast(F, _cached(partial(numba.njit, **_OPTIONS), function))


def helper(function: F) -> F:
    """Compile a function that only kernels call. Calling it from Python would crash the interpreter."""
    return cast(F, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: F) -> F:
    """Like `helper`, for a few instructions that belong inside their caller's loop."""
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


def expanded(function: F) -> F:
    """Like `helper`, but expanded in its one caller like a macro. On its own, all that it calls would compile twice."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


def compiled_as(code: Callable[..., Any]) -> Callable[[F], F]:
    """Kernels run the LLVM instructions from `code`, a Numba intrinsic, in place of the function. Both must agree."""
    return lambda function: function if numba.config.DISABLE_JIT else extending.intrinsic(code)


@cache
def address_of(function: Callable[..., Any], signature: str) -> int:
    """Compile a function that kernels call through a pointer. The code stays for the life of the process."""
    if numba.config.DISABLE_JIT:
        CALLBACKS[id(function)] = function
        return id(function)
    compiled = _cached(partial(numba.cfunc, signature, error_model="numpy"), function)
    CALLBACKS[compiled.address] = compiled
    return int(compiled.address)


class _BorrowedArray(types.Array):  # type: ignore[misc]
    def copy(self, *args: Any, **changes: Any) -> Any:
        """Numba derives the type of a row or a slice with this."""
        return _borrowed_type(super().copy(*args, **changes))


@extending.register_model(_BorrowedArray)
class _BorrowedArrayModel(extending.models.ArrayModel):  # type: ignore[misc]
    def traverse(self, builder: Any) -> list[Any]:
        """The fields in which Numba looks for references to count."""
        return []


def _borrowed_type(kind: Any) -> Any:
    if isinstance(kind, types.Array):
        return _BorrowedArray(kind.dtype, kind.ndim, kind.layout, not kind.mutable, f"borrowed {kind}", kind.aligned)
    if isinstance(kind, types.BaseTuple):
        return types.BaseTuple.from_types(list(map(_borrowed_type, kind)), getattr(kind, "instance_class", None))
    return kind


def _borrowed_code(_: Any, arguments: Any) -> Any:
    def disown(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.Array):  # with no owner, a count that Numba does attempt is harmless
            array = cgutils.create_struct_proxy(kind)(context, builder, value)
            array.meminfo = cgutils.get_null_value(array.meminfo.type)
            return array._getvalue()
        for at, member in enumerate(kind if isinstance(kind, types.BaseTuple) else ()):
            value = builder.insert_value(value, disown(context, builder, member, builder.extract_value(value, at)), at)
        return value

    signature = _borrowed_type(arguments)(arguments)
    return signature, lambda context, builder, _, args: disown(context, builder, arguments, args[0])


@compiled_as(_borrowed_code)
def borrowed(arguments: T) -> T:
    """A kernel's arguments, with arrays that are not reference counted. The kernel's caller keeps them alive.

    Counting is an atomic operation per array in each call of a helper, and would take longer than the arithmetic.
    """
    return arguments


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
    has_spoken = False  # shared by all, since one run can compile in many blocks

    def __init__(self) -> None:
        self.progress = progress.current()

    def on_start(self, _: object) -> None:
        if not self.progress.quiet and not _Announcer.has_spoken:
            _Announcer.has_spoken = True
            self.progress.notice("Compiling for this machine. This takes some seconds, on the first run only.")

    def on_end(self, _: object) -> None:
        pass


@contextmanager
def announcing_compiles() -> Iterator[None]:
    """Tell the user if anything has to be compiled inside this block, but only once in a process."""
    with event.install_listener("numba:compile", _Announcer()):
        yield
