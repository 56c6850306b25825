"""A child process that is asked one question at a time, and may hang or die."""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import IO, TypeVar

from verifiedml.errors import InvalidInput
from verifiedml.workers import ONE_THREAD

Answer = TypeVar("Answer")


class Died(Exception):
    """The child gave no answer, and is gone."""


class TimedOut(Died):
    """It was killed for taking too long."""


class Child:
    """Killed, with all that it started, when it is closed or no longer referred to."""

    def __init__(self, command: Sequence[str]) -> None:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._errors,
                env={**ONE_THREAD, **os.environ},
                process_group=None if sys.platform == "win32" else 0,
            )
        except OSError as error:
            self._errors.close()
            raise InvalidInput(f"cannot run {command[0]}: {error.strerror}") from None
        self.close = weakref.finalize(self, _dispose, self._process, self._errors)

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


def _dispose(process: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
    _kill(process)
    with contextlib.suppress(BrokenPipeError), errors, process:
        pass  # leaving the two closes the files and waits
