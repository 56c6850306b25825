"""Ending a long command early, with its results so far."""

from __future__ import annotations

import signal
import sys
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import TypeVar

_Part = TypeVar("_Part")


class Interruption:
    """Treats SIGTERM, by which CI cancels a job, as Ctrl-C, and remembers which one came."""

    def __init__(self) -> None:
        self.signal = 0
        self._armed = True

    def __enter__(self) -> Interruption:
        self._before = {
            number: signal.signal(number, self._handle)
            for number in (signal.SIGINT, signal.SIGTERM)
        }
        return self

    def __exit__(self, *_: object) -> None:
        # After one signal, an impatient second must not cost the reports.
        if not self.signal:
            for number, handler in self._before.items():
                signal.signal(number, handler)

    @property
    def exit_status(self) -> int:
        """As a shell reports the signal."""
        return 128 + (self.signal or signal.SIGINT)

    def until_it_comes(self, parts: Iterable[_Part]) -> Iterator[_Part]:
        """z3's bindings may turn the interruption into an error, and so spoil the last part."""
        return takewhile(lambda _: not self.signal, parts)

    def disarm(self) -> None:
        """From now on a signal raises nothing."""
        self._armed = False

    def _handle(self, number: int, _: object) -> None:
        self.signal = self.signal or number
        # A destructor, of which z3 runs many, would print the exception and go on.
        sys.unraisablehook = lambda _: None
        # Not while the first is being handled.
        if self._armed and not isinstance(sys.exception(), KeyboardInterrupt | GeneratorExit):
            raise KeyboardInterrupt
