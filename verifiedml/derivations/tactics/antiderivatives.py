"""Guesses at an antiderivative: likely functions, with the multiples that cancel the integrand."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations_with_replacement, islice

from verifiedml.derivations.core import expressions as e
from verifiedml.derivations.core.expressions import Expression, minus, power, times
from verifiedml.derivations.core.integration import Combination, Slope
from verifiedml.derivations.core.known_integrals import depends_on
from verifiedml.derivations.core.polynomials import (
    FIRST,
    ZERO,
    Atom,
    Monomial,
    OutOfReach,
    Polynomial,
    lone,
    monomial_key,
)
from verifiedml.derivations.tactics.prover import Prover

_MAX_CANDIDATES = 40
_MAX_DEGREE = 6


def antiderivative(
    prover: Prover, integral: e.ScalarIntegral, body: Polynomial, x: Atom, slope: Slope
) -> Combination:
    """Cancels the leading term of each candidate's derivative, as integration by parts would."""
    rest, found = body, []
    degree = max((int(n) for monomial in body.terms for a, n in monomial if a is x), default=0)
    candidates = _candidates(integral, min(max(degree, 0), _MAX_DEGREE))
    for function in islice(candidates, _MAX_CANDIDATES):
        with suppress(OutOfReach):
            derivative = slope(function)
            own, wanted = _coefficients(derivative, x), _coefficients(rest, x)
            leading = max(own, key=lambda monomial: _rank(monomial, x), default=None)
            if leading is not None and leading in wanted:
                factor = _quotient(prover, wanted[leading], own[leading])
                found.append((factor, function))
                rest -= prover.algebra.times(factor, derivative)
        if not rest.terms:
            break
    # Of a part of the body, it is worth stating only for an unknown function.
    return found if not rest.terms or any(atom.kind == "call" for atom in rest.atoms) else []


def _quotient(prover: Prover, above: Polynomial, below: Polynomial) -> Polynomial:
    """A number if it can be, since the divisor may then be 0."""
    monomial, factor = next(iter(below.terms.items()))
    ratio = Polynomial({(): above.terms.get(monomial, 0)}).scaled(1 / Fraction(factor))
    if prover.algebra.times(ratio, below) == above:
        return ratio
    return prover.algebra.times(above, prover.reciprocal(below))


def _coefficients(whole: Polynomial, x: Atom) -> dict[Monomial, Polynomial]:
    """For each product of powers that vary with x, what it is multiplied by."""
    found: dict[Monomial, Polynomial] = {}
    for monomial, factor in whole.terms.items():
        varying = tuple(power for power in monomial if depends_on(lone(power[0]), x))
        rest = Polynomial({tuple(power for power in monomial if power not in varying): factor})
        found[varying] = found.get(varying, ZERO) + rest
    return found


def _rank(monomial: Monomial, x: Atom) -> tuple[int, float, str]:
    others = sum(atom is not x for atom, _ in monomial)
    return others, float(dict(monomial).get(x, 0)), monomial_key(monomial)


def _candidates(integral: e.ScalarIntegral, degree: int) -> Iterator[Expression]:
    x = e.SymbolEntry(integral.variable, (FIRST, FIRST))
    parts = list(dict.fromkeys(_varying_parts(integral.body, x)))
    calls = [part for part in parts if isinstance(part, e.FunctionValue)]
    lowered = [replace(call, partials=call.partials[:-1]) for call in calls if call.partials]
    waves = [p.argument for p in parts if isinstance(p, e.Apply) and p.name in ("sin", "cos")]
    exponentials: list[Expression] = [
        p for p in parts if isinstance(p, e.Apply) and p.name == "exp"
    ]
    exponentials += [p for p in parts if isinstance(p, e.Power) and _varying_parts(p.exponent, x)]
    logarithms = [p for p in parts if isinstance(p, e.Apply) and p.name == "log"]
    smooth = [e.Apply(name, a) for a in dict.fromkeys(waves) for name in ("sin", "cos")]

    yield from (times(a, b) for a in lowered for b in calls if b.function is not a.function)
    yield from (times(power(x, n), each) for n in range(degree, 0, -1) for each in lowered)
    yield from lowered
    if len(exponentials) > 1:
        yield times(*exponentials)
    for n in reversed(range(degree + 1)):
        yield from (times(power(x, n), each) for each in (*exponentials, *smooth))
        yield from (times(power(x, n + 1), each) for each in logarithms)
    for part in parts:
        if isinstance(part, e.Power) and not _varying_parts(part.exponent, x):
            yield e.Power(part.base, e.Add(part.exponent, e.Literal(1)))
            yield from (e.Apply("log", each) for each in (part.base, minus(part.base)))
            yield e.Apply("atan", x)
            if isinstance(part.base, e.Power):  # as in 1/x² and 1/√x
                yield times(part.base.base, part)
    yield from (
        times(a, b) for a, b in combinations_with_replacement(lowered + smooth + logarithms, 2)
    )
    yield from (power(x, n + 1) for n in reversed(range(degree + 1)))


def _varying_parts(node: Expression, x: Expression) -> list[Expression]:
    """Those that hold x, outermost first. What only a guard or an argument holds is left out."""
    if isinstance(node, e.Guard):
        return _varying_parts(node.value, x)
    inside = [part for child in e.children(node) for part in _varying_parts(child, x)]
    if not inside and node != x:
        return []
    return [node] if isinstance(node, e.FunctionValue) else [node, *inside]
