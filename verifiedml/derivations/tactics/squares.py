"""Lemmas from squares: Cauchy–Schwarz, with weights too, and quadratic forms."""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from verifiedml.derivations.core.kernel import Definite, Kernel, Theorem
from verifiedml.derivations.core.polynomials import ONE, Atom, Polynomial, Span
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import alone, atoms_of, flattened, unfoldings

_MAX_PAIRS = 28


def cauchy_schwarz(prover: Prover, goals: Sequence[Polynomial]) -> list[Theorem]:
    """For the vectors whose squares are summed in the goals, and whose product is there too."""
    kernel, algebra = prover.kernel, prover.algebra
    present = {atom for atom in atoms_of(goals) if atom.kind == "sum"}
    families: dict[tuple[str, Polynomial], dict[Polynomial, None]] = {}
    for atom in atoms_of(goals):
        for span in {algebra.span(name): None for name in atom.bound if atom in present}:
            for name, term in unfoldings(algebra, atom, prover.index_over(span)):
                for monomial in term.terms:
                    halves = [(a, e // 2) for a, e in monomial]
                    weight = alone(*((a, e % 2) for a, e in monomial))
                    families.setdefault((name, weight), {ONE: None})[alone(*halves)] = None
                    families.setdefault((name, term), {ONE: None})
                    if roots := [power for power in monomial if power[1].denominator == 2]:
                        others = alone(*(power for power in monomial if power not in roots))
                        families.setdefault((name, others), {ONE: None})[alone(*roots)] = None
    for name, vector in prover.vectors():
        families.setdefault((name, ONE), {ONE: None})[vector] = None

    lemmas = []
    for (name, weight), members in families.items():
        positive = len(members) > 1 and prover.prove(weight, "≥", quickly=True)
        if not positive:
            continue
        other = algebra.new_index(algebra.span(name))
        both = kernel.product(positive, kernel.instance(positive, {name: (other, 0)}))
        lemmas += [_sum_of_squares(kernel, name, positive, u) for u in members]
        for u, v in islice(combinations(members, 2), _MAX_PAIRS):
            mixed = algebra.sum([name], algebra.times(weight, u, v))
            if not present.issuperset(a for a in mixed.atoms if a.kind == "sum"):
                continue
            square = minor(kernel, u, v, name, other)
            lemmas.append(kernel.summed(kernel.product(both, square), [name, other]))
            lemmas += [_sum_of_squares(kernel, name, positive, w) for w in (u + v, u - v)]
    return lemmas


def quadratic_forms(
    prover: Prover, goals: Sequence[Polynomial], given: Sequence[Theorem]
) -> list[Theorem]:
    """vᵀAv ≥ 0 for each assumed A ⪰ 0, and the vectors that meet A in the goals."""
    kernel, algebra, lemmas = prover.kernel, prover.algebra, []
    for matrix in kernel.definite:
        span = algebra.span(matrix.row)
        name = prover.index_over(span)
        found = {vector: None for over, vector in prover.vectors() if over == name}
        found.update(dict.fromkeys(_factor_vectors(prover, goals, span)))
        present = set(atoms_of(goals))
        singles = _forms_among(present, kernel, matrix, name, list(found)[:8])
        # A sum of two vectors says nothing unless the goals have the form of each.
        combined = [
            u + v.scaled(sign) for u, v in islice(combinations(singles, 2), 10) for sign in (1, -1)
        ]
        for vector, lemma in (
            singles | _forms_among(present, kernel, matrix, name, combined)
        ).items():
            length = algebra.sum([name], algebra.times(vector, vector))
            may_be_strict = matrix.is_strict and vector in found
            nonzero = may_be_strict and prover.prove(length, ">", given, quickly=True)
            lemmas.append(kernel.quadratic(matrix, name, vector, nonzero) if nonzero else lemma)
    return lemmas


def _forms_among(
    atoms: set[Atom], kernel: Kernel, matrix: Definite, name: str, vectors: Sequence[Polynomial]
) -> dict[Polynomial, Theorem]:
    """vᵀAv ≥ 0 for each vector whose form has one of the atoms."""
    forms = ((vector, kernel.quadratic(matrix, name, vector)) for vector in vectors)
    return {
        vector: form
        for vector, form in forms
        if any(atom in atoms and atom.kind != "index" for atom in form.polynomial.atoms)
    }


def nonzero_vectors(prover: Prover, goal: Polynomial, given: Sequence[Theorem]) -> list[Theorem]:
    """If u ≠ 0 and A ≻ 0, then uᵀAu > 0, and by Cauchy–Schwarz also Au ≠ 0."""
    kernel, algebra = prover.kernel, prover.algebra
    lemmas: list[Theorem] = []
    for fact in [*kernel.facts, *given] if len(goal.terms) == 1 else []:
        atom = fact.polynomial.lone_atom
        if fact.order != ">" or not atom or atom.kind != "sum" or len(atom.bound) != 1:
            continue
        span = algebra.span(atom.bound[0])
        name = prover.index_over(span)
        monomials = (m for _, term in unfoldings(algebra, atom, name) for m in term.terms)
        u = alone(*((a, e // 2) for monomial in monomials for a, e in monomial))
        if algebra.sum([name], algebra.times(u, u)) != fact.polynomial:
            continue
        for matrix in kernel.definite:
            if matrix.is_strict and algebra.span(matrix.row) == span:
                inner, other = algebra.new_index(span), algebra.new_index(span)
                entry = algebra.at(matrix.entry, {matrix.row: (name, 0), matrix.column: (inner, 0)})
                term = algebra.times(entry, algebra.at(u, {name: (inner, 0)}))
                image = algebra.sum([inner], term)
                square = minor(kernel, u, image, name, other)
                form = kernel.quadratic(matrix, name, u, fact)
                lemmas += [fact, form, kernel.summed(square, [name, other])]
    return lemmas


def _sum_of_squares(kernel: Kernel, name: str, weight: Theorem, u: Polynomial) -> Theorem:
    return kernel.summed(kernel.product(weight, kernel.square(u)), [name])


def minor(kernel: Kernel, u: Polynomial, v: Polynomial, name: str, other: str) -> Theorem:
    """(uᵢvⱼ − uⱼvᵢ)² ≥ 0, whose sum is the inequality of Cauchy and Schwarz."""
    times, at, there = kernel.algebra.times, kernel.algebra.at, {name: (other, 0)}
    return kernel.square(times(u, at(v, there)) - times(v, at(u, there)))


def _factor_vectors(
    prover: Prover, goals: Sequence[Polynomial], span: Span
) -> Iterator[Polynomial]:
    """Candidates for v in vᵀAv: unit vectors, and the factors that meet Aᵢⱼ at i in a sum."""
    algebra, name = prover.algebra, prover.index_over(span)
    for atom in atoms_of(goals):
        if atom.kind == "var":
            places = [at for at in atom.indices if at[0] and algebra.may_set({name: at})]
            yield from (algebra.delta((name, 0), at) for at in places)
        if atom.kind != "sum":
            continue
        names, body = flattened(algebra, ((atom, 1),))
        bound = set(names)
        for monomial in body.terms:
            for middle, _ in monomial:
                for start in sorted(middle.free & bound):
                    if algebra.span(start) != span:
                        continue
                    reached, others = {start}, [p for p in monomial if p[0] is not middle]
                    for _ in others:
                        reached.update(*(a.free & bound for a, _ in others if a.free & reached))
                    side = alone(*(p for p in others if p[0].free & reached))
                    if len(reached & middle.free) == 1 and side != ONE:
                        entry = algebra.sum(sorted(reached - {start}), side)
                        yield algebra.at(entry, {start: (name, 0)})
