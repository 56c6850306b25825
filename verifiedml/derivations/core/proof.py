"""Turns a step into goals, and accepts only the kernel's theorems for them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, product
from typing import Protocol

from verifiedml.derivations import terms as t
from verifiedml.derivations.core import matrices
from verifiedml.derivations.core.components import Components, Scope
from verifiedml.derivations.core.expressions import Mean, ScalarIntegral
from verifiedml.derivations.core.induction import index_bounds
from verifiedml.derivations.core.integration import Combination, Slope
from verifiedml.derivations.core.kernel import Definite, Kernel, Theorem, Theory
from verifiedml.derivations.core.lowering import Factors, Lowering
from verifiedml.derivations.core.matrices import Array
from verifiedml.derivations.core.matrix_rules import DETERMINANTS, INVERSES, MatrixRules
from verifiedml.derivations.core.polynomials import (
    FIRST,
    ONE,
    Atom,
    OutOfReach,
    Place,
    Polynomial,
    lone,
    total,
)
from verifiedml.derivations.core.probability import Probability
from verifiedml.derivations.core.series_rules import SeriesRules
from verifiedml.derivations.core.universals import UniversalLaw, UniversalRules, as_law
from verifiedml.derivations.steps import Assumption

_MATRIX_OPERATORS = "⪰", "≻", "invertible"
# `left operator right` says that `sign · (left − right) order 0`.
_SIGN_AND_ORDER = {
    "=": (1, "="),
    "≠": (1, "≠"),
    "≥": (1, "≥"),
    ">": (1, ">"),
    "≤": (-1, "≥"),
    "<": (-1, ">"),
}
# For each order, a value that meets it.
_TRIVIALLY_TRUE = {"=": 0, "≥": 0, ">": 1, "≠": 1}


@dataclass(frozen=True)
class Toolkit:
    """All that tactics are given. The functions raise unless their result is proved defined."""

    kernel: Kernel
    reciprocal: Callable[[Polynomial], Polynomial]
    log: Callable[[Polynomial], Polynomial]
    vector: Callable[[t.Term], tuple[str, Polynomial]]
    series: SeriesRules
    universals: UniversalRules
    mean: Callable[[Polynomial, str, Atom | None], Polynomial]
    expectation: Callable[[Theorem, str, Atom | None], Theorem]
    matrices: MatrixRules
    inverse: Callable[[Array], Array]
    # With True, it asks for A ≻ 0, and with False for A ⪰ 0. Symmetry is no part of either.
    definite: Callable[[Array, bool], Definite]


class Tactics(Protocol):
    """Untrusted search."""

    def prove(
        self, goal: Polynomial, order: str, given: Sequence[Theorem], *, quickly: bool
    ) -> Theorem | None: ...

    def guess_factors(self, whole: Polynomial) -> Factors: ...

    def simplify_determinant(self, value: Polynomial) -> Theorem | None:
        """A theorem that `value` − something simpler = 0."""

    def antiderivative(
        self, integral: ScalarIntegral, body: Polynomial, x: Atom, slope: Slope
    ) -> Combination: ...


class Proof:
    """One attempt at one relation.

    With `rewrite`, an assumed equation with a bare symbol on its left replaces that symbol, and
    expectations are simplified by independence and named laws.
    """

    def __init__(
        self,
        relation: t.Relation,
        tactics: Callable[[Toolkit, t.Relation], Tactics],
        *,
        rewrite: bool,
    ) -> None:
        self.theory = Theory()
        self.uses: set[str] = set()
        self._relation, self._rewrite = relation, rewrite
        self._algebra, self._components = self.theory.algebra, Components(self.theory.algebra)
        self.lowering = Lowering(self._algebra, self, self._guess_factors)
        # Matrices by their keys: what makes each invertible, and which are positive definite.
        self._invertible: dict[str, str] = {}
        self._positive: set[str] = set()
        self._semidefinite: set[str] = set()
        self._inverted: set[str] = set()
        self._probes = count()
        self._laws: list[UniversalLaw] = []
        admit, check = self.theory.invariant.admit, self.theory.invariant.check
        self._matrices = MatrixRules(self.theory)
        self._probability = Probability(
            self.theory, self._components, self.lowering, self, simplifies=rewrite
        )
        toolkit = Toolkit(
            self.theory.kernel,
            reciprocal=lambda base: admit(self.lowering.power(check(base), -1)),
            log=lambda argument: admit(self.lowering.apply("log", check(argument))),
            vector=self._vector,
            series=SeriesRules(self.theory, self.lowering),
            universals=UniversalRules(
                self.theory,
                self._components,
                self.lowering,
                self._laws,
                self._statements,
                self._assume_at,
            ),
            mean=self._probability.mean_of,
            expectation=self._probability.monotone,
            matrices=self._matrices,
            inverse=self._inverse,
            definite=self._definite,
        )
        self._tactics = tactics(toolkit, relation)

    def assume(self, assumptions: Sequence[Assumption], cuts: Sequence[t.Index] = ()) -> None:
        """Assumes those that can be proved defined, in two passes. Leaving one out is sound.

        Sums are split after the `cuts`, whose variables must be free in the step.
        """
        for assumption in assumptions:
            self._note_structure(assumption)
        if self._algebra.indices.are_contradictory:
            return
        self._components.cuts = [self._components.place(cut, {}) for cut in cuts]
        waiting = list(assumptions)
        for _ in range(2):
            waiting = [each for each in waiting if not self._try_to_assume(each)]

    def establish(self) -> None:
        """Returns only if the relation is proved, and so defined, wherever the assumptions hold."""
        relation = self._relation
        if self._algebra.indices.are_contradictory:
            return
        if relation.operator not in _MATRIX_OPERATORS:
            for goal, order in self._statements(relation, {}):
                self._require(goal, order)
        elif relation.operator == "invertible":
            self._require_invertible(*self._matrix(relation, {}))
        else:
            row, column, matrix = self._matrix(relation, {})
            self._require(self._asymmetry(row, column, matrix), "=")
            self._require_definite(row, column, matrix, is_strict=relation.operator == "≻")

    @property
    def doubtful_range(self) -> t.Range | None:
        """One that may be empty, and so may have stood in the way of the proof."""
        return self._components.doubtful_range()

    def entry(
        self, term: t.Term, i: Place = FIRST, j: Place = FIRST, scope: Scope | None = None
    ) -> Polynomial:
        expression, laws = (
            self._components.entry(term, i, j, scope or {}),
            self._components.blocks.laws,
        )
        while laws:
            self._try_to_assume(laws.pop())
        return self.lowering(expression)

    def holds(
        self, polynomial: Polynomial, order: str, *, needed: bool, given: Sequence[Theorem] = ()
    ) -> bool:
        """Whether the tactics prove `polynomial order 0`. They try harder if it is `needed`."""
        goal = self.theory.invariant.admit(polynomial)
        theorem = self._tactics.prove(goal, order, given, quickly=not needed)
        if theorem is None or not self.theory.vouches_for(theorem, goal, order):
            return False
        self.uses |= theorem.uses
        return True

    def admit_inverse(
        self, row: str, column: str, matrix: Polynomial, entry: Callable[..., Polynomial]
    ) -> None:
        """If A is proved invertible, then AA⁻¹ = A⁻¹A = I. If A ≻ 0, then also A⁻¹ ≻ 0."""
        algebra, name = self._algebra, INVERSES
        self._require_invertible(row, column, matrix)
        key = self._key(row, column, matrix)
        if key not in self._inverted:
            self._inverted.add(key)
            i, j, k = ((algebra.indices.like(row), 0) for _ in range(3))
            if matrices.has_explicit_inverse(algebra, row):
                self.add_fact(self._determinant(Array(matrix, row, column)), "≠", DETERMINANTS)
            else:
                left = algebra.times(self._at(matrix, {row: i, column: k}), entry(k, j))
                right = algebra.times(entry(i, k), self._at(matrix, {row: k, column: j}))
                for side in (left, right):
                    self.add_fact(algebra.sum([k[0]], side) - algebra.delta(i, j), "=", name)
            if key in self._positive:  # with v = Au, vᵀA⁻¹v = uᵀAu
                self._add_definite(i[0], j[0], entry(i, j), name, is_strict=True)

    def mean(self, node: Mean) -> Polynomial:
        return self._probability.mean(node)

    def matrix_function(self, kind: str, matrix: Array, places: tuple[Place, ...]) -> Polynomial:
        """An eigenvalue needs a symmetric matrix, and a root one that is semidefinite too."""
        if kind == "determinant":
            return self._determinant(matrix)
        if kind == "rank" and not matrix.entry.terms:
            return matrix.entry
        if kind in ("eigenvalue", "root"):
            asymmetry = self._asymmetry(matrix.row, matrix.column, matrix.entry)
            self.lowering.require(asymmetry, "=", "a matrix is symmetric")
        key = self._key(matrix.row, matrix.column, matrix.entry)
        if kind == "root" and key not in self._semidefinite:
            self._require_definite(matrix.row, matrix.column, matrix.entry, is_strict=False)
            self._semidefinite.add(key)
        return matrices.atom_of(self._algebra, kind, matrix, places)

    def _determinant(self, matrix: Array) -> Polynomial:
        """In the simplest form that the tactics prove. It is positive if A ≻ 0."""
        value = self.theory.invariant.admit(matrices.determinant(self._algebra, matrix))
        theorem = self._tactics.simplify_determinant(value)
        if theorem and self.theory.vouches_for(theorem, theorem.polynomial, "="):
            self.uses |= theorem.uses
            value -= theorem.polynomial
        key = self._key(matrix.row, matrix.column, matrix.entry)
        if key in self._positive and all(value != fact.polynomial for fact in self.theory.facts):
            reasons = self._invertible[key], DETERMINANTS
            self.theory.facts.append(self.theory.record(value, ">", [], *reasons))
        return value

    def _inverse(self, matrix: Array) -> Array:
        a, places = self._matrices.square(matrix), self._matrices.copy(matrix)
        entry = self.lowering.inverse(a.row, a.column, a.entry, (places.row, 0), (places.column, 0))
        return Array(self.theory.invariant.admit(entry), places.row, places.column)

    def _definite(self, matrix: Array, is_strict: bool) -> Definite:
        a = self._matrices.square(matrix)
        self._require_definite(a.row, a.column, a.entry, is_strict=is_strict)
        self._add_definite(a.row, a.column, a.entry, "definiteness", is_strict=is_strict)
        if is_strict:
            key = self._key(a.row, a.column, a.entry)
            self._invertible.setdefault(key, "definiteness")
            self._positive.add(key)
        return self.theory.definite[-1]

    def antiderivative(
        self, integral: ScalarIntegral, body: Polynomial, x: Atom, slope: Slope
    ) -> Combination:
        """Each constant is checked to be defined. `Integration` checks the derivative."""
        admit, check = self.theory.invariant.admit, self.theory.invariant.check
        guess = self._tactics.antiderivative(integral, admit(body), x, lambda f: admit(slope(f)))
        return [(check(factor), function) for factor, function in guess]

    def _guess_factors(self, whole: Polynomial) -> Factors:
        """Each base is checked to be defined. `Lowering` checks their product."""
        guess = self._tactics.guess_factors(self.theory.invariant.admit(whole))
        return [(self.theory.invariant.check(factor), exponent) for factor, exponent in guess]

    def _vector(self, term: t.Term) -> tuple[str, Polynomial]:
        """A new generic index, and the entry there of a vector or a summand of the relation.

        No other term is lowered for a tactic, since a free index such as k ∈ 2..n assumes n ≥ 2.
        """
        binders = _operands(self._relation)
        if id(term) not in binders:
            raise OutOfReach("the term is not a part of the step")
        index = binders[id(term)]
        name = self._running_index(index.range.high if index and index.range else term.shape[0])
        entry = self.entry(term, scope={index: (name, 0)}) if index else self.entry(term, (name, 0))
        return name, self.theory.invariant.admit(entry)

    def _running_index(self, size: t.Index) -> str:
        return self._algebra.indices.new(self._components.axis(size).span, generic=True)

    def _at(self, polynomial: Polynomial, values: dict[str, Place]) -> Polynomial:
        return self.theory.kernel.algebra.at(self.theory.invariant.admit(polynomial), values)

    def _asymmetry(self, row: str, column: str, matrix: Polynomial) -> Polynomial:
        """A − Aᵀ."""
        return matrix - self._at(matrix, {row: (column, 0), column: (row, 0)})

    def add_fact(self, polynomial: Polynomial, order: str, name: str) -> None:
        self.theory.facts.append(self.theory.record(polynomial, order, [], name))

    def _add_definite(
        self, row: str, column: str, matrix: Polynomial, name: str, *, is_strict: bool
    ) -> None:
        entry = self.theory.invariant.admit(matrix)
        self.theory.definite.append(Definite(entry, row, column, is_strict, frozenset([name])))

    def _require(self, goal: Polynomial, order: str, given: Sequence[Theorem] = ()) -> None:
        if not self.holds(goal, order, needed=True, given=given):
            raise OutOfReach("no proof was found")

    def _require_invertible(self, row: str, column: str, matrix: Polynomial) -> None:
        """A is invertible if A ≻ 0, or if det A ≠ 0."""
        key = self._key(row, column, matrix)
        if key not in self._invertible:
            a = Array(matrix, row, column)
            is_symmetric = not self._asymmetry(row, column, matrix).terms
            is_positive = is_symmetric and self._is_definite(a, is_strict=True, needed=False)
            if not is_positive and self.holds(self._determinant(a), "≠", needed=True):
                self._invertible[key] = DETERMINANTS
            elif is_positive or self._is_definite(a, is_strict=True, needed=True):
                self._invertible[key] = "definiteness"
                self._positive.add(key)
            else:
                raise OutOfReach("it was not proved that a matrix is invertible")
        self.uses.add(self._invertible[key])

    def _key(self, row: str, column: str, matrix: Polynomial) -> str:
        """The same for a matrix and its transpose, whatever their indices are called."""
        orders = [row, column], [column, row]
        return min(self._algebra.bind_unchecked("inverse", order, [matrix]).key for order in orders)

    def _require_definite(
        self, row: str, column: str, matrix: Polynomial, *, is_strict: bool
    ) -> None:
        if not self._is_definite(Array(matrix, row, column), is_strict=is_strict, needed=True):
            raise OutOfReach("it was not proved that a matrix is definite")

    def _is_definite(self, a: Array, *, is_strict: bool, needed: bool) -> bool:
        """A ≻ 0 if vᵀAv > 0 for a new symbol v, and A ⪰ 0 if vᵀAv ≥ 0, given only ‖v‖² > 0.

        Such a v exists and occurs in no step, so the hypothesis may stay in force afterwards.
        """
        algebra, label = self._algebra, (f"probe{next(self._probes)}",)
        left, right = (algebra.variable(label, [(name, 0)]) for name in (a.row, a.column))
        length = algebra.sum([a.row], algebra.times(left, left))
        nonzero = self.theory.record(length, ">", [], "squares")
        form = algebra.sum([a.row, a.column], algebra.times(left, a.entry, right))
        return self.holds(form, ">" if is_strict else "≥", needed=needed, given=[nonzero])

    def _matrix(self, relation: t.Relation, scope: Scope) -> tuple[str, str, Polynomial]:
        row, column = (self._running_index(size) for size in relation.left.shape)
        i, j = [(row, 0), (column, 0)] if relation.left.shape != t.SCALAR else [FIRST, FIRST]
        left, right = (self.entry(side, i, j, scope) for side in (relation.left, relation.right))
        return row, column, left - right

    def _statements(self, relation: t.Relation, scope: Scope) -> list[tuple[Polynomial, str]]:
        """Statements that together say what the relation says."""
        algebra = self._algebra
        axes = [self._components.axis(size).values() for size in relation.left.shape]
        gaps = {
            (i, j): self.entry(relation.left, i, j, scope) - self.entry(relation.right, i, j, scope)
            for i, j in product(*axes)
        }
        if relation.operator == "≠" and relation.left.shape != t.SCALAR:
            squares = [
                algebra.sum([name for name, _ in places if name], algebra.times(gap, gap))
                for places, gap in gaps.items()
            ]
            return [(total(squares), ">")]
        sign, order = _SIGN_AND_ORDER[relation.operator]
        return [(gap.scaled(sign), order) for gap in gaps.values()]

    def _note_structure(self, assumption: Assumption) -> None:
        """Bounds on indices and symmetric symbols, which the normal form must know first."""
        relation = assumption.relation
        if assumption.binders and not _covers_family(assumption):
            return
        for ends in () if assumption.binders else index_bounds(relation):
            self._algebra.indices.assume(*(self._components.place(end, {}) for end in ends))
            self.uses.add(assumption.text)
        match relation.left, relation.operator, relation.right:
            case t.Variable(symbol=symbol), operator, right if _covers_family(assumption):
                transpose = t.Unary(right.shape, "transpose", relation.left)
                is_definite = operator in ("⪰", "≻") and self._is_plainly_symmetric(right)
                if is_definite or (operator == "=" and right == transpose):
                    self._algebra.symmetric.add((self.lowering.label(symbol),))
                    self.uses.add(assumption.text)

    def _is_plainly_symmetric(self, square: t.Term) -> bool:
        match square:
            case t.Variable(symbol=symbol):
                return (self.lowering.label(symbol),) in self._algebra.symmetric
            case t.Binary(operator="*") if square.left.shape == t.SCALAR:
                return self._is_plainly_symmetric(square.right)
        return isinstance(square, t.Number | t.Identity)

    def _try_to_assume(self, assumption: Assumption) -> bool:
        try:
            for scope, weight in self._scopes(assumption.binders, {}, ONE):
                if law := as_law(assumption, scope, weight):
                    self._laws.append(law)
                else:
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
        binder, *others = binders
        for value in self._components.axis_of(binder, scope).values():
            inner = {**scope, binder.variable: value}
            own = self.lowering(self._components.weight(binder, inner))
            yield from self._scopes(others, inner, self._algebra.times(weight, own))

    def _assume_at(self, assumption: Assumption, scope: Scope, weight: Polynomial) -> None:
        relation, name = assumption.relation, assumption.text
        if isinstance(relation.left, t.LawStatement):
            if weight == ONE and relation == t.asserted(relation.left):
                self._probability.assume(relation.left, scope, name)
            return
        if relation.operator in _MATRIX_OPERATORS:
            row, column, matrix = self._matrix(relation, scope)
            if weight != ONE:
                return
            if relation.operator in ("≻", "invertible"):
                self._invertible[self._key(row, column, matrix)] = name
            if relation.operator == "invertible":
                self.add_fact(self._determinant(Array(matrix, row, column)), "≠", name)
            if relation.operator == "≻":
                self._positive.add(self._key(row, column, matrix))
            if relation.operator in ("≻", "⪰"):
                self._add_definite(row, column, matrix, name, is_strict=relation.operator == "≻")
                self.add_fact(self._asymmetry(row, column, matrix), "=", name)
            return
        is_conditional = any(binder.conditions for binder in assumption.binders)
        is_rule = self._rewrite and relation.operator == "=" and not is_conditional
        for polynomial, order in self._statements(relation, scope):
            # Where the weight is 0 nothing is assumed.
            elsewhere = (ONE - weight).scaled(_TRIVIALLY_TRUE[order])
            self.add_fact(self._algebra.times(weight, polynomial) + elsewhere, order, name)
            left = relation.left.matrix if isinstance(relation.left, t.Entry) else relation.left
            if is_rule and isinstance(left, t.Variable):
                self._define(self.lowering.label(left.symbol), polynomial, name)

    def _define(self, label: str, equation: Polynomial, name: str) -> None:
        """Uses `symbol − value = 0` as a rule, if the symbol's indices fix those of the value."""
        for atom in sorted(equation.atoms, key=lambda atom: atom.indices, reverse=True):
            value = lone(atom) - equation
            is_fixed = value.free & self._algebra.indices.generic <= atom.free
            is_symbol = atom.kind == "var" and atom.label == (label,)
            if is_symbol and is_fixed and atom not in value.all_atoms():
                self.lowering.definitions.setdefault(label, []).append((atom.indices, value))
                self.uses.add(name)
                return


def _covers_family(assumption: Assumption) -> bool:
    """Whether its left side is a symbol, and its binders run over just the members of that."""
    left, binders = assumption.relation.left, assumption.binders
    return (
        isinstance(left, t.Variable)
        and left.indices == tuple(t.Index(binder.variable) for binder in binders)
        and left.symbol.family == tuple(binder.variable.range for binder in binders)
        and not any(binder.conditions for binder in binders)
    )


def _operands(relation: t.Relation) -> dict[int, t.IndexVariable | None]:
    """By `id`, the parts that stand under at most one binder, each with that binder's index."""
    found: dict[int, t.IndexVariable | None] = {}
    waiting: list[tuple[t.Term, t.IndexVariable | None]]
    waiting = [(relation.left, None), (relation.right, None)]
    for term, index in waiting:
        if id(term) not in found:
            found[id(term)] = index
            if isinstance(term, t.Binary | t.Unary):
                waiting += [(child, index) for child in t.children(term)]
            elif isinstance(term, t.At) and index is None:
                waiting.append((term.value, None))
            elif isinstance(term, t.Reduction) and index is None:
                waiting.append((term.body, term.binder.variable))
    return found
