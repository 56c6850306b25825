"""The Gamma function, which the prover knows for positive arguments."""

from fractions import Fraction

from verifiedml.derivations.core.expressions import Apply, times
from verifiedml.derivations.core.polynomials import ONE, Polynomial, constant
from verifiedml.derivations.operators import Lowerer, ScalarFunction

_MAX_SHIFT = 40


def shifted_down(a: Polynomial, lowering: Lowerer) -> tuple[Polynomial, list[Polynomial], int]:
    """A positive b = a + n whose constant term is near [0, 1), and the numbers from a to b.

    The last is the sign of n. The numbers between exclude the larger end.
    """
    lowering.require(a, ">", "the argument of Γ is positive")
    passed: list[Polynomial] = []
    is_below = a.terms.get((), 0) < 0
    while is_below and a.terms.get((), 0) < 0 and len(passed) < _MAX_SHIFT:
        passed.append(a)
        a += ONE
    while a.terms.get((), 0) >= 1 and len(passed) < _MAX_SHIFT and lowering.is_positive(a - ONE):
        a -= ONE
        passed.append(a)
    return a, passed, 1 if is_below else -1


def _lower(a: Polynomial, lowering: Lowerer) -> Polynomial:
    """Γ(a + 1) = a·Γ(a), Γ(1) = 1 and Γ(½) = √π."""
    b, passed, way = shifted_down(a, lowering)
    value = ONE if b == ONE else lowering.apply_unchecked("gamma", b)
    if b == constant(Fraction(1, 2)):
        value = lowering.power(lowering.pi(), Fraction(1, 2))
    return lowering.product([(value, 1), *((lowering.power(each, -way), 1) for each in passed)])


OPERATOR = ScalarFunction(
    name="gamma",
    notation=None,
    derivative=lambda a: times(Apply("gamma", a), Apply("digamma", a)),
    lower=_lower,
    sign=">",
    enclose=lambda ball: ball.gamma(),
    cited_as="the laws of the Gamma function",
)
