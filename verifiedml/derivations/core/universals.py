"""The rule that what is assumed for all points holds at any one, and the rule of congruence."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeAlias

from verifiedml.derivations import terms as t
from verifiedml.derivations.core.components import Components, Scope
from verifiedml.derivations.core.guarded import require
from verifiedml.derivations.core.kernel import Theorem, Theory
from verifiedml.derivations.core.lowering import Lowering
from verifiedml.derivations.core.polynomials import FIRST, ONE, Atom, Place, Polynomial, lone
from verifiedml.derivations.statements import statement_of
from verifiedml.derivations.steps import Assumption

# A generic index and a vector's entry there, or the empty name and a scalar.
Point: TypeAlias = tuple[str, Polynomial]
Statements: TypeAlias = list[tuple[Polynomial, str]]


@dataclass(frozen=True, eq=False)
class UniversalLaw:
    """An assumption for all points, at a value of each of its indices."""

    statement: t.ForAll
    text: str
    scope: tuple[tuple[t.IndexVariable, Place], ...]


@dataclass(frozen=True)
class UniversalRules:
    """Each raises `OutOfReach` if its conditions are not met."""

    _theory: Theory
    _components: Components
    _lowering: Lowering
    _laws: list[UniversalLaw]
    # What a relation between entries says, and the way to assume one between matrices.
    _statements: Callable[[t.Relation, Scope], Statements]
    _assume: Callable[[Assumption, Scope, Polynomial], None]

    @property
    def laws(self) -> tuple[UniversalLaw, ...]:
        return tuple(self._laws)

    def pattern(self, law: UniversalLaw) -> tuple[list[Point], list[Polynomial]]:
        """Its own symbols as points, and the polynomials that it speaks of. It claims nothing."""
        require(law in self._laws)
        algebra, admit, claim = (
            self._theory.algebra,
            self._theory.invariant.admit,
            law.statement.claim,
        )
        points = []
        for symbol in law.statement.symbols:
            require(symbol.shape[1] == t.ONE)
            row = self._components.axis(symbol.shape[0]).generic()
            points.append(
                (row[0], admit(algebra.variable((self._lowering.label(symbol),), [row, FIRST])))
            )
        sides = self._statements(t.Relation(claim.left, "=", claim.right), dict(law.scope))
        return points, [admit(polynomial) for polynomial, _ in sides]

    def instance(
        self,
        law: UniversalLaw,
        points: Sequence[Point],
        prove: Callable[[Polynomial, str], Theorem | None],
    ) -> list[Theorem]:
        """The law holds at points for which `prove` shows its conditions.

        What it says of a matrix, such as A ⪰ 0, is assumed instead of being returned.
        """
        theory, statement, scope = self._theory, law.statement, dict(law.scope)
        require(law in self._laws and len(points) == len(statement.symbols))
        with self._set_to(statement.symbols, tuple(points)):
            premises = []
            for condition in statement.conditions:
                require(condition.operator not in ("⪰", "≻", "invertible"))
                for goal, order in self._statements(condition, scope):
                    theorem = prove(theory.invariant.admit(goal), order)
                    require(theorem is not None and theory.vouches_for(theorem, goal, order))
                    premises += [theorem] if theorem else []
            if statement.claim.operator in ("⪰", "≻", "invertible"):
                name = ", ".join([law.text, *sorted({use for p in premises for use in p.uses})])
                self._assume(Assumption(statement.claim, name), scope, ONE)
                return []
            claims = self._statements(statement.claim, scope)
        return [theory.record(*claim, premises, law.text) for claim in claims]

    def congruence(
        self, first: Atom, second: Atom, names: Sequence[str], equal: Sequence[Theorem]
    ) -> Theorem:
        """A function has one value, and one of each derivative, at arguments that are equal.

        `equal` says so of each argument's entry at `names`, which stand for the bound indices.
        """
        theory, algebra, names = self._theory, self._theory.kernel.algebra, tuple(names)
        require(first.kind == second.kind == "call")
        require((first.label, first.indices) == (second.label, second.indices))
        require(len(set(names) - first.free - second.free) == len(names) == len(first.bound))
        require(len(equal := tuple(equal)) == len(first.parts))
        arguments = []
        for atom in (first, second):
            own, parts = algebra.opened(atom)
            require(theory.algebra.indices.generic.issuperset(names))
            require([*map(algebra.span, own)] == [*map(algebra.span, names)])
            places = {old: (new, 0) for old, new in zip(own, names, strict=True)}
            arguments.append([algebra.at(part, places) for part in parts])
        for a, b, theorem in zip(*arguments, equal, strict=True):
            require(theory.vouches_for(theorem, a - b, "="))
        return theory.record(lone(first) - lone(second), "=", equal, "congruence")

    def adopt(self, theorem: Theorem) -> None:
        """Lists a theorem among the facts, where every tactic sees it."""
        require(theorem in self._theory.theorems)
        self._theory.facts.append(theorem)

    @contextmanager
    def _set_to(self, symbols: Sequence[t.Symbol], points: Sequence[Point]) -> Iterator[None]:
        """Every entry of a symbol is within its range, and so is replaced."""
        definitions, indices = self._lowering.definitions, self._theory.algebra.indices
        values: dict[str, list[tuple[tuple[Place, ...], Polynomial]]] = {}
        for symbol, (name, entry) in zip(symbols, points, strict=True):
            span = self._components.axis(symbol.shape[0]).span
            is_vector = name in indices.generic and indices.spans[name] == span
            require(symbol.shape[1] == t.ONE and (is_vector if name else symbol.shape == t.SCALAR))
            row = (name, 0) if name else FIRST
            values[self._lowering.label(symbol)] = [
                ((row, FIRST), self._theory.invariant.check(entry))
            ]
        outer = {label: definitions.get(label, []) for label in values}
        definitions.update(values)
        try:
            yield
        finally:
            definitions.update(outer)


def as_law(assumption: Assumption, scope: Scope, weight: Polynomial) -> UniversalLaw | None:
    """None for an ordinary assumption. One with a condition on its indices is out of reach."""
    statement = statement_of(assumption)
    if not isinstance(statement, t.ForAll):
        return None
    require(weight == ONE)
    return UniversalLaw(statement, assumption.text, tuple(scope.items()))
