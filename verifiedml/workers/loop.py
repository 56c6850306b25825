"""The loop that hands out tasks, and retries those whose worker died."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from verifiedml.errors import InvalidInput
from verifiedml.workers.pool import Pool, WorkerDied

T = TypeVar("T")
R = TypeVar("R")

_DEATHS = 3
# A cluster grows and shrinks while no task ends.
_LOOK_UP_SECONDS = 0.5


@dataclass(frozen=True)
class Lost:
    """In place of the result of a task that kept killing its workers, or that hung one.

    Attributes:
        subject, timed_out: as in `WorkerDied`.
    """

    reason: str
    subject: Any = None
    timed_out: bool = False


def usable_cores() -> int:
    """The cores that this process may run on."""
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_tasks(
    function: Callable[[T], R],
    tasks: Iterable[T],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    threads: bool = False,
    isolate: bool = False,
) -> Generator[tuple[T, R | Lost], None, None]:
    """Each task with its result, in order of completion.

    A task is taken only when a worker is free, so `tasks` may be endless. An exception from
    `function` is raised here. Closing the generator stops the workers.

    Args:
        jobs: the most tasks at once; by default one for each core, or each thread of the cluster.
            Without a cluster, 1 runs them in the calling thread.
        scheduler: the address of a Dask scheduler.
        threads: run `function` in threads, here or on the cluster, and not in processes of its
            own. A thread cannot be killed: on closing it is abandoned with its task.
        isolate: use a worker even for one job.

    Raises:
        ClusterError: at the start, or later if the scheduler or every worker has gone.
    """
    if jobs is not None and jobs < 1:
        raise InvalidInput(f"jobs must be at least 1, not {jobs}")
    if scheduler is None and (jobs or usable_cores()) == 1 and not isolate:
        yield from ((task, function(task)) for task in tasks)
        return
    with closing(_pool(function, jobs, scheduler, threads)) as pool:
        yield from _Loop(pool, tasks).results()


def _pool(
    function: Callable[[Any], Any], jobs: int | None, scheduler: str | None, threads: bool
) -> Pool:
    if scheduler is not None:
        from verifiedml.workers.cluster import Cluster

        return Cluster(function, scheduler, jobs, threads)
    from verifiedml.workers.local import Processes, Threads

    return (Threads if threads else Processes)(function, jobs or usable_cores())


@dataclass
class _Attempt(Generic[T]):
    task: T
    deaths: int = 0
    alone: bool = False


class _Loop(Generic[T]):
    """A task's last attempt runs alone, so that it is not blamed for what a neighbour did."""

    def __init__(self, pool: Pool, tasks: Iterable[T]) -> None:
        self._pool = pool
        self._fresh = map(_Attempt, tasks)
        self._retries: deque[_Attempt[T]] = deque()
        self._running: dict[Future[Any], _Attempt[T]] = {}

    def results(self) -> Iterator[tuple[T, Any]]:
        self._fill()
        while self._running:
            done, _ = wait(self._running, _LOOK_UP_SECONDS, FIRST_COMPLETED)
            finished: list[tuple[T, Any]] = []
            try:
                for future in done:
                    finished += self._settle(future)
                self._fill()  # first, so that no worker waits for the caller
            except Exception:
                yield from finished
                raise
            yield from finished

    def _settle(self, future: Future[Any]) -> list[tuple[T, Any]]:
        attempt = self._running.pop(future)
        try:
            return [(attempt.task, future.result())]
        except WorkerDied as death:
            attempt.deaths += death.times
            if death.timed_out:
                return [(attempt.task, Lost(death.reason, death.subject, timed_out=True))]
            if attempt.alone:
                reason = f"{death.reason}, {attempt.deaths} times in a row"
                return [(attempt.task, Lost(reason, death.subject))]
            attempt.alone = attempt.deaths >= _DEATHS - 1
            self._retries.append(attempt)
            return []

    def _fill(self) -> None:
        capacity = self._pool.capacity()
        while len(self._running) < capacity and not self._must_wait():
            attempt = self._retries.popleft() if self._retries else next(self._fresh, None)
            if attempt is None:
                return
            self._running[self._pool.submit(attempt.task)] = attempt

    def _must_wait(self) -> bool:
        if not self._running:
            return False
        oldest = next(iter(self._running.values()))
        return oldest.alone or (bool(self._retries) and self._retries[0].alone)
