"""Run work on Dask's workers: local ones that we start, or a cluster that the user names. Needs the `cluster` extra."""

import logging
import os
import signal
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from reticent.core import progress
from reticent.core.errors import InputError, ReticentError
from reticent.core.extras import need_extra
from reticent.core.messages import Message
from reticent.core.parallel import cores, in_threads
from reticent.core.words import shortened

T = TypeVar("T")
R = TypeVar("R")

_PATIENCE = 4  # seconds, for a scheduler to answer, and then for its first worker
_WORKER_MEMORY = "RETICENT_WORKER_MEMORY"
_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def connected(scheduler: Any, jobs: int | None) -> Iterator[list[Message]]:
    """Within this, `spread` uses the scheduler, if there is one. A client that the caller gave stays open.

    It gives the warnings on the connection.
    """
    if scheduler is None:
        yield []
        return
    library = need_extra("distributed", "cluster", Message("scheduler_and_workers"))
    with ExitStack() as stack:
        progress.current().step("Reaching the workers")
        if isinstance(scheduler, library.Client):
            client = scheduler
        elif scheduler == "local":
            client = stack.enter_context(_local(library, jobs))
        elif isinstance(scheduler, str):
            client = stack.enter_context(_remote(library, scheduler))
        else:
            raise InputError("invalid_scheduler", value=str(scheduler))
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except (TimeoutError, OSError, RuntimeError, AttributeError):
            raise InputError("no_workers") from None
        stack.callback(_client.reset, _client.set(client))
        unencrypted = []
        address = client.scheduler.address
        is_callers_own = client is scheduler and "://127.0.0.1:" in address  # as a LocalCluster is
        if address.startswith(("tcp://", "ws://", "ucx://")) and not is_callers_own:
            unencrypted.append(Message("scheduler_without_tls", address=address))
            progress.current().notice(str(unencrypted[0]))  # now, while the user can still stop the run
        yield unencrypted


def _remote(library: Any, address: str) -> Any:
    """Dask's own configuration gives the TLS settings."""
    outcome: list[Any] = []

    def connect() -> None:
        try:
            outcome.append(library.Client(address, timeout=_PATIENCE, set_as_default=False))
        except Exception as error:  # a wrong address or certificate can fail in many ways
            outcome.append(error)

    # Dask's own timeout does not cover a port that accepts the connection and then says nothing.
    (attempt := threading.Thread(target=connect, daemon=True)).start()
    attempt.join(1.25 * _PATIENCE)
    if outcome and not isinstance(outcome[0], Exception):
        return outcome[0]
    if outcome and isinstance(outcome[0], FileNotFoundError):
        raise InputError("tls_file_missing")
    raise InputError("no_scheduler", address=address, cause=shortened(str(outcome[0]), 120) if outcome else "silence")


@contextmanager
def _local(library: Any, jobs: int | None) -> Iterator[Any]:
    """Processes on the loopback address. They speak TLS with throwaway certificates, so no other user can join."""
    import dask

    # Our results are small and our rows are in files, so there is nothing for Dask to spill or to pause for.
    settings = {f"distributed.worker.memory.{name}": False for name in ("target", "spill", "pause")}
    with (
        tempfile.TemporaryDirectory(prefix="reticent-") as private,
        dask.config.set(settings | {"temporary-directory": private, "distributed.worker.profile.enabled": False}),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        try:
            cluster = library.LocalCluster(
                n_workers=jobs or cores(),
                threads_per_worker=1,
                processes=True,
                host="127.0.0.1",
                security=True,
                dashboard_address=None,
                worker_dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                memory_limit=os.environ.get(_WORKER_MEMORY, "auto"),
                silence_logs=logging.CRITICAL,
                env={"POLARS_MAX_THREADS": "1"},
            )
        except (OSError, RuntimeError, ValueError) as error:
            raise InputError(
                "local_workers_failed", cause=shortened(str(error), 120), variable=_WORKER_MEMORY
            ) from None
        with cluster, library.Client(cluster, set_as_default=False) as client:
            client.run(_leave_interrupts_to_the_client)
            yield client


def _leave_interrupts_to_the_client() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


class _Box:
    """Hides its content from Dask, which would search it for its own objects."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _held(work: _Box) -> _Box:
    return work


def _run(work: _Box, piece: _Box) -> Any:
    with warnings.catch_warnings(action="ignore"), progress.quiet_if(True):
        try:
            return work.content(piece.content)
        except ReticentError as error:  # raised here, it would put the cell that it quotes into the cluster's logs
            return error


def spread(work: Callable[[T], R], pieces: Iterable[T], jobs: int | None, what: str) -> list[R]:
    """Apply `work` to each piece, in order: on the workers, or without any on threads.

    A piece is run again if its worker dies, so `work` must give the same result each time.
    """
    if (client := _client.get()) is None:
        return in_threads(work, pieces, jobs, what)
    import distributed

    futures: list[Any] = []
    submitted: list[Any] = []
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of large tasks
            submitted.append(client.submit(_held, _Box(work), pure=False))  # sent once; scattered data could be lost
            futures += [client.submit(_run, submitted[0], _Box(piece), pure=False) for piece in pieces]
        results: list[R] = []
        for future in futures:
            progress.current().step(what, len(results) / len(futures))
            if isinstance(result := future.result(), ReticentError):
                raise result
            results.append(result)
        return results
    except distributed.KilledWorker:
        raise InputError("workers_died") from None
    except (distributed.client.FutureCancelledError, distributed.comm.CommClosedError):
        raise InputError("scheduler_lost") from None
    except ReticentError:
        raise
    except Exception as error:  # a worker with other versions, or work that can't be sent, fails in any way
        cause = shortened(" ".join(str(error).split()), 200)
        raise InputError("work_failed", kind=type(error).__name__, cause=cause) from error
    finally:
        if client.status == "running":
            with suppress(OSError):  # the scheduler has gone
                client.cancel([*futures, *submitted])


def is_connected() -> bool:
    return _client.get() is not None
