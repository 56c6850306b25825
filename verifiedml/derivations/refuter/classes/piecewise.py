"""A term's value at every point at once, if it is piecewise polynomial with rational parts."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from flint import fmpq

from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.scalars import (
    UNIT,
    ZERO,
    Dual,
    Indeterminate,
    Operation,
    Scalar,
    Symbolic,
)

_MAX_PRODUCT_TERMS = 4000
_MAX_DEGREE = 4


class PiecewiseFactor(NamedTuple):
    """A variable u, or with a knot (p, q) the distance |u − p/q|. An fmpq is slow to hash."""

    variable: int
    knot: tuple[int, ...] = ()


Terms: TypeAlias = dict[tuple[PiecewiseFactor, ...], fmpq]


class Piece(NamedTuple):
    """a + b·u + c·u², from `low` to `high`. None is infinite."""

    low: fmpq | None
    high: fmpq | None
    a: fmpq
    b: fmpq
    c: fmpq

    def value(self, u: fmpq) -> fmpq:
        return self.a + u * (self.b + u * self.c)

    def slope(self, u: fmpq) -> fmpq:
        return self.b + 2 * u * self.c


class Piecewise(Symbolic):
    """Any operation that could be undefined somewhere is indeterminate."""

    def __init__(self, terms: Terms, budget: Budget) -> None:
        budget.spend(2 + 2 * len(terms))
        self.terms = {factors: c for factors, c in terms.items() if c}
        self._budget = budget

    def __add__(self, other: Scalar) -> Scalar:
        if type(other) is Dual:
            return NotImplemented
        terms = dict(self.terms)
        for factors, c in terms_of(other).items():
            terms[factors] = terms.get(factors, ZERO) + c
        return Piecewise(terms, self._budget)

    def __mul__(self, other: Scalar) -> Scalar:
        if type(other) is Dual:
            return NotImplemented
        others = terms_of(other)
        if len(self.terms) * len(others) > _MAX_PRODUCT_TERMS:
            raise Indeterminate
        self._budget.spend(3 * len(self.terms) * len(others))
        terms: Terms = {}
        for left, a in self.terms.items():
            for right, b in others.items():
                factors = tuple(sorted(left + right))
                terms[factors] = terms.get(factors, ZERO) + a * b
        return Piecewise(terms, self._budget)

    def apply(self, operation: Operation, *operands: Scalar) -> Scalar:
        if operation == "power" and operands[1].q == 1 and 0 < operands[1] <= _MAX_DEGREE:
            return math.prod([self] * int(operands[1].p), start=UNIT)
        offset = self.terms.get((), ZERO)
        match operation, [(factors, c) for factors, c in self.terms.items() if factors]:
            case "abs", []:
                return abs(offset)
            case "abs", [((PiecewiseFactor(variable, ()),), c)]:
                knot = -offset / c
                distance = PiecewiseFactor(variable, (int(knot.p), int(knot.q)))
                return Piecewise({(distance,): abs(c)}, self._budget)
        raise Indeterminate

    def compose(self, function: str) -> Scalar:
        raise Indeterminate


def terms_of(x: Scalar) -> Terms:
    if type(x) is fmpq:
        return {(): x} if x else {}
    if type(x) is not Piecewise:
        raise Indeterminate
    return x.terms


def components(x: Scalar) -> Iterator[tuple[list[int], Terms]]:
    """The summands that share no variable, each with its variables. The constant is left out."""
    groups: list[tuple[set[int], Terms]] = []
    for factors, c in terms_of(x).items():
        variables, terms = {factor.variable for factor in factors}, {factors: c}
        for group in [group for group in groups if group[0] & variables]:
            groups.remove(group)
            variables, terms = variables | group[0], terms | group[1]
        groups.append((variables, terms))
    return ((sorted(variables), terms) for variables, terms in groups if variables)


def pieces(terms: Terms, low: fmpq | None = None, high: fmpq | None = None) -> list[Piece]:
    """Of a function of one variable, from left to right."""
    knots = sorted(fmpq(*k) for k in {each.knot for factors in terms for each in factors} if k)
    inside = [k for k in knots if (low is None or low < k) and (high is None or k < high)]
    found = []
    for start, end in pairwise([low, *inside, high]):
        sums = [ZERO] * (1 + max(2, *map(len, terms)))
        for factors, c in terms.items():
            powers = [c]
            for factor in factors:
                shift = fmpq(*factor.knot) if factor.knot else ZERO
                side = 1 if not factor.knot or (start is not None and start >= shift) else -1
                pairs = zip([ZERO, *powers], [*powers, ZERO], strict=True)
                powers = [side * (raised - shift * kept) for raised, kept in pairs]
            sums[: len(powers)] = [x + y for x, y in zip(sums, powers, strict=False)]
        if any(sums[3:]):
            raise Indeterminate
        found.append(Piece(start, end, *sums[:3]))
    return found


def quadratic_form(variables: list[int], terms: Terms) -> list[list[fmpq]]:
    """The symmetric M for which the terms are (u, 1)ᵀM(u, 1)."""
    size = len(variables)
    matrix = [[ZERO] * (size + 1) for _ in range(size + 1)]
    for factors, c in terms.items():
        if len(factors) > 2 or any(factor.knot for factor in factors):
            raise Indeterminate
        i, j, *_ = [*(variables.index(factor.variable) for factor in factors), size, size]
        matrix[i][j] += c / 2
        matrix[j][i] += c / 2
    return matrix
