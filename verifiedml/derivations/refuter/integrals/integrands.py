"""Functions of the variables of integration that can be integrated in closed form.

They are sums of products of powers of x and of 1 + c·x, of their logarithms, and of the
exponential of such a sum. Whatever would leave this class is `Indeterminate`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias, assert_never

from flint import arb, fmpq

from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.operators.exp import exp
from verifiedml.derivations.refuter.operators.gamma import gamma
from verifiedml.derivations.refuter.operators.log import log
from verifiedml.derivations.refuter.powers import power
from verifiedml.derivations.refuter.scalars import (
    HALF,
    UNIT,
    ZERO,
    Dual,
    Indeterminate,
    Operation,
    Perturbation,
    Scalar,
    Symbolic,
    is_zero,
    known_sign,
    reciprocal,
)

_MAX_DEGREE = 24
_MAX_PRODUCT_TERMS = 2000


class Coordinate(NamedTuple):
    """A variable of integration. It runs over (0, 1), (0, ∞) or all reals."""

    number: int
    domain: Literal["unit", "positive", "real"]


class SignChange(Indeterminate):
    """A linear function of x is 0 at the `root`, which is inside the domain."""

    def __init__(self, x: Coordinate, root: fmpq) -> None:
        self.x, self.root = x, root


class IntegrandFactor(NamedTuple):
    """x if the slope is 0, and otherwise 1 + slope·x; or the logarithm of that."""

    x: Coordinate
    slope: fmpq = ZERO
    is_logarithm: bool = False

    @property
    def is_positive(self) -> bool:
        least_slope = -1 if self.x.domain == "unit" else 0
        return not self.is_logarithm and self.x.domain != "real" and bool(self.slope >= least_slope)


Powers: TypeAlias = tuple[tuple[IntegrandFactor, fmpq], ...]
# The terms of an exponent. It has no constant one.
Exponent: TypeAlias = tuple[tuple[Powers, fmpq], ...]
Product: TypeAlias = tuple[Powers, Exponent]


def _merged(pairs: Iterable[tuple[Scalar, fmpq]]) -> Scalar:
    """In order, with the numbers of equal keys added."""
    sums: dict[Scalar, fmpq] = {}
    for key, number in pairs:
        sums[key] = sums[key] + number if key in sums else number
    return tuple(sorted(pair for pair in sums.items() if pair[1] != 0))


class Integrand(Symbolic):
    def __init__(self, terms: Iterable[tuple[Product, Scalar]], budget: Budget) -> None:
        sums: dict[Product, Scalar] = {}
        for product, factor in terms:
            budget.spend(12 + 8 * len(product[0]) + 16 * len(product[1]))
            if type(factor) not in (fmpq, arb):
                raise Indeterminate
            sums[product] = sums[product] + factor if product in sums else factor
        self.terms = {product: factor for product, factor in sums.items() if not is_zero(factor)}
        self.budget = budget

    @staticmethod
    def of(x: Coordinate, budget: Budget) -> Integrand:
        return Integrand([((((IntegrandFactor(x), UNIT),), ()), UNIT)], budget)

    def _new(self, terms: Iterable[tuple[Product, Scalar]]) -> Scalar:
        return Integrand(terms, self.budget).simplified()

    def simplified(self) -> Scalar:
        return self if self.terms.keys() - {((), ())} else self.terms.get(((), ()), ZERO)

    def known_sign(self) -> int | None:
        """That of a linear function of one variable, or else `SignChange`."""
        terms = dict(self.terms)
        level = terms.pop(((), ()), ZERO)
        if len(terms) != 1:
            return None
        (((powers, exponent), slope),) = terms.items()
        if exponent or powers != ((IntegrandFactor(powers[0][0].x), UNIT),):
            return None
        if not type(level) is type(slope) is fmpq:
            return None
        x, root = powers[0][0].x, -level / slope
        if x.domain != "real" and root <= 0:
            return known_sign(slope)
        if x.domain == "unit" and root >= 1:
            return known_sign(-slope)
        raise SignChange(x, root)

    def __add__(self, other: Scalar) -> Scalar:
        if type(other) is Dual:
            return NotImplemented
        return self._new([*self.terms.items(), *_terms(other)])

    def __mul__(self, other: Scalar) -> Scalar:
        if type(other) is Dual:
            return NotImplemented
        if type(other) in (fmpq, arb):
            return self._new((product, a * other) for product, a in self.terms.items())
        if (
            not isinstance(other, Integrand)
            or len(self.terms) * len(other.terms) > _MAX_PRODUCT_TERMS
        ):
            raise Indeterminate
        return self._new(
            ((_merged(p + q), _merged(u + v) if u and v else u or v), a * b)
            for (p, u), a in self.terms.items()
            for (q, v), b in other.terms.items()
        )

    def apply(self, operation: Operation, *operands: Scalar) -> Scalar:
        match operation:
            case "power" if operands[1].q == 1 and operands[1] <= _MAX_DEGREE:
                return math.prod([self] * int(operands[1].p), start=UNIT)
            case "power":
                return self._power(operands[1])
            case "reciprocal":
                return self._power(-UNIT)
            case "abs":
                return self * fmpq(self.known_sign() or known_sign(self._one_signed()[1]))
            case _:
                assert_never(operation)

    def compose(self, function: str) -> Scalar:
        if function == "log":
            (powers, exponent), factor = self._one_signed()
            if not factor > 0:
                raise Indeterminate
            logs = [(((f._replace(is_logarithm=True), UNIT),), n) for f, n in powers]
            return self._new(((p, ()), n) for p, n in (*logs, *exponent)) + log(factor)
        if function != "exp":
            raise Indeterminate
        scale, own, inside = UNIT, [], []
        for (powers, exponent), factor in self.terms.items():
            if not powers and not exponent:
                scale = exp(factor)
            elif exponent or type(factor) is not fmpq:
                raise Indeterminate
            elif len(powers) == 1 and powers[0][0].is_logarithm and powers[0][1] == 1:
                own.append((powers[0][0]._replace(is_logarithm=False), factor))
            else:
                inside.append((powers, factor))
        return self._new([((_merged(own), _merged(inside)), scale)])

    def _power(self, n: fmpq) -> Scalar:
        (powers, exponent), factor = self._one_signed()
        if n.q != 1 and not factor > 0:
            raise Indeterminate
        product = tuple((f, m * n) for f, m in powers), tuple((p, m * n) for p, m in exponent)
        return self._new([(product, power(factor, n))])

    def _one_signed(self) -> tuple[Product, Scalar]:
        """It as a product that is positive throughout, times a number of known sign."""
        terms = dict(self.terms)
        if len(terms) == 2 and (level := terms.pop(((), ()), None)) is not None:
            (((powers, exponent), slope),) = terms.items()
            is_line = not exponent and powers == ((IntegrandFactor(powers[0][0].x), UNIT),)
            if not (is_line and type(level) is type(slope) is fmpq):
                raise Indeterminate
            terms = {(((IntegrandFactor(powers[0][0].x, slope / level), UNIT),), ()): level}
        (product, factor), *others = terms.items()
        if others or not known_sign(factor) or not all(f.is_positive for f, _ in product[0]):
            raise Indeterminate
        return product, factor


def _terms(x: Scalar) -> Iterable[tuple[Product, Scalar]]:
    return x.terms.items() if isinstance(x, Integrand) else [(((), ()), x)]


def integrate(body: Scalar, x: Coordinate, budget: Budget) -> Scalar:
    """Over the domain of x. A derivative is taken under the sign, as these families allow."""
    if type(body) is Dual:
        return Dual(
            body.epsilon, integrate(body.value, x, budget), integrate(body.slope, x, budget)
        )
    result = ZERO
    for (powers, exponent), factor in Integrand(_terms(body), budget).terms.items():
        own = {f: n for f, n in powers if f.x == x}
        # The exponent's terms by their power of x.
        parts: dict[Powers, list[tuple[Product, Scalar]]] = {}
        for term, n in exponent:
            others = tuple(pair for pair in term if pair[0].x != x)
            parts.setdefault(tuple(p for p in term if p[0].x == x), []).append(((others, ()), n))
        level, linear, square = (
            Integrand(parts.pop(key, ()), budget).simplified()
            for key in ((), ((IntegrandFactor(x), UNIT),), ((IntegrandFactor(x), fmpq(2)),))
        )
        if parts:
            raise Indeterminate
        if x.domain == "real":
            value = _gaussian(own, x, linear, square)
        else:
            value = _with_logarithm(own, x, linear, square)
        rest = Integrand([((tuple(p for p in powers if p[0].x != x), ()), factor)], budget)
        result = result + rest.simplified() * exp(level) * value
    return result


def _gaussian(
    own: dict[IntegrandFactor, fmpq], x: Coordinate, linear: Scalar, square: Scalar
) -> Scalar:
    """∫ xⁿ·exp(b·x − a·x²), by the binomial theorem about the peak b/2a."""
    n = own.pop(IntegrandFactor(x), ZERO)
    if own or type(square) is not fmpq or square >= 0 or n > _MAX_DEGREE:
        raise Indeterminate
    peak, value = linear * reciprocal(-2 * square), ZERO
    for k in range(0, int(n.p) + 1, 2):
        central = math.prod(range(1, k, 2)) * (-2 * square) ** (-k // 2)
        value = value + power(peak, n - k) * (math.comb(int(n.p), k) * central)
    return value * exp(linear * peak * HALF) * (arb.pi() / -square).sqrt()


def _with_logarithm(
    own: dict[IntegrandFactor, fmpq], x: Coordinate, linear: Scalar, square: Scalar
) -> Scalar:
    """A logarithm among the factors is the derivative of a power in its exponent."""
    logarithms = [factor for factor in own if factor.is_logarithm]
    if not logarithms:
        return _euler(own, x, linear, square)
    if len(logarithms) > 1 or own.pop(logarithms[0]) != 1:
        raise Indeterminate
    base = logarithms[0]._replace(is_logarithm=False)
    own[base] = Dual(Perturbation(1), own.get(base, ZERO), UNIT)
    return _euler(own, x, linear, square).slope


def _euler(
    own: dict[IntegrandFactor, Scalar], x: Coordinate, linear: Scalar, square: Scalar
) -> Scalar:
    """Euler's integrals for the Beta and the Gamma function."""
    a = own.pop(IntegrandFactor(x), ZERO) + UNIT
    (line, q), *others = own.items() or [(None, ZERO)]
    if others or not type(linear) is type(square) is fmpq or known_sign(a) != 1:
        raise Indeterminate
    if linear == square == 0:
        if x.domain == "unit" and line is None:
            return reciprocal(a)
        b = q + UNIT if x.domain == "unit" else -q - a
        if line and known_sign(b) == 1 and (x.domain == "positive" or line.slope == -1):
            return gamma(a) * gamma(b) * reciprocal(gamma(a + b)) * power(abs(line.slope), -a)
    elif x.domain == "positive" and line is None and linear * square == 0 and linear + square < 0:
        share = HALF if linear == 0 else UNIT
        return gamma(a * share) * power(-linear - square, -a * share) * share
    raise Indeterminate
