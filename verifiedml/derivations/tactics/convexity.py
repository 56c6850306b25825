"""Lemmas from the tangents of exp: monotonicity, bounds on logarithms, and Jensen's inequality."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, permutations

from verifiedml.derivations.core.arithmetic import Query
from verifiedml.derivations.core.kernel import Kernel, Theorem
from verifiedml.derivations.core.polynomials import ONE, ZERO, Monomial, Polynomial, constant, total
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import (
    alone,
    atoms_of,
    exponent_of,
    smallest_coefficient,
    unfoldings,
    without,
)
from verifiedml.derivations.tactics.subgoals import as_one_sum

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


def tangents(prover: Prover, goals: Sequence[Polynomial], *, pairwise: bool) -> list[Theorem]:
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
        apart = prover.is_strict and prover.prove(a - b, "≠", quickly=True)
        lemmas.append(prover.kernel.tangent(a, b, apart or None))
    return lemmas


def equal_exponents(prover: Prover, goal: Polynomial, known: Sequence[Theorem]) -> list[Theorem]:
    """Tangents between 0 and a, for each known equation a = 0 and the goal. They give eᵃ = 1."""
    inside = atoms_of(exponents([goal]))
    equations = (theorem.polynomial for theorem in known if theorem.order == "=")
    points = [each for each in equations if any(atom in inside for atom in each.atoms)]
    if any(atom.kind == "log" for atom in goal.atoms):
        points += [goal, goal.scaled(Fraction(1, 2))]
    for atom in inside:
        if atom.kind == "abs":  # one of |a| ± a is zero
            size, (a,) = alone((atom, 1)), atom.parts
            points += [(size + a).scaled(Fraction(1, 2)), (size - a).scaled(Fraction(1, 2))]
    return [prover.kernel.tangent(*pair) for a in points[:6] for pair in ((a, ZERO), (ZERO, a))]


def tangents_at_labels(prover: Prover, goal: Polynomial, known: Sequence[Theorem]) -> list[Theorem]:
    """Tangents that give eᵃ its value at each label y, such as 0 and 1, that a is linear in."""
    lemmas = []
    for equation in (theorem.polynomial for theorem in known if theorem.order == "="):
        if len(equation.atoms) != 1:
            continue
        (y,) = equation.atoms
        powers = {abs(int(dict(m).get(y, 0))): c for m, c in equation.terms.items()}
        labels = [v for v in (-1, 0, 1) if not sum(c * v**n for n, c in powers.items())]
        for a in exponents([goal]):
            slope = total([without(m, y).scaled(c) for m, c in a.terms.items() if (y, 1) in m])
            rest = a - prover.algebra.times(slope, alone((y, 1)))
            for b in (rest + slope.scaled(label) for label in labels if slope.terms):
                lemmas += [prover.kernel.tangent(a, b), prover.kernel.tangent(b, a)]
    return lemmas[:_MAX_TANGENTS]


def tangents_near(prover: Prover, goals: Sequence[Polynomial], failed: Query) -> list[Theorem]:
    """Tangents where z3's counter-model lies, which rule it out if it was spurious."""
    lemmas = []
    for a in exponents(goals):
        value = failed.value(a) if a.value is None else None
        if value is not None and abs(value) < 100:
            point = constant(Fraction(round(value * 2**14), 2**14))
            lemmas += [prover.kernel.tangent(a, point), prover.kernel.tangent(point, a)]
    return lemmas


def jensen(prover: Prover, goal: Polynomial) -> Iterator[Theorem]:
    """Weighted sums of tangents, for sums of exponentials and for sums of logarithms."""
    for atom in atoms_of([goal]):
        for name, term in unfoldings(prover.algebra, atom) if atom.kind == "sum" else ():
            for monomial in term.terms:
                yield from _sum_of_exponentials(prover, name, monomial, goal)
    for name, body, _ in as_one_sum(prover, goal):
        weights = {
            without(m, a): None for m in body.terms for a, e in m if a.kind == "log" and e == 1
        }
        for weight in weights:
            yield from _log_sum(prover, name, body, weight)


def _sum_of_exponentials(
    prover: Prover, name: str, monomial: Monomial, goal: Polynomial
) -> Iterator[Theorem]:
    """Σ w·eᵃ ≥ Σ w·eᶜ·(1 + a − c) for several c. Jensen's inequality takes c = Σ w·a / Σ w."""
    kernel, algebra, exponent = prover.kernel, prover.algebra, exponent_of(monomial)
    weight = alone(*(power for power in monomial if power[0].kind != "exp"))
    if not exponent.terms or not (positive := prover.prove(weight, "≥", quickly=True)):
        return
    centres = [a for a in exponents([goal]) if all(b.kind != "log" for b in a.atoms)]
    mass = algebra.sum([name], weight)
    if prover.prove(mass, ">", quickly=True):
        moment = algebra.sum([name], algebra.times(weight, exponent))
        centres.append(algebra.times(moment, prover.reciprocal(mass)))
    for centre in (ZERO, *centres):
        yield _summed_tangent(kernel, name, positive, exponent, centre)
    logs = [alone((atom, 1)) for atom in goal.atoms if atom.kind == "log"]
    yield from (kernel.tangent(centre, log) for centre in centres for log in logs)


def _log_sum(prover: Prover, name: str, body: Polynomial, weight: Polynomial) -> Iterator[Theorem]:
    """Σ W·A ≥ −(ΣW)·log(Σ W·e⁻ᴬ / ΣW), where W·A are the body's multiples of W."""
    kernel, algebra = prover.kernel, prover.algebra
    positive = prover.prove(weight, "≥", quickly=True)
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
    for exponent in dict.fromkeys([logs.scaled(unit), total(terms).scaled(unit)]):
        yield _summed_tangent(kernel, name, positive, -exponent, ZERO)
        masses = [
            algebra.sum([name], algebra.times(weight, each))
            for each in (algebra.exp(-exponent), ONE)
        ]
        if all(prover.prove(mass, ">") for mass in masses):
            centre = prover.log(masses[0]) - prover.log(masses[1])
            yield _summed_tangent(kernel, name, positive, -exponent - centre, ZERO)


def _summed_tangent(
    kernel: Kernel, name: str, weight: Theorem, a: Polynomial, b: Polynomial
) -> Theorem:
    return kernel.summed(kernel.product(weight, kernel.tangent(a, b)), [name])
