"""Enclosures of sums that have too many terms to add up, from Taylor polynomials of the term."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import assert_never

from flint import arb, arb_series, ctx, fmpq, fmpq_poly

from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.powers import power
from verifiedml.derivations.refuter.scalars import (
    ZERO,
    Indeterminate,
    Operation,
    Scalar,
    Symbolic,
    sign,
)

# Even, so that the powers in the remainder are not negative.
_DEGREE = 16
_SHORT_BLOCK = 8
_TOLERANCE = fmpq(1, 1 << 40)
_BITS = 128
_OPERATION_WORK = 5


class Series(Symbolic):
    """The first Taylor coefficients of a function that is smooth on a ball, at each point of it."""

    def __init__(self, series: arb_series, budget: Budget) -> None:
        budget.spend(_OPERATION_WORK)
        self._series, self._budget = series, budget

    def coefficients(self) -> list[arb]:
        if self._series.prec <= _DEGREE:
            raise Indeterminate
        return [self._series[k] for k in range(_DEGREE + 1)]

    def __add__(self, other: Scalar) -> Series:
        return Series(self._series + _lift(other, self._budget)._series, self._budget)

    def __mul__(self, other: Scalar) -> Series:
        return Series(self._series * _lift(other, self._budget)._series, self._budget)

    def apply(self, operation: Operation, *operands: Scalar) -> Scalar:
        match operation:
            case "power" if operands[1].q == 1:
                half = power(self, fmpq(operands[1].p // 2))
                return half * half * self if operands[1].p % 2 else half * half
            case "power" if self._sign() > 0:
                return Series((self._series.log() * arb(operands[1])).exp(), self._budget)
            case "power":
                raise Indeterminate
            case "reciprocal":
                self._sign()
                return Series(self._series.inv(), self._budget)
            case "abs":
                return self * fmpq(self._sign())
            case _:
                assert_never(operation)

    def compose(self, function: str) -> Series:
        # FLINT gives no finite ball unless the whole argument lies in the function's domain.
        if not getattr(self._series[0], function)().is_finite():
            raise Indeterminate
        return Series(getattr(self._series, function)(), self._budget)

    def _sign(self) -> int:
        """1 or −1. At 0, a root, a reciprocal and an absolute value are not smooth."""
        if side := sign(self._series[0]):
            return side
        raise Indeterminate


def _lift(x: Scalar, budget: Budget) -> Series:
    return x if type(x) is Series else Series(arb_series([_ball(x)]), budget)


def _ball(x: Scalar) -> arb:
    if not isinstance(x, int | fmpq | arb):
        raise Indeterminate
    return arb(x)


def enclose_sum(term: Callable[[Scalar], Scalar], values: range, budget: Budget) -> arb:
    """A ball that holds the sum of `term`, which takes a whole number or a `Series`.

    The range is halved until Taylor's remainder on each block is negligible. Near a kink or a pole
    it never is, so there the terms are added one by one.
    """
    total, blocks = arb(0), [(values.start, values.stop - 1)]
    with _series_arithmetic():
        while blocks:
            low, high = blocks.pop()
            budget.spend(_OPERATION_WORK)
            if high - low < _SHORT_BLOCK:
                total += sum(_ball(term(i)) for i in range(low, high + 1))
                continue
            with suppress(Indeterminate):
                total += _block(term, low, high, total, budget)
                continue
            middle = (low + high) // 2
            blocks += [(middle + 1, high), (low, middle)]
    return total


@contextmanager
def _series_arithmetic() -> Iterator[None]:
    earlier, ctx.cap = ctx.cap, _DEGREE + 1
    try:
        with ctx.workprec(_BITS):
            yield
    finally:
        ctx.cap = earlier


def _block(
    term: Callable[[Scalar], Scalar], low: int, high: int, so_far: arb, budget: Budget
) -> arb:
    """By Taylor's theorem about the centre, with Lagrange's remainder."""

    def coefficients(at: arb) -> list[arb]:
        return _lift(term(Series(arb_series([at, 1]), budget)), budget).coefficients()

    moments = _moments(high - low + 1)
    across = coefficients(arb(low).union(arb(high)))
    remainder = across[_DEGREE] * moments[_DEGREE]
    size = so_far.abs_lower() + across[0].abs_upper() * moments[0]
    if not (size.is_finite() and remainder.rad() <= _TOLERANCE * size):
        raise Indeterminate
    budget.spend(2 * _OPERATION_WORK)
    central = coefficients(arb(fmpq(low + high, 2)))
    return sum((central[k] * moments[k] for k in range(0, _DEGREE, 2)), remainder)


@lru_cache(maxsize=512)
def _moments(count: int) -> list[fmpq]:
    """Σ (i − centre)ᵏ over that many whole numbers in a row, for each k, by Faulhaber's formula."""
    end = fmpq(count + 1, 2)
    return [
        ZERO if k % 2 else 2 * fmpq_poly.bernoulli_poly(k + 1)(end) / (k + 1)
        for k in range(_DEGREE + 1)
    ]
