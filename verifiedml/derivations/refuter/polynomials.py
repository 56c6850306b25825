"""Polynomials in the unknowns being solved for. Any other operation becomes a new variable."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TypeAlias

from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.scalars import (
    UNIT,
    ZERO,
    Dual,
    Indeterminate,
    Operation,
    Scalar,
    Symbolic,
    is_zero,
    total,
)

# Variable numbers in rising order, with repeats.
Monomial: TypeAlias = tuple[int, ...]

MAX_DEGREE = 16
MAX_PRODUCT_TERMS = 4000


class Ring:
    """Variables below `unknowns` are free. `definitions` gives the operation behind each other."""

    def __init__(self, unknowns: int, budget: Budget) -> None:
        self.unknowns = unknowns
        self.budget = budget
        self.definitions: dict[int, tuple[str, tuple[Scalar, ...]]] = {}

    def variable(self, number: int) -> CellPolynomial:
        return CellPolynomial(self, {(number,): UNIT})

    def define(self, operation: str, operands: tuple[Scalar, ...]) -> CellPolynomial:
        """A new variable that stands for the result."""
        number = self.unknowns + len(self.definitions)
        self.definitions[number] = operation, operands
        return self.variable(number)

    def lift(self, x: Scalar) -> CellPolynomial:
        return x if isinstance(x, CellPolynomial) else CellPolynomial(self, {(): x})


class CellPolynomial(Symbolic):
    def __init__(self, ring: Ring, terms: dict[Monomial, Scalar]) -> None:
        ring.budget.spend(3 + len(terms))
        self.ring = ring
        self.terms = {monomial: c for monomial, c in terms.items() if not is_zero(c)}

    def __add__(self, other: Scalar) -> Scalar:
        if type(other) is Dual:
            return NotImplemented
        terms = dict(self.terms)
        for monomial, c in self.ring.lift(other).terms.items():
            terms[monomial] = terms.get(monomial, ZERO) + c
        return CellPolynomial(self.ring, terms)

    def __mul__(self, other: Scalar) -> Scalar:
        if type(other) is Dual:
            return NotImplemented
        if not isinstance(other, CellPolynomial):
            return CellPolynomial(self.ring, {m: c * other for m, c in self.terms.items()})
        products = len(self.terms) * len(other.terms)
        if products > MAX_PRODUCT_TERMS or self.degree + other.degree > MAX_DEGREE:
            raise Indeterminate
        self.ring.budget.spend(2 * products)
        terms: dict[Monomial, Scalar] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                monomial = tuple(sorted(left + right))
                terms[monomial] = terms.get(monomial, ZERO) + a * b
        return CellPolynomial(self.ring, terms)

    def apply(self, operation: Operation, *operands: Scalar) -> Scalar:
        if operation == "power" and operands[1].q == 1:
            if operands[1] > MAX_DEGREE:
                raise Indeterminate
            return math.prod([operands[0]] * int(operands[1].p), start=UNIT)
        return self.ring.define(operation, operands)

    def compose(self, function: str) -> CellPolynomial:
        return self.ring.define(function, (self,))

    @property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    @property
    def variables(self) -> list[int]:
        return sorted({number for monomial in self.terms for number in monomial})

    @property
    def is_plain(self) -> bool:
        """Whether it is a polynomial in the free variables alone."""
        return all(number < self.ring.unknowns for number in self.variables)

    def coefficient(self, *monomial: int) -> Scalar:
        return self.terms.get(monomial, ZERO)

    def at(self, values: Sequence[Scalar]) -> Scalar:
        self.ring.budget.spend(2 * len(self.terms))
        return total(math.prod((values[j] for j in m), start=c) for m, c in self.terms.items())
