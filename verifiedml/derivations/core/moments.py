"""Expectations of a function of one variable that has a named law."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import assert_never

from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.outcomes import flattened, substituted
from verifiedml.derivations.core.polynomials import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    Place,
    Polynomial,
    Span,
    total,
)
from verifiedml.derivations.terms import LawName

# These kinds of atom are defined at every value of their parts.
_TOTAL = ("var", "exp", "step", "abs", "sum", "call", "delta", "index")


@dataclass(frozen=True)
class LoweredLaw:
    """As `terms.Law`. Each parameter is given by its entry at (`row`, `column`).

    `span` is the range of a uniform index.
    """

    name: LawName
    parameters: tuple[Polynomial, ...]
    row: Place
    column: Place
    span: Span | None

    def at(self, algebra: Algebra, values: dict[str, Place]) -> "LoweredLaw":
        moved = (algebra.substitute_unchecked(each, values) for each in self.parameters)
        return replace(self, parameters=tuple(moved))


def support(algebra: Algebra, law: LoweredLaw, x: Polynomial) -> list[tuple[Polynomial, str]]:
    """What holds almost surely of an x with that law."""
    match law.name:
        case "normal":
            return []
        case "Bernoulli":
            return [(algebra.times(x, x) - x, "=")]
        case "Rademacher":
            return [(algebra.times(x, x) - ONE, "=")]
        case "uniform" | "uniform index":
            return [(x - law.parameters[0], "≥"), (law.parameters[1] - x, "≥")]
        case _:
            assert_never(law.name)


def moment(
    algebra: Algebra,
    law: LoweredLaw,
    monomial: Monomial,
    outcome: str,
    reciprocal: Callable[[Polynomial], Polynomial],
) -> Polynomial | None:
    """The mean of the monomial, whose one source has the law, if there is a formula for it."""
    whole = Polynomial({monomial: 1})

    def at(value: Polynomial) -> Polynomial:
        return substituted(algebra, whole, outcome, lambda _: value)

    match law.name:
        case "normal":
            return _normal_moment(algebra, law, monomial, outcome)
        case "Rademacher":
            return (at(ONE) + at(-ONE)).scaled(Fraction(1, 2))
        case "Bernoulli":  # If the chance is 0 or 1, the body may be undefined at the other value.
            [chance] = law.parameters
            if not _is_total(whole, outcome):
                return None
            return algebra.times(chance, at(ONE)) + algebra.times(ONE - chance, at(ZERO))
        case "uniform index":
            assert law.span
            k = algebra.indices.new(law.span, generic=True)
            terms = _with_deltas(algebra, at(algebra.index((k, 0))), k)
            return algebra.times(reciprocal(algebra.sum([k], ONE)), algebra.sum([k], terms))
        case "uniform":  # E Xⁿ = (aⁿ + aⁿ⁻¹b + … + bⁿ)/(n + 1)
            (low, high), n = law.parameters, int(monomial[0][1])
            if len(monomial) > 1 or not _is_plain(*monomial[0]):
                return None
            products = [algebra.times(*[low] * k, *[high] * (n - k)) for k in range(n + 1)]
            return total(products).scaled(Fraction(1, n + 1))
        case _:
            assert_never(law.name)


def _is_plain(atom: Atom, exponent: int | Fraction) -> bool:
    return atom.kind == "var" and exponent > 0 and exponent.denominator == 1


def _is_total(whole: Polynomial, outcome: str) -> bool:
    powers = (power for monomial in whole.terms for power in monomial if outcome in power[0].free)
    return all(
        atom.kind in _TOTAL
        and (atom.kind == "exp" or (exponent > 0 and exponent.denominator == 1))
        and all(_is_total(part, outcome) for part in atom.parts)
        for atom, exponent in powers
    )


def _with_deltas(algebra: Algebra, whole: Polynomial, k: str) -> Polynomial:
    """Writes [j > k] as 1 − δⱼₖ − [k > j], so that [j = k] becomes δⱼₖ."""
    own = algebra.index((k, 0))

    def of_atom(atom: Atom) -> Polynomial:
        if k not in atom.free or not atom.parts:
            return Polynomial({((atom, 1),): 1})
        other = (atom.parts[0] + own).lone_atom if atom.kind == "step" else None
        if other and other.kind == "index":
            above = algebra.apply_unchecked("step", -atom.parts[0])
            return ONE - algebra.delta(other.indices[0], (k, 0)) - above
        names, parts = algebra.opened(atom, {})
        parts = [_with_deltas(algebra, part, k) for part in parts]
        return algebra.rebuilt_unchecked(atom, atom.indices, names, parts)

    return algebra.mapped_unchecked(whole, of_atom)


def _normal_moment(
    algebra: Algebra, law: LoweredLaw, monomial: Monomial, outcome: str
) -> Polynomial | None:
    """E[e^{aᵀX}·p(X)] = e^{aᵀm + aᵀSa/2}·E p(X + Sa), with E p by Stein's identity."""
    exponent = total([a.parts[0].scaled(times) for a, times in monomial if a.kind == "exp"])
    powers = [power for power in monomial if power[0].kind != "exp"]
    linear = (random for _, _, random in flattened(algebra, exponent, outcome))
    if not all(_is_plain(*power) for power in powers) or not all(
        len(random) == 1 and random[0][0].kind == "var" and random[0][1] == 1 for random in linear
    ):
        return None

    def parameter(number: int, *entries: Atom) -> Polynomial:
        pairs = zip((law.row, law.column), entries, strict=False)
        values = {name: entry.indices[-2] for (name, _), entry in pairs if name}
        return algebra.substitute_unchecked(law.parameters[number], values)

    def mean(entry: Atom) -> Polynomial:
        return parameter(0, entry)

    def shift(entry: Atom) -> Polynomial:
        return substituted(algebra, exponent, outcome, lambda other: parameter(1, entry, other))

    def of_product(entries: list[Atom]) -> Polynomial:
        algebra.spend(1)
        if not entries:
            return ONE
        first, *rest = entries
        terms = [algebra.times(mean(first) + shift(first), of_product(rest))]
        for other in dict.fromkeys(rest):
            others = list(rest)
            others.remove(other)
            pairing = algebra.times(parameter(1, first, other), of_product(others))
            terms.append(pairing.scaled(rest.count(other)))
        return total(terms)

    centre, spread = (substituted(algebra, exponent, outcome, each) for each in (mean, shift))
    scale = algebra.exp(centre + spread.scaled(Fraction(1, 2)))
    return algebra.times(scale, of_product([a for a, times in powers for _ in range(int(times))]))
