"""A child process that is asked one question at a time, and may hang or die."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import IO, TypeVar

from verifiedml.errors import InvalidInput
from verifiedml.workers import ONE_THREAD

Answer = TypeVar("Answer")


class Died(Exception):
    """The child gave no answer, and is gone."""


class TimedOut(Died):
    """It was killed for taking too long."""


class Child:
    """Killed, with all that it started, when it is closed or dropped, or when this process ends."""

    def __init__(self, command: Sequence[str]) -> None:
        with contextlib.ExitStack() as resources:
            self._errors = resources.enter_context(tempfile.TemporaryFile())
            self._process = resources.enter_context(_running(command, self._errors))
            resources.enter_context(_watched(self._process.pid))
            self.close = weakref.finalize(self, resources.pop_all().close)

    @property
    def is_alive(self) -> bool:
        """Whether it can be asked again."""
        return self.close.alive

    def ask(self, question: bytes, read: Callable[[IO[bytes]], Answer], timeout: float) -> Answer:
        """Write the question and read the answer. `read` raises EOFError if there is none."""
        process, is_late = self._process, threading.Event()
        assert process.stdin is not None
        assert process.stdout is not None

        def give_up() -> None:
            is_late.set()
            _kill(process)

        alarm = threading.Timer(timeout, give_up)
        alarm.daemon = True
        alarm.start()
        try:
            with contextlib.suppress(BrokenPipeError):  # its last words may still be an answer
                process.stdin.write(question)
                process.stdin.flush()
            return read(process.stdout)
        except EOFError:
            status = process.wait()
            if is_late.is_set():
                raise TimedOut(f"it gave no answer within {timeout:g} s") from None
            raise Died(_ending(status) + self._last_words()) from None
        finally:
            alarm.cancel()
            if is_late.is_set() or process.returncode is not None:
                self.close()

    def _last_words(self) -> str:
        self._errors.seek(max(self._errors.seek(0, os.SEEK_END) - 300, 0))
        lines = self._errors.read().decode(errors="replace").strip().splitlines()
        return f"; it last printed: {lines[-1]}" if lines else ""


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
def _running(command: Sequence[str], errors: IO[bytes]) -> Iterator[subprocess.Popen[bytes]]:
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env={**ONE_THREAD, **os.environ},
            process_group=None if sys.platform == "win32" else 0,
        )
    except OSError as error:
        raise InvalidInput(f"cannot run {command[0]}: {error.strerror}") from None
    with contextlib.suppress(BrokenPipeError), process:  # leaving it closes the pipes and waits
        try:
            yield process
        finally:
            _kill(process)


def _watched(group: int) -> contextlib.AbstractContextManager[object]:
    """Kills a process group if this process ends, even by SIGKILL, which runs no clean-up here.

    The system then closes the watchdog's input. It is a process, since a solver may be in any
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
