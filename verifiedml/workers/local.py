"""Workers on this machine."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

import cloudpickle

from verifiedml.workers.runners import ChildRunner, unpack


class Threads:
    """Daemon threads. Python would wait at exit for those of a `ThreadPoolExecutor`."""

    def __init__(self, function: Callable[[Any], Any], jobs: int) -> None:
        self._function, self._jobs = function, jobs
        self._queue: SimpleQueue[tuple[Any, Future[Any]] | None] = SimpleQueue()
        self._started = 0

    def capacity(self) -> int:
        return self._jobs

    def submit(self, task: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._queue.put((task, future))
        if self._started < self._jobs:
            self._started += 1
            threading.Thread(target=self._serve, daemon=True).start()
        return future

    def close(self) -> None:
        for _ in range(self._started):
            self._queue.put(None)

    def _serve(self) -> None:
        for task, future in iter(self._queue.get, None):
            try:
                future.set_result(self._function(task))
            except BaseException as error:
                future.set_exception(error)


class Processes(Threads):
    """Each thread waits on a process of its own, so a death loses one task and no other."""

    def __init__(self, function: Callable[[Any], Any], jobs: int) -> None:
        self._runner = ChildRunner(cloudpickle.dumps(function))
        super().__init__(lambda task: unpack(self._runner.call(cloudpickle.dumps(task))), jobs)

    def close(self) -> None:
        self._runner.close()
        super().close()
