"""Lemmas from the tangents of exp: monotonicity, bounds on logarithms, and Jensen's inequality."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, permutations
from typing import TYPE_CHECKING

from verifiedml.derivations.core.arithmetic import Query
from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import ONE, ZERO, Polynomial, constant, total
from verifiedml.derivations.tactics.shapes import (
    alone,
    atoms_of,
    exponent_of,
    smallest_coefficient,
    unfoldings,
    without,
)
from verifiedml.derivations.tactics.subgoals import bundles

if TYPE_CHECKING:
    from verifiedml.derivations.tactics.search import Search

_MAX_TANGENTS = 30


def exponents(goals: Sequence[Polynomial]) -> list[Polynomial]:
    """The a for which eᵃ, or a itself as a logarithm, stands in the goals."""
    atoms = atoms_of(goals)
    parts = [*goals, *(part for atom in atoms if not atom.bound for part in atom.parts)]
    found = [exponent_of(monomial) for part in parts for monomial in part.terms]
    found += [alone((atom, 1)) for atom in atoms if atom.kind == "log"]
    return [a for a in dict.fromkeys(found) if a.terms]


def logarithms(goal: Polynomial) -> list[Polynomial]:
    """The sums of logarithms in the goal, one for each common factor, scaled to lead with 1."""
    groups: dict[Polynomial, Polynomial] = {}
    for monomial, factor in goal.terms.items():
        for atom, times in monomial:
            if atom.kind == "log" and times == 1:
                rest = without(monomial, atom)
                groups[rest] = groups.get(rest, ZERO) + alone((atom, 1)).scaled(factor)
    return [logs.scaled(1 / smallest_coefficient(logs)) for logs in groups.values()]


def tangents(search: Search, goals: Sequence[Polynomial], *, pairwise: bool) -> list[Theorem]:
    """Tangents at 0, or of each exponent at each other one."""
    points = [a for a in exponents(goals) if a.value is None or pairwise]
    if pairwise:
        pairs = list(islice(permutations(points, 2), _MAX_TANGENTS))
    else:
        points = list(dict.fromkeys(points + logarithms(goals[0])))
        pairs = [pair for a in points for pair in ((a, ZERO), (ZERO, a))]
        # A constant such as log 2 marks where the bound is tight.
        levels = [
            a for a in points if all(b.kind == "log" and not b.parts[0].atoms for b in a.atoms)
        ]
        pairs += [(-a - level, ZERO) for level in levels[:1] for a in points if a not in levels]
    lemmas = []
    for a, b in pairs:
        apart = search.is_strict and search.prove(a - b, "≠", quickly=True)
        lemmas.append(search.kernel.tangent(a, b, apart or None))
    return lemmas


def equal_exponents(search: Search, goal: Polynomial, known: Sequence[Theorem]) -> list[Theorem]:
    """Both tangents at 0 of a, which tie eᵃ = 1 to a = 0, for a known equation or the goal."""
    inside = atoms_of(exponents([goal]))
    ties = [
        k.polynomial
        for k in known
        if k.order == "=" and any(a in inside for a in k.polynomial.atoms)
    ]
    if any(atom.kind == "log" for atom in goal.atoms):
        ties += [goal, goal.scaled(Fraction(1, 2))]
    for atom in inside:
        if atom.kind == "abs":  # one of |a| ± a is zero
            ties += [
                (alone((atom, 1)) + atom.parts[0].scaled(s)).scaled(Fraction(1, 2)) for s in (1, -1)
            ]
    return [search.kernel.tangent(*pair) for a in ties[:6] for pair in ((a, ZERO), (ZERO, a))]


def tangents_near(search: Search, goals: Sequence[Polynomial], failed: Query) -> list[Theorem]:
    """Tangents where z3's counter-model lies, which rule it out if it was spurious."""
    lemmas = []
    for a in exponents(goals):
        value = failed.value(a) if a.value is None else None
        if value is not None and abs(value) < 100:
            point = constant(Fraction(round(value * 2**14), 2**14))
            lemmas += [search.kernel.tangent(a, point), search.kernel.tangent(point, a)]
    return lemmas


def jensen(search: Search, goal: Polynomial) -> Iterator[Theorem]:
    """Weighted sums of tangents, for sums of exponentials and for sums of logarithms."""
    kernel, algebra = search.kernel, search.kernel.algebra
    for atom in atoms_of([goal]):
        for name, term in unfoldings(algebra, atom) if atom.kind == "sum" else ():
            for monomial in term.terms:
                exponent = exponent_of(monomial)
                weight = alone(*(power for power in monomial if power[0].kind != "exp"))
                if exponent.terms and (positive := search.prove(weight, "≥", quickly=True)):
                    centres = [
                        ZERO,
                        *(a for a in exponents([goal]) if all(b.kind != "log" for b in a.atoms)),
                    ]
                    mass = algebra.sum([name], weight)
                    if search.prove(mass, ">", quickly=True):
                        moment = algebra.sum([name], algebra.times(weight, exponent))
                        centres.append(algebra.times(moment, search.proof.lowering.power(mass, -1)))
                    for centre in centres:
                        yield kernel.summed(
                            kernel.product(positive, kernel.tangent(exponent, centre)), [name]
                        )
                    yield from (
                        kernel.tangent(c, alone((a, 1)))
                        for c in centres[1:]
                        for a in goal.atoms
                        if a.kind == "log"
                    )

    for name, body, _ in bundles(search, goal):
        weights = {
            without(m, a): None for m in body.terms for a, e in m if a.kind == "log" and e == 1
        }
        for weight in weights:
            yield from _log_sum(search, name, body, weight)


def _log_sum(search: Search, name: str, body: Polynomial, weight: Polynomial) -> Iterator[Theorem]:
    """Σ W·A ≥ −(ΣW)·log(Σ W·e⁻ᴬ / ΣW), where W·A are the body's multiples of W."""
    kernel, algebra, log = search.kernel, search.kernel.algebra, search.proof.lowering.log
    positive = search.prove(weight, "≥", quickly=True)
    (needed,) = (dict(monomial) for monomial in weight.terms)
    terms = [
        alone(*((atom, times - needed.get(atom, 0)) for atom, times in monomial)).scaled(factor)
        for monomial, factor in body.terms.items()
        if all(dict(monomial).get(atom) == times for atom, times in needed.items())
    ]
    logs = total([term for term in terms if any(atom.kind == "log" for atom in term.atoms)])
    if not positive or not logs.terms:
        return
    unit = 1 / smallest_coefficient(logs)
    for spread in dict.fromkeys([logs.scaled(unit), total(terms).scaled(unit)]):
        yield kernel.summed(kernel.product(positive, kernel.tangent(-spread, ZERO)), [name])
        masses = [
            algebra.sum([name], algebra.times(weight, each)) for each in (algebra.exp(-spread), ONE)
        ]
        if all(search.prove(mass, ">") for mass in masses):
            centre = log(masses[0]) - log(masses[1])
            yield kernel.summed(
                kernel.product(positive, kernel.tangent(-spread - centre, ZERO)), [name]
            )
