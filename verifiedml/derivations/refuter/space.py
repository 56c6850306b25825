"""The unknowns at fixed sizes, points that give them values, and constraints on those."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import TypeAlias

from flint import fmpq

from verifiedml.derivations.refuter import finite_sets, functions
from verifiedml.derivations.refuter.budget import Budget
from verifiedml.derivations.refuter.endless import is_later
from verifiedml.derivations.refuter.evaluation import Member, Undefined, Unknown
from verifiedml.derivations.refuter.indices import (
    HORIZON,
    Indices,
    bindings,
    count,
    dimensions,
    span,
)
from verifiedml.derivations.refuter.matrices import Entries
from verifiedml.derivations.refuter.polynomials import CellPolynomial, Ring
from verifiedml.derivations.refuter.relations import Outcome, Truth, judge
from verifiedml.derivations.refuter.reuse import evaluator_for
from verifiedml.derivations.refuter.scalars import Indeterminate, Scalar, subtract
from verifiedml.derivations.refuter.structure import members_read
from verifiedml.derivations.refuter.symmetry import symmetric_symbols
from verifiedml.derivations.steps import Assumption
from verifiedml.derivations.terms import DeclaredSet, Function, Relation

# One scalar unknown: a member, and a position among its entries.
Cell: TypeAlias = tuple[Member, int]
# Members of one unknown that are moved together.
Block: TypeAlias = tuple[Member, ...]


@dataclass(frozen=True, eq=False)
class Constraint:
    """A relation at one choice of its indices."""

    relation: Relation
    indices: Indices
    reads: tuple[Member, ...] = ()


@dataclass(frozen=True)
class Valuation:
    """`constructed` has the equations that balls meet by construction, with the values read."""

    values: dict[Member, Entries]
    constructed: dict[Constraint, list[Entries]] = field(default_factory=dict)

    @property
    def is_inexact(self) -> bool:
        return any(type(x) is not fmpq for entries in self.values.values() for x in entries)

    def part(self, members: Iterable[Member], equations: Iterable[Constraint] = ()) -> Valuation:
        """Just these members, so that a change need not copy a point with thousands of them."""
        solved = {e: self.constructed[e] for e in equations if e in self.constructed}
        return Valuation({member: self.values[member] for member in members}, solved)

    def updated(self, values: dict[Member, Entries]) -> Valuation:
        return Valuation(self.values | values, self.constructed)

    def joined(self, other: Valuation) -> Valuation:
        return Valuation(self.values | other.values, self.constructed | other.constructed)

    def solving(self, equations: Iterable[Constraint]) -> Valuation:
        """Records that the numbers for which the balls stand provably meet the equations."""
        solved = {e: [self.values[member] for member in e.reads] for e in equations}
        return Valuation(self.values, self.constructed | solved)

    def solves(self, equation: Constraint) -> bool:
        then = self.constructed.get(equation)
        return then is not None and all(
            self.values[member] is value for member, value in zip(equation.reads, then, strict=True)
        )


class Space:
    """All members of the unknowns. A matrix assumed symmetric has one cell for mirrored entries.

    `groups` has the instances of each assumption.
    """

    def __init__(
        self,
        unknowns: Iterable[Unknown],
        assumptions: Sequence[Assumption],
        indices: Indices,
        budget: Budget,
    ) -> None:
        self.indices, self.budget = indices, budget
        self.symmetric = symmetric_symbols(assumptions)
        self.shapes: dict[Unknown, tuple[int, int]] = {}
        self.families: dict[Unknown, tuple[Member, ...]] = {}
        for unknown in unknowns:
            shape = dimensions(unknown.shape, indices)
            spans = [span(extent, indices) for extent in unknown.family]
            budget.spend(math.prod(shape) * math.prod(max(count(s), 1) for s in spans))
            self.shapes[unknown] = shape
            ends = functions.entry_places(unknown, indices) if type(unknown) is Function else [()]
            places = (place + end for place in product(*spans) for end in ends)
            self.families[unknown] = tuple((unknown, place) for place in places)
        self.members = dict.fromkeys(m for family in self.families.values() for m in family)
        self.groups = [self.instances(assumption) for assumption in assumptions]
        for unknown in self.families:
            if type(unknown) is DeclaredSet:
                self.shapes[unknown] = finite_sets.POINTS * self.shapes[unknown][0], 1
            elif isinstance(unknown, Function):
                self.shapes[unknown] = self._coefficient_count(unknown), 1

    def _coefficient_count(self, function: Function) -> int:
        arity = functions.arity(function, self.indices)
        self.budget.spend(8 * arity)
        conditions = sum(
            math.prod(dimensions(constraint.relation.left.shape, constraint.indices))
            for group in self.groups
            for constraint in group
            if any(unknown is function for unknown, _ in constraint.reads)
        )
        return functions.coefficient_count(arity, conditions)

    def instances(self, assumption: Assumption) -> list[Constraint]:
        relation, found = assumption.relation, []
        for indices in bindings(assumption.binders, self.indices, self.budget):
            if HORIZON in indices and is_later(assumption, indices):
                continue
            sides = (relation.left, relation.right)
            reads = dict.fromkeys(m for s in sides for m in members_read(s, indices, self.budget))
            found.append(
                Constraint(relation, indices, tuple(m for m in reads if m in self.members))
            )
        return found

    def cells(self, members: Iterable[Member]) -> list[Cell]:
        return [
            (member, position)
            for member in members
            for position in range(math.prod(self.shapes[member[0]]))
            if position <= self._mirror(member, position)
        ]

    def degree(self, cell: Cell) -> float:
        """For a function's coefficient, that of its monomial, or infinity for a bump. Else 0."""
        (unknown, _), position = cell
        if not isinstance(unknown, Function):
            return 0
        monomials = functions.monomials(functions.arity(unknown, self.indices))
        return len(monomials[position]) if position < len(monomials) else math.inf

    def layouts(self, block: Block) -> list[list[tuple[int, int]]]:
        """The ways to see the cells as (vector, coordinate): as members, or as rows or columns."""
        unknown = block[0][0]
        rows, columns = self.shapes[unknown]
        if len(block) > 1:
            return [list(product(range(len(block)), range(rows)))] if columns == 1 else []
        if unknown in self.symmetric:
            return []
        entries = list(product(range(rows), range(columns)))
        return [entries, [(j, i) for i, j in entries]]

    def _mirror(self, member: Member, position: int) -> int:
        if member[0] not in self.symmetric:
            return position
        order = self.shapes[member[0]][0]
        row, column = divmod(position, order)
        return column * order + row

    def assign(
        self, point: Valuation, cells: Sequence[Cell], values: Iterable[Scalar]
    ) -> Valuation:
        self.budget.spend(2 * len(cells) + len(point.values) // 8)
        changed: dict[Member, list[Scalar]] = {}
        for (member, position), value in zip(cells, values, strict=True):
            if member not in changed:
                changed[member] = list(point.values[member])
            changed[member][position] = changed[member][self._mirror(member, position)] = value
        return point.updated(dict(changed))

    def judge(self, constraint: Constraint, point: Valuation) -> Outcome:
        return judge(constraint.relation, constraint.indices, point.values, self.budget)

    def violation(self, constraint: Constraint, point: Valuation) -> Outcome | None:
        """None only if the point provably meets the constraint."""
        outcome = self.judge(constraint, point)
        if outcome.truth is Truth.TRUE:
            return None
        return None if outcome.truth is Truth.CLOSE and point.solves(constraint) else outcome

    def gaps(self, constraint: Constraint, point: Valuation) -> list[Scalar]:
        """left − right. Raises `Indeterminate` if that cannot be computed."""
        relation = constraint.relation
        evaluator = evaluator_for(relation, point.values, self.budget)
        try:
            left = evaluator.value(relation.left, constraint.indices)
            right = evaluator.value(relation.right, constraint.indices)
        except Undefined:
            raise Indeterminate from None
        return [subtract(a, b) for a, b in zip(left, right, strict=True)]

    def freed(self, point: Valuation, cells: Sequence[Cell]) -> tuple[Ring, Valuation]:
        """The point with a variable in each of the cells."""
        ring = Ring(len(cells), self.budget)
        return ring, self.assign(point, cells, map(ring.variable, range(len(cells))))

    def polynomials(
        self, constraints: Iterable[Constraint], point: Valuation, cells: Sequence[Cell]
    ) -> list[CellPolynomial]:
        """The gaps as polynomials in the cells, without those that are identically 0."""
        ring, symbolic = self.freed(point, cells)
        gaps = (ring.lift(gap) for c in constraints for gap in self.gaps(c, symbolic))
        return [gap for gap in gaps if gap.terms]


def read(point: Valuation, cells: Iterable[Cell]) -> list[Scalar]:
    return [point.values[member][position] for member, position in cells]
