"""From a scalar expression to the normal form, with a proof that every part is defined."""

from collections.abc import Callable
from fractions import Fraction
from itertools import starmap
from typing import Protocol

from verifiedml.derivations import terms as t
from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.components import Expression
from verifiedml.derivations.core.polynomials import (
    ONE,
    Atom,
    OutOfReach,
    Place,
    Polynomial,
    Rational,
    constant,
    total,
)

Factors = list[tuple[Polynomial, Rational]]


class Judge(Protocol):
    """What lowering asks of the kernel."""

    def holds(self, polynomial: Polynomial, order: str, *, needed: bool) -> bool:
        """Whether `polynomial order 0` is proved."""

    def admit_inverse(
        self, row: str, column: str, matrix: Polynomial, entry: Callable[..., Polynomial]
    ) -> None:
        """Raises unless the matrix is proved invertible."""


class Lowering:
    def __init__(
        self, algebra: Algebra, judge: Judge, guess_factors: Callable[[Polynomial], Factors]
    ) -> None:
        self._algebra, self._judge, self._guess_factors = algebra, judge, guess_factors
        self._labels: dict[t.Symbol | t.Function, str] = {}
        # For a symbol, assumed equations `its entry at these places = this polynomial`.
        self.definitions: dict[str, list[tuple[tuple[Place, ...], Polynomial]]] = {}

    def label(self, symbol: t.Symbol | t.Function) -> str:
        return self._labels.setdefault(symbol, f"v{len(self._labels)}")

    def __call__(self, node: Expression) -> Polynomial:
        algebra = self._algebra
        algebra.spend(1)
        match node:
            case ("number", value):
                return constant(int(value) if value.denominator == 1 else value)
            case ("pi",):
                return algebra.variable(("pi",), ())
            case ("index", place):
                return algebra.index(place)
            case ("condition", left, "=" | "≠" as order, right):
                return (
                    algebra.delta(left, right) if order == "=" else ONE - algebra.delta(left, right)
                )
            case ("condition", left, order, right):
                return self._indicator(algebra.index(left) - algebra.index(right), order)
            case ("var", symbol, places, spans):
                for place, span in zip(places, spans, strict=False):
                    self(("inside", place, span, ("number", 0)))
                return self._variable(self.label(symbol), places)
            case ("inside", place, span, a):
                if not algebra.indices.within(place, span):
                    raise OutOfReach("an index is not shown to be in range")
                return self(a)
            case ("guard", a, b):
                self(a)
                return self(b)
            case ("+", a, b):
                return self(a) + self(b)
            case ("*", a, b):
                return algebra.times(self(a), self(b))
            case ("^", a, b):
                base, exponent = self(a), self(b)
                if exponent.value is None:
                    return algebra.exp(algebra.times(exponent, self.log(base)))
                return self.power(base, exponent.value)
            case ("root", a):
                return self._split_power(self(a), Fraction(1, 2))
            case ("exp", a):
                return algebra.exp(self._cancelled(self(a)))
            case ("log", a):
                return self.log(self(a))
            case ("abs", a):
                return self._split_power(self(a), 1)
            case ("sum", name, body):
                return algebra.sum([name], self(body))
            case ("max", name, body, weight):
                self._require(algebra.sum([name], self(weight)), ">", "a maximum has a term")
                return algebra.bind_unchecked("max", [name], [self(body), self(weight)])
            case ("if", *_):
                return self._branches(node, ONE)
            case ("call", function, marks, parts, axes):
                label = self.label(function), *(str(at) for at, _ in marks)
                names, places = [name for name, _ in axes if name], [place for _, place in marks]
                return algebra.bind_unchecked("call", names, [*map(self, parts)], label, places)
            case ("inverse", (row, _), (column, _), matrix, i, j):
                return self._inverse(row, column, self(matrix), i, j)
        raise OutOfReach(f"the prover does not know {node[0]}")

    def power(self, base: Polynomial, exponent: Rational) -> Polynomial:
        if exponent.denominator != 1:
            self._require(base, "≥" if exponent > 0 else ">", "the base of a root is in range")
            return self._split_power(base, exponent)
        if exponent >= 0:
            return self._algebra.power_unchecked(base, exponent)
        self._require(base, "≠", "a divisor is not zero")
        powers = []
        for factor, times in self._factors(base):
            flip = times.denominator == 1 and len(factor.terms) > 1 and self._sign(factor) == -1
            powers.append(
                self._algebra.power_unchecked(-factor if flip else factor, times * exponent)
            )
            powers.append(constant(-1 if flip and times * exponent % 2 else 1))
        return self._algebra.times(*powers)

    def log(self, argument: Polynomial) -> Polynomial:
        self._require(argument, ">", "the argument of a logarithm is positive")
        logs = [(self._magnitude(factor), times) for factor, times in self._factors(argument)]
        return total(
            [self._algebra.apply_unchecked("log", size).scaled(times) for size, times in logs]
        )

    def _split_power(self, base: Polynomial, exponent: Rational) -> Polynomial:
        """|base| to the power, factor by factor."""
        sizes = [
            (self._magnitude(factor, is_signed=exponent != 1 and times % 2 == 1), times)
            for factor, times in self._factors(base)
        ]
        return self._algebra.times(
            *(self._algebra.power_unchecked(s, e * exponent) for s, e in sizes)
        )

    def _magnitude(self, factor: Polynomial, *, is_signed: bool = True) -> Polynomial:
        """|factor|. If the product it came from has a known sign, its own is worth a search."""
        sign = self._sign(factor) or (
            is_signed and len(factor.terms) > 1 and self._sign(factor, needed=True)
        )
        return factor.scaled(sign) if sign else self._algebra.apply_unchecked("abs", factor)

    def _sign(self, factor: Polynomial, *, needed: bool = False) -> int:
        signs = (s for s in (1, -1) if self._judge.holds(factor.scaled(s), "≥", needed=needed))
        return next(signs, 0)

    def _factors(self, whole: Polynomial) -> Factors:
        """Powers whose product is `whole`."""
        common, rest = common_factor(self._algebra, whole)
        guess = self._guess_factors(rest)
        is_plain = all(isinstance(times, int) and (times > 0 or f.value) for f, times in guess)
        rooted = {atom for m in rest.terms for atom, times in m if times.denominator != 1}
        powers = [power for factor, _ in guess for monomial in factor.terms for power in monomial]
        is_plain &= all(
            a in rest.atoms and e > 0 and (e.denominator == 1 or a in rooted) for a, e in powers
        )
        if (
            not is_plain
            or self._algebra.times(*starmap(self._algebra.power_unchecked, guess)) != rest
        ):
            guess = [(rest, 1)]
        atoms = [(self._algebra.monomial_unchecked([(atom, 1)]), times) for atom, times in common]
        merged: dict[Polynomial, Rational] = {}
        for factor, times in atoms + guess:
            if -factor in merged and times.denominator == 1 and factor.atoms:
                factor, merged[constant(-1)] = -factor, merged.get(constant(-1), 0) + times
            merged[factor] = merged.get(factor, 0) + times
        return [(factor, times) for factor, times in merged.items() if times]

    def _cancelled(self, whole: Polynomial) -> Polynomial:
        """The same, in lowest terms, where a denominator is a sum."""
        if not any(atom.kind == "group" for atom in whole.atoms):
            return whole
        return self._algebra.times(*starmap(self._algebra.power_unchecked, self._factors(whole)))

    def _require(self, polynomial: Polynomial, order: str, what: str) -> None:
        if not self._judge.holds(polynomial, order, needed=True):
            raise OutOfReach(f"it was not proved that {what}")

    def _variable(self, label: str, places: tuple[Place, ...]) -> Polynomial:
        indices = self._algebra.indices
        for pattern, value in self.definitions.get(label, []):
            values = indices.match(pattern, places, frozenset(indices.generic))
            if values is not None:
                return self._algebra.substitute_unchecked(value, values)
        return self._algebra.variable((label,), places)

    def _indicator(self, difference: Polynomial, order: str) -> Polynomial:
        above, below = (
            self._algebra.apply_unchecked("step", difference.scaled(s)) for s in (1, -1)
        )
        options = {">": above, "<": below, "≠": above + below}
        return (
            options[order]
            if order in options
            else ONE - options[{"≤": ">", "≥": "<", "=": "≠"}[order]]
        )

    def _branches(self, node: Expression | None, reached: Polynomial) -> Polynomial:
        if node is None:
            self._require(reached, "=", "the cases are complete")
            return constant(0)
        if node[0] != "if":
            return self._algebra.times(reached, self(node))
        _, left, order, right, then, otherwise = node
        taken = self._algebra.times(reached, self._indicator(self(left) - self(right), order))
        return self._algebra.times(taken, self(then)) + self._branches(otherwise, reached - taken)

    def _inverse(self, row: str, column: str, matrix: Polynomial, i: Place, j: Place) -> Polynomial:
        algebra = self._algebra
        straight, turned = (
            algebra.bind_unchecked("inverse", names, [matrix], (), [("", 1)] * 2).key
            for names in ([row, column], [column, row])
        )

        def entry(*places: Place) -> Polynomial:
            if turned < straight:  # the inverse of the transpose is the transposed inverse
                return algebra.bind_unchecked("inverse", [column, row], [matrix], (), places[::-1])
            label = ("symmetric",) if turned == straight else ()
            return algebra.bind_unchecked("inverse", [row, column], [matrix], label, places)

        self._judge.admit_inverse(row, column, matrix, entry)
        return entry(i, j)


def common_factor(
    algebra: Algebra, whole: Polynomial
) -> tuple[list[tuple[Atom, Rational]], Polynomial]:
    """Powers of atoms, and a polynomial without denominators, whose product is `whole`."""
    common: list[tuple[Atom, Rational]] = []
    while True:
        exponents = [dict(monomial) for monomial in whole.terms]
        least = [(atom, min(each.get(atom, 0) for each in exponents)) for atom in whole.atoms]
        least = [(atom, times) for atom, times in least if times]
        if not least:
            return common, whole
        algebra.spend(len(exponents))
        common += least
        undo = [(atom, -times) for atom, times in least]
        whole = total([algebra.monomial_unchecked([*m, *undo], c) for m, c in whole.terms.items()])
