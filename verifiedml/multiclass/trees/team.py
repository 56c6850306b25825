"""Threads for kernels. Each writes its own part of the output, so their number changes nothing."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any

# Waking a thread takes about as long as this many operations on lanes.
_WORK_PER_THREAD = 100_000


class Team:
    """The calling thread and some helpers, which start on first need and end with this object."""

    def __init__(self, threads: int = 1) -> None:
        self._threads = threads
        self._helpers = ThreadPoolExecutor(max(threads - 1, 1))

    def parts(self, work: int) -> int:
        """How many threads so much work is worth."""
        return min(self._threads, work // _WORK_PER_THREAD)

    def share(self, task: Callable[..., None], items: int, work: int, *arguments: Any) -> None:
        """Call `task(start, stop, *arguments)` on ranges that cover the items."""
        parts = 1 if work < 2 * _WORK_PER_THREAD else min(self.parts(work), items)
        if parts <= 1:
            task(0, items, *arguments)
            return
        mine, *others = pairwise(items * part // parts for part in range(parts + 1))
        running = [self._helpers.submit(task, *span, *arguments) for span in others]
        task(*mine, *arguments)
        for future in running:
            future.result()
