"""Moving a point onto equations, exactly or in balls that enclose a solution."""

from __future__ import annotations

import math
from collections.abc import Container, Sequence
from contextlib import suppress
from itertools import chain
from random import Random

from verifiedml.derivations.refuter import algebra, gram, roots
from verifiedml.derivations.refuter.planning import Plan
from verifiedml.derivations.refuter.polynomials import CellPolynomial
from verifiedml.derivations.refuter.sampling import structured_matrices
from verifiedml.derivations.refuter.scalars import (
    UNIT,
    ZERO,
    Indeterminate,
    Scalar,
    bounded,
    rounded,
)
from verifiedml.derivations.refuter.space import Block, Cell, Constraint, Space, Valuation, read

_MAX_NEWTON_CELLS = 16


class Solver:
    def __init__(self, space: Space, bounded_cells: Container[Cell]) -> None:
        self._space, self._bounded_cells = space, bounded_cells

    def _polynomials(
        self, equations: Sequence[Constraint], point: Valuation, cells: Sequence[Cell]
    ) -> list[CellPolynomial]:
        return list(map(algebra.without_root, self._space.polynomials(equations, point, cells)))

    def follow(self, plan: Plan, point: Valuation, rng: Random) -> Valuation:
        """The point moved onto as many of the equations as could be solved."""
        stuck, point = False, Valuation(dict(point.values), dict(point.constructed))
        for block, equations in plan:
            local = point.part(chain(block, *(e.reads for e in equations)), equations)
            if self._meets(equations, local):
                continue
            if solved := self.solve(block, equations, local, rng):
                point.values.update(solved.values)
                point.constructed.update(solved.constructed)
            else:
                stuck = True
        if stuck:
            together = [equation for _, equations in plan for equation in equations]
            members = dict.fromkeys(member for equation in together for member in equation.reads)
            return self._newton(self._space.cells(members), together, point) or point
        return point

    def _meets(self, equations: Sequence[Constraint], point: Valuation) -> bool:
        return all(self._space.violation(equation, point) is None for equation in equations)

    def solve(
        self, block: Block, equations: Sequence[Constraint], point: Valuation, rng: Random
    ) -> Valuation | None:
        """A point that differs only in the block, and at which each left side equals the right."""
        cells = self._space.cells(block)
        with suppress(Indeterminate):
            point = self._space.assign(point, cells, map(rounded, read(point, cells)))
            with suppress(Indeterminate):
                return self._algebraic(cells, equations, point, rng).solving(equations)
            if len(equations) == 1 and len(self._space.gaps(equations[0], point)) == 1:
                return self._bracketed(cells, equations[0], point, rng).solving(equations)
        rows, columns = self._space.shapes[block[0][0]]
        if len(block) == 1 and min(rows, columns) > 1:
            self._space.budget.spend(10 * max(rows, columns) ** 3)
            for matrix in structured_matrices(rows, columns, rng):
                if self._meets(equations, candidate := point.updated({block[0]: matrix})):
                    return candidate
        for layout in self._space.layouts(block):
            with suppress(Indeterminate):
                if gaps := self._polynomials(equations, point, cells):
                    vectors = gram.solve(gaps, layout, rng)
                    return self._space.assign(point, cells, vectors).solving(equations)
        return self._newton(cells, equations, point)

    def rescaled(self, equation: Constraint, point: Valuation, rng: Random) -> Valuation | None:
        """A solution of a scalar equation, if possible a multiple of the values that it reads."""
        cells = self._space.cells(equation.reads)
        with suppress(Indeterminate):
            point = self._space.assign(point, cells, (rounded(x, 15) for x in read(point, cells)))
            if len(self._space.gaps(equation, point)) == 1:
                return self._bracketed(cells, equation, point, rng).solving([equation])
        return None

    def _newton(
        self, cells: list[Cell], equations: Sequence[Constraint], point: Valuation
    ) -> Valuation | None:
        def system(values: list[Scalar]) -> list[Scalar]:
            moved = self._space.assign(point, cells, values)
            self._space.budget.spend(10 * len(cells))
            return [gap for equation in equations for gap in self._space.gaps(equation, moved)]

        with suppress(Indeterminate):
            if len(cells) <= _MAX_NEWTON_CELLS:
                root = roots.newton(system, read(point, cells))
                return self._space.assign(point, cells, root).solving(equations)
        return None

    def _algebraic(
        self, cells: list[Cell], equations: Sequence[Constraint], point: Valuation, rng: Random
    ) -> Valuation:
        rows, start = self._polynomials(equations, point, cells), read(point, cells)
        if not all(row.is_plain for row in rows):
            raise Indeterminate
        nonlinear = [row for row in rows if row.degree > 1]
        linear = [row for row in rows if row.degree <= 1]
        chosen = {
            j: start[j] if start[j] in options else rng.choice(options)
            for row in nonlinear
            if (options := algebra.rational_roots(row))
            for j in row.variables
        }
        if chosen:
            point = self._space.assign(point, [cells[j] for j in chosen], chosen.values())
            others = [cell for j, cell in enumerate(cells) if j not in chosen]
            return self._algebraic(others, equations, point, rng)
        if nonlinear:
            # A symmetric relation between two members states each equation twice.
            if any(row.degree > 2 or row.terms != nonlinear[0].terms for row in nonlinear):
                raise Indeterminate
            solution = algebra.on_quadric(nonlinear[0], linear, start, rng)
        else:
            solution = self._projected(linear, cells, start)
        return self._space.assign(point, cells, map(bounded, solution))

    def _projected(
        self, linear: Sequence[CellPolynomial], cells: list[Cell], start: list[Scalar]
    ) -> list[Scalar]:
        """The nearest solution, in the first of three weightings that has one.

        The first keeps signs and a function's curvature, and the second at least adds no bump.
        """
        degrees = [self._space.degree(cell) for cell in cells]
        preferred = [
            ZERO if degree > 1 else abs(value) if cell in self._bounded_cells else UNIT
            for cell, value, degree in zip(cells, start, degrees, strict=True)
        ]
        without_bumps = [UNIT if degree < math.inf else ZERO for degree in degrees]
        for weights in [preferred, without_bumps] if math.inf in degrees else [preferred]:
            with suppress(Indeterminate):
                return algebra.projection(linear, weights)(start)
        return algebra.projection(linear, [UNIT] * len(cells))(start)

    def _bracketed(
        self, cells: list[Cell], equation: Constraint, point: Valuation, rng: Random
    ) -> Valuation:
        """A root of one scalar equation, along the ray through the point or along one axis."""
        for moving in (cells, [rng.choice(cells)]):
            direction = read(point, moving) if len(moving) > 1 else [UNIT]

            def at(
                t: Scalar, moving: list[Cell] = moving, way: list[Scalar] = direction
            ) -> Valuation:
                return self._space.assign(point, moving, [t * x for x in way])

            with suppress(Indeterminate):
                return at(roots.bracket(lambda t: self._space.gaps(equation, at(t))[0]))
        raise Indeterminate
