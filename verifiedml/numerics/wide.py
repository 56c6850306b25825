"""Numbers carried as an unevaluated sum of two doubles, for about twice the digits."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from verifiedml.numerics.balls import TINY, UNIT, Ball, above, entries_at


@dataclass(frozen=True, slots=True)
class Wide:
    """All arrays within `rad` of `hi` + `lo`."""

    hi: Any
    lo: Any = 0.0
    rad: Any = 0.0

    @classmethod
    def product(cls, a: Any, b: Any) -> Wide:
        """a·b, by Dekker's method. It is exact but for underflow, and NaN beyond about 1e300."""
        (a_hi, a_lo), (b_hi, b_lo), hi = _halves(a), _halves(b), a * b
        return cls(hi, (a_hi * b_hi - hi) + a_hi * b_lo + a_lo * b_hi + a_lo * b_lo, 8 * TINY)

    def __getitem__(self, index: Any) -> Wide:
        return Wide(self.hi[index], entries_at(self.lo, index), entries_at(self.rad, index))

    def plus(self, *terms: Any) -> Wide:
        """Add doubles. Knuth's two-sum finds each addition's rounding error exactly."""
        hi, lo, rad = self.hi, self.lo, self.rad
        for term in terms:
            total = hi + term
            term_part = total - hi
            lo = lo + ((hi - (total - term_part)) + (term - term_part))
            hi, rad = total, above(rad + UNIT * np.abs(lo))
        return Wide(hi, lo, rad)

    def moved(self, step: Any) -> Wide:
        """A point near this one plus `step`, with `hi` its nearest double and no radius."""
        total = Wide(self.hi).plus(self.lo + step)
        return Wide(total.hi, total.lo)

    @property
    def ball(self) -> Ball:
        """The same numbers in plain doubles."""
        return Ball(self.hi, self.rad) + Ball(self.lo)


def _halves(a: Any) -> tuple[Any, Any]:
    """Two numbers of at most 26 bits each, whose sum is a."""
    scaled = a * (2.0**27 + 1)
    hi = scaled - (scaled - a)
    return hi, a - hi
