"""An objective as a polynomial of degree at most 2 in its variables and in cvxpy's atoms.

The evaluator computes with these in the place of numbers. So a sum over entries and a product of
matrices give the same form, and x·log x is found however its factors were grouped.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from flint import fmpq

from verifiedml.derivations.refuter.scalars import Operation, Scalar, Symbolic, to_float
from verifiedml.errors import Inconclusive


class NotConvex(Inconclusive):
    """cvxpy's rules do not show that the problem is convex."""

    def __init__(self, part: str) -> None:
        super().__init__(f"cvxpy cannot take the problem as a convex one, because of {part}")


@dataclass(frozen=True)
class ConvexAtom:
    """A function of forms. `parameter` is a power's exponent, or a matrix's number of columns.

    The function "entry" has no arguments, and is that entry of the variable.
    """

    function: str
    arguments: tuple[ConvexForm, ...] = ()
    parameter: float = 0

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.function, self.arguments, self.parameter))


Factors: TypeAlias = tuple[ConvexAtom, ...]


class ConvexForm(Symbolic):
    """`terms` has the coefficient of each product of no, one or two atoms."""

    def __init__(self, terms: dict[Factors, float]) -> None:
        self.terms = {factors: c for factors, c in terms.items() if c}

    @staticmethod
    def of(x: Scalar) -> ConvexForm:
        return x if isinstance(x, ConvexForm) else ConvexForm({(): to_float(x)})

    @staticmethod
    def atom(function: str, arguments: Iterable[Scalar] = (), parameter: float = 0) -> ConvexForm:
        forms = tuple(map(ConvexForm.of, arguments))
        return ConvexForm({(ConvexAtom(function, forms, parameter),): 1.0})

    @property
    def constant(self) -> float:
        return self.terms.get((), 0.0)

    @property
    def is_affine(self) -> bool:
        return all(len(f) < 2 and all(a.function == "entry" for a in f) for f in self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConvexForm) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def simplified(self) -> Scalar:
        return self if any(self.terms) else fmpq(*self.constant.as_integer_ratio())

    def __add__(self, other: Scalar) -> Scalar:
        terms = dict(self.terms)
        for factors, c in ConvexForm.of(other).terms.items():
            terms[factors] = terms.get(factors, 0.0) + c
        return ConvexForm(terms).simplified()

    def __mul__(self, other: Scalar) -> Scalar:
        if self == other:
            return self._power(2)
        terms: dict[Factors, float] = {}
        for right, b in ConvexForm.of(other).terms.items():
            for left, a in self.terms.items():
                terms[left + right] = terms.get(left + right, 0.0) + a * b
        if any(len(factors) > 2 for factors in terms):
            raise NotConvex("a product of three factors that vary")
        return ConvexForm(terms).simplified()

    def apply(self, operation: Operation, *operands: Scalar) -> Scalar:
        if operation == "abs":
            return ConvexForm.atom("abs", [self])
        return self._power(-1 if operation == "reciprocal" else to_float(operands[1]))

    def compose(self, function: str) -> Scalar:
        if function == "log" and (parts := self._sum_of("exp")):
            exponents = [x + math.log(c) for c, [x] in parts]
            constants = [math.log(self.constant)] if self.constant else []
            return ConvexForm.atom("log_sum_exp", exponents + constants)
        if function == "log" and len(found := self._sum_of("det")) == 1 and not self.constant:
            [(c, entries)] = found
            return ConvexForm.atom("log_det", entries, math.isqrt(len(entries))) + math.log(c)
        return ConvexForm.atom(function, [self])

    def _power(self, exponent: float) -> ConvexForm:
        if exponent == 0.5 and (parts := self._sum_of("power", 2)):
            roots = [x * math.sqrt(c) for c, [x] in parts]
            return ConvexForm.atom("norm", [*roots, math.sqrt(self.constant)])
        return ConvexForm.atom("power", [self], exponent)

    def _sum_of(
        self, function: str, parameter: float | None = None
    ) -> list[tuple[float, tuple[ConvexForm, ...]]]:
        """The weights and arguments, if it is a positive combination of such atoms and 1."""
        parts = [(c, factors) for factors, c in self.terms.items() if factors]
        fits = (
            len(f) == 1 and f[0].function == function and parameter in (None, f[0].parameter)
            for _, f in parts
        )
        if all(fits) and min(self.terms.values()) > 0:
            return [(c, factors[0].arguments) for c, factors in parts]
        return []
