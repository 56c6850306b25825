"""Child processes that are asked one question at a time, and may hang or die.

Unlike those of `multiprocessing`, they may be in any language, they do not import the caller's
script again, and a Dask worker may start them.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from io import BufferedReader
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from verifiedml.errors import InvalidInput
from verifiedml.workers.pool import ONE_THREAD

Answer = TypeVar("Answer")

# Without a timeout, how long a child that has closed its output gets to exit with its own status.
_EXIT_SECONDS = 5


class Died(Exception):
    """The child gave no answer, and is gone. `status` is its exit status, or minus a signal."""

    def __init__(self, message: str, status: int = 0, *, timed_out: bool = False) -> None:
        super().__init__(message)
        self.status, self.timed_out = status, timed_out


class Child:
    """Killed, with all that it started, when it is closed or dropped, or when this process ends.

    With `quiet`, its standard error is hidden, and the last line is quoted if it dies.
    """

    def __init__(self, command: Sequence[str], environment: Mapping[str, str], quiet: bool) -> None:
        with contextlib.ExitStack() as resources:
            self._errors = resources.enter_context(TemporaryFile()) if quiet else None
            self._process = resources.enter_context(_running(command, environment, self._errors))
            resources.enter_context(_killed_with_this_process(self._process.pid))
            self.close = weakref.finalize(self, resources.pop_all().close)

    @property
    def is_alive(self) -> bool:
        """Whether it can be asked again."""
        return self.close.alive

    def send(self, message: bytes) -> None:
        """Write to its input. If it has ended, reading its output will show that."""
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):
            self._process.stdin.write(message)
            self._process.stdin.flush()

    def ask(
        self, question: bytes, read: Callable[[IO[bytes]], Answer], timeout: float | None = None
    ) -> Answer:
        """Send the question and read the answer. `read` raises EOFError if there is none."""
        process = self._process
        assert process.stdout is not None
        alarm = _Alarm(process, timeout) if timeout else None
        try:
            self.send(question)
            return read(process.stdout)
        except EOFError:
            alarm = alarm or _Alarm(process, _EXIT_SECONDS)
            status = process.wait()
            if timeout and alarm.has_fired:
                raise Died(f"it gave no answer within {timeout:g} s", timed_out=True) from None
            raise Died(_ending(status) + self._last_printed(), status) from None
        finally:
            if alarm:
                alarm.cancel()
                if alarm.has_fired or process.returncode is not None:
                    self.close()

    def _last_printed(self) -> str:
        if self._errors is None:
            return ""
        self._errors.seek(max(self._errors.seek(0, os.SEEK_END) - 300, 0))
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        return f"; it last printed: {lines[-1]}" if lines else ""


class Children:
    """As many children as there are threads asking at once. A pickled copy starts with none."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._all: weakref.WeakSet[Child] = weakref.WeakSet()
        self._idle: list[Child] = []
        self._is_closed = False

    def spawn(self, command: Sequence[str], *, quiet: bool, **environment: str) -> Child:
        """A new child, which `close` will kill."""
        with self._lock:
            if self._is_closed:  # a thread can outlive an interrupted run
                raise InvalidInput("the run was stopped")
            self._all.add(child := Child(command, environment, quiet))
        return child

    @contextlib.contextmanager
    def borrowed(self, start: Callable[[], Child]) -> Iterator[Child]:
        """An idle child, or else one from `start`. After an exception it is not used again."""
        with self._lock:
            child = self._idle.pop() if self._idle and not self._is_closed else None
        child = child or start()
        yield child
        if child.is_alive:
            self._idle.append(child)

    def close(self) -> None:
        """Kill every child, also in the middle of a question."""
        with self._lock:
            self._is_closed = True
        for child in list(self._all):
            child.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Children, ()


def read_pickle(pipe: IO[bytes]) -> Any:
    """The next message. One that is cut short counts as none."""
    try:
        return pickle.load(pipe)
    except pickle.UnpicklingError:
        raise EOFError from None


def connect_to_parent() -> tuple[BufferedReader, Callable[[object], None]]:
    """For a child in Python: the pipe of questions, and a function that sends a pickled answer.

    Both pipes are moved off the standard streams, so that other code may print and read freely.
    """
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def answer(message: object) -> None:
        answers.write(pickle.dumps(message))
        answers.flush()

    return questions, answer


class _Alarm(threading.Timer):
    """Kills a process after so many seconds, unless it is cancelled."""

    def __init__(self, process: subprocess.Popen[bytes], seconds: float) -> None:
        super().__init__(seconds, self._fire, [process])
        self.daemon, self.has_fired = True, False
        self.start()

    def _fire(self, process: subprocess.Popen[bytes]) -> None:
        self.has_fired = True
        _kill(process)


def _ending(status: int) -> str:
    if status >= 0:
        return f"it exited with status {status} before it answered"
    return f"it died of signal {-status} ({signal.strsignal(-status)})"


def _kill(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        process.kill()
        return
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def _running(
    command: Sequence[str], environment: Mapping[str, str], errors: IO[bytes] | None
) -> Iterator[subprocess.Popen[bytes]]:
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env={**ONE_THREAD, **os.environ, **environment},
            process_group=None if sys.platform == "win32" else 0,  # Ctrl-C is for the parent
        )
    except OSError as error:
        raise InvalidInput(f"cannot run {command[0]}: {error.strerror}") from None
    with contextlib.suppress(OSError), process:  # leaving it closes the pipes and waits
        try:
            yield process
        finally:
            _kill(process)


def _killed_with_this_process(group: int) -> contextlib.AbstractContextManager[object]:
    """Kills a process group if this process ends, even by SIGKILL, which runs no clean-up here.

    The system then closes the watchdog's input. It is a process, since a child may be in any
    language, or hold the interpreter's lock; and in a group of its own, to outlive this one's.
    """
    stack = contextlib.ExitStack()
    if sys.platform != "win32":
        watchdog = subprocess.Popen(
            ["/bin/sh", "-c", f"read _; kill -s KILL -- -{group}"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        stack.enter_context(watchdog)
        stack.callback(watchdog.kill)  # by now the id may belong to another group
    return stack
