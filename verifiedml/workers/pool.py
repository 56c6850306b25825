"""What the loop needs from a set of workers."""

from concurrent.futures import Future
from typing import Any, Protocol

from verifiedml.errors import VerifiedMLError

# The environment of a worker process: its matrices are small, and the cores go to processes.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class ClusterError(VerifiedMLError):
    """The Dask cluster cannot run the tasks, or can no longer."""


class WorkerDied(Exception):
    """The outcome of a task whose worker ended under it, `times` times."""

    def __init__(self, reason: str, times: int = 1) -> None:
        super().__init__(reason, times)
        self.reason, self.times = reason, times


class Pool(Protocol):
    """Workers that all run one function."""

    def capacity(self) -> int:
        """How many tasks can run at once, as of now."""

    def submit(self, task: Any) -> Future[Any]:
        """Start a task."""

    def close(self) -> None:
        """Stop, without waiting for the tasks that are running."""
