"""Lemmas that come from proving simpler goals: one term of a sum, or one sign of a value."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice, product
from typing import TYPE_CHECKING

from verifiedml.derivations.core.kernel import Kernel, Theorem
from verifiedml.derivations.core.lowering import common_factor
from verifiedml.derivations.core.polynomials import ONE, ZERO, Polynomial, total
from verifiedml.derivations.tactics.shapes import (
    atoms_of,
    places_in,
    smallest_coefficient,
    unfoldings,
    without,
)

if TYPE_CHECKING:
    from verifiedml.derivations.tactics.search import Search

Batches = Iterator[list[Theorem]]

_MAX_BUNDLES = 6


def bundles(search: Search, goal: Polynomial) -> Iterator[tuple[str, Polynomial, Polynomial]]:
    """Ways to write the goal as Σ over one index of a body, plus a rest."""
    algebra = search.algebra
    sums = [atom for atom in goal.atoms if atom.kind == "sum"]
    for span in {algebra.indices.spans[name]: None for atom in sums for name in atom.bound}:
        name, rest, choices = search.index_over(span), [], []
        for monomial, factor in goal.terms.items():
            ways = [
                algebra.times(without(monomial, atom), term).scaled(factor)
                for atom, times in monomial
                if atom.kind == "sum" and times >= 1
                for _, term in unfoldings(algebra, atom, name)
            ]
            choices += [ways] if ways else []
            rest += [] if ways else [Polynomial({monomial: factor})]
        for bodies in islice(product(*choices), _MAX_BUNDLES if choices else 0):
            yield name, total(list(bodies)), total(rest)


def termwise(search: Search, goal: Polynomial, order: str, given: Sequence[Theorem]) -> Batches:
    """Proves the goal's sums term by term, with the rest shared among the terms or left out."""
    algebra = search.algebra
    for name, body, rest in bundles(search, goal):
        for share in [*_shares(search, name, goal), ZERO] if rest.terms else [ZERO]:
            term = body + algebra.times(rest, share)
            attempts = (
                search.prove(term, o, given) for o in ((">", "≥") if order == ">" else [order])
            )
            if theorem := next(filter(None, attempts), None):
                yield [search.kernel.summed(theorem, [name])]


def terms_of_sums(search: Search, goals: Sequence[Polynomial]) -> Iterator[Theorem]:
    """A sum of terms that are not negative is at least each of them, and each two."""
    algebra, kernel = search.algebra, search.kernel
    places = [place for place in places_in(goals) if place[0]]
    for atom in atoms_of(goals):
        if atom.kind != "sum" or not search.sign_of_sum(atom):
            continue
        for name, term in unfoldings(algebra, atom):
            inside = [place for place in places if algebra.indices.may_set({name: place})][:3]
            if inside and (sign := search.prove(term, "≥", quickly=True)):
                for left_out in [[place] for place in inside] + [inside[:2]] * (len(inside) > 1):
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


def simpler(search: Search, goal: Polynomial, order: str, given: Sequence[Theorem]) -> Batches:
    """Rids an inequality of an absolute value, a root, logarithms or denominators."""
    algebra = search.algebra

    def all_of(*goals: tuple[Polynomial, str]) -> list[Theorem]:
        theorems = []
        for each, wanted in goals:
            if not (theorem := search.prove(each, wanted, given)):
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
            yield [*theorems, search.kernel.tangent(-scaled, ZERO)]
    common, numerator = common_factor(algebra, goal)
    if common and len(goal.terms) > 1:
        yield all_of((numerator, order))


def by_elimination(
    search: Search, goal: Polynomial, order: str, given: Sequence[Theorem]
) -> Batches:
    """Trades a sum of the goal for the others of an assumed equation, and goes term by term."""
    for fact in search.proof.facts:
        if fact.order == "=" and fact.polynomial.free.isdisjoint(search.algebra.indices.generic):
            shared = [m for m in fact.polynomial.terms if m and m in goal.terms]
            for ratio in {Fraction(goal.terms[m]) / fact.polynomial.terms[m]: None for m in shared}:
                for multiple in (ratio, 2 * ratio):
                    traded = goal - fact.polynomial.scaled(multiple)
                    yield from ([fact, *found] for found in termwise(search, traded, order, given))


def as_a_norm(search: Search, goal: Polynomial, given: Sequence[Theorem]) -> Batches:
    """Every entry is zero if the sum of their squares is not positive."""
    algebra, kernel = search.algebra, search.kernel
    names = sorted(goal.free & algebra.indices.generic)
    if len(names) == 1 and any(fact.order != "=" for fact in search.proof.facts):
        length = algebra.sum(names, algebra.times(goal, goal))
        if len(length.terms) <= 6 and (theorem := search.prove(-length, "≥", given, quickly=True)):
            other = algebra.indices.like(names[0]), 0
            rest = algebra.times(
                ONE - algebra.delta(other, (names[0], 0)), kernel.at(goal, {names[0]: other})
            )
            yield [theorem, kernel.summed(kernel.square(rest), [other[0]])]


def _shares(search: Search, name: str, goal: Polynomial) -> Iterator[Polynomial]:
    """Weights that sum to 1: assumed ones, even ones, and those of all indices but one."""
    algebra = search.algebra
    for fact in search.proof.facts:
        atom = (fact.polynomial + ONE).lone_atom
        if (
            fact.order == "="
            and atom
            and atom.kind == "sum"
            and atom.free.isdisjoint(algebra.indices.generic)
        ):
            yield from (term for _, term in unfoldings(algebra, atom, name))
    count = algebra.sum([name], ONE)
    yield search.proof.lowering.power(count, -1)
    inside = [at for at in places_in([goal]) if at[0] and algebra.indices.may_set({name: at})]
    for place in inside[:2] if inside and search.prove(count - ONE, ">", quickly=True) else ():
        yield algebra.times(
            ONE - algebra.delta((name, 0), place), search.proof.lowering.power(count - ONE, -1)
        )
