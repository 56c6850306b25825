"""Lemmas from squares: Cauchy–Schwarz, with weights too, and quadratic forms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, islice
from typing import TYPE_CHECKING

from verifiedml.derivations.core.kernel import Kernel, Theorem
from verifiedml.derivations.core.polynomials import ONE, Polynomial, Span
from verifiedml.derivations.tactics.shapes import alone, atoms_of, flattened, unfoldings

if TYPE_CHECKING:
    from verifiedml.derivations.tactics.search import Search

_MAX_PAIRS = 28


def cauchy_schwarz(search: Search, goals: Sequence[Polynomial]) -> list[Theorem]:
    """For the vectors whose squares are summed in the goals, and whose product is there too."""
    kernel, algebra = search.kernel, search.kernel.algebra
    present = {atom for atom in atoms_of(goals) if atom.kind == "sum"}
    families: dict[tuple[str, Polynomial], dict[Polynomial, None]] = {}
    for atom in atoms_of(goals):
        for span in {algebra.indices.spans[name]: None for name in atom.bound if atom in present}:
            for name, term in unfoldings(algebra, atom, search.index_over(span)):
                for monomial in term.terms:
                    halves = [(a, e // 2) for a, e in monomial]
                    weight = alone(
                        *((a, e - 2 * h) for (a, e), (_, h) in zip(monomial, halves, strict=True))
                    )
                    families.setdefault((name, weight), {ONE: None})[alone(*halves)] = None
                    families.setdefault((name, term), {ONE: None})
    for name, vector in search.vectors():
        families.setdefault((name, ONE), {ONE: None})[vector] = None

    lemmas = []
    for (name, weight), members in families.items():
        positive = len(members) > 1 and search.prove(weight, "≥", quickly=True)
        if not positive:
            continue
        other = algebra.indices.like(name)
        both = kernel.product(positive, kernel.instance(positive, {name: (other, 0)}))
        lemmas += [
            kernel.summed(kernel.product(positive, kernel.square(u)), [name]) for u in members
        ]
        for u, v in islice(combinations(members, 2), _MAX_PAIRS):
            mixed = algebra.sum([name], algebra.times(weight, u, v))
            if not present.issuperset(a for a in mixed.atoms if a.kind == "sum"):
                continue
            minor = _minor(kernel, u, v, name, other)
            lemmas.append(kernel.summed(kernel.product(both, minor), [name, other]))
            for blend in (u + v, u - v):
                lemmas.append(kernel.summed(kernel.product(positive, kernel.square(blend)), [name]))
    return lemmas


def quadratic_forms(
    search: Search, goals: Sequence[Polynomial], given: Sequence[Theorem]
) -> list[Theorem]:
    """vᵀAv ≥ 0 for each assumed A ⪰ 0, and the vectors that meet A in the goals."""
    kernel, algebra, lemmas = search.kernel, search.kernel.algebra, []
    for matrix in search.proof.definite:
        span = algebra.indices.spans[matrix.row]
        name = search.index_over(span)
        found = {vector: None for over, vector in search.vectors() if over == name}
        found.update(dict.fromkeys(_factor_vectors(search, goals, span)))
        singles = list(found)[:8]
        blends = [
            u + v.scaled(sign) for u, v in islice(combinations(singles, 2), 10) for sign in (1, -1)
        ]
        present = set(atoms_of(goals))
        for vector in singles + blends:
            lemma = kernel.quadratic(matrix, name, vector)
            if present.isdisjoint(a for a in lemma.polynomial.atoms if a.kind != "index"):
                continue
            length = algebra.sum([name], algebra.times(vector, vector))
            nonzero = (
                matrix.is_strict
                and vector in found
                and search.prove(length, ">", given, quickly=True)
            )
            lemmas.append(kernel.quadratic(matrix, name, vector, nonzero) if nonzero else lemma)
    return lemmas


def nonzero_vectors(search: Search, goal: Polynomial, given: Sequence[Theorem]) -> list[Theorem]:
    """If u ≠ 0 and A ≻ 0, then uᵀAu > 0, and by Cauchy–Schwarz also Au ≠ 0."""
    kernel, algebra = search.kernel, search.algebra
    lemmas: list[Theorem] = []
    for fact in [*search.proof.facts, *given] if len(goal.terms) == 1 else []:
        atom = fact.polynomial.lone_atom
        if fact.order != ">" or not atom or atom.kind != "sum" or len(atom.bound) != 1:
            continue
        span = algebra.indices.spans[atom.bound[0]]
        name = search.index_over(span)
        u = alone(
            *(
                (a, e // 2)
                for _, term in unfoldings(algebra, atom, name)
                for m in term.terms
                for a, e in m
            )
        )
        if algebra.sum([name], algebra.times(u, u)) != fact.polynomial:
            continue
        for matrix in search.proof.definite:
            if matrix.is_strict and algebra.indices.spans[matrix.row] == span:
                inner, other = algebra.indices.like(name), algebra.indices.like(name)
                entry = kernel.at(matrix.entry, {matrix.row: (name, 0), matrix.column: (inner, 0)})
                image = algebra.sum([inner], algebra.times(entry, kernel.at(u, {name: (inner, 0)})))
                minor = _minor(kernel, u, image, name, other)
                lemmas += [
                    fact,
                    kernel.quadratic(matrix, name, u, fact),
                    kernel.summed(minor, [name, other]),
                ]
    return lemmas


def _minor(kernel: Kernel, u: Polynomial, v: Polynomial, name: str, other: str) -> Theorem:
    """(uᵢvⱼ − uⱼvᵢ)² ≥ 0, whose sum is the inequality of Cauchy and Schwarz."""
    times, there = kernel.algebra.times, {name: (other, 0)}
    return kernel.square(times(u, kernel.at(v, there)) - times(v, kernel.at(u, there)))


def _factor_vectors(
    search: Search, goals: Sequence[Polynomial], span: Span
) -> Iterator[Polynomial]:
    """In a sum with a factor Aᵢⱼ, what the other factors at i amount to; and unit vectors."""
    algebra, name = search.kernel.algebra, search.index_over(span)
    for atom in atoms_of(goals):
        if atom.kind == "var":
            yield from (
                algebra.delta((name, 0), at)
                for at in atom.indices
                if at[0] and algebra.indices.within(at, span)
            )
        if atom.kind != "sum":
            continue
        names, body = flattened(algebra, ((atom, 1),))
        for monomial in body.terms:
            for middle, _ in monomial:
                for start in sorted(middle.free & set(names)):
                    if algebra.indices.spans[start] != span:
                        continue
                    reached, others = {start}, [p for p in monomial if p[0] is not middle]
                    for _ in others:
                        reached.update(
                            *(a.free & set(names) for a, _ in others if a.free & reached)
                        )
                    side = alone(*(p for p in others if p[0].free & reached))
                    if len(reached & middle.free) == 1 and side != ONE:
                        yield search.kernel.at(
                            algebra.sum(sorted(reached - {start}), side), {start: (name, 0)}
                        )
