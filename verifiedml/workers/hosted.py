"""What a Dask worker keeps for each run that it takes part in.

A worker's threads share one interpreter, and neither Hypothesis nor cvxpy is safe under threads.
So each thread hands its task to a child process, as a local run does.
"""

import threading
from collections import deque
from dataclasses import dataclass

from verifiedml.workers.runners import ChildRunner, InProcessRunner, pack

# A run that was killed never says that it has ended.
_IDLE_SECONDS = 120


@dataclass
class _HostedRun:
    runner: ChildRunner | InProcessRunner
    calls: int = 0
    expiry: threading.Timer | None = None


_runs: dict[str, _HostedRun] = {}
_ended: deque[str] = deque(maxlen=1000)
_lock = threading.Lock()


def call(name: str, function: bytes, threads: bool, task: bytes) -> bytes:
    """The packed outcome of one task of the run `name`."""
    with _lock:
        if name in _ended:  # the task was already queued here
            return pack(lambda: None)
        runner = InProcessRunner(function) if threads else ChildRunner(function)
        run = _runs.setdefault(name, _HostedRun(runner))
        run.calls += 1
        if run.expiry:
            run.expiry.cancel()
    try:
        return run.runner.call(task)
    finally:
        with _lock:
            run.calls -= 1
            if not run.calls and name in _runs:
                run.expiry = threading.Timer(_IDLE_SECONDS, _release, [name])
                run.expiry.daemon = True
                run.expiry.start()


def end(name: str) -> None:
    """Stop the tasks of a run, and start no more of them."""
    with _lock:
        _ended.append(name)
    _release(name)


def _release(name: str) -> None:
    with _lock:
        run = _runs.pop(name, None)
    if run:
        if run.expiry:
            run.expiry.cancel()
        run.runner.close()
