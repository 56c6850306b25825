"""Infinite series whose terms fall geometrically, or by a factorial."""

import math
from typing import TYPE_CHECKING

from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.polynomials import (
    ONE,
    Atom,
    Monomial,
    OutOfReach,
    Polynomial,
    lone,
    total,
)

if TYPE_CHECKING:
    from verifiedml.derivations.core.lowering import Lowering

GEOMETRIC = "the geometric series"
EXPONENTIAL = "the exponential series"
CONVERGENCE = "the assumption that discounted series converge"

_MAX_DEGREE = 8


class Summation:
    """Of one index k, from its first value on. `uses` gets the names of the axioms."""

    def __init__(self, algebra: Algebra, lowering: "Lowering", name: str, uses: set[str]) -> None:
        self._algebra, self._lowering, self._name, self._uses = algebra, lowering, name, uses
        self._first = algebra.indices.spans[name][0]

    def series(self, body: Polynomial) -> Polynomial:
        """Σ body. Each monomial is c·kᵖ·ρᵏ with |ρ| < 1, or that times members of sequences."""
        return total([self._geometric(m).scaled(factor) for m, factor in body.terms.items()])

    def over_factorial(self, body: Polynomial, offset: int) -> Polynomial:
        """Σ body/n! over n = k + offset, which starts at 0. Each monomial is c·kᵖ·ρᵏ."""
        algebra, sums = self._algebra, []
        if self._first != ("", -offset):
            raise OutOfReach("an exponential series must start at 0")
        self._uses.add(EXPONENTIAL)
        for monomial, factor in body.terms.items():
            start, ratio, degree, unknown = self._split(monomial)
            if unknown:
                raise OutOfReach("a series is not exponential")
            # With Sₚ = Σ nᵖρⁿ/n!, S₀ is exp ρ and Sₚ₊₁ = ρ·Σ (n + 1)ᵖρⁿ/n!.
            moments = [algebra.exp(ratio)]
            for p in range(degree):
                moments.append(algebra.times(ratio, _shifted_moment(moments, p, 1)))
            sums.append(
                algebra.times(start, _shifted_moment(moments, degree, -offset)).scaled(factor)
            )
        return total(sums)

    def _geometric(self, monomial: Monomial) -> Polynomial:
        algebra, name = self._algebra, self._name
        start, ratio, degree, unknown = self._split(monomial)
        self._lowering.require(ONE - algebra.times(ratio, ratio), ">", "a series converges")
        if unknown:
            self._uses.add(CONVERGENCE)
            running = Polynomial({tuple(p for p in monomial if name in p[0].free): 1})
            fixed = Polynomial({tuple(p for p in monomial if name not in p[0].free): 1})
            return algebra.times(fixed, algebra.bind_unchecked("series", [name], [running]))
        self._uses.add(GEOMETRIC)
        # With Sₚ the sum for the degree p, Sₚ is its first term plus ρ·Σ (k + 1)ᵖρᵏ.
        scale, first = self._lowering.power(ONE - ratio, -1), algebra.index(self._first)
        moments: list[Polynomial] = []
        for p in range(degree + 1):
            head = algebra.times(start, *[first] * p)
            lower = algebra.times(ratio, _shifted_moment(moments, p, 1))
            moments.append(algebra.times(scale, head + lower))
        return moments[-1]

    def _split(self, monomial: Monomial) -> tuple[Polynomial, Polynomial, int, bool]:
        """The geometric part at the first k, its ratio, the power of k, and if more is left."""
        algebra, name = self._algebra, self._name
        geometric, ratios, degree, unknown = [], [], 0, False
        for atom, times in monomial:
            if name not in atom.free:
                geometric.append((atom, times))
            elif atom.kind == "index" and times in range(_MAX_DEGREE):
                degree = int(times)
            elif (ratio := self._ratio(atom)) is not None:
                geometric.append((atom, times))
                ratios.append(self._lowering.power(ratio, times))
            elif any(_counts(a, name) for a in lone(atom).all_atoms(under_binders=True)):
                raise OutOfReach("a series is not geometric")
            else:
                unknown = True
        start = algebra.substitute_unchecked(Polynomial({tuple(geometric): 1}), {name: self._first})
        return start, algebra.times(*ratios), degree, unknown

    def _ratio(self, atom: Atom) -> Polynomial | None:
        """The factor by which the atom grows with each step of k, if that is constant."""
        algebra, name = self._algebra, self._name
        if atom.kind == "power" and atom.indices[1][0] == name and name not in atom.parts[0].free:
            return atom.parts[0]
        if atom.kind == "exp":
            [monomial], k = atom.parts[0].terms, algebra.index((name, 0)).atoms[0]
            slope = Polynomial({tuple(power for power in monomial if power != (k, 1)): 1})
            return algebra.exp(slope) if name not in slope.free else None
        return None


def _counts(atom: Atom, name: str) -> bool:
    """Whether the atom uses the index as a number."""
    return atom.kind in ("index", "power") and any(own == name for own, _ in atom.indices)


def _shifted_moment(moments: list[Polynomial], degree: int, by: int) -> Polynomial:
    """The sum with (k + by)ᵈ, by the binomial theorem. Moments that are not given count as 0."""
    pairs = enumerate(moments[: degree + 1])
    return total([each.scaled(math.comb(degree, p) * by ** (degree - p)) for p, each in pairs])
