"""Two ways to run a pickled function on pickled tasks: in child processes, or in this one."""

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import cloudpickle

from verifiedml.workers.child import Child, Children, Died, connect_to_parent, read_pickle
from verifiedml.workers.pool import WorkerDied
from verifiedml.workers.watchdog import Activity, may_end_process


class ChildRunner:
    """Runs each task in a child process, so that it can be killed at any moment."""

    def __init__(self, function: bytes) -> None:
        self._function = function
        self._children = Children()

    def call(self, task: bytes) -> bytes:
        """The packed outcome of a pickled task."""
        activity: Activity | None = None
        since = time.monotonic()

        def read_outcome(pipe: IO[bytes]) -> bytes:
            nonlocal activity, since
            while not isinstance(message := read_pickle(pipe), bytes):
                activity, since = message, time.monotonic()
            return message

        try:
            with self._children.borrowed(self._start) as child:
                return child.ask(pickle.dumps(task), read_outcome)
        except Died as death:
            timed_out = activity is not None and time.monotonic() - since > activity.seconds
            reason = f"its process {_ending(death.status)}"
            return _failure(WorkerDied(reason, 1, activity and activity.subject, timed_out))

    def close(self) -> None:
        """Kill every process."""
        self._children.close()

    def _start(self) -> Child:
        # The standard library comes first, so that a user's queue.py cannot shadow it there.
        standard = Path(os.__file__).parent
        path = os.pathsep.join(map(str, [standard, standard / "lib-dynload", *sys.path]))
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
        child = self._children.spawn(command, quiet=False, PYTHONPATH=path)
        child.send(pickle.dumps(self._function))
        return child


def pack(function: Callable[[], object]) -> bytes:
    """What `function` returns or raises, pickled."""
    try:
        return bytes(cloudpickle.dumps((function(), None)))
    except Exception as error:
        error.add_note("In the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
        return _failure(error)


def unpack(outcome: bytes) -> Any:
    """Return or raise what was packed."""
    result, error = pickle.loads(outcome)
    if error is not None:
        raise error
    return result


def _failure(error: Exception) -> bytes:
    try:
        outcome = bytes(cloudpickle.dumps((None, error)))
        pickle.loads(outcome)
    except Exception:
        return _failure(RuntimeError("".join(traceback.format_exception(error))))
    return outcome


def _ending(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def serve() -> None:
    """The main loop of a child: the function arrives first, and then the tasks."""
    questions, answer = connect_to_parent()
    runner = InProcessRunner(pickle.load(questions))
    with may_end_process(tell_parent=answer):
        while questions.peek():
            outcome = runner.call(pickle.load(questions))
            sys.stdout.flush()
            answer(outcome)


class InProcessRunner:
    """Runs each task in the calling thread."""

    def __init__(self, function: bytes) -> None:
        self._pickled = function
        self._function: Callable[[Any], Any] | None = None
        self._lock = threading.Lock()

    def call(self, task: bytes) -> bytes:
        """The packed outcome of a pickled task."""
        return pack(lambda: self._load()(pickle.loads(task)))

    def close(self) -> None:
        """Let go of the function."""
        self._function = None

    def _load(self) -> Callable[[Any], Any]:
        with self._lock:
            function = self._function = self._function or pickle.loads(self._pickled)
            return function
