"""z3's models at fixed sizes. They may be spurious, so the evaluator judges each one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations
from operator import mul
from random import Random
from typing import Any

from flint import fmpq

from verifiedml.derivations.refuter import matrices
from verifiedml.derivations.refuter.indices import ORDERS
from verifiedml.derivations.refuter.polynomials import Ring
from verifiedml.derivations.refuter.region import Region
from verifiedml.derivations.refuter.relations import MATRIX_ORDERS
from verifiedml.derivations.refuter.scalars import Scalar, Undecided, rounded
from verifiedml.derivations.refuter.space import Constraint, Point

MAX_CELLS = 16
_MAX_DEGREE = 6
_MAX_TERMS = 120
_MAX_ORDER = 3
_RESOURCE_LIMIT = 60_000
_WORK = 20_000


def model(region: Region, rng: Random, failing: Constraint | None = None) -> Point | None:
    """An admissible point, at which z3 believes that `failing` fails."""
    import z3

    space = region.space
    cells = space.cells(space.members)
    if not 0 < len(cells) <= MAX_CELLS:
        return None
    space.budget.spend(_WORK)
    point = region.sample("generic", rng)
    ring, symbolic = space.freed(point, cells)
    translation = _Translation(ring)

    def formula(constraint: Constraint) -> Any:
        return translation.relation(constraint.relation.operator, space.gaps(constraint, symbolic))

    # z3's default strategy for these problems has time-outs, and so depends on the machine.
    solver = z3.Tactic("qfnra-nlsat", translation.context).solver()
    solver.set("rlimit", _RESOURCE_LIMIT)
    for constraint in region.constraints:
        with suppress(Undecided):
            solver.add(formula(constraint))
    with suppress(Undecided, z3.Z3Exception):
        if failing is not None:
            solver.add(z3.Not(formula(failing)))
        solver.add(*translation.definitions)
        if solver.check() == z3.sat:
            found = solver.model()
            values = [found.eval(translation.variable(j), True) for j in range(len(cells))]
            values = [x.approx(12) if z3.is_algebraic_value(x) else x for x in values]
            exact = [fmpq(x.numerator_as_long(), x.denominator_as_long()) for x in values]
            point = space.assign(point, cells, exact)
            point = region.complete(point, region.plan(point, rng), rng)
            return point if region.admits(point) else None
    return None


class _Translation:
    def __init__(self, ring: Ring) -> None:
        import z3

        self._z3, self._ring = z3, ring
        self.context = z3.Context()
        self.definitions: list[Any] = []
        self._variables: dict[int, Any] = {}

    def variable(self, number: int) -> Any:
        if number not in self._variables:
            variable = self._variables[number] = self._z3.Real(f"x{number}", self.context)
            if number in self._ring.definitions:
                self.definitions += self._define(variable, *self._ring.definitions[number])
        return self._variables[number]

    def _define(self, result: Any, operation: str, operands: Sequence[Scalar]) -> list[Any]:
        argument = self._expression(operands[0])
        if operation == "abs":
            return [result >= 0, self._z3.Or(result == argument, result == -argument)]
        if operation == "reciprocal":
            return [result * argument == 1]
        if operation == "exp":
            return [result > 0, result >= 1 + argument]
        if operation == "log":
            return [argument > 0, result <= argument - 1]
        exponent = operands[1]
        if exponent.height_bits() > 2:
            raise Undecided
        left = [result] * int(exponent.q) + [argument] * max(-int(exponent.p), 0)
        return [result >= 0, reduce(mul, left) == math.prod([argument] * int(exponent.p))]

    def _expression(self, value: Scalar) -> Any:
        polynomial = self._ring.lift(value)
        if polynomial.degree > _MAX_DEGREE or len(polynomial.terms) > _MAX_TERMS:
            raise Undecided
        self._ring.budget.spend(60 * len(polynomial.terms) * (1 + polynomial.degree))
        terms = [
            reduce(mul, map(self.variable, monomial), self._constant(coefficient))
            for monomial, coefficient in polynomial.terms.items()
        ]
        return self._z3.Sum(self._constant(fmpq(0)), *terms)

    def _constant(self, value: Scalar) -> Any:
        return self._z3.RealVal(str(rounded(value, 15)), self.context)

    def relation(self, operator: str, gaps: Sequence[Scalar]) -> Any:
        if operator not in MATRIX_ORDERS:
            join = self._z3.Or if operator == "≠" else self._z3.And
            return join([ORDERS[operator](self._expression(gap), 0) for gap in gaps])
        order = math.isqrt(len(gaps))
        if order > _MAX_ORDER:
            raise Undecided
        rows = matrices.split_rows(gaps, order)
        if operator == "invertible":
            return self.relation("≠", [_determinant(rows)])
        minors = [
            _determinant([[rows[i][j] for j in chosen] for i in chosen])
            for size in range(1, order + 1)
            for chosen in combinations(range(order), size)
        ]
        skew = [a - b for a, b in zip(gaps, matrices.transpose(gaps, order), strict=True)]
        positive = self.relation(">" if operator == "≻" else "≥", minors)
        return self._z3.And(self.relation("=", skew), positive)


def _determinant(rows: list[list[Scalar]]) -> Scalar:
    if len(rows) == 1:
        return rows[0][0]
    return sum(
        x * fmpq(-1) ** j * _determinant([row[:j] + row[j + 1 :] for row in rows[1:]])
        for j, x in enumerate(rows[0])
    )
