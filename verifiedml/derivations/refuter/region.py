"""The points that meet some assumptions at fixed sizes, and how to reach one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random

from flint import fmpq

from verifiedml.derivations.refuter import chains, matrices
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.classes.parameters import HIDDEN
from verifiedml.derivations.refuter.classes.settling import Settling
from verifiedml.derivations.refuter.equations import Solver
from verifiedml.derivations.refuter.evaluation import Member, Unknown
from verifiedml.derivations.refuter.indices import Indices
from verifiedml.derivations.refuter.planning import Plan, Planner
from verifiedml.derivations.refuter.polynomials import Ring
from verifiedml.derivations.refuter.relations import MATRIX_ORDERS, Outcome, Truth
from verifiedml.derivations.refuter.sampling import Bounds, Sampler, Style
from verifiedml.derivations.refuter.scalars import (
    UNIT,
    Indeterminate,
    from_float,
    known_sign,
    rounded,
)
from verifiedml.derivations.refuter.space import Cell, Constraint, Space, Valuation, read
from verifiedml.derivations.refuter.structure import Mentions
from verifiedml.derivations.refuter.symmetry import SEMIDEFINITE_ORDERS, implied_equation
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import Variable

_BOUND_WORK = 20_000
# More broken constraints than this are taken for a chain.
_FEW_VIOLATIONS = 3
_NEARNESS = (1, 4, 64, 4096)
_SCALES = [fmpq(-1), *(fmpq(f) ** way for f in (2, 2, 4, 4, 10, 100) for way in (1, -1))]
_NUDGES = [fmpq(1, 2), fmpq(3, 4), fmpq(4, 3), fmpq(2)]
_OVERSHOOTS = [UNIT, fmpq(101, 100), fmpq(9, 8), fmpq(5, 4), fmpq(3, 2), fmpq(2)]


class Region:
    def __init__(
        self, assumptions: Sequence[Assumption], scope: Mentions, indices: Indices, budget: Budget
    ) -> None:
        self.space = Space(scope.unknowns, assumptions, indices, budget)
        self.constraints = [constraint for group in self.space.groups for constraint in group]
        self.equations = [c for c in self.constraints if c.relation.operator == "="]
        self.bounds: dict[Cell, Bounds] = {}
        self.definite: set[Unknown] = {
            a.relation.left.symbol
            for a in assumptions
            if a.relation.operator in SEMIDEFINITE_ORDERS and isinstance(a.relation.left, Variable)
        }
        constants = [fmpq(*constant.as_integer_ratio()) for constant in scope.constants]
        self._sampler = Sampler(self.space, self.bounds, self.definite, constants)
        self._planner = Planner(self.space)
        self._solver = Solver(self.space, self.bounds)
        blank = Valuation(
            {m: [UNIT] * math.prod(self.space.shapes[m[0]]) for m in self.space.members}
        )
        freed: dict[Member, tuple[list[Cell], Ring, Valuation]] = {}
        for constraint in self.constraints:
            if len(constraint.reads) == 1 and constraint.relation.operator in ("<", "≤", ">", "≥"):
                with suppress(Indeterminate), budget.portion(_BOUND_WORK):
                    [member] = constraint.reads
                    if member not in freed:
                        cells = self.space.cells([member])
                        freed[member] = cells, *self.space.freed(blank.part([member]), cells)
                    self._note_bounds(constraint, *freed[member])
        self.equations += self._symmetry_equations()
        self.has_explicit_functions = any(u.name.startswith(HIDDEN) for u in scope.unknowns)
        self._settle = Settling(self.space, self.constraints if self.has_explicit_functions else ())

    def _symmetry_equations(self) -> list[Constraint]:
        """Those that ⪰ and ≻ imply, unless they hold by construction."""
        space = self.space
        implied = [
            replace(c, relation=implied_equation(c.relation))
            for c in self.constraints
            if c.relation.operator in SEMIDEFINITE_ORDERS
            if any(member[0] not in space.symmetric for member in c.reads)
        ]
        if not implied:
            return []
        generic = Sampler(space, self.bounds, set(), []).point(space.members, "generic", Random(0))
        return [c for c in implied if space.judge(c, generic).truth is Truth.FALSE]

    def _note_bounds(
        self, constraint: Constraint, cells: list[Cell], ring: Ring, symbolic: Valuation
    ) -> None:
        for gap in map(ring.lift, self.space.gaps(constraint, symbolic)):
            if gap.is_plain and gap.degree == 1 and len(gap.variables) == 1:
                [j] = gap.variables
                if not (slope := known_sign(gap.coefficient(j))):
                    continue
                end = rounded(-gap.coefficient() / gap.coefficient(j), 15)
                low, high = self.bounds.get(cells[j], (None, None))
                if (slope > 0) == (constraint.relation.operator in (">", "≥")):
                    low = end if low is None else max(low, end)
                else:
                    high = end if high is None else min(high, end)
                self.bounds[cells[j]] = low, high

    def sample(self, style: Style, rng: Random) -> Valuation:
        return self._sampler.point(self.space.members, style, rng)

    def plan(self, point: Valuation, rng: Random, extra: Sequence[Constraint] = ()) -> Plan:
        return self._planner.plan([*self.equations, *extra], point, rng)

    def complete(self, point: Valuation, plan: Plan, rng: Random) -> Valuation:
        return self._solver.follow(plan, point, rng)

    def admits(self, point: Valuation) -> bool:
        """Whether the point provably meets every assumption."""
        return all(self.space.violation(c, point) is None for c in self.constraints)

    def find(
        self, style: Style, rng: Random, moves: int, extra: Sequence[Constraint] = ()
    ) -> Valuation | None:
        """An admissible point, which tries to meet the `extra` equations too."""
        point = self._settle(self.sample(style, rng), rng)
        if self.has_explicit_functions and not extra and self.admits(point):
            return point
        return self.repaired(point, style, rng, moves, extra)

    def repaired(
        self,
        point: Valuation,
        style: Style,
        rng: Random,
        moves: int,
        extra: Sequence[Constraint] = (),
    ) -> Valuation | None:
        """An admissible point that is reached from this one."""
        plan = self.plan(point, rng, extra)
        point = self.complete(point, plan, rng)
        violations = self._violations(point)
        if len(violations) > _FEW_VIOLATIONS:
            swept = self.complete(chains.sweep(self.space, self._solver, point, rng), plan, rng)
            if len(remaining := self._violations(swept)) < len(violations):
                point, violations = swept, remaining
        for _ in range(moves):
            if not violations:
                break
            with suppress(Indeterminate):
                moved = self._move(point, rng.choice(list(violations)), bool(plan), style, rng)
                moved = self.complete(moved, plan, rng)
                remaining = self._violations(moved)
                if sum(remaining.values()) <= sum(violations.values()):
                    point, violations = moved, remaining
        return None if violations else point

    def neighbour(self, point: Valuation, style: Style, rng: Random) -> Valuation | None:
        """Another admissible point, with one member moved some of the way to a new sample."""
        member = rng.choice(list(self.space.members))
        cells, plan = self.space.cells([member]), self.plan(point, rng)
        target = self._sampler.point([member], style, rng)
        with suppress(Indeterminate):
            ends = list(zip(map(rounded, read(point, cells)), read(target, cells), strict=True))
            for nearness in _NEARNESS:
                moved = self.space.assign(point, cells, [a + (b - a) / nearness for a, b in ends])
                if self.admits(moved := self.complete(moved, plan, rng)):
                    return moved
        return None

    def varied(self, point: Valuation, rng: Random) -> Valuation | None:
        """An admissible point with one member drawn anew or scaled, and the others following it."""
        member = rng.choice(list(self.space.members))
        if rng.random() < 0.5:
            point = point.joined(self._sampler.point([member], "special", rng))
        else:
            scale = rng.choice(_NUDGES)
            point = point.updated({member: [x * scale for x in point.values[member]]})
        point = self._settle(point, rng)
        return point if self.admits(point) else None

    def _violations(self, point: Valuation) -> dict[Constraint, float]:
        outcomes = ((c, self.space.violation(c, point)) for c in self.constraints)
        return {c: _severity(outcome) for c, outcome in outcomes if outcome is not None}

    def _move(
        self, point: Valuation, broken: Constraint, coupled: bool, style: Style, rng: Random
    ) -> Valuation:
        """A random change that may meet the constraint. With equations, any unknown may help."""
        anywhere = coupled and rng.random() < 0.4
        if not (members := list(self.space.members if anywhere else broken.reads)):
            raise Indeterminate
        member = rng.choice(members)
        block = self.space.families[member[0]] if rng.random() < 0.3 else (member,)
        cells, choice = self.space.cells(block), rng.random()
        if choice < 0.25:
            return point.joined(self._sampler.point(block, rng.choice((style, "generic")), rng))
        start = list(map(rounded, read(point, cells)))
        operator = broken.relation.operator
        if choice < 0.6 and member in broken.reads and operator not in (*MATRIX_ORDERS, "≠"):
            tight = self._solver.solve(block, [broken], point, rng)
            if tight is not None:
                factor = rng.choice(_OVERSHOOTS)
                ends = zip(start, read(tight, cells), strict=True)
                return self.space.assign(
                    point, cells, [rounded(a + factor * (b - a)) for a, b in ends]
                )
        rows, columns = self.space.shapes[member[0]]
        if choice < 0.8 and operator in SEMIDEFINITE_ORDERS and rows == columns:
            return self._shifted(point, member, broken, rng)
        if choice > 0.8 and len(cells) > 2:
            return self.space.assign(point, cells, sorted(start, reverse=rng.random() < 0.5))
        scale = rng.choice(_SCALES)
        return self.space.assign(point, cells, [x * scale for x in start])

    def _shifted(
        self, point: Valuation, member: Member, broken: Constraint, rng: Random
    ) -> Valuation:
        """A square member plus or minus the multiple of I that the constraint lacks."""
        lack = from_float(self.space.judge(broken, point).least_slack(), 2)
        shift = lack * rng.choice(_OVERSHOOTS[2:]) or UNIT
        unit = matrices.identity(self.space.shapes[member[0]][0])
        pairs = list(zip(point.values[member], unit, strict=True))
        moved = (
            point.updated({member: [x + s * one for x, one in pairs]}) for s in (shift, -shift)
        )
        return max(moved, key=lambda each: self.space.judge(broken, each).least_slack())


def _severity(outcome: Outcome) -> float:
    slacks = outcome.slacks()
    return 1 + math.log1p(math.log1p(max(-min(slacks), 0))) if slacks else 3
