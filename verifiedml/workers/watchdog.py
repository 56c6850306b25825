"""Time limits for code that may never return.

An alarm raises `TimedOut` in the main thread. Compiled code ignores it, so a little later
faulthandler, which needs no Python to run, ends the process. A worker's parent then carries on.
"""

import faulthandler
import signal
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import FrameType
from typing import Any

# The most time that a process gets to unwind. Arming faulthandler starts a thread, so it is
# done only once in a while, and with that much more time.
_GRACE_SECONDS, _REARM_SECONDS = 5.0, 1.0
_DEBUGGERS = {"bdb", "pydevd"}


class TimedOut(BaseException):
    """Not an `Exception`, so that `except Exception` in the code that hangs lets it through."""


@dataclass(frozen=True)
class Activity:
    """What a process is doing, for its parent to know if it dies."""

    subject: Any
    seconds: float


@dataclass(frozen=True)
class _Permission:
    stderr: int
    tell_parent: Callable[[Activity | None], None] | None


_permission: _Permission | None = None


@contextmanager
def may_end_process(
    stderr: int = 2, tell_parent: Callable[[Activity | None], None] | None = None
) -> Iterator[None]:
    """For a process that is ours to end. A notebook's is not, and gets only the alarm."""
    global _permission
    before, _permission = _permission, _Permission(stderr, tell_parent)
    try:
        yield
    finally:
        _permission = before


class Watchdog:
    """Gives each of many short blocks the same time limit. A debugger at its prompt lifts it."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._permission = seconds, _permission
        is_main = threading.current_thread() is threading.main_thread()
        self._has_alarm = is_main and hasattr(signal, "setitimer")
        # Without the alarm, a debugger would go unnoticed. A worker has none.
        if not (self._has_alarm or (_permission and _permission.tell_parent)):
            self._permission = None
        self._armed_at: float | None = None
        self._expiry: TimedOut | None = None
        self._is_timing = self._is_lifted = False

    @contextmanager
    def timing(self, subject: Any) -> Iterator[None]:
        """Raises `TimedOut` if the block takes too long, even if the block catches that."""
        self._announce(Activity(subject, self._seconds))
        self._arm_exit()
        self._expiry = None
        try:
            with self._alarm():
                self._is_timing = True
                try:
                    yield
                finally:
                    self._is_timing = False
        except Exception:
            if self._expiry is None:
                raise
        if self._expiry is not None:
            raise self._expiry

    def close(self) -> None:
        """No more blocks follow."""
        self._is_timing, self._expiry = False, None
        self._announce(None)
        self._disarm_exit()

    def _announce(self, activity: Activity | None) -> None:
        if self._permission and self._permission.tell_parent:
            self._permission.tell_parent(activity)

    def _arm_exit(self) -> None:
        now = time.monotonic()
        is_due = self._armed_at is None or now - self._armed_at > _REARM_SECONDS
        if self._permission and is_due and not self._is_lifted:
            delay = self._seconds + min(self._seconds, _GRACE_SECONDS) + _REARM_SECONDS
            faulthandler.dump_traceback_later(delay, exit=True, file=self._permission.stderr)
            self._armed_at = now

    def _disarm_exit(self) -> None:
        if self._armed_at is not None:
            faulthandler.cancel_dump_traceback_later()
            self._armed_at = None

    @contextmanager
    def _alarm(self) -> Iterator[None]:
        """Another's alarm, such as that of pytest-timeout, waits until the block has ended."""
        if not self._has_alarm or self._is_lifted:
            yield
            return
        started, handler = time.monotonic(), signal.signal(signal.SIGALRM, self._on_alarm)
        again = min(self._seconds, _REARM_SECONDS)  # for a bare `except` inside a loop
        left, interval = signal.setitimer(signal.ITIMER_REAL, self._seconds, again)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, signal.SIG_DFL if handler is None else handler)
            if left:
                left = max(left - (time.monotonic() - started), 1e-6)
                signal.setitimer(signal.ITIMER_REAL, left, interval)

    def _on_alarm(self, _: int, frame: FrameType | None) -> None:
        modules = {caller.f_globals.get("__name__") for caller, _ in traceback.walk_stack(frame)}
        if modules & _DEBUGGERS:
            self._is_lifted = True
            self._disarm_exit()
        if self._is_timing and not self._is_lifted:
            error = TimedOut()
            self._expiry = self._expiry or error
            raise error
