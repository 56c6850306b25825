"""Work limits. They count operations, so that a slow machine gives the same verdict."""

from collections.abc import Iterator
from contextlib import contextmanager


class Exhausted(Exception):
    """The work limit is reached."""


class Budget:
    """The work that is left. One unit is about one arithmetic operation."""

    def __init__(self, work: int) -> None:
        self.left = work
        # What `reuse` knows of the relations that were evaluated at its expense.
        self.usage: dict[int, object] = {}

    def spend(self, work: int) -> None:
        if work > self.left:
            raise Exhausted
        self.left -= work

    @contextmanager
    def portion(self, work: int) -> Iterator[None]:
        """Abandons the block quietly if it needs more than `work`, or nests too deeply."""
        reserve = max(self.left - work, 0)
        self.left -= reserve
        try:
            yield
        except (Exhausted, RecursionError):
            pass
        finally:
            self.left += reserve
