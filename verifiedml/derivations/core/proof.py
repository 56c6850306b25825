"""Turns a step into goals, and accepts only the kernel's theorems for them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Protocol

from verifiedml.derivations import terms as t
from verifiedml.derivations.core.components import FIRST, Components, Scope
from verifiedml.derivations.core.kernel import Definite, Kernel, Theorem
from verifiedml.derivations.core.lowering import Factors, Lowering
from verifiedml.derivations.core.polynomials import ONE, OutOfReach, Place, Polynomial, total
from verifiedml.derivations.steps import Assumption


class Tactics(Protocol):
    """Untrusted search."""

    def prove(
        self, goal: Polynomial, order: str, given: Sequence[Theorem], *, quickly: bool
    ) -> Theorem | None: ...

    def guess_factors(self, whole: Polynomial) -> Factors: ...


class Proof:
    """One attempt at one relation. `facts` and `definite` hold what may be assumed.

    With `rewrite`, an assumed equation with a bare symbol on its left replaces that symbol.
    """

    def __init__(self, tactics: Callable[[Proof], Tactics], *, rewrite: bool) -> None:
        self.kernel = Kernel()
        self.facts: list[Theorem] = []
        self.definite: list[Definite] = []
        self.uses: set[str] = set()
        self._algebra, self._rewrite = self.kernel.algebra, rewrite
        self._tactics, self._components = tactics(self), Components(self._algebra)
        self.lowering = Lowering(self._algebra, self, self._tactics.guess_factors)
        # Matrices by their keys: what makes each invertible, and which are positive definite.
        self._invertible: dict[str, str] = {}
        self._positive: set[str] = set()
        self._inverted: set[str] = set()

    def assume(self, assumptions: Sequence[Assumption]) -> None:
        """Takes in, in turn, those that can be proved defined. Leaving one out is sound."""
        for assumption in assumptions:
            self._note_structure(assumption)
        waiting = list(assumptions)
        for _ in range(2):
            waiting = [each for each in waiting if not self._try_to_assume(each)]

    def establish(self, relation: t.Relation) -> None:
        """Returns only if the relation is proved, and so defined, wherever the assumptions hold."""
        operator = relation.operator
        if operator in ("⪰", "≻", "invertible"):
            row, column, matrix = self._matrix(relation, {})
            if operator == "invertible":
                return self._require_invertible(row, column, matrix)
            self._require(
                matrix - self.kernel.at(matrix, {row: (column, 0), column: (row, 0)}), "="
            )
            return self._require_definite(row, column, matrix, is_strict=operator == "≻")
        for goal, order in self._statements(relation, {}):
            self._require(goal, order)
        return None

    def entry(
        self, term: t.Term, i: Place = FIRST, j: Place = FIRST, scope: Scope | None = None
    ) -> Polynomial:
        return self.lowering(self._components.entry(term, i, j, scope or {}))

    def running_index(self, size: t.Index) -> str:
        return self._algebra.indices.new(self._components.axis(size), generic=True)

    def holds(
        self, polynomial: Polynomial, order: str, *, needed: bool, given: Sequence[Theorem] = ()
    ) -> bool:
        theorem = self._tactics.prove(polynomial, order, given, quickly=not needed)
        if theorem is None or not self.kernel.vouches_for(theorem, polynomial, order):
            return False
        self.uses |= theorem.uses
        return True

    def admit_inverse(
        self, row: str, column: str, matrix: Polynomial, entry: Callable[..., Polynomial]
    ) -> None:
        algebra = self._algebra
        self._require_invertible(row, column, matrix)
        key = self._key(row, column, matrix)
        if key not in self._inverted:
            self._inverted.add(key)
            i, j, k = ((algebra.indices.like(row), 0) for _ in range(3))
            left = algebra.times(self.kernel.at(matrix, {row: i, column: k}), entry(k, j))
            right = algebra.times(entry(i, k), self.kernel.at(matrix, {row: k, column: j}))
            for side in (left, right):
                law = algebra.sum([k[0]], side) - algebra.delta(i, j)
                self.facts.append(self.kernel.assume_unchecked(law, "=", "the laws of inverses"))
            if key in self._positive:  # with v = Au, vᵀA⁻¹v = uᵀAu
                self._add_definite(
                    Definite(entry(i, j), i[0], j[0], True, frozenset(["the laws of inverses"]))
                )

    def _add_definite(self, matrix: Definite) -> None:
        self.definite.append(matrix)
        self.kernel.assume_definite_unchecked(matrix)

    def _require(self, goal: Polynomial, order: str, given: Sequence[Theorem] = ()) -> None:
        if not self.holds(goal, order, needed=True, given=given):
            raise OutOfReach("no proof was found")

    def _require_invertible(self, row: str, column: str, matrix: Polynomial) -> None:
        key = self._key(row, column, matrix)
        if key not in self._invertible:
            self._require_definite(row, column, matrix, is_strict=True)
            self._invertible[key] = "definiteness"
            self._positive.add(key)
        self.uses.add(self._invertible[key])

    def _key(self, row: str, column: str, matrix: Polynomial) -> str:
        """The same for a matrix and its transpose, whatever their indices are called."""
        orders = [row, column], [column, row]
        return min(self._algebra.bind_unchecked("inverse", order, [matrix]).key for order in orders)

    def _require_definite(
        self, row: str, column: str, matrix: Polynomial, *, is_strict: bool
    ) -> None:
        """vᵀAv is positive for a new vector v. Some v ≠ 0 exists, so assuming that is harmless."""
        algebra, label = self._algebra, (f"probe{self._algebra.work}",)
        left, right = (algebra.variable(label, [(name, 0)]) for name in (row, column))
        length = self.kernel.assume_unchecked(
            algebra.sum([row], algebra.times(left, left)), ">", "squares"
        )
        form = algebra.sum([row, column], algebra.times(left, matrix, right))
        self._require(form, ">" if is_strict else "≥", [length])

    def _matrix(self, relation: t.Relation, scope: Scope) -> tuple[str, str, Polynomial]:
        row, column = (self.running_index(size) for size in relation.left.shape)
        i, j = [(row, 0), (column, 0)] if relation.left.shape != t.SCALAR else [FIRST, FIRST]
        left, right = (self.entry(side, i, j, scope) for side in (relation.left, relation.right))
        return row, column, left - right

    def _statements(self, relation: t.Relation, scope: Scope) -> Iterator[tuple[Polynomial, str]]:
        """Statements that together say what the relation says."""
        axes = [
            self._components.values(self._components.axis(size)) for size in relation.left.shape
        ]
        gaps = [
            (
                self.entry(relation.left, i, j, scope) - self.entry(relation.right, i, j, scope),
                (i, j),
            )
            for i, j in product(*axes)
        ]
        if relation.operator == "≠" and relation.left.shape != t.SCALAR:
            algebra = self._algebra
            yield (
                total(
                    [algebra.sum([n for n, _ in at if n], algebra.times(g, g)) for g, at in gaps]
                ),
                ">",
            )
            return
        sign, order = {"<": (-1, ">"), "≤": (-1, "≥")}.get(
            relation.operator, (1, relation.operator)
        )
        yield from ((gap.scaled(sign), order) for gap, _ in gaps)

    def _note_structure(self, assumption: Assumption) -> None:
        """Least sizes and symmetric symbols, which the normal form must know from the start."""
        relation = assumption.relation
        match relation.left, relation.operator, relation.right:
            case t.IndexValue(index=index), "≥" | ">" as order, t.Number(value=value):
                name, offset = (
                    self._components.place(index, {}) if not assumption.binders else ("", 0)
                )
                least = self._algebra.indices.least_size
                if name in least and value.denominator == 1:
                    least[name] = max(least[name], int(value) + (order == ">") - offset)
                    self.uses.add(assumption.text)
            case t.Variable(symbol=symbol, indices=()), operator, right if not assumption.binders:
                is_own_transpose = operator == "=" and right == t.Unary(
                    right.shape, "transpose", relation.left
                )
                is_definite = operator in ("⪰", "≻") and isinstance(right, t.Number)
                if is_own_transpose or is_definite:
                    self._algebra.symmetric.add((self.lowering.label(symbol),))
                    self.uses.add(assumption.text)

    def _defined_symbol(self, assumption: Assumption) -> t.Symbol | None:
        left, is_plain = assumption.relation.left, not any(b.conditions for b in assumption.binders)
        is_equation = assumption.relation.operator == "=" and isinstance(left, t.Variable)
        return left.symbol if self._rewrite and is_equation and is_plain else None  # type: ignore[attr-defined]

    def _try_to_assume(self, assumption: Assumption) -> bool:
        try:
            for scope, weight in self._scopes(assumption.binders, {}, ONE):
                self._assume_at(assumption, scope, weight)
        except OutOfReach:
            return False
        return True

    def _scopes(
        self, binders: Sequence[t.Binder], scope: Scope, weight: Polynomial
    ) -> Iterator[tuple[Scope, Polynomial]]:
        """Values of the binders, each with a weight that is 1 where their conditions hold."""
        if not binders:
            yield scope, weight
            return
        variable = binders[0].variable
        assert variable.range is not None
        for value in self._components.values(self._components.span(variable.range, scope)):
            inner = {**scope, variable: value}
            allowed = self._algebra.times(
                weight, self.lowering(self._components.weight(binders[0], inner))
            )
            yield from self._scopes(binders[1:], inner, allowed)

    def _assume_at(self, assumption: Assumption, scope: Scope, weight: Polynomial) -> None:
        relation, algebra, name = assumption.relation, self._algebra, assumption.text
        if relation.operator in ("⪰", "≻", "invertible"):
            row, column, matrix = self._matrix(relation, scope)
            if weight != ONE:
                return
            if relation.operator != "⪰":
                self._invertible[self._key(row, column, matrix)] = name
            if relation.operator == "≻":
                self._positive.add(self._key(row, column, matrix))
            if relation.operator != "invertible":
                self._add_definite(
                    Definite(matrix, row, column, relation.operator == "≻", frozenset([name]))
                )
                turned = self.kernel.at(matrix, {row: (column, 0), column: (row, 0)})
                self.facts.append(self.kernel.assume_unchecked(matrix - turned, "=", name))
            return
        for polynomial, order in list(self._statements(relation, scope)):
            # Where the weight is 0 nothing is assumed, so the statement is made trivially true.
            filler = ONE - weight if order in (">", "≠") else ONE - ONE
            self.facts.append(
                self.kernel.assume_unchecked(
                    algebra.times(weight, polynomial) + filler, order, name
                )
            )
            if symbol := self._defined_symbol(assumption):
                self._define(self.lowering.label(symbol), polynomial, name)

    def _define(self, label: str, equation: Polynomial, name: str) -> None:
        """Uses `symbol − value = 0` as a rule, if the symbol's indices fix those of the value."""
        for atom in sorted(equation.atoms, key=lambda atom: atom.indices, reverse=True):
            value = Polynomial({((atom, 1),): 1}) - equation
            is_fixed = value.free & self._algebra.indices.generic <= atom.free
            if (
                atom.kind == "var"
                and atom.label == (label,)
                and is_fixed
                and atom not in value.all_atoms()
            ):
                self.lowering.definitions.setdefault(label, []).append((atom.indices, value))
                self.uses.add(name)
                return
