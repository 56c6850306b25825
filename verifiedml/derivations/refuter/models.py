"""z3's models at fixed sizes. They may be spurious, so the evaluator judges each one."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import reduce
from itertools import combinations
from operator import mul
from random import Random
from typing import Any

from flint import fmpq

from verifiedml.derivations.refuter import matrices
from verifiedml.derivations.refuter.indices import ORDERS
from verifiedml.derivations.refuter.polynomials import CellPolynomial, Ring
from verifiedml.derivations.refuter.region import Region
from verifiedml.derivations.refuter.relations import MATRIX_ORDERS
from verifiedml.derivations.refuter.scalars import ZERO, Indeterminate, Scalar, rounded
from verifiedml.derivations.refuter.space import Constraint, Valuation, read
from verifiedml.derivations.stalling import answer_unless_stalled

MAX_CELLS = 16
_MAX_LINEAR_CELLS = 500
_MAX_DEGREE = 6
_MAX_TERMS = 120
_MAX_ORDER = 3
# Both kept low: z3's operations on algebraic numbers grow far costlier as its search goes on.
_RESOURCE_LIMIT = 50_000
_MAX_ROOT_DEGREE = 8
_LINEAR_RESOURCE_LIMIT = 2_000_000
_PINS = 4
_WORK = 20_000


def model(region: Region, rng: Random, failing: Constraint | None = None) -> Valuation | None:
    """An admissible point, at which z3 believes that `failing` fails."""
    import z3

    space = region.space
    every = space.cells(space.members)
    # A function's higher coefficients stay 0, which keeps the degrees within z3's reach.
    cells = [cell for cell in every if space.degree(cell) <= 2]
    if not 0 < len(cells) <= MAX_CELLS:
        return linear_model(region, rng, failing)
    space.budget.spend(_WORK)
    point = space.assign(region.sample("generic", rng), every, [ZERO] * len(every))
    ring, symbolic = space.freed(point, cells)
    translation = _Translation(ring)

    def formula(constraint: Constraint) -> Any:
        return translation.relation(constraint.relation.operator, space.gaps(constraint, symbolic))

    # z3's default strategy for these problems has time-outs, and so depends on the machine.
    solver = z3.Tactic("qfnra-nlsat", translation.context).solver()
    solver.set("rlimit", _RESOURCE_LIMIT)
    for constraint in region.constraints:
        with suppress(Indeterminate):
            solver.add(formula(constraint))
    with suppress(Indeterminate, z3.Z3Exception):
        if failing is not None:
            solver.add(z3.Not(formula(failing)))
        solver.add(*translation.definitions)
        variables = [translation.variable(j) for j in range(len(cells))]
        if values := _rational_model(solver, variables):
            point = space.assign(point, cells, values)
            point = region.complete(point, region.plan(point, rng), rng)
            return point if region.admits(point) else None
    return None


def linear_model(
    region: Region, rng: Random, failing: Constraint | None = None
) -> Valuation | None:
    """The same for many more unknowns, if every constraint is linear in them."""
    space = region.space
    cells = space.cells(space.members)
    if not 0 < len(cells) <= _MAX_LINEAR_CELLS:
        return None
    start = region.sample("generic", rng)
    ring, symbolic = space.freed(start, cells)
    constraints = [*region.constraints, *filter(None, [failing])]
    with suppress(Indeterminate):
        gaps = [_linear(map(ring.lift, space.gaps(c, symbolic)), c) for c in constraints]
        import z3

        space.budget.spend(_WORK // 4)
        translation = _Translation(ring)
        solver = z3.SimpleSolver(translation.context)
        solver.set(rlimit=_LINEAR_RESOURCE_LIMIT, ctrl_c=False)  # or z3 would swallow Ctrl-C
        for constraint, gap in zip(constraints, gaps, strict=True):
            formula = translation.relation(constraint.relation.operator, gap)
            solver.add(z3.Not(formula) if constraint is failing else formula)
        variables = [translation.variable(j) for j in range(len(cells))]
        # Some cells are drawn towards the sample, so that the models differ from call to call.
        for j in rng.sample(range(len(cells)), min(_PINS, len(cells))):
            pin = variables[j] == translation.constant(read(start, [cells[j]])[0])
            if solver.check(pin) == z3.sat:
                solver.add(pin)
        if values := _rational_model(solver, variables):
            point = space.assign(start, cells, values)
            return point if region.admits(point) else None
    return None


def _linear(gaps: Iterable[CellPolynomial], constraint: Constraint) -> list[CellPolynomial]:
    found = list(gaps)
    is_linear = all(gap.is_plain and gap.degree <= 1 for gap in found)
    if not is_linear or constraint.relation.operator in MATRIX_ORDERS:
        raise Indeterminate
    return found


def _rational_model(solver: Any, variables: list[Any]) -> list[fmpq]:
    """Irrational values are pinned to nearby rationals while that works, and then just rounded."""
    import z3

    values: list[Any] = []
    for _ in range(_PINS):
        if answer_unless_stalled(solver) != z3.sat:
            break
        values = [solver.model().eval(variable, True) for variable in variables]
        irrational = next((j for j, x in enumerate(values) if z3.is_algebraic_value(x)), None)
        if irrational is None:
            break
        solver.add(variables[irrational] == values[irrational].approx(2))
    values = [x.approx(12) if z3.is_algebraic_value(x) else x for x in values]
    return [fmpq(x.numerator_as_long(), x.denominator_as_long()) for x in values]


class _Translation:
    def __init__(self, ring: Ring) -> None:
        import z3

        self._z3, self._ring = z3, ring
        self.context = z3.Context()
        self.definitions: list[Any] = []
        self._root_degree = 1
        self._variables: dict[int, Any] = {}

    def variable(self, number: int) -> Any:
        if number not in self._variables:
            variable = self._z3.Real(f"x{number}", self.context)
            if number in self._ring.definitions:
                self.definitions += self._define(variable, *self._ring.definitions[number])
            self._variables[number] = variable
        return self._variables[number]

    def _define(self, result: Any, operation: str, operands: Sequence[Scalar]) -> list[Any]:
        argument = self._expression(operands[0])
        if operation == "abs":
            return [result >= 0, self._z3.Or(result == argument, result == -argument)]
        if operation == "reciprocal":
            return [result * argument == 1]
        if operation != "power" or (exponent := operands[1]).height_bits() > 2:
            raise Indeterminate
        self._root_degree *= int(exponent.q)
        if self._root_degree > _MAX_ROOT_DEGREE:
            raise Indeterminate
        left = [result] * int(exponent.q) + [argument] * max(-int(exponent.p), 0)
        return [result >= 0, reduce(mul, left) == math.prod([argument] * int(exponent.p))]

    def _expression(self, value: Scalar) -> Any:
        polynomial = self._ring.lift(value)
        is_long = polynomial.degree > 1 and len(polynomial.terms) > _MAX_TERMS
        if polynomial.degree > _MAX_DEGREE or is_long:
            raise Indeterminate
        self._ring.budget.spend(60 * len(polynomial.terms) * (1 + polynomial.degree))
        terms = [
            reduce(mul, map(self.variable, monomial), self.constant(coefficient))
            for monomial, coefficient in polynomial.terms.items()
        ]
        return self._z3.Sum(self.constant(ZERO), *terms)

    def constant(self, value: Scalar) -> Any:
        return self._z3.RealVal(str(rounded(value, 15)), self.context)

    def relation(self, operator: str, gaps: Sequence[Scalar]) -> Any:
        if operator not in MATRIX_ORDERS:
            join = self._z3.Or if operator == "≠" else self._z3.And
            return join([ORDERS[operator](self._expression(gap), 0) for gap in gaps])
        order = math.isqrt(len(gaps))
        if order > _MAX_ORDER:
            raise Indeterminate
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
