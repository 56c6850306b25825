"""Workers on a Dask cluster."""

import logging
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from functools import partial
from typing import Any

import cloudpickle

from verifiedml import __version__
from verifiedml.workers.local import Threads
from verifiedml.workers.pool import ClusterError, WorkerDied
from verifiedml.workers.runners import unpack

try:
    import dask
    import distributed
except ImportError:
    raise ClusterError(
        "a scheduler needs Dask: install verifiedml with its extra, verifiedml[dask]"
    ) from None

_RECOUNT_SECONDS = 1.0
_CLOSING_SECONDS = 5.0
_LOGS = [logging.getLogger(f"distributed.{name}") for name in ("batched", "client", "core")]


class Cluster:
    """A connection to a scheduler.

    It waits for that, and for workers, as long as `distributed.comm.timeouts.connect` says.
    """

    def __init__(
        self, function: Callable[[Any], Any], address: str, jobs: int | None, threads: bool
    ) -> None:
        self._address, self._jobs, self._run = address, jobs, uuid.uuid4().hex
        self._call = partial(_hosted("call"), self._run, cloudpickle.dumps(function), threads)
        self._timeout = dask.utils.parse_timedelta(
            dask.config.get("distributed.comm.timeouts.connect")
        )
        if not address.strip():  # Dask would start a cluster of its own
            raise ClusterError("the scheduler's address is empty")
        connect = partial(distributed.Client, name="verifiedml", set_as_default=False)
        try:
            # In a thread, since a client that Ctrl-C catches connecting takes a minute to close.
            with closing(Threads(connect, 1)) as thread:
                self._client = thread.submit(address).result()
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise ClusterError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        for log in _LOGS:
            log.addFilter(self._has_no_traceback)
        self._executor = self._client.get_executor(pure=False)
        self._threads, self._counted_at, self._last_had_workers = (
            0,
            -_RECOUNT_SECONDS,
            time.monotonic(),
        )

    def capacity(self) -> int:
        if time.monotonic() - self._counted_at >= _RECOUNT_SECONDS:
            self._threads = self._count_threads()
            self._counted_at = time.monotonic()
            if self._threads:
                self._last_had_workers = self._counted_at
            elif self._counted_at - self._last_had_workers > self._timeout:
                raise ClusterError(
                    f"the cluster at {self._address} has had no workers for {self._timeout:g} s"
                )
        # One waiting task tells an adaptive cluster to grow.
        return min(self._threads + 1, self._jobs or self._threads + 1)

    def submit(self, task: Any) -> Future[Any]:
        if self._client.status != "running":
            raise self._gone()
        future: Future[Any] = Future()
        remote = self._executor.submit(self._call, cloudpickle.dumps(task))
        remote.add_done_callback(partial(self._deliver, future))
        return future

    def close(self) -> None:
        with suppress(Exception):  # the cluster may be gone
            self._executor.shutdown(wait=False)
            self._ask(self._client.run, _hosted("end"), self._run, on_error="ignore")
        with suppress(Exception):
            self._client.close(timeout=_CLOSING_SECONDS)
        for log in _LOGS:
            log.removeFilter(self._has_no_traceback)

    def _has_no_traceback(self, record: logging.LogRecord) -> bool:
        """Dask logs one for a lost connection, which is reported here in one line."""
        return not record.exc_info

    def _count_threads(self) -> int:
        if self._client.status != "running":
            raise self._gone()
        try:
            return sum(self._ask(self._client.nthreads, seconds=self._timeout).values())
        except (OSError, RuntimeError, AttributeError):
            raise self._gone() from None

    def _ask(
        self, method: Any, *arguments: Any, seconds: float = _CLOSING_SECONDS, **options: Any
    ) -> Any:
        """Call a method of the client with a time limit, which few of them offer."""

        async def ask() -> Any:
            return await method(*arguments, **options)

        return self._client.sync(ask, callback_timeout=seconds)

    def _deliver(self, future: Future[Any], remote: Future[Any]) -> None:
        try:
            if remote.cancelled():
                raise self._gone()
            outcome = remote.result()
            if isinstance(outcome, str):
                raise ClusterError(f"{outcome}; each needs verifiedml {__version__}")
            future.set_result(unpack(outcome))
        except distributed.KilledWorker as error:
            future.set_exception(WorkerDied("its Dask worker died", error.allowed_failures + 1))
        except BaseException as error:
            future.set_exception(error)

    def _gone(self) -> ClusterError:
        return ClusterError(f"the connection to the Dask scheduler at {self._address} was lost")


def _hosted(name: str) -> Callable[..., Any]:
    """A function of `hosted`, or an error message in place of its result.

    Being nested, it travels by value, so neither the scheduler nor a worker needs verifiedml to
    unpickle it.
    """
    wanted = __version__

    def verifiedml_task(*arguments: Any) -> Any:
        import socket

        worker = f"a Dask worker on {socket.gethostname()}"
        try:
            import verifiedml

            if verifiedml.__version__ != wanted:
                return f"{worker} has verifiedml {verifiedml.__version__}"
            from verifiedml.workers import hosted
        except ImportError as error:
            return f"{worker} cannot import verifiedml ({error})"
        return getattr(hosted, name)(*arguments)

    return verifiedml_task
