"""FLINT's rigorous quadrature, which bounds its error by evaluating on complex balls."""

from __future__ import annotations

from collections.abc import Callable
from typing import assert_never

from flint import acb, arb, ctx, fmpq

from verifiedml.derivations.refuter.scalars import (
    HALF,
    Dual,
    Indeterminate,
    Operation,
    Scalar,
    Symbolic,
)

_BITS = 128
_TOLERANCE = 2.0**-110
_MAX_EVALUATIONS = 400
_ENTIRE = ("exp", "sin", "cos")


class ComplexBall(Symbolic):
    """With `must_be_analytic`, a result is not finite unless it is analytic on the whole ball."""

    def __init__(self, ball: acb, *, must_be_analytic: bool) -> None:
        self.ball, self._analytic = ball, must_be_analytic

    @staticmethod
    def middle() -> ComplexBall:
        return ComplexBall(acb(arb(HALF)), must_be_analytic=False)

    def _new(self, ball: acb) -> ComplexBall:
        return ComplexBall(ball, must_be_analytic=self._analytic)

    def __add__(self, other: Scalar) -> Scalar:
        return NotImplemented if type(other) is Dual else self._new(self.ball + _ball(other))

    def __mul__(self, other: Scalar) -> Scalar:
        return NotImplemented if type(other) is Dual else self._new(self.ball * _ball(other))

    def apply(self, operation: Operation, *operands: Scalar) -> Scalar:
        match operation:
            case "power" if operands[1].q == 1:
                return self._new(self.ball ** int(operands[1].p))
            case "power":
                return self._new(self.ball.pow(_ball(operands[1]), analytic=self._analytic))
            case "reciprocal":
                return self._new(1 / self.ball)
            case "abs":
                return self._new(self.ball.real_abs(analytic=self._analytic))
            case _:
                assert_never(operation)

    def compose(self, function: str) -> ComplexBall:
        if function == "log":
            return self._new(self.ball.log(analytic=True))
        if function not in _ENTIRE:
            raise Indeterminate
        return self._new(getattr(self.ball, function)())


def _ball(x: Scalar) -> acb:
    if type(x) is ComplexBall:
        return x.ball
    if type(x) not in (fmpq, arb):
        raise Indeterminate
    return acb(arb(x))


def over_unit_interval(function: Callable[[Scalar], Scalar]) -> Scalar:
    """A ball for the integral over (0, 1). The function must not itself call this one."""
    sample = function(ComplexBall.middle())
    if type(sample) is Dual:
        value = over_unit_interval(lambda x: function(x).value)
        return Dual(sample.epsilon, value, over_unit_interval(lambda x: function(x).slope))
    failures: list[Exception] = []

    def integrand(x: acb, must_be_analytic: bool) -> acb:
        # An exception cannot pass through FLINT.
        try:
            if not failures:
                return _ball(function(ComplexBall(x, must_be_analytic=must_be_analytic)))
        except Exception as error:
            failures.append(error)
        return acb(0)

    with ctx.workprec(_BITS):
        found = acb.integral(
            integrand, 0, 1, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE, eval_limit=_MAX_EVALUATIONS
        )
    if failures:
        raise failures[0]
    if not (found.is_finite() and found.imag.contains(0)):
        raise Indeterminate
    return found.real
