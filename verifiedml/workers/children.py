"""Child processes that each run one task at a time, and can be killed at any moment.

Unlike those of `multiprocessing`, they do not import the caller's script again, and a Dask worker
may start them.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO

import cloudpickle

from verifiedml.workers.pool import ONE_THREAD, WorkerDied
from verifiedml.workers.watchdog import Activity, may_end_process


class Children:
    """As many processes as there are calls at once. All run the same pickled function."""

    def __init__(self, function: bytes) -> None:
        self._function = function
        self._lock = threading.Lock()
        self._all: set[subprocess.Popen[bytes]] = set()
        self._idle: list[subprocess.Popen[bytes]] = []
        self._closed = False

    def call(self, task: bytes) -> bytes:
        """The packed outcome of a pickled task."""
        with self._lock:
            if self._closed:
                return _failure(WorkerDied("the run was stopped"))
            messages = [task] if self._idle else [self._function, task]
            child = self._idle.pop() if self._idle else _start()
            self._all.add(child)
        assert child.stdin is not None
        assert child.stdout is not None
        activity: Activity | None = None
        since = time.monotonic()
        try:
            for message in messages:
                pickle.dump(message, child.stdin)
            child.stdin.flush()
            while not isinstance(reply := pickle.load(child.stdout), bytes):
                activity, since = reply, time.monotonic()
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            timed_out = activity is not None and time.monotonic() - since > activity.seconds
            with suppress(subprocess.TimeoutExpired):
                child.wait(5)  # for its own exit status
            with self._lock:
                self._all.discard(child)
            _stop(child)
            reason = f"its process {_ending(child.returncode)}"
            return _failure(WorkerDied(reason, 1, activity and activity.subject, timed_out))
        with self._lock:
            self._idle.append(child)
        return reply

    def close(self) -> None:
        """Kill every process."""
        with self._lock:
            self._closed = True
            children, self._all = self._all, set()
        for child in children:
            _stop(child)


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


def _start() -> subprocess.Popen[bytes]:
    # A user's queue.py came too late to shadow Python's own here, and must not there.
    standard = Path(os.__file__).parent
    path = map(str, [standard, standard / "lib-dynload", *sys.path])
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**ONE_THREAD, **os.environ, "PYTHONPATH": os.pathsep.join(path)},
        process_group=0,  # Ctrl-C is for the parent
    )


def _stop(child: subprocess.Popen[bytes]) -> None:
    if sys.platform != "win32" and child.poll() is None:
        with suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)  # with whatever its task started
    child.kill()
    child.wait()
    for pipe in filter(None, (child.stdin, child.stdout)):
        with suppress(OSError):
            pipe.close()


def _ending(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def serve() -> None:
    """The life of a child."""
    # The pipes move aside, so that a task may print and cannot read them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    inbox: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    function = Loaded(inbox.get())

    def send(reply: Activity | bytes | None) -> None:
        pickle.dump(reply, replies)
        replies.flush()

    with may_end_process(tell_parent=send):
        while True:
            outcome = function.call(inbox.get())
            sys.stdout.flush()
            send(outcome)


def _listen(requests: BinaryIO, inbox: SimpleQueue[bytes]) -> None:
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(1)  # the parent has gone


class Loaded:
    """Like `Children`, but in this process."""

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
