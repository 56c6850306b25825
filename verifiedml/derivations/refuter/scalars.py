"""Real arithmetic that never guesses: rationals where possible, else balls, and dual numbers.

Each ball stands for one definite real number, so a ball is provably equal to itself.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal, TypeAlias

from flint import arb, ctx, fmpq

from verifiedml.numerics.exact import nearest_float

# An fmpq, an arb, a Dual or a Symbolic.
Scalar: TypeAlias = Any
Operation: TypeAlias = Literal["reciprocal", "abs", "power"]

ZERO, UNIT, HALF = fmpq(0), fmpq(1), fmpq(1, 2)
MAX_EXACT_BITS = 4096
MAX_LOGARITHM = 1 << 40
_GROUP = 8


class Indeterminate(Exception):
    """The arithmetic cannot tell the value here, or whether there is one."""


class OutsideDomain(Exception):
    """An operand provably fails `requirement`, such as "≠ 0"."""

    def __init__(self, requirement: str) -> None:
        self.requirement = requirement


class Symbolic:
    """A value with an arithmetic of its own, such as a polynomial."""

    def __add__(self, other: Scalar) -> Scalar:
        raise NotImplementedError

    def __mul__(self, other: Scalar) -> Scalar:
        raise NotImplementedError

    def apply(self, operation: Operation, *operands: Scalar) -> Scalar:
        """The result of an algebraic operation. The first operand is this value."""
        raise NotImplementedError

    def compose(self, function: str) -> Scalar:
        """FLINT's function of that name at this value. It must be smooth wherever it is finite."""
        raise NotImplementedError

    def known_sign(self) -> int | None:
        return None

    def simplified(self) -> Scalar:
        """The same value, as a rational if it is known to be one."""
        return self

    def __radd__(self, other: Scalar) -> Scalar:
        return self.__add__(other)

    def __rmul__(self, other: Scalar) -> Scalar:
        return self.__mul__(other)

    def __neg__(self) -> Scalar:
        return self * -UNIT

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar) -> Scalar:
        return -self + other


@dataclass(eq=False)
class Perturbation:
    """A positive infinitesimal, far smaller than those of lower `depth`.

    It is `one_sided` once a result has depended on its being positive.
    """

    depth: int
    one_sided: bool = False


class Dual:
    """value + slope·ε. Both parts may be dual numbers in perturbations of lower depth."""

    __slots__ = ("epsilon", "slope", "value")

    def __init__(self, epsilon: Perturbation, value: Scalar, slope: Scalar) -> None:
        self.epsilon, self.value, self.slope = epsilon, value, slope

    def __add__(self, other: Scalar) -> Dual:
        if type(other) is Dual:
            if other.epsilon is self.epsilon:
                return Dual(self.epsilon, self.value + other.value, self.slope + other.slope)
            if other.epsilon.depth > self.epsilon.depth:
                return other + self
        return Dual(self.epsilon, self.value + other, self.slope)

    def __mul__(self, other: Scalar) -> Dual:
        if type(other) is Dual:
            if other.epsilon is self.epsilon:
                slope = self.value * other.slope + self.slope * other.value
                return Dual(self.epsilon, self.value * other.value, slope)
            if other.epsilon.depth > self.epsilon.depth:
                return other * self
        return Dual(self.epsilon, self.value * other, self.slope * other)

    def __neg__(self) -> Dual:
        return Dual(self.epsilon, -self.value, -self.slope)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar) -> Scalar:
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__


def primal(x: Scalar) -> Scalar:
    """The value without its infinitesimal parts."""
    while type(x) is Dual:
        x = x.value
    return x


def is_zero(x: Scalar) -> bool:
    """Whether `x` is provably the constant 0."""
    return type(x) in (fmpq, arb) and bool(x == 0)


def known_sign(x: Scalar) -> int | None:
    """The sign at the point itself, if it is provable."""
    x = primal(x)
    if isinstance(x, Symbolic):
        return x.known_sign()
    return 1 if x > 0 else -1 if x < 0 else 0 if x == 0 else None


def sign(x: Scalar) -> int:
    result = known_sign(x)
    if result is None:
        raise Indeterminate
    return result


def sign_nearby(x: Scalar) -> int:
    """The sign just beside the point, on the side to which it is perturbed."""
    if type(x) is not Dual:
        return sign(x)
    if result := sign_nearby(x.value):
        return result
    x.epsilon.one_sided = True
    if result := sign(x.slope):
        return result
    raise Indeterminate


def subtract(a: Scalar, b: Scalar) -> Scalar:
    return ZERO if a is b else a - b


def total(terms: Iterable[Scalar]) -> Scalar:
    parts = list(terms)
    # In groups, since adding to a long polynomial copies it.
    while len(parts) > 4 * _GROUP:
        parts = [total(parts[i : i + _GROUP]) for i in range(0, len(parts), _GROUP)]
    return sum(parts[1:], parts[0]) if parts else ZERO


def bounded(x: Scalar) -> Scalar:
    """`x`, as a ball if it is a rational so long that it would slow everything down."""
    if type(x) is Dual:
        return Dual(x.epsilon, bounded(x.value), bounded(x.slope))
    return arb(x) if type(x) is fmpq and x.height_bits() > MAX_EXACT_BITS else x


def is_indeterminate(x: Scalar) -> bool:
    """Whether it stands for many values, as a polynomial does, and so has no one sign."""
    return isinstance(primal(x), Symbolic) and known_sign(x) is None


def require_nonzero(x: Scalar, requirement: str) -> None:
    if known_sign(x) == 0 and type(x) is Dual:
        # A case split may keep the point itself away from this operation.
        raise Indeterminate
    if not is_indeterminate(x) and sign(x) == 0:
        raise OutsideDomain(requirement)


def reciprocal(x: Scalar) -> Scalar:
    require_nonzero(x, "≠ 0")
    if type(x) is Dual:
        inverse = reciprocal(x.value)
        return Dual(x.epsilon, inverse, -(x.slope * inverse * inverse))
    return x.apply("reciprocal", x) if isinstance(x, Symbolic) else 1 / x


@lru_cache(maxsize=1024)
def _ball_at(function: str, numerator: int, denominator: int, bits: int) -> arb:
    """One ball for each such value, which makes log 2 < log 2 provably false."""
    return getattr(arb(fmpq(numerator, denominator)), function)()


def enclose(function: str, x: Scalar) -> arb:
    """FLINT's function of that name, at a rational or a ball."""
    if type(x) is fmpq:
        return _ball_at(function, int(x.p), int(x.q), ctx.prec)
    return getattr(x, function)()


def absolute(x: Scalar) -> Scalar:
    if type(x) is Dual:
        return x if sign_nearby(x) > 0 else -x
    return x.apply("abs", x) if isinstance(x, Symbolic) else abs(x)


def maximum(a: Scalar, b: Scalar) -> Scalar:
    gap = subtract(a, b)
    if type(gap) is Dual or known_sign(gap) is not None:
        return a if sign_nearby(gap) >= 0 else b
    return (a + b + absolute(gap)) * HALF


def minimum(a: Scalar, b: Scalar) -> Scalar:
    larger = maximum(a, b)
    return b if larger is a else a if larger is b else a + b - larger


def to_float(x: Scalar) -> float:
    return nearest_float(x) if type(x) is fmpq else float(x)


def from_float(x: float, digits: int = 17) -> fmpq:
    """A decimal with that many significant digits."""
    try:
        return fmpq(*Fraction(f"{x:.{digits}g}").as_integer_ratio())
    except ValueError:
        raise Indeterminate from None


def rounded(x: Scalar, digits: int = 6) -> fmpq:
    """`x` if it is a short rational, and otherwise a decimal near it."""
    short = type(x) is fmpq and x.height_bits() <= 4 * digits
    return x if short else from_float(to_float(x), digits)
