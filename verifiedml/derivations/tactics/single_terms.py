"""Lemmas on single terms of finite sums: one that is left out, or at which two indices meet."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product

from verifiedml.derivations.core.kernel import Theorem
from verifiedml.derivations.core.polynomials import (
    ONE,
    OutOfReach,
    Polynomial,
    lone,
    shifted,
    total,
)
from verifiedml.derivations.tactics.prover import Prover
from verifiedml.derivations.tactics.shapes import atoms_of, places_in, unfoldings, without

_MAX_CHOICES = 16
_MAX_PLACES = 3


def at_equal_indices(prover: Prover, goals: Sequence[Polynomial]) -> list[Theorem]:
    """Where δᵢⱼ = 1, each atom has the same value at j as at i."""
    algebra, atoms = prover.algebra, atoms_of(goals)
    lemmas = [
        prover.kernel.equal_indices(algebra.times(lone(delta), lone(atom)))
        for delta in atoms
        if delta.kind == "delta" and not algebra.generic(delta)
        for atom in atoms
        if atom.kind not in ("delta", "index") and delta.indices[1][0] in atom.free
    ]
    return [lemma for lemma in lemmas if lemma.polynomial.terms]


def all_but_one(prover: Prover, goals: Sequence[Polynomial]) -> list[Theorem]:
    """Each inequality for all indices whose sum is in the goals, summed with one term left out."""
    kernel, algebra = prover.kernel, prover.algebra
    sums = {atom for atom in atoms_of(goals) if atom.kind == "sum"}
    places = [place for place in places_in(goals) if place[0]]
    lemmas = []
    for fact in kernel.facts if sums else ():
        names = sorted(algebra.generic(fact.polynomial))
        if fact.order not in ("≥", ">") or not names or not all(map(algebra.has_end, names)):
            continue
        whole = algebra.sum(names, fact.polynomial)
        if not sums.issuperset(atom for atom in whole.atoms if atom.kind == "sum"):
            continue
        choices = [
            [at for at in places if at[0] not in names and algebra.may_set({name: at})]
            for name in names
        ]
        for choice in islice(product(*choices), _MAX_CHOICES):
            deltas = (algebra.delta((name, 0), at) for name, at in zip(names, choice, strict=True))
            others = kernel.square(ONE - algebra.times(*deltas))
            lemmas.append(kernel.summed(kernel.product(others, fact), names))
    return lemmas


def with_a_gap(
    prover: Prover, name: str, body: Polynomial, rest: Polynomial
) -> Iterator[Polynomial]:
    """Terms (1 − δ)·(body + c) whose sum over `name` is Σ body + rest."""
    algebra = prover.algebra
    if algebra.is_continuous(name):
        return
    size = algebra.index((algebra.span(name)[1][0], 0)).lone_atom
    inside = [at for at in places_in([rest]) if at[0] and algebra.may_set({name: at})]
    share = total(
        [without(m, size).scaled(c) for m, c in rest.terms.items() if size and (size, 1) in m]
    )
    for place in inside[:_MAX_PLACES]:
        term = algebra.times(ONE - algebra.delta((name, 0), place), body + share)
        if algebra.sum([name], term - body) == rest:
            yield term


def past_the_end(prover: Prover, goals: Sequence[Polynomial]) -> list[Theorem]:
    """Σⱼ δⱼₖ·f(j) with one more term, since k may lie just past the last j."""
    algebra, lemmas = prover.algebra, []
    for atom in (each for each in atoms_of(goals) if each.kind == "sum"):
        for name, term in unfoldings(algebra, atom):
            if len(term.terms) == 1 and all(factor.kind == "delta" for factor in term.atoms):
                low, high = algebra.span(name)
                longer = algebra.new_index((low, shifted(high, 1)))
                with suppress(OutOfReach):
                    deltas = (
                        algebra.delta(*((longer if n == name else n, k) for n, k in each.indices))
                        for each in term.atoms
                    )
                    lemmas.append(prover.kernel.peel(longer, algebra.times(*deltas)))
    return lemmas
