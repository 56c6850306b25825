"""Exact arithmetic with exponentials, logarithms and roots, to show that two sides touch.

Balls cannot show that e·1 is e¹. Here a number is a rational combination of products of atoms, and
each rewriting is an identity. So a difference with no terms is 0; one with terms may be 0 too.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias, assert_never

from flint import arb, ctx, fmpq, fmpz

from verifiedml.derivations.refuter.scalars import (
    MAX_EXACT_BITS,
    UNIT,
    ZERO,
    Dual,
    Indeterminate,
    Operation,
    Scalar,
    Symbolic,
    sign,
)

_MAX_TERMS = 200
_MAX_POWER = 64
_TRIAL_DIVISORS = 200


class _Atom(NamedTuple):
    """π, a function of the argument, or a positive argument as the "base" of a power.

    The exponents of a base are below 1. All others are whole, except for those of exponentials.
    """

    kind: str
    argument: ClosedForm


_Product: TypeAlias = frozenset[tuple[_Atom, fmpq]]
_EMPTY: _Product = frozenset()


class ClosedForm(Symbolic):
    def __init__(self, terms: Mapping[_Product, fmpq]) -> None:
        self.terms = {product: c for product, c in terms.items() if c != 0}
        if any(c.height_bits() > MAX_EXACT_BITS for c in self.terms.values()):
            raise Indeterminate
        self._key = frozenset(self.terms.items())

    def __eq__(self, other: object) -> bool:
        return type(other) is ClosedForm and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __add__(self, other: Scalar) -> Scalar:
        return NotImplemented if type(other) is Dual else _sum((self, lift(other)))

    def __mul__(self, other: Scalar) -> Scalar:
        if type(other) is Dual:
            return NotImplemented
        others = lift(other).terms
        if len(self.terms) * len(others) > _MAX_TERMS:
            raise Indeterminate
        return _sum(
            _term(a * b, [*left, *right])
            for left, a in self.terms.items()
            for right, b in others.items()
        )

    def simplified(self) -> Scalar:
        return self.terms.get(_EMPTY, ZERO) if self.terms.keys() <= {_EMPTY} else self

    def known_sign(self) -> int:
        ball = self.ball()
        return 0 if ball.contains(0) and not _numerator(self).terms else sign(ball)

    def ball(self) -> arb:
        products = (
            math.prod((_power_ball(*power) for power in product), start=arb(c))
            for product, c in self.terms.items()
        )
        return sum(products, arb(0))

    def apply(self, operation: Operation, *operands: Scalar) -> Scalar:
        if operation == "power" and operands[1].q == 1:
            return _whole_power(self, int(operands[1].p))
        side = self.known_sign()
        match operation:
            case "abs":
                return self * fmpq(side)
            case "reciprocal" if side and len(self.terms) == 1:
                [(product, c)] = self.terms.items()
                return _term(1 / c, [(atom, -exponent) for atom, exponent in product])
            case "reciprocal" if side:
                return _exp(-_log(self * fmpq(side))) * fmpq(side)
            case "power" if side > 0:
                return _exp(_log(self) * operands[1])
            case "power" if side == 0 and operands[1] > 0:
                return self
            case "reciprocal" | "power":  # outside the domain
                raise Indeterminate
            case _:
                assert_never(operation)

    def compose(self, function: str) -> Scalar:
        """Only exp and log have rules here. Any other function's value is an atom of its own."""
        if function == "exp":
            return _exp(self)
        if not getattr(self.ball(), function)().is_finite():
            raise Indeterminate
        return _log(self) if function == "log" else _atom(function, self)


class ClosedBall(arb):  # type: ignore[misc]
    """A ball that remembers the number it stands for, so that a point can lie at √2 or 1/e."""

    form: ClosedForm

    @staticmethod
    def around(form: ClosedForm) -> ClosedBall:
        ball = ClosedBall(form.ball())
        ball.form = form
        return ball


def lift(x: Scalar) -> Scalar:
    if type(x) is Dual:
        return Dual(x.epsilon, lift(x.value), lift(x.slope))
    if type(x) is fmpq:
        return ClosedForm({_EMPTY: x})
    if type(x) is ClosedBall:
        return x.form
    if type(x) is ClosedForm:
        return x
    raise Indeterminate


def _sum(parts: Iterable[ClosedForm]) -> ClosedForm:
    terms: dict[_Product, fmpq] = {}
    for part in parts:
        for product, c in part.terms.items():
            terms[product] = terms.get(product, ZERO) + c
    if len(terms) > _MAX_TERMS:
        raise Indeterminate
    return ClosedForm(terms)


def _term(coefficient: fmpq, powers: Iterable[tuple[_Atom, fmpq]]) -> ClosedForm:
    """The product, with whole powers of bases multiplied out: 2^(3/2) is 2·2^(1/2)."""
    exponents: dict[_Atom, fmpq] = {}
    for atom, exponent in powers:
        exponents[atom] = exponents.get(atom, ZERO) + exponent
    factors = []
    for atom, exponent in exponents.items():
        if atom.kind == "base" and (whole := int(exponent.floor())):
            base = atom.argument.simplified()
            if whole > 0 or type(base) is fmpq:
                factors.append(_whole_power(atom.argument if whole > 0 else 1 / base, abs(whole)))
                exponents[atom] = exponent - whole
    rest = ClosedForm({frozenset(p for p in exponents.items() if p[1] != 0): coefficient})
    return math.prod(factors, start=rest)


def _numerator(x: ClosedForm) -> ClosedForm:
    """x times the positive numbers that its terms are divided by."""
    divisors: dict[_Atom, fmpq] = {}
    for atom, exponent in (power for product in x.terms for power in product):
        if atom.kind == "base" and exponent < 0:
            divisors[atom] = max(divisors.get(atom, ZERO), -exponent)
    return _sum(_term(c, [*product, *divisors.items()]) for product, c in x.terms.items())


def _whole_power(x: Scalar, exponent: int) -> ClosedForm:
    if not 0 <= exponent <= _MAX_POWER:
        raise Indeterminate
    return math.prod([lift(x)] * exponent, start=ClosedForm({_EMPTY: UNIT}))


def _atom(kind: str, argument: Scalar) -> ClosedForm:
    return _term(UNIT, [(_Atom(kind, lift(argument)), UNIT)])


def _exp(x: ClosedForm) -> ClosedForm:
    """The exponential of each term is a factor, and exp(c·log y) is yᶜ."""
    powers = []
    for product, c in x.terms.items():
        match list(product):
            case [(_Atom("log", argument), exponent)] if exponent == 1:
                powers.append((_Atom("base", argument), c))
            case _:
                powers.append((_Atom("exp", ClosedForm({product: UNIT})), c))
    return _term(UNIT, powers)


def _log(x: ClosedForm) -> ClosedForm:
    """Of a positive number. Positive factors are split off, so what is left is positive too.

    They are those of the least term, so that 1 + e and 1 + 1/e leave the same.
    """
    least, c = min(x.terms.items(), key=lambda term: abs(ClosedForm(dict([term])).ball()).mid())
    kinds = ("exp", "base") if len(x.terms) == 1 else ("exp",)
    split = [(atom, exponent) for atom, exponent in least if atom.kind in kinds]
    logs = [_atom("log", prime) * times for prime, times in _factors(abs(c))]
    for atom, exponent in split:
        logs.append(
            (atom.argument if atom.kind == "exp" else _atom("log", atom.argument)) * exponent
        )
    inverse = [(atom, -exponent) for atom, exponent in split]
    rest = _sum(_term(b / abs(c), [*product, *inverse]) for product, b in x.terms.items())
    return _sum(logs if rest == lift(UNIT) else [*logs, _atom("log", rest)])


def _factors(x: fmpq) -> list[tuple[fmpq, fmpq]]:
    """Powers whose product is x. A large factor may not be prime."""
    return [
        (fmpq(factor), fmpq(way * times))
        for whole, way in ((x.p, 1), (x.q, -1))
        for factor, times in fmpz(whole).factor(trial_limit=_TRIAL_DIVISORS)
    ]


def _power_ball(atom: _Atom, exponent: fmpq) -> arb:
    return _atom_ball(atom, ctx.prec) ** arb(exponent)


@lru_cache(maxsize=256)
def _atom_ball(atom: _Atom, bits: int) -> arb:
    if atom.kind == "π":
        return arb.pi()
    inner = atom.argument.ball()
    return inner if atom.kind == "base" else getattr(inner, atom.kind)()


PI = _atom("π", ZERO)
