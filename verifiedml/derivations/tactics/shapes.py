"""Ways to take a polynomial apart."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

from flint import fmpq, fmpq_mpoly_ctx

from verifiedml.derivations.core.guarded import GuardedAlgebra
from verifiedml.derivations.core.lowering import Factors
from verifiedml.derivations.core.polynomials import (
    ONE,
    Atom,
    Monomial,
    Place,
    Polynomial,
    Rational,
    constant,
    monomial_key,
    total,
)

_MAX_FACTORED_TERMS = 80


def alone(*powers: tuple[Atom, Rational]) -> Polynomial:
    """The product of these powers, which must be in the order that a monomial has them."""
    return Polynomial({tuple(power for power in powers if power[1]): 1})


def without(monomial: Monomial, atom: Atom, times: Rational = 1) -> Polynomial:
    """The monomial with a lower power of one of its atoms."""
    return alone(*((a, e - times if a is atom else e) for a, e in monomial))


def atoms_of(polynomials: Iterable[Polynomial]) -> list[Atom]:
    return list({atom: None for polynomial in polynomials for atom in polynomial.all_atoms()})


def places_in(polynomials: Iterable[Polynomial]) -> list[Place]:
    """The indices that occur, other than bound ones."""
    atoms = (atom for each in polynomials for atom in each.all_atoms(under_binders=True))
    return list({place: None for atom in atoms for place in atom.indices if place[0][:1] != "#"})


def unfoldings(
    algebra: GuardedAlgebra, atom: Atom, name: str | None = None
) -> Iterator[tuple[str, Polynomial]]:
    """Each way to write a sum atom as Σ over one index, which is `name` if that is given."""
    names, (body,) = algebra.opened(atom)
    seen = set()
    shared = {algebra.span(each): name or each for each in names}
    for chosen in names:
        outer = shared[algebra.span(chosen)]
        if algebra.span(chosen) == algebra.span(outer):
            inner = algebra.sum([each for each in names if each != chosen], body)
            term = algebra.at(inner, {chosen: (outer, 0)})
            if term not in seen:
                seen.add(term)
                yield outer, term


def flattened(algebra: GuardedAlgebra, monomial: Monomial) -> tuple[list[str], Polynomial]:
    """The monomial as one sum over several indices."""
    names, factors = [], []
    for atom, exponent in monomial:
        if atom.kind == "sum" and exponent.denominator == 1 and exponent > 0:
            for _ in range(int(exponent)):
                inner, (body,) = algebra.opened(atom)
                names += inner
                factors.append(body)
        else:
            factors.append(alone((atom, exponent)))
    return names, algebra.times(*factors)


def exponent_of(monomial: Monomial) -> Polynomial:
    """The a for which the monomial's exponentials are eᵃ."""
    return total([atom.parts[0].scaled(times) for atom, times in monomial if atom.kind == "exp"])


def smallest_coefficient(polynomial: Polynomial) -> Fraction:
    return min(abs(Fraction(factor)) for factor in polynomial.terms.values())


def guess_factors(whole: Polynomial) -> Factors:
    """Irreducible factors, and the primes of the constant."""
    if not whole.terms:
        return [(whole, 1)]
    factors: Factors = []
    for factor, times in _irreducibles(whole):
        lead = Fraction(factor.terms[max(factor.terms, key=monomial_key)])
        content = Fraction(
            math.gcd(*(c.numerator for c in factor.terms.values())),
            math.lcm(*(c.denominator for c in factor.terms.values())),
        ) * (1 if lead > 0 else -1)
        if factor.atoms:
            factors.append((factor.scaled(1 / content), times))
        factors += [(constant(prime), count * times) for prime, count in _primes(content)]
    return factors or [(ONE, 1)]


def _primes(value: Fraction) -> Iterator[tuple[int, int]]:
    if value < 0:
        yield -1, 1
    for number, sign in ((abs(value.numerator), 1), (value.denominator, -1)):
        for prime in range(2, 100):
            count = 0
            while number % prime == 0:
                number, count = number // prime, count + 1
            if count:
                yield prime, sign * count
        if number > 1:
            yield number, sign


def _irreducibles(whole: Polynomial) -> list[tuple[Polynomial, int]]:
    atoms = sorted(whole.atoms, key=lambda atom: atom.key)
    powers = [dict(monomial) for monomial in whole.terms]
    roots = [math.lcm(*(each.get(atom, 0).denominator for each in powers)) for atom in atoms]
    degrees = [
        tuple(int(each.get(a, 0) * r) for a, r in zip(atoms, roots, strict=True)) for each in powers
    ]
    flat = [degree for each in degrees for degree in each]
    if (
        not 1 < len(degrees) <= _MAX_FACTORED_TERMS
        or max(map(sum, degrees)) < 2
        or not 0 <= min(flat) <= max(flat) <= 12
    ):
        return [(whole, 1)]
    ring = fmpq_mpoly_ctx.get(("x", len(atoms)), "lex")
    coefficients = (fmpq(c.numerator, c.denominator) for c in whole.terms.values())
    content, found = ring.from_dict(dict(zip(degrees, coefficients, strict=True))).factor()

    def monomial(degree: tuple[int, ...]) -> Monomial:
        exponents = (Fraction(int(d), r) for d, r in zip(degree, roots, strict=True))
        return tuple(
            (a, int(e) if e.denominator == 1 else e)
            for a, e in zip(atoms, exponents, strict=True)
            if e
        )

    def rational(value: fmpq) -> Fraction:
        return Fraction(int(value.p), int(value.q))

    return [(constant(rational(content)), 1)] + [
        (Polynomial({monomial(d): rational(c) for d, c in factor.to_dict().items()}), int(times))
        for factor, times in found
    ]
