"""Theorems, and the rules of inference that make them.

A theorem says that `polynomial order 0` wherever the assumptions hold, for every value of its
generic indices. It counts only in the `Theory` that recorded it: one that was constructed, copied
or kept from another attempt is refused by every rule.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.arithmetic import Query, sign
from verifiedml.derivations.core.guarded import GuardedAlgebra, Invariant, require
from verifiedml.derivations.core.lowering import common_factor
from verifiedml.derivations.core.polynomials import (
    ONE,
    Atom,
    Place,
    Polynomial,
    Span,
    lone,
    shifted,
)

# Given how p compares with 0: the orders that follow for p, and the one that follows for −p.
_IMPLIES = {"=": ("=", "≥"), ">": (">", "≥", "≠"), "≥": ("≥",), "≠": ("≠",)}
_NEGATED = {"=": "=", ">": "≠", "≥": None, "≠": "≠"}
_NOT_NEGATIVE = "=", "≥", ">"
_PRODUCTS = "the laws of products"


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


class Theory:
    """All that one attempt has assumed and derived. It takes any claim, so tactics never get it."""

    def __init__(self) -> None:
        self.algebra, self.invariant = Algebra(), Invariant()
        self.facts: list[Theorem] = []
        self.definite: list[Definite] = []
        self.theorems: set[Theorem] = set()
        self.maximisers: dict[Atom, str] = {}
        # Quadratic forms share their two indices, so that the algebra remembers their terms.
        self.form_indices: dict[Span, tuple[str, str]] = {}
        self.kernel = Kernel(GuardedAlgebra(self.algebra, self.invariant), self)

    @cached_property
    def z3_context(self) -> object:
        """One of its own, so that no answer depends on what was proved before."""
        import z3

        return z3.Context()

    def release(self) -> None:
        """Frees that context now. The next is made five times as quickly in the same memory."""
        vars(self).pop("z3_context", None)

    def record(
        self, polynomial: Polynomial, order: str, premises: Sequence[Theorem], *names: str
    ) -> Theorem:
        """A new theorem, which rests on the premises and on the named assumptions or axioms."""
        require(order in _IMPLIES and self.theorems.issuperset(premises))
        uses = frozenset(names).union(*(premise.uses for premise in premises))
        theorem = Theorem(self.invariant.admit(polynomial), order, uses)
        self.theorems.add(theorem)
        return theorem

    def vouches_for(self, theorem: Theorem, polynomial: Polynomial, order: str) -> bool:
        """Whether the theorem was recorded here, and says at least this."""
        is_recorded = theorem in self.theorems
        return is_recorded and theorem.polynomial == polynomial and order in _IMPLIES[theorem.order]


@dataclass(frozen=True)
class Kernel:
    """The rules. Each raises `OutOfReach` if its conditions are not met.

    Every polynomial that a rule is handed passes through `algebra` or `Invariant.check`.
    """

    algebra: GuardedAlgebra
    _theory: Theory

    @property
    def facts(self) -> tuple[Theorem, ...]:
        """The assumptions so far, and the laws of each inverse that has been met."""
        return tuple(self._theory.facts)

    @property
    def definite(self) -> tuple[Definite, ...]:
        return tuple(self._theory.definite)

    def instance(self, theorem: Theorem, values: Mapping[str, Place]) -> Theorem:
        """What holds for every value of an index holds for any one within its range."""
        polynomial = self.algebra.at(theorem.polynomial, values)
        return self._theory.record(polynomial, theorem.order, [theorem])

    def square(self, p: Polynomial) -> Theorem:
        """p² ≥ 0."""
        return self._theory.record(self.algebra.times(p, p), "≥", [], "squares")

    def whole(self, p: Polynomial) -> Theorem:
        """w·(w + 1) ≥ 0 for the whole part w of p, since no whole number is between −1 and 0."""
        w = self._theory.invariant.check(p).whole_part()
        return self._theory.record(self.algebra.times(w, w + ONE), "≥", [], "whole numbers")

    def product(self, first: Theorem, second: Theorem) -> Theorem:
        """If p ≥ 0 and q ≥ 0, then pq ≥ 0. If p > 0 and q > 0, then pq > 0."""
        require(first.order in _NOT_NEGATIVE and second.order in _NOT_NEGATIVE)
        order = ">" if first.order == second.order == ">" else "≥"
        polynomial = self.algebra.times(first.polynomial, second.polynomial)
        return self._theory.record(polynomial, order, [first, second])

    def multiple(self, equation: Theorem, q: Polynomial) -> Theorem:
        """If p = 0, then pq = 0."""
        require(equation.order == "=")
        return self._theory.record(self.algebra.times(equation.polynomial, q), "=", [equation])

    def summed(self, theorem: Theorem, names: Sequence[str]) -> Theorem:
        """If every pᵢ is = 0, ≥ 0 or > 0, then so is Σᵢ pᵢ, since no range is empty."""
        require(theorem.order in _NOT_NEGATIVE)
        polynomial = self.algebra.sum(names, theorem.polynomial)
        return self._theory.record(polynomial, theorem.order, [theorem])

    def multiplied(self, atom: Atom, name: str, bound: Theorem) -> Theorem:
        """Let the atom be Πₖ fₖ. If every fₖ is ≥ 0, > 0 or ≠ 0, then so is the product.

        `bound` says that of f at the index `name`, or else that f² ≤ 1; then the same holds too.
        """
        require(atom.kind == "product")
        theory, algebra = self._theory, self.algebra
        (own,), (factor,) = algebra.opened(atom)
        require(name in theory.algebra.indices.generic and name not in atom.free)
        require(algebra.span(name) == algebra.span(own))
        factor, whole = algebra.at(factor, {own: (name, 0)}), lone(atom)
        if not theory.vouches_for(bound, factor, bound.order):
            require(theory.vouches_for(bound, ONE - algebra.times(factor, factor), "≥"))
            return theory.record(ONE - algebra.times(whole, whole), "≥", [bound], _PRODUCTS)
        return theory.record(whole, bound.order, [bound], _PRODUCTS)

    def tangent(self, a: Polynomial, b: Polynomial, apart: Theorem | None = None) -> Theorem:
        """eᵃ ≥ eᵇ·(1 + a − b), and strictly if `apart` says that a − b ≠ 0."""
        require(apart is None or self._theory.vouches_for(apart, a - b, "≠"))
        gap = self.algebra.exp(a) - self.algebra.times(self.algebra.exp(b), ONE + a - b)
        order, premises = (">", [apart]) if apart else ("≥", [])
        return self._theory.record(gap, order, premises, "tangents of exp")

    def telescope(self, name: str, f: Polynomial, g: Polynomial) -> Theorem:
        """If g(k) is f(k + 1), then Σₖ (g(k) − f(k)) = g(last) − f(first). `name` is k."""
        theory, algebra = self._theory, self.algebra
        # f(k + 1) may be undefined at the last k, so it is only compared, and never admitted.
        next_f = theory.algebra.substitute_unchecked(theory.invariant.check(f), {name: (name, 1)})
        require(next_f == g)
        first, last = algebra.span(name)
        ends = algebra.at(g, {name: last}) - algebra.at(f, {name: first})
        return theory.record(algebra.sum([name], g - f) - ends, "=", [], "telescoping")

    def peel(self, name: str, f: Polynomial) -> Theorem:
        """Σ f(k) = f(last) + the sum over k < last, if there is such a k. `name` is k."""
        algebra, (first, last) = self.algebra, self.algebra.span(name)
        earlier = algebra.new_index((first, shifted(last, -1)))
        parts = algebra.sum([earlier], algebra.at(f, {name: (earlier, 0)}))
        parts += algebra.at(f, {name: last})
        return self._theory.record(algebra.sum([name], f) - parts, "=", [])

    def equal_indices(self, p: Polynomial) -> Theorem:
        """δᵢⱼ·f(j) = δᵢⱼ·f(i), for each term of p that has such a factor."""
        theory = self._theory
        return theory.record(p - theory.algebra.rigidly_settled(theory.invariant.check(p)), "=", [])

    def maximum(self, atom: Atom) -> list[Theorem]:
        """Let m be the maximum of fₖ over the k with wₖ = 1. Then wₖ·(m − fₖ) ≥ 0 for every k.

        If m has no generic index, then also m = fⱼ and wⱼ = 1 for one rigid index j.
        """
        require(atom.kind == "max")
        theory, algebra = self._theory, self.algebra
        (name,), (term, weight) = algebra.opened(atom)
        excess = lone(atom) - term
        laws = [(algebra.times(weight, excess), "≥")]
        if not algebra.generic(atom):
            if atom not in theory.maximisers:
                span = algebra.span(name)
                theory.maximisers[atom] = theory.algebra.indices.new(span, generic=False)
            there = {name: (theory.maximisers[atom], 0)}
            laws += [(algebra.at(excess, there), "="), (algebra.at(weight, there) - ONE, "=")]
        return [theory.record(*law, [], "the laws of max") for law in laws]

    def quadratic(
        self, matrix: Definite, name: str, v: Polynomial, nonzero: Theorem | None = None
    ) -> Theorem:
        """If A ⪰ 0, then vᵀAv ≥ 0; strictly if A ≻ 0 and `nonzero` says that ‖v‖² > 0.

        `v` is the vector's entry at the index `name`.
        """
        theory, algebra, span = self._theory, self.algebra, self.algebra.span(name)
        require(matrix in theory.definite and span == algebra.span(matrix.row))
        if span not in theory.form_indices or not v.free.isdisjoint(theory.form_indices[span]):
            theory.form_indices[span] = algebra.new_index(span), algebra.new_index(span)
        row, column = theory.form_indices[span]
        require(matrix.entry.free.isdisjoint((row, column)))
        if nonzero is not None:
            length = algebra.sum([name], algebra.times(v, v))
            require(matrix.is_strict and theory.vouches_for(nonzero, length, ">"))
        entry = algebra.at(matrix.entry, {matrix.row: (row, 0), matrix.column: (column, 0)})
        sides = (algebra.at(v, {name: (side, 0)}) for side in (row, column))
        form = algebra.sum([row, column], algebra.times(entry, *sides))
        order, premises = (">", [nonzero]) if nonzero else ("≥", [])
        return theory.record(form, order, premises, *matrix.uses)

    def by_signs(self, goal: Polynomial, order: str, premises: Sequence[Theorem]) -> Theorem | None:
        """`goal order 0`, if that follows without a solver in one of three ways, and else None.

        1. The goal's normal form is 0.
        2. It is a sum of products of factors that are not negative.
        3. It is a multiple of one premise, plus such a sum.
        """
        theory, algebra, premises = self._theory, self._theory.algebra, self._recorded(premises)
        settled = algebra.settled(theory.invariant.check(goal))
        has_delta = any(atom.kind == "delta" for atom in settled.atoms)
        plain = algebra.rigidly_settled(settled) if has_delta else settled
        if order in _IMPLIES["="] and not common_factor(algebra, plain)[1].terms:
            return theory.record(goal, order, [], "the normal form")
        used = [
            p for p in premises if p.polynomial.lone_atom in settled.atoms and p.order in ("≥", ">")
        ]
        known = {p.polynomial.atoms[0]: p.order for p in sorted(used, key=lambda p: p.order == ">")}
        found = sign(algebra, settled, known)
        if found and order in _IMPLIES[found]:
            return theory.record(goal, found, used, "signs")
        for premise in premises:
            terms = premise.polynomial.terms
            for shared in (monomial for monomial in terms if monomial and monomial in goal.terms):
                ratio = Fraction(goal.terms[shared]) / terms[shared]
                found = premise.order if ratio > 0 else _NEGATED[premise.order]
                rest = goal - premise.polynomial.scaled(ratio)
                if rest.terms:
                    of_rest = sign(algebra, rest, known) if found in _NOT_NEGATIVE else None
                    found = ">" if of_rest and found == ">" else of_rest
                if found and order in _IMPLIES[found]:
                    return theory.record(goal, found, [premise, *used], "signs")
        return None

    def by_arithmetic(
        self, goal: Polynomial, order: str, premises: Sequence[Theorem]
    ) -> Theorem | Query:
        """`goal order 0`, if z3 derives it from the premises with each atom as a real unknown.

        A generic index has the same value throughout. A failed query is returned as a hint.
        """
        theory, algebra, premises = self._theory, self._theory.algebra, self._recorded(premises)
        statements = [(algebra.settled(p.polynomial), p.order) for p in premises]
        settled = algebra.settled(theory.invariant.check(goal))
        statements += [(goal - settled, "=")] if settled != goal else []
        query = Query(algebra, theory.z3_context, statements, (settled, order))
        return theory.record(goal, order, premises, "real arithmetic") if query.is_valid else query

    def _recorded(self, premises: Sequence[Theorem]) -> tuple[Theorem, ...]:
        premises = tuple(premises)  # An iterator would be empty by the time that it is recorded.
        require(self._theory.theorems.issuperset(premises))
        return premises
