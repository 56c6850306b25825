"""The rules of inference. Nothing else makes a `Theorem`.

A theorem says that `polynomial order 0` wherever the assumptions hold, for every value of its
generic indices.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.arithmetic import Query, sign
from verifiedml.derivations.core.lowering import common_factor
from verifiedml.derivations.core.polynomials import (
    ONE,
    Atom,
    OutOfReach,
    Place,
    Polynomial,
    shifted,
)

# The orders that each order implies.
IMPLIES = {"=": ("=", "≥"), ">": (">", "≥", "≠"), "≥": ("≥",), "≠": ("≠",)}


@dataclass(frozen=True, eq=False)
class Theorem:
    """`uses` names the assumptions and axioms that its proof was given."""

    polynomial: Polynomial
    order: str
    uses: frozenset[str]


@dataclass(frozen=True, eq=False)
class Definite:
    """An assumption that `entry`, at (`row`, `column`), is a positive (semi)definite matrix."""

    entry: Polynomial
    row: str
    column: str
    is_strict: bool
    uses: frozenset[str]


class Kernel:
    def __init__(self) -> None:
        self.algebra = Algebra()
        self._made: set[Theorem | Definite] = set()
        self._maximisers: dict[Atom, str] = {}

    @cached_property
    def _z3(self) -> object:
        """A context of its own, so that no answer depends on what was proved before."""
        import z3

        return z3.Context()

    def vouches_for(self, theorem: Theorem | None, polynomial: Polynomial, order: str) -> bool:
        """Whether this kernel made the theorem, and it says at least this."""
        return (
            theorem is not None
            and theorem in self._made
            and theorem.polynomial == polynomial
            and order in IMPLIES[theorem.order]
        )

    def assume_unchecked(self, polynomial: Polynomial, order: str, name: str) -> Theorem:
        return self._theorem(polynomial, order, [], name)

    def assume_definite_unchecked(self, matrix: Definite) -> None:
        self._made.add(matrix)

    def instance(self, theorem: Theorem, values: Mapping[str, Place]) -> Theorem:
        return self._theorem(self.at(theorem.polynomial, values), theorem.order, [theorem])

    def at(self, polynomial: Polynomial, values: Mapping[str, Place]) -> Polynomial:
        """The polynomial with generic indices set to values within their ranges."""
        _require(self.algebra.indices.may_set(values))
        return self.algebra.substitute_unchecked(polynomial, values)

    def square(self, polynomial: Polynomial) -> Theorem:
        return self._theorem(self.algebra.times(polynomial, polynomial), "≥", [], "squares")

    def product(self, first: Theorem, second: Theorem) -> Theorem:
        _require("≠" not in (first.order, second.order))
        order = ">" if first.order == second.order == ">" else "≥"
        return self._theorem(
            self.algebra.times(first.polynomial, second.polynomial), order, [first, second]
        )

    def multiple(self, equation: Theorem, factor: Polynomial) -> Theorem:
        _require(equation.order == "=")
        return self._theorem(self.algebra.times(equation.polynomial, factor), "=", [equation])

    def summed(self, theorem: Theorem, names: Sequence[str]) -> Theorem:
        _require(theorem.order != "≠")
        return self._theorem(self.algebra.sum(names, theorem.polynomial), theorem.order, [theorem])

    def tangent(self, a: Polynomial, b: Polynomial, apart: Theorem | None = None) -> Theorem:
        """eᵃ ≥ eᵇ·(1 + a − b), and strictly if a ≠ b. It bounds logarithms in a and b too."""
        _require(apart is None or self.vouches_for(apart, a - b, "≠"))
        gap = self.algebra.exp(a) - self.algebra.times(self.algebra.exp(b), ONE + a - b)
        return self._theorem(
            gap, ">" if apart else "≥", [apart] if apart else [], "tangents of exp"
        )

    def telescope(self, name: str, term: Polynomial, following: Polynomial) -> Theorem:
        """Σ (f(k + 1) − f(k)) = f(last + 1) − f(first)."""
        _require(self.algebra.substitute_unchecked(term, {name: (name, 1)}) == following)
        first, last = self.algebra.indices.spans[name]
        ends = self.at(following, {name: last}) - self.at(term, {name: first})
        return self._theorem(
            self.algebra.sum([name], following - term) - ends, "=", [], "telescoping"
        )

    def peel(self, name: str, term: Polynomial) -> Theorem:
        """A sum is its last term plus the sum of the others."""
        first, last = self.algebra.indices.spans[name]
        fewer = self.algebra.indices.new((first, shifted(last, -1)), generic=True)
        parts = self.algebra.sum([fewer], self.at(term, {name: (fewer, 0)})) + self.at(
            term, {name: last}
        )
        return self._theorem(self.algebra.sum([name], term) - parts, "=", [])

    def maximum(self, atom: Atom) -> list[Theorem]:
        """A maximum is at least each of its terms. One without generic indices is one of them."""
        _require(atom.kind == "max")
        (name,), (term, weight) = self.algebra.opened(atom)
        excess, indices = Polynomial({((atom, 1),): 1}) - term, self.algebra.indices
        laws = [(self.algebra.times(weight, excess), "≥")]
        if atom.free.isdisjoint(indices.generic):
            if atom not in self._maximisers:
                self._maximisers[atom] = indices.new(indices.spans[name], generic=False)
            there = {name: (self._maximisers[atom], 0)}
            laws += [(self.at(excess, there), "="), (self.at(weight, there) - ONE, "=")]
        return [self._theorem(*law, [], "the laws of max") for law in laws]

    def quadratic(
        self, matrix: Definite, name: str, vector: Polynomial, nonzero: Theorem | None = None
    ) -> Theorem:
        """vᵀAv ≥ 0, and strictly if A ≻ 0 and ‖v‖² > 0. The entry of v at `name` is `vector`."""
        algebra, (row, column) = self.algebra, (self.algebra.indices.like(name) for _ in range(2))
        _require(
            matrix in self._made
            and algebra.indices.spans[name] == algebra.indices.spans[matrix.row]
        )
        if nonzero is not None:
            length = algebra.sum([name], algebra.times(vector, vector))
            _require(matrix.is_strict and self.vouches_for(nonzero, length, ">"))
        entry = self.at(matrix.entry, {matrix.row: (row, 0), matrix.column: (column, 0)})
        sides = (self.at(vector, {name: (side, 0)}) for side in (row, column))
        form = algebra.sum([row, column], algebra.times(entry, *sides))
        return self._theorem(
            form, ">" if nonzero else "≥", [nonzero] if nonzero else [], *matrix.uses
        )

    def by_signs(self, goal: Polynomial, order: str, premises: Sequence[Theorem]) -> Theorem | None:
        """By the normal form, and by the signs of factors. This needs no solver."""
        settled = self.algebra.settled(goal)
        if order in ("=", "≥") and not common_factor(self.algebra, settled)[1].terms:
            return self._theorem(goal, order, [], "the normal form")
        used = [
            p for p in premises if p.polynomial.lone_atom in settled.atoms and p.order in ("≥", ">")
        ]
        known = {p.polynomial.atoms[0]: p.order for p in sorted(used, key=lambda p: p.order == ">")}
        found = sign(self.algebra, settled, known)
        if found and order in IMPLIES[found]:
            return self._theorem(goal, found, used, "signs")
        # Or the goal is a multiple of one premise, plus terms that are not negative.
        for premise in premises:
            terms = premise.polynomial.terms
            for shared in (monomial for monomial in terms if monomial and monomial in goal.terms):
                ratio = Fraction(goal.terms[shared]) / terms[shared]
                rest = goal - premise.polynomial.scaled(ratio)
                if not rest.terms:
                    found = premise.order if ratio > 0 or premise.order == "=" else None
                    found = found or ("≠" if premise.order != "≥" else None)
                elif premise.order == "=" or (ratio > 0 and premise.order != "≠"):
                    found = sign(self.algebra, rest, known)
                    found = ">" if found and premise.order == ">" else found
                else:
                    continue
                if found and order in IMPLIES[found]:
                    return self._theorem(goal, found, [premise, *used], "signs")
        return None

    def by_arithmetic(
        self, goal: Polynomial, order: str, premises: Sequence[Theorem]
    ) -> Theorem | Query:
        """By z3, for one value of each generic index. A failed query is returned as a hint."""
        statements = [(self.algebra.settled(p.polynomial), p.order) for p in premises]
        query = Query(self.algebra, self._z3, statements, (self.algebra.settled(goal), order))
        return self._theorem(goal, order, premises, "real arithmetic") if query.is_valid else query

    def _theorem(
        self, polynomial: Polynomial, order: str, premises: Sequence[Theorem], *names: str
    ) -> Theorem:
        _require(all(premise in self._made for premise in premises))
        theorem = Theorem(polynomial, order, frozenset(names).union(*(p.uses for p in premises)))
        self._made.add(theorem)
        return theorem


def _require(condition: bool) -> None:
    if not condition:
        raise OutOfReach("a rule was applied outside its conditions")
