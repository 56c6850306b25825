"""Moving a point onto equations: which unknowns to solve for, in what order, and how."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import TypeAlias

from flint import arb, fmpq

from verifiedml.derivations.refuter import algebra, functions
from verifiedml.derivations.refuter.evaluation import Member, member_of
from verifiedml.derivations.refuter.polynomials import Polynomial
from verifiedml.derivations.refuter.sampling import structured_matrices
from verifiedml.derivations.refuter.scalars import (
    HALF,
    UNIT,
    ZERO,
    Scalar,
    Undecided,
    bounded,
    rounded,
    sign,
)
from verifiedml.derivations.refuter.space import Cell, Constraint, Point, Space, read
from verifiedml.derivations.terms import Function, Variable

Block: TypeAlias = tuple[Member, ...]
# Each block is solved for its equations, and no earlier equation reads it.
Plan: TypeAlias = list[tuple[Block, list[Constraint]]]

_ROOT_BITS = 160
_ROOT_ITERATIONS = 60


class Solver:
    """`confined` holds the cells that have bounds."""

    def __init__(self, space: Space, confined: Container[Cell]) -> None:
        self._space, self._confined = space, confined
        self._degrees: dict[tuple[Block, Constraint], list[int] | None] = {}

    def plan(self, equations: Sequence[Constraint], point: Point, rng: Random) -> Plan:
        """Works backwards: the block that is easiest to solve for is solved last."""
        remaining = [equation for equation in equations if equation.reads]
        whims: dict[Block, float] = {}
        spread = rng.choice((0.4, 0.4, 0.4, 3.0))
        plan: Plan = []
        while remaining:
            readers: dict[Block, list[Constraint]] = {}
            for equation in remaining:
                self._space.budget.spend(2 * len(equation.reads))
                for member in equation.reads:
                    readers.setdefault((member,), []).append(equation)
            block = next((b for b, found in readers.items() if _is_given_by(b[0], found)), None)
            if block is None:
                for unknown in dict.fromkeys(b[0][0] for b in readers):
                    family = self._space.families[unknown]
                    readers[family] = [
                        e for e in remaining if any(m[0] is unknown for m in e.reads)
                    ]
                scores = {
                    b: self._difficulty(b, found, point)
                    + whims.setdefault(b, spread * rng.random())
                    for b, found in readers.items()
                }
                block = min(scores, key=scores.__getitem__)
            plan.append((block, readers[block]))
            remaining = [equation for equation in remaining if equation not in readers[block]]
        return plan[::-1]

    def _difficulty(self, block: Block, equations: list[Constraint], point: Point) -> float:
        cells = self._space.cells(block)
        self._space.budget.spend(len(cells) + len(equations))
        degrees: list[int] = []
        for equation in equations:
            if (block, equation) not in self._degrees:
                self._degrees[block, equation] = None
                with suppress(Undecided):
                    rows = self._rows([equation], point, cells)
                    self._degrees[block, equation] = list(map(_degree, rows))
            known = self._degrees[block, equation]
            degrees += [3] if known is None else known
        curved = [degree for degree in degrees if degree > 1]
        if 0 in degrees:
            return 5
        if len(degrees) > len(cells):
            return 4 if curved else 3
        if not curved:
            # Spread over a whole family, the change is least likely to cross a bound.
            return 0 if len(block) > 1 else 0.3
        return 1 if curved == [2] else 2 if len(degrees) == 1 else 3.5

    def _rows(
        self, equations: Sequence[Constraint], point: Point, cells: Sequence[Cell]
    ) -> list[Polynomial]:
        return list(map(algebra.without_root, self._space.polynomials(equations, point, cells)))

    def follow(self, plan: Plan, point: Point, rng: Random) -> Point:
        """The point moved onto as many of the equations as could be solved."""
        for block, equations in plan:
            if not self._meets(equations, point):
                point = self.solve(block, equations, point, rng) or point
        return point

    def _meets(self, equations: Sequence[Constraint], point: Point) -> bool:
        return all(self._space.breach(equation, point) is None for equation in equations)

    def solve(
        self, block: Block, equations: Sequence[Constraint], point: Point, rng: Random
    ) -> Point | None:
        """A point that differs only in the block, and at which each left side equals the right."""
        cells = self._space.cells(block)
        with suppress(Undecided):
            point = self._space.assign(point, cells, map(rounded, read(point, cells)))
            with suppress(Undecided):
                return self._algebraic(cells, equations, point, rng).solving(equations)
            if len(equations) == 1 and len(self._space.gaps(equations[0], point)) == 1:
                return self._bracketed(cells, equations[0], point, rng).solving(equations)
        rows, columns = self._space.shapes[block[0][0]]
        if len(block) == 1 and min(rows, columns) > 1:
            self._space.budget.spend(10 * max(rows, columns) ** 3)
            for matrix in structured_matrices(rows, columns, rng):
                if self._meets(equations, candidate := point.updated({block[0]: matrix})):
                    return candidate
        return None

    def _algebraic(
        self, cells: list[Cell], equations: Sequence[Constraint], point: Point, rng: Random
    ) -> Point:
        rows, start = self._rows(equations, point, cells), read(point, cells)
        if not all(row.is_plain for row in rows):
            raise Undecided
        curved = [row for row in rows if row.degree > 1]
        linear = [row for row in rows if row.degree <= 1]
        chosen = {
            j: start[j] if start[j] in roots else rng.choice(roots)
            for row in curved
            if (roots := algebra.rational_roots(row))
            for j in row.variables
        }
        if chosen:
            point = self._space.assign(point, [cells[j] for j in chosen], chosen.values())
            others = [cell for j, cell in enumerate(cells) if j not in chosen]
            return self._algebraic(others, equations, point, rng)
        if curved:
            # A symmetric relation between two members states each equation twice.
            if any(row.degree > 2 or row.terms != curved[0].terms for row in curved):
                raise Undecided
            solution = algebra.on_quadric(curved[0], linear, start, rng)
        else:
            try:
                solution = algebra.projection(linear, list(map(self._weight, cells, start)))(start)
            except Undecided:
                solution = algebra.projection(linear, [UNIT] * len(cells))(start)
        return self._space.assign(point, cells, map(bounded, solution))

    def _weight(self, cell: Cell, value: fmpq) -> fmpq:
        """How freely a cell moves, so that signs and the curvature of a function tend to stay."""
        (unknown, _), position = cell
        if isinstance(unknown, Function):
            return UNIT if position <= functions.arity(unknown, self._space.indices) else ZERO
        return abs(value) if cell in self._confined else UNIT

    def _bracketed(
        self, cells: list[Cell], equation: Constraint, point: Point, rng: Random
    ) -> Point:
        """A root of one scalar equation, along the ray through the point or along one axis."""
        for moving in (cells, [rng.choice(cells)]):
            direction = read(point, moving) if len(moving) > 1 else [UNIT]

            def at(t: Scalar, moving: list[Cell] = moving, way: list[Scalar] = direction) -> Point:
                return self._space.assign(point, moving, [t * x for x in way])

            with suppress(Undecided):
                return at(_root(lambda t: self._space.gaps(equation, at(t))[0]))
        raise Undecided


def _degree(row: Polynomial) -> int:
    return min(row.degree, 3) if row.is_plain else 3


def _is_given_by(member: Member, equations: list[Constraint]) -> bool:
    """Whether there is just one equation, and the member stands alone on one side of it."""
    relation, indices = equations[0].relation, equations[0].indices
    return len(equations) == 1 and any(
        isinstance(side, Variable) and member_of(side, indices) == member
        for side in (relation.left, relation.right)
    )


def _probes(function: Callable[[Scalar], Scalar]) -> Iterator[tuple[fmpq, Scalar]]:
    for way in (1, -1):
        for size in (ZERO, fmpq(1, 1024), fmpq(1, 8), HALF, fmpq(7, 8), UNIT, 2, 4, 16, 128, 4096):
            with suppress(Undecided):
                value = function(t := fmpq(way) * size)
                sign(value)
                yield t, value


def _root(function: Callable[[Scalar], Scalar]) -> Scalar:
    """An exact root, or a ball that holds one by the intermediate value theorem."""
    previous = None
    for t, value in _probes(function):
        if sign(value) == 0:
            return t
        if previous is not None and sign(previous[1]) != sign(value):
            with suppress(Undecided):
                return _narrow(function, *previous, t, value)
        previous = t, value
    raise Undecided


def _narrow(
    function: Callable[[Scalar], Scalar], a: Scalar, at_a: Scalar, b: Scalar, at_b: Scalar
) -> Scalar:
    """The Illinois method. The function has opposite signs at `a` and `b` throughout."""
    radius = fmpq(1, 1 << _ROOT_BITS)
    for iteration in range(_ROOT_ITERATIONS):
        t = (a * at_b - b * at_a) / (at_b - at_a)
        if iteration > 0 or type(t) is not fmpq:
            t = arb(t).mid()
        if abs(t - b) < radius:
            low, high = t - 16 * radius, t + 16 * radius
            if sign(function(low)) * sign(function(high)) >= 0:
                break
            # Evaluation on the whole ball succeeds only if the function is continuous there.
            function(ball := low.union(high))
            return ball
        if sign(at_t := function(t)) == 0:
            return t
        a, at_a = (b, at_b) if sign(at_t) != sign(at_b) else (a, at_a * HALF)
        b, at_b = t, at_t
    raise Undecided
