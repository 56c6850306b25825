"""Intervals of [−∞, ∞], for a value that is bounded on one side only, and for a range of points."""

from __future__ import annotations

import math
from typing import Any, TypeAlias

from flint import arb, fmpq

from verifiedml.derivations.refuter.scalars import (
    Dual,
    Indeterminate,
    Operation,
    Scalar,
    Symbolic,
)

# An exact ball, or an infinite float.
End: TypeAlias = Any


def is_real(x: Scalar) -> bool:
    return type(x) is fmpq or (type(x) is arb and x.is_finite())


def is_finite(end: End) -> bool:
    return type(end) is not float


class Interval(Symbolic):
    """One value from `low` to `high`.

    With `is_range` it stands for all finite values there, less those at which an operation is
    undefined. So it may touch the edge of a domain.
    """

    def __init__(self, low: End, high: End, *, is_range: bool = False) -> None:
        if not (low.is_finite() if is_finite(low) else True):
            raise Indeterminate
        if not (high.is_finite() if is_finite(high) else True):
            raise Indeterminate
        self.low = low.lower() if is_finite(low) else low
        self.high = high.upper() if is_finite(high) else high
        self.is_range = is_range

    @staticmethod
    def around(x: Scalar) -> Interval:
        if isinstance(x, Interval):
            return x
        if not is_real(x):
            raise Indeterminate
        return Interval(arb(x), arb(x))

    def _like(self, low: End, high: End, other: Interval | None = None) -> Interval:
        return Interval(low, high, is_range=self.is_range or bool(other and other.is_range))

    def __add__(self, other: Scalar) -> Scalar:
        if type(other) is Dual:
            return NotImplemented
        other = Interval.around(other)
        return self._like(_sum(self.low, other.low), _sum(self.high, other.high), other)

    def __mul__(self, other: Scalar) -> Scalar:
        if type(other) is Dual:
            return NotImplemented
        if other is self:
            return self._power(fmpq(2))
        other = Interval.around(other)
        for first, second in (self, other), (other, self):
            if (first.low == math.inf or first.high == -math.inf) and not second.known_sign():
                raise Indeterminate
        corners = [_product(a, b) for a in (self.low, self.high) for b in (other.low, other.high)]
        low = min(x.lower() if is_finite(x) else x for x in corners)
        return self._like(low, max(x.upper() if is_finite(x) else x for x in corners), other)

    def known_sign(self) -> int | None:
        if self.low == self.high == 0:
            return 0
        return 1 if self.low > 0 else -1 if self.high < 0 else None

    def apply(self, operation: Operation, *operands: Scalar) -> Scalar:
        if operation == "power":
            return self._power(operands[1])
        if self.high <= 0 and self.low < 0:
            mirrored = (-self).apply(operation)
            return mirrored if operation == "abs" else -mirrored
        if operation == "abs":
            return self._like(max(self.low, arb(0)), max(-self.low, self.high))
        self._require_positive()
        low = 1 / self.high if is_finite(self.high) else arb(0)
        if self.low == 0:
            return self._like(low, math.inf)
        return self._like(low, 1 / self.low if is_finite(self.low) else arb(0))

    def _require_positive(self) -> None:
        if not (self.low > 0 or (self.is_range and self.low == 0 and self.high > 0)):
            raise Indeterminate

    def _power(self, exponent: fmpq) -> Interval:
        if exponent.q != 1:
            result: Interval = (self.compose("log") * exponent).compose("exp")
            return result
        base = self if exponent.p % 2 else self.apply("abs")
        low, high = (x ** int(exponent.p) for x in (base.low, base.high))
        return self._like(low, high)

    def compose(self, function: str) -> Interval:
        low, high = self.low, self.high
        if function == "exp":
            ends = (x.exp() if is_finite(x) else x if x > 0 else arb(0) for x in (low, high))
            return self._like(*ends)
        if function == "log":
            self._require_positive()
            low = -math.inf if low == 0 else low.log() if is_finite(low) else low
            return self._like(low, high.log() if is_finite(high) else high)
        if not (is_finite(low) and is_finite(high)):
            raise Indeterminate
        ball = getattr(low.union(high), function)()
        return self._like(ball, ball)


def _sum(a: End, b: End) -> End:
    if is_finite(a) and is_finite(b):
        return a + b
    if a == -b:
        raise Indeterminate
    return b if is_finite(a) else a


def _product(a: End, b: End) -> End:
    if is_finite(a) and is_finite(b):
        return a * b
    if a == 0 or b == 0:
        return arb(0)
    return math.inf if (a > 0) == (b > 0) else -math.inf
