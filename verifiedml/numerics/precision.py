"""Decisions about irrational numbers, by ball arithmetic at rising precision."""

import threading
from collections.abc import Callable
from typing import TypeVar

from flint import ctx

from verifiedml.errors import Undecided

T = TypeVar("T")

MAX_BITS = 1 << 16
# flint keeps one precision for the whole process.
_PRECISION = threading.RLock()


def decide(question: str, attempt: Callable[[], T | None]) -> T:
    """The first answer of `attempt`, which returns None while its balls are too wide."""
    bits = 128
    while bits <= MAX_BITS:
        with _PRECISION, ctx.workprec(bits):
            answer = attempt()
        if answer is not None:
            return answer
        bits *= 2
    raise Undecided(f"{question} is still undecided at {MAX_BITS} bits")
