"""What the loop needs from a set of workers."""

from concurrent.futures import Future
from typing import Any, Protocol

from verifiedml.errors import VerifiedMLError

# The environment of a worker process: its matrices are small, and the cores go to processes.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class ClusterError(VerifiedMLError):
    """The Dask cluster cannot run the tasks, or can no longer."""


class WorkerDied(Exception):
    """The outcome of a task whose worker ended under it, `times` times.

    Attributes:
        subject: that of the block which a `Watchdog` was timing, if any.
        timed_out: whether that block had overrun its limit.
    """

    def __init__(
        self, reason: str, times: int = 1, subject: Any = None, timed_out: bool = False
    ) -> None:
        super().__init__(reason, times, subject, timed_out)
        self.reason, self.times, self.subject, self.timed_out = reason, times, subject, timed_out


class Pool(Protocol):
    """Workers that all run one function."""

    def capacity(self) -> int:
        """How many tasks can run at once, as of now."""

    def submit(self, task: Any) -> Future[Any]:
        """Start a task."""

    def close(self) -> None:
        """Stop, without waiting for the tasks that are running."""
