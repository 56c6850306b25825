"""Values for the sizes and the fixed indices."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, product
from random import Random
from typing import TypeAlias

from verifiedml.derivations.refuter.indices import HORIZON, Indices, count, locate, span
from verifiedml.derivations.refuter.structure import Mentions
from verifiedml.derivations.terms import ENDLESS, IndexVariable

# The values of the sizes in turn, repeated if there are more sizes.
Pattern: TypeAlias = Sequence[int]

UNEQUAL: list[Pattern] = [(2, 3, 4), (3, 2, 1), (1, 2, 3), (3, 1, 2), (4, 2, 3), (2, 4, 3)]
EQUAL: list[Pattern] = [(2,), (3,), (1,), (4,), (5,)]
LADDER = (4, 5, 6, 7, 8, 10, 13, 17, 24, 32, 50, 101, 300, 1001)
# For steps that cost little at any size. First the widest steps, in case the work runs out.
FAR = tuple(10**k for k in (4, 6, 9, 18, 50, 100, 1000, 5, 7, 8, 10, 12, 15, 21, 25, 30, 40))
_MAX_SIZE = 10**9
_PATTERNS_DRAWN = 800


def sizes_of(scope: Mentions) -> list[IndexVariable]:
    """An index without an upper end counts as a size."""
    return [
        variable
        for variable in scope.variables
        if variable is not HORIZON and (variable.range is None or variable.range.high == ENDLESS)
    ]


def fill(scope: Mentions, pattern: Pattern, rng: Random) -> Indices | None:
    """The sizes from the pattern, and random indices. None if one has an empty range."""
    indices = dict(zip(sizes_of(scope), cycle(pattern), strict=False))
    for variable in scope.variables:
        if variable.range is None:
            continue
        if variable in indices:  # It has no upper end, and the size 1 stands for all below it too.
            low, size = locate(variable.range.low, indices), indices[variable]
            values = range(low if size == 1 else max(low, size), size + 1)
        else:
            values = span(variable.range, indices)
        if not count(values):
            return None
        inside = rng.randrange(values.start, values.stop)
        indices[variable] = rng.choice((inside, inside, inside, values[0], values[-1]))
    if HORIZON in scope.variables:
        indices[HORIZON] = max([1, *indices.values()]) + scope.reach + 1
    return indices


def landmarks(scope: Mentions) -> list[int]:
    """Sizes at which the constants suggest that something changes."""
    wholes = {int(abs(c) if abs(c) >= 1 else 1 / abs(c)) for c in scope.constants if c}
    near = {size for whole in wholes for size in (whole, whole + 1, whole + 2, whole * whole + 1)}
    return sorted(size for size in near if size <= _MAX_SIZE)


def small(number: int) -> list[Pattern]:
    """Patterns for that many sizes, the smallest first."""
    patterns = product((1, 2, 3), repeat=min(max(number, 1), 3))
    return [*sorted(patterns, key=sum), (4, 2), (2, 4), (5, 1)]


def between(low: int, high: int) -> int:
    """For bisection: first of the number of digits, and then of the value."""
    return math.isqrt(low * high) if high > 4 * low else (low + high) // 2


def ladder(scope: Mentions) -> list[int]:
    return sorted({*LADDER, *(mark for mark in landmarks(scope) if mark > 3)})


def large(scope: Mentions, number: int, size: int) -> list[Pattern]:
    """Each of the first `number` sizes at `size` in turn, and then all of them."""
    width = len(sizes_of(scope))
    alone = [
        [size if j == position else rest for j in range(width)]
        for position in range(number)
        for rest in (1, 2)[:width]
    ]
    return [*alone, (size,)] if number and width > 1 else [*alone]


def scattered(scope: Mentions, rng: Random) -> Iterator[Pattern]:
    """Random patterns, for sizes that the assumptions constrain. Mostly the smallest come first."""
    width = max(len(sizes_of(scope)), 1)
    marks = [*landmarks(scope), *range(1, 13)]

    def draw() -> Pattern:
        pool = marks if rng.random() < 0.8 else LADDER
        return tuple(rng.choice(pool if rng.random() < 0.5 else (1, 2, 3, 4)) for _ in range(width))

    drawn = list(dict.fromkeys(draw() for _ in range(_PATTERNS_DRAWN)))
    for position, pattern in enumerate(sorted(drawn, key=sum)):
        yield pattern
        if position % 8 == 7:
            yield drawn[position]
