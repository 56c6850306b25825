"""Many short tasks, whose results are wanted in order."""

import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import TypeVar

from verifiedml.workers.loop import Lost, run_tasks, usable_cores

T = TypeVar("T")
R = TypeVar("R")

# About what it costs to start a worker.
_START_SECONDS = 0.7
# A worker is handed this many tasks at once, unless that would leave others idle.
_BATCH = 4


def results_in_order(
    function: Callable[[T], R], tasks: Sequence[T], jobs: int | None = None
) -> Generator[R | Lost, None, None]:
    """Runs the tasks here until the rest look long enough to repay starting `jobs` processes.

    So a result must not depend on where it is computed. Closing the generator stops the workers.
    """
    jobs = jobs or usable_cores()
    spent = 0.0
    for done, task in enumerate(tasks):
        left = len(tasks) - done
        if (
            min(jobs, left) > 1
            and spent > _START_SECONDS
            and spent * left > 2 * done * _START_SECONDS
        ):
            yield from _on_workers(function, tasks[done:], min(jobs, left))
            return
        started = time.perf_counter()
        result = function(task)
        spent += time.perf_counter() - started
        yield result


def _on_workers(
    function: Callable[[T], R], tasks: Sequence[T], jobs: int
) -> Generator[R | Lost, None, None]:
    size = max(1, min(_BATCH, len(tasks) // (8 * jobs)))

    def batch(start: int) -> list[R]:
        return [function(task) for task in tasks[start : start + size]]

    finished: dict[int, R | Lost] = {}
    following = 0
    with closing(run_tasks(batch, range(0, len(tasks), size), jobs=jobs)) as outcomes:
        for start, outcome in outcomes:
            for place in range(start, min(start + size, len(tasks))):
                finished[place] = outcome if isinstance(outcome, Lost) else outcome[place - start]
            while following in finished:
                yield finished.pop(following)
                following += 1
