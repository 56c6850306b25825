"""The supremum of a function on an interval, enclosed by branch and bound."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from flint import arb

from verifiedml.derivations.refuter.intervals import End, Interval, is_finite, is_real
from verifiedml.derivations.refuter.scalars import UNIT, Dual, Indeterminate, Perturbation, Scalar

_SPLITS = 24
_SPLITS_WITHOUT_BOUND = 6
_ENOUGH = 2.0**-24
# Less than that of any derivative within the function.
_DEPTH = 0


class _Piece(NamedTuple):
    """No point from `low` to `high` exceeds `bound`. `is_smooth` shows that it has a maximum."""

    bound: End
    low: End
    high: End
    is_smooth: bool


def supremum(function: Callable[[Scalar], Scalar], low: End, high: End) -> tuple[Interval, Scalar]:
    """Bounds on it, for low < high, and a ball that holds a maximiser between the ends, or None.

    The function raises `Indeterminate` wherever it has no value.
    """
    search = _Search(function)
    pieces = [search.piece(low, high)]
    for count in range(_SPLITS):
        top = pieces[0]
        gap = top.bound - search.best if is_finite(top.bound) and is_finite(search.best) else 1
        if gap < _ENOUGH or (count >= _SPLITS_WITHOUT_BOUND and not is_finite(top.bound)):
            break
        cut = _between(top.low, top.high)
        pieces += search.piece(top.low, cut), search.piece(cut, top.high)
        pieces = [each for each in pieces[1:] if not each.bound < search.best]
        pieces.sort(key=lambda each: each.bound, reverse=True)
    if not is_finite(search.best):  # It may have no value anywhere.
        raise Indeterminate
    first, last = min(each.low for each in pieces), max(each.high for each in pieces)
    is_attained = low < first and last < high and all(each.is_smooth for each in pieces)
    return Interval(search.best, pieces[0].bound), first.union(last) if is_attained else None


def _between(low: End, high: End) -> End:
    if is_finite(low) and is_finite(high):
        return ((low + high) / 2).mid()
    if is_finite(low) or is_finite(high):
        end, way = (low, 1) if is_finite(low) else (high, -1)
        return (end + way * (1 + 2 * abs(end))).mid()
    return arb(0)


class _Search:
    """`best` is at most the value at some point."""

    def __init__(self, function: Callable[[Scalar], Scalar]) -> None:
        self._function = function
        self.best: End = -math.inf

    def _value(self, x: End) -> Scalar:
        if not is_real(value := self._function(x)):
            raise Indeterminate
        return arb(value)

    def piece(self, low: End, high: End) -> _Piece:
        middle, bound, is_smooth = _between(low, high), math.inf, False
        points = Interval(low, high, is_range=True)
        with suppress(Indeterminate):
            self.best = max(self.best, (here := self._value(middle)).lower())
            found = self._function(Dual(Perturbation(_DEPTH), points, UNIT))
            if type(found) is not Dual:
                raise Indeterminate
            bound, slope = Interval.around(found.value).high, Interval.around(found.slope)
            is_smooth = all(map(is_finite, (slope.low, slope.high, bound, low, high)))
            if is_smooth:  # the mean value theorem
                bound = min(bound, (slope * (points - middle) + here).high)
            end = high if slope.low > 0 else low
            if slope.known_sign() and is_finite(end):
                bound = min(bound, self._value(end).upper())
        if not is_finite(bound):
            with suppress(Indeterminate):
                bound = Interval.around(self._function(points)).high
        return _Piece(bound, low, high, is_smooth)
