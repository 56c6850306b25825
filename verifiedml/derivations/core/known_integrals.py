"""The Gaussian, Gamma and Beta integrals, which with constant factors include those of powers."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Literal

from verifiedml.derivations.core.algebra import Algebra
from verifiedml.derivations.core.polynomials import (
    ONE,
    ZERO,
    Atom,
    Monomial,
    OutOfReach,
    Polynomial,
    constant,
    lone,
)
from verifiedml.derivations.terms import SCALAR

if TYPE_CHECKING:
    from verifiedml.derivations.core.lowering import Judge, Lowering

_HALF = Fraction(1, 2)


def depends_on(polynomial: Polynomial, x: Atom) -> bool:
    return x in polynomial.all_atoms(under_binders=True)


@dataclass
class _Integrand:
    """factor · xᵖ · (c + d·x)^q · exp(level + linear·x + square·x²), where `base` is (c, d).

    With a `logarithm`, that of x or of the base is a factor too.
    """

    factor: Polynomial
    p: Polynomial = ZERO
    q: Polynomial = ZERO
    base: tuple[Polynomial, Polynomial] | None = None
    logarithm: Literal["x", "base"] | None = None
    exponent: dict[int, Polynomial] = field(default_factory=lambda: dict.fromkeys(range(3), ZERO))


class KnownIntegrals:
    """`x` is the point at `index`, of the domain "unit", "positive" or a whole space."""

    def __init__(self, algebra: Algebra, lowering: Lowering, judge: Judge) -> None:
        self._algebra, self._lowering, self._judge = algebra, lowering, judge
        self._stated: set[Polynomial] = set()

    def value(self, term: Polynomial, x: Atom, index: str, domain: object) -> Polynomial | None:
        """The integral of a monomial, if it has one of the forms and is proved to converge."""
        form = self._form(term, x, index)
        if form is None:
            return None
        _, linear, square = form.exponent.values()
        a, b, has_exponent = form.p + ONE, form.q + ONE, bool(linear.terms or square.terms)
        found, name = None, ""
        if domain == "unit" and not has_exponent and form.base in (None, (ONE, -ONE)):
            found, name = self._beta(a, b, form.logarithm), "Beta"
        elif domain == "positive" and form.base and not (has_exponent or form.logarithm):
            found, name = self._beta_prime(a, form.q, *form.base), "Beta"
        elif domain == "positive" and not form.base and not (linear.terms and square.terms):
            degree = 2 if square.terms else 1
            found, name = self._gamma(a, -form.exponent[degree], degree, form.logarithm), "Gamma"
        elif domain == ("", SCALAR) and not (form.base or form.logarithm):
            found, name = self._gaussian(form), "Gaussian"
        if found is None:
            return None
        self._judge.uses.add(f"the {name} integral")
        level = ZERO if name == "Gaussian" else form.exponent[0]
        return self._algebra.times(form.factor, self._algebra.exp(level), found)

    def state(self, term: Polynomial, x: Atom, index: str, domain: object) -> None:
        """Adds the known integral of what varies in the monomial as a fact."""
        (monomial,) = term.terms
        varying = Polynomial({tuple(p for p in monomial if index in p[0].free): 1})
        whole = self._algebra.sum([index], varying)
        if varying != ONE and whole not in self._stated:
            self._stated.add(whole)
            if (value := self.value(varying, x, index, domain)) is not None:
                self._judge.add_fact(whole - value, "=", "the range of an integral")

    def refuse_if_divergent(self, term: Polynomial, x: Atom, index: str, domain: object) -> None:
        """For a monomial with no known integral. Its existence is not assumed against the odds."""
        form = self._form(term, x, index)
        if form is None or (isinstance(domain, tuple) and domain[0]):
            return
        _, linear, square = form.exponent.values()
        if domain == "unit":
            margins = [form.p + ONE, *([form.q + ONE] if form.base == (ONE, -ONE) else [])]
        elif domain == "positive":
            decay = -square if square.terms else -linear if linear.terms else -form.p - form.q - ONE
            margins = [form.p + ONE, decay]
        else:
            margins = [-square]
        if not self._positive(*margins):
            raise OutOfReach("it was not proved that an integral converges")

    def _form(self, term: Polynomial, x: Atom, index: str) -> _Integrand | None:
        ((monomial, coefficient),) = term.terms.items()
        fixed = tuple(p for p in monomial if index not in p[0].free and p[0].kind != "exp")
        form = _Integrand(Polynomial({fixed: coefficient}))
        powers: list[tuple[Polynomial, Polynomial]] = []
        for atom, times in (power for power in monomial if power not in fixed):
            if atom.kind == "log" and times == 1 and not form.logarithm:
                form.logarithm = "x" if atom.parts[0] == lone(x) else "base"
                powers.append((atom.parts[0], ZERO))
                continue
            if atom.kind != "exp":
                powers.append(
                    (atom.parts[0] if atom.kind == "group" else lone(atom), constant(times))
                )
                continue
            (inside,) = atom.parts[0].terms
            varying, rest = _split(inside, index)
            if varying in ((), ((x, 1),), ((x, 2),)):
                form.exponent[int(sum(n for _, n in varying))] += rest.scaled(times)
            elif len(varying) == 1 and varying[0][0].kind == "log" and varying[0][1] == 1:
                powers.append((varying[0][0].parts[0], rest.scaled(times)))
            else:
                return None
        for base, exponent in powers:
            line = _as_line(base, x, index)
            if line == (ZERO, ONE):
                form.p += exponent
            elif line and form.base in (None, line):
                form.base, form.q = line, form.q + exponent
            else:
                return None
        return form

    def _positive(self, *values: Polynomial) -> bool:
        return all(self._judge.holds(value, ">", needed=True) for value in values)

    def _raised(self, base: Polynomial, exponent: Polynomial) -> Polynomial:
        if exponent.value is not None:
            return self._lowering.power(base, exponent.value)
        return self._algebra.exp(self._algebra.times(exponent, self._lowering.apply("log", base)))

    def _beta(
        self, a: Polynomial, b: Polynomial, logarithm: str | None = None
    ) -> Polynomial | None:
        """∫₀¹ xᵃ⁻¹(1 − x)ᵇ⁻¹ = Γ(a)Γ(b)/Γ(a + b). A logarithm takes its derivative in a or b."""
        if not self._positive(a, b):
            return None
        apply = self._lowering.apply
        if b == ONE:
            value = self._lowering.power(a, -1)
        else:
            both = self._lowering.power(apply("gamma", a + b), -1)
            value = self._algebra.times(apply("gamma", a), apply("gamma", b), both)
        if not logarithm:
            return value
        rate = apply("digamma", a if logarithm == "x" else b) - apply("digamma", a + b)
        return self._algebra.times(value, rate)

    def _beta_prime(
        self, a: Polynomial, q: Polynomial, c: Polynomial, d: Polynomial
    ) -> Polynomial | None:
        """∫₀^∞ xᵃ⁻¹(c + d·x)^q = c^(a + q)·d⁻ᵃ·B(−a − q, a)."""
        beta = self._beta(-a - q, a) if self._positive(c, d) else None
        return beta and self._algebra.times(self._raised(c, a + q), self._raised(d, -a), beta)

    def _gamma(
        self, a: Polynomial, rate: Polynomial, degree: int, logarithm: str | None
    ) -> Polynomial | None:
        """∫₀^∞ xᵃ⁻¹·exp(−rate·xⁿ) = Γ(a/n) / (n·rate^(a/n)), or its derivative in a."""
        if not self._positive(a, rate):
            return None
        share, apply = Fraction(1, degree), self._lowering.apply
        shape = a.scaled(share)
        slope = (apply("digamma", shape) - apply("log", rate)).scaled(share) if logarithm else ONE
        value = self._algebra.times(apply("gamma", shape), self._raised(rate, -shape), slope)
        return value.scaled(share)

    def _gaussian(self, form: _Integrand) -> Polynomial | None:
        """∫ exp(c + b·x − x²/2v) = √(2πv)·exp(c + b²v/2), times a moment of 𝒩(bv, v) for xᵖ."""
        algebra, lowering, count = self._algebra, self._lowering, form.p.value
        level, linear, square = form.exponent.values()
        if count is None or count.denominator != 1 or count < 0 or not self._positive(-square):
            return None
        variance = lowering.power(square.scaled(-2), -1)
        mean = algebra.times(linear, variance)
        before, moment = ZERO, ONE
        for n in range(int(count)):  # by parts, E xⁿ⁺¹ = mean·E xⁿ + n·v·E xⁿ⁻¹
            following = algebra.times(mean, moment) + algebra.times(variance, before).scaled(n)
            before, moment = moment, following
        height = lowering.apply("exp", level + algebra.times(linear, mean).scaled(_HALF))
        width = lowering.power(algebra.times(lowering.pi(), variance).scaled(2), _HALF)
        return algebra.times(width, height, moment)


def _split(monomial: Monomial, index: str) -> tuple[Monomial, Polynomial]:
    """The powers that vary with the index, and the product of the others."""
    varying = tuple(power for power in monomial if index in power[0].free)
    return varying, Polynomial({tuple(power for power in monomial if power not in varying): 1})


def _as_line(base: Polynomial, x: Atom, index: str) -> tuple[Polynomial, Polynomial] | None:
    """c and d, if the base is c + d·x."""
    c, d = ZERO, ZERO
    for monomial, factor in base.terms.items():
        varying, rest = _split(monomial, index)
        if varying not in ((), ((x, 1),)):
            return None
        c, d = (c, d + rest.scaled(factor)) if varying else (c + rest.scaled(factor), d)
    return c, d
