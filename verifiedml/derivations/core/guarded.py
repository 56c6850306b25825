"""The algebra as tactics see it: each operation checks its arguments, and no state is exposed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.indices import NO_END
from verifiedml.derivations.core.lowering import common_factor
from verifiedml.derivations.core.polynomials import (
    Atom,
    Monomial,
    OutOfReach,
    Place,
    Polynomial,
    Span,
    lone,
)


def require(condition: bool) -> None:
    if not condition:
        raise OutOfReach("a rule was applied outside its conditions")


class Invariant:
    """Decides whether a polynomial that a tactic built keeps the invariant of `polynomials`.

    The core's own polynomials keep it, so each is evidence about its atoms: one that contains x⁻¹
    shows that x is never 0. A tactic may use just the powers for which there is such evidence.
    """

    def __init__(self) -> None:
        self._known: set[tuple[Atom, str]] = set()
        self._monomials: set[Monomial] = set()

    def admit(self, polynomial: Polynomial) -> Polynomial:
        """Records and returns a polynomial that the core made."""
        for monomial in polynomial.terms:
            if monomial not in self._monomials:
                self._monomials.add(monomial)
                self._known.update(_conditions(monomial))
                # The parts of a sum stay out, so that a bound index never occurs free.
                for part in (p for atom, _ in monomial if not atom.bound for p in atom.parts):
                    self.admit(part)
        return polynomial

    def check(self, polynomial: Polynomial) -> Polynomial:
        """Returns the polynomial if it is known to keep the invariant, and else raises."""
        for monomial in polynomial.terms:
            if monomial not in self._monomials:
                exponents = dict(monomial)
                require(len(exponents) == len(monomial) and all(exponents.values()))
                require(self._known.issuperset(_conditions(monomial)))
        return polynomial


def _conditions(monomial: Monomial) -> Iterator[tuple[Atom, str]]:
    """What must hold of its atoms for the monomial to be defined."""
    for atom, exponent in monomial:
        yield atom, "is defined"
        if exponent < 0:
            yield atom, "is not zero"
        if exponent.denominator != 1:
            yield atom, "is not negative"


@dataclass(frozen=True)
class GuardedAlgebra:
    """The operations of `Algebra` and `Indices` that need no proof of a domain."""

    _algebra: Algebra
    _invariant: Invariant

    def times(self, *factors: Polynomial) -> Polynomial:
        return self._invariant.admit(self._algebra.times(*map(self._invariant.check, factors)))

    def exp(self, argument: Polynomial) -> Polynomial:
        return self._invariant.admit(self._algebra.exp(self._invariant.check(argument)))

    def sum(self, names: Sequence[str], body: Polynomial) -> Polynomial:
        return self._invariant.admit(self._algebra.sum(tuple(names), self._invariant.check(body)))

    def at(self, body: Polynomial, values: Mapping[str, Place]) -> Polynomial:
        """The polynomial with generic indices set to values within their ranges."""
        self._check_places(values.values())
        require(self.may_set(values))
        result = self._algebra.substitute_unchecked(self._invariant.check(body), values)
        return self._invariant.admit(result)

    def opened(self, atom: Atom) -> tuple[list[str], list[Polynomial]]:
        """The atom's parts, with new generic indices for the bound ones."""
        self._invariant.check(lone(atom))
        names, parts = self._algebra.opened(atom, {})
        return names, [self._invariant.admit(part) for part in parts]

    def without_common_factor(self, whole: Polynomial) -> Polynomial:
        """What is left when denominators are cleared and shared powers are divided out."""
        return self._invariant.admit(common_factor(self._algebra, self._invariant.check(whole))[1])

    def index(self, place: Place) -> Polynomial:
        self._check_places([place])
        return self._invariant.admit(self._algebra.index(place))

    def delta(self, first: Place, second: Place) -> Polynomial:
        self._check_places([first, second])
        return self._invariant.admit(self._algebra.delta(first, second))

    def new_index(self, span: Span) -> str:
        """A new generic index. Its range must be shown not to be empty."""
        low, high = span
        self._check_places([low] if high[0] == NO_END[0] else [low, high])
        return self._algebra.indices.new((low, high), generic=True)

    def span(self, name: str) -> Span:
        return self._algebra.indices.spans[name]

    def has_end(self, name: str) -> bool:
        return self.span(name)[1][0] != NO_END[0]

    def generic(self, within: Polynomial | Atom) -> frozenset[str]:
        """The generic indices that occur free."""
        return within.free & self._algebra.indices.generic

    def is_density(self, atom: Atom) -> bool:
        """Whether it is the positive function of which a density is made."""
        return atom.kind == "call" and atom.label in self._algebra.positive

    def is_continuous(self, name: str) -> bool:
        """Whether the index stands for the points of an integral."""
        return self._algebra.indices.is_continuous(name)

    def is_outcome(self, name: str) -> bool:
        return self._algebra.indices.is_outcome(name)

    def may_set(self, values: Mapping[str, Place]) -> bool:
        return self._algebra.indices.may_set(values)

    def match(
        self, pattern: tuple[Place, ...], places: tuple[Place, ...], names: frozenset[str]
    ) -> dict[str, Place] | None:
        return self._algebra.indices.match(pattern, places, names)

    def is_symmetric(self, atom: Atom) -> bool:
        """Whether its last two indices may be swapped."""
        return atom.kind == "delta" or atom.label in (("symmetric",), *self._algebra.symmetric)

    def spend(self, work: int) -> None:
        require(work >= 0)
        self._algebra.spend(work)

    def _check_places(self, places: Iterable[Place]) -> None:
        require(all(map(self._algebra.indices.is_place, places)))
