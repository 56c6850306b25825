"""Arrays that exist at every size, such as ones, I and 1/i, at which bounds are often tight."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from flint import fmpq

from verifiedml.derivations.refuter.scalars import UNIT, from_float, to_float, total

# An entry from its coordinates, which count from 1: those in the family, then row and column.
Profile: TypeAlias = Callable[[Sequence[int]], fmpq]


def _indicator(condition: bool) -> fmpq:
    return fmpq(int(condition))


# The likeliest first.
PROFILES: tuple[Profile, ...] = (
    lambda at: UNIT,  # ones
    lambda at: _indicator(len(set(at)) == 1),  # identity
    lambda at: _indicator(max(at) == 1),  # spike
    lambda at: from_float(1 / (sum(at) - len(at) + 1), 4),  # harmonic
    lambda at: fmpq((-1) ** (sum(at) - len(at))),  # alternating
    lambda at: fmpq(at[0]),  # ramp
    lambda at: from_float(at[0] ** -0.5, 3),  # inverse root
    lambda at: _indicator(at[0] <= at[-1]),  # triangular
    lambda at: _indicator(at[0] == 1),  # first row
    lambda at: _indicator(at[-1] == 1),  # first column
    lambda at: fmpq((-1) ** ((at[0] - 1) & (at[-1] - 1)).bit_count()),  # Hadamard
    lambda at: _indicator(False),  # zeros
)


def normalized(entries: Sequence[fmpq], norm: int) -> Sequence[fmpq]:
    """Scaled to a 1-norm of 1, or to a 2-norm just below 1."""
    if norm == 1:
        length = total(map(abs, entries))
    else:
        length = from_float(math.hypot(*map(to_float, entries)) * (1 + 1e-5), 7)
    return [x / length for x in entries] if length else entries
