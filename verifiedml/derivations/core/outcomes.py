"""Random polynomials: those with a free index ω that runs over the outcomes.

The core reasons about a finite probability space with any number of outcomes, whose weights are
positive and sum to 1. That is enough for every space: by Richter's theorem, finitely many functions
have the same expectations on some finite set of outcomes, which avoids any given null set. It needs
each expectation to be over one outcome, and to depend on no other.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.polynomials import (
    Atom,
    Monomial,
    Place,
    Polynomial,
    lone,
)


class RandomInput(NamedTuple):
    """A random symbol, a member of a random family, or a σ-algebra of a filtration."""

    label: str
    places: tuple[Place, ...]

    @property
    def is_bound(self) -> bool:
        """Whether it stands for many members, as under a sum."""
        return any(name.startswith("#") for name, _ in self.places)


class NotSubstituted(Exception):
    """An atom is of a kind that `substituted` does not rebuild."""


def weight(algebra: Algebra, outcome: str) -> Polynomial:
    return algebra.bind_unchecked("weight", [], [], (), [(outcome, 0)])


def conditional(
    algebra: Algebra, outcome: str, body: Polynomial, given: tuple[RandomInput, ...], at: Place
) -> Polynomial:
    """E[body | given] at the outcome `at`. Each label is followed by its number of indices."""
    label = tuple(text for each in given for text in (each.label, str(len(each.places))))
    places = [at, *(place for each in given for place in each.places)]
    return algebra.bind_unchecked("conditional", [outcome], [body], label, places)


def conditions(atom: Atom) -> tuple[RandomInput, ...]:
    """What a conditional expectation is given."""
    places, pairs = iter(atom.indices[1:]), zip(atom.label[::2], atom.label[1::2], strict=True)
    return tuple(
        RandomInput(label, tuple(next(places) for _ in range(int(n)))) for label, n in pairs
    )


def sources(atom: Atom, outcome: str) -> Iterator[RandomInput]:
    """All that the atom's value at the outcome is a function of."""
    if outcome not in atom.free:
        return
    if atom.kind == "var":  # at the outcome, the member, the row and the column
        yield RandomInput(atom.label[0], atom.indices[1:-2])
    elif atom.kind == "conditional":
        yield from conditions(atom)
    else:
        inner = (each for part in atom.parts for each in part.atoms)
        yield from (source for each in inner for source in sources(each, outcome))


def is_random_variable(algebra: Algebra, whole: Polynomial, outcome: str) -> bool:
    """Whether it means something on every space, as a function of that outcome alone."""
    outcomes = algebra.indices.outcomes

    def is_proper(part: Polynomial, own: list[str], weighted: Sequence[str] = ()) -> bool:
        """Each term has the weight of each `weighted` outcome, and no factor has two outcomes."""
        for monomial in part.terms:
            weights = [
                (atom.indices[0], times) for atom, times in monomial if atom.kind == "weight"
            ]
            if sorted(weights) != sorted(((name, 0), 1) for name in weighted):
                return False
        factors = (atom for atom in part.atoms if atom.kind != "weight")
        return all(any(is_allowed(atom, name) for name in own) for atom in factors)

    def is_allowed(atom: Atom, own: str) -> bool:
        algebra.spend(1)
        is_random = atom.kind == "conditional" or atom.label[:1] in algebra.random
        if is_random and atom.indices[0] != (own, 0):
            return False
        if any(map(is_about_outcomes, atom.indices[is_random:])):
            return False
        bound = [name for name in atom.bound if is_about_outcomes((name, 0))]
        if not all(map(algebra.indices.is_outcome, bound)):
            return False
        if atom.kind == "sum":
            return is_proper(atom.parts[0], [own, *bound], bound)
        if atom.kind == "conditional":
            return is_proper(atom.parts[0], bound)
        return not bound and all(is_proper(part, [own]) for part in atom.parts)

    def is_about_outcomes(place: Place) -> bool:
        span = algebra.indices.spans.get(place[0], (place,))
        return outcomes is not None and any(end[0] == outcomes[1][0] for end in span)

    return is_proper(whole, [outcome])


def flattened(
    algebra: Algebra, whole: Polynomial, outcome: str
) -> Iterator[tuple[list[str], Polynomial, Monomial]]:
    """The whole as a sum of terms Σ_names fixed·random, with no random sum left as a factor."""
    waiting: list[tuple[list[str], Polynomial]] = [([], whole)]
    for names, part in waiting:
        for monomial, factor in part.terms.items():
            random = tuple(power for power in monomial if outcome in power[0].free)
            sums = (a for a, n in random if a.kind == "sum" and n >= 1 and n.denominator == 1)
            if atom := next(sums, None):
                inner, (body,) = algebra.opened(atom, {})
                others = algebra.monomial_unchecked([*monomial, (atom, -1)], factor)
                waiting.append(([*names, *inner], algebra.times(others, body)))
            else:
                fixed = tuple(power for power in monomial if outcome not in power[0].free)
                yield names, Polynomial({fixed: factor}), random


def substituted(
    algebra: Algebra, whole: Polynomial, outcome: str, value: Callable[[Atom], Polynomial]
) -> Polynomial:
    """With `value` in place of each random entry. The caller must know that it is defined."""

    def of_atom(atom: Atom) -> Polynomial:
        if outcome not in atom.free:
            return lone(atom)
        if atom.kind == "var":
            return value(atom)
        if atom.kind == "conditional":
            raise NotSubstituted
        names, parts = algebra.opened(atom, {})
        parts = [substituted(algebra, part, outcome, value) for part in parts]
        return algebra.rebuilt_unchecked(atom, atom.indices, names, parts)

    return algebra.mapped_unchecked(whole, of_atom)
