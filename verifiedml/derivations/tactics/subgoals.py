"""Lemmas that come from proving simpler goals: one term of a sum, or one sign of a value."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, product

from verifiedml.derivations.core.kernel import Kernel, Theorem
from verifiedml.derivations.core.polynomials import ONE, ZERO, Polynomial, lone, total
from verifiedml.derivations.tactics.instances import statements
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import (
    atoms_of,
    places_in,
    smallest_coefficient,
    unfoldings,
    without,
)
from verifiedml.derivations.tactics.single_terms import with_a_gap

Batches = Iterator[list[Theorem]]

_MAX_WAYS = 6


def as_one_sum(prover: Prover, goal: Polynomial) -> Iterator[tuple[str, Polynomial, Polynomial]]:
    """Ways to write the goal as Σ over one index of a body, plus a rest."""
    algebra = prover.algebra
    sums = [atom for atom in goal.atoms if atom.kind == "sum"]
    for span in {algebra.span(name): None for atom in sums for name in atom.bound}:
        name, rest, choices = prover.index_over(span), [], []
        for monomial, factor in goal.terms.items():
            ways = [
                algebra.times(without(monomial, atom), term).scaled(factor)
                for atom, times in monomial
                if atom.kind == "sum" and times >= 1
                for _, term in unfoldings(algebra, atom, name)
            ]
            choices += [ways] if ways else []
            rest += [] if ways else [Polynomial({monomial: factor})]
        for bodies in islice(product(*choices), _MAX_WAYS if choices else 0):
            yield name, total(list(bodies)), total(rest)


def termwise(prover: Prover, goal: Polynomial, order: str, given: Sequence[Theorem]) -> Batches:
    """Proves the goal's sums term by term, with the rest spread over the terms or left out."""
    algebra = prover.algebra
    for name, body, rest in as_one_sum(prover, goal):
        for weight in [*_unit_weights(prover, name, goal), ZERO] if rest.terms else [ZERO]:
            term = body + algebra.times(rest, weight)
            orders = (">", "≥") if order == ">" else (order,)
            attempts = (prover.prove(term, each, given) for each in orders)
            if theorem := next(filter(None, attempts), None):
                yield [prover.kernel.summed(theorem, [name])]


def termwise_but_one(prover: Prover, goal: Polynomial, given: Sequence[Theorem]) -> Batches:
    """The same for a sum over j ≠ i, whose normal form is the whole sum less one term."""
    for name, body, rest in as_one_sum(prover, goal):
        for term in with_a_gap(prover, name, body, rest):
            if theorem := prover.prove(term, "≥", given):
                yield [prover.kernel.summed(theorem, [name])]


def at_the_maximum(prover: Prover, goal: Polynomial) -> list[Theorem]:
    """The goal's sums are at least their terms at a maximiser, where eᵐᵃˣ is known too."""
    laws = [law for law in laws_of_maxima(prover.kernel, [goal]) if law.order == "="]
    lemmas = list(terms_of_sums(prover, [goal, *statements(laws)])) if laws else []
    for law in laws if lemmas else ():
        if any(atom.kind == "max" for atom in law.polynomial.atoms):
            lemmas += [prover.kernel.tangent(law.polynomial.scaled(s), ZERO) for s in (1, -1)]
    return lemmas


def terms_of_sums(prover: Prover, goals: Sequence[Polynomial]) -> Iterator[Theorem]:
    """A sum of terms that are not negative is at least any one of them, and any two."""
    algebra, kernel = prover.algebra, prover.kernel
    places = [place for place in places_in(goals) if place[0]]
    for atom in atoms_of(goals):
        if atom.kind != "sum" or not prover.sign_of_sum(atom):
            continue
        for name, term in unfoldings(algebra, atom):
            inside = [place for place in places if algebra.may_set({name: place})][:3]
            is_index = inside and not algebra.is_outcome(name)
            if is_index and (sign := prover.prove(term, "≥", quickly=True)):
                pairs = [inside[:2]] if len(inside) > 1 else []
                for left_out in [[place] for place in inside] + pairs:
                    others = algebra.times(*(ONE - algebra.delta((name, 0), at) for at in left_out))
                    yield kernel.summed(kernel.product(kernel.square(others), sign), [name])


def laws_of_maxima(kernel: Kernel, goals: Sequence[Polynomial]) -> list[Theorem]:
    """For each maximum in the goals, and each that is a term of one."""
    laws: list[Theorem] = []
    for _ in range(2):
        maxima = [atom for atom in atoms_of(goals) if atom.kind == "max"]
        laws = [law for atom in maxima for law in kernel.maximum(atom)]
        goals = [*goals, *(law.polynomial for law in laws)]
    return laws


def simpler(prover: Prover, goal: Polynomial, order: str, given: Sequence[Theorem]) -> Batches:
    """Rids an inequality of an absolute value, a root, logarithms or denominators."""
    algebra = prover.algebra

    def all_of(*goals: tuple[Polynomial, str]) -> list[Theorem]:
        theorems = []
        for each, wanted in goals:
            if not (theorem := prover.prove(each, wanted, given)):
                return []
            theorems.append(theorem)
        return theorems

    for monomial, factor in goal.terms.items():
        term = Polynomial({monomial: factor})
        for atom, times in monomial:
            if atom.kind == "abs" and times == 1 and factor < 0:
                signed = algebra.times(without(monomial, atom), atom.parts[0]).scaled(factor)
                yield all_of((goal - term + signed, order), (goal - term - signed, order))
        if factor < 0 and any(times.denominator == 2 for _, times in monomial):
            rest = goal - term
            squared = algebra.times(rest, rest) - algebra.times(term, term)
            yield all_of((rest, "≥"), (squared, order))

    logs = Polynomial(
        {m: c for m, c in goal.terms.items() if len(m) == 1 and m[0][0].kind == "log"}
    )
    if logs.terms:
        scaled = goal.scaled(1 / smallest_coefficient(logs))
        if theorems := all_of((ONE - algebra.exp(-scaled), order)):
            yield [*theorems, prover.kernel.tangent(-scaled, ZERO)]
    numerator = algebra.without_common_factor(goal)
    if numerator != goal and len(goal.terms) > 1:
        yield all_of((numerator, order))


def by_elimination(
    prover: Prover, goal: Polynomial, order: str, given: Sequence[Theorem]
) -> Batches:
    """Eliminates a sum of the goal by an assumed equation, and then goes term by term."""
    for fact in prover.kernel.facts:
        if fact.order == "=" and not prover.algebra.generic(fact.polynomial):
            shared = [m for m in fact.polynomial.terms if m and m in goal.terms]
            for ratio in {Fraction(goal.terms[m]) / fact.polynomial.terms[m]: None for m in shared}:
                for multiple in (ratio, 2 * ratio):
                    reduced = goal - fact.polynomial.scaled(multiple)
                    yield from ([fact, *found] for found in termwise(prover, reduced, order, given))


def as_a_norm(prover: Prover, goal: Polynomial, given: Sequence[Theorem]) -> Batches:
    """Every entry is zero if the sum of their squares is not positive."""
    algebra, kernel = prover.algebra, prover.kernel
    names = sorted(algebra.generic(goal))
    if len(names) == 1 and any(fact.order != "=" for fact in kernel.facts):
        length = algebra.sum(names, algebra.times(goal, goal))
        if len(length.terms) <= 6 and (theorem := prover.prove(-length, "≥", given, quickly=True)):
            other = algebra.new_index(algebra.span(names[0])), 0
            is_other = ONE - algebra.delta(other, (names[0], 0))
            rest = algebra.times(is_other, algebra.at(goal, {names[0]: other}))
            yield [theorem, kernel.summed(kernel.square(rest), [other[0]])]


def _normalised(prover: Prover, name: str, goal: Polynomial) -> Iterator[Polynomial]:
    """The terms of each sum that the goal is divided by, over that sum. So a density is written."""
    algebra = prover.algebra
    divisors = {a: None for m in goal.terms for a, times in m if a.kind == "sum" and times < 0}
    for atom in divisors:
        for _, term in islice(unfoldings(algebra, atom, name), 2):
            yield algebra.times(term, prover.reciprocal(lone(atom)))


def _densities(prover: Prover, name: str, goal: Polynomial) -> Iterator[Polynomial]:
    """Weights whose integral is 1."""
    yield from _normalised(prover, name, goal)
    if prover.algebra.sum([name], ONE) == ONE:
        yield ONE


def _unit_weights(prover: Prover, name: str, goal: Polynomial) -> Iterator[Polynomial]:
    """Weights that sum to 1: assumed ones, uniform ones, and uniform over all indices but one."""
    algebra = prover.algebra
    for fact in prover.kernel.facts:
        atom = (fact.polynomial + ONE).lone_atom
        if fact.order == "=" and atom and atom.kind == "sum" and not algebra.generic(atom):
            yield from (term for _, term in unfoldings(algebra, atom, name))
    if algebra.is_continuous(name):
        yield from _densities(prover, name, goal)
        return
    yield from _normalised(prover, name, goal)
    count = algebra.sum([name], ONE)
    yield prover.reciprocal(count)
    inside = [at for at in places_in([goal]) if at[0] and algebra.may_set({name: at})]
    for place in inside[:2] if inside and prover.prove(count - ONE, ">", quickly=True) else ():
        yield algebra.times(ONE - algebra.delta((name, 0), place), prover.reciprocal(count - ONE))
